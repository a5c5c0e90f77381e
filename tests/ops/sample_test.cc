#include "ops/sample.h"

#include <string_view>

#include "core/tensors.h"
#include "ops/codecs.h"
#include "ops/patches.h"
#include "ops/regions.h"
#include "tests/support/ops.h"

namespace frieze::test {
namespace {

using namespace std::string_view_literals;

TEST(GridSample, HasRules) {
  EXPECT_THAT(Infer(GridSample(), {"f32[N,C,H,W]", "f32[N,P,Q,2]"}), Gives("f32[N,C,P,Q]"));
  EXPECT_THAT(Infer(GridSample(), {"f32[1,1,4,4]", "f32[1,2,2,3]"}),
              Fails("a coordinate for each"));
  EXPECT_THAT(Compute(GridSample(), {"f32[1,1,0]", "f32[1,1,1]"}), Fails("cannot sample"));
}

// With corners aligned, the points are at pixels -1.5, 0.5, 1.5 and 3.
TEST(GridSample, TreatsTheOutsideAsAsked) {
  const auto run = [](GridSample::Mode mode, GridSample::Outside outside) {
    return Compute(GridSample{mode, outside, true},
                   {"f32[1,1,3] [10,20,40]", "f32[1,4,1] [-2.5,-0.5,0.5,2]"});
  };
  using G = GridSample;
  EXPECT_THAT(run(G::kLinear, G::kZeros), Yields("f32[1,1,4] [0,15,30,0]"));
  EXPECT_THAT(run(G::kLinear, G::kBorder), Yields("f32[1,1,4] [10,15,30,40]"));
  EXPECT_THAT(run(G::kLinear, G::kReflection), Yields("f32[1,1,4] [30,15,30,20]"));
  EXPECT_THAT(run(G::kNearest, G::kZeros), Yields("f32[1,1,4] [0,10,40,0]"));
  // Halfway, a cubic's weights are -3, 19, 19 and -3 thirty-seconds.
  EXPECT_THAT(run(G::kCubic, G::kZeros), Yields("f32[1,1,4] [-0.9375,14.0625,34.6875,0]"));
  EXPECT_THAT(run(G::kCubic, G::kBorder), Yields("f32[1,1,4] [10,13.125,30.9375,40]"));
}

TEST(GridSample, TakesTheLastAxisFirstInEveryChannel) {
  EXPECT_THAT(Compute(GridSample(), {"f32[1,7,2,2]", "f32[1,1,1,2] [0.5,-0.5]"}),
              Yields("f32[1,7,1,1] [1,5,9,13,17,21,25]"));
}

TEST(GridSample, KeepsWhatIsNotFiniteInItsPlace) {
  EXPECT_THAT(Compute(GridSample(), {"f32[1,1,2] [nan,1]", "f32[1,4,1] [0.5,inf,1e30,nan]"}),
              Yields("f32[1,1,4] [1,0,0,nan]"));
}

TEST(AffineGrid, MovesTheCentresOfPixels) {
  const OperandList inputs = {"f32 [[[2,0,1],[0,1,3]]]", "i64 [1,5,1,2]"};
  EXPECT_THAT(Compute(AffineGrid(), inputs), Yields("f32 [[[[0,3],[2,3]]]]"));
  EXPECT_THAT(Compute(AffineGrid{true}, inputs), Yields("f32 [[[[-1,3],[3,3]]]]"));
  EXPECT_THAT(Infer(AffineGrid(), {"f32[N,3,4]", "i64 [N,1,D,8,8]"}), Gives("f32[N,D,8,8,3]"));
  EXPECT_THAT(Infer(AffineGrid(), {"f32[1,3,4]", "i64 [1,1,8,8]"}), Fails("a size for each axis"));
}

TEST(DeformedPatches, MovesAndScalesEachTap) {
  EXPECT_THAT(Compute(DeformedPatches(), {"f32[1,1,3] [10,20,40]", "f32[1,1,2]",
                                          "f32[1,2,2] [0.5,-9,0,0.5]", "f32[1,2,2] [1,1,2,1]"}),
              Yields("f32[1,1,2,2] [15,0,40,20]"));
  EXPECT_THAT(Infer(DeformedPatches{.groups = 2}, {"f32[N,4,6,6]", "f32[8,2,3,3]", "f32"}),
              Gives("f32[N,2,18,16]"));
  EXPECT_THAT(Infer(DeformedPatches{.offset_groups = 3}, {"f32[1,4,6]", "f32[8,4,3]", "f32"}),
              Fails("cannot part 4 channels into 3"));
}

// Pixel (y, x) is 4y + x, so a mean is the value at its bin's centre.
TEST(RoiAlign, AveragesBins) {
  const auto run = [](const RoiAlign& op, const char* box, const char* picture = "i64 [0]") {
    return Compute(op, {"f32[1,1,4,4]", box, picture});
  };
  EXPECT_THAT(run({.columns = 2}, "f32 [[0,0,4,2]]"), Yields("f32 [[[[2.5,4.5]]]]"));
  EXPECT_THAT(run({.scale = 0.5, .half_pixel = false}, "f32 [[2,2,2,2]]"),
              Yields("f32 [[[[7.5]]]]"));
  EXPECT_THAT(run({.max = true}, "f32 [[0,0,2,2]]"), Yields("f32 [[[[5]]]]"));
  EXPECT_THAT(run({}, "f32 [[9,9,12,12]]"), Yields("f32 [[[[0]]]]"));
  EXPECT_THAT(run({}, "f32 [[0,0,1e30,1]]"), Fails("a box with an edge at"));
  EXPECT_THAT(run({}, "f32 [[0,0,1,1]]", "i64 [1]"), Fails("in picture 1 of a batch of 1"));
  EXPECT_THAT(Infer(RoiAlign{7, 5}, {"f32[N,C,H,W]", "f32[R,4]", "i64[R]"}), Gives("f32[R,C,7,5]"));
}

TEST(MaxRoiPool, TakesWholePixels) {
  EXPECT_THAT(Compute(MaxRoiPool{1, 2}, {"f32[2,1,2,4]", "f32 [[1,0,0,2,0],[0,3,1,6,1]]"}),
              Yields("f32[2,1,1,2] [9,10,7,0]"));
}

TEST(SumPatches, AddsWhereTheyOverlap) {
  EXPECT_THAT(Compute(SumPatches(), {"i32 [[[1,2],[10,20]]]", "i64 [1,3]", "i64 [1,2]"}),
              Yields("i32 [[[[1,12,20]]]]"));
  EXPECT_THAT(Compute(SumPatches{{.strides = {2}, .pads_before = {1}}},
                      {"f32 [[[1,2],[10,20]]]", "i64 [4]", "i64 [2]"}),
              Yields("f32 [[[10,2,20,0]]]"));
  EXPECT_THAT(Infer(SumPatches(), {"f32[N,12,9]", "i64 [4,4]", "i64 [2,2]"}),
              Gives("f32[N,3,4,4]"));
  EXPECT_THAT(Infer(SumPatches(), {"f32[1,4,8]", "i64 [4,4]", "i64 [2,2]"}), Fails("8 and 9"));
}

Outcome Decoded(std::string_view file, DecodeBytes::Format format = DecodeBytes::kRgb) {
  return Compute(DecodeBytes{format},
                 {VectorTensor(std::vector<uint8_t>(file.begin(), file.end()))});
}

TEST(DecodeBytes, ReadsRasters) {
  EXPECT_THAT(Decoded("P6 1 1 255\n\x01\x02\x03"), Yields("u8 [[[1,2,3]]]"));
  EXPECT_THAT(Decoded("P3 1 1 5 0 1 5", DecodeBytes::kBgr), Yields("u8 [[[255,51,0]]]"));
  EXPECT_THAT(Decoded("P3 1 1 255 0 100 0", DecodeBytes::kGrey), Yields("u8 [[[59]]]"));
  EXPECT_THAT(Decoded("P4 # note\n2 1\n\x80", DecodeBytes::kGrey), Yields("u8 [[[0],[255]]]"));
  // One column of two pixels, from the bottom up, with blue first.
  std::string bmp(54, '\0');
  bmp.replace(0, 2, "BM");
  for (const auto& [at, value] : {std::pair{10, 54}, {14, 40}, {18, 1}, {22, 2}, {28, 24}}) {
    bmp[at] = static_cast<char>(value);
  }
  EXPECT_THAT(Decoded(bmp + "abc.def."), Yields("u8 [[[102,101,100]],[[99,98,97]]]"));
  EXPECT_THAT(Decoded(bmp + "abc."), Yields("u8[0,0,3]"));
}

TEST(DecodeBytes, GivesNothingForNoPictureButRefusesAFormatThatItLacks) {
  EXPECT_THAT(Decoded("P5 999999999 999999999 255\n.", DecodeBytes::kGrey), Yields("u8[0,0,1]"));
  EXPECT_THAT(Decoded("nothing"), Yields("u8[0,0,3]"));
  EXPECT_THAT(Decoded("II*\0...."sv), Fails("cannot decode a TIFF"));
}

}  // namespace
}  // namespace frieze::test

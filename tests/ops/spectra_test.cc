#include "ops/spectra.h"

#include "ops/fourier.h"
#include "tests/support/ops.h"

namespace frieze::test {
namespace {

constexpr Dft kRealDft = {.one_sided = true};
constexpr Dft kInverseRealDft = {.inverse = true, .one_sided = true};

TEST(Dft, HasRules) {
  EXPECT_THAT(Infer(Dft(), {"f32[N,T,1]", "-", "i64 -2"}), Gives("f32[N,T,2]"));
  EXPECT_THAT(Infer(kRealDft, {"f32[N,T,1]", "i64 400", "i64 1"}), Gives("f32[N,201,2]"));
  EXPECT_THAT(Infer(kInverseRealDft, {"f32[N,201,2]", "-", "i64 1"}), Gives("f32[N,400,1]"));
  EXPECT_THAT(Infer(Dft(), {"f32[4,3]", "-", "i64 0"}), Fails("a last axis of 1 or 2"));
  EXPECT_THAT(Infer(Dft(), {"f32[4,2]", "-", "i64 1"}), Fails("along the last axis"));
  EXPECT_THAT(Infer(Dft(), {"f32[4,2]", "i64 0", "i64 0"}), Fails("a length of 1 or more"));
}

TEST(Dft, TransformsRealsAndPairs) {
  const char* signal = "f32 [[1],[2],[3],[4]]";
  const char* half = "f32 [[10,0],[-2,2],[-2,0]]";
  const char* whole = "f32 [[10,0],[-2,2],[-2,0],[-2,-2]]";
  EXPECT_THAT(Compute(Dft(), {signal, "-", "i64 0"}), Yields(whole));
  EXPECT_THAT(Compute(kRealDft, {signal, "-", "i64 0"}), Yields(half));
  EXPECT_THAT(Compute(kRealDft, {signal, "i32 2", "i64 0"}), Yields("f32 [[3,0],[-1,0]]"));
  EXPECT_THAT(Compute(kInverseRealDft, {half, "-", "i64 0"}), Yields(signal));
  EXPECT_THAT(Compute(Dft{.inverse = true}, {whole, "-", "i64 0"}),
              Yields("f32 [[1,0],[2,0],[3,0],[4,0]]"));
}

TEST(Frames, CutsAndWindows) {
  EXPECT_THAT(Compute(Frames(), {"f32[1,6]", "i64 3", "f32 [1,10]"}),
              Yields("f32[1,2,2,1] [0,10,3,40]"));
  EXPECT_THAT(Compute(Frames(), {"f32[1,3,2]", "i64 2", "-", "i64 1"}),
              Yields("f32[1,2,1,2] [0,1,4,5]"));
  EXPECT_THAT(Infer(Frames(), {"f32[N,T,1]", "i64 160", "f32[160]"}),
              Gives("f32[N,T // 160,160,1]"));
  EXPECT_THAT(Infer(Frames(), {"f32[1,8,1]", "i64 0"}), Fails("a step of 1 or more"));
  EXPECT_THAT(Infer(Frames(), {"f32[1,8,1]", "i64 1", "f32[9]"}), Fails("to fit in 8 samples"));
}

// The corners are at 0, 700 and 2100 Hz, which with bins of 4900 / 10 Hz are 0, 1 and 4.
TEST(MelWeights, MakesTriangles) {
  EXPECT_THAT(Compute(MelWeights(), {"i64 1", "i64 9", "i64 4900", "f64 0", "f64 4900"}),
              Yields("f64[5,1] [0,1,0.666667,0.333333,0]"));
  EXPECT_THAT(Compute(MelWeights(), {"i64 1", "i64 9", "i64 100", "f64 0", "f64 4900"}),
              Fails("cannot fit bands"));
}

}  // namespace
}  // namespace frieze::test

#include "ops/conv.h"

#include <gtest/gtest.h>

#include "ops/conv_transpose.h"
#include "tests/support/ops.h"

namespace frieze::test {
namespace {

constexpr Layout kLast = Layout::kChannelsLast;

ConvFilter Open(ConvFilter::Order order = ConvFilter::kTapsFirst) { return {order, std::nullopt}; }

Window Strided(int64_t stride, Padding padding = Padding::kExplicit) {
  return {.strides = {stride}, .padding = padding};
}

ConvTranspose Backprop(const Window& window, const ConvFilter& filter = Open()) {
  return {.window = window,
          .layout = kLast,
          .filter = filter,
          .sizes_layout = kLast,
          .sizes_invert_conv = true};
}

TEST(ConvRules, KeepSizesExact) {
  const Conv stem = {.window = {.strides = {2, 2}, .pads_before = {3, 3}, .pads_after = {3, 3}}};
  EXPECT_THAT(Infer(stem, {"f32[N,3,H,224]", "f32[64,3,7,7]"}), Gives("f32[N,64,(H+1)//2,112]"));
  EXPECT_THAT(Infer(Conv{.filter = {.groups = 2}}, {"f32[1,C,5]", "f32[4,3,2]"}),
              Requires("C == 6"));
  EXPECT_THAT(Infer(Conv{{}, kLast, Open()}, {"f32[N,5,6]", "f32[2,3,4]"}), Gives("f32[N,4,4]"));
  EXPECT_THAT(Infer(Conv{{}, kLast, Open(ConvFilter::kDepthwise)}, {"f32[N,5,3]", "f32[2,3,4]"}),
              Gives("f32[N,4,12]"));
  EXPECT_THAT(InferInput(Conv(), {"?", "f32[8,3,3]"}, "f32[2,8,10]"), Gives("f32[2,3,12]"));
}

TEST(ConvRules, RefuseWhatDoesNotFit) {
  EXPECT_THAT(Infer(Conv(), {"f32[1,4,5]", "f32[8,3,3]"}), Fails("but gets 4 and 3"));
  EXPECT_THAT(Infer(Conv(), {"f32[1,3]", "f32[8,3]"}), Fails("rank 3 or more"));
  EXPECT_THAT(Infer(Conv(), {"f32[1,3,5]", "f32[8,3,3,3]"}), Fails("rank"));
  EXPECT_THAT(Infer(Conv(), {"f32[1,3,5]", "f32[8,3,0]"}), Fails("window of size 0"));
  EXPECT_THAT(Infer(Conv(), {"f32[1,3,5]", "f32[8,3,3]", "f32[3]"}), Fails("a bias"));
  EXPECT_THAT(Infer(Conv{Strided(0)}, {"f32[1,3,5]", "f32[8,3,3]"}), Fails("strides"));
  EXPECT_THAT(Infer(Conv{.filter = {.groups = 0}}, {"f32[1,3,5]", "f32[8,3,3]"}), Fails("group"));
  EXPECT_THAT(Infer(Conv{.filter = {.groups = 3}}, {"f32[1,3,5]", "f32[8,1,3]"}),
              Fails("8 channels into 3 groups"));
  EXPECT_THAT(Infer(Conv{.filter = {.taps = {2}}}, {"f32[1,3,5]", "f32[8,3,3]"}),
              Fails("kernel shape"));
  EXPECT_THAT(Infer(Conv{{}, kLast, Open()}, {"f32[1,5,4]", "f32[1,3,2]"}), Fails("groups of 3"));
  EXPECT_THAT(Infer(Conv{{}, kLast, Open()}, {"f32[1,5,4]", "f32[1,0,2]"}), Fails("groups of 0"));
  EXPECT_THAT(Infer(Conv{{}, kLast, Open()}, {"f32[1,5,6]", "f32[1,2,2]"}), Fails("into 3 groups"));
  EXPECT_THAT(Compute(Conv(), {"f32[1,1,1,1,1,1]", "f32[1,1,1,1,1,1]"}), Fails("4 spatial axes"));
}

TEST(Conv, SlidesItsWindow) {
  for (const std::string t : {"f32", "f64", "f16", "i32"}) {
    SCOPED_TRACE(t);
    const std::string x = t + " [[[1,2,3,4]]]", w = t + " [[[1,10]]]";
    EXPECT_THAT(Compute(Conv(), {x, w, t + " [100]"}), Yields(t + " [[[121,132,143]]]"));
    EXPECT_THAT(Compute(Conv{{.dilations = {2}}}, {x, w}), Yields(t + " [[[31,42]]]"));
    EXPECT_THAT(Compute(Conv{Strided(1, Padding::kSameUpper)}, {x, w}),
                Yields(t + " [[[21,32,43,4]]]"));
    EXPECT_THAT(Compute(Conv{Strided(3, Padding::kSameLower)}, {x, w}), Yields(t + " [[[10,43]]]"));
    EXPECT_THAT(Compute(Conv{{.strides = {2}, .pads_before = {3}}}, {x, w}),
                Yields(t + " [[[0,10,32]]]"));
    EXPECT_THAT(Compute(Conv(), {t + "[1,1,2,3]", t + "[1,1,2,2]"}), Yields(t + " [[[[19,25]]]]"));
    EXPECT_THAT(Compute(Conv(), {t + "[1,1,2,2,2]", t + "[1,1,2,2,2]"}),
                Yields(t + "[1,1,1,1,1] [140]"));
    EXPECT_THAT(Compute(Conv(), {t + "[1,0,2]", t + "[1,0,1]", t + " [7]"}),
                Yields(t + " [[[7,7]]]"));
  }
}

TEST(Conv, ReadsEveryLayout) {
  for (const std::string t : {"f32", "f64"}) {
    SCOPED_TRACE(t);
    EXPECT_THAT(Compute(Conv(), {t + "[2,2,3]", t + " [[[1],[10]],[[2],[0]]]"}),
                Yields(t + " [[[30,41,52],[0,2,4]],[[96,107,118],[12,14,16]]]"));
    EXPECT_THAT(Compute(Conv{{}, kLast, Open()}, {t + " [[[1,2],[3,4]]]", t + " [[[1,2],[10,0]]]"}),
                Yields(t + " [[[21,2],[43,6]]]"));
    EXPECT_THAT(
        Compute(Conv{.filter = {.groups = 2}}, {t + "[1,4,1]", t + " [[[1],[10]],[[2],[20]]]"}),
        Yields(t + " [[[10],[64]]]"));
    EXPECT_THAT(Compute(Conv{{}, kLast, Open()}, {t + "[1,1,4]", t + " [[[1,2],[10,20]]]"}),
                Yields(t + " [[[10,64]]]"));
    for (const ConvFilter::Order order : {ConvFilter::kDepthwise, ConvFilter::kTapsFirst}) {
      const std::string shape = order == ConvFilter::kDepthwise ? "[2,2,2]" : "[2,1,4]";
      EXPECT_THAT(Compute(Conv{{}, kLast, Open(order)},
                          {t + " [[[1,10],[100,1000]]]", t + shape + " [1,2,3,4,5,6,7,8]"}),
                  Yields(t + " [[[501,602,7030,8040]]]"));
    }
  }
}

TEST(Conv, AppliesTheEpilogue) {
  const Conv op = {.activation = {kernels::Activation::kClamp, 0, 1000}};
  // The sums are [[0,1,2],[0,2,4]].
  EXPECT_THAT(
      Compute(op, {"f32[1,1,3]", "f32 [[[1]],[[2]]]", "f32 [1,2]", "f32 [10,-3]", "f32[1,2,3]"}),
      Yields("f32 [[[1,12,23],[5,0,0]]]"));
}

TEST(ConvTransposeRules, KeepSizesExact) {
  EXPECT_THAT(Infer(ConvTranspose{Strided(2)}, {"f32[N,8,H]", "f32[8,3,2]"}),
              Gives("f32[N,3,2*H]"));
  EXPECT_THAT(Infer(ConvTranspose{.filter = {.groups = 2}}, {"f32[N,8,5]", "f32[8,3,2]"}),
              Gives("f32[N,6,6]"));
  const ConvTranspose same = Backprop(Strided(2, Padding::kSameUpper));
  EXPECT_THAT(Infer(same, {"f32[N,4,8]", "f32[3,5,8]", "-", "-", "-", "-", "i32 [N,7,5]"}),
              Gives("f32[N,7,5]"));
  EXPECT_THAT(Infer(same, {"f32[N,4,8]", "f32[3,5,8]", "-", "-", "-", "-", "i32 [8]"}),
              Gives("f32[N,8,5]"));
}

TEST(ConvTransposeRules, RefuseWhatDoesNotFit) {
  const auto with_sizes = [](const ConvTranspose& op, const char* sizes) {
    return Infer(op, {"f32[1,2,2]", "f32[2,2,2]", "-", "-", "-", "-", sizes});
  };
  EXPECT_THAT(with_sizes(Backprop(Strided(2)), "i32 [1,6,2]"), Fails("an output size (6)"));
  EXPECT_THAT(with_sizes(Backprop(Strided(2)), "i32 [3,4,2]"), Fails("batch"));
  EXPECT_THAT(with_sizes(Backprop(Strided(2)), "i32 [1,4,3]"), Fails("groups of 2"));
  EXPECT_THAT(with_sizes(Backprop(Strided(2)), "i32 [1,4]"), Fails("1 or 3 output sizes"));
  EXPECT_THAT(with_sizes(ConvTranspose{Strided(2)}, "i64 [6]"), Fails("reaches only 4"));
  EXPECT_THAT(with_sizes(ConvTranspose{Strided(2)}, "i64 [-1]"), Fails("size -1"));
  EXPECT_THAT(Infer(ConvTranspose{.output_padding = {1}}, {"f32[1,1,2]", "f32[1,1,2]"}),
              Fails("output padding"));
  EXPECT_THAT(Infer(ConvTranspose{.filter = {.groups = 3}}, {"f32[1,8,2]", "f32[8,1,2]"}),
              Fails("8 channels into 3 groups"));
}

// Uncut, a stride of two gives [1, 10, 102, 20, 203, 30, 300].
TEST(ConvTranspose, CutsItsPadding) {
  for (const std::string t : {"f32", "f64"}) {
    SCOPED_TRACE(t);
    const auto run = [&](const ConvTranspose& op, const char* sizes = "-") {
      return Compute(op, {t + " [[[1,2,3]]]", t + " [[[1,10,100]]]", "-", "-", "-", "-", sizes});
    };
    const auto row = [&](const char* values) { return Yields(t + " [[[" + values + "]]]"); };
    EXPECT_THAT(run({Strided(2)}), row("1,10,102,20,203,30,300"));
    EXPECT_THAT(run({{.strides = {2}, .pads_before = {2}, .pads_after = {1}}}),
                row("102,20,203,30"));
    EXPECT_THAT(run({Strided(2, Padding::kSameUpper)}), row("1,10,102,20,203,30"));
    EXPECT_THAT(run({Strided(2, Padding::kSameLower)}), row("10,102,20,203,30,300"));
    EXPECT_THAT(run({.window = Strided(2), .output_padding = {1}}),
                row("1,10,102,20,203,30,300,0"));
    EXPECT_THAT(run({Strided(2)}, "i64 [6]"), row("10,102,20,203,30,300"));
    EXPECT_THAT(run({Strided(2, Padding::kSameUpper)}, "i64 [1,1,4]"), row("10,102,20,203"));
    EXPECT_THAT(run({Strided(2)}, "i64 [8]"), row("1,10,102,20,203,30,300,0"));
    EXPECT_THAT(run({{.dilations = {2}}}), row("1,2,13,20,130,200,300"));
  }
}

TEST(ConvTranspose, IsTheGradientOfConv) {
  const auto run = [](const ConvTranspose& op, const char* x, const char* w, const char* sizes) {
    return Compute(op, {x, w, "-", "-", "-", "-", sizes});
  };
  const ConvTranspose same = Backprop(Strided(2, Padding::kSameUpper));
  EXPECT_THAT(run(same, "f32[1,3,1] [1,2,3]", "f32[3,1,1] [1,10,100]", "i32 [1,5,1]"),
              Yields("f32[1,5,1] [10,102,20,203,30]"));
  EXPECT_THAT(run(same, "f32[1,3,1] [1,2,3]", "f32[3,1,1] [1,10,100]", "i32 [1,6,1]"),
              Yields("f32[1,6,1] [1,10,102,20,203,30]"));
  EXPECT_THAT(run(same, "f32 [[[1,10]]]", "f32 [[[1,2],[3,4]]]", "i32 [1,1,2]"),
              Yields("f32 [[[21,43]]]"));
  EXPECT_THAT(run(same, "f32 [[[1,10]]]", "f32 [[[1,2],[3,4]]]", "i32 [1,1,4]"),
              Yields("f32 [[[1,3,20,40]]]"));
  EXPECT_THAT(run(Backprop({}, Open(ConvFilter::kDepthwise)), "f32 [[[1,10,100,1000]]]",
                  "f32 [[[1,2],[3,4]]]", "i32 [1,1,2]"),
              Yields("f32 [[[21,4300]]]"));
}

}  // namespace
}  // namespace frieze::test

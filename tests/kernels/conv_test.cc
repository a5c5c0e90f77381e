#include "kernels/conv.h"

#include <gtest/gtest.h>

#include <random>
#include <vector>

#include "core/text.h"
#include "tests/kernels/every_target.h"
#include "tests/kernels/product_check.h"

namespace frieze::kernels {
namespace {

struct Channels {
  int64_t groups = 1;
  int64_t depth = 1;
  int64_t columns = 1;
};

// [out, in, taps] as in ONNX, or else [taps, in, out] as in TensorFlow.
WeightLayout Filter(const ConvGeometry& geometry, const Channels& c, bool taps_last) {
  int64_t taps = 1;
  for (const ConvAxis& axis : geometry.axes) taps *= axis.taps;
  const int64_t outputs = c.groups * c.columns;
  if (taps_last) {
    return {c.groups, taps, c.depth,       c.columns, c.columns * c.depth * taps,
            1,        taps, c.depth * taps};
  }
  return {c.groups, taps, c.depth, c.columns, c.columns, c.depth * outputs, outputs, 1};
}

// The input pixel that `tap` joins to the output pixel, or -1.
int64_t Source(const ConvGeometry& geometry, int64_t pixel, int64_t tap) {
  int64_t source = 0;
  int64_t stride = 1;
  for (auto axis = geometry.axes.rbegin(); axis != geometry.axes.rend(); ++axis) {
    const int64_t o = pixel % axis->output;
    const int64_t reach = tap % axis->taps * axis->dilation - axis->pad;
    if (geometry.transposed && (o - reach) % axis->stride != 0) return -1;
    const int64_t i = geometry.transposed ? (o - reach) / axis->stride : o * axis->stride + reach;
    if (i < 0 || i >= axis->input) return -1;
    source += i * stride;
    stride *= axis->input;
    pixel /= axis->output;
    tap /= axis->taps;
  }
  return source + pixel * stride;
}

// With the whole epilogue, and the residual in the output's own memory.
void Check(const ConvGeometry& geometry, const Channels& c, bool taps_last = false) {
  SCOPED_TRACE(Cat(c.groups, " groups of ", c.depth, " to ", c.columns));
  const WeightLayout f = Filter(geometry, c, taps_last);
  const int64_t inputs = c.groups * c.depth, outputs = c.groups * c.columns;
  const std::vector<float> x = WholeNumbers(geometry.InputPixels() * inputs, 1);
  const std::vector<float> w = WholeNumbers(f.rows() * outputs, 2);
  const std::vector<float> scale = WholeNumbers(outputs, 3), bias = WholeNumbers(outputs, 4);
  const std::vector<float> slope = WholeNumbers(outputs, 6);
  const std::vector<float> residual = WholeNumbers(geometry.OutputPixels() * outputs, 5);

  std::vector<float> expected(residual.size());
  for (int64_t pixel = 0; pixel < geometry.OutputPixels(); ++pixel) {
    float* y = expected.data() + pixel * outputs;
    for (int64_t tap = 0; tap < f.taps; ++tap) {
      const int64_t source = Source(geometry, pixel, tap);
      for (int64_t n = 0; source >= 0 && n < outputs; ++n) {
        const int64_t group = n / c.columns;
        for (int64_t k = 0; k < c.depth; ++k) {
          y[n] += x[source * inputs + group * c.depth + k] *
                  w[group * f.group_stride + tap * f.tap_stride + k * f.depth_stride +
                    n % c.columns * f.column_stride];
        }
      }
    }
    for (int64_t n = 0; n < outputs; ++n) {
      y[n] = y[n] * scale[n] + bias[n] + residual[pixel * outputs + n];
      if (y[n] < 0) y[n] *= slope[n];
    }
  }

  OnEveryTarget([&] {
    const std::vector<float> packed = Packed(FilterPacking(f), w);
    for (const int threads : {1, 2}) {
      const ConvPlan plan(geometry, f, Workers(threads));
      std::vector<std::byte> scratch(plan.scratch_bytes());
      std::vector<float> y = residual;
      plan.Run(x.data(), packed.data(),
               {y.data(), outputs, scale.data(), bias.data(), y.data(), outputs,
                Activation{Activation::kLeakyRelu}, slope.data()},
               scratch.data());
      ASSERT_EQ(y, expected);
    }
  });
}

TEST(ConvPlan, TakesEveryArrangementOfChannels) {
  const ConvAxis axis = {.input = 6, .output = 6, .taps = 3, .pad = 1};
  for (const Channels& channels : std::vector<Channels>{{1, 0, 3},
                                                        {1, 3, 0},
                                                        {1, 1, 1},
                                                        {1, 3, 32},
                                                        {1, 17, 70},
                                                        {2, 4, 4},
                                                        {3, 2, 19},
                                                        {2, 1, 1},
                                                        {8, 1, 1},
                                                        {17, 1, 1},
                                                        {83, 1, 1},
                                                        {5, 1, 3},
                                                        {3, 1, 9},
                                                        {4, 3, 1}}) {
    for (const bool taps_last : {false, true}) {
      Check({.axes = {axis, axis}}, channels, taps_last);
      Check({.axes = {axis, axis}, .transposed = true}, channels, taps_last);
    }
  }
}

TEST(ConvPlan, TakesSeveralBlocksAndSlabs) {
  const ConvAxis stem = {.input = 45, .output = 23, .taps = 7, .stride = 2, .pad = 3};
  Check({.batch = 2, .axes = {stem, stem}}, {1, 3, 5});
  const ConvAxis small = {.input = 4, .output = 4, .taps = 3, .pad = 1};
  Check({.axes = {small, small}}, {1, 64, 72});
  Check({.axes = {small, small}}, {2100, 1, 1});
}

TEST(ConvPlan, RunsAlongTheProductsOfAFewOutputs) {
  const ConvAxis axis = {.input = 11, .output = 11, .taps = 3, .pad = 1};
  const ConvAxis along = {.input = 300, .output = 23, .taps = 77, .stride = 11, .pad = 20};
  for (int64_t columns = 1; columns <= 4; ++columns) {
    for (const int64_t depth : {4, 8, 17, 37}) {
      Check({.batch = 2, .axes = {axis, axis}}, {1, depth, columns}, depth == 8);
      Check({.axes = {axis, axis}, .transposed = true}, {1, depth, columns});
    }
    Check({.axes = {along}}, {1, 1, columns});
  }
}

TEST(ConvPlan, TakesAFilterAsLongAsItsLine) {
  for (const Channels& channels : std::vector<Channels>{{2, 3, 9}, {5, 1, 2}, {1, 2, 1}}) {
    Check({.batch = 2, .axes = {{.input = 13, .output = 14, .taps = 16, .pad = 8}}}, channels);
    Check({.axes = {{.input = 20, .output = 8, .taps = 9, .stride = 2, .pad = 8}}}, channels);
    Check({.axes = {{.input = 0, .output = 2, .taps = 9, .pad = 5}}}, channels);
  }
}

// The sizes need not agree: outputs that no tap reaches get only the epilogue.
TEST(ConvPlan, TakesAnyWindow) {
  std::minstd_rand random(1);
  const auto between = [&](int64_t low, int64_t high) {
    return low + static_cast<int64_t>(random() % (high - low + 1));
  };
  for (int trial = 0; trial < 400; ++trial) {
    SCOPED_TRACE(trial);
    ConvGeometry geometry = {.batch = between(1, 2), .transposed = trial % 2 == 0};
    geometry.axes.resize(between(1, kMaxConvAxes));
    const int64_t most = 14 / static_cast<int64_t>(geometry.axes.size());
    for (ConvAxis& axis : geometry.axes) {
      axis = {between(0, most), between(1, most), between(1, 4),
              between(1, 4),    between(1, 3),    between(-1, 4)};
    }
    Check(geometry, trial % 3 == 0 ? Channels{3, 1, 1} : Channels{1, 2, 3});
  }
}

TEST(ConvPlan, SlidesADepthwiseWindow) {
  std::minstd_rand random(2);
  const auto between = [&](int64_t low, int64_t high) {
    return low + static_cast<int64_t>(random() % (high - low + 1));
  };
  for (int trial = 0; trial < 200; ++trial) {
    SCOPED_TRACE(trial);
    const ConvAxis down = {between(0, 6), between(1, 5), between(1, 5), between(1, 3), 1,
                           between(-1, 5)};
    const ConvAxis across = {between(0, 60),
                             between(1, 40),
                             2 * between(1, 3) + 1,
                             between(1, 2),
                             1,
                             trial % 10 == 0 ? 25 : between(-1, 4)};
    Check({.batch = between(1, 2), .axes = {down, across}}, {between(2, 70), 1, between(1, 2)},
          trial % 2 == 0);
  }
}

TEST(ConvPlan, StoresNoPadding) {
  constexpr int64_t kHuge = int64_t{1} << 40;
  const ConvAxis axis = {.input = 2, .output = 3, .taps = 2, .stride = kHuge, .pad = kHuge};
  Check({.axes = {axis, axis}}, {1, 2, 3});
}

// Trying every tap for every phase would take minutes.
TEST(ConvRegions, FindsTheTapsOfManyPhasesQuickly) {
  constexpr int64_t kMany = 200'000;
  const ConvAxis axis = {.input = 1, .output = kMany, .taps = kMany, .stride = kMany};
  const std::vector<ConvRegion> regions = ConvRegions({.axes = {axis}, .transposed = true});
  ASSERT_EQ(std::ssize(regions), kMany);
  EXPECT_EQ(regions.back().taps.size(), 1);
  EXPECT_EQ(regions.back().taps.partner, kMany - 1);
}

}  // namespace
}  // namespace frieze::kernels

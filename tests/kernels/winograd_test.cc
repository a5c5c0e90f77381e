#include "kernels/winograd.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <vector>

#include "core/text.h"
#include "kernels/conv.h"
#include "tests/kernels/every_target.h"
#include "tests/kernels/product_check.h"

namespace frieze::kernels {
namespace {

struct WinogradCase {
  int64_t batch = 1;
  int64_t height = 7;
  int64_t width = 10;
  int64_t pad = 1;
  int64_t depth = 3;
  int64_t columns = 5;
  int64_t groups = 1;
  bool taps_last = false;
  bool bare = false;  // No scale, bias or residual.
  Activation activation = {};
  int64_t dilation = 1;
};

WeightLayout Filter(const WinogradCase& c, int64_t taps, int64_t groups) {
  const int64_t outputs = c.groups * c.columns, columns = outputs / groups;
  if (c.taps_last)
    return {groups, taps, c.depth, columns, columns * c.depth * taps, 1, taps, c.depth * taps};
  return {groups, taps, c.depth, columns, columns, c.depth * outputs, outputs, 1};
}

// Against the direct kernel, which is exact on whole numbers. The residual is the output's memory.
void Check(const WinogradCase& c, WinogradForm form, int64_t down, int64_t across) {
  SCOPED_TRACE(Cat(down, "x", across, " taps, patch ", form.patch));
  SCOPED_TRACE(Cat(c.height, "x", c.width, " pad ", c.pad, ", ", c.depth, " to ", c.columns));
  const auto axis = [&](int64_t size, int64_t taps) {
    const int64_t output = std::max<int64_t>(size + 2 * c.pad - (taps - 1) * c.dilation, 0);
    return ConvAxis{size, output, taps, 1, c.dilation, c.pad};
  };
  const ConvGeometry geometry = {.batch = c.batch,
                                 .axes = {axis(c.height, down), axis(c.width, across)}};
  const WeightLayout filter = Filter(c, down * across, c.groups),
                     ungrouped = Filter(c, down * across, 1);
  const int64_t outputs = c.groups * c.columns;
  const std::vector<float> x = WholeNumbers(geometry.InputPixels() * c.groups * c.depth, 1);
  const std::vector<float> w = WholeNumbers(filter.rows() * outputs, 2);
  const std::vector<float> scale = WholeNumbers(outputs, 3), bias = WholeNumbers(outputs, 4);
  const auto run = [&](const auto& plan, const std::vector<float>& packed) {
    std::vector<std::byte> scratch(plan.scratch_bytes());
    std::vector<float> y = WholeNumbers(geometry.OutputPixels() * outputs, 5);
    Epilogue e = {y.data(), outputs, scale.data(), bias.data(), y.data(), outputs, c.activation};
    if (c.bare) e.scale = e.bias = e.residual = nullptr;
    plan.Run(x.data(), packed.data(), e, scratch.data());
    return y;
  };
  // A sum of products of deviation 6.7, times a scale of up to 4.
  const double tolerance = 2e-5 * 4 * 6.7 * std::sqrt(static_cast<double>(filter.rows()));

  OnEveryTarget([&] {
    const std::vector<float> expected =
        run(ConvPlan(geometry, filter, Workers()), Packed(FilterPacking(filter), w));
    std::vector<float> packed(WinogradSize(form, ungrouped));
    PackWinograd(form, ungrouped, w.data(), packed.data());
    const std::vector<float> y = run(WinogradPlan(form, geometry, filter, Workers()), packed);
    for (size_t i = 0; i < y.size(); ++i)
      ASSERT_NEAR(y[i], expected[i], form.points() == 16 ? 0 : tolerance) << i;
    ASSERT_EQ(run(WinogradPlan(form, geometry, filter, Workers(2)), packed), y);
  });
}

void Check(const WinogradCase& c) {
  for (const WinogradForm form : kWinogradForms) {
    Check(c, form, form.is_square ? form.taps : 1, form.taps);
    if (!form.is_square) Check(c, form, form.taps, 1);
  }
}

TEST(Winograd, TakesAnyDilation) {
  for (const int64_t dilation : {2, 3, 9}) {
    Check({.batch = 2,
           .height = 7,
           .width = 19,
           .pad = 3 * dilation,
           .activation = {Activation::kHardSigmoid, 0.001f, 0.5f},
           .dilation = dilation});
    Check({.height = 20, .width = 21, .pad = 0, .dilation = dilation});
  }
}

TEST(Winograd, TakesAnySizeAndPadding) {
  for (const int64_t pad : {0, 1, 2, 7}) {
    for (int64_t size = std::max<int64_t>(2 - 2 * pad, 0); size < 10; ++size) {
      Check({.batch = 2, .height = size, .width = 12 - size, .pad = pad});
    }
  }
  Check({.batch = 0});
  Check({.batch = 3, .height = 23, .width = 18, .columns = 35});
}

TEST(Winograd, TakesAnyChannels) {
  for (const bool taps_last : {false, true}) {
    for (const int64_t depth : {2, 16, 17}) {
      for (const int64_t columns : {1, 15, 32, 41, 70}) {
        Check({.depth = depth, .columns = columns, .taps_last = taps_last});
      }
    }
    Check({.depth = 9, .columns = 27, .groups = 3, .taps_last = taps_last});
  }
}

TEST(Winograd, AppliesAnyEpilogue) {
  for (const bool bare : {false, true}) {
    Check({.columns = 43, .bare = bare});
    Check({.columns = 43, .bare = bare, .activation = {Activation::kClamp, -3, 60}});
    Check({.columns = 43, .bare = bare, .activation = {Activation::kLeakyRelu, 0.5}});
  }
}

TEST(Winograd, IsChosenByCost) {
  const auto patch = [](int64_t size, int64_t inputs, int64_t outputs, int64_t dilation = 1) {
    const ConvAxis axis = {size, size, 3, 1, dilation, dilation};
    return ChooseWinograd({.axes = {axis, axis}}, inputs, outputs).value_or(WinogradForm()).patch;
  };
  OnEveryTarget([&] {
    EXPECT_EQ(patch(56, 0, 0), 0);
    EXPECT_EQ(patch(224, 3, 64), 0);  // The transforms would cost more than they save.
    EXPECT_EQ(patch(56, 64, 64), 4);
    EXPECT_EQ(patch(8, 256, 256), 2);     // The time goes in reading the filter,
    EXPECT_EQ(patch(2, 256, 256), 0);     // or all of it does.
    EXPECT_EQ(patch(56, 2048, 2048), 0);  // The filter would grow too much.
    EXPECT_EQ(patch(20, 64, 64, 18), 0);  // Most taps are on padding.
  });
}

}  // namespace
}  // namespace frieze::kernels

#include "kernels/byte_product.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <random>
#include <vector>

#include "kernels/quantize.h"
#include "tests/kernels/every_target.h"

namespace frieze::kernels {
namespace {

using Bytes = std::vector<uint8_t>;

int Read(uint8_t byte, bool is_signed) { return is_signed ? static_cast<int8_t>(byte) : byte; }

struct Case {
  ConvGeometry geometry;  // Of two axes.
  WeightLayout filter;
  Bytes x, w;
  bool x_signed = false, w_signed = true;
  int32_t x_zero = 0;
  std::vector<int64_t> w_zeros = {0};
};

std::vector<int32_t> ScalarSums(const Case& c) {
  const WeightLayout& f = c.filter;
  const ConvAxis &down = c.geometry.axes[0], &across = c.geometry.axes[1];
  const auto sum = [&](int64_t pixel, int64_t channel) {
    const int64_t image = pixel / across.output / down.output, group = channel / f.columns;
    int32_t total = 0;
    for (int64_t tap = 0; tap < f.taps; ++tap) {
      const int64_t i = pixel / across.output % down.output * down.stride +
                        tap / across.taps * down.dilation - down.pad;
      const int64_t j =
          pixel % across.output * across.stride + tap % across.taps * across.dilation - across.pad;
      if (i < 0 || i >= down.input || j < 0 || j >= across.input) continue;
      const int64_t at =
          (((image * down.input + i) * across.input + j) * f.groups + group) * f.depth;
      for (int64_t k = 0; k < f.depth; ++k) {
        total += (Read(c.x[at + k], c.x_signed) - c.x_zero) *
                 (Read(c.w[(channel * f.depth + k) * f.taps + tap], c.w_signed) -
                  c.w_zeros[channel % c.w_zeros.size()]);
      }
    }
    return total;
  };
  std::vector<int32_t> sums;
  for (int64_t pixel = 0; pixel < c.geometry.OutputPixels(); ++pixel) {
    for (int64_t n = 0; n < f.groups * f.columns; ++n) sums.push_back(sum(pixel, n));
  }
  return sums;
}

// With the processor's dot product, if it has one, and without.
void ExpectExactSums(const Case& c) {
  const std::vector<int32_t> expected = ScalarSums(c);
  OnEveryTarget([&] {
    ByteMethod method = ByteMethod::Best();
    do {
      const auto weights = ByteWeights::Pack({c.filter, c.w.data(), c.w_signed, c.w_zeros}, method);
      const auto plan = ByteProductPlan::Make(c.geometry, c.filter, c.x_signed, Workers(0));
      std::vector<std::byte> scratch(plan->scratch_bytes());
      std::vector<int32_t> sums(expected.size());
      plan->Run(c.x.data(), c.x_zero, *weights, scratch.data(), [&](const SumBlock& block) {
        for (int64_t row = 0; row < block.rows; ++row) {
          std::copy_n(block.sums[row], block.columns,
                      &sums[(block.first_row + row) * c.filter.groups * c.filter.columns +
                            block.first_column]);
        }
      });
      EXPECT_EQ(sums, expected);
    } while (std::exchange(method.has_dot, false));
  });
}

Case Sized(ConvGeometry geometry, int64_t groups, int64_t depth, int64_t columns) {
  const int64_t taps = geometry.axes[0].taps * geometry.axes[1].taps;
  const WeightLayout filter = {groups, taps, depth,       columns, columns * depth * taps,
                               1,      taps, depth * taps};
  Bytes x(geometry.InputPixels() * groups * depth);
  return {std::move(geometry), filter, std::move(x), Bytes(groups * columns * depth * taps)};
}

TEST(ByteProduct, NeverSaturates) {
  for (const int weight : {-128, -65, -64, -33, -1, 1, 32, 33, 64, 65, 127}) {
    for (const int64_t zero : {0, -128, 127}) {
      Case c = Sized({1, {{}, {7, 7}}}, 1, 300, 17);
      std::fill(c.x.begin(), c.x.end(), 255);
      std::fill(c.w.begin(), c.w.end(), weight);
      c.w_zeros = {zero};
      ExpectExactSums(c);
    }
  }
}

TEST(ByteProduct, AgreesWithScalarLoops) {
  std::mt19937 random(1);
  const auto pick = [&](std::initializer_list<int64_t> options) {
    return options.begin()[random() % options.size()];
  };
  const auto axis = [&] {
    ConvAxis a = {pick({1, 2, 5, 9}), 0, pick({1, 1, 2, 3}), pick({1, 1, 2}), pick({1, 1, 2})};
    const int64_t window = (a.taps - 1) * a.dilation + 1;
    a.pad = pick({0, 0, 1, 3});
    a.output = (std::max(a.input + a.pad + pick({0, 1}), window) - window) / a.stride + 1;
    return a;
  };
  for (int trial = 0; trial < 120; ++trial) {
    SCOPED_TRACE(trial);
    const ConvGeometry geometry = {pick({1, 2}), {axis(), axis()}};
    Case c = trial % 4 == 0 ? Sized(geometry, pick({2, 8, 17, 70}), 1, 1)
                            : Sized(geometry, pick({1, 1, 3}), pick({0, 1, 3, 4, 13, 32}),
                                    pick({1, 7, 16, 33, 65}));
    c.x_signed = pick({0, 1});
    c.w_signed = pick({0, 1});
    c.x_zero = Read(random(), c.x_signed);
    const int64_t centre = c.w_signed ? 0 : 128, spread = pick({1, 30, 256});
    c.w_zeros.resize(pick({1, c.filter.groups * c.filter.columns}));
    for (int64_t& zero : c.w_zeros) zero = centre + random() % spread - spread / 2;
    for (uint8_t& byte : c.w) byte = centre + random() % spread - spread / 2;
    for (uint8_t& byte : c.x) byte = random();
    ExpectExactSums(c);
  }
}

TEST(Quantize, RoundsToEvenAndHoldsWithinRange) {
  const std::vector<float> x = {1, 3, 5, -1, -3, 1e9, -1e9, INFINITY, NAN, 0.9, 1.1};
  OnEveryTarget([&] {
    Bytes y(x.size());
    Quantize(x.data(), std::ssize(x), {.scale = 2, .zero = 3}, y.data());
    EXPECT_EQ(y, (Bytes{3, 5, 5, 3, 1, 255, 0, 255, 0, 3, 4}));
    std::vector<int8_t> z(x.size());
    Quantize(x.data(), std::ssize(x), {.is_signed = true, .scale = 2, .zero = -3}, z.data());
    EXPECT_EQ(z, (std::vector<int8_t>{-3, -1, -1, -3, -5, 127, -128, 127, -128, -3, -2}));
  });
}

}  // namespace
}  // namespace frieze::kernels

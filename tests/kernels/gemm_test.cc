#include "kernels/gemm.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <vector>

#include "core/text.h"
#include "tests/kernels/every_target.h"
#include "tests/kernels/product_check.h"

namespace frieze::kernels {
namespace {

constexpr float kUntouched = 12345;

struct GemmCase {
  int64_t rows = 0;
  int64_t depth = 0;
  int64_t columns = 0;
  bool transposed = false;
  bool scale = false;
  bool bias = false;
  bool residual = false;
  Activation activation = {};
};

float Activated(const Activation& activation, float x) {
  if (activation.kind == Activation::kClamp)
    return std::clamp(x, activation.alpha, activation.beta);
  return activation.kind == Activation::kLeakyRelu && x < 0 ? activation.alpha * x : x;
}

// Every matrix but the weights has gaps between its rows, each of another width.
void Check(const GemmCase& c) {
  SCOPED_TRACE(Cat(c.rows, " x ", c.depth, " x ", c.columns, c.transposed ? " transposed" : ""));
  const int64_t a_stride = c.depth + 1, y_stride = c.columns + 2, residual_stride = c.columns + 3;
  const std::vector<float> a = WholeNumbers(c.rows * a_stride, 1);
  const std::vector<float> b = WholeNumbers(c.depth * c.columns, 2);
  const std::vector<float> scale = WholeNumbers(c.columns, 3), bias = WholeNumbers(c.columns, 4);
  const std::vector<float> residual = WholeNumbers(c.rows * residual_stride, 5);

  std::vector<float> expected(c.rows * y_stride, kUntouched);
  for (int64_t m = 0; m < c.rows; ++m) {
    for (int64_t n = 0; n < c.columns; ++n) {
      float sum = 0;
      for (int64_t k = 0; k < c.depth; ++k) {
        sum += a[m * a_stride + k] * b[c.transposed ? n * c.depth + k : k * c.columns + n];
      }
      if (c.scale) sum *= scale[n];
      if (c.bias) sum += bias[n];
      if (c.residual) sum += residual[m * residual_stride + n];
      expected[m * y_stride + n] = Activated(c.activation, sum);
    }
  }

  OnEveryTarget([&] {
    const auto packed = Packed(WeightLayout::Matrices(1, c.depth, c.columns, c.transposed), b);
    for (const int threads : {1, 2}) {
      std::vector<float> y(expected.size(), kUntouched);
      Gemm(a.data(), c.rows, a_stride, packed.data(), c.depth, c.columns,
           {.y = y.data(),
            .y_stride = y_stride,
            .scale = c.scale ? scale.data() : nullptr,
            .bias = c.bias ? bias.data() : nullptr,
            .residual = c.residual ? residual.data() : nullptr,
            .residual_stride = residual_stride,
            .activation = c.activation},
           Workers(threads));
      ASSERT_EQ(y, expected);
    }
  });
}

TEST(Gemm, TakesEveryShapeOfTile) {
  for (const int64_t rows : {0, 1, 2, 3, 4, 5, 6, 7, 13}) {
    for (const int64_t depth : {0, 1, 4, 7, 19}) {
      for (const int64_t columns : {0, 1, 4, 5, 7, 8, 9, 16, 17, 24, 25, 33, 50, 64, 65, 275}) {
        Check({.rows = rows, .depth = depth, .columns = columns, .bias = true});
      }
    }
  }
}

TEST(Gemm, TakesSeveralBlocksAndSlabs) {
  for (const bool transposed : {false, true}) {
    Check({1, 301, 531, transposed});
    Check({2, 130, 267, transposed});
    Check({49, 300, 131, transposed});
    Check({500, 3, 21, transposed});
    Check({7, 9000, 18, transposed});
  }
}

TEST(Gemm, AppliesEachPartOfTheEpilogue) {
  for (const Activation& activation : {Activation{}, Activation{Activation::kClamp, -3, 6},
                                       Activation{Activation::kLeakyRelu, 0.25}}) {
    for (int parts = 0; parts < 8; ++parts) {
      Check({70, 5, 83, false, (parts & 1) != 0, (parts & 2) != 0, (parts & 4) != 0, activation});
    }
  }
}

// A narrow panel takes its depth two at a time, and must not multiply by the missing one's zero.
TEST(Gemm, KeepsAnInfinityAtTheEndOfAnOddDepth) {
  OnEveryTarget([] {
    constexpr float kInfinity = std::numeric_limits<float>::infinity();
    for (const int64_t columns : {3, 8, 16, 24}) {
      for (const bool in_weights : {false, true}) {
        const float a[] = {1, 1, in_weights ? 1 : kInfinity};
        std::vector<float> b(3 * columns, 1), y(columns);
        if (in_weights) std::fill(b.end() - columns, b.end(), kInfinity);
        const auto packed = Packed(WeightLayout::Matrices(1, 3, columns, false), b);
        Gemm(a, 1, 3, packed.data(), 3, columns, {.y = y.data(), .y_stride = columns}, Workers());
        EXPECT_EQ(y, std::vector<float>(columns, kInfinity));
      }
    }
  });
}

TEST(Gemm, ClampKeepsNaN) {
  OnEveryTarget([] {
    const float a = std::numeric_limits<float>::quiet_NaN();
    const auto packed = Packed(WeightLayout::Matrices(1, 1, 1, false), {1});
    float y = 0;
    Gemm(&a, 1, 1, packed.data(), 1, 1, {.y = &y, .activation = {Activation::kClamp, 0, 6}}, {});
    EXPECT_TRUE(std::isnan(y));
  });
}

TEST(Gemm, RoundsAlikeOnAnyNumberOfThreads) {
  constexpr int64_t kRows = 31, kDepth = 200, kColumns = 70;
  std::vector<float> a = WholeNumbers(kRows * kDepth, 1);
  for (float& value : a) value /= 7;
  const auto packed = Packed(WeightLayout::Matrices(1, kDepth, kColumns, false),
                             WholeNumbers(kDepth * kColumns, 2));
  const auto product = [&](int threads) {
    std::vector<float> y(kRows * kColumns);
    Gemm(a.data(), kRows, kDepth, packed.data(), kDepth, kColumns,
         {.y = y.data(), .y_stride = kColumns, .activation = {Activation::kGelu}},
         Workers(threads));
    return y;
  };
  EXPECT_EQ(product(1), product(2));
}

TEST(PackPiece, GivesWhatPackingTheWholeGives) {
  const WeightLayout layouts[] = {WeightLayout::Matrices(1, 37, 131, false),
                                  WeightLayout::Matrices(1, 37, 131, true),
                                  WeightLayout::Matrices(3, 5, 7, true),
                                  {.taps = 9,
                                   .depth = 41,
                                   .columns = 131,
                                   .tap_stride = 1,
                                   .depth_stride = 9,
                                   .column_stride = 369},
                                  {.taps = 9,
                                   .depth = 5,
                                   .columns = 19,
                                   .tap_stride = 95,
                                   .depth_stride = 19,
                                   .column_stride = 1}};
  for (const WeightLayout& layout : layouts) {
    const std::vector<float> weights =
        WholeNumbers(layout.groups * layout.rows() * layout.columns, 1);
    OnEveryTarget([&] {
      std::vector<float> packed(PackedSize(layout)), unpacked(weights.size());
      const int64_t unit = PackingUnit(layout), size = std::ssize(weights);
      for (int64_t first = 0; first < size; first += unit) {
        PackPiece(layout, first, std::min(unit, size - first), &weights[first], packed.data());
      }
      UnpackWeights(layout, packed.data(), unpacked.data());
      EXPECT_EQ(unpacked, weights);
    });
  }
}

}  // namespace
}  // namespace frieze::kernels

#include "kernels/half_gemm.h"

#include <algorithm>
#include <bit>
#include <random>
#include <vector>

#include "core/half.h"
#include "core/text.h"
#include "tests/kernels/every_target.h"

namespace frieze::kernels {
namespace {

std::vector<float> MaskedNoise(int64_t count, uint32_t kept_bits) {
  std::mt19937 random(count);
  std::vector<float> values(count);
  for (float& value : values) {
    value = std::uniform_real_distribution<float>(-1, 1)(random);
    value = std::bit_cast<float>(std::bit_cast<uint32_t>(value) & kept_bits);
  }
  return values;
}

void Check(DType half, int64_t rows, int64_t depth, int64_t columns, bool transposed) {
  SCOPED_TRACE(Cat(rows, " by ", depth, " by ", columns));
  const WeightLayout layout = WeightLayout::Matrices(1, depth, columns, transposed);
  const auto a = MaskedNoise(rows * depth, ~0U);
  std::vector<float> w = MaskedNoise(depth * columns, ~0U);
  std::vector<uint16_t> halves(w.size());
  NarrowToHalves(half, w.data(), std::ssize(w), halves.data());
  WidenHalves(half, halves.data(), std::ssize(w), w.data());
  ASSERT_TRUE(AreHalves(half, w.data(), std::ssize(w)));
  const auto bias = MaskedNoise(columns, ~0U), residual = MaskedNoise(rows * columns, ~0U);
  std::vector<uint32_t> packed(HalfWords(layout));
  for (int64_t first = 0, unit = PackingUnit(layout); first < depth * columns; first += unit) {
    PackHalfPiece(half, layout, first, std::min(unit, depth * columns - first), &w[first],
                  packed.data());
  }
  std::vector<float> y = residual, column(depth);
  std::vector<float> scratch(HalfScratchFloats(half, rows, depth, Workers(0)));
  HalfGemm(half, a.data(), rows, packed.data(), depth, columns,
           {.y = y.data(),
            .y_stride = columns,
            .bias = bias.data(),
            .residual = y.data(),
            .residual_stride = columns,
            .activation = {Activation::kLeakyRelu, 0.5f}},
           scratch.data(), Workers(0));
  for (int64_t n = 0; n < columns; ++n) {
    UnpackHalfColumn(half, packed.data(), depth, n, column.data());
    for (int64_t k = 0; k < depth; ++k) {
      ASSERT_EQ(column[k], w[k * layout.depth_stride + n * layout.column_stride]);
    }
    for (int64_t i = 0; i < rows; ++i) {
      double sum = bias[n] + residual[i * columns + n];
      for (int64_t k = 0; k < depth; ++k) sum += a[i * depth + k] * column[k];
      ASSERT_NEAR(y[i * columns + n], std::max(sum, sum / 2), 2e-5) << i << " " << n;
    }
  }
}

TEST(HalfGemm, AgreesWithTheFormula) {
  const int64_t sizes[][3] = {{1, 1, 1},  {1, 33, 600},  {2, 70, 321},  {3, 5, 17},    {4, 17, 7},
                              {6, 9, 65}, {11, 67, 700}, {250, 3, 129}, {19, 130, 300}};
  OnEveryTarget([&] {
    for (const auto& [rows, depth, columns] : sizes) {
      for (const DType half : {DType::kBFloat16, DType::kFloat16}) {
        if (!AreHalves(half, nullptr, 0)) continue;
        for (const bool transposed : {false, true}) Check(half, rows, depth, columns, transposed);
      }
    }
  });
}

TEST(HalfGemm, NoticesOneLowBit) {
  OnEveryTarget([] {
    std::vector<float> values = MaskedNoise(35, ~0U << 16);
    EXPECT_TRUE(AreHalves(DType::kBFloat16, values.data(), 35));
    values[34] = std::bit_cast<float>(0x3F800001);
    EXPECT_TRUE(AreHalves(DType::kBFloat16, values.data(), 34));
    EXPECT_FALSE(AreHalves(DType::kBFloat16, values.data(), 35));
    for (const float value : {1 + 0x1p-11f, 65536.0f, 0x1p-25f}) {
      EXPECT_FALSE(AreHalves(DType::kFloat16, &value, 1)) << value;
    }
  });
}

}  // namespace
}  // namespace frieze::kernels

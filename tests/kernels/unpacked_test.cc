#include "kernels/unpacked.h"

#include <algorithm>
#include <vector>

#include "core/text.h"
#include "tests/kernels/every_target.h"

namespace frieze::kernels {
namespace {

// Small integers, whose sums are exact in any order.
std::vector<float> Numbers(int64_t count, int period) {
  std::vector<float> values(count);
  values.reserve(1);  // As an empty tensor has, it has an address.
  for (int64_t i = 0; i < count; ++i) values[i] = static_cast<float>(i % period - 3);
  return values;
}

void Check(int64_t rows, int64_t depth, int64_t columns, bool transposed) {
  SCOPED_TRACE(Cat(rows, " by ", depth, " by ", columns));
  const WeightLayout layout = WeightLayout::Matrices(1, depth, columns, transposed);
  const auto a = Numbers(rows * depth, 7), b = Numbers(depth * columns, 11);
  const auto bias = Numbers(columns, 5);
  std::vector<float> y = Numbers(rows * columns, 13), expected = y;
  for (int64_t i = 0; i < rows * columns; ++i) {
    float sum = expected[i] + bias[i % columns];
    for (int64_t k = 0; k < depth; ++k) {
      sum += a[i / columns * depth + k] *
             b[k * layout.depth_stride + i % columns * layout.column_stride];
    }
    expected[i] = std::max(sum, sum / 2);
  }
  UnpackedGemm(a.data(), rows, b.data(), layout,
               {.y = y.data(),
                .y_stride = columns,
                .bias = bias.data(),
                .residual = y.data(),
                .residual_stride = columns,
                .activation = {Activation::kLeakyRelu, 0.5f}},
               Workers(0));
  EXPECT_EQ(y, expected);
}

TEST(UnpackedGemm, AgreesWithTheFormula) {
  const int64_t sizes[][3] = {{1, 1, 1},  {2, 0, 9},    {1, 33, 1100}, {2, 17, 1},
                              {3, 1, 17}, {4, 70, 513}, {4, 16, 7}};
  OnEveryTarget([&] {
    for (const auto& [rows, depth, columns] : sizes) {
      for (const bool transposed : {false, true}) Check(rows, depth, columns, transposed);
    }
  });
}

}  // namespace
}  // namespace frieze::kernels

#include "kernels/nibble_gemm.h"

#include <algorithm>
#include <cmath>
#include <random>
#include <vector>

#include "core/text.h"
#include "tests/kernels/every_target.h"
#include "tests/kernels/product_check.h"

namespace frieze::kernels {
namespace {

enum class Zeros { kNone, kPacked, kFloats };

std::vector<uint8_t> NoiseBytes(int64_t count) {
  std::minstd_rand random(count);
  std::vector<uint8_t> bytes(count);
  for (uint8_t& byte : bytes) byte = random() >> 8;
  return bytes;
}

std::vector<float> Multiply(const NibbleProduct& product, const std::vector<float>& a,
                            const std::vector<uint8_t>& q, const std::vector<float>& scales,
                            const void* zeros, std::vector<float> residual) {
  const NibbleLayout& layout = product.layout;
  std::vector<uint8_t> packed(PackedBytes(layout)), scratch(product.ScratchBytes(Workers(0)));
  PackScales(layout, scales.data(), zeros, packed.data());
  for (int64_t n = 0; n < layout.columns; n += 5) {
    PackNibbles(layout, n, std::min<int64_t>(5, layout.columns - n), &q[n * layout.column_bytes()],
                packed.data());
  }
  product.Run(a.data(), packed.data(),
              {.y = residual.data(),
               .y_stride = layout.columns,
               .residual = residual.data(),
               .residual_stride = layout.columns},
              scratch.data(), Workers(0));
  return residual;
}

void Check(const NibbleProduct& product, Zeros form) {
  const NibbleLayout& w = product.layout;
  SCOPED_TRACE(Cat(product.rows, " by ", w.depth, " by ", w.columns, ", ", w.bits, " bits"));
  const int64_t blocks = w.blocks();
  // Each block has a 127, and so is not changed by rounding.
  std::vector<float> a = WholeNumbers(product.rows * w.depth, 1);
  for (size_t i = 0; i < a.size(); ++i) a[i] = i % w.depth % w.block == 0 ? -127 : 31 * a[i];
  const auto q = NoiseBytes(w.columns * w.column_bytes()), zeros = NoiseBytes(w.columns * blocks);
  const auto scales = WholeNumbers(w.columns * blocks, 2), floats = WholeNumbers(scales.size(), 3);
  const auto residual = WholeNumbers(product.rows * w.columns, 4);
  const void* const given[] = {nullptr, zeros.data(), floats.data()};
  const auto y = Multiply(product, a, q, scales, given[static_cast<int>(form)], residual);
  for (int64_t n = 0; n < w.columns; ++n) {
    for (int64_t row = 0; row < product.rows; ++row) {
      double sum = residual[row * w.columns + n];
      for (int64_t k = 0; k < w.depth; ++k) {
        const int64_t i = k / w.block;
        double zero = form == Zeros::kFloats ? floats[n * blocks + i] : std::exp2(w.bits - 1);
        if (form == Zeros::kPacked) zero = Field(&zeros[n * w.column_zero_bytes()], i, w.bits);
        sum += a[row * w.depth + k] * scales[n * blocks + i] *
               (Field(&q[n * w.column_bytes()], k, w.bits) - zero);
      }
      ASSERT_EQ(y[row * w.columns + n], sum) << row << " " << n;
    }
  }
}

TEST(NibbleProduct, AgreesWithTheFormula) {
  const int64_t sizes[][4] = {{1, 1, 1, 16},     {1, 100, 700, 32}, {2, 70, 321, 16},
                              {3, 130, 17, 64},  {4, 97, 7, 48},    {7, 64, 65, 32},
                              {13, 67, 70, 128}, {70, 33, 129, 32}};
  OnEveryTarget([&] {
    for (const auto& [rows, depth, columns, block] : sizes) {
      for (const int64_t bits : {2, 4, 8}) {
        for (const Zeros form : {Zeros::kNone, Zeros::kPacked, Zeros::kFloats}) {
          const NibbleLayout layout = {depth, columns, block, bits, form == Zeros::kFloats};
          for (const bool rounds : {false, true}) Check({layout, rows, rounds}, form);
        }
      }
    }
  });
}

TEST(NibbleProduct, RoundsEachBlockByItself) {
  // Every weight is 15 - 8. The first row is as large as sums get.
  std::vector<float> a(64, 127);
  a.resize(int64_t{3} * 64, 0);
  a[64] = 254, a[65] = 2.9f, a[96] = 0.25f, a[130] = NAN;
  OnEveryTarget([&] {
    const auto y = Multiply({{64, 1, 32}, 3, true}, a, std::vector<uint8_t>(32, 0xFF), {1, 1},
                            nullptr, {0, 0, 0});
    EXPECT_EQ(y[0], 64 * 127 * 7);
    EXPECT_FLOAT_EQ(y[1], (254 + 2 + 0.25f) * 7);
    EXPECT_TRUE(std::isnan(y[2]));
  });
}

}  // namespace
}  // namespace frieze::kernels

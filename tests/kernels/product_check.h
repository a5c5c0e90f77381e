// What the tests of matrix products and convolutions share.

#ifndef FRIEZE_TESTS_KERNELS_PRODUCT_CHECK_H_
#define FRIEZE_TESTS_KERNELS_PRODUCT_CHECK_H_

#include <cstdint>
#include <random>
#include <vector>

#include "kernels/gemm.h"

namespace frieze::kernels {

// Small whole numbers. Their sums of products are exact in any order, so results compare equal.
inline std::vector<float> WholeNumbers(int64_t count, unsigned seed) {
  std::minstd_rand random(seed);
  std::vector<float> values(count);
  values.reserve(1);  // As an empty tensor has, it has an address.
  for (float& value : values) value = static_cast<float>(random() % 9) - 4;
  return values;
}

inline std::vector<float> Packed(const WeightLayout& layout, const std::vector<float>& weights) {
  std::vector<float> packed(PackedSize(layout));
  PackWeights(layout, weights.data(), packed.data(), Workers(2));
  return packed;
}

}  // namespace frieze::kernels

#endif  // FRIEZE_TESTS_KERNELS_PRODUCT_CHECK_H_

// How the narrow dtypes encode their numbers.

#ifndef FRIEZE_CORE_NARROW_H_
#define FRIEZE_CORE_NARROW_H_

#include <array>
#include <cstdint>
#include <optional>

#include "frieze/dtype.h"

namespace frieze {

constexpr bool IsNarrowInteger(DType t) { return t >= DType::kInt4 && t <= DType::kUInt2; }

// The bits that encode an element. That is fewer than BitWidth for a dtype narrower than a byte.
int CodeBits(DType dtype);

// A sign bit, an exponent and a mantissa. A code above `largest` is infinity or NaN. Where `nan` is
// 0x80, it takes the place of -0.
struct Minifloat {
  int exponent_bits;
  int mantissa_bits;
  int bias;
  uint8_t largest;
  std::optional<uint8_t> nan = {};
  std::optional<uint8_t> infinity = {};
};

// Of a narrow float other than float8_e8m0, which is a bare exponent.
const Minifloat& MinifloatOf(DType dtype);

// The number that each byte stands for in a narrow dtype. Bits above its code are ignored.
std::array<double, 256> NarrowValues(DType dtype);

}  // namespace frieze

#endif  // FRIEZE_CORE_NARROW_H_

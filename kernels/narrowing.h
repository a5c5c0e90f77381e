#ifndef FRIEZE_KERNELS_NARROWING_H_
#define FRIEZE_KERNELS_NARROWING_H_

#include <cstdint>

namespace frieze::kernels {

// What becomes of a number that an 8-bit float cannot hold.
struct Narrowing {
  enum Rounding : uint8_t { kUp, kDown, kNearest };

  bool saturate = true;     // One beyond the range becomes the largest, and not infinity or NaN.
  Rounding to_power = kUp;  // For float8_e8m0, which holds only powers of two.
};

}  // namespace frieze::kernels

#endif  // FRIEZE_KERNELS_NARROWING_H_

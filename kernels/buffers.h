// Arithmetic on places in plain buffers.

#ifndef FRIEZE_KERNELS_BUFFERS_H_
#define FRIEZE_KERNELS_BUFFERS_H_

#include <cstddef>
#include <cstdint>

#include "core/memory.h"
#include "core/shapes.h"

namespace frieze::kernels {

// Addresses an untyped array of `bytes`-wide elements.
inline const void* At(const void* array, int64_t index, int bytes = 1) {
  return static_cast<const std::byte*>(array) + index * bytes;
}
inline void* At(void* array, int64_t index, int bytes = 1) {
  return static_cast<std::byte*>(array) + index * bytes;
}

// The floats in a cache line.
inline constexpr int64_t kLineFloats = kAlignment / sizeof(float);

// Rounds a count up to whole lines, so that what follows is as well aligned as what it counts.
constexpr int64_t AlignedFloats(int64_t floats) { return RoundUp(floats, kLineFloats); }

}  // namespace frieze::kernels

#endif  // FRIEZE_KERNELS_BUFFERS_H_

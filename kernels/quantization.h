#ifndef FRIEZE_KERNELS_QUANTIZATION_H_
#define FRIEZE_KERNELS_QUANTIZATION_H_

#include <cstdint>

namespace frieze::kernels {

// How bytes stand for floats: x = (byte - zero) * scale.
struct Quantization {
  bool is_signed = false;
  float scale = 1;
  int32_t zero = 0;
  // The bytes that may be made, which a fused clamp narrows.
  int32_t low = is_signed ? INT8_MIN : 0;
  int32_t high = is_signed ? INT8_MAX : UINT8_MAX;

  // `zero` points to a byte, or is null for 0.
  static Quantization Of(bool is_signed, float scale, const void* zero) {
    if (zero == nullptr) return {is_signed, scale};
    return {is_signed, scale,
            is_signed ? *static_cast<const int8_t*>(zero) : *static_cast<const uint8_t*>(zero)};
  }

  bool operator==(const Quantization&) const = default;
};

}  // namespace frieze::kernels

#endif  // FRIEZE_KERNELS_QUANTIZATION_H_

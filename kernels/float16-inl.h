// Vectors of floats that lie in memory as float16. Include it after <hwy/foreach_target.h>.

#if defined(FRIEZE_KERNELS_FLOAT16_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef FRIEZE_KERNELS_FLOAT16_INL_H_
#undef FRIEZE_KERNELS_FLOAT16_INL_H_
#else
#define FRIEZE_KERNELS_FLOAT16_INL_H_
#endif

#include <hwy/highway.h>

#include <cstdint>

#include "kernels/tiles-inl.h"

HWY_BEFORE_NAMESPACE();
namespace frieze::kernels::HWY_NAMESPACE {

// Elsewhere Highway imitates the conversions, without rounding or infinities.
constexpr bool kHasFloat16 =
    (HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX2) || (HWY_ARCH_ARM_A64 && HWY_TARGET == HWY_NEON);

constexpr hn::Rebind<hwy::float16_t, Tag> kFloat16Tag;

// These take the vector that starts at element `i`.
HWY_INLINE Vector LoadFloat16s(const void* from, int64_t i) {
  return hn::PromoteTo(kTag, hn::LoadU(kFloat16Tag, static_cast<const hwy::float16_t*>(from) + i));
}
HWY_INLINE void StoreFloat16s(Vector v, void* to, int64_t i) {
  hn::StoreU(hn::DemoteTo(kFloat16Tag, v), kFloat16Tag, static_cast<hwy::float16_t*>(to) + i);
}

}  // namespace frieze::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif  // FRIEZE_KERNELS_FLOAT16_INL_H_

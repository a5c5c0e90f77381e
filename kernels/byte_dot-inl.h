// Products of bytes, summed four to a 32-bit lane, which Highway lacks. Include it after
// <hwy/foreach_target.h>.
//
// `x` and `w` are vectors of bytes in the guise of Int32s. The bytes of `w` are signed, and those
// of `x` are as kSignedInputs says.

#if defined(FRIEZE_KERNELS_BYTE_DOT_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef FRIEZE_KERNELS_BYTE_DOT_INL_H_
#undef FRIEZE_KERNELS_BYTE_DOT_INL_H_
#else
#define FRIEZE_KERNELS_BYTE_DOT_INL_H_
#endif

#include <hwy/highway.h>

#include <cstdint>
#include <cstring>

#if HWY_ARCH_X86
#include <cpuid.h>
#elif HWY_ARCH_ARM_A64
#include <sys/auxv.h>
#endif

#include "kernels/vector-inl.h"

HWY_BEFORE_NAMESPACE();
namespace frieze::kernels::HWY_NAMESPACE {

using Int32Tag = hn::ScalableTag<int32_t>;
using Int32s = hn::Vec<Int32Tag>;
constexpr Int32Tag kInt32Tag;

constexpr bool kSignedInputs = HWY_TARGET == HWY_NEON;

// Four bytes, at any address, in every lane.
HWY_INLINE Int32s RepeatQuad(const void* bytes) {
  int32_t quad = 0;
  std::memcpy(&quad, bytes, sizeof(quad));
  return hn::Set(kInt32Tag, quad);
}

// There are two ways to add a dot product:
//
//   AddDot                    in one instruction, if HasDot(). Asking is slow: keep the answer.
//   Pairs, AddPairs, Widen    on any processor. On x86 the sums between Pairs and Widen have 16
//                             bits for each pair of bytes, and the caller must see that they fit.
//
// The instructions are spelt out, since their intrinsics would need a Highway target of their own.

#if HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX2

constexpr bool kPairsAreShort = true;

inline bool HasDot() {
  unsigned a = 0, b = 0, c = 0, d = 0;
  constexpr bool kWide = HWY_TARGET <= HWY_AVX3;
  __get_cpuid_count(7, kWide ? 0 : 1, &a, &b, &c, &d);
  return (kWide ? c >> 11 : a >> 4) & 1;  // AVX512-VNNI, or AVX-VNNI.
}

HWY_INLINE void AddDot(Int32s& sum, Int32s x, Int32s w) {
  auto raw = sum.raw;
#if HWY_TARGET <= HWY_AVX3
  asm volatile("vpdpbusd %2, %1, %0" : "+v"(raw) : "v"(x.raw), "v"(w.raw));
#else
  asm volatile("%{vex%} vpdpbusd %2, %1, %0" : "+x"(raw) : "x"(x.raw), "x"(w.raw));
#endif
  sum = Int32s{raw};
}

// These two are volatile, or g++ would start all of a tile's products at once, and spill them.
HWY_INLINE Int32s Pairs(Int32s x, Int32s w) {
  decltype(x.raw) pairs;
  asm volatile("vpmaddubsw %2, %1, %0" : "=v"(pairs) : "v"(x.raw), "v"(w.raw));
  return Int32s{pairs};
}
HWY_INLINE void AddPairs(Int32s& sum, Int32s pairs) {
  auto raw = sum.raw;
  asm volatile("vpaddw %1, %0, %0" : "+v"(raw) : "v"(pairs.raw));
  sum = Int32s{raw};
}
HWY_INLINE Int32s Widen(Int32s pairs) {
  const Int32s ones = hn::Set(kInt32Tag, 0x10001);
#if HWY_TARGET <= HWY_AVX3
  return Int32s{_mm512_madd_epi16(pairs.raw, ones.raw)};
#else
  return Int32s{_mm256_madd_epi16(pairs.raw, ones.raw)};
#endif
}

#else

constexpr bool kPairsAreShort = false;

HWY_INLINE void AddPairs(Int32s& sum, Int32s pairs) { sum = hn::Add(sum, pairs); }
HWY_INLINE Int32s Widen(Int32s pairs) { return pairs; }

#if HWY_TARGET == HWY_NEON

inline bool HasDot() { return (getauxval(AT_HWCAP) & HWCAP_ASIMDDP) != 0; }

HWY_INLINE void AddDot(Int32s& sum, Int32s x, Int32s w) {
  auto raw = sum.raw;
  asm volatile(".arch armv8.2-a+dotprod\n sdot %0.4s, %1.16b, %2.16b"
               : "+w"(raw)
               : "w"(x.raw), "w"(w.raw));
  sum = Int32s{raw};
}

HWY_INLINE Int32s Pairs(Int32s x, Int32s w) {
  const int8x16_t a = vreinterpretq_s8_s32(x.raw), b = vreinterpretq_s8_s32(w.raw);
  return Int32s{vpaddq_s32(vpaddlq_s16(vmull_s8(vget_low_s8(a), vget_low_s8(b))),
                           vpaddlq_s16(vmull_high_s8(a, b)))};
}

#else

inline bool HasDot() { return false; }

HWY_INLINE Int32s Pairs(Int32s x, Int32s w) {
  Int32s sum = hn::Zero(kInt32Tag);
  for (int shift = 0; shift < 32; shift += 8) {
    const Int32s a = hn::And(hn::ShiftRightSame(x, shift), hn::Set(kInt32Tag, 0xFF));
    const Int32s b = hn::ShiftRight<24>(hn::ShiftLeftSame(w, 24 - shift));
    sum = hn::Add(sum, hn::Mul(a, b));
  }
  return sum;
}

HWY_INLINE void AddDot(Int32s& sum, Int32s x, Int32s w) { AddPairs(sum, Pairs(x, w)); }

#endif
#endif

}  // namespace frieze::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif  // FRIEZE_KERNELS_BYTE_DOT_INL_H_

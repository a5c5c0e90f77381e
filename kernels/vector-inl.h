// Small things that Highway lacks. Like every -inl.h file, this is compiled once for each target:
// include it after <hwy/foreach_target.h>.

#if defined(FRIEZE_KERNELS_VECTOR_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef FRIEZE_KERNELS_VECTOR_INL_H_
#undef FRIEZE_KERNELS_VECTOR_INL_H_
#else
#define FRIEZE_KERNELS_VECTOR_INL_H_
#endif

#include <hwy/highway.h>

#include <cstddef>
#include <cstdint>

HWY_BEFORE_NAMESPACE();
namespace frieze::kernels::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

// The first `count` lanes, from none to all, and zeros in the rest. Reads nothing past them.
//
// Highway does not promise that of a masked load on AMD's AVX2. The kernels rely on it there too,
// and a test tries it at the end of a page.
template <class D>
HWY_INLINE hn::Vec<D> LoadPartial(D d, const hn::TFromD<D>* from, size_t count) {
  if constexpr (HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX2 && sizeof(*from) >= 4) {
    return hn::MaskedLoad(hn::FirstN(d, count), d, from);
  } else {
    hn::TFromD<D> lanes[hn::MaxLanes(D())] = {};
    for (size_t i = 0; i < count; ++i) lanes[i] = from[i];
    return hn::LoadU(d, lanes);
  }
}

// The same, with the lanes of `fill` in the rest.
template <class D>
HWY_INLINE hn::Vec<D> LoadPartialOr(hn::Vec<D> fill, D d, const hn::TFromD<D>* from, size_t count) {
  return hn::IfThenElse(hn::FirstN(d, count), LoadPartial(d, from, count), fill);
}

// Stores the first `count` lanes, from none to all, and touches nothing past them.
template <class D>
HWY_INLINE void StorePartial(hn::Vec<D> v, D d, hn::TFromD<D>* to, size_t count) {
  if constexpr (HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX3 && sizeof(*to) >= 4) {
    hn::BlendedStore(v, hn::FirstN(d, count), d, to);
  } else if (count == hn::Lanes(d)) {
    hn::StoreU(v, d, to);
  } else if constexpr (hn::MaxLanes(D()) > 1) {
#if HWY_TARGET != HWY_SCALAR
    // By halves, because AVX2's masked store is microcoded on AMD and NEON has none.
    const hn::Half<D> half;
    auto rest = hn::LowerHalf(half, v);
    if (count >= hn::Lanes(half)) {
      hn::StoreU(rest, half, to);
      rest = hn::UpperHalf(half, v);
      to += hn::Lanes(half);
      count -= hn::Lanes(half);
    }
    StorePartial(rest, half, to, count);
#endif
  }
}

// out[i] = f(in[i]...) for i below `count`, a vector at a time. `out` may be one of the inputs.
template <class D, class F, class... T>
HWY_INLINE void MapVectors(D d, int64_t count, hn::TFromD<D>* out, const F& f, const T*... in) {
  const auto lanes = static_cast<int64_t>(hn::Lanes(d));
  int64_t i = 0;
#pragma GCC unroll 2
  for (; i + lanes <= count; i += lanes) hn::StoreU(f(hn::LoadU(d, in + i)...), d, out + i);
  if (i < count) StorePartial(f(LoadPartial(d, in + i, count - i)...), d, out + i, count - i);
}

// What hn::Max and hn::Min make of NaN depends on the target. These keep a NaN in `x`, and ignore
// one in the bound. On x86 each is one instruction.
template <class V>
HWY_INLINE V AtLeast(V x, V low) {
  if constexpr (HWY_ARCH_X86 && HWY_TARGET <= HWY_SSSE3) return hn::Max(low, x);
  return hn::IfThenElse(hn::Lt(x, low), low, x);
}
template <class V>
HWY_INLINE V AtMost(V x, V high) {
  if constexpr (HWY_ARCH_X86 && HWY_TARGET <= HWY_SSSE3) return hn::Min(high, x);
  return hn::IfThenElse(hn::Gt(x, high), high, x);
}
template <class V>
HWY_INLINE V Clamped(V x, V low, V high) {
  return AtMost(AtLeast(x, low), high);
}

// NaN where either operand is.
template <class V>
HWY_INLINE V MaxOrNaN(V a, V b) {
  return hn::IfThenElse(hn::IsNaN(b), b, AtLeast(a, b));
}
template <class V>
HWY_INLINE V MinOrNaN(V a, V b) {
  return hn::IfThenElse(hn::IsNaN(b), b, AtMost(a, b));
}

}  // namespace frieze::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif  // FRIEZE_KERNELS_VECTOR_INL_H_

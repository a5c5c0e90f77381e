// These are scalar loops, simple enough for the compiler to vectorise for each target.

#include "kernels/integer_loops.h"

#include <cstdint>
#include <type_traits>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/integer_loops.cc"
#include <hwy/foreach_target.h>  // Must come before highway.h.
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace frieze::kernels::HWY_NAMESPACE {
namespace {

template <class T, class F>
HWY_FLATTEN void MapIntegers(const Stretch& s) {
  const F f;
  const auto* a = static_cast<const T*>(s.in[0]);
  const auto* b = static_cast<const T*>(s.in[1]);
  auto* out = static_cast<std::invoke_result_t<F, T, T>*>(s.out);
  const int64_t count = s.count;
  const T first_a = *a, first_b = *b;
  if (s.step[1] == 0) {
    for (int64_t i = 0; i < count; ++i) out[i] = f(a[i], first_b);
  } else if (s.step[0] == 0) {
    for (int64_t i = 0; i < count; ++i) out[i] = f(first_a, b[i]);
  } else {
    for (int64_t i = 0; i < count; ++i) out[i] = f(a[i], b[i]);
  }
}

template <class T, class F>
Loop Of(F /*f*/) {
  return MapIntegers<T, F>;
}

template <class T>
Loop PickFor(BinaryFn fn) {
  using enum BinaryFn;
  using Bits = std::make_unsigned_t<T>;
  switch (fn) {
    // clang-format off
    case kAdd: return Of<Bits>([](Bits a, Bits b) HWY_ATTR { return a + b; });
    case kSub: return Of<Bits>([](Bits a, Bits b) HWY_ATTR { return a - b; });
    case kMul: return Of<Bits>([](Bits a, Bits b) HWY_ATTR { return a * b; });
    case kEqual: return Of<T>([](T a, T b) HWY_ATTR -> uint8_t { return a == b; });
    case kLess: return Of<T>([](T a, T b) HWY_ATTR -> uint8_t { return a < b; });
    case kGreater: return Of<T>([](T a, T b) HWY_ATTR -> uint8_t { return a > b; });
    default: return nullptr;
      // clang-format on
  }
}

}  // namespace

Loop PickIntegerLoop(BinaryFn fn, DType dtype) {
  if (dtype == DType::kInt32) return PickFor<int32_t>(fn);
  return dtype == DType::kInt64 ? PickFor<int64_t>(fn) : nullptr;
}

}  // namespace frieze::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace frieze::kernels {

HWY_EXPORT(PickIntegerLoop);

Loop IntegerBinaryLoop(BinaryFn fn, DType dtype) {
  return HWY_DYNAMIC_DISPATCH(PickIntegerLoop)(fn, dtype);
}

}  // namespace frieze::kernels
#endif  // HWY_ONCE

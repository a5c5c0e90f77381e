// Classes of dtypes, and the way from a DType to a template instance.

#ifndef FRIEZE_CORE_DTYPES_H_
#define FRIEZE_CORE_DTYPES_H_

#include <complex>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "core/status.h"
#include "frieze/dtype.h"

namespace frieze {

constexpr bool IsSigned(DType t) { return t >= DType::kInt8 && t <= DType::kInt64; }
constexpr bool IsUnsigned(DType t) { return t >= DType::kUInt8 && t <= DType::kUInt64; }
constexpr bool IsInteger(DType t) { return IsSigned(t) || IsUnsigned(t); }
constexpr bool IsHalf(DType t) { return t == DType::kFloat16 || t == DType::kBFloat16; }
constexpr bool IsFloat(DType t) { return t >= DType::kFloat16 && t <= DType::kFloat64; }
constexpr bool IsComplex(DType t) { return t == DType::kComplex64 || t == DType::kComplex128; }
// These only store numbers, and are in none of the classes above or the sets below.
constexpr bool IsNarrow(DType t) { return t > DType::kString; }

inline size_t ElementBytes(DType dtype) { return BitWidth(dtype) / 8; }

// The inverse of `Name`.
std::optional<DType> DTypeNamed(std::string_view name);

// A set of element types. Sets join with `+`: kNumbers + Types<bool>().
template <class... T>
struct Types {
  static constexpr bool Has(DType dtype) { return ((dtype == DTypeOf<T>()) || ...); }

  template <class... U>
  constexpr Types<T..., U...> operator+(Types<U...> /*others*/) const {
    return {};
  }
};

// The 16-bit floats are in none of the sets that kernels compute on. An op that refuses them is
// bound in float32, between conversions, which is how their arithmetic is defined anyway.
inline constexpr Types<float, double> kFloats;
inline constexpr Types<int8_t, int16_t, int32_t, int64_t> kSignedIntegers;
inline constexpr Types<uint8_t, uint16_t, uint32_t, uint64_t> kUnsignedIntegers;
inline constexpr Types<std::complex<float>, std::complex<double>> kComplexes;
inline constexpr auto kIntegers = kSignedIntegers + kUnsignedIntegers;
inline constexpr auto kNumbers = kFloats + kIntegers;
inline constexpr auto kAllTypes =
    kNumbers + kComplexes + Types<bool, Float16, BFloat16, std::string>();

absl::Status UnsupportedDType(DType dtype);

// Calls `f.template operator()<T>()` with the T in `types` that `dtype` names, or fails as
// unsupported. `f` returns a Status or a StatusOr:
//
//   return Dispatch(kFloats, dtype, [&]<class T>() -> KernelOr { return MakeKernel<T>(); });
template <class First, class... Rest, class F>
auto Dispatch(Types<First, Rest...> /*types*/, DType dtype, const F& f)
    -> decltype(f.template operator()<First>()) {
  if (dtype == DTypeOf<First>()) return f.template operator()<First>();
  if constexpr (sizeof...(Rest) == 0) {
    return UnsupportedDType(dtype);
  } else {
    return Dispatch(Types<Rest...>(), dtype, f);
  }
}

// For ops that only move elements: T is some type that copies as `dtype` does, and whose T() is
// its zero. That makes six instances instead of sixteen.
template <class F>
auto DispatchByWidth(DType dtype, const F& f) {
  if (dtype == DType::kString) return f.template operator()<std::string>();
  switch (BitWidth(dtype)) {
    case 8:
      return f.template operator()<uint8_t>();
    case 16:
      return f.template operator()<uint16_t>();
    case 32:
      return f.template operator()<uint32_t>();
    case 64:
      return f.template operator()<uint64_t>();
    default:
      return f.template operator()<std::complex<double>>();
  }
}

}  // namespace frieze

#endif  // FRIEZE_CORE_DTYPES_H_

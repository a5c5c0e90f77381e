#ifndef FRIEZE_DTYPE_H_
#define FRIEZE_DTYPE_H_

#include <complex>
#include <cstdint>
#include <string>
#include <string_view>
#include <type_traits>

#include "frieze/export.h"

namespace frieze {

// The type of a tensor's elements. New ones are added at the end.
enum class DType : uint8_t {
  kBool,
  kInt8,
  kInt16,
  kInt32,
  kInt64,
  kUInt8,
  kUInt16,
  kUInt32,
  kUInt64,
  kFloat16,
  kBFloat16,
  kFloat32,
  kFloat64,
  kComplex64,
  kComplex128,
  kString,  // Each element is a std::string of arbitrary bytes.

  // The narrow dtypes. Each element is a `Narrow`.
  kFloat8E4M3FN,
  kFloat8E4M3FNUZ,
  kFloat8E5M2,
  kFloat8E5M2FNUZ,
  kFloat8E8M0,
  kFloat6E2M3,
  kFloat6E3M2,
  kFloat4E2M1,
  kInt4,
  kUInt4,
  kInt2,
  kUInt2,
};

// Its name in NumPy or ml_dtypes, such as "float32" or "float8_e5m2"; or "string".
FRIEZE_API std::string_view Name(DType dtype);

// The bits that one element takes in a tensor's memory.
FRIEZE_API int BitWidth(DType dtype);

// Storage for the 16-bit floats, which C++20 lacks.
struct Float16 {
  uint16_t bits;
};
struct BFloat16 {
  uint16_t bits;
};

// Storage for a narrow dtype: a whole byte, with the element in its low bits and zeros above.
template <DType kOf>
struct Narrow {
  static constexpr DType kDType = kOf;
  uint8_t bits;
};

// The dtype whose elements are of the C++ type T.
template <class T>
constexpr DType DTypeOf() {
  // clang-format off
  if constexpr (std::is_same_v<T, bool>) return DType::kBool;
  else if constexpr (std::is_same_v<T, int8_t>) return DType::kInt8;
  else if constexpr (std::is_same_v<T, int16_t>) return DType::kInt16;
  else if constexpr (std::is_same_v<T, int32_t>) return DType::kInt32;
  else if constexpr (std::is_same_v<T, int64_t>) return DType::kInt64;
  else if constexpr (std::is_same_v<T, uint8_t>) return DType::kUInt8;
  else if constexpr (std::is_same_v<T, uint16_t>) return DType::kUInt16;
  else if constexpr (std::is_same_v<T, uint32_t>) return DType::kUInt32;
  else if constexpr (std::is_same_v<T, uint64_t>) return DType::kUInt64;
  else if constexpr (std::is_same_v<T, Float16>) return DType::kFloat16;
  else if constexpr (std::is_same_v<T, BFloat16>) return DType::kBFloat16;
  else if constexpr (std::is_same_v<T, float>) return DType::kFloat32;
  else if constexpr (std::is_same_v<T, double>) return DType::kFloat64;
  else if constexpr (std::is_same_v<T, std::complex<float>>) return DType::kComplex64;
  else if constexpr (std::is_same_v<T, std::complex<double>>) return DType::kComplex128;
  else if constexpr (std::is_same_v<T, std::string>) return DType::kString;
  else if constexpr (requires { T::kDType; }) return T::kDType;
  else static_assert(sizeof(T) == 0, "no dtype has elements of this type");
  // clang-format on
}

}  // namespace frieze

#endif  // FRIEZE_DTYPE_H_

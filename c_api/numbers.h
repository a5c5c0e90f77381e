// C's numbers for C++'s enumerators. They are fixed for good, whatever order the enumerators take,
// and the compiler warns of one that has none.

#ifndef FRIEZE_C_API_NUMBERS_H_
#define FRIEZE_C_API_NUMBERS_H_

#include <cstdint>
#include <optional>

#include "frieze/c_api.h"
#include "frieze/error.h"
#include "frieze/value.h"

namespace frieze::c_api {

// clang-format off
constexpr frieze_code ToC(ErrorCode code) {
  switch (code) {
    case ErrorCode::kInvalidModel: return FRIEZE_INVALID_MODEL;
    case ErrorCode::kInvalidInput: return FRIEZE_INVALID_INPUT;
    case ErrorCode::kUnsupported: return FRIEZE_UNSUPPORTED;
    case ErrorCode::kDeadline: return FRIEZE_DEADLINE;
    case ErrorCode::kOutOfMemory: return FRIEZE_OUT_OF_MEMORY;
    case ErrorCode::kInternal: return FRIEZE_INTERNAL;
  }
  return FRIEZE_INTERNAL;
}

constexpr frieze_kind ToC(ValueKind kind) {
  switch (kind) {
    case ValueKind::kTensor: return FRIEZE_TENSOR;
    case ValueKind::kSequence: return FRIEZE_SEQUENCE;
    case ValueKind::kMap: return FRIEZE_MAP;
    case ValueKind::kOptional: return FRIEZE_OPTIONAL;
  }
  return FRIEZE_TENSOR;
}

constexpr frieze_dtype ToC(DType dtype) {
  switch (dtype) {
    case DType::kBool: return FRIEZE_BOOL;
    case DType::kInt8: return FRIEZE_INT8;
    case DType::kInt16: return FRIEZE_INT16;
    case DType::kInt32: return FRIEZE_INT32;
    case DType::kInt64: return FRIEZE_INT64;
    case DType::kUInt8: return FRIEZE_UINT8;
    case DType::kUInt16: return FRIEZE_UINT16;
    case DType::kUInt32: return FRIEZE_UINT32;
    case DType::kUInt64: return FRIEZE_UINT64;
    case DType::kFloat16: return FRIEZE_FLOAT16;
    case DType::kBFloat16: return FRIEZE_BFLOAT16;
    case DType::kFloat32: return FRIEZE_FLOAT32;
    case DType::kFloat64: return FRIEZE_FLOAT64;
    case DType::kComplex64: return FRIEZE_COMPLEX64;
    case DType::kComplex128: return FRIEZE_COMPLEX128;
    case DType::kString: return FRIEZE_STRING;
    case DType::kFloat8E4M3FN: return FRIEZE_FLOAT8_E4M3FN;
    case DType::kFloat8E4M3FNUZ: return FRIEZE_FLOAT8_E4M3FNUZ;
    case DType::kFloat8E5M2: return FRIEZE_FLOAT8_E5M2;
    case DType::kFloat8E5M2FNUZ: return FRIEZE_FLOAT8_E5M2FNUZ;
    case DType::kFloat8E8M0: return FRIEZE_FLOAT8_E8M0;
    case DType::kFloat6E2M3: return FRIEZE_FLOAT6_E2M3;
    case DType::kFloat6E3M2: return FRIEZE_FLOAT6_E3M2;
    case DType::kFloat4E2M1: return FRIEZE_FLOAT4_E2M1;
    case DType::kInt4: return FRIEZE_INT4;
    case DType::kUInt4: return FRIEZE_UINT4;
    case DType::kInt2: return FRIEZE_INT2;
    case DType::kUInt2: return FRIEZE_UINT2;
  }
  return FRIEZE_UNKNOWN_DTYPE;
}
// clang-format on

constexpr std::optional<DType> DTypeNumbered(frieze_dtype number) {
  if (number == FRIEZE_UNKNOWN_DTYPE) return std::nullopt;
  for (int i = 0; i <= UINT8_MAX; ++i) {
    if (ToC(static_cast<DType>(i)) == number) return static_cast<DType>(i);
  }
  return std::nullopt;
}

}  // namespace frieze::c_api

#endif  // FRIEZE_C_API_NUMBERS_H_

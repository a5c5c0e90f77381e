// The dtypes that the protocols carry, and their names there.

#ifndef FRIEZE_SERVER_DATATYPES_H_
#define FRIEZE_SERVER_DATATYPES_H_

#include "frieze/report.h"

namespace frieze::server {

struct Datatype {
  DType dtype;
  const char* open_inference;
  const char* tensorflow;
};

inline constexpr Datatype kDatatypes[] = {
    {DType::kBool, "BOOL", "DT_BOOL"},     {DType::kString, "BYTES", "DT_STRING"},
    {DType::kInt8, "INT8", "DT_INT8"},     {DType::kUInt8, "UINT8", "DT_UINT8"},
    {DType::kInt16, "INT16", "DT_INT16"},  {DType::kUInt16, "UINT16", "DT_UINT16"},
    {DType::kInt32, "INT32", "DT_INT32"},  {DType::kUInt32, "UINT32", "DT_UINT32"},
    {DType::kInt64, "INT64", "DT_INT64"},  {DType::kUInt64, "UINT64", "DT_UINT64"},
    {DType::kFloat16, "FP16", "DT_HALF"},  {DType::kBFloat16, "BF16", "DT_BFLOAT16"},
    {DType::kFloat32, "FP32", "DT_FLOAT"}, {DType::kFloat64, "FP64", "DT_DOUBLE"},
};

// Null if the protocols lack it.
inline const Datatype* DatatypeOf(std::optional<DType> dtype) {
  for (const Datatype& datatype : kDatatypes) {
    if (datatype.dtype == dtype) return &datatype;
  }
  return nullptr;
}

}  // namespace frieze::server

#endif  // FRIEZE_SERVER_DATATYPES_H_

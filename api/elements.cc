#include "api/elements.h"

#include "api/tooling.h"

namespace frieze::tooling {

DType NativeDType(DType dtype) {
  if (dtype >= DType::kInt4 && dtype <= DType::kUInt2) return DType::kInt8;
  const bool is_half = dtype == DType::kFloat16 || dtype == DType::kBFloat16;
  return is_half || dtype > DType::kString ? DType::kFloat32 : dtype;
}

Tensor Native(const Tensor& tensor) {
  const DType dtype = NativeDType(tensor.dtype());
  return dtype == tensor.dtype() ? tensor : Converted(tensor, dtype);
}

}  // namespace frieze::tooling

#include "api/elements.h"

#include <algorithm>
#include <cmath>

#include "api/tooling.h"

namespace frieze::tooling {
namespace {

// Whether a conversion did no more than round. The coarsest floats are a factor of 2 apart.
bool OnlyRounded(float before, float after) {
  if (!std::isfinite(before)) return std::isnan(before) ? std::isnan(after) : after == before;
  return std::abs(after - before) <= std::max(std::abs(before), 1.0F) / 3;
}

}  // namespace

DType NativeDType(DType dtype) {
  if (dtype >= DType::kInt4 && dtype <= DType::kUInt2) return DType::kInt8;
  const bool is_half = dtype == DType::kFloat16 || dtype == DType::kBFloat16;
  return is_half || dtype > DType::kString ? DType::kFloat32 : dtype;
}

Tensor Native(const Tensor& tensor) {
  const DType dtype = NativeDType(tensor.dtype());
  return dtype == tensor.dtype() ? tensor : Converted(tensor, dtype);
}

std::optional<int64_t> FirstMisfit(const Tensor& native, const Tensor& narrow) {
  const Tensor rounded = Native(narrow);
  for (int64_t i = 0; i < native.size(); ++i) {
    const bool fits = native.dtype() == DType::kInt8
                          ? native.values<int8_t>()[i] == rounded.values<int8_t>()[i]
                          : OnlyRounded(native.values<float>()[i], rounded.values<float>()[i]);
    if (!fits) return i;
  }
  return std::nullopt;
}

}  // namespace frieze::tooling

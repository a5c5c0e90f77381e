// Between floats and the small numbers that stand for them:  x = (q - zero) * scale.

#ifndef FRIEZE_OPS_QUANTIZE_H_
#define FRIEZE_OPS_QUANTIZE_H_

#include <cstdint>
#include <optional>
#include <string_view>

#include "core/op.h"

namespace frieze {

// Which elements share a scale and a zero point, which are inputs 1 and 2. The zero point may be
// absent. One scale serves the whole tensor, and a vector has one for each position along `axis`.
// One of higher rank broadcasts; or with a `block`, has one for each such stretch of `axis`.
struct Granularity {
  int64_t axis = 1;
  int64_t block = 0;
};

// Integers are rounded to even, and held within their range.
struct Quantize {
  Granularity granularity = {};
  std::optional<DType> to = {};         // By default the zero point's dtype, or else uint8.
  std::optional<DType> precision = {};  // Of the division. By default the scale's dtype.
  bool saturate = true;                 // As kernels::Narrowing has it.

  std::string_view name() const { return "Quantize"; }
  void Rules(Solver& s) const;
  EdgesOr Lower(Builder& b) const;
};

struct Dequantize {
  Granularity granularity = {};
  std::optional<DType> to = {};  // By default the scale's dtype.

  std::string_view name() const { return "Dequantize"; }
  void Rules(Solver& s) const;
  EdgesOr Lower(Builder& b) const;
};

// What those two are lowered to between float32 and 8-bit integers, with one scale. Inputs 1 and 2
// are scalars, and both are present.
struct QuantizeBytes {
  static constexpr Traits kTraits = {.pointwise = true};
  std::string_view name() const { return "Quantize"; }
  void Rules(Solver& s) const;
  KernelOr Bind(Binder& b) const;
};

struct DequantizeBytes {
  static constexpr Traits kTraits = {.pointwise = true};
  std::string_view name() const { return "Dequantize"; }
  void Rules(Solver& s) const;
  KernelOr Bind(Binder& b) const;
};

// Quantises float32 to uint8, so that the range of the input and 0 just fits. The outputs are the
// bytes, the scale and the zero point.
struct DynamicQuantize {
  std::string_view name() const { return "DynamicQuantize"; }
  void Rules(Solver& s) const;
  KernelOr Bind(Binder& b) const;
  std::optional<Edges> Reorder(Builder& b, Ints order) const;
};

// A product's int32 sums times the float32 scales on input 1. It keeps the sums' shape, even if the
// scales have an axis that a vector operand took from that.
struct ScaleSums {
  std::string_view name() const { return "Mul"; }
  void Rules(Solver& s) const;
  EdgesOr Lower(Builder& b) const;
};

constexpr bool IsByte(DType dtype) { return dtype == DType::kInt8 || dtype == DType::kUInt8; }

// Whether `edge` is known to have just one element.
bool IsSingle(const Builder& b, Edge edge);

}  // namespace frieze

#endif  // FRIEZE_OPS_QUANTIZE_H_

// Matrix products and convolutions of 8-bit integers.

#ifndef FRIEZE_OPS_INTEGER_PRODUCT_H_
#define FRIEZE_OPS_INTEGER_PRODUCT_H_

#include <optional>
#include <string_view>
#include <variant>

#include "core/op.h"
#include "kernels/quantization.h"
#include "ops/conv.h"
#include "ops/matmul.h"

namespace frieze {

// The float op whose shapes a product has. Its activation does not count.
using ProductForm = std::variant<MatMul, Conv>;

// The int32 product of inputs 0 and 1, less the zero points on inputs 2 and 3, which may be absent.
// A vector of them goes along a MatMul's rows, or along the output's channels.
struct ProductLessZeros {
  ProductForm form;

  std::string_view name() const { return form.index() == 0 ? "MatMulInteger" : "ConvInteger"; }
  void Rules(Solver& s) const;
  EdgesOr Lower(Builder& b) const;
};

// The same as it runs, with whatever was fused into it. A Conv is channels-last and has a number of
// groups, and a MatMul does not transpose its left operand.
//
// If it is `scaled`, the sums are multiplied by the input's scale, and pass through a float32
// epilogue, as in ops/epilogue.h. If it has `bytes` too, then it has a scale and no activation, and
// its residual is of bytes.
struct IntegerProduct {
  static constexpr int kInputZero = kProductInputs;        // One.
  static constexpr int kWeightsZero = kProductInputs + 1;  // One, or [channels].
  static constexpr int kInputScale = kProductInputs + 2;   // One.
  static constexpr int kInputs = kProductInputs + 3;

  // As kernels::Requantizer has them.
  struct Bytes {
    kernels::Quantization product;
    kernels::Quantization addend = {};
    kernels::Quantization total = {};
  };

  ProductForm form;
  bool scaled = false;
  kernels::Activation activation = {};
  std::optional<Bytes> bytes = {};

  // Adds this op on `inputs`, between Transposes if its Conv is channels-first.
  Edge AddTo(Builder& b, Edges inputs) const;

  std::string_view name() const { return ProductLessZeros{form}.name(); }
  void Rules(Solver& s) const;
  KernelOr Bind(Binder& b) const;
};

}  // namespace frieze

#endif  // FRIEZE_OPS_INTEGER_PRODUCT_H_

#ifndef FRIEZE_OPS_BINARY_H_
#define FRIEZE_OPS_BINARY_H_

#include <string_view>

#include "core/op.h"
#include "kernels/functions.h"

namespace frieze {

using kernels::BinaryFn;

// Applies a function to the elements of two inputs of one dtype, which broadcast as in NumPy.
// Dividing an integer by zero is an error.
struct Binary {
  BinaryFn fn;

  static constexpr Traits kTraits = {.pointwise = true};
  std::string_view name() const;
  void Rules(Solver& s) const;
  KernelOr Bind(Binder& b) const;
  void Gradient(Backward& g) const;
};

// A power whose exponent may have another dtype than its base, as in ONNX. It has the base's.
struct MixedPow {
  static constexpr Traits kTraits = {.pointwise = true};
  std::string_view name() const { return "Pow"; }
  void Rules(Solver& s) const;
  EdgesOr Lower(Builder& b) const;
};

}  // namespace frieze

#endif  // FRIEZE_OPS_BINARY_H_

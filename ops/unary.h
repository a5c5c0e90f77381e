#ifndef FRIEZE_OPS_UNARY_H_
#define FRIEZE_OPS_UNARY_H_

#include <optional>
#include <string_view>

#include "core/op.h"
#include "kernels/activation.h"
#include "kernels/functions.h"

namespace frieze {

using kernels::UnaryFn;

// Applies a function to each element of input 0.
struct Unary {
  UnaryFn fn;
  double alpha = 0;
  double beta = 0;

  static constexpr Traits kTraits = {.pointwise = true};
  std::string_view name() const;
  void Rules(Solver& s) const;
  KernelOr Bind(Binder& b) const;
  void Gradient(Backward& g) const;
};

// The same function, if a float32 kernel can apply it to its own results.
std::optional<kernels::Activation> AsActivation(const Unary& op);

}  // namespace frieze

#endif  // FRIEZE_OPS_UNARY_H_

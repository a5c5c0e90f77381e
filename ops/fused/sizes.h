#ifndef FRIEZE_OPS_FUSED_SIZES_H_
#define FRIEZE_OPS_FUSED_SIZES_H_

#include <string_view>

#include "core/op.h"
#include "inference/size_formula.h"

namespace frieze {

// What any amount of shape arithmetic comes to. Its inputs are the formula's. Only the optimiser
// makes it, and only the analysis that the formula came from can solve it.
struct Sizes {
  SizeFormula formula;
  DType dtype;
  Shape shape;

  std::string_view name() const { return "Sizes"; }
  void Rules(Solver& s) const;
  KernelOr Bind(Binder& b) const;
};

}  // namespace frieze

#endif  // FRIEZE_OPS_FUSED_SIZES_H_

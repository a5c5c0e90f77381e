#ifndef FRIEZE_OPS_FUSED_SIZES_H_
#define FRIEZE_OPS_FUSED_SIZES_H_

#include <memory>
#include <string_view>

#include "core/op.h"

namespace frieze {

class SizeFormula;

// What any amount of shape arithmetic comes to. Its inputs are the formula's. Only the optimiser
// makes it, and only the analysis that the formula came from can solve it.
struct Sizes {
  std::shared_ptr<const SizeFormula> formula;
  DType dtype;
  Shape shape;

  std::string_view name() const { return "Sizes"; }
  void Rules(Solver& s) const;
  KernelOr Bind(Binder& b) const;
};

}  // namespace frieze

#endif  // FRIEZE_OPS_FUSED_SIZES_H_

#ifndef FRIEZE_OPS_SPREAD_H_
#define FRIEZE_OPS_SPREAD_H_

#include <functional>
#include <string_view>
#include <vector>

#include "core/op.h"
#include "kernels/taps.h"

namespace frieze {

// The gradient of a separable filter of weighted sums, such as a resize. Its inputs are those of
// the `filter`, and then the gradient of its output, which is handed back along the same taps.
struct Spread {
  Op filter;  // It gives 0 where it has no taps.
  std::function<std::vector<kernels::AxisTaps>(Setup&)> tabulate;  // As for SeparableKernel.

  // The rule of the builder's node, which is that filter.
  void GiveAsGradient(Backward& g) const;

  std::string_view name() const { return "Spread"; }
  void Rules(Solver& s) const;
  KernelOr Bind(Binder& b) const;
  void Gradient(Backward& g) const;
};

}  // namespace frieze

#endif  // FRIEZE_OPS_SPREAD_H_

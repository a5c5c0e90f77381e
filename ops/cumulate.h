// Totals that move along an axis.

#ifndef FRIEZE_OPS_CUMULATE_H_
#define FRIEZE_OPS_CUMULATE_H_

#include <cstdint>
#include <string_view>

#include "core/op.h"
#include "kernels/reducer.h"

namespace frieze {

// The running totals of input 0, along the axis that input 1 names.
struct Cumulate {
  Running running;
  bool exclusive = false;  // An element is left out of its own total.
  bool reverse = false;    // The totals run from the end of the axis.

  std::string_view name() const;
  void Rules(Solver& s) const;
  KernelOr Bind(Binder& b) const;
  Reading Reads(const Builder& b, int input, int axis) const;
  void Gradient(Backward& g) const;
};

// Adds to each element those that lie up to `before` places before it along the axis, and up to
// `after` places after it.
struct SlidingSum {
  int64_t axis;
  int64_t before;
  int64_t after;

  std::string_view name() const { return "SlidingSum"; }
  void Rules(Solver& s) const;
  KernelOr Bind(Binder& b) const;
  Reading Reads(const Builder& b, int input, int along) const;
  void Gradient(Backward& g) const;
  std::optional<Edges> Reorder(Builder& b, Ints order) const;
};

}  // namespace frieze

#endif  // FRIEZE_OPS_CUMULATE_H_

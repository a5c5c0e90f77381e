// Branches and loops. A node of either owns its bodies, which read nothing but their inputs: what
// they capture from outside is passed to them. Such an input may be absent if no body reads it.

#ifndef FRIEZE_OPS_CONTROL_H_
#define FRIEZE_OPS_CONTROL_H_

#include <string_view>

#include "core/op.h"

namespace frieze {

class Emitter;
class Graph;

// Runs one of its bodies on its inputs from 1 on, and gives that body's outputs. Input 0 has one
// element. True picks body 0 and false body 1; an integer picks that body, or else the last.
struct If {
  std::string_view name() const { return "If"; }
  void Rules(Solver& s) const;
  KernelOr Bind(Binder& b) const;
  void Gradient(Backward& g) const;

  // The body that `selector` picks among `count`.
  static absl::StatusOr<int> Pick(const Tensor& selector, int count);
};

// Runs its body for as long as the condition holds and the limit is not reached.
//
//   inputs          limit, condition, carried..., captured...
//   body's inputs   iteration, carried..., captured...
//   body's outputs  condition, carried..., stacked...
//   outputs         carried..., stacked...
//
// The limit is one integer and a condition one bool; either input may be absent. The iteration is
// an int64 scalar, counted from 0. A carried value may change its shape. A stacked one may not: its
// values from every iteration are joined along a new first axis.
struct Loop {
  static constexpr int kFirstCarried = 2;

  int carried = 0;

  std::string_view name() const { return "Loop"; }
  void Rules(Solver& s) const;
  KernelOr Bind(Binder& b) const;
};

// Adds a Loop and returns its outputs. A carried value that the body only passes on is made a
// captured one, so that a weight is still known for a constant inside.
EdgesOr AddLoop(Emitter& emitter, int carried, Edges inputs, const Graph& body);

}  // namespace frieze

#endif  // FRIEZE_OPS_CONTROL_H_

#ifndef FRIEZE_OPS_TRANSPOSE_H_
#define FRIEZE_OPS_TRANSPOSE_H_

#include <cstdint>
#include <string_view>
#include <vector>

#include "core/op.h"

namespace frieze {

class Emitter;

// Axis i of the output is axis order[i] of input 0. Input 1, if present, is the order instead; with
// neither, the axes are reversed.
struct Transpose {
  std::vector<int64_t> order = {};

  std::string_view name() const { return "Transpose"; }
  void Rules(Solver& s) const;
  KernelOr Bind(Binder& b) const;
  Reading Reads(const Builder& /*b*/, int input, int /*axis*/) const { return ApartIf(input == 0); }
  void Gradient(Backward& g) const;
};

// An order that the rules have accepted, spelled out: no axis negative, and none left implied.
std::vector<int64_t> FullOrder(Ints order, size_t rank);

// For Reorder hooks, which transpose their inputs, apply the op with its axes moved, and
// untranspose its outputs. The layout pass then cancels the pairs that meet.
Edge Transposed(Emitter& emitter, Edge x, Ints order);
Edge Untransposed(Emitter& emitter, Edge x, Ints order);
// Where an axis, which may be negative, lies after Transposed.
int MovedAxis(Ints order, int64_t axis);

}  // namespace frieze

#endif  // FRIEZE_OPS_TRANSPOSE_H_

// Ops that read input 0 at the integer indices in input 1. An index out of range is an error. With
// `negative_indices`, as in ONNX, one below 0 counts from the end.

#ifndef FRIEZE_OPS_GATHER_H_
#define FRIEZE_OPS_GATHER_H_

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "core/op.h"

namespace frieze {

// Picks whole slices along the axis that input 2 names, or along axis 0 if it is absent. The axes
// of the indices take the place of that one: [A, B, C] on axis 1 by [I, J] gives [A, I, J, C].
struct Gather {
  // The first axes of the two inputs go together: each batch has indices of its own. A negative
  // number counts from the rank of the indices.
  int64_t batch_dims = 0;
  bool negative_indices = false;

  std::string_view name() const { return "Gather"; }
  void Rules(Solver& s) const;
  KernelOr Bind(Binder& b) const;
  Reading Reads(const Builder& b, int input, int axis) const;
  void Gradient(Backward& g) const;
  std::optional<Edges> Reorder(Builder& b, Ints order) const;

  // The rules for inputs 0 and 1, given what is known of the list that names the axis.
  void RulesAlong(Solver& s, const std::optional<std::vector<int64_t>>& axis) const;
};

// Picks one element for each index: on axis 1, y[i, j, k] = x[i, indices[i, j, k], k]. Indices may
// be negative.
struct GatherElements {
  int64_t axis = 0;

  std::string_view name() const { return "GatherElements"; }
  void Rules(Solver& s) const;
  KernelOr Bind(Binder& b) const;
  Reading Reads(const Builder& b, int input, int along) const;
  void Gradient(Backward& g) const;
};

// The last axis of the indices holds tuples, which index the axes after the batch's:
// [A, B, C] by [I, 2] gives [I, C].
struct GatherNd {
  int64_t batch_dims = 0;
  bool negative_indices = false;

  std::string_view name() const { return "GatherNd"; }
  void Rules(Solver& s) const;
  KernelOr Bind(Binder& b) const;
  void Gradient(Backward& g) const;
};

}  // namespace frieze

#endif  // FRIEZE_OPS_GATHER_H_

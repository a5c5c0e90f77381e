// Ops that take evenly spaced elements along some axes of input 0.

#ifndef FRIEZE_OPS_SLICE_H_
#define FRIEZE_OPS_SLICE_H_

#include <cstdint>
#include <optional>
#include <string_view>

#include "core/op.h"

namespace frieze {

// x[start:end:step]. Inputs 1 and 2 list the starts and ends. Input 3 lists the axes, or else they
// are the first ones; and input 4 the steps, or else they are 1.
//
// A negative position counts from the end, and one past either end is clamped. That is Python's
// rule, except that going backwards from before the first element starts on it, as ONNX says.
struct Slice {
  // As in TensorFlow: input 2 lists sizes, with -1 for all that is left; every axis is listed; and
  // a position outside the tensor is an error.
  bool by_size = false;

  std::string_view name() const { return "Slice"; }
  void Rules(Solver& s) const;
  KernelOr Bind(Binder& b) const;
  Reading Reads(const Builder& b, int input, int axis) const;
  void Gradient(Backward& g) const;
  std::optional<Edges> Reorder(Builder& b, Ints order) const;
};

// Python's x[1:, 0, None, ..., ::-1]. Inputs 1 to 3 hold a start, an end and a step for each entry
// between the commas. Bit i of a mask speaks of entry i, which need not be axis i.
struct StridedSlice {
  uint32_t begin_mask = 0;        // Its start is left out.
  uint32_t end_mask = 0;          // Its end is left out.
  uint32_t ellipsis_mask = 0;     // It is `...`.
  uint32_t new_axis_mask = 0;     // It is None.
  uint32_t shrink_axis_mask = 0;  // It is one index, its start, and the axis goes.

  std::string_view name() const { return "StridedSlice"; }
  void Rules(Solver& s) const;
  KernelOr Bind(Binder& b) const;
  Reading Reads(const Builder& b, int input, int axis) const;
  void Gradient(Backward& g) const;
};

}  // namespace frieze

#endif  // FRIEZE_OPS_SLICE_H_

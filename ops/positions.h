// From positions to marks, and from marks to positions.

#ifndef FRIEZE_OPS_POSITIONS_H_
#define FRIEZE_OPS_POSITIONS_H_

#include <cstdint>
#include <string_view>

#include "core/op.h"

namespace frieze {

// Inputs: integer indices, a depth, and the values for on and off. Adds an axis of that depth,
// which is on at the index and off elsewhere. An index out of range leaves it all off.
struct OneHot {
  int64_t axis = -1;  // Of the output.
  bool negative_indices = false;

  std::string_view name() const { return "OneHot"; }
  void Rules(Solver& s) const;
  KernelOr Bind(Binder& b) const;
  Reading Reads(const Builder& /*b*/, int input, int /*axis*/) const { return ApartIf(input == 0); }
};

// The coordinates of the elements that are not zero, false or empty, in row-major order.
struct NonZero {
  bool by_axis = false;  // The output is int64[rank, count], as in ONNX, and not [count, rank].

  std::string_view name() const { return "NonZero"; }
  void Rules(Solver& s) const;
  KernelOr Bind(Binder& b) const;
};

}  // namespace frieze

#endif  // FRIEZE_OPS_POSITIONS_H_

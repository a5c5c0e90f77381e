// Ops that gather elements into numbered bins.

#ifndef FRIEZE_OPS_SEGMENT_H_
#define FRIEZE_OPS_SEGMENT_H_

#include "core/op.h"
#include "kernels/combine.h"

namespace frieze {

// The inputs are data, integer ids in the shape of its first axes, and the number of segments.
// Row i of the output combines the slices whose id is i. If there are none it holds 1 for a
// product, the dtype's far limit for kMin and kMax of unsorted ids, and otherwise 0.
struct Segment {
  enum class Ids : uint8_t {
    kInRange,
    kSorted,          // In range too.
    kNegativeDropped  // The rest are in range.
  };

  Combine combine = Combine::kAdd;  // Neither kSub nor kMean.
  Ids ids = Ids::kInRange;

  std::string_view name() const { return "Segment"; }
  void Rules(Solver& s) const;
  KernelOr Bind(Binder& b) const;
  void Gradient(Backward& g) const;
};

// The inputs are int64 values, the number of bins, and a weight for each value, or none at all for
// weights of 1. Adds up the weights of each value, and drops the values past the last bin.
struct Bincount {
  bool by_row = false;  // Each row of a matrix has bins of its own.
  bool binary = false;  // A bin is 1 if anything falls in it.

  std::string_view name() const { return "Bincount"; }
  void Rules(Solver& s) const;
  KernelOr Bind(Binder& b) const;
};

}  // namespace frieze

#endif  // FRIEZE_OPS_SEGMENT_H_

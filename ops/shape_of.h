// Ops that read a tensor's shape and not its elements.

#ifndef FRIEZE_OPS_SHAPE_OF_H_
#define FRIEZE_OPS_SHAPE_OF_H_

#include <cstdint>
#include <string_view>

#include "core/op.h"

namespace frieze {

// The sizes of the axes from `start` to before `end`, which wrap and clamp as in a Python slice.
struct ShapeOf {
  DType dtype = DType::kInt64;
  int64_t start = 0;
  int64_t end = INT64_MAX;

  std::string_view name() const { return "Shape"; }
  void Rules(Solver& s) const;
  KernelOr Bind(Binder& b) const;
  Reading Reads(const Builder& /*b*/, int /*input*/, int /*axis*/) const {
    return Reading::kShapeOnly;
  }
};

// The number of elements, as a scalar. A tensor's rank is the SizeOf its ShapeOf.
struct SizeOf {
  DType dtype = DType::kInt64;

  std::string_view name() const { return "Size"; }
  void Rules(Solver& s) const;
  KernelOr Bind(Binder& b) const;
  Reading Reads(const Builder& /*b*/, int /*input*/, int /*axis*/) const {
    return Reading::kShapeOnly;
  }
};

}  // namespace frieze

#endif  // FRIEZE_OPS_SHAPE_OF_H_

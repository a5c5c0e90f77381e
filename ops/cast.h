#ifndef FRIEZE_OPS_CAST_H_
#define FRIEZE_OPS_CAST_H_

#include <string_view>

#include "core/op.h"
#include "kernels/narrowing.h"

namespace frieze {

// Converts each element. kernels::CastLoop says what becomes of those that do not fit.
struct Cast {
  DType to;
  kernels::Narrowing narrowing = {};

  static constexpr Traits kTraits = {.pointwise = true};
  std::string_view name() const { return "Cast"; }
  void Rules(Solver& s) const;
  KernelOr Bind(Binder& b) const;
  void Gradient(Backward& g) const;
};

// Casts input 0 to the dtype of input 1.
struct CastLike {
  kernels::Narrowing narrowing = {};

  std::string_view name() const { return "CastLike"; }
  void Rules(Solver& s) const;
  EdgesOr Lower(Builder& b) const;
};

// The same bytes as another dtype. Narrower elements lie along a new last axis, and wider ones are
// each made from a whole last axis.
struct BitCast {
  DType to;

  std::string_view name() const { return "BitCast"; }
  void Rules(Solver& s) const;
  KernelOr Bind(Binder& b) const;
};

}  // namespace frieze

#endif  // FRIEZE_OPS_CAST_H_

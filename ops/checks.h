// Ops that compute nothing, and fail a run that is not as the model wants it.

#ifndef FRIEZE_OPS_CHECKS_H_
#define FRIEZE_OPS_CHECKS_H_

#include <cstdint>
#include <string>
#include <string_view>

#include "core/op.h"

namespace frieze {

// Passes its input on, which must have this shape.
struct EnsureShape {
  Shape shape;  // A negative size stands for any.

  std::string_view name() const { return "EnsureShape"; }
  void Rules(Solver& s) const;
  KernelOr Bind(Binder& /*b*/) const { return Kernel::View(); }
  Reading Reads(const Builder& /*b*/, int /*input*/, int /*axis*/) const { return Reading::kApart; }
  void Gradient(Backward& g) const;
};

// The rest have no outputs.

// Input 0 must be true. The others make up the message if it is not.
struct Assert {
  int64_t most_shown = 3;  // Of each input's elements; all if it is negative.

  static constexpr Traits kTraits = {.root = true};
  std::string_view name() const { return "Assert"; }
  void Rules(Solver& s) const;
  KernelOr Bind(Binder& b) const;
};

// The input must hold no NaN and no infinity.
struct CheckFinite {
  std::string message = {};

  static constexpr Traits kTraits = {.root = true};
  std::string_view name() const { return "CheckFinite"; }
  void Rules(Solver& s) const;
  KernelOr Bind(Binder& b) const;
};

// Input 0 says whether a dropout is training, and input 1, which is 0.5 if absent, what share it
// then drops. A run in which it would drop anything is unsupported.
struct CheckNoDropout {
  static constexpr Traits kTraits = {.root = true};
  std::string_view name() const { return "CheckNoDropout"; }
  void Rules(Solver& s) const;
  KernelOr Bind(Binder& b) const;
};

}  // namespace frieze

#endif  // FRIEZE_OPS_CHECKS_H_

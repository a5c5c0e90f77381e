// Elementwise ops of three inputs, which broadcast as in NumPy.

#ifndef FRIEZE_OPS_SELECT_H_
#define FRIEZE_OPS_SELECT_H_

#include <string_view>

#include "core/op.h"

namespace frieze {

// Input 1 where input 0 is true, and input 2 elsewhere.
struct Select {
  static constexpr Traits kTraits = {.pointwise = true};
  std::string_view name() const { return "Select"; }
  void Rules(Solver& s) const;
  KernelOr Bind(Binder& b) const;
  void Gradient(Backward& g) const;
};

// min(max(input 0, input 1), input 2). Either bound may be absent.
struct Clip {
  static constexpr Traits kTraits = {.pointwise = true};
  std::string_view name() const { return "Clip"; }
  void Rules(Solver& s) const;
  KernelOr Bind(Binder& b) const;
  void Gradient(Backward& g) const;
};

// A Clip in which an absent bound is the dtype's last finite value, so that no infinity passes.
struct FiniteClip {
  static constexpr Traits kTraits = Clip::kTraits;
  std::string_view name() const { return "FiniteClip"; }
  void Rules(Solver& s) const { Clip().Rules(s); }
  EdgesOr Lower(Builder& b) const;
};

}  // namespace frieze

#endif  // FRIEZE_OPS_SELECT_H_

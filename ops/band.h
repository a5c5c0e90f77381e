// Ops that keep some diagonals of the matrices on the last two axes of input 0, and zero the rest.
// The main diagonal is number 0, and those above it count up.

#ifndef FRIEZE_OPS_BAND_H_
#define FRIEZE_OPS_BAND_H_

#include <string_view>

#include "core/op.h"

namespace frieze {

// Keeps the diagonal that input 1 numbers, or else the main one, and all those above or below it.
struct Triangle {
  bool upper = true;

  std::string_view name() const { return "Triangle"; }
  void Rules(Solver& s) const;
  KernelOr Bind(Binder& b) const;
  Reading Reads(const Builder& b, int input, int axis) const;
  void Gradient(Backward& g) const;
};

// Keeps the main diagonal, as many below it as input 1 says, and as many above it as input 2 says.
// A negative number means all.
struct Band {
  std::string_view name() const { return "Band"; }
  void Rules(Solver& s) const;
  KernelOr Bind(Binder& b) const;
  Reading Reads(const Builder& b, int input, int axis) const;
  void Gradient(Backward& g) const;
};

}  // namespace frieze

#endif  // FRIEZE_OPS_BAND_H_

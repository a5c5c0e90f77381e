#ifndef FRIEZE_OPS_REVERSE_H_
#define FRIEZE_OPS_REVERSE_H_

#include <cstdint>
#include <string_view>

#include "core/op.h"

namespace frieze {

// Reverses input 0 along the axes listed in input 1.
struct Reverse {
  bool by_mask = false;  // Input 1 has a bool for each axis instead.

  std::string_view name() const { return "Reverse"; }
  void Rules(Solver& s) const;
  KernelOr Bind(Binder& b) const;
  Reading Reads(const Builder& b, int input, int axis) const;
  void Gradient(Backward& g) const;
};

// Reverses the start of each sequence in a batch. Input 1 says how long each start is.
struct ReverseSequence {
  int64_t batch_axis;
  int64_t time_axis;

  std::string_view name() const { return "ReverseSequence"; }
  void Rules(Solver& s) const;
  KernelOr Bind(Binder& b) const;
  void Gradient(Backward& g) const;
};

}  // namespace frieze

#endif  // FRIEZE_OPS_REVERSE_H_

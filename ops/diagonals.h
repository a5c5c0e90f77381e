// Ops on a band of diagonals of the matrices on the last two axes.
//
// One input, `k`, numbers a diagonal, or the lowest and the highest of a band. The main diagonal is
// 0, and those above it count up. Packed, a band is [..., count, length], highest first, or
// [..., length] if it is one diagonal. The length is that of the longest.

#ifndef FRIEZE_OPS_DIAGONALS_H_
#define FRIEZE_OPS_DIAGONALS_H_

#include "core/op.h"

namespace frieze {

// Whether a short diagonal lies at the end of its packed row, and not at the start.
struct DiagonalAlignment {
  bool upper_at_end = false;
  bool lower_at_end = false;
};

// The inputs are matrices, k, and the scalar that pads short diagonals. The output is packed.
struct GetDiagonals {
  DiagonalAlignment alignment = {};

  std::string_view name() const { return "GetDiagonals"; }
  void Rules(Solver& s) const;
  KernelOr Bind(Binder& b) const;
  void Gradient(Backward& g) const;
};

// The inputs are matrices, k, and the packed band that takes the place of theirs.
struct SetDiagonals {
  DiagonalAlignment alignment = {};

  std::string_view name() const { return "SetDiagonals"; }
  void Rules(Solver& s) const;
  KernelOr Bind(Binder& b) const;
  void Gradient(Backward& g) const;
};

// Makes matrices. The inputs are a packed band, k, the numbers of rows and of columns, and the
// scalar that fills the rest. A size of -1 is the least that will do; if both are, they are equal.
struct FromDiagonals {
  DiagonalAlignment alignment = {};

  std::string_view name() const { return "FromDiagonals"; }
  void Rules(Solver& s) const;
  KernelOr Bind(Binder& b) const;
  void Gradient(Backward& g) const;
};

}  // namespace frieze

#endif  // FRIEZE_OPS_DIAGONALS_H_

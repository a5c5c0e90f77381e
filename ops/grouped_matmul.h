#ifndef FRIEZE_OPS_GROUPED_MATMUL_H_
#define FRIEZE_OPS_GROUPED_MATMUL_H_

#include <string_view>

#include "core/op.h"

namespace frieze {

// Multiplies each row by the matrices that it picks, as a mixture of experts does:
//
//   y[i, j] = x[i] · weights[picks[i, j]] + bias[picks[i, j]]
//
// The inputs are x [rows, depth], weights [groups, depth, columns], picks [rows, count], and
// optionally a bias [groups, columns]. A pick out of range is an error.
struct GroupedMatMul {
  bool transpose_b = false;  // The weights are [groups, columns, depth].

  std::string_view name() const { return "GroupedMatMul"; }
  void Rules(Solver& s) const;
  KernelOr Bind(Binder& b) const;
};

}  // namespace frieze

#endif  // FRIEZE_OPS_GROUPED_MATMUL_H_

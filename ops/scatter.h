// Ops that give a copy of input 0 with updates written into it. An index out of range is an error.

#ifndef FRIEZE_OPS_SCATTER_H_
#define FRIEZE_OPS_SCATTER_H_

#include <cstdint>
#include <string_view>

#include "core/op.h"
#include "kernels/combine.h"

namespace frieze {

// Writes input 2 to the places that GatherNd would read, given the indices in input 1.
struct ScatterNd {
  Combine combine = Combine::kReplace;
  bool negative_indices = false;

  std::string_view name() const { return "ScatterNd"; }
  void Rules(Solver& s) const;
  KernelOr Bind(Binder& b) const;
  void Gradient(Backward& g) const;
};

// Writes input 2 to the places that GatherElements would read, given the indices in input 1.
struct ScatterElements {
  int64_t axis = 0;
  Combine combine = Combine::kReplace;

  std::string_view name() const { return "ScatterElements"; }
  void Rules(Solver& s) const;
  KernelOr Bind(Binder& b) const;
  void Gradient(Backward& g) const;
};

// Writes input 1 over a stretch of `axis`, as a decoder does to its cache. Input 2 says where the
// stretch starts for each position on axis 0; if it is absent, all start at 0.
struct WriteCache {
  int64_t axis = -2;
  bool circular = false;  // A stretch that passes the end goes on from the start.

  std::string_view name() const { return "WriteCache"; }
  void Rules(Solver& s) const;
  KernelOr Bind(Binder& b) const;
};

}  // namespace frieze

#endif  // FRIEZE_OPS_SCATTER_H_

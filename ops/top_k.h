#ifndef FRIEZE_OPS_TOP_K_H_
#define FRIEZE_OPS_TOP_K_H_

#include <cstdint>
#include <string_view>

#include "core/op.h"
#include "kernels/reducer.h"

namespace frieze {

// The k largest or smallest elements of input 0 along an axis, best first, and their positions.
// Input 1 holds k. Of equal elements the first wins, and a NaN is larger than any number.
struct TopK {
  int64_t axis = -1;
  Extreme extreme = Extreme::kLargest;
  DType index_dtype = DType::kInt64;

  std::string_view name() const { return "TopK"; }
  void Rules(Solver& s) const;
  KernelOr Bind(Binder& b) const;
  Reading Reads(const Builder& /*b*/, int input, int /*axis*/) const { return ApartIf(input == 0); }
  void Gradient(Backward& g) const;
};

}  // namespace frieze

#endif  // FRIEZE_OPS_TOP_K_H_

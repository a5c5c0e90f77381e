#ifndef FRIEZE_OPS_FUSED_CHAIN_H_
#define FRIEZE_OPS_FUSED_CHAIN_H_

#include <string_view>
#include <vector>

#include "core/op.h"

namespace frieze {

// Several elementwise ops in one pass over memory, with the very results that they give apart. Its
// values are numbered: first its inputs, which broadcast, and then the result of each link. The
// last is its output.
struct Chain {
  struct Link {
    Op op;
    std::vector<int> operands;  // Earlier values.
    DType dtype;                // Of its result.
  };

  std::vector<Link> links;

  static const int kMostInputs;
  static const int kMostLinks;
  // Whether `op` can be a link, with operands of these dtypes.
  static bool Takes(const Op& op, const std::vector<DType>& operands);

  static constexpr Traits kTraits = {.pointwise = true};
  std::string_view name() const { return "Chain"; }
  void Rules(Solver& s) const;
  KernelOr Bind(Binder& b) const;
};

}  // namespace frieze

#endif  // FRIEZE_OPS_FUSED_CHAIN_H_

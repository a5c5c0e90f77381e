#ifndef FRIEZE_OPS_FUSED_CONV_CHAIN_H_
#define FRIEZE_OPS_FUSED_CONV_CHAIN_H_

#include <string_view>
#include <vector>

#include "core/op.h"
#include "ops/conv.h"

namespace frieze {

// Convolutions that each take the output of the one before. All are two-dimensional, channels-last
// and float32, with constant filters. Stage i has the inputs of its Conv from i * kProductInputs,
// except that only the first has an image.
struct ConvChain {
  std::vector<Conv> stages = {};
  // If not empty, the height and width of a max pool at the end, whose windows lie side by side
  // with no padding.
  std::vector<int64_t> pool = {};

  std::string_view name() const { return "ConvChain"; }
  void Rules(Solver& s) const;
  KernelOr Bind(Binder& b) const;
};

}  // namespace frieze

#endif  // FRIEZE_OPS_FUSED_CONV_CHAIN_H_

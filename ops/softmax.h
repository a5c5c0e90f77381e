#ifndef FRIEZE_OPS_SOFTMAX_H_
#define FRIEZE_OPS_SOFTMAX_H_

#include <cstdint>
#include <string_view>

#include "core/op.h"

namespace frieze {

// exp(x) / sum(exp(x)) along an axis, or its logarithm.
struct Softmax {
  int64_t axis = -1;
  bool log = false;
  bool flatten = false;  // The axis and all after it count as one, as in ONNX before opset 13.

  std::string_view name() const { return log ? "LogSoftmax" : "Softmax"; }
  void Rules(Solver& s) const;
  KernelOr Bind(Binder& b) const;
  Reading Reads(const Builder& b, int input, int along) const;
  void Gradient(Backward& g) const;
  std::optional<Edges> Reorder(Builder& b, Ints order) const;
};

}  // namespace frieze

#endif  // FRIEZE_OPS_SOFTMAX_H_

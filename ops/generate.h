// Ops that make a tensor from a few numbers, or from a shape.

#ifndef FRIEZE_OPS_GENERATE_H_
#define FRIEZE_OPS_GENERATE_H_

#include <cstdint>
#include <optional>
#include <string_view>

#include "core/op.h"

namespace frieze {

// Zeros or ones, in the shape of the input.
struct FillLike {
  bool ones = false;
  std::optional<DType> dtype = {};  // The input's, if it is empty.

  std::string_view name() const { return ones ? "OnesLike" : "ZerosLike"; }
  void Rules(Solver& s) const;
  KernelOr Bind(Binder& b) const;
  Reading Reads(const Builder& /*b*/, int /*input*/, int /*axis*/) const { return Reading::kApart; }
  void Gradient(Backward& g) const;
};

// A matrix in the shape of the input, with ones where column - row is `diagonal`.
struct EyeLike {
  int64_t diagonal = 0;
  std::optional<DType> dtype = {};  // The input's, if it is empty.

  std::string_view name() const { return "EyeLike"; }
  void Rules(Solver& s) const;
  KernelOr Bind(Binder& b) const;
  void Gradient(Backward& g) const;
};

// The inputs are start, limit and step. The output is start, start + step, ... short of the limit.
struct Range {
  bool must_approach = false;  // A step away from the limit is an error, as in TensorFlow.

  std::string_view name() const { return "Range"; }
  void Rules(Solver& s) const;
  KernelOr Bind(Binder& b) const;
};

// The inputs are start, stop and count. The output is evenly spaced, and includes both ends.
struct LinSpace {
  std::string_view name() const { return "LinSpace"; }
  void Rules(Solver& s) const;
  KernelOr Bind(Binder& b) const;
};

// y[x[i]] = i.
struct InvertPermutation {
  std::string_view name() const { return "InvertPermutation"; }
  void Rules(Solver& s) const;
  KernelOr Bind(Binder& b) const;
};

}  // namespace frieze

#endif  // FRIEZE_OPS_GENERATE_H_

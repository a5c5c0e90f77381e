#ifndef FRIEZE_OPS_MATMUL_H_
#define FRIEZE_OPS_MATMUL_H_

#include <cstdint>
#include <string_view>

#include "core/op.h"
#include "kernels/activation.h"
#include "ops/epilogue.h"

namespace frieze {

class Dim;

// The matrix product of inputs 0 and 1, as in NumPy: the last two axes are matrices, and the rest
// broadcast. A vector is one row on the left or one column on the right, and that axis is dropped.
//
// ops/epilogue.h has the other inputs. The channels are B's columns, so a vector B has one.
struct MatMul {
  // The ranks that the file's op takes.
  enum class Ranks : uint8_t {
    kAny,
    kMatrices,     // Two each.
    kBatches,      // Two or more each.
    kRightMatrix,  // Two on the right.
  };

  // These swap the last two axes, and do nothing to a vector.
  bool transpose_a = false;
  bool transpose_b = false;
  Ranks ranks = Ranks::kAny;
  kernels::Activation activation = {};

  // The rules for the shapes of inputs 0 and 1 and the output. Returns the number of channels.
  Dim ShapeRules(Solver& s) const;

  std::string_view name() const { return "MatMul"; }
  void Rules(Solver& s) const;
  KernelOr Bind(Binder& b) const;
  Reading Reads(const Builder& /*b*/, int /*input*/, int /*axis*/) const { return Reading::kApart; }
  void Gradient(Backward& g) const;
};

}  // namespace frieze

#endif  // FRIEZE_OPS_MATMUL_H_

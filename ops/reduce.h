// Ops that fold a tensor along some of its axes.

#ifndef FRIEZE_OPS_REDUCE_H_
#define FRIEZE_OPS_REDUCE_H_

#include <optional>
#include <string_view>

#include "core/op.h"
#include "kernels/reducer.h"

namespace frieze {

class Dim;

// Folds input 0 along the axes listed in input 1, which is a scalar or a vector, or is absent. They
// may be negative and come in any order, and one that is repeated counts once.
struct Reduce {
  Reducer reducer;
  std::optional<DType> dtype = {};  // TensorFlow declares these; for ONNX they are inferred.
  std::optional<DType> index_dtype = {};
  bool keep_dims = false;        // A folded axis stays, at size 1.
  bool empty_means_all = false;  // Given no axes, TensorFlow folds none and ONNX all.

  std::string_view name() const;
  void Rules(Solver& s) const;
  KernelOr Bind(Binder& b) const;
  Reading Reads(const Builder& /*b*/, int input, int /*axis*/) const { return ApartIf(input == 0); }
  void Gradient(Backward& g) const;
  std::optional<Edges> Reorder(Builder& b, Ints order) const;
};

// The position of the largest or smallest element of input 0, along the axis that input 1 names.
struct ArgReduce {
  Extreme extreme;
  Tie tie = Tie::kFirst;
  std::optional<DType> dtype = {};
  std::optional<DType> index_dtype = {};  // Of the axis.
  DType output_dtype = DType::kInt64;
  bool keep_dims = false;

  std::string_view name() const { return extreme == Extreme::kLargest ? "ArgMax" : "ArgMin"; }
  void Rules(Solver& s) const;
  KernelOr Bind(Binder& b) const;
  Reading Reads(const Builder& /*b*/, int input, int /*axis*/) const { return ApartIf(input == 0); }
  std::optional<Edges> Reorder(Builder& b, Ints order) const;
};

// The rule that an axis of this size can be indexed in `dtype`.
void RequirePositionsFit(Solver& s, const Dim& size, DType dtype);

}  // namespace frieze

#endif  // FRIEZE_OPS_REDUCE_H_

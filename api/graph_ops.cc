// The ops of frieze/graph.h.

#include <numeric>

#include "api/draft.h"
#include "core/dtypes.h"
#include "core/tensors.h"
#include "inference/evaluate.h"
#include "ops/binary.h"
#include "ops/cast.h"
#include "ops/matmul.h"
#include "ops/reduce.h"
#include "ops/reshape.h"
#include "ops/select.h"
#include "ops/shape_of.h"
#include "ops/slice.h"
#include "ops/top_k.h"
#include "ops/transpose.h"
#include "ops/unary.h"

namespace frieze::graph {
namespace {

Expr Add(const Op& op, const std::vector<Expr>& inputs) {
  return Draft::Of(inputs[0]).Add(op, inputs);
}

Expr List(const Expr& beside, const std::vector<int64_t>& values) {
  return Draft::Of(beside).AddConstant(VectorTensor(values));
}

// Rules leave it to kernels to refuse a dtype, which here would be too late.
const Expr& Checked(const Expr& x, bool (*accepts)(DType), std::string_view op) {
  if (!accepts(x.dtype())) OrThrow(InvalidInput(op, " cannot take ", x.dtype(), "; cast it first"));
  return x;
}

bool IsNumber(DType dtype) { return IsFloat(dtype) || IsInteger(dtype); }
bool IsComparable(DType dtype) { return IsNumber(dtype) || dtype == DType::kBool; }

Tensor Converted(const Tensor& tensor, DType dtype) {
  const std::vector<Value> outputs =
      OrThrow(Evaluate(frieze::Cast{dtype}, std::array<std::optional<Value>, 1>{tensor}, 1));
  return outputs[0].tensor();
}

template <class Number>
Expr Like(const Expr& like, Number number) {
  const Tensor scalar = Converted(ScalarTensor(number), like.dtype());
  const Tensor wide = Converted(scalar, DType::kFloat64);
  if (!IsFloat(like.dtype()) && wide.values<double>()[0] != static_cast<double>(number)) {
    OrThrow(InvalidInput(like.dtype(), " cannot hold ", number, "; cast the tensor first"));
  }
  return Draft::Of(like).AddConstant(scalar);
}

Expr Like(const Expr& /*like*/, const Expr& tensor) { return tensor; }

bool IsTensor(const Operand& x) { return std::holds_alternative<Expr>(Draft::Held(x)); }
bool IsReal(const Operand& x) { return std::holds_alternative<double>(Draft::Held(x)); }

std::vector<Expr> Tensors(const Operand& a, const Operand& b) {
  const Expr* like = std::get_if<Expr>(&Draft::Held(IsTensor(a) ? a : b));
  if (like == nullptr) OrThrow(InvalidInput("one of two operands must be a tensor"));
  const auto tensor = [&](const auto& operand) { return Like(*like, operand); };
  return {std::visit(tensor, Draft::Held(a)), std::visit(tensor, Draft::Held(b))};
}

Expr Apply(BinaryFn fn, const Operand& a, const Operand& b) {
  const std::vector<Expr> operands = Tensors(a, b);
  const bool is_equality = fn == BinaryFn::kEqual || fn == BinaryFn::kNotEqual;
  Checked(operands[0], is_equality ? IsComparable : IsNumber, Binary{fn}.name());
  return Add(Binary{fn}, operands);
}

Expr Apply(UnaryFn fn, const Expr& x) {
  return Add(Unary{fn}, {Checked(x, fn == UnaryFn::kNeg ? IsNumber : IsFloat, Unary{fn}.name())});
}

Expr Fold(Reducer reducer, const Expr& x, const Axes& axes, bool keep_dims) {
  const Reduce op = {.reducer = reducer, .keep_dims = keep_dims};
  Checked(x, IsNumber, op.name());
  const int64_t rank = std::ssize(x.shape());
  std::vector<int64_t> list(rank);
  std::iota(list.begin(), list.end(), 0);
  if (const auto* given = std::get_if<std::vector<int64_t>>(&Draft::Held(axes))) list = *given;
  if (const auto* mask = std::get_if<std::vector<bool>>(&Draft::Held(axes))) {
    if (std::ssize(*mask) != rank) {
      OrThrow(InvalidInput(op.name(), " needs a mask of ", rank, ", but gets ", mask->size()));
    }
    std::erase_if(list, [&](int64_t axis) { return !(*mask)[axis]; });
  }
  return list.empty() ? x : Add(op, {x, List(x, list)});
}

Expr Arg(Extreme extreme, const Expr& x, int axis, bool keep_dims) {
  const ArgReduce op = {.extreme = extreme, .keep_dims = keep_dims};
  return Add(
      op, {Checked(x, IsNumber, op.name()), Draft::Of(x).AddConstant(ScalarTensor<int64_t>(axis))});
}

}  // namespace

Expr operator+(const Operand& a, const Operand& b) { return Apply(BinaryFn::kAdd, a, b); }
Expr operator-(const Operand& a, const Operand& b) { return Apply(BinaryFn::kSub, a, b); }
Expr operator*(const Operand& a, const Operand& b) { return Apply(BinaryFn::kMul, a, b); }
Expr operator/(const Operand& a, const Operand& b) { return Apply(BinaryFn::kDiv, a, b); }
Expr Maximum(const Operand& a, const Operand& b) { return Apply(BinaryFn::kMax, a, b); }
Expr Minimum(const Operand& a, const Operand& b) { return Apply(BinaryFn::kMin, a, b); }
Expr Pow(const Operand& base, const Operand& exponent) {
  return Apply(BinaryFn::kPow, base, exponent);
}

Expr operator==(const Operand& a, const Operand& b) { return Apply(BinaryFn::kEqual, a, b); }
Expr operator!=(const Operand& a, const Operand& b) { return Apply(BinaryFn::kNotEqual, a, b); }
Expr operator<(const Operand& a, const Operand& b) { return Apply(BinaryFn::kLess, a, b); }
Expr operator<=(const Operand& a, const Operand& b) { return Apply(BinaryFn::kLessEqual, a, b); }
Expr operator>(const Operand& a, const Operand& b) { return Apply(BinaryFn::kGreater, a, b); }
Expr operator>=(const Operand& a, const Operand& b) { return Apply(BinaryFn::kGreaterEqual, a, b); }

Expr Where(const Expr& condition, const Operand& if_true, const Operand& if_false) {
  if (!IsTensor(if_true) && !IsTensor(if_false)) {
    const Tensor zero(IsReal(if_true) || IsReal(if_false) ? DType::kFloat32 : DType::kInt64, {});
    return Where(condition, Tensors(Draft::Of(condition).AddConstant(zero), if_true)[1], if_false);
  }
  const std::vector<Expr> sides = Tensors(if_true, if_false);
  return Add(Select(), {condition, sides[0], sides[1]});
}

Expr operator-(const Expr& x) { return Apply(UnaryFn::kNeg, x); }
Expr Sin(const Expr& x) { return Apply(UnaryFn::kSin, x); }
Expr Cos(const Expr& x) { return Apply(UnaryFn::kCos, x); }
Expr Tanh(const Expr& x) { return Apply(UnaryFn::kTanh, x); }
Expr Exp(const Expr& x) { return Apply(UnaryFn::kExp, x); }
Expr Log(const Expr& x) { return Apply(UnaryFn::kLog, x); }
Expr Sqrt(const Expr& x) { return Apply(UnaryFn::kSqrt, x); }
Expr Cast(const Expr& x, DType dtype) { return Add(frieze::Cast{dtype}, {x}); }

Expr AllEqual(const Expr& a, const Expr& b) {
  const size_t rank = a.shape().size();
  const auto all = [](const Expr& x) {
    return Add(Reduce{.reducer = Reducer::kAll, .empty_means_all = true}, {x});
  };
  if (rank != b.shape().size()) return Draft::Of(a).AddConstant(ScalarTensor(false));
  if (rank == 0) return a == b;
  // The corner that they share can be compared, whatever their sizes turn out to be.
  const Expr a_sizes = Add(ShapeOf(), {a}), b_sizes = Add(ShapeOf(), {b});
  const Expr starts = List(a, Shape(rank)), ends = Minimum(a_sizes, b_sizes);
  const Expr alike = Add(Slice(), {a, starts, ends}) == Add(Slice(), {b, starts, ends});
  return Add(Binary{BinaryFn::kAnd}, {all(a_sizes == b_sizes), all(alike)});
}

Expr MatMul(const Expr& a, const Expr& b) {
  return Add(frieze::MatMul(), {Checked(a, IsNumber, "MatMul"), b});
}

Expr Reshape(const Expr& x, const Shape& shape) {
  return Add(frieze::Reshape(), {x, List(x, shape)});
}

Expr Transpose(const Expr& x, const std::vector<int64_t>& order) {
  return Add(frieze::Transpose{order}, {x});
}

Expr Max(const Expr& x, const Axes& axes, bool keep_dims) {
  return Fold(Reducer::kMax, x, axes, keep_dims);
}

Expr Min(const Expr& x, const Axes& axes, bool keep_dims) {
  return Fold(Reducer::kMin, x, axes, keep_dims);
}

Expr Sum(const Expr& x, const Axes& axes, bool keep_dims) {
  return Fold(Reducer::kSum, x, axes, keep_dims);
}

Expr Prod(const Expr& x, const Axes& axes, bool keep_dims) {
  return Fold(Reducer::kProd, x, axes, keep_dims);
}

Expr Mean(const Expr& x, const Axes& axes, bool keep_dims) {
  return Fold(Reducer::kMean, x, axes, keep_dims);
}

Expr ArgMax(const Expr& x, int axis, bool keep_dims) {
  return Arg(Extreme::kLargest, x, axis, keep_dims);
}

Expr ArgMin(const Expr& x, int axis, bool keep_dims) {
  return Arg(Extreme::kSmallest, x, axis, keep_dims);
}

Expr ArgSort(const Expr& x, int axis, Order order) {
  const int64_t rank = std::ssize(Checked(x, IsNumber, "ArgSort").shape());
  if (axis < -rank || axis >= rank) {
    OrThrow(InvalidInput("ArgSort's axis ", axis, " is out of range for rank ", rank));
  }
  const int along = WrapAxis(axis, rank);
  const Expr size = Add(ShapeOf{.start = along, .end = along + 1}, {x});
  const TopK op = {along, order == Order::kAscending ? Extreme::kSmallest : Extreme::kLargest};
  return Draft::Of(x).Add(op, {x, size}, 2);
}

Expr Gradient(const Expr& of, const Expr& wrt) { return Draft::Of(of).AddGradient(of, wrt); }

}  // namespace frieze::graph

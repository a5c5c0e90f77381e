// Graphs built in code.
//
//   frieze::graph::Builder g;
//   const auto x = g.Input("x", frieze::DType::kFloat32, {"N", 3});
//   const auto w = g.Variable("w", frieze::Tensor::Copy({1.f, 2.f, 3.f}, {3}));
//   const auto loss = Mean(Pow(MatMul(x, w) - 1, 2));
//   const frieze::Model model = g.Build({{"loss", loss}, {"slope", Gradient(loss, w)}});
//
// An op whose dtypes or shapes do not fit throws, and leaves the graph as it was. A graph is for
// one thread at a time. frieze/typed.h finds the same faults as the program is compiled.

#ifndef FRIEZE_GRAPH_H_
#define FRIEZE_GRAPH_H_

#include <concepts>
#include <cstdint>
#include <initializer_list>
#include <memory>
#include <string>
#include <type_traits>
#include <utility>
#include <variant>
#include <vector>

#include "frieze/model.h"

namespace frieze::graph {

class Draft;

namespace internal {
struct EveryAxis {};
}  // namespace internal

// A tensor of a graph, which it keeps alive. Cheap to copy.
class Expr {
 public:
  FRIEZE_API DType dtype() const;
  FRIEZE_API std::vector<Size> shape() const;

 private:
  friend class Draft;

  Expr(std::shared_ptr<Draft> draft, int index) : draft_(std::move(draft)), index_(index) {}

  std::shared_ptr<Draft> draft_;
  int index_;
};

// Copies share one graph.
class Builder {
 public:
  FRIEZE_API Builder();

  // Sizes of one name are one size: {"N", 3}.
  FRIEZE_API Expr Input(const std::string& name, DType dtype, const std::vector<Size>& shape);
  // Both copy the tensor. A variable is an input that a run need not feed, as after Unfreeze.
  FRIEZE_API Expr Constant(const Tensor& value);
  FRIEZE_API Expr Variable(const std::string& name, const Tensor& value);

  // A model of what these outputs need. The graph can go on growing.
  FRIEZE_API Model Build(const std::vector<std::pair<std::string, Expr>>& outputs) const;

 private:
  std::shared_ptr<Draft> draft_;
};

// NOLINTBEGIN(google-explicit-constructor)

// A tensor, or a number that takes the dtype of the tensor beside it. Integers refuse a number that
// they cannot hold.
class Operand {
 public:
  Operand(Expr tensor) : held_(std::move(tensor)) {}
  Operand(std::signed_integral auto number) : held_(int64_t{number}) {}
  Operand(std::unsigned_integral auto number) : held_(uint64_t{number}) {}
  Operand(std::floating_point auto number) : held_(static_cast<double>(number)) {}

 private:
  friend class Draft;

  std::variant<Expr, int64_t, uint64_t, double> held_;
};

// The axes of a reduction: a list such as {0, -1}, or a mask such as {true, false, true} with an
// entry for each axis. The empty list reduces nothing.
class Axes {
 public:
  Axes() = default;
  Axes(internal::EveryAxis every) : held_(every) {}
  Axes(int axis) : held_(std::vector<int64_t>{axis}) {}
  Axes(std::initializer_list<int> list) : held_(std::vector<int64_t>(list.begin(), list.end())) {}
  Axes(std::initializer_list<bool> mask) : held_(std::vector<bool>(mask)) {}
  Axes(std::vector<int64_t> list) : held_(std::move(list)) {}
  Axes(std::vector<bool> mask) : held_(std::move(mask)) {}

 private:
  friend class Draft;

  std::variant<std::vector<int64_t>, std::vector<bool>, internal::EveryAxis> held_;
};

// NOLINTEND(google-explicit-constructor)

inline constexpr internal::EveryAxis kAllAxes;
inline constexpr std::true_type kKeepDims;  // A reduced axis stays, at size 1.

enum class Order { kAscending, kDescending };

// ---- Element by element. Operands have one dtype, and broadcast as in NumPy.

FRIEZE_API Expr operator+(const Operand& a, const Operand& b);
FRIEZE_API Expr operator-(const Operand& a, const Operand& b);
FRIEZE_API Expr operator*(const Operand& a, const Operand& b);
FRIEZE_API Expr operator/(const Operand& a, const Operand& b);  // Integers round toward zero.
FRIEZE_API Expr Pow(const Operand& base, const Operand& exponent);
FRIEZE_API Expr Maximum(const Operand& a, const Operand& b);
FRIEZE_API Expr Minimum(const Operand& a, const Operand& b);

FRIEZE_API Expr operator==(const Operand& a, const Operand& b);
FRIEZE_API Expr operator!=(const Operand& a, const Operand& b);
FRIEZE_API Expr operator<(const Operand& a, const Operand& b);
FRIEZE_API Expr operator<=(const Operand& a, const Operand& b);
FRIEZE_API Expr operator>(const Operand& a, const Operand& b);
FRIEZE_API Expr operator>=(const Operand& a, const Operand& b);
// Between two numbers it gives float32, or int64 if both are integers.
FRIEZE_API Expr Where(const Expr& condition, const Operand& if_true, const Operand& if_false);

FRIEZE_API Expr operator-(const Expr& x);
FRIEZE_API Expr Sin(const Expr& x);
FRIEZE_API Expr Cos(const Expr& x);
FRIEZE_API Expr Tanh(const Expr& x);
FRIEZE_API Expr Exp(const Expr& x);
FRIEZE_API Expr Log(const Expr& x);
FRIEZE_API Expr Sqrt(const Expr& x);
FRIEZE_API Expr Cast(const Expr& x, DType dtype);

// ---- Whole tensors.

// A scalar: whether the two have one shape and equal elements.
FRIEZE_API Expr AllEqual(const Expr& a, const Expr& b);
FRIEZE_API Expr MatMul(const Expr& a, const Expr& b);        // As in NumPy.
FRIEZE_API Expr Reshape(const Expr& x, const Shape& shape);  // One size may be -1.
// With no order, the axes are reversed.
FRIEZE_API Expr Transpose(const Expr& x, const std::vector<int64_t>& order = {});

FRIEZE_API Expr Max(const Expr& x, const Axes& axes = kAllAxes, bool keep_dims = false);
FRIEZE_API Expr Min(const Expr& x, const Axes& axes = kAllAxes, bool keep_dims = false);
FRIEZE_API Expr Sum(const Expr& x, const Axes& axes = kAllAxes, bool keep_dims = false);
FRIEZE_API Expr Prod(const Expr& x, const Axes& axes = kAllAxes, bool keep_dims = false);
FRIEZE_API Expr Mean(const Expr& x, const Axes& axes = kAllAxes, bool keep_dims = false);

// These give int64 positions. Of equal elements, the first comes first.
FRIEZE_API Expr ArgMax(const Expr& x, int axis, bool keep_dims = false);
FRIEZE_API Expr ArgMin(const Expr& x, int axis, bool keep_dims = false);
FRIEZE_API Expr ArgSort(const Expr& x, int axis = -1, Order order = Order::kAscending);

// Of the sum of `of`, in the shape of `wrt`, which is any float tensor but a constant.
FRIEZE_API Expr Gradient(const Expr& of, const Expr& wrt);

}  // namespace frieze::graph

#endif  // FRIEZE_GRAPH_H_

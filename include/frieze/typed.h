// Dtypes and shapes in types, over frieze/graph.h. An op that does not fit fails to compile.
//
//   frieze::graph::Builder g;
//   const auto x = frieze::graph::Input<float, 2, 3>(g, "x");
//   const auto w = Variable(g, "w", weights.as<float, 3, 4>());
//   const frieze::graph::Typed<float, 2> y = frieze::graph::Sum<1>(MatMul(x, w));
//
// A typed tensor is an Expr too. With a plain Expr beside it, an op gives a plain Expr.

#ifndef FRIEZE_TYPED_H_
#define FRIEZE_TYPED_H_

#include <array>
#include <concepts>
#include <cstdint>
#include <string>
#include <type_traits>
#include <utility>

#include "frieze/error.h"
#include "frieze/graph.h"

namespace frieze {
namespace internal {

template <class T, int64_t... kSizes>
void RequireType(DType dtype, const std::vector<Size>& shape) {
  static_assert(((kSizes >= 0) && ...), "a size in a type cannot be negative");
  const ValueInfo own = {.dtype = dtype, .shape = shape};
  const ValueInfo wanted = {.dtype = DTypeOf<T>(), .shape = std::vector<Size>{Size(kSizes)...}};
  if (own.dtype == wanted.dtype && own.shape == wanted.shape) return;
  throw Error(ErrorCode::kInvalidInput,
              "the tensor is " + TypeText(own) + ", and not " + TypeText(wanted));
}

// A shape, or the lack of one, as the compiler works it out.
struct Sizes {
  constexpr int64_t from_end(int i) const { return i < rank ? at[rank - 1 - i] : 1; }
  constexpr void Append(int64_t size) { at[rank++] = size; }

  int rank = 0;
  std::array<int64_t, 32> at = {};
  bool fits = true;
};

// Of all but the last `skipped` axes.
constexpr Sizes Broadcast(const Sizes& a, const Sizes& b, int skipped = 0) {
  Sizes both;
  for (int i = (a.rank > b.rank ? a.rank : b.rank) - 1; i >= skipped; --i) {
    const int64_t left = a.from_end(i), right = b.from_end(i);
    both.fits &= left == right || left == 1 || right == 1;
    both.Append(left == 1 ? right : left);
  }
  return both;
}

constexpr Sizes MatrixProduct(const Sizes& a, const Sizes& b) {
  Sizes product = Broadcast(a, b, 2);
  product.fits &= a.rank > 0 && b.rank > 0 && a.from_end(0) == b.from_end(b.rank > 1 ? 1 : 0);
  if (a.rank > 1) product.Append(a.from_end(1));
  if (b.rank > 1) product.Append(b.from_end(0));
  return product;
}

// Over all axes if none is listed.
template <int... kAxes>
constexpr Sizes Reduced(const Sizes& x, bool keep_dims) {
  Sizes rest = {.fits = ((kAxes >= -x.rank && kAxes < x.rank) && ...)};
  for (int axis = 0; axis < x.rank; ++axis) {
    const bool goes = sizeof...(kAxes) == 0 || ((kAxes == axis || kAxes == axis - x.rank) || ...);
    if (!goes || keep_dims) rest.Append(goes ? 1 : x.at[axis]);
  }
  return rest;
}

}  // namespace internal

// What Tensor::as gives. It shares the tensor's elements.
template <class T, int64_t... kSizes>
class TypedTensor : public Tensor {
 public:
  explicit TypedTensor(const Tensor& tensor) : Tensor(tensor) {
    internal::RequireType<T, kSizes...>(dtype(), {shape().begin(), shape().end()});
  }

  // One element. The positions are not checked.
  const T& operator()(std::integral auto... positions) const {
    static_assert(sizeof...(positions) == sizeof...(kSizes), "give a position for each axis");
    int64_t index = 0;
    ((index = index * kSizes + static_cast<int64_t>(positions)), ...);
    return static_cast<const T*>(data())[index];
  }
};

namespace graph {

// `kVaries` says whether it is computed from any input or variable.
template <bool kVaries, class T, int64_t... kSizes>
class BasicTyped : public Expr {
 public:
  using Element = T;
  static constexpr bool kIsConstant = !kVaries;
  // Frieze's own. Expr::shape has the sizes.
  static constexpr frieze::internal::Sizes kShape = {sizeof...(kSizes), {kSizes...}};

  // Throws unless it has this dtype and shape.
  explicit BasicTyped(const Expr& x) : Expr(x) {
    frieze::internal::RequireType<T, kSizes...>(dtype(), shape());
  }

  template <bool kOtherVaries, class Other, int64_t... kOtherSizes>
  // NOLINTNEXTLINE(google-explicit-constructor)
  BasicTyped(const BasicTyped<kOtherVaries, Other, kOtherSizes...>& x) : Expr(x) {
    static_assert(std::is_same_v<BasicTyped, BasicTyped<kVaries, Other, kOtherSizes...>>,
                  "the tensor has another dtype or shape than it is declared with");
    static_assert(kVaries || !kOtherVaries, "the tensor is not a constant");
  }
};

template <class T, int64_t... kSizes>
using Typed = BasicTyped<true, T, kSizes...>;
template <class T, int64_t... kSizes>
using TypedConstant = BasicTyped<false, T, kSizes...>;

namespace internal {

using frieze::internal::Sizes;

template <class X>
concept IsTyped = std::derived_from<X, Expr> && requires {
  X::kShape;
};
template <class X>
concept IsOperand = IsTyped<X> || std::is_arithmetic_v<X>;
template <class A, class B>
concept AreOperands = IsOperand<A> && IsOperand<B> &&(IsTyped<A> || IsTyped<B>);

// A number counts as a constant scalar, of the dtype beside it.
template <class X, class Beside>
struct TypeOf {
  using Type = TypedConstant<typename Beside::Element>;
};
template <IsTyped X, class Beside>
struct TypeOf<X, Beside> {
  using Type = X;
};

template <bool kVaries, class T, Sizes kShape, size_t... kAxes>
auto WithType(const Expr& x, std::index_sequence<kAxes...> /*axes*/) {
  return BasicTyped<kVaries, T, kShape.at[kAxes]...>(x);
}

template <class T, Sizes kShape, class... Sources>
auto WithType(const Expr& x) {
  return WithType<(!Sources::kIsConstant || ...), T, kShape>(
      x, std::make_index_sequence<kShape.rank>());
}

// `Result` is the result's dtype, or void for that of the operands.
template <class Result, class GivenA, class GivenB>
auto Elementwise(Expr (*op)(const Operand&, const Operand&), const GivenA& a, const GivenB& b) {
  using A = typename TypeOf<GivenA, GivenB>::Type;
  using B = typename TypeOf<GivenB, GivenA>::Type;
  static_assert(std::is_same_v<typename A::Element, typename B::Element>,
                "the operands have different dtypes; Cast one");
  constexpr Sizes kShape = Broadcast(A::kShape, B::kShape);
  static_assert(kShape.fits,
                "the operands do not broadcast: sizes must be equal, or one must be 1");
  using T = std::conditional_t<std::is_void_v<Result>, typename A::Element, Result>;
  return WithType<T, kShape, A, B>(op(a, b));
}

template <bool kKeepsDims, int... kAxes, class X>
auto Fold(Expr (*op)(const Expr&, const Axes&, bool), const X& x) {
  constexpr Sizes kShape = frieze::internal::Reduced<kAxes...>(X::kShape, kKeepsDims);
  static_assert(kShape.fits, "an axis is out of range");
  const Axes axes = sizeof...(kAxes) == 0 ? Axes(kAllAxes) : Axes(std::vector<int64_t>{kAxes...});
  return WithType<typename X::Element, kShape, X>(op(x, axes, kKeepsDims));
}

template <bool kKeepsDims, int kAxis, class X>
auto Arg(Expr (*op)(const Expr&, int, bool), const X& x) {
  constexpr Sizes kShape = frieze::internal::Reduced<kAxis>(X::kShape, kKeepsDims);
  static_assert(kShape.fits, "an axis is out of range");
  return WithType<int64_t, kShape, X>(op(x, kAxis, kKeepsDims));
}

}  // namespace internal

template <class T, int64_t... kSizes>
Typed<T, kSizes...> Input(Builder& g, const std::string& name) {
  return Typed<T, kSizes...>(g.Input(name, DTypeOf<T>(), {Size(kSizes)...}));
}

template <class T, int64_t... kSizes>
Typed<T, kSizes...> Variable(Builder& g, const std::string& name,
                             const TypedTensor<T, kSizes...>& value) {
  return Typed<T, kSizes...>(g.Variable(name, value));
}

template <class T, int64_t... kSizes>
TypedConstant<T, kSizes...> Constant(Builder& g, const TypedTensor<T, kSizes...>& value) {
  return TypedConstant<T, kSizes...>(g.Constant(value));
}

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are names.
#define FRIEZE_ELEMENTWISE(name, Result)              \
  template <class A, internal::AreOperands<A> B>      \
  auto name(const A& a, const B& b) {                 \
    return internal::Elementwise<Result>(name, a, b); \
  }
#define FRIEZE_OF_FLOATS(name)                                                                   \
  template <internal::IsTyped X>                                                                 \
  X name(const X& x) {                                                                           \
    static_assert(!std::is_integral_v<typename X::Element>, #name " needs floats; Cast to one"); \
    return X(name(static_cast<const Expr&>(x)));                                                 \
  }
// As Sum(x) over all axes, Sum<0, -1>(x), or Sum<0>(x, kKeepDims).
#define FRIEZE_REDUCTION(name, Kind)                                                  \
  template <int... kAxes, internal::IsTyped X, std::same_as<std::true_type>... Keeps> \
  auto name(const X& x, Keeps... /*keep_dims*/) {                                     \
    return internal::Kind<(sizeof...(Keeps) > 0), kAxes...>(name, x);                 \
  }
// NOLINTEND(bugprone-macro-parentheses)

FRIEZE_ELEMENTWISE(operator+, void)
FRIEZE_ELEMENTWISE(operator-, void)
FRIEZE_ELEMENTWISE(operator*, void)
FRIEZE_ELEMENTWISE(operator/, void)
FRIEZE_ELEMENTWISE(Pow, void)
FRIEZE_ELEMENTWISE(Maximum, void)
FRIEZE_ELEMENTWISE(Minimum, void)
FRIEZE_ELEMENTWISE(operator==, bool)
FRIEZE_ELEMENTWISE(operator!=, bool)
FRIEZE_ELEMENTWISE(operator<, bool)
FRIEZE_ELEMENTWISE(operator<=, bool)
FRIEZE_ELEMENTWISE(operator>, bool)
FRIEZE_ELEMENTWISE(operator>=, bool)
FRIEZE_OF_FLOATS(Sin)
FRIEZE_OF_FLOATS(Cos)
FRIEZE_OF_FLOATS(Tanh)
FRIEZE_OF_FLOATS(Exp)
FRIEZE_OF_FLOATS(Log)
FRIEZE_OF_FLOATS(Sqrt)
FRIEZE_REDUCTION(Max, Fold)
FRIEZE_REDUCTION(Min, Fold)
FRIEZE_REDUCTION(Sum, Fold)
FRIEZE_REDUCTION(Prod, Fold)
FRIEZE_REDUCTION(Mean, Fold)
FRIEZE_REDUCTION(ArgMax, Arg)
FRIEZE_REDUCTION(ArgMin, Arg)

#undef FRIEZE_ELEMENTWISE
#undef FRIEZE_OF_FLOATS
#undef FRIEZE_REDUCTION

template <internal::IsTyped X>
X operator-(const X& x) {
  return X(-static_cast<const Expr&>(x));
}

template <class To, internal::IsTyped X>
auto Cast(const X& x) {
  return internal::WithType<To, X::kShape, X>(Cast(x, DTypeOf<To>()));
}

template <int64_t... kSizes, bool kVaries, class T, int64_t... kOwn>
auto Reshape(const BasicTyped<kVaries, T, kOwn...>& x) {
  static_assert((kSizes * ... * 1) == (kOwn * ... * 1), "Reshape needs as many elements as before");
  return BasicTyped<kVaries, T, kSizes...>(Reshape(x, Shape{kSizes...}));
}

template <bool kVaries, class T, int64_t kRows, int64_t kColumns>
auto Transpose(const BasicTyped<kVaries, T, kRows, kColumns>& x) {
  return BasicTyped<kVaries, T, kColumns, kRows>(Transpose(x, {1, 0}));
}

template <internal::IsTyped A, internal::IsTyped B>
auto MatMul(const A& a, const B& b) {
  static_assert(std::is_same_v<typename A::Element, typename B::Element>,
                "the operands have different dtypes; Cast one");
  constexpr internal::Sizes kShape = MatrixProduct(A::kShape, B::kShape);
  static_assert(kShape.fits,
                "MatMul needs as many columns on the left as rows on the right, and batches that "
                "broadcast");
  return internal::WithType<typename A::Element, kShape, A, B>(MatMul(Expr(a), Expr(b)));
}

template <internal::IsTyped A, internal::IsTyped B>
auto AllEqual(const A& a, const B& b) {
  return internal::WithType<bool, internal::Sizes{}, A, B>(AllEqual(Expr(a), Expr(b)));
}

template <int kAxis, internal::IsTyped X>
auto ArgSort(const X& x, Order order = Order::kAscending) {
  static_assert(frieze::internal::Reduced<kAxis>(X::kShape, true).fits, "an axis is out of range");
  return internal::WithType<int64_t, X::kShape, X>(ArgSort(x, kAxis, order));
}

template <internal::IsTyped Of, internal::IsTyped Wrt>
Wrt Gradient(const Of& of, const Wrt& wrt) {
  static_assert(!Of::kIsConstant && !Wrt::kIsConstant,
                "a constant has no gradient; make it a Variable or an Input");
  static_assert(
      !std::is_integral_v<typename Of::Element> && !std::is_integral_v<typename Wrt::Element>,
      "a gradient needs floats");
  return Wrt(Gradient(Expr(of), Expr(wrt)));
}

}  // namespace graph
}  // namespace frieze

#endif  // FRIEZE_TYPED_H_

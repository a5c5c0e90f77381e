#ifndef FRIEZE_PASSES_FORMULA_H_
#define FRIEZE_PASSES_FORMULA_H_

#include <array>
#include <optional>
#include <vector>

#include "inference/builder.h"
#include "ops/binary.h"
#include "ops/unary.h"

namespace frieze {

// An edge seen as the formula that makes it, for passes that look for a certain one. It may be
// absent, and so is then every part of it, which lets a search go on and be tested once at its end:
//
//   const Formula x = term.Inside(UnaryFn::kRelu).Inside(UnaryFn::kNeg);
//   if (x) ...  // `term` is relu(-x).
class Formula {
 public:
  Formula() = default;
  Formula(const Builder& b, Edge edge) : builder_(&b), edge_(edge) {}

  explicit operator bool() const { return edge_ != Edge::kNone; }
  Edge edge() const { return edge_; }
  // An absent formula equals none.
  bool operator==(const Formula& other) const { return *this && edge_ == other.edge_; }

  // Adding a node to the graph invalidates these two pointers.
  const Node* node() const { return *this ? builder_->graph().producer(edge_) : nullptr; }
  template <class T>
  const T* As() const {
    return node() ? node()->op.As<T>() : nullptr;
  }
  Formula input(size_t i) const;

  bool Is(UnaryFn fn) const { return As<Unary>() && As<Unary>()->fn == fn; }
  bool Is(BinaryFn fn) const { return As<Binary>() && As<Binary>()->fn == fn; }
  // The argument, if this is `fn` of something.
  Formula Inside(UnaryFn fn) const { return Is(fn) ? input(0) : Formula(); }
  // The operands in both orders, if this is `fn` of two things; or else nothing.
  std::vector<std::array<Formula, 2>> EitherWay(BinaryFn fn) const;

  std::optional<int> rank() const { return *this ? builder_->rank(edge_) : std::nullopt; }
  bool Has(const Dims& shape) const;  // Whether that is known to be its shape.
  bool is_float() const { return *this && builder_->dtype(edge_) == DType::kFloat32; }
  bool is_constant() const { return *this && builder_->graph().weight(edge_) != nullptr; }
  // The value of a finite float32 constant of one element. Its rank may be any.
  std::optional<double> number() const;

  // If this is a term times or over a number, or negated: that term, with `factor` multiplied to
  // match. Otherwise absent.
  Formula Unscaled(double& factor) const;

 private:
  const Builder* builder_ = nullptr;
  Edge edge_ = Edge::kNone;
};

// The order of a Transpose that moves no axis.
std::vector<int64_t> Unmoved(size_t rank);

}  // namespace frieze

#endif  // FRIEZE_PASSES_FORMULA_H_

#include "passes/formula.h"

#include <cmath>
#include <numeric>

namespace frieze {

Formula Formula::input(size_t i) const {
  if (node() == nullptr || i >= node()->inputs.size()) return {};
  return {*builder_, node()->inputs[i]};
}

std::vector<std::array<Formula, 2>> Formula::EitherWay(BinaryFn fn) const {
  if (!Is(fn)) return {};
  return {{input(0), input(1)}, {input(1), input(0)}};
}

bool Formula::Has(const Dims& shape) const {
  return rank() && Same(*builder_->shape(edge_), shape);
}

std::optional<double> Formula::number() const {
  if (!is_constant() || !is_float() || builder_->graph().weight(edge_)->size() != 1) {
    return std::nullopt;
  }
  const std::optional<Tensor> tensor = builder_->tensor(edge_);
  if (!tensor || !std::isfinite(tensor->values<float>()[0])) return std::nullopt;
  return tensor->values<float>()[0];
}

Formula Formula::Unscaled(double& factor) const {
  // A more extreme factor may be there to overflow or underflow, or to keep something from it.
  constexpr double kLargest = 1e4;
  const auto scaled = [&](Formula term, double by) {
    if (std::abs(by) > kLargest || std::abs(by) < 1 / kLargest) return Formula();
    if (!rank() || term.rank() != rank()) return Formula();
    factor *= by;
    return term;
  };
  if (Is(UnaryFn::kNeg)) return scaled(input(0), -1);
  if (const std::optional<double> by = input(1).number(); by && *by != 0 && Is(BinaryFn::kDiv)) {
    return scaled(input(0), 1 / *by);
  }
  for (const auto& [term, other] : EitherWay(BinaryFn::kMul)) {
    if (const std::optional<double> by = other.number()) return scaled(term, *by);
  }
  return {};
}

std::vector<int64_t> Unmoved(size_t rank) {
  std::vector<int64_t> order(rank);
  std::iota(order.begin(), order.end(), 0);
  return order;
}

}  // namespace frieze

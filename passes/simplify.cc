#include "passes/simplify.h"

#include <algorithm>

#include "ops/cast.h"
#include "ops/control.h"
#include "ops/expand.h"
#include "ops/reshape.h"
#include "ops/transpose.h"
#include "passes/fold.h"

namespace frieze {

std::optional<Edges> InlineKnownBranch(Builder& b) {
  if (!b.node().op.As<If>()) return std::nullopt;
  const std::optional<Tensor> selector = b.tensor(b.input(0));
  if (!selector) return std::nullopt;
  const absl::StatusOr<int> picked = If::Pick(*selector, std::ssize(b.node().bodies));
  if (!picked.ok()) return std::nullopt;
  return b.Inline(*b.node().bodies[*picked], {b.inputs().begin() + 1, b.inputs().end()});
}

std::optional<std::vector<int64_t>> TransposeOrder(const Builder& b, const Node* node) {
  const Transpose* op = node ? node->op.As<Transpose>() : nullptr;
  if (op == nullptr || node->inputs.size() > 1) return std::nullopt;
  const std::optional<int> rank = b.rank(node->inputs[0]);
  return rank ? std::optional(FullOrder(op->order, *rank)) : std::nullopt;
}

std::optional<Edges> Simplifier::operator()(Builder& b) {
  if (b.node().op.As<If>()) return InlineKnownBranch(b);
  if (DoesNothing(b)) return Edges{b.input(0)};
  if (std::optional<Edges> known = FoldKnownValues(b)) return known;
  if (std::optional<Edges> folded = FoldNode(b.graph(), b.node(), b)) return folded;
  return b.node().op.As<Transpose>() ? MergeTransposes(b) : std::nullopt;
}

bool Simplifier::DoesNothing(const Builder& b) const {
  const Op& op = b.node().op;
  if (op.As<Identity>()) return true;
  if (op.As<Cast>()) return b.dtype(b.input(0)) == b.dtype(b.output(0));
  // A size that was inferred backwards may owe its value to the very node that would go.
  if (analysis_.facts().inferred_backwards || !(op.As<Reshape>() || op.As<Expand>())) return false;
  const std::optional<Dims> before = b.shape(b.input(0));
  const std::optional<Dims> after = b.shape(b.output(0));
  return before && after && Same(*before, *after);
}

// Shape arithmetic whose result the solver knows.
std::optional<Edges> Simplifier::FoldKnownValues(Builder& b) const {
  if (analysis_.facts().inferred_backwards || b.output_count() == 0 || b.node().traits.root)
    return std::nullopt;
  std::vector<Tensor> tensors;
  for (const Edge output : b.node().outputs) {
    std::optional<Tensor> tensor = b.tensor(output);
    if (!tensor) return std::nullopt;
    tensors.push_back(*std::move(tensor));
  }
  Edges edges;
  for (Tensor& tensor : tensors) edges.push_back(b.AddConstant(std::move(tensor)));
  return edges;
}

std::optional<Edges> Simplifier::MergeTransposes(Builder& b) {
  const Edge x = b.input(0);
  const std::optional<std::vector<int64_t>> order = TransposeOrder(b, &b.node());
  if (!order) {
    const std::optional<std::vector<int64_t>> listed = b.ints(b.input(1));
    if (!listed) return std::nullopt;
    return Edges{b.Add(Transpose{*listed}, {x})};
  }
  if (std::is_sorted(order->begin(), order->end())) return Edges{x};

  const Node* producer = b.graph().producer(x);
  if (const std::optional<std::vector<int64_t>> first = TransposeOrder(b, producer)) {
    std::vector<int64_t> both;
    for (const int64_t axis : *order) both.push_back((*first)[axis]);
    return Edges{Transposed(b, b.graph().Current(producer->inputs[0]), both)};
  }
  const auto [earlier, is_first] = transposes_.try_emplace({x, *order}, b.output(0));
  return is_first ? std::nullopt : std::optional(Edges{earlier->second});
}

}  // namespace frieze

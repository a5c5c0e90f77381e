#include "inference/builder.h"

#include <algorithm>

#include "core/tensors.h"
#include "inference/analysis.h"

namespace frieze {

Edges Builder::Add(Op op, Edges inputs, int output_count, Bodies bodies) {
  Edges outputs = Emitter::Add(std::move(op), std::move(inputs), output_count, std::move(bodies));
  analysis_.Extend(graph_, graph_.nodes().back());
  return outputs;
}

std::optional<DType> Builder::dtype(Edge edge) const {
  return edge == Edge::kNone ? std::nullopt : analysis_.facts()[edge].dtype;
}

std::optional<int> Builder::rank(Edge edge) const {
  return edge == Edge::kNone ? std::nullopt : analysis_.facts()[edge].rank;
}

std::optional<Dims> Builder::shape(Edge edge) const {
  return edge == Edge::kNone ? std::nullopt : analysis_.facts().shape(edge);
}

std::optional<Tensor> Builder::tensor(Edge edge) const {
  return edge == Edge::kNone ? std::nullopt : analysis_.facts().tensor(edge);
}

std::optional<std::vector<int64_t>> Builder::ints(Edge edge) const {
  const std::optional<Tensor> known = tensor(edge);
  if (!known) return std::nullopt;
  absl::StatusOr<std::vector<int64_t>> values = ToInts(*known);
  return values.ok() ? std::optional(*std::move(values)) : std::nullopt;
}

bool Builder::MayList(Edge axes, int axis) const {
  const std::optional<std::vector<int64_t>> listed = ints(axes);
  const auto is_it = [&](int64_t each) { return WrapAxis(each, *rank(input(0))) == axis; };
  return !listed || std::any_of(listed->begin(), listed->end(), is_it);
}

void Builder::Replace(const Edges& edges) {
  for (size_t i = 0; i < edges.size() && i < node_.outputs.size(); ++i) {
    graph_.Replace(node_.outputs[i], edges[i]);
  }
}

}  // namespace frieze

#include "passes/drop_weights.h"

#include "core/emitter.h"
#include "inference/facts.h"

namespace frieze {
namespace {

bool MayBearOnSizes(const Weight& weight) {
  constexpr int64_t kMostIndices = 4096;
  const bool is_index = weight.dtype() == DType::kInt32 || weight.dtype() == DType::kInt64;
  return weight.size() <= (is_index ? kMostIndices : Facts::kSmall);
}

Weight StandIn(const Weight& weight) {
  if (MayBearOnSizes(weight)) {
    // A weight that cannot be read is reported by the plan that needs it.
    if (absl::StatusOr<Tensor> tensor = weight.Load(); tensor.ok())
      return Weight(*std::move(tensor));
  }
  return {weight.dtype(), weight.shape(), [] { return Internal("reads a dropped weight"); }};
}

}  // namespace

void DropWeights(Graph& graph) {
  const int count = static_cast<int>(graph.nodes().size());
  for (int index = 0; index < count; ++index) {
    const Node& node = graph.nodes()[index];
    for (int i = 0; i < std::ssize(node.bodies); ++i) {
      const auto body = std::make_shared<Graph>(*node.bodies[i]);
      DropWeights(*body);
      graph.SetBody(index, i, body);
    }
    const Constant* constant = node.op.As<Constant>();
    if (!constant || (constant->weight.resident() && MayBearOnSizes(constant->weight))) continue;
    const Edge old = node.outputs[0];
    const Edge edge = Emitter(graph, node.origin).AddConstant(StandIn(constant->weight));
    graph.SetName(edge, graph.name(old));
    graph.Replace(old, edge);
  }
  graph.Tidy();
}

}  // namespace frieze

#include "passes/tie_embeddings.h"

#include <algorithm>

#include "core/emitter.h"
#include "ops/fused/embedding.h"
#include "ops/matmul.h"

namespace frieze {
namespace {

constexpr int64_t kLeastWeights = int64_t{256} * 1024;

const Weight* LargeMatrix(const Graph& graph, const Node& node, size_t i) {
  const bool present = i < node.inputs.size() && node.inputs[i] != Edge::kNone;
  const Weight* weight = present ? graph.weight(node.inputs[i]) : nullptr;
  const bool is_large = weight && weight->dtype() == DType::kFloat32 &&
                        weight->shape().size() == 2 && weight->size() >= kLeastWeights;
  return is_large ? weight : nullptr;
}

bool GathersRows(const Graph& graph, const Node& node) {
  const auto* op = node.op.As<Gather>();
  if (op == nullptr || op->batch_dims != 0 || node.inputs.size() < 2) return false;
  if (node.inputs.size() == 2 || node.inputs[2] == Edge::kNone) return true;
  const Weight* axis = graph.weight(node.inputs[2]);
  return axis && axis->resident() && ToInts(*axis->resident()).value_or(Shape()) == Shape{0};
}

}  // namespace

void TieEmbeddings(Graph& graph) {
  const int count = static_cast<int>(graph.nodes().size());
  for (int index = 0; index < count; ++index) {
    if (!GathersRows(graph, graph.nodes()[index])) continue;
    const Node node = graph.nodes()[index];
    const Weight* table = LargeMatrix(graph, node, 0);
    // A vocabulary is longer than an embedding is wide; and the output comes last.
    if (table == nullptr || table->shape()[0] <= table->shape()[1]) continue;
    const auto is_twin = [&](const Node& other) {
      const auto* op = other.op.As<MatMul>();
      const Weight* matrix = op ? LargeMatrix(graph, other, 1) : nullptr;
      return matrix && matrix->size() == table->size() &&
             matrix->shape()[op->transpose_b ? 0 : 1] == table->shape()[0];
    };
    const auto product = std::find_if(graph.nodes().rbegin(), graph.nodes().rend(), is_twin);
    if (product == graph.nodes().rend()) continue;
    const Embedding op = {*node.op.As<Gather>(), product->op.As<MatMul>()->transpose_b};
    const Edge rows =
        Emitter(graph, node.origin).Add(op, {node.inputs[0], node.inputs[1], product->inputs[1]});
    graph.SetName(rows, graph.name(node.outputs[0]));
    graph.Replace(node.outputs[0], rows);
  }
  if (std::ssize(graph.nodes()) > count) graph.Tidy();
}

}  // namespace frieze

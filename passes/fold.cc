#include "passes/fold.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "core/dtypes.h"
#include "inference/evaluate.h"

namespace frieze {
namespace {

using Weights = std::vector<std::optional<Weight>>;

// A constant above this is never made out of smaller ones.
constexpr size_t kMostGrownBytes = size_t{64} << 20;
constexpr size_t kMostEagerBytes = size_t{16} << 10;
// A weight that computes itself does so anew for each reader, so sharing could multiply the work.
constexpr int kMostCost = 16;

absl::StatusOr<std::vector<Value>> LoadAndEvaluate(const Op& op, const Weights& weights,
                                                   int output_count) {
  std::vector<std::optional<Value>> inputs(weights.size());
  for (size_t i = 0; i < weights.size(); ++i) {
    if (!weights[i]) continue;
    FRIEZE_ASSIGN(inputs[i], weights[i]->Load());
  }
  return Evaluate(op, inputs, output_count);
}

// The rules' verdict, without reading any weight that is still in the file.
absl::StatusOr<Sizing> SizeFromShapes(const Op& op, const Weights& weights, int output_count) {
  std::vector<Value> values(weights.size());
  std::vector<Value*> inputs(weights.size());
  for (size_t i = 0; i < weights.size(); ++i) {
    if (!weights[i]) continue;
    inputs[i] = &values[i];
    if (const Tensor* tensor = weights[i]->resident()) {
      values[i] = *tensor;
    } else {
      TensorAccess::Describe(ValueAccess::tensor(values[i]), weights[i]->dtype(),
                             weights[i]->shape());
    }
  }
  return SizeOutputs(op, inputs, output_count);
}

}  // namespace

std::optional<Edges> FoldNode(const Graph& graph, const Node& node, Emitter& emitter) {
  if (node.inputs.empty() || node.outputs.empty() || node.traits.random || !node.bodies.empty() ||
      node.op.is_composite()) {
    return std::nullopt;
  }
  Weights weights;
  size_t most_bytes = kMostGrownBytes;
  int cost = 1;
  for (const Edge edge : node.inputs) {
    const Weight* weight = graph.weight(edge);
    if (!weight && edge != Edge::kNone) return std::nullopt;
    weights.push_back(weight ? std::optional(*weight) : std::nullopt);
    if (!weight) continue;
    most_bytes = std::max(most_bytes, weight->byte_size());
    cost += weight->cost();
  }

  const int output_count = static_cast<int>(node.outputs.size());
  const absl::StatusOr<Sizing> sizing = SizeFromShapes(node.op, weights, output_count);
  if (!sizing.ok()) return std::nullopt;
  size_t output_bytes = 0;
  for (const Sizing::Output& output : sizing->outputs) {
    if (!output.dtype || !output.shape) return std::nullopt;
    output_bytes += Product(*output.shape) * ElementBytes(*output.dtype);
    if (output_bytes > most_bytes) return std::nullopt;
  }

  if (output_count == 1 && output_bytes > kMostEagerBytes && cost <= kMostCost) {
    const auto compute = [op = node.op, origin = node.origin, weights]() -> absl::StatusOr<Tensor> {
      const absl::StatusOr<std::vector<Value>> values = LoadAndEvaluate(op, weights, 1);
      if (!values.ok()) return Prefixed(values.status(), "needs ", *origin, ", which ");
      return (*values)[0].tensor();
    };
    const Sizing::Output& output = sizing->outputs[0];
    return Edges{emitter.AddConstant(Weight(*output.dtype, *output.shape, compute, {}, cost))};
  }

  const absl::StatusOr<std::vector<Value>> values = LoadAndEvaluate(node.op, weights, output_count);
  if (!values.ok()) return std::nullopt;
  Edges edges;
  for (const Value& value : *values) edges.push_back(emitter.AddConstant(value.tensor()));
  return edges;
}

}  // namespace frieze

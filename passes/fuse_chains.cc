#include "passes/fuse_chains.h"

#include <algorithm>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "ops/binary.h"
#include "ops/fused/chain.h"
#include "ops/fused/sizes.h"
#include "ops/shape_of.h"
#include "passes/rewrite.h"

namespace frieze {
namespace {

// Nodes that will be one Chain, from its last back to its first.
struct Group {
  std::vector<Node> nodes;
  Edges inputs;
};

// For each edge, whether it can change while no input's size does. Those that cannot are computed
// only once, which no chain can better.
std::vector<bool> FindVarying(const Graph& graph) {
  std::vector<bool> varies(graph.edge_count());
  for (const Port& input : graph.inputs()) varies[Index(input.edge)] = true;
  for (const Node& node : graph.nodes()) {
    if (node.op.As<ShapeOf>() || node.op.As<SizeOf>() || node.op.As<Sizes>()) continue;
    const bool any = std::any_of(node.inputs.begin(), node.inputs.end(), [&](Edge input) {
      return input != Edge::kNone && varies[Index(input)];
    });
    for (const Edge output : node.outputs) varies[Index(output)] = any || node.traits.random;
  }
  return varies;
}

// The axes that are not known to be of size 1, counted from the last.
std::optional<uint64_t> LongAxes(const Facts& facts, Edge edge) {
  const std::optional<Dims> shape = facts.shape(edge);
  if (!shape) return std::nullopt;
  uint64_t axes = 0;
  for (const Dim& size : *shape) axes = 2 * axes + (size.constant() != 1);
  return axes;
}

bool IsLink(const Facts& facts, const Node& node) {
  if (!node.traits.pointwise || node.traits.root || node.outputs.size() != 1) return false;
  std::vector<DType> dtypes;
  for (const Edge input : node.inputs) {
    if (input == Edge::kNone || !facts[input].dtype) return false;
    dtypes.push_back(*facts[input].dtype);
  }
  // A power rounds by whether its exponent repeats along a stretch, and chains cut others.
  const auto* binary = node.op.As<Binary>();
  if (binary && binary->fn == BinaryFn::kPow && LongAxes(facts, node.inputs[1]) != 0) return false;
  return facts[node.outputs[0]].dtype && Chain::Takes(node.op, dtypes);
}

// Puts `node` at the head of the group, unless that would grow too large, or would compute each of
// the node's elements many times over.
bool Join(const Facts& facts, const Node& node, Group& group) {
  Edges inputs;
  for (const Edges* edges : {&node.inputs, &std::as_const(group.inputs)}) {
    for (const Edge edge : *edges) {
      if (edge != node.outputs[0] && std::count(inputs.begin(), inputs.end(), edge) == 0) {
        inputs.push_back(edge);
      }
    }
  }
  if (!group.nodes.empty()) {
    const std::optional<uint64_t> axes = LongAxes(facts, node.outputs[0]);
    if (!axes || axes != LongAxes(facts, group.nodes[0].outputs[0]) ||
        std::ssize(inputs) > Chain::kMostInputs || std::ssize(group.nodes) == Chain::kMostLinks) {
      return false;
    }
  }
  group.nodes.push_back(node);
  group.inputs = std::move(inputs);
  return true;
}

// By the edge that each gives.
absl::flat_hash_map<Edge, Group> FindGroups(const Graph& graph, const Facts& facts) {
  const std::vector<bool> varies = FindVarying(graph);
  // For each edge with a reader: the group that has all its readers, or else kNone.
  absl::flat_hash_map<Edge, Edge> read_by;
  for (const Port& output : graph.outputs()) read_by[output.edge] = Edge::kNone;
  absl::flat_hash_map<Edge, Group> groups;
  for (auto node = graph.nodes().rbegin(); node != graph.nodes().rend(); ++node) {
    Edge group = Edge::kNone;
    if (IsLink(facts, *node) && varies[Index(node->outputs[0])]) {
      group = read_by.try_emplace(node->outputs[0], Edge::kNone).first->second;
      if (group == Edge::kNone || !Join(facts, *node, groups[group])) {
        group = node->outputs[0];
        Join(facts, *node, groups[group]);
      }
    }
    for (const Edge input : node->inputs) {
      Edge& reader = read_by.try_emplace(input, group).first->second;
      if (reader != group) reader = Edge::kNone;
    }
  }
  return groups;
}

Edge AddChain(Builder& b, const Group& group) {
  Chain chain;
  Edges values = group.inputs;
  for (auto node = group.nodes.rbegin(); node != group.nodes.rend(); ++node) {
    std::vector<int> operands;
    for (const Edge input : node->inputs) {
      operands.push_back(
          static_cast<int>(std::find(values.begin(), values.end(), input) - values.begin()));
    }
    chain.links.push_back({node->op, std::move(operands), *b.dtype(node->outputs[0])});
    values.push_back(node->outputs[0]);
  }
  Edges inputs = group.inputs;
  for (Edge& input : inputs) input = b.graph().Current(input);
  return b.Add(std::move(chain), inputs);
}

}  // namespace

void FuseChains(Graph& graph, Analysis& analysis) {
  const absl::flat_hash_map<Edge, Group> groups = FindGroups(graph, analysis.facts());
  Rewrite(graph, analysis, [&](Builder& b) -> std::optional<Edges> {
    const auto found = b.output_count() == 1 ? groups.find(b.output(0)) : groups.end();
    if (found == groups.end() || found->second.nodes.size() < 2) return std::nullopt;
    return Edges{AddChain(b, found->second)};
  });
}

}  // namespace frieze

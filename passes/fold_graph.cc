#include "passes/fold_graph.h"

#include <algorithm>

#include "inference/facts.h"
#include "ops/cast.h"
#include "ops/control.h"
#include "ops/reshape.h"
#include "passes/fold.h"

namespace frieze {
namespace {

enum class Reach { kEverything, kBranches };

void Fold(Graph& graph, Reach reach);

bool IsFoldable(const Weight* weight, Reach reach) {
  return weight && (reach == Reach::kEverything || weight->size() <= Facts::kSmall);
}

// For each edge, whether a branch or a loop depends on it.
std::vector<bool> EdgesBeforeBodies(const Graph& graph) {
  std::vector<bool> before(graph.edge_count());
  for (auto node = graph.nodes().rbegin(); node != graph.nodes().rend(); ++node) {
    if (node->bodies.empty() && std::none_of(node->outputs.begin(), node->outputs.end(),
                                             [&](Edge edge) { return before[Index(edge)]; })) {
      continue;
    }
    for (const Edge input : node->inputs) {
      if (input != Edge::kNone) before[Index(input)] = true;
    }
  }
  return before;
}

// The node again, with the constants that it captures inside its bodies, and those folded.
Edges FoldBodies(const Graph& graph, const Node& node, Emitter& emitter, Reach reach) {
  const Loop* loop = node.op.As<Loop>();
  const int first_captured = loop ? Loop::kFirstCarried + loop->carried : 1;
  Edges inputs = node.inputs;
  Bodies bodies;
  for (const auto& original : node.bodies) {
    const auto body = std::make_shared<Graph>(*original);
    for (int i = first_captured; i < std::ssize(inputs) && i <= std::ssize(body->inputs()); ++i) {
      const Weight* weight = graph.weight(node.inputs[i]);
      if (!IsFoldable(weight, reach)) continue;
      const Edge inside =
          Emitter(*body, graph.producer(node.inputs[i])->origin).AddConstant(*weight);
      body->Replace(body->inputs()[i - 1].edge, inside);
      inputs[i] = Edge::kNone;
    }
    body->Tidy();
    Fold(*body, reach);
    bodies.push_back(body);
  }
  return emitter.Add(node.op, inputs, std::ssize(node.outputs), bodies);
}

const Graph* TakenBranch(const Graph& graph, const Node& node) {
  const Weight* selector =
      node.op.As<If>() && !node.inputs.empty() ? graph.weight(node.inputs[0]) : nullptr;
  if (selector == nullptr || !selector->resident() || node.bodies.empty()) return nullptr;
  const absl::StatusOr<int> picked = If::Pick(*selector->resident(), std::ssize(node.bodies));
  const Graph* branch = picked.ok() ? node.bodies[*picked].get() : nullptr;
  const bool fits = branch && branch->inputs().size() + 1 == node.inputs.size() &&
                    branch->outputs().size() == node.outputs.size();
  return fits ? branch : nullptr;
}

void Fold(Graph& graph, Reach reach) {
  const std::vector<bool> matters = EdgesBeforeBodies(graph);
  const auto should_fold = [&](const Node& node) {
    if (reach == Reach::kEverything) return true;
    const auto is_small = [&](Edge e) {
      return e == Edge::kNone || IsFoldable(graph.weight(e), reach);
    };
    const auto is_wanted = [&](Edge e) {
      return Index(e) >= std::ssize(matters) || matters[Index(e)];
    };
    return std::all_of(node.inputs.begin(), node.inputs.end(), is_small) &&
           std::any_of(node.outputs.begin(), node.outputs.end(), is_wanted);
  };

  std::vector<int> pending;
  const auto push_from = [&](int first) {
    for (int node = std::ssize(graph.nodes()) - 1; node >= first; --node) pending.push_back(node);
  };
  push_from(0);
  while (!pending.empty()) {
    const int index = pending.back();
    pending.pop_back();
    const Node node = graph.Refresh(index);
    Emitter emitter(graph, node.origin);
    std::optional<Edges> edges;
    if (const Graph* branch = TakenBranch(graph, node)) {
      const int before = static_cast<int>(graph.nodes().size());
      edges = emitter.Inline(*branch, {node.inputs.begin() + 1, node.inputs.end()});
      push_from(before);
    } else if (!node.bodies.empty()) {
      edges = FoldBodies(graph, node, emitter, reach);
    } else if (should_fold(node)) {
      const bool is_copy =
          node.op.As<Identity>() && node.inputs.size() == 1 && graph.weight(node.inputs[0]);
      // The same weight, so that every reader shares its packing.
      edges = is_copy ? Edges{emitter.AddConstant(*graph.weight(node.inputs[0]))}
                      : FoldNode(graph, node, emitter);
      if (const Weight* like = node.op.As<CastLike>() && node.inputs.size() == 2
                                   ? graph.weight(node.inputs[1])
                                   : nullptr) {
        const Cast cast = {like->dtype(), node.op.As<CastLike>()->narrowing};
        edges = FoldNode(graph, {cast, {node.inputs[0]}, node.outputs, node.origin}, emitter);
      }
    }
    if (!edges) continue;
    graph.Retire(index);
    for (size_t i = 0; i < edges->size(); ++i) {
      if (graph.name((*edges)[i]).empty()) graph.SetName((*edges)[i], graph.name(node.outputs[i]));
      graph.Replace(node.outputs[i], (*edges)[i]);
    }
  }
  graph.Tidy();
}

}  // namespace

void FoldConstants(Graph& graph) { Fold(graph, Reach::kEverything); }

void FoldBranches(Graph& graph) {
  const auto has_bodies = [](const Node& node) { return !node.bodies.empty(); };
  if (std::any_of(graph.nodes().begin(), graph.nodes().end(), has_bodies))
    Fold(graph, Reach::kBranches);
}

}  // namespace frieze

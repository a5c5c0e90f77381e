#include "inference/analysis.h"

#include <algorithm>

#include "inference/explain.h"
#include "inference/solver.h"

namespace frieze {
namespace {

// No rule multiplies an output's sizes, which may each be sound and yet overflow together.
absl::Status CheckOutputSizes(const Facts& facts, const Node& node) {
  for (const Edge output : node.outputs) {
    const std::optional<Dims> dims = output == Edge::kNone ? std::nullopt : facts.shape(output);
    Shape sizes;
    for (size_t i = 0; dims && i < dims->size(); ++i) {
      sizes.push_back(std::max<int64_t>((*dims)[i].constant().value_or(1), 0));
    }
    FRIEZE_TRY(CheckedSize(sizes).status());
  }
  return absl::OkStatus();
}

}  // namespace

Analysis::Analysis(const Graph& graph, Stance stance) : facts_(stance) {
  facts_.Grow(graph.edge_count());
  facts_.DeclareInputs(graph.inputs());
  SolveAll(graph);
}

Analysis::Analysis(const Graph& body, const Facts& outer, const std::vector<Summary>& inputs,
                   const Condition& runs)
    : facts_(Facts::Within(outer)) {
  facts_.Grow(body.edge_count());
  const Condition simple(facts_.knowledge().Simplify(runs.truth()));
  if (Mentions(simple.truth()) == kInputSize) facts_.knowledge().Learn(simple);
  for (size_t i = 0; i < inputs.size(); ++i)
    facts_.DeclareSummary(body.inputs()[i].edge, inputs[i]);
  facts_.unguarded = outer.unguarded || !simple.truth().is_known() ||
                     (Mentions(simple.truth()) & ~kInputSize) != 0;
  facts_.inferred_backwards = outer.inferred_backwards;
  SolveAll(body);
  facts_.inferred_backwards |= facts_.unguarded && !facts_.contract.empty();
  facts_.StopAssuming();  // No guard would test what passes assumed here.
}

Analysis* Analysis::OfBody(const Graph& body) const {
  const auto found = facts_.bodies.find(&body);
  return found == facts_.bodies.end() ? nullptr : found->second.analysis.get();
}

void Analysis::MoveBody(const Graph& body, std::shared_ptr<const Graph> changed) {
  Facts::SolvedBody solved = std::move(facts_.bodies.extract(&body).mapped());
  solved.graph = std::move(changed);
  facts_.bodies[solved.graph.get()] = solved;
}

void Analysis::SolveAll(const Graph& graph) {
  // One sweep carries facts any distance in its direction. A graph that needs more changes of
  // direction than this keeps some unknowns, and the cost stays linear.
  constexpr int kMostSweeps = 9;

  const std::vector<Node>& nodes = graph.nodes();
  std::vector<Progress> progress(nodes.size());
  for (const Node& node : nodes) origins_.push_back(node.origin);

  bool busy = true;
  for (int sweep = 0; sweep < kMostSweeps && busy; ++sweep) {
    busy = false;
    for (size_t step = 0; step < nodes.size(); ++step) {
      const size_t i = sweep % 2 == 0 ? step : nodes.size() - 1 - step;
      if (!IsStale(nodes[i], progress[i])) continue;
      progress[i] = Solve(graph, nodes[i]);
      busy = true;
    }
  }
  for (size_t i = 0; i < nodes.size(); ++i) {
    if (progress[i].unchecked) unchecked_.push_back(nodes[i].origin);
    if (!conflicts_.empty()) continue;
    const absl::Status sizes = CheckOutputSizes(facts_, nodes[i]);
    if (sizes.ok()) continue;
    const auto& origin = nodes[i].origin;
    conflicts_.push_back({origin, Prefixed(sizes, *origin, " cannot make its output: ")});
  }
}

Analysis Analysis::Of(const Graph& graph) {
  Analysis assuming(graph, Stance::kAssuming);
  return assuming.conflicts().empty() ? std::move(assuming) : Analysis(graph, Stance::kStrict);
}

void Analysis::Extend(const Graph& graph, const Node& node) {
  facts_.Grow(graph.edge_count());
  origins_.push_back(node.origin);
  Solve(graph, node);
}

bool Analysis::IsStale(const Node& node, const Progress& progress) const {
  if (progress.failed) return false;
  const auto changed = [&](Edge edge) {
    return edge != Edge::kNone && facts_[edge].changed_at > progress.clock;
  };
  return progress.clock < 0 ||
         (progress.waiting && progress.version != facts_.knowledge().version()) ||
         std::any_of(node.inputs.begin(), node.inputs.end(), changed) ||
         std::any_of(node.outputs.begin(), node.outputs.end(), changed);
}

Analysis::Progress Analysis::Solve(const Graph& graph, const Node& node) {
  if (const Constant* constant = node.op.As<Constant>()) {
    facts_.DeclareWeight(node.outputs[0], constant->weight, node.origin.get());
    return {.clock = INT32_MAX};
  }
  if (node.op.As<Unsupported>()) return {.clock = INT32_MAX, .unchecked = true};

  // Rules need not state things in the order in which they become known, so they run until they
  // add nothing or want for nothing.
  while (true) {
    const int before = facts_.clock();
    Solver solver(facts_, node.op, node.inputs, node.outputs, node.origin.get(), node.bodies);
    solver.Solve();
    if (solver.failed()) {
      // A size that has been blamed once is not news at the next node that it does not suit.
      bool is_new = true;
      const std::vector<int> roots = InputCellsBehind(facts_, solver.culprits());
      for (const int root : roots) is_new &= !blamed_.contains(root);
      blamed_.insert(roots.begin(), roots.end());
      if (is_new) {
        conflicts_.push_back({node.origin, Prefixed(solver.status(), *node.origin, " "),
                              Trace(graph, facts_, solver.culprits())});
      }
      for (const Edge output : node.outputs) facts_.Forget(output);
      return {.failed = true};
    }
    if (solver.waiting() && facts_.clock() != before) continue;
    return {facts_.clock(), facts_.knowledge().version(), solver.waiting(), solver.unchecked()};
  }
}

absl::Status Analysis::status() const {
  if (conflicts_.empty()) return absl::OkStatus();
  std::string message(MessageOf(conflicts_[0].status));
  for (const std::string& note : conflicts_[0].notes) message += Cat("\n  ", note);
  return MakeStatus(CodeOf(conflicts_[0].status), message);
}

}  // namespace frieze

#include "passes/gradient.h"

#include <algorithm>

#include "core/dtypes.h"
#include "inference/analysis.h"
#include "inference/solver.h"
#include "ops/backward.h"
#include "ops/expand.h"
#include "ops/quantize.h"
#include "ops/reshape.h"
#include "ops/shape_of.h"
#include "passes/lower.h"
#include "passes/rewrite.h"
#include "passes/simplify.h"

namespace frieze {
namespace {

struct Watched {
  static constexpr Traits kTraits = {.random = true};
  std::string_view name() const { return "Identity"; }
  void Rules(Solver& s) const {
    s.Equal(s.output(0).dtype(), s.input(0).dtype());
    s.Equal(s.output(0).shape(), s.input(0).shape());
  }
  KernelOr Bind(Binder& /*b*/) const { return Kernel::View(); }
  void Gradient(Backward& g) const { g.Give(0, g.dy()); }
};

bool IsDiscrete(std::optional<DType> dtype) {
  return dtype && (IsInteger(*dtype) || dtype == DType::kBool || dtype == DType::kString);
}

// For each edge, whether it changes smoothly with `wrt`.
std::vector<bool> Varying(const Graph& graph, const Facts& facts, const Edges& wrt) {
  std::vector<bool> varies(graph.edge_count());
  const auto does_vary = [&](Edge edge) { return edge != Edge::kNone && varies[Index(edge)]; };
  for (const Edge edge : wrt) varies[Index(graph.Current(edge))] = true;
  for (const Node& node : graph.nodes()) {
    if (std::none_of(node.inputs.begin(), node.inputs.end(), does_vary)) continue;
    for (const Edge output : node.outputs) varies[Index(output)] = !IsDiscrete(facts[output].dtype);
  }
  return varies;
}

// Its integers stand for floats, so the zero that rounding passes back would be no answer.
absl::Status RefuseQuantising(const Graph& graph, const Facts& facts, const Edges& of,
                              const Edges& wrt) {
  const std::vector<bool> varies = Varying(graph, facts, wrt);
  std::vector<bool> matters(graph.edge_count());
  for (const Edge edge : of) matters[Index(graph.Current(edge))] = true;
  for (auto node = graph.nodes().rbegin(); node != graph.nodes().rend(); ++node) {
    const auto does_matter = [&](Edge edge) { return matters[Index(edge)]; };
    if (std::none_of(node->outputs.begin(), node->outputs.end(), does_matter)) continue;
    if (node->op.As<Quantize>() && varies[Index(node->inputs[0])]) {
      return NotSupported(*node->origin, " has no gradient");
    }
    for (const Edge input : node->inputs) {
      if (input != Edge::kNone) matters[Index(input)] = true;
    }
  }
  return absl::OkStatus();
}

class Differentiation {
 public:
  Differentiation(Graph& graph, Analysis& analysis, const Edges& wrt)
      : graph_(graph),
        analysis_(analysis),
        varies_(Varying(graph, analysis.facts(), wrt)),
        gradients_(graph.edge_count(), Edge::kNone) {}

  void Seed(Edge of, Edge seed) {
    if (!Varies(of)) return;
    const Origin origin = {graph_.name(of), "the gradient's seed"};
    Builder b(graph_, analysis_, {Identity(), {}, {}, std::make_shared<Origin>(origin)});
    if (seed == Edge::kNone) seed = Like({&b, of}, 1);
    Accumulate(b, of, b.Add(Expand(), {seed, b.Add(ShapeOf(), {of})}));
  }

  absl::Status PassBack(const Node& node) {
    Edges dy;
    std::vector<bool> wanted;
    for (const Edge output : node.outputs) dy.push_back(gradient(output));
    for (const Edge input : node.inputs) wanted.push_back(Varies(input));
    if (std::count(dy.begin(), dy.end(), Edge::kNone) == std::ssize(dy) ||
        std::count(wanted.begin(), wanted.end(), true) == 0) {
      return absl::OkStatus();
    }
    Backward g(Builder(graph_, analysis_, node), dy, wanted, Differentiate);
    FRIEZE_TRY(CheckOperands(g));
    node.op.Gradient(g);
    FRIEZE_TRY(Prefixed(g.failure, *node.origin, " has no gradient: "));
    for (int i = 0; i < std::ssize(wanted); ++i) {
      if (!wanted[i]) continue;
      if (!g.given(i)) {
        const std::string& name = graph_.name(node.inputs[i]);
        return NotSupported(*node.origin, " has no gradient",
                            name.empty() ? "" : Cat(" with respect to ", Quoted{name}));
      }
      if (*g.given(i) != Edge::kNone) Accumulate(g, node.inputs[i], *g.given(i));
    }
    return absl::OkStatus();
  }

  Edge gradient(Edge edge) const { return gradients_[Index(edge)]; }

 private:
  bool Varies(Edge edge) const { return edge != Edge::kNone && varies_[Index(edge)]; }

  // Rules count on these.
  absl::Status CheckOperands(const Backward& g) const {
    const Origin& origin = *g.node().origin;
    for (const Edge input : g.inputs()) {
      if (input == Edge::kNone) continue;
      if (!g.rank(input) || !g.dtype(input)) return BlameUnknownRank(g, input);
      if (IsComplex(*g.dtype(input)))
        return NotSupported(origin, " has no gradient: it is complex");
    }
    const bool is_known = g.rank(g.output(0)) || !g.node().bodies.empty();
    return is_known ? absl::OkStatus() : BlameUnknownRank(g, g.output(0));
  }

  // Goes back to where the rank was lost.
  absl::Status BlameUnknownRank(const Builder& b, Edge edge) const {
    const auto is_unknown = [&](Edge each) { return each != Edge::kNone && !b.rank(each); };
    while (const Node* node = graph_.producer(edge)) {
      if (node->op.As<Unsupported>()) {
        return NotSupported(*node->origin, " has no gradient: it is unsupported");
      }
      const auto earlier = std::find_if(node->inputs.begin(), node->inputs.end(), is_unknown);
      if (earlier == node->inputs.end()) {
        if (analysis_.facts()[edge].kind.value_or(ValueKind::kTensor) != ValueKind::kTensor) {
          return NotSupported(*node->origin, " has no gradient: it does not give a tensor");
        }
        return NotSupported(*node->origin, " has no gradient: it does not give a tensor of known ",
                            "rank. It may if the inputs' sizes are fixed");
      }
      edge = *earlier;
    }
    return NotSupported("a gradient needs the shape of input ", Quoted{graph_.name(edge)});
  }

  void Accumulate(Builder& b, Edge edge, Edge term) {
    Edge& sum = gradients_[Index(edge)];
    sum = sum == Edge::kNone ? term : b.Add(Binary{BinaryFn::kAdd}, {sum, term});
  }

  Graph& graph_;
  Analysis& analysis_;
  std::vector<bool> varies_;  // With `wrt`.
  Edges gradients_;
};

}  // namespace

void Watch(Graph& graph, Edge edge) {
  edge = graph.Current(edge);
  const Node* producer = graph.producer(edge);
  if (producer == nullptr || producer->op.As<Watched>()) return;
  const Node node = *producer;
  graph.Retire(static_cast<int>(producer - graph.nodes().data()));
  Emitter emitter(graph, node.origin);
  Edges copies = emitter.Add(node.op, node.inputs, std::ssize(node.outputs), node.bodies);
  for (size_t i = 0; i < copies.size(); ++i) {
    graph.SetName(copies[i], graph.name(node.outputs[i]));
    graph.Replace(node.outputs[i],
                  node.outputs[i] == edge ? emitter.Add(Watched(), {copies[i]}) : copies[i]);
  }
  graph.Tidy();
}

EdgesOr Differentiate(Graph& graph, const Edges& of, const Edges& seeds, const Edges& wrt) {
  graph.Tidy();
  // With no assumptions, since the result is a model, and must take whatever sizes this one does.
  Analysis analysis(graph, Stance::kStrict);
  FRIEZE_TRY(analysis.status());
  Rewrite(graph, analysis, InlineKnownBranch);
  FRIEZE_TRY(RefuseQuantising(graph, analysis.facts(), of, wrt));
  FRIEZE_TRY(Lower(graph, analysis));

  const std::vector<Node> nodes = graph.nodes();
  Differentiation work(graph, analysis, wrt);
  for (size_t i = 0; i < of.size(); ++i) work.Seed(graph.Current(of[i]), seeds[i]);
  for (auto node = nodes.rbegin(); node != nodes.rend(); ++node) FRIEZE_TRY(work.PassBack(*node));
  if (const absl::Status status = analysis.status(); !status.ok()) {
    return Internal("a gradient does not fit: ", MessageOf(status));
  }
  Edges gradients;
  for (const Edge edge : wrt) gradients.push_back(work.gradient(graph.Current(edge)));
  return gradients;
}

void Unwatch(Graph& graph) {
  for (const Node& node : graph.nodes()) {
    if (node.op.As<Watched>()) graph.Replace(node.outputs[0], node.inputs[0]);
  }
  graph.Tidy();
}

}  // namespace frieze

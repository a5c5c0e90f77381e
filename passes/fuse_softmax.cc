#include "passes/fuse_softmax.h"

#include "ops/reduce.h"
#include "ops/softmax.h"
#include "passes/formula.h"
#include "passes/rewrite.h"

namespace frieze {
namespace {

// The axis, if `term` folds `x` along just one, which stays at size 1.
std::optional<int> FoldedAxis(const Builder& b, Formula term, Reducer reducer, Formula x) {
  const auto* op = term.As<Reduce>();
  if (op == nullptr || op->reducer != reducer || !op->keep_dims || term.input(0) != x ||
      !term.input(1) || !x.rank()) {
    return std::nullopt;
  }
  const std::optional<std::vector<int64_t>> axes = b.ints(term.input(1).edge());
  if (!axes || axes->size() != 1) return std::nullopt;
  return WrapAxis(axes->front(), *x.rank());
}

std::optional<Edges> FuseSoftmaxAt(Builder& b) {
  if (!b.node().op.As<Binary>()) return std::nullopt;
  const Formula root(b, b.output(0));
  const bool log = root.Is(BinaryFn::kSub);
  if (!log && !root.Is(BinaryFn::kDiv)) return std::nullopt;
  const Formula sum = log ? root.input(1).Inside(UnaryFn::kLog) : root.input(1);
  const Formula powers = sum.input(0), shifted = powers.Inside(UnaryFn::kExp), x = shifted.input(0);
  if (!shifted.Is(BinaryFn::kSub) || root.input(0) != (log ? shifted : powers)) return std::nullopt;
  const std::optional<int> axis = FoldedAxis(b, sum, Reducer::kSum, powers);
  if (!axis || FoldedAxis(b, shifted.input(1), Reducer::kMax, x) != axis) return std::nullopt;
  return Edges{b.Add(Softmax{.axis = *axis, .log = log}, {x.edge()})};
}

}  // namespace

void FuseSoftmax(Graph& graph, Analysis& analysis) { Rewrite(graph, analysis, FuseSoftmaxAt); }

}  // namespace frieze

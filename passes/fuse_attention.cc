#include "passes/fuse_attention.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <tuple>
#include <utility>

#include "ops/attention_masks.h"
#include "ops/concat.h"
#include "ops/expand.h"
#include "ops/fused/attention.h"
#include "ops/gather.h"
#include "ops/matmul.h"
#include "ops/reduce.h"
#include "ops/reshape.h"
#include "ops/select.h"
#include "ops/shape_of.h"
#include "ops/softmax.h"
#include "passes/formula.h"
#include "passes/rewrite.h"
#include "passes/simplify.h"

namespace frieze {
namespace {

using kernels::ZeroedRows;
using Order = std::vector<int64_t>;

const MatMul* AsBareProduct(Formula term) {
  const auto* op = term.As<MatMul>();
  const bool is_bare = op != nullptr && term.node()->inputs.size() == 2 && !op->transpose_a &&
                       op->activation.kind == kernels::Activation::kNone;
  return is_bare ? op : nullptr;
}

// A transpose of `term`, times a number, with each head repeated `group` times. If the order has an
// axis more than the operand, it is taken at `index` on the last.
struct Source {
  Formula term;
  Order order;
  double scale = 1;
  int64_t group = 1;
  int64_t index = 0;
};

// `of` at one index on one axis, which is dropped.
struct Pick {
  Formula of;
  int64_t axis;
  int64_t index;
};

// A Gather of one index, or a Squeeze of one of the slices that a Split has cut.
std::optional<Pick> AsPick(const Builder& b, Formula term) {
  const auto only = [&](Formula list) -> std::optional<int64_t> {
    const std::optional<Shape> values = b.ints(list.edge());
    return values && values->size() == 1 ? std::optional(values->front()) : std::nullopt;
  };
  const Formula x = term.input(0);
  if (!term.rank() || x.rank() != *term.rank() + 1) return std::nullopt;
  const auto* gather = term.As<Gather>();
  if (gather != nullptr && gather->batch_dims == 0) {
    const std::optional<int64_t> axis = term.input(2) ? only(term.input(2)) : 0;
    const int64_t index = only(term.input(1)).value_or(-1);
    if (!axis || index < 0) return std::nullopt;
    const Pick pick = {x, WrapAxis(*axis, *x.rank()), index};
    return index < (*b.shape(x.edge()))[pick.axis].constant() ? std::optional(pick) : std::nullopt;
  }
  const std::optional<int64_t> listed = term.As<Squeeze>() ? only(term.input(1)) : std::nullopt;
  if (!listed || !x.As<Split>() || !x.input(0).rank()) return std::nullopt;
  const int axis = WrapAxis(*listed, *x.rank());
  const Edges& slices = x.node()->outputs;
  Dims shape = *b.shape(x.input(0).edge());
  const auto is_slice = [&](Edge edge) { return Formula(b, edge).Has(shape); };
  if (!Same(std::exchange(shape[axis], 1), slices.size()) ||
      !std::all_of(slices.begin(), slices.end(), is_slice)) {
    return std::nullopt;
  }
  return Pick{x.input(0), axis, std::find(slices.begin(), slices.end(), x.edge()) - slices.begin()};
}

// If `term` is x with each slice along `axis` repeated, x; and `times` says how often. Exporters
// add an axis of size 1 after that one, expand it, and merge the two.
Formula Unrepeated(const Builder& b, Formula term, int64_t axis, int64_t& times) {
  const Formula wide = term.input(0), narrow = wide.input(0), x = narrow.input(0);
  if (!term.As<Reshape>() || !(wide.As<Expand>() || wide.As<Tile>()) ||
      !(narrow.As<Unsqueeze>() || narrow.As<Reshape>()) || x.rank() != term.rank() ||
      wide.rank() != *term.rank() + 1) {
    return {};
  }
  const Dims widened = *b.shape(wide.edge());
  const int64_t count = widened[axis + 1].constant().value_or(0);
  Dims merged = *b.shape(x.edge()), split = merged;
  merged[axis] *= count;
  split.insert(split.begin() + axis + 1, 1);
  if (count < 1 || !narrow.Has(split) || !term.Has(merged)) return {};
  split[axis + 1] = count;
  if (!Same(split, widened)) return {};
  times = count;
  return x;
}

// Looks back from an operand through what Attention can do as it reads.
Source Trace(const Builder& b, Formula term, bool transposed, bool scales, bool groups) {
  const int rank = *term.rank();
  Source source = {term, Unmoved(rank)};
  if (transposed) std::swap(source.order[rank - 2], source.order[rank - 1]);
  while (true) {
    if (const std::optional<Order> earlier = TransposeOrder(b, source.term.node())) {
      for (int64_t& axis : source.order) axis = (*earlier)[axis];
      source.term = source.term.input(0);
      continue;
    }
    if (const std::optional<Pick> pick = AsPick(b, source.term);
        pick && source.term.rank() == rank) {
      for (int64_t& axis : source.order) axis += axis >= pick->axis;
      source.order.push_back(pick->axis);
      source.index = pick->index;
      source.term = pick->of;
      continue;
    }
    Formula next = scales ? source.term.Unscaled(source.scale) : Formula();
    if (!next && groups && source.group == 1) {
      next = Unrepeated(b, source.term, source.order[rank - 3], source.group);
    }
    if (!next) return source;
    source.term = next;
  }
}

// Something that is added to the scores, or that takes their place where a condition says so.
struct Mask {
  Formula value;
  Formula condition = {};
  bool replaces_if = false;
};

// What a Softmax reads: a product, scaled and then masked in turn.
struct Scores {
  Formula product;
  double scale = 1;
  std::vector<Mask> masks = {};
};

// The value of a constant of one element, which may be infinite; or else 0.
float NumberOrZero(const Builder& b, Formula term) {
  const bool is_known = term.is_constant() && term.is_float();
  const std::optional<Tensor> value = is_known ? b.tensor(term.edge()) : std::nullopt;
  return value && value->size() == 1 ? value->values<float>()[0] : 0;
}

// Which rows `weights` sets to 0, if it is a choice between 0 and a Softmax that nothing else
// reads.
ZeroedRows ZeroedBy(const Builder& b, Formula weights, const std::vector<int>& readers) {
  const auto read = [&](Formula term, int times) {
    return term && readers[Index(term.edge())] == times;
  };
  const Formula test = weights.input(0), softmax = weights.input(2), peak = test.input(0);
  if (!weights.As<Select>() || !read(test, 1) || weights.input(1).number() != 0) {
    return ZeroedRows::kNone;
  }
  if (test.Inside(UnaryFn::kIsNan) == softmax && read(softmax, 2)) return ZeroedRows::kNan;
  const auto* reduce = peak.As<Reduce>();
  const bool is_hidden = test.Is(BinaryFn::kEqual) && read(peak, 1) && read(softmax, 1) &&
                         reduce != nullptr && reduce->reducer == Reducer::kMax &&
                         reduce->keep_dims && b.ints(peak.input(1).edge()) == Shape{-1} &&
                         peak.input(0) == softmax.input(0) &&
                         NumberOrZero(b, test.input(1)) == -std::numeric_limits<float>::infinity();
  return is_hidden ? ZeroedRows::kHidden : ZeroedRows::kNone;
}

// `term` must have `own_readers`, and what it is made of just one.
std::optional<Scores> AsScores(const Builder& b, Formula term, const std::vector<int>& readers,
                               int most_masks, int own_readers = 1) {
  const auto read_once = [&, whole = term](Formula part) {
    return part && readers[Index(part.edge())] == (part == whole ? own_readers : 1);
  };
  if (!read_once(term)) return std::nullopt;
  std::vector<std::pair<Formula, Mask>> readings;
  for (const auto& [rest, value] : term.EitherWay(BinaryFn::kAdd)) {
    readings.emplace_back(rest, Mask{value});
  }
  for (const int side : {1, 2}) {
    if (!term.As<Select>() || NumberOrZero(b, term.input(side)) == 0) continue;
    readings.emplace_back(term.input(3 - side), Mask{term.input(side), term.input(0), side == 1});
  }
  for (const auto& [rest, mask] : readings) {
    std::optional<Scores> scores =
        most_masks > 0 ? AsScores(b, rest, readers, most_masks - 1) : std::nullopt;
    if (!scores) continue;
    scores->masks.push_back(mask);
    return scores;
  }
  double scale = 1;
  while (read_once(term) && !term.As<MatMul>()) term = term.Unscaled(scale);
  if (!read_once(term) || AsBareProduct(term) == nullptr) return std::nullopt;
  return Scores{term, scale};
}

void AddMask(Builder& b, const Mask& mask, FusedAttention& op, Edges& inputs) {
  using enum FusedAttention::Mask;
  const bool is_diagonals = mask.condition.As<Toeplitz>() != nullptr;
  const Edge condition = (is_diagonals ? mask.condition.input(0) : mask.condition).edge();
  op.masks.push_back(is_diagonals ? kDiagonals : mask.condition ? kReplacing : kAdded);
  inputs.push_back(mask.value.edge());
  if (!mask.condition) return;
  Edges choice = {condition, b.AddConstant(ScalarTensor(0.0f)), mask.value.edge()};
  if (mask.replaces_if) std::swap(choice[1], choice[2]);
  inputs.back() = b.Add(Select(), choice);
}

std::optional<Edges> FuseProducts(Builder& b, const std::vector<int>& readers) {
  const Formula root(b, b.output(0));
  const MatMul* second = AsBareProduct(root);
  const int rank = root.rank().value_or(0);
  if (second == nullptr || !root.is_float() || rank < 3) return std::nullopt;

  Formula weights = root.input(0);
  if (weights.rank() != rank || readers[Index(weights.edge())] != 1) return std::nullopt;
  const ZeroedRows zeroed = ZeroedBy(b, weights, readers);
  if (zeroed != ZeroedRows::kNone) weights = weights.input(2);
  const auto* softmax = weights.As<Softmax>();
  if (softmax == nullptr || softmax->log || WrapAxis(softmax->axis, rank) != rank - 1) {
    return std::nullopt;
  }

  const std::optional<Scores> scores =
      AsScores(b, weights.input(0), readers, FusedAttention::kMostMasks,
               zeroed == ZeroedRows::kHidden ? 2 : 1);
  if (!scores) return std::nullopt;
  const Formula queries = scores->product.input(0), keys = scores->product.input(1);
  const Formula values = root.input(1);
  if (queries.rank() != rank || keys.rank() != rank || values.rank() != rank) return std::nullopt;
  const auto trace_both = [&](bool groups) {
    return std::pair(Trace(b, keys, !scores->product.As<MatMul>()->transpose_b, true, groups),
                     Trace(b, values, second->transpose_b, false, groups));
  };
  const Source q = Trace(b, queries, false, true, false);
  auto [k, v] = trace_both(true);
  if (k.group != v.group) std::tie(k, v) = trace_both(false);
  const auto scale = static_cast<float>(scores->scale * q.scale * k.scale);
  // A MatMul packs a constant once, and shares it with the other plan.
  if (k.term.is_constant() || v.term.is_constant() || !std::isnormal(scale)) return std::nullopt;

  FusedAttention op = {.orders = {q.order, k.order, v.order},
                       .output_order = Unmoved(rank),
                       .indices = {q.index, k.index, v.index},
                       .group = k.group,
                       .scale = scale,
                       .zeroed = zeroed};
  Edges inputs = {q.term.edge(), k.term.edge(), v.term.edge()};
  b.SetOrigin(weights.node()->origin);
  for (const Mask& mask : scores->masks) AddMask(b, mask, op, inputs);
  return Edges{b.Add(op, inputs)};
}

std::optional<Edges> AbsorbHeadsTranspose(Builder& b, const std::vector<int>& readers) {
  const Formula attention(b, b.input(0));
  const auto* op = attention.As<FusedAttention>();
  std::optional<Order> order = TransposeOrder(b, &b.node());
  if (op == nullptr || !order || order->back() != std::ssize(*order) - 1 ||
      readers[Index(attention.edge())] != 1) {
    return std::nullopt;
  }
  FusedAttention fused = *op;
  for (int64_t& axis : *order) axis = op->output_order[axis];
  fused.output_order = *order;
  b.SetOrigin(attention.node()->origin);
  return Edges{b.Add(fused, attention.node()->inputs)};
}

bool FollowsProduct(Formula term) {
  constexpr int kMostSteps = 8;
  for (int step = 0; step < kMostSteps && (term.As<Binary>() || term.As<Reshape>()); ++step) {
    term = term.input(0);
  }
  return term.As<MatMul>() != nullptr;
}

// If `term` is scores that were reshaped, masked and reshaped back, the same with the mask reshaped
// instead. Otherwise `term`.
Edge WithMasksReshaped(Builder& b, Formula term, int most_masks) {
  const Formula sum = term.input(0), split = sum.input(0), scores = split.input(0);
  if (most_masks == 0 || !term.As<Reshape>() || !sum.Is(BinaryFn::kAdd) || !split.As<Reshape>() ||
      !FollowsProduct(scores) || !term.rank() || !sum.rank()) {
    return term.edge();
  }
  const Dims shape = *b.shape(sum.edge());
  if (!split.Has(shape) || !scores.Has(*b.shape(term.edge()))) return term.edge();
  const Reshape back = *term.As<Reshape>();
  const std::optional<Shape> fixed = Constants(shape);
  const Edge sizes = fixed ? b.AddInts(*fixed) : b.Add(ShapeOf(), {split.edge()});
  const Edge mask =
      b.Add(back, {b.Add(Expand(), {sum.input(1).edge(), sizes}), term.input(1).edge()});
  return b.Add(Binary{BinaryFn::kAdd}, {WithMasksReshaped(b, scores, most_masks - 1), mask});
}

}  // namespace

void ReshapeMasks(Graph& graph, Analysis& analysis) {
  // A size that was inferred backwards may owe its value to the very Reshapes that would go.
  if (analysis.facts().inferred_backwards) return;
  Rewrite(graph, analysis, [](Builder& b) -> std::optional<Edges> {
    const Formula scores(b, b.input(0));
    if (!b.node().op.As<Softmax>() || !scores.is_float()) return std::nullopt;
    const Edge masked = WithMasksReshaped(b, scores, FusedAttention::kMostMasks);
    return masked == scores.edge() ? std::nullopt
                                   : std::optional(Edges{b.Add(b.node().op, {masked})});
  });
}

void FuseAttention(Graph& graph, Analysis& analysis) {
  RewriteCounting(graph, analysis, [](Builder& b, const std::vector<int>& readers) {
    return b.node().op.As<MatMul>() ? FuseProducts(b, readers) : AbsorbHeadsTranspose(b, readers);
  });
}

}  // namespace frieze

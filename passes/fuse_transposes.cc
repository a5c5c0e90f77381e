#include "passes/fuse_transposes.h"

#include <utility>

#include "ops/compose.h"
#include "ops/concat.h"
#include "ops/gather.h"
#include "ops/matmul.h"
#include "ops/reshape.h"
#include "ops/shape_of.h"
#include "ops/transpose.h"
#include "ops/window.h"
#include "passes/formula.h"
#include "passes/rewrite.h"
#include "passes/simplify.h"

namespace frieze {
namespace {

std::vector<int64_t> LastTwoSwapped(size_t rank) {
  std::vector<int64_t> order = Unmoved(rank);
  std::swap(order[rank - 2], order[rank - 1]);
  return order;
}

bool SwapsLastTwo(const Builder& b, Formula term) {
  const std::optional<std::vector<int64_t>> order = TransposeOrder(b, term.node());
  return order && order->size() >= 2 && *order == LastTwoSwapped(order->size());
}

// [..., R, C] to [B, R, C] to [B, C, R] to [..., C, R].
std::optional<Edges> UnflattenBatch(Builder& b) {
  const Formula swapped(b, b.input(0)), flat = swapped.input(0), x = flat.input(0);
  if (!b.node().op.As<Reshape>() || !flat.As<Reshape>() || !SwapsLastTwo(b, swapped)) {
    return std::nullopt;
  }
  std::optional<Dims> before = b.shape(x.edge());
  const std::optional<Dims> between = b.shape(flat.edge()), after = b.shape(b.output(0));
  if (!before || !between || !after || before->size() < 2 ||
      !Same(std::span(*before).last(2), std::span(*between).last(2))) {
    return std::nullopt;
  }
  std::swap(before->back(), (*before)[before->size() - 2]);
  if (!Same(*before, *after)) return std::nullopt;
  return Edges{b.Add(Transpose{LastTwoSwapped(after->size())}, {x.edge()})};
}

// [N, C, ...] to [N, C, P] to [N, P, C].
std::optional<Edges> UnflattenPixels(Builder& b) {
  const Formula root(b, b.output(0)), flat = root.input(0), x = flat.input(0);
  if (!flat.As<Reshape>() || !SwapsLastTwo(b, root) || flat.rank() != 3) return std::nullopt;
  const std::optional<Dims> before = b.shape(x.edge()), after = b.shape(flat.edge());
  if (!before || !after || before->size() <= 3 ||
      !Same(std::span(*before).first(2), std::span(*after).first(2))) {
    return std::nullopt;
  }
  const Edge moved = Transposed(b, x.edge(), ChannelsLastOrder(*x.rank()));
  const Edge sizes = b.Add(ShapeOf(), {flat.edge()});
  return Edges{b.Add(Reshape(), {moved, b.Add(Gather(), {sizes, b.AddInts({0, 2, 1})})})};
}

// [N, P, C] to [N, C, P] to [N, C, ...], which is the way back.
std::optional<Edges> UnflattenTokens(Builder& b) {
  const Formula swapped(b, b.input(0)), x = swapped.input(0);
  if (!b.node().op.As<Reshape>() || !SwapsLastTwo(b, swapped) || x.rank() != 3) return std::nullopt;
  const std::optional<Dims> before = b.shape(swapped.edge()), after = b.shape(b.output(0));
  if (!before || !after || after->size() <= 3 ||
      !Same(std::span(*before).first(2), std::span(*after).first(2))) {
    return std::nullopt;
  }
  // A listed 0 may stand for P, which is about to move.
  if (Same((*after)[2], (*before)[2])) return std::nullopt;
  const std::vector<int64_t> order = ChannelsLastOrder(static_cast<int>(after->size()));
  // N, P and C, and then the sizes as they were listed.
  const Edge known =
      b.Add(Concat{0}, {b.Add(ShapeOf(), {x.edge()}), CastTo(DType::kInt64, Wire{&b, b.input(1)})});
  std::vector<int64_t> picks = order;
  for (int64_t& pick : picks) pick = pick < 2 ? 2 * pick : 3 + pick;
  const Edge image = b.Add(Reshape(), {x.edge(), b.Add(Gather(), {known, b.AddInts(picks)})});
  return Edges{Untransposed(b, image, order)};
}

// [..., K] to [R, K], times [K, N], perhaps plus [N], to [..., N].
std::optional<Edges> UnflattenProduct(Builder& b, const std::vector<int>& readers) {
  const Formula sum(b, b.input(0));
  const bool has_bias = sum.Is(BinaryFn::kAdd) && sum.input(1).rank() == 1;
  const Formula product = has_bias ? sum.input(0) : sum, flat = product.input(0), x = flat.input(0);
  const auto* op = product.As<MatMul>();
  if (!b.node().op.As<Reshape>() || op == nullptr || op->transpose_a ||
      product.node()->inputs.size() != 2 || product.input(1).rank() != 2 || flat.rank() != 2 ||
      !(flat.As<Reshape>() || flat.As<Flatten>()) || x.rank() < 2 ||
      readers[Index(sum.edge())] != 1 || readers[Index(product.edge())] != 1) {
    return std::nullopt;
  }
  Dims shape = *b.shape(x.edge());
  if (!Same(shape.back(), b.shape(flat.edge())->back())) return std::nullopt;
  shape.back() = b.shape(product.edge())->back();
  if (!Formula(b, b.output(0)).Has(shape) || !Same(shape.back(), b.shape(sum.edge())->back())) {
    return std::nullopt;
  }
  MatMul whole = *op;
  whole.ranks = MatMul::Ranks::kAny;
  b.SetOrigin(product.node()->origin);
  const Edge y = b.Add(whole, {x.edge(), product.input(1).edge()});
  return Edges{has_bias ? b.Add(Binary{BinaryFn::kAdd}, {y, sum.input(1).edge()}) : y};
}

std::optional<Edges> Unflatten(Builder& b) {
  if (b.node().op.As<Transpose>()) return UnflattenPixels(b);
  const std::optional<Edges> edges = UnflattenBatch(b);
  return edges ? edges : UnflattenTokens(b);
}

std::optional<Edges> AbsorbTranspose(Builder& b) {
  const auto* op = b.node().op.As<MatMul>();
  const Formula right(b, b.input(1));
  if (op == nullptr || !SwapsLastTwo(b, right) || right.input(0).is_constant()) return std::nullopt;
  MatMul fused = *op;
  fused.transpose_b = !op->transpose_b;
  Edges inputs = b.inputs();
  inputs[1] = right.input(0).edge();
  return Edges{b.Add(fused, inputs)};
}

}  // namespace

void UnflattenTransposes(Graph& graph, Analysis& analysis) {
  // A size that was inferred backwards may owe its value to the very Reshapes that would go.
  if (analysis.facts().inferred_backwards) return;
  Rewrite(graph, analysis, Unflatten);
  RewriteCounting(graph, analysis, UnflattenProduct);
}

void FuseTransposes(Graph& graph, Analysis& analysis) { Rewrite(graph, analysis, AbsorbTranspose); }

}  // namespace frieze

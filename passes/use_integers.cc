#include "passes/use_integers.h"

#include <algorithm>

#include "ops/expand.h"
#include "ops/gather.h"
#include "ops/integer_product.h"
#include "ops/quantize.h"
#include "ops/reshape.h"
#include "passes/fold.h"
#include "passes/formula.h"
#include "passes/rewrite.h"
#include "passes/simplify.h"

namespace frieze {
namespace {

bool IsFromBytes(const Builder& b, const Formula& x) {
  return x.As<Dequantize>() && x.is_float() && x.input(1).is_float() &&
         IsByte(b.dtype(x.input(0).edge()).value_or(DType::kFloat32));
}

// The form of the builder's node, if it is a product that IntegerProduct can stand for, and the
// axis of its weights that the output's channels come from. `w` moves past a Transpose that is
// absorbed.
std::optional<std::pair<ProductForm, int>> FormOf(const Builder& b, Formula& w) {
  const std::optional<int> rank = w.rank();
  if (!rank || !b.rank(b.input(0)) || b.inputs().size() > kBiasInput + 1) return std::nullopt;
  if (const auto* conv = b.node().op.As<Conv>()) {
    if (!conv->filter.groups || conv->filter.order != ConvFilter::kTapsLast) return std::nullopt;
    return std::pair(*conv, 0);
  }
  const auto* own = b.node().op.As<MatMul>();
  if (own == nullptr || own->transpose_a || rank != 2) return std::nullopt;
  MatMul matmul = *own;
  if (TransposeOrder(b, w.node()) == Shape{1, 0}) {
    matmul.transpose_b = !matmul.transpose_b;
    w = w.input(0);
  }
  return std::pair(matmul, matmul.transpose_b ? 0 : 1);
}

std::optional<Edges> MultiplyBytes(Builder& b) {
  const Formula x(b, b.input(0));
  Formula w(b, b.input(kWeightsInput));
  if (!IsFromBytes(b, x) || !IsSingle(b, x.input(1).edge())) return std::nullopt;
  const auto found = FormOf(b, w);
  if (!found || !IsFromBytes(b, w) || !w.input(0).is_constant()) return std::nullopt;
  const auto& [form, axis] = *found;
  const Shape shape = b.graph().weight(w.input(0).edge())->shape();
  const Granularity granularity = w.As<Dequantize>()->granularity;
  const Edge scales = w.input(1).edge();
  if (!IsSingle(b, scales) && (granularity.block != 0 || b.rank(scales) != 1 ||
                               WrapAxis(granularity.axis, shape.size()) != axis)) {
    return std::nullopt;
  }
  Edges inputs(IntegerProduct::kInputs, Edge::kNone);
  inputs[0] = x.input(0).edge();
  inputs[IntegerProduct::kInputScale] = x.input(1).edge();
  inputs[IntegerProduct::kInputZero] = x.input(2).edge();
  inputs[kWeightsInput] = w.input(0).edge();
  inputs[IntegerProduct::kWeightsZero] = w.input(2).edge();
  inputs[kBiasInput] = b.input(kBiasInput);
  const Edge flat = b.Add(Reshape(), {scales, b.AddInts({-1})});
  inputs[kScaleInput] = b.Add(Expand(), {flat, b.AddInts({shape[axis]})});
  return Edges{IntegerProduct{.form = form, .scaled = true}.AddTo(b, inputs)};
}

std::optional<Edges> GatherBytes(Builder& b) {
  const Formula table(b, b.input(0));
  if (!b.node().op.As<Gather>() || !table.As<Dequantize>() || !table.input(0).is_constant() ||
      !IsSingle(b, table.input(1).edge())) {
    return std::nullopt;
  }
  const Node dequantize = *table.node();
  Edges inputs = b.inputs(), outer = dequantize.inputs;
  inputs[0] = outer[0];
  outer[0] = b.Add(b.node().op, inputs);
  return Edges{b.Add(dequantize.op, outer)};
}

// Lowers each T of constants, and folds all that becomes constant.
template <class T>
void FoldAll(Graph& graph, Analysis& analysis) {
  const int old_edges = graph.edge_count();
  Rewrite(graph, analysis, [&](Builder& b) -> std::optional<Edges> {
    const Op& op = b.node().op;
    if (!op.is_composite()) return FoldNode(b.graph(), b.node(), b);
    const auto is_constant = [&](Edge e) { return e == Edge::kNone || b.graph().weight(e); };
    const bool is_part = b.output_count() > 0 && Index(b.output(0)) >= old_edges;
    if (!is_part &&
        !(op.As<T>() && std::all_of(b.inputs().begin(), b.inputs().end(), is_constant))) {
      return std::nullopt;
    }
    const EdgesOr lowered = op.Lower(b);
    return lowered.ok() ? std::optional(*lowered) : std::nullopt;
  });
}

}  // namespace

absl::Status UseIntegers(Graph& graph, Analysis& analysis) {
  const auto dequantizes = [](const Node& node) { return node.op.As<Dequantize>() != nullptr; };
  if (std::any_of(graph.nodes().begin(), graph.nodes().end(), dequantizes)) {
    FoldAll<Quantize>(graph, analysis);  // A model trained with fake quantisation has these.
    Rewrite(graph, analysis, [](Builder& b) {
      const std::optional<Edges> product = MultiplyBytes(b);
      return product ? product : GatherBytes(b);
    });
    FoldAll<Dequantize>(graph, analysis);
  }
  return RewriteBodies(graph, analysis, UseIntegers);
}

}  // namespace frieze

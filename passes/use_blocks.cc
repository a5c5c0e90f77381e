#include "passes/use_blocks.h"

#include <algorithm>
#include <map>

#include "ops/block_quantized.h"
#include "ops/expand.h"
#include "ops/gather.h"
#include "ops/matmul.h"
#include "ops/quantize.h"
#include "ops/reshape.h"
#include "ops/transpose.h"
#include "passes/fold.h"
#include "passes/formula.h"
#include "passes/rewrite.h"
#include "passes/simplify.h"

namespace frieze {
namespace {

// A Dequantize of constants, from small integers to float32.
struct Quantized {
  Edge values, scales, zeros;
  Shape shape;
  int bits;
  bool is_signed;
  std::optional<int> axis;  // None if one scale serves all.
  int64_t block;
};

std::optional<Quantized> AsQuantized(const Builder& b, const Formula& w) {
  if (!w.As<Dequantize>() || !w.is_float() || !w.input(0).is_constant() ||
      !w.input(1).is_constant() || !w.input(1).is_float() ||
      (w.input(2) && !w.input(2).is_constant())) {
    return std::nullopt;
  }
  const Weight &values = *b.graph().weight(w.input(0).edge()),
               &scales = *b.graph().weight(w.input(1).edge());
  const DType t = values.dtype();
  const int bits = IsByte(t)                                 ? 8
                   : t == DType::kInt4 || t == DType::kUInt4 ? 4
                   : t == DType::kInt2 || t == DType::kUInt2 ? 2
                                                             : 0;
  const Granularity g = w.As<Dequantize>()->granularity;
  const bool is_single = scales.size() == 1;
  if (bits == 0 || values.size() == 0 || values.shape().empty() || (bits == 8 && is_single) ||
      (g.block == 0 && scales.shape().size() > 1)) {
    return std::nullopt;
  }
  return Quantized{
      w.input(0).edge(),
      w.input(1).edge(),
      w.input(2).edge(),
      values.shape(),
      bits,
      t == DType::kInt8 || t == DType::kInt4 || t == DType::kInt2,
      is_single ? std::nullopt : std::optional(WrapAxis(g.axis, values.shape().size())),
      is_single ? 0 : g.block};
}

// The rows of a matrix of small integers as BlockMatMul takes them: unsigned, packed into bytes,
// and filled up to `width` of those.
Weight PackedRows(const Weight& matrix, const Quantized& q, int64_t width) {
  const Shape shape = {matrix.shape()[0], width};
  const int bits = q.bits, flip = q.is_signed ? 1 << (bits - 1) : 0;
  const auto read = [matrix, shape, bits, flip]() -> absl::StatusOr<Tensor> {
    FRIEZE_ASSIGN(const Tensor from, matrix.Load());
    FRIEZE_ASSIGN(Tensor packed, AllocateTensor(DType::kUInt8, shape));
    const int64_t length = from.shape()[1];
    for (int64_t row = 0; row < shape[0]; ++row) {
      const uint8_t* const in = Data<uint8_t>(from) + row * length;
      uint8_t* const out = MutableData<uint8_t>(packed) + row * shape[1];
      std::fill_n(out, shape[1], uint8_t{0});
      for (int64_t i = 0; i < length; ++i) {
        out[i * bits >> 3] |= ((in[i] ^ flip) & ((1 << bits) - 1)) << (i * bits & 7);
      }
    }
    return packed;
  };
  return {DType::kUInt8, shape, read};
}

class BlockRule {
 public:
  std::optional<Edges> operator()(Builder& b) {
    if (b.node().op.As<MatMul>()) return Multiply(b);
    return b.node().op.As<Gather>() ? Pick(b) : std::nullopt;
  }

 private:
  Edge Folded(Builder& b, Op op, Edges inputs) {
    const Edge edge = b.Add(std::move(op), std::move(inputs));
    const Node node = *b.graph().producer(edge);
    return FoldNode(b.graph(), node, b).value_or(Edges{edge})[0];
  }

  // The scales or the zero points, with the rank of the values.
  Edge Aligned(Builder& b, const Quantized& q, Edge part) {
    if (part == Edge::kNone) return part;
    Shape shape(q.shape.size(), 1);
    if (q.axis) shape[*q.axis] = q.shape[*q.axis];
    if (q.block != 0) shape = b.graph().weight(q.scales)->shape();
    return Folded(b, Reshape(), {part, b.AddInts(shape)});
  }

  std::optional<Edges> Pick(Builder& b) {
    const Gather gather = *b.node().op.As<Gather>();
    const std::optional<Quantized> q = AsQuantized(b, Formula(b, b.input(0)));
    const auto axis = b.input(2) == Edge::kNone ? Shape{0} : b.ints(b.input(2));
    if (!q || !axis || gather.batch_dims != 0 || !gather.negative_indices) return std::nullopt;
    const int last = static_cast<int>(q->shape.size()) - 1;
    BlockGather op = {.axis = axis->front(), .block_axis = last, .block = q->axis == last ? 1 : 0};
    if (q->block != 0) op.block_axis = *q->axis, op.block = q->block;
    return Edges{
        b.Add(op, {q->values, b.input(1), Aligned(b, *q, q->scales), Aligned(b, *q, q->zeros)})};
  }

  // The inputs of `op` that are weights; or nothing, if they cannot be made constants.
  Edges WeightsOf(Builder& b, const BlockMatMul& op, const Quantized& q, int column_axis) {
    const NibbleLayout layout = {op.depth, op.columns, op.block, op.bits};
    const auto by_columns = [&](Edge edge) {
      return column_axis == 0 ? edge : Folded(b, Transpose{{1, 0}}, {edge});
    };
    const auto for_each_block = [&](Edge part) {
      const Edge shape = b.AddInts({op.columns, layout.blocks()});
      return Folded(b, Expand(), {by_columns(Aligned(b, q, part)), shape});
    };
    Edges inputs(BlockMatMul::kInputs, Edge::kNone);
    const auto pack = [&](int input, Edge rows, int64_t width) {
      const Weight* weight = b.graph().weight(rows);
      if (weight) inputs[input] = b.AddConstant(PackedRows(*weight, q, width));
      return weight != nullptr;
    };
    inputs[BlockMatMul::kScales] = for_each_block(q.scales);
    if (!pack(kWeightsInput, by_columns(q.values), layout.column_bytes())) return {};
    if (q.zeros != Edge::kNone) {
      const int64_t width = layout.column_zero_bytes();
      if (!pack(BlockMatMul::kZeros, for_each_block(q.zeros), width)) return {};
    } else if (!q.is_signed) {
      const Edge zero = b.AddConstant(ScalarTensor(uint8_t{0}));
      inputs[BlockMatMul::kZeros] =
          Folded(b, Expand(), {zero, b.AddInts({op.columns, layout.column_zero_bytes()})});
    }
    return inputs;
  }

  std::optional<Edges> Multiply(Builder& b) {
    const MatMul matmul = *b.node().op.As<MatMul>();
    Formula w(b, b.input(kWeightsInput));
    const bool is_turned = TransposeOrder(b, w.node()) == Shape{1, 0};
    if (is_turned) w = w.input(0);
    const std::optional<Quantized> q = AsQuantized(b, w);
    if (!q || q->shape.size() != 2 || matmul.transpose_a || b.inputs().size() > 2 ||
        !b.rank(b.input(0))) {
      return std::nullopt;
    }
    const int column_axis = is_turned == matmul.transpose_b ? 1 : 0;
    const int64_t depth = q->shape[1 - column_axis], columns = q->shape[column_axis];
    const bool fits = q->block == 0 ? q->bits < 8 && q->axis.value_or(column_axis) == column_axis
                                    : q->block % kLeastBlock == 0 && q->axis != column_axis;
    if (!fits || std::max(depth, columns) > INT32_MAX / 2) return std::nullopt;
    const int64_t whole = RoundUp(depth, 2 * kLeastBlock);
    const BlockMatMul op = {depth, columns, q->block == 0 ? whole : std::min(q->block, whole),
                            q->bits};
    const auto [known, is_new] = weights_.try_emplace({w.edge(), column_axis});
    if (is_new) known->second = WeightsOf(b, op, *q, column_axis);
    Edges inputs = known->second;
    if (inputs.empty()) return std::nullopt;
    inputs[0] = b.input(0);
    return Edges{b.Add(op, inputs)};
  }

  std::map<std::pair<Edge, int>, Edges> weights_;  // So that products which share some still do.
};

}  // namespace

absl::Status UseBlocks(Graph& graph, Analysis& analysis) {
  const auto dequantizes = [](const Node& node) { return node.op.As<Dequantize>() != nullptr; };
  if (std::any_of(graph.nodes().begin(), graph.nodes().end(), dequantizes)) {
    BlockRule rule;
    Rewrite(graph, analysis, [&](Builder& b) { return rule(b); });
  }
  return RewriteBodies(graph, analysis, UseBlocks);
}

}  // namespace frieze

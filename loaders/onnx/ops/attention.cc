#include "ops/attention.h"

#include "core/graph.h"
#include "loaders/onnx/entries.h"
#include "ops/attention_masks.h"
#include "ops/concat.h"
#include "ops/grouped_matmul.h"
#include "ops/linear_attention.h"
#include "ops/norms.h"
#include "ops/rotary_embedding.h"

namespace frieze::onnx {
namespace {

std::optional<double> ReadScale(NodeReader& node) {
  return node.Has("scale") ? std::optional<double>(node.Float("scale")) : std::nullopt;
}

// Scores are already in float32 or better, unless the node asks for another dtype.
Wire AtSoftmaxPrecision(NodeReader& node, Wire scores) {
  const std::optional<DType> dtype = node.TypeIfAny("softmax_precision");
  return dtype ? CastTo(*dtype, scores) : scores;
}

absl::StatusOr<Diagonals> ReadDiagonals(NodeReader& node) {
  const int64_t left = node.Int("left_window_size", -1), right = node.Int("right_window_size", -1);
  if (left < -1 || right < -1) {
    return node.Invalid("needs window sizes of -1 or more, but has ", left, " and ", right);
  }
  Diagonals seen;
  if (left >= 0) seen.before = left;
  if (right >= 0) seen.after = right;
  if (node.Bool("is_causal", false)) seen.after = 0;
  return seen;
}

absl::Status LoadAttention(NodeReader& node) {
  const Edge mask = node.input(3), past_k = node.input(4), past_v = node.input(5);
  const Wire lengths = {&node, node.input(6)};
  const bool has_past = node.has_input(4), has_lengths = node.has_input(6);
  if (has_past != node.has_input(5)) return node.Invalid("has only one of past keys and values");
  if (has_past && has_lengths) return node.Invalid("has both a past and nonpad_kv_seqlen");
  const int64_t shown = node.Int("qk_matmul_output_mode", 0);
  if (shown < 0 || shown > 3) {
    return node.Invalid("needs a qk_matmul_output_mode from 0 to 3, but has ", shown);
  }
  FRIEZE_ASSIGN(const Diagonals seen, ReadDiagonals(node));

  const auto heads = [&](int input, std::string_view count, Edge past) {
    const SplitHeads split = {node.Has(count) ? std::optional(node.Int(count)) : std::nullopt};
    const Edge fresh = node.Add(split, {node.input(input)});
    return Wire{&node, past == Edge::kNone ? fresh : node.Add(Concat{2}, {past, fresh})};
  };
  const Wire q = heads(0, "q_num_heads", Edge::kNone);
  const Wire k = heads(1, "kv_num_heads", past_k), v = heads(2, "kv_num_heads", past_v);
  const Edge start = has_past      ? AxisSize({&node, past_k}, 2).edge
                     : has_lengths ? (lengths - AxisSize(q, 2)).edge
                                   : node.AddInt(0);

  const Wire products = Scores(q, k, ReadScale(node));
  const Wire capped = Capped(products, node.Float("softcap", 0));
  Wire masked = node.opset() >= 24 ? MaskedUpTo(capped, mask, k) : Masked(capped, mask);
  if (has_lengths) masked = Masked(masked, FirstKeys(k, lengths));
  masked = Masked(masked, seen.Of(q, k, start));
  const Wire weights = CastAs(masked, WeightsOrZeros(AtSoftmaxPrecision(node, masked)));
  const Edge y = node.Add(JoinHeads(), {Mixed(weights, v), node.input(0)});
  const Wire stages[] = {products, capped, masked, weights};
  const Wire input = {&node, node.input(0)};
  return node.Return({CastAs(input, y), k, v, CastAs(input, stages[shown])});
}

// `x` after the graph in this attribute, if there is one.
absl::StatusOr<Wire> Modified(NodeReader& node, std::string_view name, Wire x) {
  if (!node.Has(name)) return x;
  FRIEZE_ASSIGN(const Graph body, node.GraphOf(name));
  Edges inputs = node.captured();
  inputs.insert(inputs.begin(), x);
  if (body.inputs().size() != inputs.size() || body.outputs().size() != 1) {
    return node.Invalid("needs a ", name, " with one input and one output");
  }
  return Wire{&node, node.Inline(body, inputs)[0]};
}

absl::Status LoadFlexAttention(NodeReader& node) {
  const Wire q = {&node, node.input(0)};
  const Wire products = AtSoftmaxPrecision(node, Scores(q, node.input(1), ReadScale(node)));
  FRIEZE_ASSIGN(const Wire scores, Modified(node, "score_mod", products));
  FRIEZE_ASSIGN(const Wire weights, Modified(node, "prob_mod", Weights(scores)));
  return node.Return(CastAs(q, Mixed(weights, node.input(2))));
}

absl::Status LoadRotaryEmbedding(NodeReader& node) {
  return node.Emit(RotaryEmbedding{.interleaved = node.Bool("interleaved", false),
                                   .heads = node.Int("num_heads", 0),
                                   .width = node.Int("rotary_embedding_dim", 0)},
                   {node.input(0), node.input(1), node.input(2), node.input(3)});
}

absl::Status LoadLinearAttention(NodeReader& node) {
  using enum LinearAttention::Input;
  const auto [decays, has_rate] =
      node.Choice<std::pair<bool, bool>>("update_rule",
                                         {{"linear", {false, false}},
                                          {"gated", {true, false}},
                                          {"delta", {false, true}},
                                          {"gated_delta", {true, true}}},
                                         "gated_delta");
  if (decays != node.has_input(kDecay) || has_rate != node.has_input(kRate)) {
    return node.Invalid("needs ", decays ? "a" : "no", " decay and ", has_rate ? "a" : "no",
                        " beta for its update_rule");
  }
  LinearAttention op = {.query_heads = node.Int("q_num_heads"),
                        .key_heads = node.Int("kv_num_heads"),
                        .value_heads = node.Int("v_num_heads", 0)};
  if (op.value_heads == 0) op.value_heads = op.key_heads;
  if (const float scale = node.Float("scale", 0); scale != 0) op.scale = scale;
  Edges inputs;
  for (int i = 0; i <= kRate; ++i) inputs.push_back(node.input(i));
  return node.Emit(op, inputs, node.uses_output(2) ? 3 : 2);
}

absl::Status LoadCausalConv(NodeReader& node) {
  const bool silu =
      node.Choice<bool>("activation", {{"none", false}, {"silu", true}, {"swish", true}}, "none");
  return node.Emit(CausalConv{.dilation = node.Int("dilation", 1), .silu = silu},
                   {node.input(0), node.input(1), node.input(2), node.input(3)}, 2);
}

absl::Status LoadGroupedMatMul(NodeReader& node) {
  return node.Emit(GroupedMatMul{.transpose_b = node.Bool("transB", false)},
                   {node.input(0), node.input(1), node.input(2), node.input(3)});
}

}  // namespace

Entries AttentionEntries() {
  return {
      {"Attention", LoadAttention},
      {"CausalConvWithState", LoadCausalConv},
      {"FlexAttention", LoadFlexAttention, "ai.onnx.preview"},
      {"GroupedMatMul", LoadGroupedMatMul},
      {"LinearAttention", LoadLinearAttention},
      {"RotaryEmbedding", LoadRotaryEmbedding},
  };
}

}  // namespace frieze::onnx

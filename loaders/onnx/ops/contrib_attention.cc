// The attention ops of com.microsoft. Where their documents are silent, they do as ONNX Runtime
// does on a CPU.

#include <array>
#include <limits>

#include "loaders/onnx/dequantized.h"
#include "loaders/onnx/entries.h"
#include "ops/attention.h"
#include "ops/attention_masks.h"
#include "ops/checks.h"
#include "ops/concat.h"
#include "ops/gather.h"
#include "ops/generate.h"
#include "ops/layer_norm.h"
#include "ops/matmul.h"
#include "ops/norms.h"
#include "ops/reshape.h"
#include "ops/rotary_embedding.h"
#include "ops/slice.h"
#include "ops/transpose.h"

namespace frieze::onnx {
namespace {

struct Heads {
  Wire q, k, v;
};

absl::StatusOr<int64_t> ReadHeads(NodeReader& node, std::string_view name = "num_heads") {
  const int64_t heads = node.Int(name);
  if (heads >= 1 && heads <= INT32_MAX) return heads;
  return node.Invalid("needs ", name, " from 1 to ", INT32_MAX, ", but has ", heads);
}

std::optional<double> NonZeroScale(NodeReader& node) {
  const float scale = node.Float("scale", 0);
  return scale != 0 ? std::optional<double>(scale) : std::nullopt;
}

Wire Reshaped(Wire x, const Shape& sizes) {
  return {x.emitter, x.emitter->Add(Reshape{.zero_copies = true}, {x, x.emitter->AddInts(sizes)})};
}

Wire Picked(Wire x, int64_t index, int64_t axis) {
  Emitter& e = *x.emitter;
  return {&e, e.Add(Gather(), {x, e.AddInt(index), e.AddInt(axis)})};
}

Wire InHeads(NodeReader& node, Edge x, int64_t heads, Edge bias = Edge::kNone) {
  return {&node, node.Add(SplitHeads{heads}, {x, bias})};
}

Edge Attended(const Heads& x, Wire weights) {
  return CastAs(x.q, weights.emitter->Add(JoinHeads(), {Mixed(weights, x.v)}));
}

// The scores of Attention and MultiHeadAttention. Padding is only outweighed, but the future is
// hidden. `start` is the number of keys before the first query.
Wire MaskedScores(NodeReader& node, const Heads& x, Edge padding, Edge bias, Edge start) {
  Wire scores = Masked(Scores(x.q, x.k, NonZeroScale(node)), bias);
  if (padding != Edge::kNone) {
    const Wire seen = {&node, node.Add(PaddingMask(), {padding, x.q, x.k})};
    scores = Masked(scores, Where(seen, Like(scores, 0), node.Float("mask_filter_value", -10000)));
  }
  if (!node.Bool("unidirectional", false)) return scores;
  return Masked(scores, Diagonals{.after = 0}.Of(x.q, x.k, start),
                {.hidden = std::numeric_limits<float>::lowest()});
}

// Queries, keys and values that lie side by side in [batch, length, all].
absl::StatusOr<Heads> Unpacked(NodeReader& node, Wire packed) {
  FRIEZE_ASSIGN(const int64_t heads, ReadHeads(node));
  packed.edge = node.Add(EnsureShape{{-1, -1, -1}}, {packed});
  const Shape sizes = node.Ints("qkv_hidden_sizes", {});
  if (sizes.empty()) {
    const Wire all = {
        &node, Transposed(node, Reshaped(packed, {0, 0, 3, heads, -1}), Shape{2, 0, 3, 1, 4})};
    return Heads{Picked(all, 0, 0), Picked(all, 1, 0), Picked(all, 2, 0)};
  }
  if (sizes.size() != 3) return node.Invalid("needs three qkv_hidden_sizes, but has ", sizes);
  const Edges parts = node.Add(Split{.axis = 2}, {packed, node.AddInts(sizes)}, 3);
  return Heads{InHeads(node, parts[0], heads), InHeads(node, parts[1], heads),
               InHeads(node, parts[2], heads)};
}

// Turns halves as GPT-NeoX does: pair i of `width` elements by position * 10000^(-2i / width).
void TurnByPosition(NodeReader& node, Heads& x, Wire start) {
  const int64_t listed = node.Int("rotary_embedding_dim", 0);
  const Wire width = listed != 0 ? Wire{&node, node.AddInt(listed)} : AxisSize(x.q, 3);
  const auto real = [](Wire count) { return CastTo(DType::kFloat32, count); };
  const Wire twice = {&node, node.Add(Range(), {node.AddInt(0), width, node.AddInt(2)})};
  const Wire angles = Reshaped(real(start + AxisPositions(x.q, 2)), {1, -1, 1}) /
                      Pow(10000, real(twice) / real(width));
  const Wire cos = Apply(UnaryFn::kCos, angles), sin = Apply(UnaryFn::kSin, angles);
  for (Wire* each : {&x.q, &x.k}) {
    each->edge = node.Add(RotaryEmbedding{.width = listed}, {*each, cos, sin});
  }
}

// What follows the projection in Attention. A cache is [2, batch, heads, length, depth].
absl::Status LoadSelfAttention(NodeReader& node, Wire packed, Edge padding, Edge past, Edge bias) {
  if (node.Bool("past_present_share_buffer", false)) return node.Lacks("past_present_share_buffer");
  FRIEZE_ASSIGN(Heads x, Unpacked(node, packed));
  const Wire start = past == Edge::kNone ? Wire{&node, node.AddInt(0)} : AxisSize({&node, past}, 3);
  if (node.Bool("do_rotary", false)) TurnByPosition(node, x, start);
  const auto layer = [&](Edge each) { return node.Add(Unsqueeze(), {each, node.AddInt(0)}); };
  Wire present = {&node, node.Add(Concat{0}, {layer(x.k), layer(x.v)})};
  if (past != Edge::kNone) {
    present.edge = node.Add(Concat{3}, {past, present});
    x.k = Picked(present, 0, 0);
    x.v = Picked(present, 1, 0);
  }
  return node.Return({Attended(x, Weights(MaskedScores(node, x, padding, bias, start))), present});
}

absl::Status LoadContribAttention(NodeReader& node) {
  node.input(6);  // The length of a shared buffer.
  const Edge packed = node.Add(MatMul{.ranks = MatMul::Ranks::kRightMatrix},
                               {node.input(0), node.input(1), node.input(2)});
  return LoadSelfAttention(node, {&node, packed}, node.input(3), node.input(4), node.input(5));
}

absl::Status LoadQuantizedAttention(NodeReader& node) {
  const Wire bias = {&node, node.input(2)};
  const Wire product = ScaledProduct(node, {node.input(0), node.input(3), node.input(6)},
                                     {node.input(1), node.input(4), node.input(7)});
  return LoadSelfAttention(node, CastAs(bias, product) + bias, node.input(5), node.input(8),
                           Edge::kNone);
}

absl::Status LoadMultiHeadAttention(NodeReader& node) {
  node.input(9);
  if (node.has_input(8) || node.has_input(9)) return node.Lacks("a shared buffer for its cache");
  if (node.has_input(6) != node.has_input(7)) {
    return node.Invalid("has only one of past keys and values");
  }
  FRIEZE_ASSIGN(const int64_t heads, ReadHeads(node));
  std::array<Edge, 3> inputs = {node.input(0), node.input(1), node.input(2)};
  if (!node.has_input(2)) {
    // The last input is then [batch, length, heads, 2 or 3, depth], and holds those after it.
    const int first = node.has_input(1) ? 1 : 0;
    const Wire packed = {&node,
                         node.Add(EnsureShape{{-1, -1, heads, 3 - first, -1}}, {inputs[first]})};
    for (int i = first; i < 3; ++i) inputs[i] = Reshaped(Picked(packed, i - first, 3), {0, 0, -1});
  }
  std::array<Edge, 3> biases = {Edge::kNone, Edge::kNone, Edge::kNone};
  if (node.has_input(3)) {
    const Wire size = AxisSize({&node, inputs[0]}, 2);
    const Edge bounds[] = {node.AddInts({0}), size, size * 2, node.AddInts({INT64_MAX})};
    for (int i = 0; i < 3; ++i) {
      biases[i] = node.Add(Slice(), {node.input(3), bounds[i], bounds[i + 1]});
    }
  }
  const auto split = [&](int i) { return InHeads(node, inputs[i], heads, biases[i]); };
  Heads x = {split(0), split(1), split(2)};
  Edge start = node.AddInt(0);
  if (node.has_input(6)) {
    start = AxisSize({&node, node.input(6)}, 2);
    x.k.edge = node.Add(Concat{2}, {node.input(6), x.k});
    x.v.edge = node.Add(Concat{2}, {node.input(7), x.v});
  }
  // A lone query comes after every key, even those that are not given as a past.
  start = Where(Equal(AxisSize(x.q, 2), 1), AxisSize(x.k, 2), Wire{&node, start});
  const Wire scores = MaskedScores(node, x, node.input(4), node.input(5), start);
  return node.Return({Attended(x, Weights(scores)), x.k, x.v, CastAs(x.q, scores)});
}

// The inputs of GroupQueryAttention after its queries, keys and values.
enum GroupedInput : uint8_t {
  kPastKeys = 3,
  kPastValues,
  kLastKeys,  // For each sequence, its total length less one.
  kTotalLength,
  kCosines,
  kSines,
  kPositions,
  kBias,
  kSinks,
  kKeyScale,
  kValueScale,
  kQueryNorm,
  kKeyNorm,
  kQueryLengths,
};

absl::StatusOr<Heads> GroupedHeads(NodeReader& node) {
  FRIEZE_ASSIGN(const int64_t heads, ReadHeads(node));
  FRIEZE_ASSIGN(const int64_t groups, ReadHeads(node, "kv_num_heads"));
  if (node.has_input(1) || node.has_input(2)) {
    return Heads{InHeads(node, node.input(0), heads), InHeads(node, node.input(1), groups),
                 InHeads(node, node.input(2), groups)};
  }
  const Wire all = InHeads(node, node.input(0), heads + 2 * groups);
  const Edges parts = node.Add(Split{.axis = 1}, {all, node.AddInts({heads, groups, groups})}, 3);
  return Heads{{&node, parts[0]}, {&node, parts[1]}, {&node, parts[2]}};
}

Wire Positions(NodeReader& node, Wire x, Wire start) {
  if (!node.has_input(kPositions)) return Reshaped(start, {-1, 1}) + AxisPositions(x, 2);
  // A first prompt counts on from the first position that is listed.
  const Wire listed = {&node, node.input(kPositions)};
  if (node.has_input(kQueryLengths)) return listed;
  const Wire total = CastTo(DType::kInt64, {&node, node.input(kTotalLength)});
  return Where(Equal(total, AxisSize(x, 2)),
               Picked(Reshaped(listed, {-1}), 0, 0) + AxisPositions(x, 2), listed);
}

// Normalises and turns queries or keys, if the node says so.
void Prepare(NodeReader& node, Wire& x, Edge norm, std::string_view epsilon, Wire start) {
  if (norm != Edge::kNone) {
    const float either = node.Float("qk_norm_epsilon", 1e-6f);
    x.edge = node.Add(LayerNorm{.epsilon = node.Float(epsilon, either), .rms = true}, {x, norm});
  }
  if (!node.Bool("do_rotary", false)) return;
  const Edge positions = Positions(node, x, start);
  x.edge = node.Add(RotaryEmbedding{.interleaved = node.Bool("rotary_interleaved", false)},
                    {x, node.input(kCosines), node.input(kSines), positions});
}

absl::Status LoadGroupQueryAttention(NodeReader& node) {
  node.input(kQueryLengths);
  if (node.Bool("sliding_window_cache", false)) return node.Lacks("sliding_window_cache");
  if (node.has_input(kKeyScale) || node.has_input(kValueScale)) {
    return node.Lacks("a quantised cache");
  }
  if (!node.has_input(kLastKeys) || !node.has_input(kTotalLength)) {
    return node.Invalid("needs seqlens_k and total_sequence_length");
  }
  const bool is_causal = node.Bool("causal", true);
  const int64_t window = node.Int("local_window_size", -1);
  if (window != -1 && (window < 1 || !is_causal)) {
    return node.Invalid("cannot have a local_window_size of ", window);
  }
  FRIEZE_ASSIGN(Heads x, GroupedHeads(node));

  const auto listed = [&](int input) {
    return Reshaped(CastTo(DType::kInt64, {&node, node.input(input)}), {-1});
  };
  // A first prompt may be padded on the right, and so be longer than a sequence.
  const Wire lengths = listed(kLastKeys) + 1;
  const auto start_of = [&](Wire fresh) {
    const Wire added = node.has_input(kQueryLengths) ? listed(kQueryLengths) : AxisSize(fresh, 2);
    return lengths - Min(added, Max(lengths, 0));
  };
  const Wire start = start_of(x.q), first_fresh = start_of(x.k);
  Prepare(node, x.q, node.input(kQueryNorm), "q_norm_epsilon", start);
  Prepare(node, x.k, node.input(kKeyNorm), "k_norm_epsilon", first_fresh);
  const Edge total = node.input(kTotalLength);
  x.k.edge = node.Add(ExtendCache(), {x.k, node.input(kPastKeys), first_fresh, total});
  x.v.edge = node.Add(ExtendCache(), {x.v, node.input(kPastValues), first_fresh, total});

  Wire scores = Capped(Scores(x.q, x.k, NonZeroScale(node)), node.Float("softcap", 0));
  scores = Masked(MaskedUpTo(scores, node.input(kBias), x.k), FirstKeys(x.k, lengths));
  if (is_causal) {
    const Diagonals seen = {window > 0 ? std::optional(window - 1) : std::nullopt, 0};
    scores = Masked(scores, seen.Of(x.q, x.k, start));
  }
  const Wire weights = node.has_input(kSinks) ? WeightsBeside(scores, node.input(kSinks))
                       : node.Int("smooth_softmax", 0) == 1 ? WeightsBeside(scores, node.AddInt(0))
                                                            : WeightsOrZeros(scores);
  return node.Return({Attended(x, weights), x.k, x.v});
}

absl::Status LoadContribRotaryEmbedding(NodeReader& node) {
  if (node.Bool("is_packed_batching", false)) return node.Lacks("is_packed_batching");
  if (node.Float("scale", 1) != 1) return node.Lacks("scale");
  if (!node.has_input(1)) return node.Invalid("has no position_ids");
  return node.Emit(RotaryEmbedding{.interleaved = node.Bool("interleaved", false),
                                   .heads = node.Int("num_heads", 0),
                                   .width = node.Int("rotary_embedding_dim", 0)},
                   {node.input(0), node.input(2), node.input(3), node.input(1)});
}

}  // namespace

Entries ContribAttentionEntries() {
  return {
      {"Attention", LoadContribAttention, kMicrosoft},
      {"GroupQueryAttention", LoadGroupQueryAttention, kMicrosoft},
      {"MultiHeadAttention", LoadMultiHeadAttention, kMicrosoft},
      {"QAttention", LoadQuantizedAttention, kMicrosoft},
      {"RotaryEmbedding", LoadContribRotaryEmbedding, kMicrosoft},
  };
}

}  // namespace frieze::onnx

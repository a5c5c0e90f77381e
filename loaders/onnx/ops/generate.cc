#include "ops/generate.h"

#include <bit>

#include "core/tensors.h"
#include "loaders/onnx/entries.h"
#include "ops/compose.h"
#include "ops/expand.h"
#include "ops/gather.h"
#include "ops/random.h"
#include "ops/shape_of.h"

namespace frieze::onnx {
namespace {

absl::Status LoadExpand(NodeReader& node) {
  return node.Emit(Expand{.two_way = true}, {node.input(0), node.input(1)});
}

absl::Status LoadTile(NodeReader& node) {
  if (node.opset() >= 6 || !node.has_input(2)) {
    return node.Emit(Tile{}, {node.input(0), node.input(1)});
  }
  // At first it took one count and one axis, in the dtype of the data.
  const auto whole = [&](int i) { return CastTo(DType::kInt64, {&node, node.input(i)}); };
  const Edge rank = node.Add(SizeOf{}, {node.Add(ShapeOf{}, {node.input(0)})});
  const Wire axes = {&node, node.Add(Range{}, {node.AddInt(0), rank, node.AddInt(1)})};
  const Wire axis = {&node, node.Add(Gather{.negative_indices = true}, {axes, whole(2)})};
  return node.Emit(Tile{}, {node.input(0), Where(Equal(axes, axis), whole(1), 1)});
}

absl::Status LoadConstantOfShape(NodeReader& node) {
  const Tensor value = node.Has("value") ? node.TensorOf("value") : ScalarTensor(0.0F);
  if (value.size() != 1) return node.Invalid("needs one value, but has ", value.size());
  return node.Emit(Expand{}, {node.AddConstant(Reshaped(value, {})), node.input(0)});
}

absl::Status LoadRange(NodeReader& node) {
  if (node.Type("stash_type", DType::kFloat32) != DType::kFloat32) {
    return node.Lacks("a stash_type other than float32");
  }
  return node.Emit(Range{}, {node.input(0), node.input(1), node.input(2)});
}

absl::Status LoadEyeLike(NodeReader& node) {
  return node.Emit(EyeLike{.diagonal = node.Int("k", 0), .dtype = node.TypeIfAny("dtype")},
                   {node.input(0)});
}

// A stream for as many samples as the product of the `factors`.
Edges AddStream(NodeReader& node, Edges factors) {
  NextStream op;
  // The second seed keeps a seed of 0 from meaning none.
  if (node.Has("seed")) op = {.seed = std::bit_cast<uint32_t>(node.Float("seed")), .seed2 = 1};
  return node.Add(op, std::move(factors), 2);
}

// Samples in the shape of `like`, if that is present, and by default of its dtype.
Wire AddSamples(NodeReader& node, const Random& op, Edge like) {
  const Edge shape =
      like == Edge::kNone ? node.AddInts(node.Ints("shape")) : node.Add(ShapeOf{}, {like});
  const Edges stream = AddStream(node, {shape});
  return {&node,
          node.Add(op, {shape, stream[0], stream[1], Edge::kNone, op.dtype ? Edge::kNone : like})};
}

template <bool kLike>
Wire AddSamples(NodeReader& node, Distribution distribution) {
  if (kLike) return AddSamples(node, {distribution, node.TypeIfAny("dtype")}, node.input(0));
  return AddSamples(node, {distribution, node.Type("dtype", DType::kFloat32)}, Edge::kNone);
}

template <bool kLike>
absl::Status LoadRandomUniform(NodeReader& node) {
  const double low = node.Float("low", 0.0F), high = node.Float("high", 1.0F);
  return node.Return(AddSamples<kLike>(node, Distribution::kUniform) * (high - low) + low);
}

template <bool kLike>
absl::Status LoadRandomNormal(NodeReader& node) {
  const double mean = node.Float("mean", 0.0F), scale = node.Float("scale", 1.0F);
  return node.Return(AddSamples<kLike>(node, Distribution::kNormal) * scale + mean);
}

absl::Status LoadBernoulli(NodeReader& node) {
  const Wire chance = CastTo(DType::kFloat64, {&node, node.input(0)});
  const Wire hit = AddSamples(node, {Distribution::kUniform, DType::kFloat64}, chance) < chance;
  if (node.Has("dtype")) return node.Return(CastTo(node.Type("dtype"), hit));
  return node.Emit(CastLike{}, {hit, node.input(0)});
}

absl::Status LoadMultinomial(NodeReader& node) {
  const Edge logits = node.input(0), count = node.AddInt(node.Int("sample_size", 1));
  const Edges stream = AddStream(node, {node.Add(ShapeOf{.end = 1}, {logits}), count});
  return node.Emit(Cast{node.Type("dtype", DType::kInt32)},
                   {node.Add(Multinomial{}, {logits, stream[0], stream[1], Edge::kNone, count})});
}

}  // namespace

Entries GenerateEntries() {
  return {
      {"Bernoulli", LoadBernoulli},
      {"ConstantOfShape", LoadConstantOfShape},
      {"Expand", LoadExpand},
      {"EyeLike", LoadEyeLike},
      {"Multinomial", LoadMultinomial},
      {"RandomNormal", LoadRandomNormal<false>},
      {"RandomNormalLike", LoadRandomNormal<true>},
      {"RandomUniform", LoadRandomUniform<false>},
      {"RandomUniformLike", LoadRandomUniform<true>},
      {"Range", LoadRange},
      {"Tile", LoadTile},
  };
}

}  // namespace frieze::onnx

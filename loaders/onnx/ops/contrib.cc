// The fusions that ONNX Runtime's optimisers write into a file. They are taken apart again, and our
// own passes put their biases, residuals and activations into the products before them.

#include "loaders/onnx/dequantized.h"
#include "loaders/onnx/entries.h"
#include "loaders/onnx/window.h"
#include "ops/attention.h"
#include "ops/checks.h"
#include "ops/concat.h"
#include "ops/conv.h"
#include "ops/gather.h"
#include "ops/generate.h"
#include "ops/layer_norm.h"
#include "ops/matmul.h"
#include "ops/reduce.h"
#include "ops/shape_of.h"
#include "ops/transpose.h"

namespace frieze::onnx {
namespace {

using enum UnaryFn;

// `x` plus one of the node's inputs, if that is present.
Wire Plus(NodeReader& node, Edge x, int input) {
  const Wire sum = {&node, x}, term = {&node, node.input(input)};
  return node.has_input(input) ? sum + term : sum;
}

Wire Scaled(Wire x, double factor) { return factor == 1 ? x : x * factor; }

template <UnaryFn kFn>
absl::Status LoadBiasGelu(NodeReader& node) {
  return node.Return(Apply(kFn, Plus(node, node.input(0), 1)));
}

absl::Status LoadContribGelu(NodeReader& node) { return node.Emit(Unary{kGelu}); }

absl::Status LoadQuickGelu(NodeReader& node) {
  const float alpha = node.Float("alpha", 1.702f);
  const Wire x = {&node, node.input(0)};
  return node.Return(alpha == 1 ? Apply(kSilu, x) : x * Sigmoid(x * alpha));
}

absl::Status LoadBiasAdd(NodeReader& node) {
  return node.Return(Plus(node, Plus(node, node.input(0), 1), 2));
}

absl::Status LoadBiasSplitGelu(NodeReader& node) {
  const Edges halves = node.Add(Split{.axis = -1}, {Plus(node, node.input(0), 1)}, 2);
  return node.Return(Wire{&node, halves[0]} * Apply(kGelu, {&node, halves[1]}));
}

absl::Status LoadSimplifiedLayerNorm(NodeReader& node) {
  const LayerNorm norm = {
      .axis = node.Int("axis", -1), .epsilon = node.Float("epsilon", 1e-5f), .rms = true};
  if (!node.uses_output(1)) return node.Emit(norm, {node.input(0), node.input(1)});
  const Edges outputs = node.Add(norm, {node.input(0), node.input(1)}, 3);
  const DType stashed = node.Type("stash_type", DType::kFloat32);
  return node.Return({outputs[0], CastTo(stashed, {&node, outputs[2]})});
}

template <bool kRms>
absl::Status LoadSkipLayerNorm(NodeReader& node) {
  const Wire sum = Plus(node, node.input(0), kRms ? 3 : 4) + Wire{&node, node.input(1)};
  const bool gives_statistics = node.uses_output(1) || node.uses_output(2);
  Edges outputs =
      node.Add(LayerNorm{.epsilon = node.Float("epsilon", 1e-12f), .rms = kRms},
               {sum, node.input(2), kRms ? Edge::kNone : node.input(3)}, gives_statistics ? 3 : 1);
  outputs.resize(3, Edge::kNone);
  outputs.push_back(sum);
  return node.Return(outputs);
}

// Inputs 2 to 6 are three tables, and the norm's scale and bias. If they are bytes, their scales
// and then their zero points follow the mask, in place of the positions.
template <bool kOfBytes>
absl::Status LoadEmbedLayerNorm(NodeReader& node) {
  const auto floats = [&](int input, Edge x) {
    return kOfBytes ? Dequantized(node, {x, node.input(input + 6), node.input(input + 11)})
                    : Wire{&node, x};
  };
  const auto rows = [&](int table, Edge ids) {
    return floats(table, node.Add(Gather(), {node.input(table), ids}));
  };
  const Wire ids = {&node, node.Add(EnsureShape{{-1, -1}}, {node.input(0)})};
  const Edge listed = kOfBytes ? Edge::kNone : node.input(8);
  Wire sum = rows(2, ids) + rows(3, listed != Edge::kNone ? listed : AxisPositions(ids, 1).edge);
  if (node.has_input(1)) sum = sum + rows(4, node.input(1));
  const Edge y = node.Add(LayerNorm{.epsilon = node.Float("epsilon", 1e-12f)},
                          {sum, floats(5, node.input(5)), floats(6, node.input(6))});
  const Edge marks =
      node.has_input(7) ? Equal(Wire{&node, node.input(7)}, 1).edge : node.Add(FillLike(), {ids});
  const Edge lengths =
      node.Add(Reduce{Reducer::kSum}, {CastTo(DType::kInt32, {&node, marks}), node.AddInt(1)});
  return node.Return({y, lengths, sum});
}

// Moves the first axis of an input to just before the last, if this attribute says so.
Edge WithBatchFirst(NodeReader& node, int input, std::string_view attribute) {
  const Edge x = node.input(input);
  if (!node.Bool(attribute, false)) return x;
  const Wire last = AxisSize({&node, node.Add(ShapeOf(), {x})}, 0) - 1;
  const Edge batch = node.Add(Range(), {node.AddInt(1), last, node.AddInt(1)});
  return node.Add(Transpose(), {x, node.Add(Concat{0}, {batch, node.AddInts({0}), last})});
}

Wire ScaledMatMul(NodeReader& node, MatMul::Ranks ranks) {
  const MatMul op = {.transpose_a = node.Bool("transA", false),
                     .transpose_b = node.Bool("transB", false),
                     .ranks = ranks};
  const Edges inputs = {WithBatchFirst(node, 0, "transBatchA"),
                        WithBatchFirst(node, 1, "transBatchB")};
  return Scaled({&node, node.Add(op, inputs)}, node.Float("alpha", 1));
}

absl::Status LoadFusedMatMul(NodeReader& node) {
  return node.Return(ScaledMatMul(node, MatMul::Ranks::kAny));
}

// Gives `x` after the function that the node names, which takes the first of these parameters.
absl::Status ReturnActivated(NodeReader& node, Wire x, const std::vector<float>& parameters) {
  const std::string name = node.String("activation", "");
  const size_t needed = name == "HardSigmoid" || name == "Clip" ? 2 : name == "LeakyRelu" ? 1 : 0;
  if (parameters.size() < needed) {
    return node.Invalid("needs ", Count(needed, "parameter"), " for ", name);
  }
  if (name.empty()) return node.Return(x);
  if (name == "Relu") return node.Return(Apply(kRelu, x));
  if (name == "Tanh") return node.Return(Tanh(x));
  if (name == "Sigmoid") return node.Return(Sigmoid(x));
  if (name == "Softplus") return node.Return(Apply(kSoftplus, x));
  if (name == "Softsign") return node.Return(Apply(kSoftsign, x));
  if (name == "HardSwish") return node.Emit(Unary{kHardSwish, 1.0 / 6, 0.5}, {x});
  if (name == "LeakyRelu") return node.Emit(Unary{kLeakyRelu, parameters[0]}, {x});
  if (name == "HardSigmoid")
    return node.Emit(Unary{kHardSigmoid, parameters[0], parameters[1]}, {x});
  if (name == "Clip") return node.Emit(Clip(), {x, Like(x, parameters[0]), Like(x, parameters[1])});
  return node.Lacks("activation ", name);
}

absl::Status LoadFusedGemm(NodeReader& node) {
  Wire y = ScaledMatMul(node, MatMul::Ranks::kMatrices);
  const Wire c = {&node, node.input(2)};
  if (const float beta = node.Float("beta", 1); node.has_input(2) && beta != 0) {
    y = y + Scaled(c, beta);
  }
  std::vector<float> parameters;
  for (const std::string_view name : {"activation_alpha", "activation_beta"}) {
    if (node.Has(name)) parameters.push_back(node.Float(name));
  }
  return ReturnActivated(node, y, parameters);
}

absl::Status LoadFusedConv(NodeReader& node) {
  FRIEZE_ASSIGN(const Window window, ReadWindow(node));
  const Edge y = node.Add(Conv{.window = window, .filter = ReadFilter(node)},
                          {node.input(0), node.input(1), node.input(2)});
  return ReturnActivated(node, Plus(node, y, 3), node.Floats("activation_params", {}));
}

}  // namespace

Entries ContribEntries() {
  return {
      {"BiasAdd", LoadBiasAdd, kMicrosoft},
      {"BiasGelu", LoadBiasGelu<kGelu>, kMicrosoft},
      {"BiasSplitGelu", LoadBiasSplitGelu, kMicrosoft},
      {"EmbedLayerNormalization", LoadEmbedLayerNorm<false>, kMicrosoft},
      {"FastGelu", LoadBiasGelu<kGeluTanh>, kMicrosoft},
      {"FusedConv", LoadFusedConv, kMicrosoft},
      {"FusedGemm", LoadFusedGemm, kMicrosoft},
      {"FusedMatMul", LoadFusedMatMul, kMicrosoft},
      {"Gelu", LoadContribGelu, kMicrosoft},
      {"QEmbedLayerNormalization", LoadEmbedLayerNorm<true>, kMicrosoft},
      {"QuickGelu", LoadQuickGelu, kMicrosoft},
      {"SimplifiedLayerNormalization", LoadSimplifiedLayerNorm},
      {"SkipLayerNormalization", LoadSkipLayerNorm<false>, kMicrosoft},
      {"SkipSimplifiedLayerNormalization", LoadSkipLayerNorm<true>, kMicrosoft},
      {"TransposeMatMul", LoadFusedMatMul, kMicrosoft},
  };
}

}  // namespace frieze::onnx

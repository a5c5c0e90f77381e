#include "loaders/elementwise.h"

#include <limits>

#include "core/tensors.h"
#include "loaders/onnx/entries.h"
#include "ops/align.h"
#include "ops/checks.h"

namespace frieze::onnx {
namespace {

using enum UnaryFn;
using enum BinaryFn;

constexpr int kNumpyBroadcastingOpset = 7;

// Before NumPy's broadcasting came, a node could say where its second input lines up with its
// first.
Loader Broadcasts(Op op) {
  return [op = std::move(op)](NodeReader& node) {
    const bool is_old = node.opset() < kNumpyBroadcastingOpset && node.Bool("broadcast", false);
    const int64_t axis = is_old ? node.Int("axis", -1) : -1;
    if (axis == -1) return node.Emit(op);
    const Edge a = node.input(0), b = node.input(1);
    return node.Emit(op, {a, node.Add(AlignAt{axis}, {b, a})});
  };
}

absl::Status LoadMod(NodeReader& node) {
  return node.Emit(Binary{node.Bool("fmod", false) ? kTruncateMod : kFloorMod});
}

absl::Status LoadBitShift(NodeReader& node) {
  return node.Emit(
      Binary{node.Choice<BinaryFn>("direction", {{"LEFT", kShiftLeft}, {"RIGHT", kShiftRight}})});
}

absl::Status LoadMean(NodeReader& node) {
  if (node.inputs().empty()) return node.Invalid("has no inputs");
  return node.Return(Fold(node, kAdd, node.inputs()) / node.input_count());
}

absl::Status LoadIsInf(NodeReader& node) {
  constexpr double kInfinity = std::numeric_limits<double>::infinity();
  const bool positive = node.Bool("detect_positive", true);
  const bool negative = node.Bool("detect_negative", true);
  if (positive && negative) return node.Emit(Unary{kIsInf});
  const Wire x = CastTo(DType::kFloat64, Input(node, 0));  // Some 8-bit floats have no infinity.
  if (!positive && !negative) return node.Return(x > kInfinity);  // Never.
  return node.Return(Equal(x, positive ? kInfinity : -kInfinity));
}

absl::Status LoadClip(NodeReader& node) {
  if (node.opset() >= 11) return node.Emit(FiniteClip());
  const Wire x = Input(node, 0);
  const auto bound = [&](std::string_view name, float fallback) {
    return node.Has(name) || node.opset() >= 6 ? Like(x, node.Float(name, fallback)).edge
                                               : Edge::kNone;
  };
  constexpr float kLargest = std::numeric_limits<float>::max();
  return node.Emit(Clip(), {x, bound("min", -kLargest), bound("max", kLargest)});
}

kernels::Narrowing ReadNarrowing(NodeReader& node) {
  using kernels::Narrowing;
  return {
      node.Bool("saturate", true),
      node.Choice<Narrowing::Rounding>(
          "round_mode",
          {{"up", Narrowing::kUp}, {"down", Narrowing::kDown}, {"nearest", Narrowing::kNearest}},
          "up")};
}

absl::Status LoadCast(NodeReader& node) {
  return node.Emit(Cast{node.Type("to"), ReadNarrowing(node)});
}

absl::Status LoadCastLike(NodeReader& node) { return node.Emit(CastLike{ReadNarrowing(node)}); }

absl::Status LoadBitCast(NodeReader& node) { return node.Emit(BitCast{node.Type("to")}); }

absl::Status LoadLeakyRelu(NodeReader& node) {
  return node.Emit(Unary{kLeakyRelu, node.Float("alpha", 0.01f)});
}

absl::Status LoadPRelu(NodeReader& node) {
  if (node.opset() >= kNumpyBroadcastingOpset) return node.Emit(Binary{kPRelu});
  const Edge x = node.input(0), slope_of_channel = node.input(1);
  return node.Emit(Binary{kPRelu}, {x, node.Add(AlignAt{1}, {slope_of_channel, x})});
}

absl::Status LoadElu(NodeReader& node) { return node.Emit(Unary{kElu, node.Float("alpha", 1), 1}); }

absl::Status LoadSelu(NodeReader& node) {
  const bool is_old = node.opset() < 6;
  return node.Emit(Unary{kElu, node.Float("alpha", is_old ? 1.6732f : 1.67326319f),
                         node.Float("gamma", is_old ? 1.0507f : 1.05070102f)});
}

absl::Status LoadCelu(NodeReader& node) {
  const float alpha = node.Float("alpha", 1);
  const Wire x = Input(node, 0);
  return node.Return(Max(x, 0) + Min(alpha * Apply(kExpm1, x / alpha), 0));
}

absl::Status LoadThresholdedRelu(NodeReader& node) {
  const Wire x = Input(node, 0);
  return node.Return(Where(x > node.Float("alpha", 1), x, 0));
}

absl::Status LoadShrink(NodeReader& node) {
  const float lambda = node.Float("lambd", 0.5f), bias = node.Float("bias", 0);
  // Integers too are compared with fractions.
  const Wire x = CastTo(DType::kFloat64, Input(node, 0));
  const Wire shrunk = Where(x < -lambda, x + bias, Where(x > lambda, x - bias, 0));
  return node.Emit(CastLike(), {shrunk, node.input(0)});
}

absl::Status LoadHardSigmoid(NodeReader& node) {
  return node.Emit(Unary{kHardSigmoid, node.Float("alpha", 0.2f), node.Float("beta", 0.5f)});
}

Wire Gelu(NodeReader& node) {
  return Apply(node.Choice<UnaryFn>("approximate", {{"none", kGelu}, {"tanh", kGeluTanh}}, "none"),
               Input(node, 0));
}

Wire Swish(NodeReader& node) {
  const float alpha = node.Float("alpha", 1);
  const Wire x = Input(node, 0);
  return alpha == 1 ? Apply(kSilu, x) : x * Sigmoid(alpha * x);
}

absl::Status LoadGelu(NodeReader& node) { return node.Return(Gelu(node)); }
absl::Status LoadGeGlu(NodeReader& node) { return node.Return(Gelu(node) * Input(node, 1)); }
absl::Status LoadSwish(NodeReader& node) { return node.Return(Swish(node)); }
absl::Status LoadSwiGlu(NodeReader& node) { return node.Return(Swish(node) * Input(node, 1)); }

// The rest were experimental, and left the standard in opset 10. ONNX Runtime still runs them.

absl::Status LoadAffine(NodeReader& node) {
  return node.Return(Input(node, 0) * node.Float("alpha", 1) + node.Float("beta", 0));
}

absl::Status LoadImageScaler(NodeReader& node) {
  const Wire x = {&node, node.Add(EnsureShape{{-1, -1, -1, -1}}, {node.input(0)})};
  const Wire scaled = x * node.Float("scale", 1);
  if (!node.Has("bias")) return node.Return(scaled);
  const Edge bias = node.Add(CastLike(), {node.AddConstant(VectorTensor(node.Floats("bias"))), x});
  return node.Return(scaled + Wire{&node, node.Add(AlignAt{1}, {bias, x})});
}

absl::Status LoadParametricSoftplus(NodeReader& node) {
  return node.Return(Apply(kSoftplus, Input(node, 0) * node.Float("beta")) * node.Float("alpha"));
}

absl::Status LoadScale(NodeReader& node) {
  return node.Return(Input(node, 0) * node.Float("scale", 1));
}

absl::Status LoadScaledTanh(NodeReader& node) {
  return node.Return(Tanh(Input(node, 0) * node.Float("beta")) * node.Float("alpha"));
}

}  // namespace

Entries ElementwiseEntries() {
  return {
      {"Abs", Is(Unary{kAbs})},
      {"Acos", Is(Unary{kAcos})},
      {"Acosh", Is(Unary{kAcosh})},
      {"Add", Broadcasts(Binary{kAdd})},
      {"Affine", LoadAffine},
      {"And", Broadcasts(Binary{kAnd})},
      {"Asin", Is(Unary{kAsin})},
      {"Asinh", Is(Unary{kAsinh})},
      {"Atan", Is(Unary{kAtan})},
      {"Atanh", Is(Unary{kAtanh})},
      {"BitCast", LoadBitCast},
      {"BitShift", LoadBitShift},
      {"BitwiseAnd", Is(Binary{kAnd})},
      {"BitwiseNot", Is(Unary{kNot})},
      {"BitwiseOr", Is(Binary{kOr})},
      {"BitwiseXor", Is(Binary{kXor})},
      {"Cast", LoadCast},
      {"CastLike", LoadCastLike},
      {"Ceil", Is(Unary{kCeil})},
      {"Celu", LoadCelu},
      {"Clip", LoadClip},
      {"Cos", Is(Unary{kCos})},
      {"Cosh", Is(Unary{kCosh})},
      {"Div", Broadcasts(Binary{kDiv})},
      {"Elu", LoadElu},
      {"Equal", Broadcasts(Binary{kEqual})},
      {"Erf", Is(Unary{kErf})},
      {"Exp", Is(Unary{kExp})},
      {"Expm1", Is(Unary{kExpm1})},
      {"Floor", Is(Unary{kFloor})},
      {"GeGLU", LoadGeGlu},
      {"Gelu", LoadGelu},
      {"Greater", Broadcasts(Binary{kGreater})},
      {"GreaterOrEqual", Is(Binary{kGreaterEqual})},
      {"HardSigmoid", LoadHardSigmoid},
      {"HardSwish", Is(Unary{kHardSwish, 1.0 / 6, 0.5})},
      {"ImageScaler", LoadImageScaler},
      {"IsInf", LoadIsInf},
      {"IsNaN", Is(Unary{kIsNan})},
      {"LeakyRelu", LoadLeakyRelu},
      {"Less", Broadcasts(Binary{kLess})},
      {"LessOrEqual", Is(Binary{kLessEqual})},
      {"Log", Is(Unary{kLog})},
      {"Log1p", Is(Unary{kLog1p})},
      {"Max", Folds(kMax)},
      {"Mean", LoadMean},
      {"Min", Folds(kMin)},
      {"Mish", Is(Unary{kMish})},
      {"Mod", LoadMod},
      {"Mul", Broadcasts(Binary{kMul})},
      {"Neg", Is(Unary{kNeg})},
      {"Not", Is(Unary{kNot})},
      {"Or", Broadcasts(Binary{kOr})},
      {"PRelu", LoadPRelu},
      {"ParametricSoftplus", LoadParametricSoftplus},
      {"Pow", Broadcasts(MixedPow())},
      {"Reciprocal", Is(Unary{kReciprocal})},
      {"Relu", Is(Unary{kRelu})},
      {"Round", Is(Unary{kRound})},
      {"Scale", LoadScale},
      {"ScaledTanh", LoadScaledTanh},
      {"Selu", LoadSelu},
      {"Shrink", LoadShrink},
      {"Sigmoid", Is(Unary{kSigmoid})},
      {"Sign", Is(Unary{kSign})},
      {"Sin", Is(Unary{kSin})},
      {"Sinh", Is(Unary{kSinh})},
      {"Softplus", Is(Unary{kSoftplus})},
      {"Softsign", Is(Unary{kSoftsign})},
      {"Sqrt", Is(Unary{kSqrt})},
      {"Sub", Broadcasts(Binary{kSub})},
      {"Sum", Folds(kAdd)},
      {"SwiGLU", LoadSwiGlu},
      {"Swish", LoadSwish},
      {"Tan", Is(Unary{kTan})},
      {"Tanh", Is(Unary{kTanh})},
      {"ThresholdedRelu", LoadThresholdedRelu},
      {"Where", Is(Select())},
      {"Xor", Broadcasts(Binary{kXor})},
  };
}

}  // namespace frieze::onnx

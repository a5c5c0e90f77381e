#include "loaders/elementwise.h"

#include "core/dtypes.h"
#include "loaders/tensorflow/entries.h"
#include "ops/align.h"

namespace frieze::tensorflow {
namespace {

using enum UnaryFn;
using enum BinaryFn;

constexpr double kSeluAlpha = 1.6732632423543772;
constexpr double kSeluScale = 1.0507009873554805;

absl::Status LoadBiasAdd(NodeReader& node) {
  const bool channels_first =
      node.Choice<bool>("data_format", {{"NHWC", false}, {"NCHW", true}}, "NHWC");
  const Edge x = node.input(0), bias = node.input(1);
  return node.Emit(Binary{kAdd}, {x, channels_first ? node.Add(AlignAt{1}, {bias, x}) : bias});
}

absl::Status LoadDivNoNan(NodeReader& node) {
  const Wire x = Input(node, 0), y = Input(node, 1);
  const Wire is_zero = Equal(y, 0);
  // An integer may not be divided by zero even if the quotient is dropped.
  return node.Return(Where(is_zero, 0, x / Where(is_zero, 1, y)));
}

// factor * f(x), but 0 wherever the factor is, even in place of NaN. Only an x that would spoil
// that 0 is put aside, so that the factor keeps its gradient.
absl::Status ReturnGuardedProduct(NodeReader& node, Wire factor, Wire x, Wire (*f)(Wire)) {
  const Wire spoils = Equal(factor, 0) & ~Equal(factor * f(x), 0);
  return node.Return(factor * f(Where(spoils, 1, x)));
}

absl::Status LoadMulNoNan(NodeReader& node) {
  return ReturnGuardedProduct(node, Input(node, 1), Input(node, 0), [](Wire x) { return x; });
}

absl::Status LoadXlogy(NodeReader& node) {
  return ReturnGuardedProduct(node, Input(node, 0), Input(node, 1), Log);
}

absl::Status LoadXlog1py(NodeReader& node) {
  return ReturnGuardedProduct(node, Input(node, 0), Input(node, 1),
                              [](Wire y) { return Apply(kLog1p, y); });
}

absl::Status LoadXdivy(NodeReader& node) {
  const Wire x = Input(node, 0), y = Input(node, 1);
  return node.Return(Where(Equal(x, 0), 0, x / y));
}

absl::Status LoadApproximateEqual(NodeReader& node) {
  const Wire x = Input(node, 0), y = Input(node, 1);
  return node.Return(Abs(x - y) <= node.Float("tolerance", 1e-5f));
}

// TensorFlow holds the count between 0 and one less than the width.
Loader Shifts(BinaryFn fn) {
  return [fn](NodeReader& node) {
    const Wire x = Input(node, 0), count = Input(node, 1);
    return node.Return(Apply(fn, x, Min(Max(count, 0), BitWidth(node.Type("T")) - 1)));
  };
}

absl::Status LoadLeakyRelu(NodeReader& node) {
  return node.Emit(Unary{kLeakyRelu, node.Float("alpha", 0.2f)});
}

// Unlike Clip, it gives the lower bound where the two cross.
absl::Status LoadClipByValue(NodeReader& node) {
  const Wire x = Input(node, 0), low = Input(node, 1), high = Input(node, 2);
  return node.Emit(Clip(), {x, low, Max(low, high)});
}

// A condition that is a vector picks whole rows.
absl::Status LoadSelect(NodeReader& node) {
  const Edge condition = node.input(0), a = node.input(1), b = node.input(2);
  return node.Emit(Select(), {node.Add(AlignAt{0}, {condition, a}), a, b});
}

// 0 for what is not made of floats.
int FractionBits(DType dtype) {
  switch (dtype) {
    // clang-format off
    case DType::kBFloat16: return 7;
    case DType::kFloat16: return 10;
    case DType::kFloat32: case DType::kComplex64: return 23;
    case DType::kFloat64: case DType::kComplex128: return 52;
    default: return 0;
      // clang-format on
  }
}

absl::Status LoadCast(NodeReader& node) {
  const DType to = node.Type("DstT");
  if (!node.Bool("Truncate", false)) return node.Emit(Cast{to});
  const DType from = node.Type("SrcT");
  const int dropped = FractionBits(from) - FractionBits(to);
  if (dropped <= 0 || FractionBits(to) == 0) return node.Emit(Cast{to});
  if (IsComplex(from) || IsHalf(from)) return node.Lacks("Truncate from ", from);

  // With the bits that `to` lacks cleared, the cast has nothing to round.
  const Wire x = Input(node, 0);
  const DType word = from == DType::kFloat32 ? DType::kInt32 : DType::kInt64;
  const Wire bits = Wire{&node, node.Add(BitCast{word}, {x})} & (int64_t{-1} << dropped);
  const Wire cut = {&node, node.Add(BitCast{from}, {bits})};
  return node.Return(CastTo(to, Where(Apply(kIsNan, x), x, cut)));
}

absl::Status LoadBitcast(NodeReader& node) { return node.Emit(BitCast{node.Type("type")}); }

}  // namespace

Entries ElementwiseEntries() {
  return {
      {"Abs", Is(Unary{kAbs})},
      {"AccumulateNV2", Folds(kAdd)},
      {"Acos", Is(Unary{kAcos})},
      {"Acosh", Is(Unary{kAcosh})},
      {"Add", Is(Binary{kAdd})},
      {"AddN", Folds(kAdd)},
      {"AddV2", Is(Binary{kAdd})},
      {"ApproximateEqual", LoadApproximateEqual},
      {"Asin", Is(Unary{kAsin})},
      {"Asinh", Is(Unary{kAsinh})},
      {"Atan", Is(Unary{kAtan})},
      {"Atan2", Is(Binary{kAtan2})},
      {"Atanh", Is(Unary{kAtanh})},
      {"BiasAdd", LoadBiasAdd},
      {"BiasAddV1", LoadBiasAdd},
      {"Bitcast", LoadBitcast},
      {"BitwiseAnd", Is(Binary{kAnd})},
      {"BitwiseOr", Is(Binary{kOr})},
      {"BitwiseXor", Is(Binary{kXor})},
      {"Cast", LoadCast},
      {"Ceil", Is(Unary{kCeil})},
      {"ClipByValue", LoadClipByValue},
      {"Cos", Is(Unary{kCos})},
      {"Cosh", Is(Unary{kCosh})},
      {"Div", Is(Binary{kDiv})},
      {"DivNoNan", LoadDivNoNan},
      {"Elu", Is(Unary{kElu, 1, 1})},
      {"Equal", Is(Binary{kEqual})},
      {"Erf", Is(Unary{kErf})},
      {"Erfc", Is(Unary{kErfc})},
      {"Exp", Is(Unary{kExp})},
      {"Expm1", Is(Unary{kExpm1})},
      {"Floor", Is(Unary{kFloor})},
      {"FloorDiv", Is(Binary{kFloorDiv})},
      {"FloorMod", Is(Binary{kFloorMod})},
      {"Greater", Is(Binary{kGreater})},
      {"GreaterEqual", Is(Binary{kGreaterEqual})},
      {"Inv", Is(Unary{kReciprocal})},
      {"Invert", Is(Unary{kNot})},
      {"IsFinite", Is(Unary{kIsFinite})},
      {"IsInf", Is(Unary{kIsInf})},
      {"IsNan", Is(Unary{kIsNan})},
      {"LeakyRelu", LoadLeakyRelu},
      {"LeftShift", Shifts(kShiftLeft)},
      {"Less", Is(Binary{kLess})},
      {"LessEqual", Is(Binary{kLessEqual})},
      {"Lgamma", Is(Unary{kLgamma})},
      {"Log", Is(Unary{kLog})},
      {"Log1p", Is(Unary{kLog1p})},
      {"LogicalAnd", Is(Binary{kAnd})},
      {"LogicalNot", Is(Unary{kNot})},
      {"LogicalOr", Is(Binary{kOr})},
      {"Maximum", Is(Binary{kMax})},
      {"Minimum", Is(Binary{kMin})},
      {"Mod", Is(Binary{kTruncateMod})},
      {"Mul", Is(Binary{kMul})},
      {"MulNoNan", LoadMulNoNan},
      {"Neg", Is(Unary{kNeg})},
      {"NextAfter", Is(Binary{kNextAfter})},
      {"NotEqual", Is(Binary{kNotEqual})},
      {"PopulationCount", Is(Unary{kPopulationCount})},
      {"Pow", Is(Binary{kPow})},
      {"RealDiv", Is(Binary{kDiv})},
      {"Reciprocal", Is(Unary{kReciprocal})},
      {"Relu", Is(Unary{kRelu})},
      {"Relu6", Is(Unary{kRelu6})},
      {"RightShift", Shifts(kShiftRight)},
      {"Rint", Is(Unary{kRound})},
      {"Round", Is(Unary{kRound})},
      {"Rsqrt", Is(Unary{kRsqrt})},
      {"Select", LoadSelect},
      {"SelectV2", Is(Select())},
      {"Selu", Is(Unary{kElu, kSeluAlpha, kSeluScale})},
      {"Sigmoid", Is(Unary{kSigmoid})},
      {"Sign", Is(Unary{kSign})},
      {"Sin", Is(Unary{kSin})},
      {"Sinh", Is(Unary{kSinh})},
      {"Softplus", Is(Unary{kSoftplus})},
      {"Softsign", Is(Unary{kSoftsign})},
      {"Sqrt", Is(Unary{kSqrt})},
      {"Square", Is(Unary{kSquare})},
      {"SquaredDifference", Is(Binary{kSquaredDifference})},
      {"Sub", Is(Binary{kSub})},
      {"Tan", Is(Unary{kTan})},
      {"Tanh", Is(Unary{kTanh})},
      {"TruncateDiv", Is(Binary{kTruncateDiv})},
      {"TruncateMod", Is(Binary{kTruncateMod})},
      {"Xdivy", LoadXdivy},
      {"Xlog1py", LoadXlog1py},
      {"Xlogy", LoadXlogy},
  };
}

}  // namespace frieze::tensorflow

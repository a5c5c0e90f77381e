#include "ops/unary.h"

#include <iterator>

#include "inference/solver.h"
#include "kernels/narrow.h"
#include "ops/pointwise_kernel.h"

namespace frieze {
namespace {

using enum UnaryFn;

// clang-format off
constexpr std::string_view kUnaryNames[] = {
    "Abs", "Neg", "Sign", "Square", "Floor", "Ceil", "Round", "Relu", "Relu6", "Not",
    "PopulationCount", "Reciprocal", "Sqrt", "Rsqrt", "Exp", "Expm1", "Log", "Log1p", "Sin", "Cos",
    "Tan", "Asin", "Acos", "Atan", "Sinh", "Cosh", "Tanh", "Asinh", "Acosh", "Atanh", "Erf",
    "Erfc", "Lgamma", "LeakyRelu", "Elu", "Sigmoid", "Silu", "HardSigmoid", "HardSwish", "Gelu",
    "GeluTanh", "Softplus", "Softsign", "Mish", "IsNan", "IsInf", "IsFinite"};
// clang-format on
static_assert(std::size(kUnaryNames) == static_cast<size_t>(kIsFinite) + 1);

// The function of an integer or bool that may be symbolic.
Dim Follow(UnaryFn fn, DType dtype, const Dim& x) {
  switch (fn) {
    // clang-format off
    case kAbs: return Max(x, -x);
    case kNeg: return -x;
    case kSign: return Clamp(x, -1, 1);
    case kSquare: return x * x;
    case kFloor: case kCeil: case kRound: return x;
    case kRelu: return Max(x, 0);
    case kRelu6: return Clamp(x, 0, 6);
    case kNot: return dtype == DType::kBool ? (x == 0).truth() : -x - 1;
    default: return Dim::Unknown();
      // clang-format on
  }
}

}  // namespace

std::string_view Unary::name() const { return kUnaryNames[static_cast<int>(fn)]; }

void Unary::Rules(Solver& s) const {
  RequireAtMostInputs(s, 1);
  const Fact x = s.input(0), y = s.output(0);
  if (GivesBool(fn)) {
    s.Equal(y.dtype(), DType::kBool);
  } else if (fn == kPopulationCount) {
    s.Equal(y.dtype(), DType::kUInt8);
  } else {
    s.Equal(y.dtype(), x.dtype());
  }
  s.Equal(y.shape(), x.shape());
  s.Given(x.dtype(), [&](DType dtype) {
    s.Map([&](std::span<const Dim> in) { return Follow(fn, dtype, in[0]); });
  });
  s.MapReals([&](std::span<const Real> in) {
    if (fn == kNeg) return Real::Exact(-in[0].units);
    return fn == kFloor ? Real::Whole(in[0].floor) : fn == kCeil ? Real::Whole(in[0].ceil) : Real();
  });
}

KernelOr Unary::Bind(Binder& b) const {
  if (IsNarrow(b.input_dtype(0)) && GivesBool(fn)) {
    FRIEZE_ASSIGN(const kernels::Loop test, kernels::UnaryLoop(fn, DType::kFloat64));
    return PointwiseKernel(b, kernels::TableLoop(b.input_dtype(0), test, DType::kBool));
  }
  return PointwiseKernel(b, kernels::UnaryLoop(fn, b.input_dtype(0), alpha, beta));
}

std::optional<kernels::Activation> AsActivation(const Unary& op) {
  return kernels::AsActivation(op.fn, op.alpha, op.beta);
}

}  // namespace frieze

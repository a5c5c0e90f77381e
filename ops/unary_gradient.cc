#include <numbers>

#include "ops/backward.h"

namespace frieze {
namespace {

using enum UnaryFn;

Wire GeluTanhSlope(Wire x) {
  constexpr double kRoot = std::numbers::sqrt2 * std::numbers::inv_sqrtpi, kCubic = 0.044715;
  const Wire t = Tanh(kRoot * x * (1 + kCubic * Square(x)));
  return 0.5 * (1 + t + x * (1 - Square(t)) * (kRoot + 3 * kRoot * kCubic * Square(x)));
}

// At a corner, it is that of the flat side, or else of the left.
std::optional<Wire> Chained(const Unary& op, Wire x, Wire y, Wire dy) {
  constexpr double kErfSlope = 2 * std::numbers::inv_sqrtpi, kHalfRoot = std::numbers::sqrt2 / 2;
  const auto in_ramp = [&](Wire ramp, Wire slope) {
    return Where((ramp > 0) & (ramp < 1), slope, 0);
  };
  // clang-format off
  switch (op.fn) {
    case kAbs: return dy * Apply(kSign, x);
    case kNeg: return -dy;
    case kSquare: return dy * (2 * x);
    case kRelu: return Where(y > 0, dy, 0);
    case kRelu6: return Where((y > 0) & (y < 6), dy, 0);
    case kReciprocal: return -dy * Square(y);
    case kSqrt: return 0.5 * dy / y;
    case kRsqrt: return dy * (-0.5 * y * Square(y));
    case kExp: return dy * y;
    case kExpm1: return dy * Exp(x);
    case kLog: return dy / x;
    case kLog1p: return dy / (1 + x);
    case kSin: return dy * Apply(kCos, x);
    case kCos: return -dy * Apply(kSin, x);
    case kTan: return dy * (1 + Square(y));
    case kAsin: return dy * Rsqrt(1 - Square(x));
    case kAcos: return -dy * Rsqrt(1 - Square(x));
    case kAtan: return dy / (1 + Square(x));
    case kSinh: return dy * Apply(kCosh, x);
    case kCosh: return dy * Apply(kSinh, x);
    case kTanh: return dy * (1 - Square(y));
    case kAsinh: return dy / Apply(kCosh, y);
    case kAcosh: return dy / Apply(kSinh, y);
    case kAtanh: return dy / (1 - Square(x));
    case kErf: return dy * (kErfSlope * Exp(-Square(x)));
    case kErfc: return dy * (-kErfSlope * Exp(-Square(x)));
    case kLeakyRelu: return Where(x > 0, dy, dy * op.alpha);
    // As in TensorFlow, Selu takes the right side.
    case kElu: return dy * Where(op.beta == 1 ? x > 0 : x >= 0, op.beta, y + op.alpha * op.beta);
    case kSigmoid: return dy * (y * (1 - y));
    case kSilu: return dy * (y + Sigmoid(x) * (1 - y));
    case kHardSigmoid: return in_ramp(y, dy * op.alpha);
    case kHardSwish: {
      const Wire ramp = Apply(Unary{kHardSigmoid, op.alpha, op.beta}, x);
      return dy * (ramp + in_ramp(ramp, x * op.alpha));
    }
    case kGelu:
      return dy * (0.5 * Apply(kErfc, x * -kHalfRoot) +
                   x * Exp(-0.5 * Square(x)) * (kHalfRoot * std::numbers::inv_sqrtpi));
    case kGeluTanh: return dy * GeluTanhSlope(x);
    case kSoftplus: return dy * Sigmoid(x);
    case kSoftsign: return dy / Square(1 + Abs(x));
    case kMish: {
      const Wire t = Tanh(Apply(kSoftplus, x));
      return dy * (t + x * (1 - Square(t)) * Sigmoid(x));
    }
    default: return std::nullopt;
  }
  // clang-format on
}

}  // namespace

void Unary::Gradient(Backward& g) const {
  if (fn == kSign || fn == kFloor || fn == kCeil || fn == kRound) return g.Stop(0);
  if (const std::optional<Wire> dx = Chained(*this, g.x(), g.y(), g.dy())) g.Give(0, *dx);
}

}  // namespace frieze

#include "ops/binary.h"

#include <algorithm>
#include <array>
#include <iterator>

#include "inference/builder.h"
#include "inference/solver.h"
#include "ops/backward.h"
#include "ops/cast.h"
#include "ops/pointwise_kernel.h"

namespace frieze {
namespace {

using enum BinaryFn;

// clang-format off
constexpr std::string_view kBinaryNames[] = {
    "Add", "Sub", "Mul", "Div", "FloorDiv", "TruncateDiv", "FloorMod", "TruncateMod", "Pow",
    "SquaredDifference", "Max", "Min", "PRelu", "Atan2", "NextAfter", "And", "Or", "Xor",
    "ShiftLeft", "ShiftRight", "Equal", "NotEqual", "Less", "LessEqual", "Greater", "GreaterEqual"};
// clang-format on
static_assert(std::size(kBinaryNames) == static_cast<size_t>(kGreaterEqual) + 1);

// The function of integers or bools that may be symbolic.
Dim Follow(BinaryFn fn, DType dtype, const Dim& a, const Dim& b) {
  const bool logical = dtype == DType::kBool;
  switch (fn) {
    // clang-format off
    case kAdd: return a + b;
    case kSub: return a - b;
    case kMul: return a * b;
    case kDiv: case kTruncateDiv: return TruncDiv(a, b);
    case kFloorDiv: return a / b;
    case kFloorMod: return a % b;
    case kTruncateMod: return a - TruncDiv(a, b) * b;
    case kPow: return b.constant() == 2 ? a * a : Dim::Unknown();
    case kSquaredDifference: return (a - b) * (a - b);
    case kMax: return Max(a, b);
    case kMin: return Min(a, b);
    case kAnd: return logical ? (a != 0 && b != 0).truth() : Dim::Unknown();
    case kOr: return logical ? (a != 0 || b != 0).truth() : Dim::Unknown();
    case kXor: return logical ? (a != b).truth() : Dim::Unknown();
    case kEqual: return (a == b).truth();
    case kNotEqual: return (a != b).truth();
    case kLess: return (a < b).truth();
    case kLessEqual: return (a <= b).truth();
    case kGreater: return (a > b).truth();
    case kGreaterEqual: return (a >= b).truth();
    default: return Dim::Unknown();
      // clang-format on
  }
}

Real Follow(BinaryFn fn, const Real& a, const Real& b) {
  if (fn == kMul) return a * b;
  if (fn == kDiv) return a / b;
  if (fn == kFloorDiv) return Real::Whole((a / b).floor);
  const bool is_linear = fn == kAdd || fn == kSub || fn == kMax || fn == kMin;
  return is_linear ? Real::Exact(Follow(fn, DType::kInt64, a.units, b.units)) : Real();
}

// The extremes of the two operands meet only if no axis is shared between them.
void FollowExtremes(Solver& s, BinaryFn fn) {
  const std::optional<Extremes> a = s.input(0).extremes(), b = s.input(1).extremes();
  if (!a || !b) return;
  s.Given(s.input(0).shape(), s.input(1).shape(), [&](const Dims& left, const Dims& right) {
    const bool a_is_uniform = Same(a->least, a->most), b_is_uniform = Same(b->least, b->most);
    for (auto i = left.rbegin(), j = right.rbegin(); i != left.rend() && j != right.rend();
         ++i, ++j) {
      if (!a_is_uniform && !b_is_uniform && !s.Knows(*i == 1) && !s.Knows(*j == 1)) return;
    }
    if (fn == kAdd) s.SetExtremes(s.output(0), Extremes{a->least + b->least, a->most + b->most});
    if (fn == kSub) s.SetExtremes(s.output(0), Extremes{a->least - b->most, a->most - b->least});
    if (fn == kMul && s.Knows(a->least >= 0 && b->least >= 0)) {
      s.SetExtremes(s.output(0), Extremes{a->least * b->least, a->most * b->most});
    }
  });
}

constexpr int kMostDivisors = 1024;
constexpr char kZeroDivisor[] = "divides an integer by zero";

bool HasZero(const Tensor& integers) {
  return DispatchByWidth(integers.dtype(), [&]<class T>() {
    const T* end = Data<T>(integers) + integers.size();
    return std::find(Data<T>(integers), end, T()) != end;
  });
}

Kernel RefusingZeroDivisors(Kernel kernel) {
  kernel.prepare = [prepare = std::move(kernel.prepare)](Setup& setup) -> RunnerOr {
    FRIEZE_ASSIGN(Runner divide, prepare(setup));
    return [divide = std::move(divide)](const Call& call) {
      return HasZero(call.input(1)) ? InvalidInput(kZeroDivisor) : divide(call);
    };
  };
  return kernel;
}

}  // namespace

std::string_view Binary::name() const { return kBinaryNames[static_cast<int>(fn)]; }

void Binary::Rules(Solver& s) const {
  RequireAtMostInputs(s, 2);
  const Fact a = s.input(0), b = s.input(1), y = s.output(0);
  s.Equal(a.dtype(), b.dtype());
  if (GivesBool(fn)) {
    s.Equal(y.dtype(), DType::kBool);
  } else {
    s.Equal(y.dtype(), a.dtype());
  }
  s.Broadcast(std::array{a, b}, y);
  s.Given(a.dtype(), [&](DType dtype) {
    // The kernel finds a zero in a divisor that is large, or is known only at run time.
    if (Divides(fn) && IsInteger(dtype) && !s.concrete() && s.Knows(b.size() <= kMostDivisors)) {
      const std::optional<Tensor> divisor = b.tensor();
      s.Require(!divisor || !HasZero(*divisor) || s.Knows(y.size() == 0), kZeroDivisor);
    }
    s.Map([&](std::span<const Dim> in) {
      // Dims cancel, as N / N to 1, where the kernel would refuse to divide by 0.
      if (Divides(fn) && !in[1].constant() && !s.Assume(in[1] != 0)) return Dim::Unknown();
      return Follow(fn, dtype, in[0], in[1]);
    });
  });
  s.MapReals([&](std::span<const Real> in) { return Follow(fn, in[0], in[1]); });
  if (fn == kAdd || fn == kSub || fn == kMul) FollowExtremes(s, fn);
}

KernelOr Binary::Bind(Binder& b) const {
  const DType dtype = b.input_dtype(0);
  FRIEZE_ASSIGN(Kernel kernel, PointwiseKernel(b, kernels::BinaryLoop(fn, dtype)));
  return Divides(fn) && IsInteger(dtype) ? RefusingZeroDivisors(std::move(kernel)) : kernel;
}

void MixedPow::Rules(Solver& s) const {
  RequireAtMostInputs(s, 2);
  const Fact base = s.input(0), exponent = s.input(1), y = s.output(0);
  s.Equal(y.dtype(), base.dtype());
  s.Broadcast(std::array{base, exponent}, y);
  s.Map([](std::span<const Dim> in) { return Follow(kPow, DType::kInt64, in[0], in[1]); });
}

EdgesOr MixedPow::Lower(Builder& b) const {
  const std::optional<DType> base = b.dtype(b.input(0)), exponent = b.dtype(b.input(1));
  if (!base || !exponent) return NotSupported("needs to know the dtypes of its inputs");
  // The dtype to compute in must not cut a fraction off the exponent, nor round a whole one.
  DType common = *base;
  if (base != exponent && *base != DType::kFloat32) {
    common = IsInteger(*base) && IsInteger(*exponent) ? DType::kInt64 : DType::kFloat64;
  }
  const auto cast = [&](Edge x, DType from, DType to) {
    return from == to ? x : b.Add(Cast{to}, {x});
  };
  const Edge power =
      b.Add(Binary{kPow}, {cast(b.input(0), *base, common), cast(b.input(1), *exponent, common)});
  return Edges{cast(power, common, *base)};
}

void Binary::Gradient(Backward& g) const {
  using enum BinaryFn;
  const Wire a = g.x(0), b = g.x(1), y = g.y(), dy = g.dy();
  const auto give = [&](Wire da, Wire db) {
    g.GiveBroadcast(0, da);
    g.GiveBroadcast(1, db);
  };
  const auto share = [&](Wire is_first) { give(Where(is_first, dy, 0), Where(is_first, 0, dy)); };
  switch (fn) {
    case kAdd:
      return give(dy, dy);
    case kSub:
      return give(dy, -dy);
    case kMul:
      return give(dy * b, dy * a);
    case kDiv:
      return give(dy / b, -dy * y / b);
    case kFloorDiv:
    case kTruncateDiv:
      g.Stop(0);
      return g.Stop(1);
    case kFloorMod:
      return give(dy, -dy * Apply(kFloorDiv, a, b));
    case kTruncateMod:
      return give(dy, -dy * Apply(kTruncateDiv, a, b));
    case kPow:
      // The first is 0 for 0⁰, and the second wherever the base has no logarithm.
      return give(dy * b * Pow(a, Where(Equal(a, 0) & Equal(b, 0), 1, b - 1)),
                  dy * y * Log(Where(a > 0, a, 1)));
    case kSquaredDifference:
      return give(2 * dy * (a - b), 2 * dy * (b - a));
    case kMax:
      return share(a >= b);
    case kMin:
      return share(a <= b);
    case kPRelu:
      return give(Where(a > 0, dy, dy * b), Where(a > 0, 0, dy * a));
    case kAtan2:
      return give(dy * b / (Square(a) + Square(b)), -dy * a / (Square(a) + Square(b)));
    default:
      return;
  }
}

}  // namespace frieze

#include "kernels/float_loops.h"

#include <cmath>
#include <cstdint>
#include <limits>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/float_loops.cc"
#include <hwy/foreach_target.h>  // Must come before highway.h.
#include <hwy/highway.h>

#include "kernels/math-inl.h"
#include "kernels/vector-inl.h"

HWY_BEFORE_NAMESPACE();
namespace frieze::kernels::HWY_NAMESPACE {
namespace {

using D = hn::ScalableTag<float>;
using V = hn::Vec<D>;
using Mask = hn::Mask<D>;
constexpr D d;
constexpr hn::RebindToSigned<D> kInts;
constexpr hn::Rebind<uint8_t, D> kBytes;
constexpr int64_t kLanes = hn::MaxLanes(d);

// Bools are masks while they are in registers.
HWY_INLINE V Read(const float* from, int64_t count) {
  return count == kLanes ? hn::LoadU(d, from) : LoadPartial(d, from, count);
}
HWY_INLINE Mask Read(const uint8_t* from, int64_t count) {
  const auto bytes = count == kLanes ? hn::LoadU(kBytes, from) : LoadPartial(kBytes, from, count);
  return hn::RebindMask(d, hn::Gt(hn::PromoteTo(kInts, bytes), hn::Zero(kInts)));
}
HWY_INLINE V Repeat(float x) { return hn::Set(d, x); }
HWY_INLINE Mask Repeat(uint8_t x) { return hn::FirstN(d, x != 0 ? kLanes : 0); }

HWY_INLINE void Write(V v, void* out, int64_t i, int64_t count) {
  float* to = static_cast<float*>(out) + i;
  count == kLanes ? hn::StoreU(v, d, to) : StorePartial(v, d, to, count);
}
HWY_INLINE void Write(Mask mask, void* out, int64_t i, int64_t count) {
  const auto ones = hn::IfThenElseZero(hn::RebindMask(kInts, mask), hn::Set(kInts, 1));
  StorePartial(hn::DemoteTo(kBytes, ones), kBytes, static_cast<uint8_t*>(out) + i, count);
}

template <class T>
class Input {
 public:
  Input(const Stretch& s, int index)
      : elements_(static_cast<const T*>(s.in[index])),
        repeats_(s.step[index] == 0),
        first_(Repeat(*elements_)) {}

  // The compiler takes this choice out of the loop.
  HWY_INLINE auto At(int64_t i, int64_t count) const {
    return repeats_ ? first_ : Read(elements_ + i, count);
  }

 private:
  const T* elements_;
  bool repeats_;
  decltype(Repeat(T())) first_;
};

template <class F, class... T>
HWY_INLINE void Map(const Stretch& s, const F& f, const Input<T>... in) {
  void* const out = s.out;
  const int64_t count = s.count;
  int64_t i = 0;
#pragma GCC unroll 2
  for (; i + kLanes <= count; i += kLanes) Write(f(in.At(i, kLanes)...), out, i, kLanes);
  if (i < count) Write(f(in.At(i, count - i)...), out, i, count - i);
}

template <class F>
HWY_FLATTEN void MapOne(const Stretch& s) {
  MapVectors(d, s.count, static_cast<float*>(s.out), F(), static_cast<const float*>(s.in[0]));
}
template <class F>
HWY_FLATTEN void MapTwo(const Stretch& s) {
  Map(s, F(), Input<float>(s, 0), Input<float>(s, 1));
}
template <class F>
Loop OfOne(F /*f*/) {
  return MapOne<F>;
}
template <class F>
Loop OfTwo(F /*f*/) {
  return MapTwo<F>;
}

HWY_FLATTEN void Elu(const Stretch& s, float alpha, float beta) {
  const auto elu = [=](V x) HWY_ATTR {
    const V curve = hn::Mul(Repeat(alpha), Expm1(d, AtMost(x, hn::Zero(d))));
    return hn::Mul(Repeat(beta), hn::IfThenElse(hn::Lt(x, hn::Zero(d)), curve, x));
  };
  MapVectors(d, s.count, static_cast<float*>(s.out), elu, static_cast<const float*>(s.in[0]));
}

// As pow(x, 0.5), which differs from a square root at -0 and at minus infinity.
HWY_INLINE V HalfPower(V x) {
  const V infinity = Repeat(std::numeric_limits<float>::infinity());
  return hn::IfThenElse(hn::Eq(x, hn::Neg(infinity)), infinity, hn::Abs(hn::Sqrt(x)));
}

// Exponents that models often use, for which a few instructions round nearly as well as pow.
bool RaiseToSimplePower(const Stretch& s, float exponent) {
  const auto raise = [&](const auto& f) HWY_ATTR {
    Map(s, f, Input<float>(s, 0));
    return true;
  };
  const auto square = [](V x) HWY_ATTR { return hn::Mul(x, x); };
  const auto inverse = [](V x) HWY_ATTR { return hn::Div(Repeat(1.0f), x); };
  if (exponent == 1) return raise([](V x) HWY_ATTR { return x; });
  if (exponent == 2) return raise(square);
  if (exponent == 3) return raise([&](V x) HWY_ATTR { return hn::Mul(square(x), x); });
  if (exponent == 4) return raise([&](V x) HWY_ATTR { return square(square(x)); });
  if (exponent == -1) return raise(inverse);
  if (exponent == -2) return raise([&](V x) HWY_ATTR { return square(inverse(x)); });
  if (exponent == 0.5f) return raise([](V x) HWY_ATTR { return HalfPower(x); });
  if (exponent == -0.5f) return raise([&](V x) HWY_ATTR { return inverse(HalfPower(x)); });
  return false;
}

HWY_FLATTEN void Pow(const Stretch& s) {
  const auto* base = static_cast<const float*>(s.in[0]);
  const auto* exponent = static_cast<const float*>(s.in[1]);
  if (s.step[1] == 0 && RaiseToSimplePower(s, *exponent)) return;
  for (int64_t i = 0; i < s.count; ++i) {
    static_cast<float*>(s.out)[i] = std::pow(base[i * s.step[0]], exponent[i * s.step[1]]);
  }
}

HWY_FLATTEN void Select(const Stretch& s) {
  const auto select = [](Mask which, V a, V b) HWY_ATTR { return hn::IfThenElse(which, a, b); };
  Map(s, select, Input<uint8_t>(s, 0), Input<float>(s, 1), Input<float>(s, 2));
}

HWY_FLATTEN void Clip(const Stretch& s) {
  const auto clip = [](V x, V low, V high) HWY_ATTR { return MinOrNaN(MaxOrNaN(x, low), high); };
  Map(s, clip, Input<float>(s, 0), Input<float>(s, 1), Input<float>(s, 2));
}

}  // namespace

Loop PickUnary(UnaryFn fn, float alpha, float beta) {
  using enum UnaryFn;
  switch (fn) {
    case kAbs:
      return OfOne([](V x) HWY_ATTR { return hn::Abs(x); });
    case kNeg:
      return OfOne([](V x) HWY_ATTR { return hn::Neg(x); });
    case kSquare:
      return OfOne([](V x) HWY_ATTR { return hn::Mul(x, x); });
#if HWY_TARGET != HWY_SCALAR && HWY_TARGET != HWY_EMU128  // Theirs misround next to a half.
    case kFloor:
      return OfOne([](V x) HWY_ATTR { return hn::Floor(x); });
    case kCeil:
      return OfOne([](V x) HWY_ATTR { return hn::Ceil(x); });
    case kRound:
      return OfOne([](V x) HWY_ATTR { return hn::Round(x); });
#endif
    case kReciprocal:
      return OfOne([](V x) HWY_ATTR { return hn::Div(Repeat(1.0f), x); });
    case kSqrt:
      return OfOne([](V x) HWY_ATTR { return hn::Sqrt(x); });
    case kRsqrt:
      return OfOne([](V x) HWY_ATTR { return hn::Div(Repeat(1.0f), hn::Sqrt(x)); });
    case kExp:
      return OfOne([](V x) HWY_ATTR { return Exp(d, x); });
    case kExpm1:
      return OfOne([](V x) HWY_ATTR { return Expm1(d, x); });
    case kLog:
      return OfOne([](V x) HWY_ATTR { return Log(d, x); });
    case kLog1p:
      return OfOne([](V x) HWY_ATTR { return Log1p(d, x); });
    case kErf:
      return OfOne([](V x) HWY_ATTR { return Erf(d, x); });
    case kElu:
      return [=](const Stretch& s) { Elu(s, alpha, beta); };
    case kSoftplus:
      return OfOne([](V x) HWY_ATTR { return Softplus(d, x); });
    case kSoftsign:
      return OfOne([](V x) HWY_ATTR { return hn::Div(x, hn::Add(Repeat(1.0f), hn::Abs(x))); });
    case kMish:
      return OfOne([](V x) HWY_ATTR {
        // With e = exp(x), tanh(log(1 + e)) is n / (n + 2), where n = e (e + 2).
        const V e = Exp(d, AtMost(x, Repeat(20.0f)));
        const V n = hn::Mul(e, hn::Add(e, Repeat(2.0f)));
        return hn::Mul(x, hn::Div(n, hn::Add(n, Repeat(2.0f))));
      });
    default:
      return nullptr;
  }
}

Loop PickBinary(BinaryFn fn) {
  using enum BinaryFn;
  switch (fn) {
    case kAdd:
      return OfTwo([](V a, V b) HWY_ATTR { return hn::Add(a, b); });
    case kSub:
      return OfTwo([](V a, V b) HWY_ATTR { return hn::Sub(a, b); });
    case kMul:
      return OfTwo([](V a, V b) HWY_ATTR { return hn::Mul(a, b); });
    case kDiv:
      return OfTwo([](V a, V b) HWY_ATTR { return hn::Div(a, b); });
    case kPow:
      return Pow;
    case kSquaredDifference:
      return OfTwo([](V a, V b) HWY_ATTR { return hn::Mul(hn::Sub(a, b), hn::Sub(a, b)); });
    case kMax:
      return OfTwo([](V a, V b) HWY_ATTR { return MaxOrNaN(a, b); });
    case kMin:
      return OfTwo([](V a, V b) HWY_ATTR { return MinOrNaN(a, b); });
    case kPRelu:
      return OfTwo([](V a, V b) HWY_ATTR {
        return hn::IfThenElse(hn::Lt(a, hn::Zero(d)), hn::Mul(a, b), a);
      });
    case kEqual:
      return OfTwo([](V a, V b) HWY_ATTR { return hn::Eq(a, b); });
    case kNotEqual:  // hn::Ne is false of NaN on some targets.
      return OfTwo([](V a, V b) HWY_ATTR { return hn::Not(hn::Eq(a, b)); });
    case kLess:
      return OfTwo([](V a, V b) HWY_ATTR { return hn::Lt(a, b); });
    case kLessEqual:
      return OfTwo([](V a, V b) HWY_ATTR { return hn::Le(a, b); });
    case kGreater:
      return OfTwo([](V a, V b) HWY_ATTR { return hn::Gt(a, b); });
    case kGreaterEqual:
      return OfTwo([](V a, V b) HWY_ATTR { return hn::Ge(a, b); });
    default:
      return nullptr;
  }
}

Loop PickSelect() { return Select; }
Loop PickClip() { return Clip; }

}  // namespace frieze::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace frieze::kernels {

HWY_EXPORT(PickUnary);
HWY_EXPORT(PickBinary);
HWY_EXPORT(PickSelect);
HWY_EXPORT(PickClip);

Loop FloatUnaryLoop(UnaryFn fn, float alpha, float beta) {
  return HWY_DYNAMIC_DISPATCH(PickUnary)(fn, alpha, beta);
}
Loop FloatBinaryLoop(BinaryFn fn) { return HWY_DYNAMIC_DISPATCH(PickBinary)(fn); }
Loop FloatSelectLoop() { return HWY_DYNAMIC_DISPATCH(PickSelect)(); }
Loop FloatClipLoop() { return HWY_DYNAMIC_DISPATCH(PickClip)(); }

}  // namespace frieze::kernels
#endif  // HWY_ONCE

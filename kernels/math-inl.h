// Functions of float32 vectors. Unless it says otherwise, each is within a few units in the last
// place, and answers as libm does for NaN, infinities, zeros, overflow and underflow. The
// coefficients are minimax fits on the ranges given beside them.

#if defined(FRIEZE_KERNELS_MATH_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef FRIEZE_KERNELS_MATH_INL_H_
#undef FRIEZE_KERNELS_MATH_INL_H_
#else
#define FRIEZE_KERNELS_MATH_INL_H_
#endif

#include <hwy/highway.h>

#include <cstdint>
#include <limits>
#include <numbers>

#include "kernels/vector-inl.h"

HWY_BEFORE_NAMESPACE();
namespace frieze::kernels::HWY_NAMESPACE {

// By Horner's rule, with the coefficient of the highest power first.
template <class D, class... Floats>
HWY_INLINE hn::Vec<D> Polynomial(D d, hn::Vec<D> x, float highest, Floats... rest) {
  auto sum = hn::Set(d, highest);
  ((sum = hn::MulAdd(sum, x, hn::Set(d, rest))), ...);
  return sum;
}

namespace math {

inline constexpr float kInfinity = std::numeric_limits<float>::infinity();

// ln 2 in two parts. The first is so short that its product with an exponent is exact.
inline constexpr float kLn2High = 355.0f / 512;
inline constexpr float kLn2Low = static_cast<float>(std::numbers::ln2 - kLn2High);

// Adding this to a small number rounds it to an integer n, and leaves n + 127 in the low bits.
inline constexpr float kRounder = 0x1.8p23f + 127;

// 2^n, from n + kRounder, for n in [-126, 127]; and infinity for 128.
template <class D>
HWY_INLINE hn::Vec<D> PowerOfTwo(D d, hn::Vec<D> rounded) {
  return hn::BitCast(d, hn::ShiftLeft<23>(hn::BitCast(hn::RebindToUnsigned<D>(), rounded)));
}

// The polynomial for 2^r, where |r| <= 1/2.
inline constexpr float kExp2[] = {0.0013264726f, 0.009671513f, 0.055507336f,
                                  0.24022242f,   0.693147f,    1.0f};

// (e^r - 1) / r, for |r| <= ln(2) / 2.
template <class D>
HWY_INLINE hn::Vec<D> ExpSlope(D d, hn::Vec<D> r) {
  return Polynomial(d, r, 0.0013814601f, 0.008368716f, 0.04166839f, 0.16666521f, 0.49999994f, 1.0f);
}

// e^x / 2^n, where n is the integer nearest to x / ln 2.
template <class D>
HWY_INLINE hn::Vec<D> ExpMantissa(D d, hn::Vec<D> x, hn::Vec<D> n) {
  const auto r = hn::NegMulAdd(n, hn::Set(d, kLn2Low), hn::NegMulAdd(n, hn::Set(d, kLn2High), x));
  return hn::MulAdd(ExpSlope(d, r), r, hn::Set(d, 1.0f));
}

// Past this many deviations the normal distribution's tail is below 1e-9.
inline constexpr float kTailEnd = 6;

// The chance that a standard normal variable exceeds `a`, for a in [0, kTailEnd], to within 1e-7.
// Its logarithm is nearly a parabola, so it takes few terms and no division.
template <class D>
HWY_INLINE hn::Vec<D> NormalTail(D d, hn::Vec<D> a) {
  const auto log2 =
      Polynomial(d, a, -1.2438896e-06f, 2.0682684e-05f, -0.00010029983f, -0.0003338433f,
                 0.007301586f, -0.052643396f, -0.4591672f, -1.1511089f, -1.0f);
  const auto rounded = hn::Add(log2, hn::Set(d, kRounder));
  const auto r = hn::Sub(log2, hn::Sub(rounded, hn::Set(d, kRounder)));  // In [-1/2, 1/2].
  return hn::Mul(Polynomial(d, r, kExp2[0], kExp2[1], kExp2[2], kExp2[3], kExp2[4], kExp2[5]),
                 PowerOfTwo(d, rounded));
}

}  // namespace math

template <class D>
HWY_INLINE hn::Vec<D> Exp(D d, hn::Vec<D> x) {
  x = Clamped(x, hn::Set(d, -104.0f), hn::Set(d, 89.0f));  // These give 0 and infinity.
  const auto rounder = hn::Set(d, math::kRounder);
  const auto rounded = hn::MulAdd(x, hn::Set(d, std::numbers::log2e_v<float>), rounder);
  const auto n = hn::Sub(rounded, rounder);
  // 2^n itself may be out of range, so it is applied in two halves.
  const auto first = hn::MulAdd(n, hn::Set(d, 0.5f), rounder);
  const auto second = hn::Sub(rounded, hn::Sub(first, rounder));
  return hn::Mul(hn::Mul(math::ExpMantissa(d, x, n), math::PowerOfTwo(d, first)),
                 math::PowerOfTwo(d, second));
}

// A faster Exp for x <= 0 or NaN, as in a softmax. What would be subnormal is 0.
template <class D>
HWY_INLINE hn::Vec<D> ExpNonPositive(D d, hn::Vec<D> x) {
  const auto rounder = hn::Set(d, math::kRounder);
  const auto rounded = hn::MulAdd(x, hn::Set(d, std::numbers::log2e_v<float>), rounder);
  const auto mantissa = math::ExpMantissa(d, x, hn::Sub(rounded, rounder));
  return hn::IfThenZeroElse(hn::Lt(x, hn::Set(d, -87.3365f)),
                            hn::Mul(mantissa, math::PowerOfTwo(d, rounded)));
}

template <class D>
HWY_INLINE hn::Vec<D> Expm1(D d, hn::Vec<D> x) {
  return hn::IfThenElse(hn::Lt(hn::Abs(x), hn::Set(d, std::numbers::ln2_v<float> / 2)),
                        hn::Mul(x, math::ExpSlope(d, x)), hn::Sub(Exp(d, x), hn::Set(d, 1.0f)));
}

template <class D>
HWY_INLINE hn::Vec<D> Log(D d, hn::Vec<D> x) {
  const hn::RebindToSigned<D> di;
  const auto subnormal = hn::Lt(x, hn::Set(d, std::numeric_limits<float>::min()));
  const auto normal = hn::Abs(hn::IfThenElse(subnormal, hn::Mul(x, hn::Set(d, 0x1p24f)), x));

  // x = 2^n (1 + f), where 1 + f is in [sqrt(1/2), sqrt(2)).
  const auto origin = hn::BitCast(di, hn::Set(d, std::numbers::sqrt2_v<float> / 2));
  const auto bits = hn::Sub(hn::BitCast(di, normal), origin);
  const auto n = hn::Sub(hn::ConvertTo(d, hn::ShiftRight<23>(bits)),
                         hn::IfThenElseZero(subnormal, hn::Set(d, 24.0f)));
  const auto f = hn::Sub(hn::BitCast(d, hn::Add(hn::And(bits, hn::Set(di, 0x7FFFFF)), origin)),
                         hn::Set(d, 1.0f));

  const auto curve = Polynomial(d, f, -0.076344885f, 0.12761573f, -0.13160184f, 0.14201759f,
                                -0.16623357f, 0.20001227f, -0.2500082f, 0.3333333f, -0.5f);
  auto y = hn::MulAdd(hn::Mul(f, f), curve, hn::MulAdd(n, hn::Set(d, math::kLn2Low), f));
  y = hn::MulAdd(n, hn::Set(d, math::kLn2High), y);

  y = hn::IfThenElse(hn::Lt(x, hn::Set(d, math::kInfinity)), y, x);
  y = hn::IfThenElse(hn::Eq(x, hn::Zero(d)), hn::Set(d, -math::kInfinity), y);
  return hn::IfThenElse(hn::Lt(x, hn::Zero(d)), hn::NaN(d), y);
}

template <class D>
HWY_INLINE hn::Vec<D> Log1p(D d, hn::Vec<D> x) {
  // The ratio makes up for what rounding the sum has lost.
  const auto sum = hn::Add(x, hn::Set(d, 1.0f));
  const auto kept = hn::Sub(sum, hn::Set(d, 1.0f));
  const auto y = Log(d, sum);
  return hn::IfThenElse(hn::Eq(kept, hn::Zero(d)), x,
                        hn::IfThenElse(hn::Eq(kept, x), y, hn::Mul(y, hn::Div(x, kept))));
}

// Never outside [-1, 1].
template <class D>
HWY_INLINE hn::Vec<D> Tanh(D d, hn::Vec<D> x) {
  const auto one = hn::Set(d, 1.0f);
  const auto a = hn::Abs(x);
  const auto square = hn::Mul(a, a);
  // For a in [0, 9].
  const auto above =
      Polynomial(d, square, 1.3384296e-08f, 2.0635827e-05f, 0.0034974578f, 0.13382688f, 1.0f);
  const auto below =
      Polynomial(d, square, 7.7902513e-07f, 0.00032885178f, 0.025884362f, 0.46716008f, 1.0f);
  const auto y = AtMost(hn::Div(hn::Mul(a, above), below), one);
  return hn::CopySignToAbs(hn::IfThenElse(hn::Gt(a, hn::Set(d, 9.0f)), one, y), x);
}

// factor / (1 + e^-x). Below x = -88.4 the denominator is infinite, so a finite factor gives 0.
template <class D>
HWY_INLINE hn::Vec<D> TimesSigmoid(D d, hn::Vec<D> factor, hn::Vec<D> x) {
  // e^-30 is lost beside 1, and 88.5 makes n = 128.
  const auto power = Clamped(hn::Neg(x), hn::Set(d, -30.0f), hn::Set(d, 88.5f));
  const auto rounder = hn::Set(d, math::kRounder);
  const auto rounded = hn::MulAdd(power, hn::Set(d, std::numbers::log2e_v<float>), rounder);
  const auto mantissa = math::ExpMantissa(d, power, hn::Sub(rounded, rounder));
  return hn::Div(factor, hn::MulAdd(mantissa, math::PowerOfTwo(d, rounded), hn::Set(d, 1.0f)));
}

template <class D>
HWY_INLINE hn::Vec<D> Sigmoid(D d, hn::Vec<D> x) {
  return TimesSigmoid(d, hn::Set(d, 1.0f), x);
}

// log(1 + e^x). What would be subnormal is 0.
template <class D>
HWY_INLINE hn::Vec<D> Softplus(D d, hn::Vec<D> x) {
  return hn::Add(AtLeast(x, hn::Zero(d)), Log1p(d, ExpNonPositive(d, hn::Or(x, hn::SignBit(d)))));
}

template <class D>
HWY_INLINE hn::Vec<D> Erf(D d, hn::Vec<D> x) {
  const auto one = hn::Set(d, 1.0f);
  const auto a = hn::Abs(x);
  // For a in [0, 1].
  const auto slope = Polynomial(d, hn::Mul(a, a), 7.853924e-05f, -0.0008010214f, 0.00518833f,
                                -0.026853813f, 0.112835854f, -0.37612626f, 1.1283791f);
  const auto deviations = hn::Mul(a, hn::Set(d, std::numbers::sqrt2_v<float>));
  const auto tail = math::NormalTail(d, AtMost(deviations, hn::Set(d, math::kTailEnd)));
  const auto far = hn::NegMulAdd(tail, hn::Set(d, 2.0f), one);
  return hn::CopySignToAbs(hn::IfThenElse(hn::Gt(a, one), far, hn::Mul(a, slope)), x);
}

// x * (1 + erf(x / sqrt(2))) / 2. As with that formula, the error below x = -1 is absolute.
template <class D>
HWY_INLINE hn::Vec<D> Gelu(D d, hn::Vec<D> x) {
  const auto a = hn::Abs(x);
  const auto positive = AtLeast(x, hn::Zero(d));
  return hn::IfThenElse(hn::Lt(a, hn::Set(d, math::kTailEnd)),
                        hn::NegMulAdd(a, math::NormalTail(d, a), positive), positive);
}

// x * (1 + tanh(sqrt(2 / pi) * (x + 0.044715 x^3))) / 2. Written with a sigmoid, it does not
// cancel.
template <class D>
HWY_INLINE hn::Vec<D> GeluTanh(D d, hn::Vec<D> x) {
  constexpr float kScale = 2 * std::numbers::sqrt2_v<float> * std::numbers::inv_sqrtpi_v<float>;
  const auto inner = hn::Mul(x, Polynomial(d, hn::Mul(x, x), 0.044715f * kScale, kScale));
  return TimesSigmoid(d, x, inner);
}

}  // namespace frieze::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif  // FRIEZE_KERNELS_MATH_INL_H_

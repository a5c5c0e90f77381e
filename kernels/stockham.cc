#include "kernels/stockham.h"

#include <cmath>
#include <numbers>
#include <utility>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/stockham.cc"
#include <hwy/foreach_target.h>  // Must come before highway.h.
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace frieze::kernels::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

// No wider than the four transforms that the first pass leaves.
constexpr hn::CappedTag<double, 4> d;
using V = hn::Vec<hn::CappedTag<double, 4>>;
constexpr int64_t kLanes = hn::MaxLanes(d);

struct Complexes {
  V re, im;
};

HWY_INLINE Complexes Plus(Complexes a, Complexes b) {
  return {hn::Add(a.re, b.re), hn::Add(a.im, b.im)};
}
HWY_INLINE Complexes Minus(Complexes a, Complexes b) {
  return {hn::Sub(a.re, b.re), hn::Sub(a.im, b.im)};
}
HWY_INLINE Complexes Times(Complexes a, Complexes b) {
  return {hn::NegMulAdd(a.im, b.im, hn::Mul(a.re, b.re)),
          hn::MulAdd(a.im, b.re, hn::Mul(a.re, b.im))};
}
HWY_INLINE Complexes TimesI(Complexes a) { return {hn::Neg(a.im), a.re}; }

struct Line {
  HWY_INLINE Complexes Load(int64_t i) const {
    return {hn::LoadU(d, re + i), hn::LoadU(d, im + i)};
  }
  HWY_INLINE void Store(Complexes v, int64_t i) const {
    hn::StoreU(v.re, d, re + i);
    hn::StoreU(v.im, d, im + i);
  }

  double *re, *im;
};

// `w(k)` is the factor of y[k + 1].
template <class Factors>
HWY_INLINE void Butterfly(Line x, int64_t i, int64_t quarter, const Factors& w, Complexes* y) {
  const Complexes a = x.Load(i), b = x.Load(i + quarter);
  const Complexes c = x.Load(i + 2 * quarter), e = x.Load(i + 3 * quarter);
  const Complexes even = Plus(a, c), odd = Plus(b, e);
  const Complexes apart = Minus(a, c), turned = TimesI(Minus(b, e));
  y[0] = Plus(even, odd);
  y[1] = Times(Minus(apart, turned), w(0));
  y[2] = Times(Minus(even, odd), w(1));
  y[3] = Times(Plus(apart, turned), w(2));
}

// Each pass turns `count` interleaved transforms into four times as many, a quarter as long.
HWY_INLINE Line Passes(const double* input, int64_t length, const double* w, Line x, Line y) {
  for (int64_t i = 0; i < length; i += kLanes) {
    Complexes v;
    hn::LoadInterleaved2(d, input + 2 * i, v.re, v.im);
    x.Store(v, i);
  }
  const int64_t quarter = length / 4;
  int64_t count = 1;
  for (int64_t m = quarter; m > 0; w += 6 * m, m /= 4, count *= 4, std::swap(x, y)) {
    Complexes v[4];
    for (int64_t p = 0; count == 1 && p < m; p += kLanes) {
      const auto factors = [&](int64_t k) HWY_ATTR {
        return Complexes{hn::LoadU(d, w + 2 * k * m + p), hn::LoadU(d, w + (2 * k + 1) * m + p)};
      };
      Butterfly(x, p, quarter, factors, v);
      hn::StoreInterleaved4(v[0].re, v[1].re, v[2].re, v[3].re, d, y.re + 4 * p);
      hn::StoreInterleaved4(v[0].im, v[1].im, v[2].im, v[3].im, d, y.im + 4 * p);
    }
    for (int64_t p = 0; count > 1 && p < m; ++p) {
      const auto factors = [&](int64_t k) HWY_ATTR {
        return Complexes{hn::Set(d, w[2 * k * m + p]), hn::Set(d, w[(2 * k + 1) * m + p])};
      };
      for (int64_t q = 0; q < count; q += kLanes) {
        Butterfly(x, p * count + q, quarter, factors, v);
        for (int64_t k = 0; k < 4; ++k) y.Store(v[k], (4 * p + k) * count + q);
      }
    }
  }
  for (int64_t q = 0; count < length && q < count; q += kLanes) {
    const Complexes a = x.Load(q), b = x.Load(q + count);
    x.Store(Plus(a, b), q);
    x.Store(Minus(a, b), q + count);
  }
  return x;
}

}  // namespace

// `buffers` has four parts, each longer than `length`. `half_turns` is null unless `x` is real.
HWY_FLATTEN void TransformLine(const double* x, int64_t length, const double* twiddles,
                               const double* half_turns, double* buffers, int64_t part, double* y) {
  const Line z = Passes(x, length, twiddles, {buffers, buffers + part},
                        {buffers + 2 * part, buffers + 3 * part});
  z.re[length] = z.re[0];
  z.im[length] = z.im[0];
  for (int64_t k = 0; k < length; k += kLanes) {
    Complexes v = z.Load(k);
    if (half_turns != nullptr) {
      // The even samples were taken as real parts and the odd as imaginary. Symmetry parts them.
      const Complexes far = z.Load(length - k - (kLanes - 1));
      const Complexes mirrored = {hn::Reverse(d, far.re), hn::Neg(hn::Reverse(d, far.im))};
      const Complexes turn = {hn::LoadU(d, half_turns + k), hn::LoadU(d, half_turns + length + k)};
      v = Minus(Plus(v, mirrored), TimesI(Times(Minus(v, mirrored), turn)));
      v = {hn::Mul(v.re, hn::Set(d, 0.5)), hn::Mul(v.im, hn::Set(d, 0.5))};
    }
    hn::StoreInterleaved2(v.re, v.im, d, y + 2 * k);
  }
  if (half_turns == nullptr) return;
  y[2 * length] = z.re[0] - z.im[0];
  y[1] = y[2 * length + 1] = 0;
}

}  // namespace frieze::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace frieze::kernels {
namespace {

// The real and then the imaginary parts of exp(-2πi k step / period), for k below `count`.
void AppendTurns(int64_t count, int64_t step, int64_t period, std::vector<double>& table) {
  const size_t first = table.size();
  table.resize(first + 2 * count);
  for (int64_t k = 0; k < count; ++k) {
    const double turns = static_cast<double>(k * step) / static_cast<double>(period);
    table[first + k] = std::cos(2 * std::numbers::pi * turns);
    table[first + count + k] = -std::sin(2 * std::numbers::pi * turns);
  }
}

}  // namespace

HWY_EXPORT(TransformLine);

// The margin keeps the four buffers out of one another's sets in the cache.
Stockham::Stockham(int64_t length) : length_(length), buffers_(4 * (length + 24)) {
  for (int64_t m = length / 4; m > 0; m /= 4) {
    for (const int64_t power : {1, 2, 3}) AppendTurns(m, power, 4 * m, twiddles_);
  }
}

void Stockham::Transform(const std::complex<double>* x, std::complex<double>* y) {
  const auto transform = HWY_DYNAMIC_DISPATCH(TransformLine);
  transform(reinterpret_cast<const double*>(x), length_, twiddles_.data(), nullptr, buffers_.data(),
            std::ssize(buffers_) / 4, reinterpret_cast<double*>(y));
}

void Stockham::TransformReal(const double* x, std::complex<double>* y) {
  if (half_turns_.empty()) AppendTurns(length_, 1, 2 * length_, half_turns_);
  const auto transform = HWY_DYNAMIC_DISPATCH(TransformLine);
  transform(x, length_, twiddles_.data(), half_turns_.data(), buffers_.data(),
            std::ssize(buffers_) / 4, reinterpret_cast<double*>(y));
}

}  // namespace frieze::kernels
#endif  // HWY_ONCE

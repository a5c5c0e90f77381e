#include "kernels/winograd_transforms.h"

#include <array>
#include <cstdint>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/winograd_transforms.cc"
#include <hwy/foreach_target.h>  // Must come before highway.h.
#include <hwy/highway.h>

#include "kernels/tiles-inl.h"

HWY_BEFORE_NAMESPACE();
namespace frieze::kernels::HWY_NAMESPACE {
namespace {

// y ± x * factor, where the factor is known when compiling.
HWY_INLINE Vector Plus(Vector x, float factor, Vector y) {
  if (factor == 1 || factor == -1) return factor == 1 ? hn::Add(y, x) : hn::Sub(y, x);
  return hn::MulAdd(x, hn::Set(kTag, factor), y);
}
HWY_INLINE Vector Minus(Vector x, float factor, Vector y) {
  return factor == 1 ? hn::Sub(y, x) : hn::NegMulAdd(x, hn::Set(kTag, factor), y);
}

// Coefficients, lowest power first, of the product of (u - root²) over the roots but one.
template <size_t kCount>
constexpr std::array<double, kCount + 1> Expanded(const std::array<double, kCount>& roots,
                                                  size_t skipped) {
  std::array<double, kCount + 1> terms = {1};
  for (size_t i = 0; i < kCount; ++i) {
    if (i == skipped) continue;
    for (size_t k = kCount; k > 0; --k) terms[k] = terms[k - 1] - terms[k] * roots[i] * roots[i];
    terms[0] *= -roots[i] * roots[i];
  }
  return terms;
}

constexpr double Power(double x, int n) { return n == 0 ? 1 : x * Power(x, n - 1); }

// The points come in pairs, ±a. With the a's either side of 1 their powers stay close, and less is
// lost to rounding than with the usual whole numbers.
template <int kPairs>
constexpr std::array<double, kPairs> Roots() {
  if constexpr (kPairs == 1) return {1};
  if constexpr (kPairs == 2) return {0.625, 1.5};
  if constexpr (kPairs == 3) return {0.5, 1, 2};
  if constexpr (kPairs == 4) return {0.375, 0.75, 1.25, 2.5};
}

// The transforms along one axis. This is Toom-Cook multiplication, transposed: the filter is
// evaluated as a polynomial at each point, the input is weighed by the coefficients of that point's
// Lagrange polynomial, and output i sums the products times their points to the power i. The points
// are 0, then each pair, then infinity; a pair shares its even and its odd terms.
template <int kPatch, int kTaps>
struct Line {
  static constexpr int kPoints = kPatch + kTaps - 1;
  static constexpr int kPairs = kPoints / 2 - 1;
  static constexpr std::array<double, kPairs> kRoots = Roots<kPairs>();

  struct Factors {
    float lagrange[kPairs + 1][kPairs + 1];  // Each pair's, and last those for 0 and infinity.
    float powers[kPairs][kPatch];
    float filter[kPoints][kTaps];
  };
  static constexpr Factors kFactors = [] {
    Factors f = {};
    for (int pair = 0; pair <= kPairs; ++pair) {
      const auto terms = Expanded(kRoots, pair);
      for (int k = 0; k <= kPairs; ++k) f.lagrange[pair][k] = static_cast<float>(terms[k]);
      if (pair == kPairs) break;
      const double a = kRoots[pair];
      double at_own_point = 0;
      for (int k = 0; k < kPairs; ++k) at_own_point += 2 * terms[k] * Power(a, 2 * k + 2);
      for (int i = 0; i < kPatch; ++i) f.powers[pair][i] = static_cast<float>(Power(a, i));
      for (int t = 0; t < kTaps; ++t) {
        f.filter[2 * pair + 1][t] = static_cast<float>(Power(a, t) / at_own_point);
        f.filter[2 * pair + 2][t] = static_cast<float>(Power(-a, t) / at_own_point);
      }
    }
    f.filter[0][0] = 1 / f.lagrange[kPairs][0];
    f.filter[kPoints - 1][kTaps - 1] = 1;
    return f;
  }();

  // Every other x from `first`, weighed by a polynomial whose highest coefficient is 1.
  static HWY_INLINE Vector Weighed(const Vector (&x)[kPoints], int first, int pair) {
    const int degree = pair == kPairs ? kPairs : kPairs - 1;
    Vector sum = x[first + 2 * degree];
    FRIEZE_UNROLL for (int k = degree - 1; k >= 0; --k) sum =
        Plus(x[first + 2 * k], kFactors.lagrange[pair][k], sum);
    return sum;
  }

  static HWY_INLINE void Input(const Vector (&x)[kPoints], Vector (&points)[kPoints]) {
    points[0] = Weighed(x, 0, kPairs);
    FRIEZE_UNROLL for (int pair = 0; pair < kPairs; ++pair) {
      const Vector even = Weighed(x, 2, pair), odd = Weighed(x, 1, pair);
      points[2 * pair + 1] = Plus(odd, kFactors.powers[pair][1], even);
      points[2 * pair + 2] = Minus(odd, kFactors.powers[pair][1], even);
    }
    points[kPoints - 1] = Weighed(x, 1, kPairs);
  }

  static HWY_INLINE void Output(const Vector (&points)[kPoints], Vector (&y)[kPatch]) {
    FRIEZE_UNROLL for (int pair = 0; pair < kPairs; ++pair) {
      const Vector halves[] = {hn::Add(points[2 * pair + 1], points[2 * pair + 2]),
                               hn::Sub(points[2 * pair + 1], points[2 * pair + 2])};
      FRIEZE_UNROLL for (int i = 0; i < kPatch; ++i) {
        const float power = kFactors.powers[pair][i];
        if (pair > 0) {
          y[i] = Plus(halves[i % 2], power, y[i]);
        } else if (i == 0 || i == kPatch - 1) {
          y[i] = Plus(halves[i % 2], power, points[i == 0 ? 0 : kPoints - 1]);
        } else {
          y[i] = hn::Mul(halves[i % 2], hn::Set(kTag, power));
        }
      }
    }
  }

  static HWY_INLINE Vector Filter(const Vector (&taps)[kTaps], int64_t point) {
    Vector sum = hn::Zero(kTag);
    FRIEZE_UNROLL for (int t = 0; t < kTaps; ++t) sum =
        hn::MulAdd(taps[t], hn::Set(kTag, kFactors.filter[point][t]), sum);
    return sum;
  }
};

// The other axis of a filter that is one line.
template <>
struct Line<1, 1> {
  static constexpr int kPoints = 1;

  static HWY_INLINE void Input(const Vector (&x)[1], Vector (&points)[1]) { points[0] = x[0]; }
  static HWY_INLINE void Output(const Vector (&points)[1], Vector (&y)[1]) { y[0] = points[0]; }
  static HWY_INLINE Vector Filter(const Vector (&taps)[1], int64_t /*point*/) { return taps[0]; }
};

template <int kPatch, int kTaps, bool kSquare>
struct Transforms {
  static constexpr int kPatchDown = kSquare ? kPatch : 1, kTapsDown = kSquare ? kTaps : 1;
  using Down = Line<kPatchDown, kTapsDown>;
  using Across = Line<kPatch, kTaps>;
  static constexpr int kHeight = Down::kPoints, kWidth = Across::kPoints;

  // A row of points at a time, since a cache has too few ways for all of them.
  static void Filter(const FilterPanel& panel) {
    for (int64_t i = 0; i < kHeight; ++i) {
      float* to = panel.points + i * kWidth * panel.point_stride;
      for (int64_t row = 0; row < panel.rows; ++row) {
        for (int64_t n = 0; n < panel.width; n += kLanes, to += kLanes) {
          const float* from = panel.taps + row * panel.row_stride + n;
          Vector taps[kTaps];
          FRIEZE_UNROLL for (int j = 0; j < kTaps; ++j) {
            Vector column[kTapsDown];
            FRIEZE_UNROLL for (int t = 0; t < kTapsDown; ++t) column[t] =
                hn::LoadU(kTag, from + (t * kTaps + j) * panel.tap_stride);
            taps[j] = Down::Filter(column, i);
          }
          FRIEZE_UNROLL for (int j = 0; j < kWidth; ++j)
              hn::StoreU(Across::Filter(taps, j), kTag, to + j * panel.point_stride);
        }
      }
    }
  }

  // The `count` channels from `n`.
  static HWY_INLINE void InputVector(const float* const* pixels, int64_t n, int64_t count,
                                     float* points, int64_t point_stride) {
    Vector columns[kWidth][kHeight];
    FRIEZE_UNROLL for (int j = 0; j < kWidth; ++j) {
      Vector x[kHeight];
      FRIEZE_UNROLL for (int i = 0; i < kHeight; ++i) x[i] =
          LoadUpTo(pixels[i * kWidth + j] + n, count);
      Down::Input(x, columns[j]);
    }
    float* to = points + n;
    FRIEZE_UNROLL for (int i = 0; i < kHeight; ++i) {
      Vector row[kWidth], result[kWidth];
      FRIEZE_UNROLL for (int j = 0; j < kWidth; ++j) row[j] = columns[j][i];
      Across::Input(row, result);
      FRIEZE_UNROLL for (int j = 0; j < kWidth; ++j) {
        hn::StoreU(result[j], kTag, to);
        if (i * kWidth + j + 1 < kHeight * kWidth) to = Opaque(to + point_stride);
      }
    }
  }

  static HWY_FLATTEN void Input(const float* const* pixels, int64_t channels, float* points,
                                int64_t point_stride) {
    int64_t n = 0;
    for (; n + kLanes <= channels; n += kLanes)
      InputVector(pixels, n, kLanes, points, point_stride);
    if (n < channels) InputVector(pixels, n, channels % kLanes, points, point_stride);
  }

  static HWY_INLINE void OutputVector(const OutputPatch& output, int64_t n, int64_t count) {
    Vector rows[kHeight][kPatch];
    const float* from = output.points + n;
    const int64_t point_stride = output.point_stride;
    FRIEZE_UNROLL for (int i = 0; i < kHeight; ++i) {
      Vector points[kWidth];
      FRIEZE_UNROLL for (int j = 0; j < kWidth; ++j) {
        if (i + j > 0) from = Opaque(from + point_stride);
        points[j] = LoadUpTo(from, count);
      }
      Across::Output(points, rows[i]);
    }
    Vector sums[kPatchDown * kPatch][1];
    FRIEZE_UNROLL for (int j = 0; j < kPatch; ++j) {
      Vector column[kHeight], y[kPatchDown];
      FRIEZE_UNROLL for (int i = 0; i < kHeight; ++i) column[i] = rows[i][j];
      Down::Output(column, y);
      FRIEZE_UNROLL for (int i = 0; i < kPatchDown; ++i) sums[i * kPatch + j][0] = y[i];
    }
    Finish(
        sums, output.epilogue, n, count, [&](int i) { return output.places[i] >= 0; },
        [&](int i) { return output.places[i]; });
  }

  static HWY_FLATTEN void Output(const OutputPatch& output) {
    int64_t n = 0;
    for (; n + kLanes <= output.channels; n += kLanes) OutputVector(output, n, kLanes);
    if (n < output.channels) OutputVector(output, n, output.channels % kLanes);
  }

  static constexpr WinogradTransforms kAll = {Filter, Input, Output};
};

WinogradTransforms TransformsOf(WinogradForm form) {
  if (form.is_square) {
    if (form.taps == 5) return Transforms<2, 5, true>::kAll;
    return form.patch == 2 ? Transforms<2, 3, true>::kAll : Transforms<4, 3, true>::kAll;
  }
  if (form.taps == 3) return Transforms<4, 3, false>::kAll;
  return form.taps == 5 ? Transforms<4, 5, false>::kAll : Transforms<4, 7, false>::kAll;
}

}  // namespace
}  // namespace frieze::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace frieze::kernels {

HWY_EXPORT(TransformsOf);

WinogradTransforms TransformsOf(WinogradForm form) {
  return HWY_DYNAMIC_DISPATCH(TransformsOf)(form);
}

}  // namespace frieze::kernels
#endif  // HWY_ONCE

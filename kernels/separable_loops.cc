#include "kernels/separable_loops.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <type_traits>

#include "core/dtypes.h"
#include "kernels/nan.h"

namespace frieze::kernels {
namespace {

template <class T>
T Nearest(double x) {
  if constexpr (std::is_integral_v<T>) {
    using Limits = std::numeric_limits<T>;
    if (std::isnan(x)) return 0;
    if (x <= static_cast<double>(Limits::min())) return Limits::min();
    if (x >= static_cast<double>(Limits::max())) return Limits::max();
    x = std::nearbyint(x);
  }
  return static_cast<T>(x);
}

template <class T>
struct Largest {
  using Element = T;
  using Partial = T;
  static constexpr T kStart = std::is_integral_v<T> ? std::numeric_limits<T>::min()
                                                    : T(-std::numeric_limits<T>::infinity());
  static T Take(T most, T x, double /*weight*/) { return Larger(most, x); }
  static T Finish(T most) { return most; }
};

template <class T>
struct WeightedSum {
  using Element = T;
  using Partial = double;
  static constexpr double kStart = 0;
  static double Take(double sum, double x, double weight) { return sum + x * weight; }
  static T Finish(double sum) { return Nearest<T>(sum); }
};

template <class F>
void Down(std::span<const WeightedRow> rows, int64_t size, void* partials) {
  auto* out = static_cast<typename F::Partial*>(partials);
  std::fill_n(out, size, F::kStart);
  for (const WeightedRow row : rows) {
    const auto* in = reinterpret_cast<const typename F::Element*>(row.data);
    for (int64_t i = 0; i < size; ++i) out[i] = F::Take(out[i], in[i], row.weight);
  }
}

template <class F>
void Along(const Strip& strip) {
  constexpr int64_t kChannelsAtOnce = 128;
  using T = typename F::Element;
  const auto* in = static_cast<const typename F::Partial*>(strip.in);
  T* out = static_cast<T*>(strip.out);
  const T fill = Nearest<T>(strip.fill);
  for (const Taps& taps : strip.outputs) {
    for (int64_t first = 0; first < strip.channels; first += kChannelsAtOnce) {
      const int64_t count = std::min(kChannelsAtOnce, strip.channels - first);
      typename F::Partial partials[kChannelsAtOnce];
      std::fill_n(partials, count, F::kStart);
      for (int64_t k = 0; k < taps.count; ++k) {
        const int64_t pixel = strip.axis->position(taps, k) - strip.in_begin;
        const auto* const from = in + pixel * strip.channels + first;
        const double weight = strip.axis->weight(taps, k);
        for (int64_t c = 0; c < count; ++c) partials[c] = F::Take(partials[c], from[c], weight);
      }
      out = taps.count == 0 ? std::fill_n(out, count, fill)
                            : std::transform(partials, partials + count, out, F::Finish);
    }
  }
}

template <class F>
SeparableLoops LoopsOf() {
  using Element = typename F::Element;
  using Partial = typename F::Partial;
  return {Down<F>, Along<F>, sizeof(Element), sizeof(Partial), std::is_same_v<Element, Partial>};
}

template <class T>
void CopyAlong(const Strip& strip) {
  const T* in = static_cast<const T*>(strip.in);
  T* out = static_cast<T*>(strip.out);
  const int64_t channels = strip.channels, begin = strip.in_begin;
  if (channels == 1) {
    for (const Taps& taps : strip.outputs) *out++ = in[taps.first - begin];
    return;
  }
  for (const Taps& taps : strip.outputs) {
    out = std::copy_n(in + (taps.first - begin) * channels, channels, out);
  }
}

}  // namespace

absl::StatusOr<SeparableLoops> SeparableLoopsFor(Blend blend, DType dtype) {
  if (dtype == DType::kFloat32) return FloatSeparableLoops(blend);
  if (blend == Blend::kCopy) {
    return DispatchByWidth(dtype, []<class T>() {
      return SeparableLoops{nullptr, CopyAlong<T>, sizeof(T), 0, true};
    });
  }
  return Dispatch(kIntegers + Types<double>(), dtype,
                  [&]<class T>() -> absl::StatusOr<SeparableLoops> {
                    return blend == Blend::kMax ? LoopsOf<Largest<T>>() : LoopsOf<WeightedSum<T>>();
                  });
}

}  // namespace frieze::kernels

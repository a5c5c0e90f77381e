#include "kernels/filter_gradient.h"

#include <algorithm>
#include <vector>

#include "core/shapes.h"

namespace frieze::kernels {

template <class T>
void FilterGradient(std::span<const ConvRegion> regions, const WeightLayout& filter, const T* x,
                    const T* dy, T* dw, const Workers& workers) {
  constexpr int64_t kRows = 8;  // Of the filter, in one task. Their sums stay in the first cache.
  const int64_t inputs = filter.groups * filter.depth, columns = filter.columns;
  const int64_t bands = DivideUp(filter.depth, kRows);
  workers.For(filter.groups * bands * filter.taps, [&](int64_t task, int /*worker*/) {
    const int64_t tap = task % filter.taps, group = task / filter.taps / bands;
    const int64_t first = task / filter.taps % bands * kRows;
    const int64_t rows = std::min(kRows, filter.depth - first);
    std::vector<T> sums(rows * columns);
    const auto add = [&](int64_t in, int64_t out) {
      const T* const from = dy + (out * filter.groups + group) * columns;
      for (int64_t k = 0; k < rows; ++k) {
        const T factor = x[in * inputs + group * filter.depth + first + k];
        for (int64_t n = 0; n < columns; ++n) sums[k * columns + n] += factor * from[n];
      }
    };
    for (const ConvRegion& region : regions) {
      region.taps.ForEach(0, region.taps.size(), [&](int64_t shift, int64_t which) {
        if (which != tap) return;
        region.pixels.ForEach(0, region.pixels.size(),
                              [&](int64_t in, int64_t out) { add(in + shift, out); });
      });
    }
    T* const to = dw + group * filter.group_stride + tap * filter.tap_stride;
    for (int64_t i = 0; i < rows * columns; ++i) {
      to[(first + i / columns) * filter.depth_stride + i % columns * filter.column_stride] =
          sums[i];
    }
  });
}

template void FilterGradient(std::span<const ConvRegion>, const WeightLayout&, const float*,
                             const float*, float*, const Workers&);
template void FilterGradient(std::span<const ConvRegion>, const WeightLayout&, const double*,
                             const double*, double*, const Workers&);

}  // namespace frieze::kernels

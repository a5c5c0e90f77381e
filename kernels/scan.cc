#include "kernels/scan.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <type_traits>

#include "core/dtypes.h"
#include "kernels/nan.h"
#include "kernels/reduce_plain.h"

namespace frieze::kernels {
namespace {

constexpr int64_t kGrain = 8192;  // The elements that are worth handing to a thread.

template <Running kRunning, class T>
T Start() {
  if constexpr (kRunning == Running::kLogSumExp) return -std::numeric_limits<T>::infinity();
  return static_cast<T>(kRunning == Running::kProd ? 1 : 0);
}

template <Running kRunning, class T>
T Step(T total, T value) {
  if constexpr (kRunning == Running::kLogSumExp) {
    const T larger = Larger(total, value);
    return std::isfinite(larger) ? larger + std::log1p(std::exp(-std::abs(total - value))) : larger;
  } else {
    constexpr Reducer kReducer = kRunning == Running::kSum ? Reducer::kSum : Reducer::kProd;
    return Combine<kReducer>(total, value);
  }
}

// Scans `count` neighbouring columns. `stride` is negative if they are walked backwards.
template <Running kRunning, class T>
void ScanColumns(const T* __restrict x, int64_t count, int64_t length, int64_t stride,
                 bool exclusive, T* __restrict y) {
  for (int64_t i = 0; i < count; ++i) y[i] = exclusive ? Start<kRunning, T>() : x[i];
  if (length > 1 && !exclusive) x += stride;
  if (count == 1) {
    T total = y[0];
    for (int64_t j = 1; j < length; ++j) {
      y[j * stride] = total = Step<kRunning>(total, x[(j - 1) * stride]);
    }
    return;
  }
  for (int64_t j = 0; j + 1 < length; ++j) {
    for (int64_t i = j * stride; i < j * stride + count; ++i) {
      y[i + stride] = Step<kRunning>(y[i], x[i]);
    }
  }
}

template <Running kRunning, class T>
void Scan(const ScanTask& task, const Workers& workers) {
  const AroundAxis s = task.shape;
  if (s.size == 0) return;
  workers.ForRanges(s.outer * s.inner, DivideUp(kGrain, s.size), [&](int64_t begin, int64_t end) {
    for (int64_t i = begin, count = 0; i < end; i += count) {
      const int64_t column = i % s.inner;
      const int64_t start =
          (i - column) * s.size + (task.reverse ? s.size - 1 : 0) * s.inner + column;
      count = std::min(end - i, s.inner - column);
      ScanColumns<kRunning>(static_cast<const T*>(task.x) + start, count, s.size,
                            task.reverse ? -s.inner : s.inner, task.exclusive,
                            static_cast<T*>(task.y) + start);
    }
  });
}

template <Running kRunning, class... T>
absl::StatusOr<ScanLoop> Scanning(Types<T...> types, DType dtype) {
  return Dispatch(types, dtype, []<class U>() -> absl::StatusOr<ScanLoop> {
    if constexpr (std::is_integral_v<U>) {
      return &Scan<kRunning, std::make_unsigned_t<U>>;
    } else {
      return &Scan<kRunning, U>;
    }
  });
}

}  // namespace

absl::StatusOr<ScanLoop> ScanLoopFor(Running running, DType dtype) {
  if (running == Running::kSum) return Scanning<Running::kSum>(kNumbers + kComplexes, dtype);
  if (running == Running::kProd) return Scanning<Running::kProd>(kNumbers + kComplexes, dtype);
  return Scanning<Running::kLogSumExp>(kFloats, dtype);
}

template <class T>
void SlidingSum(const T* x, AroundAxis shape, int64_t before, int64_t after, T* y,
                const Workers& workers) {
  const int64_t plane = shape.size * shape.inner;
  workers.ForRanges(shape.outer, DivideUp(kGrain, plane + 1), [&](int64_t begin, int64_t end) {
    for (int64_t outer = begin; outer < end; ++outer) {
      const T* __restrict from = x + outer * plane;
      T* __restrict to = y + outer * plane;
      std::fill_n(to, plane, 0);
      for (int64_t j = -std::min(before, shape.size); j <= std::min(after, shape.size); ++j) {
        const int64_t shift = j * shape.inner;
        const int64_t stop = std::min(plane, plane - shift);
        for (int64_t i = std::max<int64_t>(0, -shift); i < stop; ++i) to[i] += from[i + shift];
      }
    }
  });
}

template void SlidingSum(const float*, AroundAxis, int64_t, int64_t, float*, const Workers&);
template void SlidingSum(const double*, AroundAxis, int64_t, int64_t, double*, const Workers&);

}  // namespace frieze::kernels

// The reductions' loops for any element type, written so that the compiler can vectorise them.

#ifndef FRIEZE_KERNELS_REDUCE_PLAIN_H_
#define FRIEZE_KERNELS_REDUCE_PLAIN_H_

#include <algorithm>
#include <cstdint>
#include <type_traits>

#include "kernels/nan.h"
#include "kernels/reduce_loops.h"
#include "kernels/reducer.h"

namespace frieze::kernels {

// Sums and products of integers are taken in unsigned types, which wrap.
template <Reducer kReducer, class T>
constexpr T Combine(T total, T value) {
  if constexpr (kReducer == Reducer::kMax) {
    return Larger(total, value);
  } else if constexpr (kReducer == Reducer::kMin) {
    return Smaller(total, value);
  } else if constexpr (kReducer == Reducer::kSum) {
    return static_cast<T>(total + value);
  } else if constexpr (sizeof(T) < sizeof(int)) {
    return static_cast<T>(static_cast<unsigned>(total) * value);  // As ints they could overflow.
  } else {
    return total * value;
  }
}

template <Reducer kReducer, class T, class Total = T>
struct PlainFold {
  static void Rows(const void* x, int64_t count, int64_t length, void* y) {
    const T* row = static_cast<const T*>(x);
    for (int64_t i = 0; i < count; ++i, row += length) static_cast<Total*>(y)[i] = Row(row, length);
  }

  static void Columns(const void* x, int64_t count, int64_t length, int64_t stride, void* y) {
    const T* __restrict row = static_cast<const T*>(x);
    Total* __restrict totals = static_cast<Total*>(y);
    std::copy_n(row, count, totals);
    for (int64_t j = 1; j < length; ++j) {
      row += stride;
      for (int64_t i = 0; i < count; ++i) totals[i] = Combine<kReducer, Total>(totals[i], row[i]);
    }
  }

  static Total Row(const T* row, int64_t length) {
    Total total = row[0];
    int64_t j = 1;
    if constexpr (std::is_floating_point_v<T>) {
      // The compiler may not regroup floats by itself, and one chain would wait on every step.
      for (; j + 4 <= length; j += 4) {
        total =
            Combine<kReducer>(total, Combine<kReducer>(Combine<kReducer>(row[j], row[j + 1]),
                                                       Combine<kReducer>(row[j + 2], row[j + 3])));
      }
    }
    for (; j < length; ++j) total = Combine<kReducer, Total>(total, row[j]);
    return total;
  }

  static constexpr LineLoops kLoops = {Rows, Columns, sizeof(T), sizeof(Total)};
};

template <Extreme kExtreme, Tie kTie, class T>
struct PlainArg {
  static void Rows(const void* x, int64_t count, int64_t length, void* y) {
    const T* row = static_cast<const T*>(x);
    for (int64_t i = 0; i < count; ++i, row += length)
      static_cast<int64_t*>(y)[i] = Row(row, length);
  }

  static int64_t Row(const T* row, int64_t length) {
    T best = row[0];
    int64_t winner = 0;
    for (int64_t j = 1; j < length; ++j) {
      if (Replaces(row[j], best)) {
        best = row[j];
        winner = j;
      }
    }
    return winner;
  }

  static void Columns(const void* x, int64_t count, int64_t length, int64_t stride, void* y) {
    const T* row = static_cast<const T*>(x);
    auto* winners = static_cast<int64_t*>(y);
    T best[kMostColumns];
    std::copy_n(row, count, best);
    std::fill_n(winners, count, 0);
    for (int64_t j = 1; j < length; ++j) {
      row += stride;
      for (int64_t i = 0; i < count; ++i) {
        if (Replaces(row[i], best[i])) {
          best[i] = row[i];
          winners[i] = j;
        }
      }
    }
  }

  static void Pick(const void* x, const int64_t* candidates, int64_t count, int64_t length,
                   int64_t stride, int64_t* y) {
    std::copy_n(candidates, count, y);
    for (int64_t j = 1; j < length; ++j) {
      for (int64_t i = 0; i < count; ++i) {
        const T* line = static_cast<const T*>(x) + i;
        const int64_t earlier = std::min(y[i], candidates[j * stride + i]);
        const int64_t later = std::max(y[i], candidates[j * stride + i]);
        y[i] = Replaces(line[later * stride], line[earlier * stride]) ? later : earlier;
      }
    }
  }

  static constexpr ArgLoops kLoops = {{Rows, Columns, sizeof(T), sizeof(int64_t)}, Pick};

 private:
  static bool Beats(T a, T b) {
    return !(kExtreme == Extreme::kLargest ? a <= b : b <= a) && !IsNotANumber(b);
  }
  static bool Replaces(T later, T earlier) {
    return kTie == Tie::kFirst ? Beats(later, earlier) : !Beats(earlier, later);
  }
};

}  // namespace frieze::kernels

#endif  // FRIEZE_KERNELS_REDUCE_PLAIN_H_

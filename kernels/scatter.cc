#include "kernels/scatter.h"

#include <algorithm>
#include <numeric>
#include <type_traits>
#include <utility>

#include "core/dtypes.h"
#include "kernels/nan.h"

namespace frieze::kernels {
namespace {

using LoopOr = absl::StatusOr<ScatterLoop>;

template <Combine kCombine, class T>
T Combined(const T& old, const T& update) {
  if constexpr (kCombine == Combine::kReplace) {
    return update;
  } else if constexpr (kCombine == Combine::kMin) {
    return Smaller(old, update);
  } else if constexpr (kCombine == Combine::kMax) {
    return Larger(old, update);
  } else {
    using Wrapping = std::conditional_t<std::is_integral_v<T>, uint64_t, T>;
    const auto a = static_cast<Wrapping>(old);
    const auto b = static_cast<Wrapping>(update);
    const Wrapping result = kCombine == Combine::kAdd   ? a + b
                            : kCombine == Combine::kSub ? a - b
                                                        : a * b;
    return static_cast<T>(result);
  }
}

template <Combine kCombine, class T>
void Scatter(const Scattering& s) {
  const int64_t width = s.width;
  for (int64_t i = 0; i < s.count; ++i) {
    const T* update = static_cast<const T*>(s.updates) + i * width;
    T* row = static_cast<T*>(s.data) + s.rows[i] * width;
    for (int64_t j = 0; j < width; ++j) row[j] = Combined<kCombine>(row[j], update[j]);
  }
}

// Lists the updates in the scratch, so that those of one row are neighbours.
void GroupByRow(const Scattering& s) {
  std::iota(s.scratch, s.scratch + s.count, 0);
  std::sort(s.scratch, s.scratch + s.count, [&](int64_t a, int64_t b) {
    return std::pair(s.rows[a], a) < std::pair(s.rows[b], b);
  });
}

template <class T>
void ScatterMean(const Scattering& s) {
  using Sum = std::conditional_t<std::is_integral_v<T>, __int128, long double>;
  GroupByRow(s);
  for (int64_t begin = 0, end = 0; begin < s.count; begin = end) {
    const int64_t row = s.rows[s.scratch[begin]];
    while (end < s.count && s.rows[s.scratch[end]] == row) ++end;
    const Sum terms = end - begin + 1;
    for (int64_t j = 0; j < s.width; ++j) {
      T& element = static_cast<T*>(s.data)[row * s.width + j];
      auto sum = static_cast<Sum>(element);
      for (int64_t i = begin; i < end; ++i) {
        sum += static_cast<const T*>(s.updates)[s.scratch[i] * s.width + j];
      }
      if (std::is_integral_v<T> && sum < 0) sum -= terms - 1;
      element = static_cast<T>(sum / terms);
    }
  }
}

template <Combine kCombine, class TypeSet>
LoopOr LoopAmong(TypeSet types, DType dtype) {
  return Dispatch(types, dtype, []<class T>() -> LoopOr { return &Scatter<kCombine, T>; });
}

}  // namespace

LoopOr FindScatterLoop(Combine combine, DType dtype) {
  constexpr Types<bool> kBool;
  switch (combine) {
    case Combine::kAdd:
      return LoopAmong<Combine::kAdd>(kNumbers + kComplexes + kBool, dtype);
    case Combine::kSub:
      return LoopAmong<Combine::kSub>(kNumbers + kComplexes, dtype);
    case Combine::kMul:
      return LoopAmong<Combine::kMul>(kNumbers + kComplexes + kBool, dtype);
    case Combine::kMin:
      return LoopAmong<Combine::kMin>(kNumbers + kBool, dtype);
    case Combine::kMax:
      return LoopAmong<Combine::kMax>(kNumbers + kBool, dtype);
    case Combine::kMean:
      return Dispatch(kNumbers, dtype, []<class T>() -> LoopOr { return &ScatterMean<T>; });
    case Combine::kReplace:
      break;
  }
  return DispatchByWidth(dtype, []<class T>() -> LoopOr { return &Scatter<Combine::kReplace, T>; });
}

}  // namespace frieze::kernels

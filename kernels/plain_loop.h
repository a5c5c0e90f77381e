// Loops made from functions of scalars, for whatever has no hand-vectorised one.

#ifndef FRIEZE_KERNELS_PLAIN_LOOP_H_
#define FRIEZE_KERNELS_PLAIN_LOOP_H_

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <type_traits>
#include <utility>

#include "kernels/broadcast.h"
#include "kernels/nan.h"

namespace frieze::kernels {

// The stretch is a copy, so that the compiler knows that no store changes it.
template <class... In, class F, size_t... kIndex>
void MapScalars(const Stretch s, const F& f, std::index_sequence<kIndex...> /*inputs*/) {
  constexpr bool kAlone = sizeof...(In) == 1;  // Then there is nothing to broadcast against.
  auto* out = static_cast<std::invoke_result_t<F, const In&...>*>(s.out);
  for (int64_t i = 0; i < s.count; ++i) {
    out[i] = f(static_cast<const In*>(s.in[kIndex])[kAlone ? i : i * s.step[kIndex]]...);
  }
}

// Applies `f` to elements of the types `In`. Its return type is that of the output's elements.
template <class... In, class F>
Loop PlainLoop(F f) {
  using Inputs = std::index_sequence_for<In...>;
  if constexpr (std::is_empty_v<F>) {
    // As bare pointers, hundreds of loops share one instance of std::function's machinery.
    return +[](const Stretch& s) { MapScalars<In...>(s, F(), Inputs()); };
  } else {
    return [f](const Stretch& s) { MapScalars<In...>(s, f, Inputs()); };
  }
}

// The same number, in a type whose arithmetic cannot overflow: an integer's wraps.
template <class T>
constexpr auto Wrapping(T x) {
  if constexpr (std::integral<T>) {
    return static_cast<std::make_unsigned_t<decltype(+x)>>(x);
  } else {
    return x;
  }
}

}  // namespace frieze::kernels

#endif  // FRIEZE_KERNELS_PLAIN_LOOP_H_

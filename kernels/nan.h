#ifndef FRIEZE_KERNELS_NAN_H_
#define FRIEZE_KERNELS_NAN_H_

namespace frieze::kernels {

// Unlike std::isnan, it takes any element type.
template <class T>
constexpr bool IsNotANumber(const T& x) {
  return x != x;  // NOLINT(misc-redundant-expression)
}

// NaN if either is.
template <class T>
constexpr T Larger(T a, T b) {
  return a < b || IsNotANumber(b) ? b : a;
}
template <class T>
constexpr T Smaller(T a, T b) {
  return b < a || IsNotANumber(b) ? b : a;
}

}  // namespace frieze::kernels

#endif  // FRIEZE_KERNELS_NAN_H_

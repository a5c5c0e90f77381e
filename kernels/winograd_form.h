#ifndef FRIEZE_KERNELS_WINOGRAD_FORM_H_
#define FRIEZE_KERNELS_WINOGRAD_FORM_H_

#include <cstdint>

namespace frieze::kernels {

// One way to use kernels/winograd.h: a filter of `taps` makes `patch` outputs at a time, along one
// axis or along both.
struct WinogradForm {
  int patch = 0;
  int taps = 0;
  bool is_square = false;

  constexpr int64_t points() const { return Squared(patch + taps - 1); }
  constexpr int64_t Squared(int64_t side) const { return is_square ? side * side : side; }
  bool operator==(const WinogradForm&) const = default;
};

// None has more than 6 points a side, or 10 in a line, past which rounding errors grow quickly.
inline constexpr WinogradForm kWinogradForms[] = {{2, 3, true},  {4, 3, true},  {2, 5, true},
                                                  {4, 3, false}, {4, 5, false}, {4, 7, false}};

}  // namespace frieze::kernels

#endif  // FRIEZE_KERNELS_WINOGRAD_FORM_H_

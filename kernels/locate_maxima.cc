#include "kernels/locate_maxima.h"

#include <algorithm>
#include <vector>

#include "core/dtypes.h"
#include "kernels/nan.h"

namespace frieze::kernels {
namespace {

// A place in the input: how far into it, and its number.
struct Place {
  int64_t offset = 0;
  int64_t number = 0;
};

Taps WindowAt(const AxisTaps& axis, int64_t i) {
  return axis.is_kept() ? Taps{.first = i, .count = 1} : axis.outputs[i];
}

// Lists the rows of the input that a row of outputs reads, in order. `axes` leaves out the last.
void ListRows(std::span<const AxisTaps> axes, Ints numbering, int64_t row, Place from,
              std::vector<Place>& rows) {
  if (axes.empty()) return rows.push_back(from);
  int64_t inner = 1;
  for (const AxisTaps& axis : axes.subspan(1)) inner *= axis.out_size();
  const Taps window = WindowAt(axes[0], row / inner);
  for (int64_t k = 0; k < window.count; ++k) {
    const int64_t position = axes[0].position(window, k);
    ListRows(axes.subspan(1), numbering.subspan(1), row % inner,
             {from.offset * axes[0].in_size + position, from.number + position * numbering[0]},
             rows);
  }
}

template <class T>
int64_t Locate(const T* x, std::span<const Place> rows, const AxisTaps& last, int64_t numbering,
               int64_t i) {
  const Taps window = WindowAt(last, i);
  if (rows.empty() || window.count == 0) return -1;
  T best = x[rows[0].offset * last.in_size + last.position(window, 0)];
  int64_t winner = rows[0].number + last.position(window, 0) * numbering;
  for (const Place& row : rows) {
    for (int64_t k = 0; k < window.count; ++k) {
      const int64_t position = last.position(window, k), number = row.number + position * numbering;
      const T value = x[row.offset * last.in_size + position];
      if (IsNotANumber(value)) return number;
      // By arithmetic, since a branch here would be mispredicted half of the time.
      winner += (number - winner) * (value > best);
      best = std::max(best, value);
    }
  }
  return winner;
}

template <class T>
void LocateAs(std::span<const AxisTaps> axes, Ints numbering, const void* x, std::span<int64_t> out,
              const Workers& workers) {
  if (out.empty()) return;
  const int64_t width = axes.back().out_size();
  workers.ForRanges(
      std::ssize(out) / width, DivideUp(1024, width), [&](int64_t begin, int64_t end) {
        std::vector<Place> rows;
        for (int64_t row = begin; row < end; ++row) {
          rows.clear();
          ListRows(axes.first(axes.size() - 1), numbering, row, {}, rows);
          for (int64_t i = 0; i < width; ++i) {
            out[row * width + i] =
                Locate(static_cast<const T*>(x), rows, axes.back(), numbering.back(), i);
          }
        }
      });
}

}  // namespace

absl::StatusOr<MaximaLocator> MaximaLocatorFor(DType dtype) {
  return Dispatch(kNumbers, dtype,
                  []<class T>() -> absl::StatusOr<MaximaLocator> { return &LocateAs<T>; });
}

}  // namespace frieze::kernels

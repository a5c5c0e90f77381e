// The typed inner loops of the reductions. Everything that drives them is untyped.

#ifndef FRIEZE_KERNELS_REDUCE_LOOPS_H_
#define FRIEZE_KERNELS_REDUCE_LOOPS_H_

#include <cstdint>

#include "core/status.h"
#include "frieze/dtype.h"
#include "kernels/reducer.h"

namespace frieze::kernels {

// The most columns that one call takes: their running results stay in the first-level cache.
inline constexpr int64_t kMostColumns = 2048;

// Each loop turns `count` lines of `length` elements, at least one, into `count` results. A result
// depends on its own line alone, to the last bit, however the lines are dealt out among calls.
struct LineLoops {
  // Element j of line i is x[i * length + j].
  void (*rows)(const void* x, int64_t count, int64_t length, void* y) = nullptr;
  // Element j of line i is x[j * stride + i].
  void (*columns)(const void* x, int64_t count, int64_t length, int64_t stride, void* y) = nullptr;
  int element_bytes = 0;
  int result_bytes = 0;
  // Only where `columns` regroups a sum: the same, but taking j = 0, 1, 2 and so on in turn.
  decltype(columns) columns_in_order = nullptr;
};

struct FoldLoops {
  LineLoops elements = {};  // Folds elements into totals.
  LineLoops totals = {};    // Folds totals further.
  // Only for a mean: divides `count` totals of `length` elements each.
  void (*divide)(const void* totals, int64_t count, int64_t length, void* y) = nullptr;
  // Writes `count` times what no elements fold to.
  void (*fill)(int64_t count, void* y) = nullptr;
};

struct ArgLoops {
  LineLoops lines = {};  // A result is an int64 position in its line.
  // Of the `length` positions of each line in the columns of `candidates`, picks the winner. Both
  // `x` and `candidates` have rows `stride` long.
  void (*pick)(const void* x, const int64_t* candidates, int64_t count, int64_t length,
               int64_t stride, int64_t* y) = nullptr;
};

absl::StatusOr<FoldLoops> FoldLoopsFor(Reducer reducer, DType dtype);
absl::StatusOr<ArgLoops> ArgLoopsFor(Extreme extreme, Tie tie, DType dtype);

}  // namespace frieze::kernels

#endif  // FRIEZE_KERNELS_REDUCE_LOOPS_H_

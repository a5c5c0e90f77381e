// Filters that work on each axis by itself. Pooling and resizing are both of this kind, and differ
// only in their tables of taps.

#ifndef FRIEZE_KERNELS_SEPARABLE_H_
#define FRIEZE_KERNELS_SEPARABLE_H_

#include <cstddef>
#include <cstdint>
#include <vector>

#include "core/workers.h"
#include "kernels/separable_loops.h"

namespace frieze::kernels {

// A filter at one size of input, whose output is not empty. Immutable.
//
// The axes after the last that is filtered make a pixel, and that axis makes a row. For each row of
// the output, the input rows under it are combined into one, and then the pixels along that. The
// first step fills vectors however few the channels are, and a 3x3 window costs 6 taps, not 9.
class SeparablePlan {
 public:
  // `axes` has an entry for each axis of the input. An output with no taps is `fill`.
  SeparablePlan(std::vector<AxisTaps> axes, const SeparableLoops& loops, double fill,
                const Workers& workers);

  size_t scratch_bytes() const { return worker_bytes_ * workers_.count(); }

  // `y_stride` is the elements from one line of the output's last axis to the next, if not 0.
  void Run(const void* x, void* y, std::byte* scratch, int64_t y_stride = 0) const;

 private:
  // A part of an output row, and the part of an input row that it reads, in pixels.
  struct Piece {
    int64_t out_begin, out_end;
    int64_t in_begin, in_end;
    ElementTaps elements = {};  // Empty unless the piece is to be gathered.
  };

  void CutRow();
  ElementTaps SpellOut(const Piece& piece) const;
  int64_t ListRows(int64_t out_row, const std::byte* x, WeightedRow* rows) const;
  void RunPiece(int64_t out_row, const Piece& piece, const std::byte* x, std::byte* out,
                std::byte* scratch) const;

  SeparableLoops loops_;
  double fill_;
  Workers workers_;
  std::vector<AxisTaps> outer_;  // From the innermost outwards.
  AxisTaps along_;
  int64_t channels_ = 1;
  int64_t out_rows_ = 1;
  int64_t line_;  // The size of the output's last axis.
  std::vector<Piece> pieces_;
  int64_t pieces_per_task_;
  size_t list_bytes_;
  size_t partials_bytes_;
  size_t worker_bytes_;
};

}  // namespace frieze::kernels

#endif  // FRIEZE_KERNELS_SEPARABLE_H_

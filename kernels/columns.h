#ifndef FRIEZE_KERNELS_COLUMNS_H_
#define FRIEZE_KERNELS_COLUMNS_H_

#include <cstdint>
#include <span>
#include <vector>

#include "core/shapes.h"
#include "core/workers.h"
#include "frieze/dtype.h"

namespace frieze::kernels {

// Copies between a matrix and dense pieces of it, each of which is some of its columns. All the
// pieces of a few rows go before the next rows, so the matrix passes through the cache only once.
class Columns {
 public:
  // `widths` are the pieces', from left to right.
  Columns(DType dtype, int64_t rows, Ints widths);

  // A piece that starts at its own place in `whole` is taken to lie there already.
  void Join(std::span<const void* const> pieces, void* whole, const Workers& workers) const;
  // A piece that is null is left out.
  void Split(const void* whole, std::span<void* const> pieces, const Workers& workers) const;

 private:
  // The same elements in a piece and in the whole. All is in bytes.
  struct Patch {
    size_t piece;
    int64_t in_piece, piece_stride;
    int64_t in_whole;
    int64_t rows, bytes;
  };

  void ForPatches(const Workers& workers, absl::FunctionRef<void(const Patch&)> copy) const;
  void Copy(const Patch& patch, const void* from, int64_t from_stride, void* to,
            int64_t to_stride) const;

  DType dtype_;
  int64_t rows_;
  std::vector<int64_t> starts_ = {0};  // Of each piece in a row, and then the row's end, in bytes.
  int64_t tile_rows_, tile_bytes_;
};

}  // namespace frieze::kernels

#endif  // FRIEZE_KERNELS_COLUMNS_H_

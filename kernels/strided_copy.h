// The one loop behind every op that moves elements in a regular pattern.

#ifndef FRIEZE_KERNELS_STRIDED_COPY_H_
#define FRIEZE_KERNELS_STRIDED_COPY_H_

#include <cstddef>
#include <cstdint>
#include <vector>

#include "core/shapes.h"
#include "core/workers.h"
#include "frieze/dtype.h"

namespace frieze::kernels {

// Element [i, j, ...] of a view is element offset + i * strides[0] + j * strides[1] + ... of its
// buffer. A negative stride reverses an axis, and in a source a stride of 0 repeats.
struct View {
  std::vector<int64_t> strides = {};
  int64_t offset = 0;
};

// One axis of a copy, with its steps in bytes.
struct CopyAxis {
  int64_t size = 1;
  int64_t from = 0;
  int64_t to = 0;
};

// Copies one view to another of the same shape. The two must not overlap. The stride of an axis of
// size 1 is never looked at, and if the shape is empty then nothing is.
class StridedCopy {
 public:
  StridedCopy(DType dtype, Ints shape, const View& from, const View& to);
  // To a dense, row-major tensor of this shape.
  StridedCopy(DType dtype, Ints shape, const View& from)
      : StridedCopy(dtype, shape, from, {Strides(shape)}) {}

  void Run(const void* from, void* to, const Workers& workers) const;

  // The same permutation as NumPy's transpose: axis i of the result is axis order[i] of `shape`.
  static StridedCopy Transposing(DType dtype, Ints shape, Ints order);

 private:
  using Tile = void (*)(const std::byte* from, std::byte* to, CopyAxis planes, CopyAxis rows,
                        CopyAxis columns);

  void ChooseTile(DType dtype, int64_t width);
  void RunTiles(const std::byte* from, std::byte* to, int64_t begin, int64_t end) const;

  // The three innermost axes are cut into tiles, and the last three of `loops_` count them. A tile
  // has several planes only if they are small.
  std::vector<CopyAxis> loops_;
  CopyAxis planes_, rows_, columns_;
  int64_t tile_planes_ = 1, tile_rows_ = 1, tile_columns_ = 1;
  int64_t tile_count_ = 0, tiles_per_task_ = 1;
  int64_t from_offset_ = 0, to_offset_ = 0;
  Tile tile_ = nullptr;
};

}  // namespace frieze::kernels

#endif  // FRIEZE_KERNELS_STRIDED_COPY_H_

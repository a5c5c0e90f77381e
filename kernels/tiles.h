// The micro-kernel under every float32 matrix product and convolution.
//
// It multiplies rows of an input, which it reads where they lie, by weights that were packed into
// panels. A panel holds PanelWidth() columns of the weights, one row after another; the last panel
// of a matrix is narrower, and is filled with zeros up to a whole number of vectors. A tile is up
// to kTileRows rows by one panel, and stays in registers from its first product until it is stored.
//
// The order in which a result is summed depends only on its column and its segments, so the way
// that the work is cut up never changes it.

#ifndef FRIEZE_KERNELS_TILES_H_
#define FRIEZE_KERNELS_TILES_H_

#include <cstdint>
#include <span>

#include "kernels/activation.h"

namespace frieze::kernels {

inline constexpr int kTileRows = 6;

// With a single tile of rows, nothing is gained by blocking and the weights' bandwidth is all. The
// kernel then reads up to this many panels at once, since memory serves several streams faster.
inline constexpr int kStreams = 4;

// Both depend on the instruction set in use.
int64_t PanelWidth();
int64_t PaddedColumns(int64_t columns);

// Writes `rows` rows of one panel, of at most PanelWidth() columns, from a strided matrix.
void PackPanelRows(const float* from, int64_t rows, int64_t row_stride, int64_t columns,
                   int64_t column_stride, float* to);

// What becomes of a sum, and where it goes:
//
//   y[row][n] = activation(sum * scale[n] + bias[n] + residual[row][n])
//
// A null part is left out. `residual` may be `y` itself. A LeakyRelu may have a slope for each
// column.
struct Epilogue {
  float* y = nullptr;
  int64_t y_stride = 0;
  const float* scale = nullptr;
  const float* bias = nullptr;
  const float* residual = nullptr;
  int64_t residual_stride = 0;
  Activation activation = {};
  const float* slope = nullptr;

  // A clamp or a LeakyRelu is applied in registers, and any other activation to what was stored.
  bool IsLeftToActivate() const { return activation.kind > Activation::kLeakyRelu; }

  // The same, for the part of the output that starts at this row and column.
  Epilogue From(int64_t row, int64_t column) const {
    Epilogue part = *this;
    part.y += row * y_stride + column;
    if (scale != nullptr) part.scale += column;
    if (bias != nullptr) part.bias += column;
    if (slope != nullptr) part.slope += column;
    if (residual != nullptr) part.residual += row * residual_stride + column;
    return part;
  }
};

// `length` consecutive inputs, `offset` past the start of a row, and the first of the consecutive
// rows of weights that they meet. A matrix product has one; a convolution up to one for each tap.
struct Segment {
  int64_t offset = 0;
  int64_t weight_row = 0;
  int64_t length = 0;
};

// Some rows by some consecutive panels.
struct TileBlock {
  // Row i starts at x[x_offsets[i]], and its results go to the epilogue's row y_rows[i].
  const float* x = nullptr;
  const int64_t* x_offsets = nullptr;
  const int64_t* y_rows = nullptr;
  int64_t rows = 0;
  std::span<const Segment> segments = {};

  const float* panels = nullptr;
  int64_t depth = 0;  // The rows of each panel.
  int64_t columns = 0;

  // Weights that will be wanted next, to be fetched a little at a time beside the arithmetic.
  std::span<const float> upcoming = {};

  Epilogue epilogue = {};
};

// sum[i][n] = Σ row_i[s.offset + k] * weights[s.weight_row + k][n], over segments s and their k.
void MultiplyTiles(const TileBlock& block);

// sum[i][n] = Σ row_i[s.offset + n] * weights[s.weight_row][n], over segments s.
void MultiplyTilesDepthwise(const TileBlock& block);

// The sums of MultiplyTiles for too few columns to fill a vector, which runs along k instead. In
// place of panels there is one column of weights after another.
void MultiplyTilesNarrow(const TileBlock& block);

// Cuts rows into the fewest tiles, as evenly as can be: 49 rows are 4 tiles of 6 and 5 of 5. A
// last tile of one or two rows would wait on its own sums, and take nearly as long as a full one.
class RowTiles {
 public:
  explicit RowTiles(int64_t rows) : count_((rows + kTileRows - 1) / kTileRows) {
    if (count_ == 0) return;
    least_ = rows / count_;
    taller_ = rows % count_;
  }

  int64_t count() const { return count_; }
  // For `tile` up to count(), which gives the end of the last.
  int64_t FirstRow(int64_t tile) const { return tile * least_ + (tile < taller_ ? tile : taller_); }
  // The end of the tiles that are as tall as this one.
  int64_t EndOfAlike(int64_t tile) const { return tile < taller_ ? taller_ : count_; }

 private:
  int64_t count_;
  int64_t least_ = 0;
  int64_t taller_ = 0;
};

}  // namespace frieze::kernels

#endif  // FRIEZE_KERNELS_TILES_H_

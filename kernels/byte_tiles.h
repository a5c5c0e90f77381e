// The micro-kernel under every product of 8-bit integers. Its sums are exact.
//
// Weights are packed into panels of PanelWidth() columns, and a panel is a list of *steps*. A step
// has four signed bytes for each column, and names the *quad* that they multiply: four consecutive
// inputs, somewhere along a row. A weight that is too large for one step leaves the rest to another
// on the same quad, and weights that are all zero need none.
//
// An x86 processor without VNNI sums pairs of products in 16 bits. So there the steps come in
// *runs*, as long as no input can overflow them, and sums are widened only at the end of a run.

#ifndef FRIEZE_KERNELS_BYTE_TILES_H_
#define FRIEZE_KERNELS_BYTE_TILES_H_

#include <cstdint>
#include <span>

namespace frieze::kernels {

inline constexpr int kQuad = 4;

// How the instruction set in use multiplies bytes.
struct ByteMethod {
  bool signed_inputs = false;
  bool has_dot = false;      // One instruction adds a quad's products to a sum.
  bool short_pairs = false;  // If it has none, then runs are limited.

  static ByteMethod Best();
};

// Sums for some rows and columns of a product, on their way from the cache to its output.
struct SumBlock {
  static constexpr int64_t kMostRows = 60;
  static constexpr int64_t kMostColumns = 64;

  int64_t first_row = 0;
  int64_t rows = 0;
  int64_t first_column = 0;
  int64_t columns = 0;
  // Past `columns`, each row is filled up to a whole vector.
  alignas(64) int32_t sums[kMostRows][kMostColumns];
};

struct BytePanel {
  const int8_t* steps = nullptr;
  std::span<const int32_t> quads = {};  // For each step.
  std::span<const int32_t> runs = {};   // Their lengths.
};

// Quad q of row i is at x[row_offsets[i] + quad_offsets[q]].
struct ByteRows {
  const uint8_t* x = nullptr;
  const int64_t* row_offsets = nullptr;
  const int64_t* quad_offsets = nullptr;
};

// Sets the block's columns from `column` on, as far as one panel reaches, to `start` plus the
// products. The packed weights after the panel are fetched meanwhile.
void MultiplyBytes(const ByteRows& rows, const BytePanel& panel, bool has_dot, const int32_t* start,
                   int64_t column, SumBlock& block);

// sums[i][n] = start[n] + Σ row_i[quad_offsets[t] + n] * weights[t * stride + n], over `taps` t.
// It reads whole vectors of all three.
void MultiplyBytesDepthwise(const ByteRows& rows, const int16_t* weights, int64_t taps,
                            int64_t stride, const int32_t* start, SumBlock& block);

}  // namespace frieze::kernels

#endif  // FRIEZE_KERNELS_BYTE_TILES_H_

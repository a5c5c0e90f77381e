#include "kernels/tiles.h"

#include <algorithm>
#include <cstdint>

#include "core/memory.h"
#include "core/shapes.h"
#include "kernels/vector_copy.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/tiles.cc"
#include <hwy/foreach_target.h>  // Must come before highway.h.
#include <hwy/highway.h>

#include "kernels/tile_sums-inl.h"
#include "kernels/tiles-inl.h"

HWY_BEFORE_NAMESPACE();
namespace frieze::kernels::HWY_NAMESPACE {
namespace {

// Tiles of one height, one below another.
struct Stack {
  int64_t row;
  int64_t end_row;
  Fetch fetch;      // The first tile's.
  uintptr_t share;  // The bytes from one tile's to the next.
};

// Computes a stack of tiles over the columns [begin, end). These are whole steps of kPanels panels;
// or, if kRagged, one panel whose last vector may be only partly used.
template <template <int, int, int> class Sums, int kRows, int kPanels, int kVectors, bool kRagged>
HWY_NOINLINE HWY_FLATTEN void Sweep(const TileBlock& block, Stack stack, int64_t begin,
                                    int64_t end) {
  constexpr int kAcross = kPanels * kVectors;
  const int64_t last = kRagged ? end - begin - int64_t{kAcross - 1} * kLanes : kLanes;
  for (int64_t row = stack.row; row < stack.end_row;
       row += kRows, stack.fetch.address += stack.share) {
    Fetch fetch = stack.fetch;
    const float* rows[kRows];
    FRIEZE_UNROLL for (int r = 0; r < kRows; ++r) rows[r] = block.x + block.x_offsets[row + r];
    const int64_t* const y_rows = block.y_rows + row;
    for (int64_t column = begin; column < end; column += int64_t{kAcross} * kLanes) {
      Vector sums[kRows][kAcross];
      FRIEZE_UNROLL for (int r = 0; r < kRows; ++r) {
        FRIEZE_UNROLL for (int v = 0; v < kAcross; ++v) sums[r][v] = hn::Zero(kTag);
      }
      Sums<kRows, kPanels, kVectors>::Add(sums, block, rows, column, last, fetch);
      Finish(
          sums, block.epilogue, column, last, [](int /*r*/) { return true; },
          [&](int r) { return y_rows[r]; });
    }
  }
}

// In pairs, half a vector of columns takes a register for each row, as a whole one does in a panel.
// With four halves they would save nothing.
template <template <int, int, int> class Sums>
constexpr int kMostPairedHalves = 0;
template <>
constexpr int kMostPairedHalves<DenseSums> = kLanes == 1 ? 0 : std::min(kPanelVectors, 3);

template <template <int, int, int> class Sums, int kRows, int kVectors = kPanelVectors>
HWY_INLINE void SweepLastPanel(const TileBlock& block, const Stack& stack, int64_t begin) {
  const int64_t end = block.columns;
  if constexpr (kVectors > 1) {
    if (end - begin <= int64_t{kVectors - 1} * kLanes) {
      return SweepLastPanel<Sums, kRows, kVectors - 1>(block, stack, begin);
    }
  }
  if constexpr (2 * kVectors - 1 <= kMostPairedHalves<Sums>) {
    if (end - begin <= (2 * kVectors - 1) * kLanes / 2) {
      return Sweep<PairedHalfSums, kRows, 1, kVectors, true>(block, stack, begin, end);
    }
  }
  if constexpr (2 * kVectors <= kMostPairedHalves<Sums>) {
    Sweep<PairedWholeSums, kRows, 1, kVectors, true>(block, stack, begin, end);
  } else {
    Sweep<Sums, kRows, 1, kVectors, true>(block, stack, begin, end);
  }
}

// Computes every column of a stack whose tiles have `height` rows, with the widest tiles that fit.
template <template <int, int, int> class Sums, int kMostStreams, int kRows = kTileRows>
HWY_INLINE void SweepRows(const TileBlock& block, const Stack& stack, int64_t height) {
  if constexpr (kRows > 1) {
    if (height < kRows) return SweepRows<Sums, kMostStreams, kRows - 1>(block, stack, height);
  }
  int64_t done = 0;
  if constexpr (constexpr int kPanels = kMostStreams / kRows; kPanels > 1) {
    done = block.columns - block.columns % (int64_t{kPanels} * kPanelWidth);
    if (done > 0) Sweep<Sums, kRows, kPanels, kPanelVectors, false>(block, stack, 0, done);
  }
  const int64_t whole = block.columns - block.columns % kPanelWidth;
  if (done < whole) Sweep<Sums, kRows, 1, kPanelVectors, false>(block, stack, done, whole);
  if (whole < block.columns) SweepLastPanel<Sums, kRows>(block, stack, whole);
}

// Activates the block's rows [begin, end), in one call for each run that is adjacent in y.
void ActivateRuns(const TileBlock& block, int64_t begin, int64_t end) {
  const Epilogue& e = block.epilogue;
  while (begin < end) {
    const int64_t first = block.y_rows[begin];
    int64_t run = 1;
    while (begin + run < end && block.y_rows[begin + run] == first + run) ++run;
    Activate(e.activation, e.y + first * e.y_stride, run, block.columns, e.y_stride);
    begin += run;
  }
}

template <template <int, int, int> class Sums, int kMostStreams>
HWY_INLINE void SweepBlock(const TileBlock& block) {
  // Enough to pay for a call of Activate, and few enough to be in the first cache still.
  constexpr int64_t kValuesPerActivation = 2048;
  if (block.rows == 0 || block.columns == 0) return;
  const RowTiles tiles(block.rows);
  const bool activates = block.epilogue.IsLeftToActivate();
  const int64_t most =
      activates ? DivideUp(kValuesPerActivation / kTileRows, block.columns) : tiles.count();
  Fetch fetch = {reinterpret_cast<uintptr_t>(block.panels), 0};
  uintptr_t share = 0;
  if (!block.upcoming.empty()) {
    share = block.upcoming.size_bytes() / tiles.count();
    const uintptr_t fetches = block.depth * block.columns / kPanelWidth / kSteps * kFetches;
    fetch = {reinterpret_cast<uintptr_t>(block.upcoming.data()),
             std::min(share / (fetches + 1) + 1, kAlignment)};
  }
  for (int64_t tile = 0; tile < tiles.count();) {
    const int64_t end = std::min(tile + most, tiles.EndOfAlike(tile));
    const Stack stack = {tiles.FirstRow(tile),
                         tiles.FirstRow(end),
                         {fetch.address + tile * share, fetch.pace},
                         share};
    SweepRows<Sums, kMostStreams>(block, stack, tiles.FirstRow(tile + 1) - stack.row);
    if (activates) ActivateRuns(block, stack.row, stack.end_row);
    tile = end;
  }
}

// One or two columns from `column`, for the rows from `row`. Past the last row, that one is
// computed again.
template <int kColumns>
HWY_INLINE void DotTile(const TileBlock& block, int64_t row, int64_t column) {
  const float* rows[kTileRows];
  Vector sums[kTileRows][kColumns];
  FRIEZE_UNROLL for (int r = 0; r < kTileRows; ++r) {
    rows[r] = block.x + block.x_offsets[std::min(row + r, block.rows - 1)];
    FRIEZE_UNROLL for (Vector& sum : sums[r]) sum = hn::Zero(kTag);
  }
  for (const Segment& segment : block.segments) {
    const float* weights = block.panels + column * block.depth + segment.weight_row;
    const auto step = [&](int64_t k, int64_t count) HWY_ATTR {
      Vector w[kColumns];
      FRIEZE_UNROLL for (int n = 0; n < kColumns; ++n) w[n] =
          LoadUpTo(weights + n * block.depth + k, count);
      FRIEZE_UNROLL for (int r = 0; r < kTileRows; ++r) {
        const Vector x = LoadUpTo(rows[r] + segment.offset + k, count);
        FRIEZE_UNROLL for (int n = 0; n < kColumns; ++n) sums[r][n] =
            hn::MulAdd(x, w[n], sums[r][n]);
      }
    };
    int64_t k = 0;
    for (; k + kLanes <= segment.length; k += kLanes) step(k, kLanes);
    if (k < segment.length) step(k, segment.length % kLanes);
  }
  // The columns of a row become the first lanes of one vector.
  Vector totals[kTileRows][1];
  FRIEZE_UNROLL for (int r = 0; r < kTileRows; ++r) {
    totals[r][0] = hn::SumOfLanes(kTag, sums[r][0]);
    if constexpr (kColumns == 2) {
      totals[r][0] = hn::OddEven(hn::SumOfLanes(kTag, sums[r][1]), totals[r][0]);
    }
  }
  Finish(
      totals, block.epilogue, column, kColumns, [&](int r) { return row + r < block.rows; },
      [&](int r) { return block.y_rows[row + r]; });
}

HWY_FLATTEN void MultiplyTilesNarrow(const TileBlock& block) {
  for (int64_t row = 0; row < block.rows; row += kTileRows) {
    int64_t column = 0;
    if constexpr (kLanes > 1) {
      for (; column + 2 <= block.columns; column += 2) DotTile<2>(block, row, column);
    }
    for (; column < block.columns; ++column) DotTile<1>(block, row, column);
  }
  if (block.epilogue.IsLeftToActivate()) ActivateRuns(block, 0, block.rows);
}

void MultiplyTiles(const TileBlock& block) { SweepBlock<DenseSums, kStreams>(block); }
void MultiplyTilesDepthwise(const TileBlock& block) { SweepBlock<DepthwiseSums, 1>(block); }

int64_t PanelWidth() { return kPanelWidth; }
int64_t PaddedColumns(int64_t columns) { return Padded(columns); }

void PackPanelRows(const float* from, int64_t rows, int64_t row_stride, int64_t columns,
                   int64_t column_stride, float* to) {
  const int64_t width = Padded(columns);
  if (column_stride == 1) {
    for (int64_t row = 0; row < rows; ++row, to += width) {
      for (int64_t n = 0; n < columns; n += kLanes) {
        hn::StoreU(LoadUpTo(from + row * row_stride + n, columns - n), kTag, to + n);
      }
    }
    return;
  }
  // Columns are written one after another, so take only as many rows as stay in cache meanwhile.
  constexpr int64_t kRowsAtOnce = 64;
  for (int64_t first = 0; first < rows; first += kRowsAtOnce) {
    const int64_t count = std::min(kRowsAtOnce, rows - first);
    float* const part = to + first * width;
    if (columns < width) std::fill_n(part, count * width, 0.0f);
    const float* const source = from + first * row_stride;
    if (row_stride == 1 &&
        VectorTranspose(reinterpret_cast<const uint32_t*>(source), column_stride, columns, count,
                        reinterpret_cast<uint32_t*>(part), width)) {
      continue;
    }
    for (int64_t n = 0; n < columns; ++n) {
      for (int64_t row = 0; row < count; ++row) {
        part[row * width + n] = source[row * row_stride + n * column_stride];
      }
    }
  }
}

}  // namespace
}  // namespace frieze::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace frieze::kernels {

HWY_EXPORT(MultiplyTiles);
HWY_EXPORT(MultiplyTilesDepthwise);
HWY_EXPORT(MultiplyTilesNarrow);
HWY_EXPORT(PackPanelRows);
HWY_EXPORT(PaddedColumns);
HWY_EXPORT(PanelWidth);

int64_t PanelWidth() { return HWY_DYNAMIC_DISPATCH(PanelWidth)(); }

int64_t PaddedColumns(int64_t columns) { return HWY_DYNAMIC_DISPATCH(PaddedColumns)(columns); }

void PackPanelRows(const float* from, int64_t rows, int64_t row_stride, int64_t columns,
                   int64_t column_stride, float* to) {
  HWY_DYNAMIC_DISPATCH(PackPanelRows)(from, rows, row_stride, columns, column_stride, to);
}

void MultiplyTiles(const TileBlock& block) { HWY_DYNAMIC_DISPATCH(MultiplyTiles)(block); }

void MultiplyTilesDepthwise(const TileBlock& block) {
  HWY_DYNAMIC_DISPATCH(MultiplyTilesDepthwise)(block);
}

void MultiplyTilesNarrow(const TileBlock& block) {
  HWY_DYNAMIC_DISPATCH(MultiplyTilesNarrow)(block);
}

}  // namespace frieze::kernels
#endif  // HWY_ONCE

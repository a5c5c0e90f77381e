#include "kernels/gemm.h"

#include <algorithm>

#include "core/shapes.h"

namespace frieze::kernels {
namespace {

// A task takes a slab of panels, which each of its tiles reads from end to end. A slab of this
// many floats leaves room in the second-level cache for the next one, and for the rows.
constexpr int64_t kSlabSize = int64_t{16} * 1024;
constexpr int64_t kManyTiles = 16;

// With several tasks each, the others can make up for a worker that is slow to start.
constexpr int64_t kTasksPerWorker = 4;

constexpr int64_t kLeastFloatsToShare = int64_t{16} * 1024;

// Each column's weights lie together.
bool IsByColumns(const WeightLayout& w) { return w.groups == 1 && w.column_stride == w.rows(); }

// They are one dense matrix.
bool IsByRows(const WeightLayout& w) {
  return w.groups == 1 && w.column_stride == 1 && w.depth_stride == w.columns &&
         (w.taps == 1 || w.tap_stride == w.depth * w.columns);
}

// Packs one panel of a filter whose taps are adjacent. Its columns are transposed as they lie,
// which can be done with vectors, and then the rows are dealt to their taps.
void PackAdjacentTaps(const WeightLayout& w, const float* from, int64_t columns, float* to) {
  constexpr int64_t kFloatsAtOnce = 4096;
  float rows[kFloatsAtOnce];
  const int64_t width = PaddedColumns(columns);
  const int64_t most = kFloatsAtOnce / PanelWidth();
  for (int64_t first = 0, tap = 0, k = 0; first < w.rows(); first += most) {
    const int64_t count = std::min(most, w.rows() - first);
    PackPanelRows(from + first, count, 1, columns, w.column_stride, rows);
    for (int64_t row = 0; row < count; ++row) {
      std::copy_n(rows + row * width, width, to + (tap * w.depth + k) * width);
      if (++tap == w.taps) tap = 0, ++k;
    }
  }
}

void RunTask(const GemmTask& task, const RowTiles& tiles, const float* a, int64_t a_stride,
             int64_t depth, const Epilogue& epilogue) {
  const int64_t first = tiles.FirstRow(task.first_tile);
  const int64_t count = tiles.FirstRow(task.end_tile) - first;
  int64_t x_offsets[GemmTask::kMostRows];
  int64_t y_rows[GemmTask::kMostRows];
  for (int64_t i = 0; i < count; ++i) {
    x_offsets[i] = (first + i) * a_stride;
    y_rows[i] = first + i;
  }
  const Segment whole_row = {.length = depth};
  MultiplyTiles({.x = a,
                 .x_offsets = x_offsets,
                 .y_rows = y_rows,
                 .rows = count,
                 .segments = {&whole_row, 1},
                 .panels = task.panels,
                 .depth = depth,
                 .columns = task.columns,
                 .upcoming = task.upcoming,
                 .epilogue = epilogue.From(0, task.first_column)});
}

int64_t PanelsInSlab(int64_t depth) {
  return std::max<int64_t>(1, 2 * kSlabSize / PanelWidth() / std::max<int64_t>(depth, 1));
}

}  // namespace

WeightLayout WeightLayout::Matrices(int64_t count, int64_t depth, int64_t columns,
                                    bool transposed) {
  return {.groups = count,
          .depth = depth,
          .columns = columns,
          .group_stride = depth * columns,
          .depth_stride = transposed ? 1 : columns,
          .column_stride = transposed ? depth : 1};
}

int64_t PackedSize(const WeightLayout& layout) {
  return layout.groups * layout.rows() * PaddedColumns(layout.columns);
}

void PackWeights(const WeightLayout& layout, const float* weights, float* packed,
                 const Workers& workers) {
  if (layout.rows() == 0) return;
  const int64_t width = PanelWidth();
  const int64_t panels = DivideUp(layout.columns, width);
  const int64_t padded = PaddedColumns(layout.columns);
  const int64_t grain = DivideUp(kLeastFloatsToShare, layout.rows() * width);
  workers.ForRanges(layout.groups * panels, grain, [&](int64_t begin, int64_t end) {
    for (int64_t index = begin; index < end; ++index) {
      const int64_t group = index / panels;
      const int64_t column = index % panels * width;
      const float* from = weights + group * layout.group_stride + column * layout.column_stride;
      float* to = packed + (group * padded + column) * layout.rows();
      const int64_t columns = std::min(width, layout.columns - column);
      if (layout.taps > 1 && layout.tap_stride == 1 && layout.depth_stride == layout.taps) {
        PackAdjacentTaps(layout, from, columns, to);
        continue;
      }
      const int64_t tap_size = layout.depth * std::min(width, padded - column);
      for (int64_t tap = 0; tap < layout.taps; ++tap) {
        PackPanelRows(from + tap * layout.tap_stride, layout.depth, layout.depth_stride, columns,
                      layout.column_stride, to + tap * tap_size);
      }
    }
  });
}

int64_t PackingUnit(const WeightLayout& layout) {
  // A piece of fewer rows would write only a line or two to each panel.
  constexpr int64_t kLeastRows = 16;
  if (IsByRows(layout)) return kLeastRows * layout.columns;
  return layout.rows() * (IsByColumns(layout) ? PanelWidth() : layout.groups * layout.columns);
}

void PackPiece(const WeightLayout& layout, int64_t first, int64_t count, const float* piece,
               float* packed) {
  if (!IsByRows(layout)) {
    WeightLayout part = layout;
    part.columns = count / layout.rows() / layout.groups;
    return PackWeights(part, piece, packed + first, Workers());
  }
  const int64_t width = PanelWidth();
  const int64_t row = first / layout.columns, rows = count / layout.columns;
  for (int64_t column = 0; column < layout.columns; column += width) {
    const int64_t columns = std::min(width, layout.columns - column);
    PackPanelRows(piece + column, rows, layout.columns, columns, 1,
                  packed + column * layout.rows() + row * PaddedColumns(columns));
  }
}

void UnpackWeights(const WeightLayout& layout, const float* packed, float* weights) {
  if (layout.rows() == 0) return;
  const int64_t width = PanelWidth();
  for (int64_t group = 0; group < layout.groups; ++group) {
    for (int64_t first = 0; first < layout.columns; first += width) {
      const int64_t columns = std::min(width, layout.columns - first);
      const int64_t padded = PaddedColumns(columns);
      for (int64_t row = 0; row < layout.rows(); ++row, packed += padded) {
        float* to = weights + group * layout.group_stride + row / layout.depth * layout.tap_stride +
                    row % layout.depth * layout.depth_stride;
        for (int64_t n = 0; n < columns; ++n) to[(first + n) * layout.column_stride] = packed[n];
      }
    }
  }
}

void ForGemmTasks(int64_t tiles, const WeightLayout& layout, const float* packed,
                  const Workers& workers, absl::FunctionRef<void(const GemmTask&, int)> run) {
  if (tiles == 0 || layout.groups == 0 || layout.columns == 0) return;
  const int64_t depth = layout.rows();
  const int64_t padded = PaddedColumns(layout.columns);
  const int64_t size = layout.groups * depth * padded;
  const bool shared = workers.count() > 1 && size >= kLeastProductsToShare / tiles / kTileRows;

  // Columns are dealt to slabs in units, and tiles to blocks, as evenly as they go.
  const int64_t unit = PanelWidth() * (tiles == 1 ? kStreams : 1);
  const int64_t units = DivideUp(layout.columns, unit);
  // Many rows crowd the next slab out of the cache anyway, and are better read half as often.
  const int64_t slab_size = kSlabSize * (tiles >= kManyTiles ? 2 : 1);
  const int64_t slabs = std::clamp<int64_t>(DivideUp(depth * padded, slab_size), 1, units);
  const int64_t across = layout.groups * slabs;
  int64_t blocks = DivideUp(tiles, GemmTask::kMostTiles);
  if (shared) {
    blocks = std::max(blocks, DivideUp(kTasksPerWorker * workers.count(), across));
    if (across % workers.count() != 0) blocks = RoundUp(blocks, workers.count());
    blocks = std::min(blocks, tiles);
  }

  const auto first_column = [&](int64_t slab) { return units * slab / slabs * unit; };
  // Neighbouring tasks share their rows. So where there are many rows, each worker has its own;
  // and where there are few, each has its own weights.
  (shared ? workers : Workers()).For(blocks * across, [&](int64_t index, int worker) {
    const int64_t block = index / across;
    const int64_t group = index % across / slabs;
    const int64_t slab = index % slabs;
    const int64_t begin = first_column(slab);
    const int64_t end = std::min(first_column(slab + 1), padded);
    const int64_t next = (group * padded + end) * depth;
    run({.first_tile = tiles * block / blocks,
         .end_tile = tiles * (block + 1) / blocks,
         .group = group,
         .first_column = begin,
         .columns = std::min(end, layout.columns) - begin,
         .panels = packed + (group * padded + begin) * depth,
         .upcoming = {packed + next,
                      static_cast<size_t>(
                          size <= slab_size ? 0 : std::min((end - begin) * depth, size - next))}},
        worker);
  });
}

void Gemm(const float* a, int64_t rows, int64_t a_stride, const float* packed, int64_t depth,
          int64_t columns, const Epilogue& epilogue, const Workers& workers) {
  const RowTiles tiles(rows);
  ForGemmTasks(tiles.count(), {.depth = depth, .columns = columns}, packed, workers,
               [&](const GemmTask& task, int /*worker*/) {
                 RunTask(task, tiles, a, a_stride, depth, epilogue);
               });
}

int64_t WideningFloats(int64_t depth, const Workers& workers) {
  return workers.count() * PanelsInSlab(depth) * PanelWidth() * depth;
}

void WideningGemm(const float* a, int64_t rows, const SmallPanels& weights, int64_t depth,
                  int64_t columns, const Epilogue& epilogue, float* scratch,
                  const Workers& workers) {
  const RowTiles tiles(rows);
  const int64_t width = PanelWidth(), panels = DivideUp(columns, width);
  const int64_t slabs =
      std::min(panels, RoundUp(DivideUp(panels, PanelsInSlab(depth)), workers.count()));
  const int64_t blocks = DivideUp(tiles.count(), GemmTask::kMostTiles);
  const auto start = [&](int64_t panel) {
    return static_cast<const std::byte*>(weights.data) + panel * weights.panel_bytes;
  };
  workers.For(blocks * slabs, [&](int64_t index, int worker) {
    const int64_t block = index / slabs, slab = index % slabs;
    const int64_t begin = panels * slab / slabs, end = panels * (slab + 1) / slabs;
    float* const wide = scratch + worker * WideningFloats(depth, Workers());
    for (int64_t panel = begin; panel < end; ++panel) {
      weights.widen(start(panel), PaddedColumns(std::min(width, columns - panel * width)),
                    wide + (panel - begin) * width * depth);
    }
    const size_t next_bytes = std::min(end - begin, panels - end) * weights.panel_bytes;
    RunTask({.first_tile = tiles.count() * block / blocks,
             .end_tile = tiles.count() * (block + 1) / blocks,
             .first_column = begin * width,
             .columns = std::min(end * width, columns) - begin * width,
             .panels = wide,
             .upcoming = {reinterpret_cast<const float*>(start(end)), next_bytes / sizeof(float)}},
            tiles, a, depth, depth, epilogue);
  });
}

}  // namespace frieze::kernels

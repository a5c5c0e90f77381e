#include "kernels/conv.h"

#include <algorithm>

#include "core/memory.h"
#include "core/shapes.h"

namespace frieze::kernels {
namespace {

// Each group reads one channel, and has too few outputs to fill vectors with them alone.
bool IsDepthwise(const WeightLayout& filter) {
  constexpr int64_t kMostMultiplier = 7;
  const bool evenly_spaced =
      filter.columns == 1 || filter.group_stride == filter.columns * filter.column_stride;
  return filter.groups > 1 && filter.depth == 1 && filter.columns <= kMostMultiplier &&
         evenly_spaced;
}

// Whether vectors are better spent along the products of each output than across the outputs. They
// must then be summed across, and the filter copied.
bool IsNarrow(const ConvGeometry& geometry, const WeightLayout& filter) {
  constexpr int64_t kMostColumns = 4;
  constexpr int64_t kLeastProductsPerColumn = 8;
  constexpr int64_t kLeastWidth = 8;
  const ConvAxis& across = geometry.axes.back();
  const bool taps_join = across.dilation == 1 && !geometry.transposed;
  const int64_t run = filter.depth * (taps_join ? across.taps : 1);
  return filter.groups == 1 && filter.columns <= kMostColumns && run > filter.columns &&
         filter.rows() >= kLeastProductsPerColumn * filter.columns && across.output >= kLeastWidth;
}

// Each output near an end of a line takes other taps, and so is a tile of one row, which is several
// times slower. If a long filter makes many such, this gives the line with its padding stored.
ConvGeometry WithStoredPadding(ConvGeometry geometry) {
  constexpr int64_t kLeastTaps = 8;
  ConvAxis& line = geometry.axes[0];
  if (geometry.transposed || geometry.axes.size() != 1 || line.taps < kLeastTaps ||
      line.dilation != 1 || line.stride > line.taps || line.pad <= 0 || line.pad >= line.taps) {
    return geometry;
  }
  const int64_t reach = (line.output - 1) * line.stride + line.taps;
  if (reach - line.input > line.input / 8 && reach - line.input <= 2 * line.taps) {
    line.input = std::max(reach, line.pad + line.input);
    line.pad = 0;
  }
  return geometry;
}

}  // namespace

WeightLayout FilterPacking(const WeightLayout& filter) {
  if (!IsDepthwise(filter)) return filter;
  return {.depth = filter.taps,
          .columns = filter.groups * filter.columns,
          .depth_stride = filter.tap_stride,
          .column_stride = filter.columns == 1 ? filter.group_stride : filter.column_stride};
}

ConvPlan::ConvPlan(const ConvGeometry& geometry, const WeightLayout& filter, const Workers& workers)
    : filter_(filter),
      packing_(FilterPacking(filter)),
      depthwise_(IsDepthwise(filter)),
      narrow_(IsNarrow(geometry, filter)),
      line_(geometry.axes[0]),
      geometry_(WithStoredPadding(geometry)),
      workers_(workers),
      regions_(ConvRegions(geometry_)),
      first_tiles_({0}) {
  int64_t most_taps = 0;
  for (ConvRegion& region : regions_) {
    if (filter.depth == 0) region.taps.axes[0].count = 0;
    most_taps = std::max(most_taps, region.taps.size());
    first_tiles_.push_back(first_tiles_.back() + RowTiles(region.pixels.size()).count());
  }
  // Two lines apart, since processors fetch them in pairs and workers must not contend for one.
  segment_bytes_ = workers.count() * RoundUp(most_taps * sizeof(Segment), 2 * kAlignment);
  if (depthwise_ && filter.columns > 1) {
    copy_bytes_ = geometry_.InputPixels() * packing_.columns * sizeof(float);
  }
  if (narrow_) copy_bytes_ = filter.rows() * filter.columns * sizeof(float);
  if (line_.pad != geometry_.axes[0].pad) {
    padded_bytes_ = geometry_.InputPixels() * filter.groups * filter.depth * sizeof(float);
  }
}

bool ConvPlan::TakesRing(const ConvGeometry& geometry, const WeightLayout& filter) {
  return IsDepthwise(filter) && filter.columns == 1 && CanSlide(geometry);
}

void ConvPlan::Run(const float* x, const float* packed, const Epilogue& epilogue,
                   std::byte* scratch, RowRing ring) const {
  auto* const copy = reinterpret_cast<float*>(scratch + segment_bytes_);
  if (padded_bytes_ > 0) x = StorePadding(x, copy + copy_bytes_ / sizeof(float));
  if (depthwise_ && filter_.columns > 1) x = RepeatChannels(x, copy);
  if (depthwise_ && CanSlide(geometry_)) {
    return SlideDepthwise(geometry_, packing_.columns, x, packed, epilogue, ring, workers_);
  }
  if (narrow_) {
    UnpackWeights(WeightLayout::Matrices(1, packing_.rows(), packing_.columns, true), packed, copy);
  }
  // A transposed convolution's tiles have no two pixels side by side, so its output is activated
  // afterwards, in runs that fill vectors.
  const bool defers = geometry_.transposed && epilogue.IsLeftToActivate();
  Epilogue first = epilogue;
  if (defers) first.activation = {};
  const size_t bytes_each = segment_bytes_ / workers_.count();
  ForGemmTasks(first_tiles_.back(), packing_, packed, workers_, [&](GemmTask task, int worker) {
    if (narrow_) task.panels = copy + task.first_column * packing_.rows();
    RunTask(task, x, first, reinterpret_cast<Segment*>(scratch + worker * bytes_each));
  });
  if (!defers) return;
  constexpr int64_t kGrain = 4096;
  const int64_t channels = filter_.groups * filter_.columns;
  workers_.ForRanges(geometry_.OutputPixels(), kGrain / (channels + 1),
                     [&](int64_t begin, int64_t end) {
                       Activate(epilogue.activation, epilogue.From(begin, 0).y, end - begin,
                                channels, epilogue.y_stride);
                     });
}

const float* ConvPlan::StorePadding(const float* x, float* padded) const {
  const int64_t channels = filter_.groups * filter_.depth, size = line_.input * channels;
  std::fill_n(padded, padded_bytes_ / sizeof(float), 0.0f);
  for (int64_t i = 0; i < geometry_.batch; ++i) {
    std::copy_n(x + i * size, size, padded + (i * geometry_.axes[0].input + line_.pad) * channels);
  }
  return padded;
}

// Gives each output channel of a depthwise filter its own copy of the input channel that it reads.
const float* ConvPlan::RepeatChannels(const float* x, float* repeated) const {
  constexpr int64_t kGrain = 4096;
  const int64_t times = filter_.columns;
  const int64_t size = geometry_.InputPixels() * filter_.groups;
  workers_.ForRanges(size, kGrain, [&](int64_t begin, int64_t end) {
    for (int64_t copy = 0; copy < times; ++copy) {
      for (int64_t i = begin; i < end; ++i) repeated[i * times + copy] = x[i];
    }
  });
  return repeated;
}

void ConvPlan::RunTask(const GemmTask& task, const float* x, const Epilogue& epilogue,
                       Segment* segments) const {
  const int64_t channels = depthwise_ ? packing_.columns : filter_.groups * filter_.depth;
  const int64_t depth = filter_.depth;
  const int64_t first_channel = depthwise_ ? task.first_column : task.group * depth;
  int64_t x_offsets[GemmTask::kMostRows];
  int64_t y_rows[GemmTask::kMostRows];
  TileBlock block = {
      .x = x,
      .x_offsets = x_offsets,
      .y_rows = y_rows,
      .panels = task.panels,
      .depth = packing_.rows(),
      .columns = task.columns,
      .epilogue = epilogue.From(0, task.group * packing_.columns + task.first_column)};
  const size_t upcoming_each = task.upcoming.size() / (task.end_tile - task.first_tile);

  size_t index = std::upper_bound(first_tiles_.begin(), first_tiles_.end(), task.first_tile) -
                 first_tiles_.begin() - 1;
  for (; first_tiles_[index] < task.end_tile; ++index) {
    const ConvRegion& region = regions_[index];
    const int64_t begin = std::max(task.first_tile, first_tiles_[index]);
    const int64_t end = std::min(task.end_tile, first_tiles_[index + 1]);

    const RowTiles tiles(region.pixels.size());
    int64_t *next_offset = x_offsets, *next_row = y_rows;
    region.pixels.ForEach(tiles.FirstRow(begin - first_tiles_[index]),
                          tiles.FirstRow(end - first_tiles_[index]), [&](int64_t in, int64_t out) {
                            *next_offset++ = in * channels;
                            *next_row++ = out;
                          });

    // Taps that lie end to end make one segment, which is what a stem of three channels needs.
    size_t count = 0;
    region.taps.ForEach(0, region.taps.size(), [&](int64_t in, int64_t tap) {
      const Segment next = {in * channels + first_channel, tap * depth, depth};
      if (count > 0 && !depthwise_) {
        Segment& last = segments[count - 1];
        if (last.offset + last.length == next.offset &&
            last.weight_row + last.length == next.weight_row) {
          last.length += depth;
          return;
        }
      }
      segments[count++] = next;
    });

    block.rows = next_row - y_rows;
    block.segments = {segments, count};
    block.upcoming = task.upcoming.subspan((begin - task.first_tile) * upcoming_each,
                                           (end - begin) * upcoming_each);
    (depthwise_ ? MultiplyTilesDepthwise : narrow_ ? MultiplyTilesNarrow : MultiplyTiles)(block);
  }
}

}  // namespace frieze::kernels

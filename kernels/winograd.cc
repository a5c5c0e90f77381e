#include "kernels/winograd.h"

#include <algorithm>
#include <utility>

#include "core/memory.h"
#include "core/shapes.h"
#include "kernels/buffers.h"
#include "kernels/prefetch.h"

namespace frieze::kernels {
namespace {

// A block of patches goes through all three stages while it is in the second-level cache. Each
// block reads the whole filter, so it has enough tiles to hide the wait for that.
constexpr int64_t kBlockTiles = 5;
constexpr int64_t kBlockPatches = kBlockTiles * kTileRows;

constexpr int64_t kMostPoints = 36;
constexpr int64_t kMostOutputs = 16;

// The filter is packed in slabs of this many columns. A slab holds a packed matrix for each point,
// so the products read the whole filter from end to end.
int64_t SlabWidth() { return RoundUp(32, PanelWidth()); }

ConvAxis DownOf(const ConvGeometry& geometry) {
  return geometry.axes.size() == 2 ? geometry.axes[0] : ConvAxis();
}

bool Suits(WinogradForm form, const ConvAxis& down, const ConvAxis& across) {
  return down.stride == 1 && across.stride == 1 && std::max(down.taps, across.taps) == form.taps &&
         std::min(down.taps, across.taps) == (form.is_square ? form.taps : 1);
}

// The outputs that are equal modulo the dilation are a convolution of their own, with none.
double Patches(const ConvAxis& axis, WinogradForm form) {
  if (axis.taps == 1) return static_cast<double>(axis.output);
  return static_cast<double>(std::min(axis.dilation, axis.output) *
                             DivideUp(DivideUp(axis.output, axis.dilation), form.patch));
}

// The pairs of an output and a tap that is not on padding, if the padding is even.
double Reads(const ConvAxis& axis) {
  double reads = 0;
  for (int64_t tap = 0; tap < axis.taps; ++tap) {
    const int64_t outside =
        std::abs(tap - axis.taps / 2) * axis.dilation - (axis.input - axis.output) / 2;
    reads += static_cast<double>(axis.output - std::clamp<int64_t>(outside, 0, axis.output));
  }
  return reads;
}

}  // namespace

// Costs are in multiplications, and were fitted to measurements.
std::optional<WinogradForm> ChooseWinograd(const ConvGeometry& geometry, int64_t inputs,
                                           int64_t outputs) {
  constexpr double kPerTransformedValue = 14;
  constexpr double kPerPoint = 100;      // Of each patch, whatever its channels.
  constexpr double kPerWeightRead = 18;  // From memory, while the multipliers work.
  constexpr double kPerWeightKept = 4;   // What its memory and its packing are worth.
  constexpr double kMostAddedWeights = 4e6;
  constexpr double kLeastGain = 1.1;
  constexpr int64_t kLeastOutputs = 5;  // Fewer have a kernel of their own.
  if (geometry.transposed || geometry.axes.size() > 2 || outputs < kLeastOutputs)
    return std::nullopt;
  const ConvAxis down = DownOf(geometry), &across = geometry.axes.back();
  const auto batch = static_cast<double>(geometry.batch);
  const double weights = static_cast<double>(inputs) * static_cast<double>(PaddedColumns(outputs));
  const auto products = [&](double matrices, double rows) {
    return weights * (std::max(rows, matrices * kPerWeightRead) + matrices * kPerWeightKept);
  };
  const double transforms =
      kPerPoint +
      kPerTransformedValue * static_cast<double>(PaddedColumns(inputs) + PaddedColumns(outputs));

  std::optional<WinogradForm> best;
  double least = 0;
  for (const WinogradForm form : kWinogradForms) {
    if (!Suits(form, down, across)) continue;
    const auto taps = static_cast<double>(form.Squared(form.taps));
    const auto points = static_cast<double>(form.points());
    if (!best) least = products(taps, batch * Reads(down) * Reads(across)) / kLeastGain;
    const double rows = points * batch * Patches(down, form) * Patches(across, form);
    const double cost = products(points, rows) + rows * transforms;
    if (cost < least && (points - taps) * weights <= kMostAddedWeights) {
      best = form;
      least = cost;
    }
  }
  return best;
}

int64_t WinogradSize(WinogradForm form, const WeightLayout& filter) {
  return form.points() * filter.depth * PaddedColumns(filter.columns);
}

void PackWinograd(WinogradForm form, const WeightLayout& filter, const float* weights,
                  float* packed) {
  const int64_t padded = PaddedColumns(filter.columns);
  const int64_t row_stride = std::min(filter.tap_stride, filter.depth_stride);
  std::vector<float> panel(filter.rows() * PanelWidth());
  for (int64_t column = 0; column < filter.columns; column += PanelWidth()) {
    const int64_t width = std::min(PanelWidth(), padded - column);
    const int64_t slab = column - column % SlabWidth();
    PackPanelRows(weights + column * filter.column_stride, filter.rows(), row_stride,
                  std::min(width, filter.columns - column), filter.column_stride, panel.data());
    TransformsOf(form).filter(
        {.taps = panel.data(),
         .tap_stride = filter.tap_stride / row_stride * width,
         .row_stride = filter.depth_stride / row_stride * width,
         .rows = filter.depth,
         .width = width,
         .points = packed + (slab * form.points() + column - slab) * filter.depth,
         .point_stride = std::min(SlabWidth(), padded - slab) * filter.depth});
  }
}

WinogradPlan::Axis::Axis(const ConvAxis& axis, WinogradForm form)
    : ConvAxis(axis), patch(taps == 1 ? 1 : form.patch), points(patch + taps - 1) {
  if (taps == 1) dilation = 1;
  for (int64_t first = 0; first < output; first += patch * dilation) {
    for (int64_t start = first; start < std::min(first + dilation, output); ++start)
      starts.push_back(start);
  }
}

// The patches that a worker has in hand. In its scratch, this is followed by their values before
// and after the products, each as [point][patch][channel].
struct alignas(kAlignment) WinogradPlan::Block {
  struct Corner {
    int64_t image;
    int64_t row;
    int64_t column;
  };

  int64_t number;
  int64_t patches;
  Corner corners[kBlockPatches];  // The first output of each.
};

WinogradPlan::WinogradPlan(WinogradForm form, ConvGeometry geometry, const WeightLayout& filter,
                           const Workers& workers)
    : form_(form),
      transforms_(TransformsOf(form)),
      batch_(geometry.batch),
      down_(DownOf(geometry), form),
      across_(geometry.axes.back(), form),
      filter_(filter),
      workers_(geometry.OutputPixels() >
                       4 * kLeastProductsToShare / (filter.rows() * filter.columns + 1)
                   ? workers
                   : Workers()),
      padded_depth_(AlignedFloats(filter.depth)),
      // The extra line avoids powers of two, which would put every point in one set of the cache.
      input_stride_(kBlockPatches * padded_depth_ + kLineFloats),
      sum_stride_(kBlockPatches * SlabWidth() + kLineFloats),
      bytes_each_(sizeof(Block) + form.points() * (input_stride_ + sum_stride_) * sizeof(float)),
      zeros_(filter.depth) {}

void WinogradPlan::Run(const float* x, const float* packed, const Epilogue& epilogue,
                       std::byte* scratch) const {
  const RowTiles tiles(batch_ * std::ssize(down_.starts) * std::ssize(across_.starts));
  const int64_t blocks = DivideUp(tiles.count(), kBlockTiles);
  const int64_t width = SlabWidth();
  const int64_t columns = filter_.groups * filter_.columns;
  const int64_t column_size = form_.points() * filter_.depth;
  const float* const packed_end = packed + PaddedColumns(columns) * column_size;
  const auto block_of = [&](int worker) -> Block& {
    return *reinterpret_cast<Block*>(scratch + worker * bytes_each_);
  };

  for (int64_t group = 0; group < filter_.groups; ++group) {
    const int64_t begin = group * filter_.columns;
    const int64_t end = begin + filter_.columns;
    const int64_t slabs = DivideUp(end, width) - begin / width;
    for (int worker = 0; worker < workers_.count(); ++worker) block_of(worker).number = -1;
    // Neighbouring tasks are slabs of one block, so most find their inputs transformed already.
    workers_.For(blocks * slabs, [&](int64_t index, int worker) {
      Block& block = block_of(worker);
      auto* const inputs = reinterpret_cast<float*>(&block + 1);
      float* const sums = inputs + form_.points() * input_stride_;
      if (const int64_t number = index / slabs; std::exchange(block.number, number) != number) {
        const int64_t first = tiles.FirstRow(tiles.count() * number / blocks);
        block.patches = tiles.FirstRow(tiles.count() * (number + 1) / blocks) - first;
        Locate(first, block);
        TransformInputs(x + group * filter_.depth, block, inputs);
      }
      const int64_t slab = (begin / width + index % slabs) * width;
      const int64_t from = std::max(slab, begin);  // Columns before it are another group's.
      Multiply(inputs, block.patches, packed + slab * column_size,
               PaddedColumns(std::min(width, columns - slab)), packed_end, sums);
      TransformOutputs(sums + (from - slab), std::min(slab + width, end) - from, block,
                       epilogue.From(0, from));
    });
  }
}

void WinogradPlan::Locate(int64_t first_patch, Block& block) const {
  const int64_t height = std::ssize(down_.starts), width = std::ssize(across_.starts);
  int64_t image = first_patch / width / height, row = first_patch / width % height,
          column = first_patch % width;
  for (int64_t i = 0; i < block.patches; ++i) {
    block.corners[i] = {image, down_.starts[row], across_.starts[column]};
    if (++column == width) column = 0, ++row;
    if (row == height) row = 0, ++image;
  }
}

void WinogradPlan::TransformInputs(const float* x, const Block& block, float* inputs) const {
  const int64_t channels = filter_.groups * filter_.depth;
  const int64_t step = across_.dilation;
  for (int64_t i = 0; i < block.patches; ++i) {
    const Block::Corner& corner = block.corners[i];
    const int64_t left = corner.column - across_.pad;
    const bool fits = left >= 0 && left + (across_.points - 1) * step < across_.input;
    const float* pixels[kMostPoints];
    const float** line = pixels;
    for (int64_t j = 0; j < down_.points; ++j, line += across_.points) {
      const int64_t row = corner.row - down_.pad + j * down_.dilation;
      if (row < 0 || row >= down_.input) {
        std::fill_n(line, across_.points, zeros_.data());
        continue;
      }
      const float* start = x + (corner.image * down_.input + row) * across_.input * channels;
      for (int64_t k = 0, column = left; k < across_.points; ++k, column += step) {
        const bool inside = fits || (column >= 0 && column < across_.input);
        line[k] = inside ? start + column * channels : zeros_.data();
      }
      // What the next patch adds to this row.
      if (fits) Prefetch(line[across_.points - 1], channels, across_.patch * channels);
    }
    transforms_.input(pixels, filter_.depth, inputs + i * padded_depth_, input_stride_);
  }
}

// `end` is that of the whole packed filter.
void WinogradPlan::Multiply(const float* inputs, int64_t patches, const float* slab,
                            int64_t columns, const float* end, float* sums) const {
  // A smaller filter stays in the second-level cache.
  constexpr int64_t kLeastFloatsToFetch = int64_t{48} * 1024;
  int64_t x_offsets[kBlockPatches];
  int64_t y_rows[kBlockPatches];
  for (int64_t i = 0; i < patches; ++i) {
    x_offsets[i] = i * padded_depth_;
    y_rows[i] = i;
  }
  const Segment whole_row = {.length = filter_.depth};
  TileBlock block = {.x_offsets = x_offsets,
                     .y_rows = y_rows,
                     .rows = patches,
                     .segments = {&whole_row, 1},
                     .depth = filter_.depth,
                     .columns = columns,
                     .epilogue = {.y_stride = SlabWidth()}};
  const int64_t size = filter_.depth * columns;
  const int64_t fetched = WinogradSize(form_, filter_) < kLeastFloatsToFetch ? 0 : size;
  for (int64_t point = 0; point < form_.points(); ++point) {
    block.x = inputs + point * input_stride_;
    block.panels = slab + point * size;
    const float* next = block.panels + size;
    block.upcoming = {next, static_cast<size_t>(std::min<int64_t>(fetched, end - next))};
    block.epilogue.y = sums + point * sum_stride_;
    MultiplyTiles(block);
  }
}

void WinogradPlan::TransformOutputs(const float* sums, int64_t columns, const Block& block,
                                    const Epilogue& epilogue) const {
  const int64_t slab_width = SlabWidth(), step = across_.dilation;
  int64_t places[kMostOutputs];
  OutputPatch output = {
      .point_stride = sum_stride_, .channels = columns, .places = places, .epilogue = epilogue};
  for (int64_t i = 0; i < block.patches; ++i) {
    const Block::Corner& corner = block.corners[i];
    int64_t* place = places;
    for (int64_t j = 0, row = corner.row; j < down_.patch; ++j, row += down_.dilation) {
      const int64_t start = (corner.image * down_.output + row) * across_.output;
      for (int64_t k = 0, column = corner.column; k < across_.patch; ++k, column += step) {
        *place++ = row < down_.output && column < across_.output ? start + column : -1;
        // For the patch after next.
        Prefetch(epilogue.y, (start + column + 2 * across_.patch) * epilogue.y_stride, columns);
      }
    }
    output.points = sums + i * slab_width;
    transforms_.output(output);
    for (const int64_t* line = places; line < place && epilogue.IsLeftToActivate();
         line += across_.patch) {
      const int64_t count =
          std::count_if(line, line + across_.patch, [](int64_t at) { return at >= 0; });
      if (count == 0) break;
      Activate(epilogue.activation, epilogue.y + *line * epilogue.y_stride, count, columns,
               step * epilogue.y_stride);
    }
  }
}

}  // namespace frieze::kernels

#include "kernels/byte_product.h"

#include <algorithm>
#include <cstring>

namespace frieze::kernels {
namespace {

// Replaces each offset by `count` of them, from `first` past it and `step` apart.
void Subdivide(std::vector<int64_t>& offsets, int64_t count, int64_t step, int64_t first = 0) {
  std::vector<int64_t> finer;
  finer.reserve(offsets.size() * count);
  for (const int64_t offset : offsets) {
    for (int64_t i = 0; i < count; ++i) finer.push_back(offset + first + i * step);
  }
  offsets = std::move(finer);
}

}  // namespace

absl::StatusOr<ByteProductPlan> ByteProductPlan::Make(const ConvGeometry& geometry,
                                                      const WeightLayout& filter, bool is_signed,
                                                      const Workers& workers) {
  ByteProductPlan plan;
  plan.filter_ = filter;
  plan.workers_ = workers;
  if (is_signed != ByteMethod::Best().signed_inputs) plan.shift_ = is_signed ? 128 : -128;

  const int64_t channels = filter.groups * filter.depth;
  Shape padded = {geometry.batch};
  for (const ConvAxis& axis : geometry.axes) {
    const int64_t reach = (axis.output - 1) * axis.stride + (axis.taps - 1) * axis.dilation + 1;
    padded.push_back(std::max(reach, axis.pad + axis.input));
    plan.is_padded_ |= padded.back() != axis.input;
  }
  padded.push_back(channels);
  FRIEZE_ASSIGN(const int64_t size, CheckedSize(padded));
  const int64_t unit = IsOneToOne(filter) ? PaddedColumns(1) : kQuad;
  const bool overreads = (IsOneToOne(filter) ? channels : filter.depth) % unit != 0;
  if (plan.is_padded_ || plan.shift_ != 0 || overreads) plan.scratch_bytes_ = size + unit;

  const std::vector<int64_t> strides = Strides(padded);
  plan.line_offsets_ = plan.row_offsets_ = plan.quad_offsets_ = {0};
  Subdivide(plan.row_offsets_, geometry.batch, strides[0]);
  Subdivide(plan.line_offsets_, geometry.batch, strides[0]);
  for (size_t i = 0; i < geometry.axes.size(); ++i) {
    const ConvAxis& axis = geometry.axes[i];
    const int64_t stride = strides[i + 1];
    Subdivide(plan.row_offsets_, axis.output, axis.output > 1 ? axis.stride * stride : 0);
    Subdivide(plan.quad_offsets_, axis.taps, axis.taps > 1 ? axis.dilation * stride : 0);
    Subdivide(plan.line_offsets_, i + 1 < geometry.axes.size() ? axis.input : 1, stride,
              axis.pad * stride);
  }
  Subdivide(plan.quad_offsets_, DivideUp(filter.depth, kQuad), kQuad);
  plan.line_bytes_ = geometry.axes.back().input * channels;
  return plan;
}

void ByteProductPlan::Copy(const uint8_t* x, uint8_t fill, uint8_t* copy) const {
  constexpr int64_t kGrainBytes = 32 << 10;
  const int64_t lines = std::ssize(line_offsets_), size = line_bytes_;
  const uint8_t flip = shift_;
  std::memset(copy, fill, line_offsets_[0]);
  workers_.ForRanges(lines, kGrainBytes / (size + 1) + 1, [&](int64_t begin, int64_t end) {
    for (int64_t line = begin; line < end; ++line) {
      const uint8_t* const from = x + line * size;
      uint8_t* const to = copy + line_offsets_[line];
      std::transform(from, from + size, to, [flip](uint8_t byte) { return byte ^ flip; });
      std::fill(to + size, copy + (line + 1 < lines ? line_offsets_[line + 1] : scratch_bytes_),
                fill);
    }
  });
}

void ByteProductPlan::Run(const void* x, int32_t zero, const ByteWeights& weights,
                          std::byte* scratch, absl::FunctionRef<void(SumBlock&)> finish) const {
  const auto* bytes = static_cast<const uint8_t*>(x);
  zero += shift_;
  if (scratch_bytes_ > 0) {
    auto* const copy = reinterpret_cast<uint8_t*>(scratch);
    line_offsets_.empty() ? void(std::memset(copy, zero, scratch_bytes_)) : Copy(bytes, zero, copy);
    bytes = copy;
  }

  const int64_t rows = std::ssize(row_offsets_);
  const RowTiles tiles(rows);
  const int64_t bands = DivideUp(tiles.count(), SumBlock::kMostRows / kTileRows);
  const int64_t groups = IsOneToOne(filter_) ? 1 : filter_.groups;
  const int64_t columns = IsOneToOne(filter_) ? filter_.groups : filter_.columns;
  const int64_t slabs_each = DivideUp(columns, SumBlock::kMostColumns), slabs = groups * slabs_each;
  // Neighbouring tasks share the larger operand, which is then read once, and by one worker.
  const bool by_slabs = columns * filter_.taps > rows;
  const bool shared = rows * groups * columns > 2 * kLeastProductsToShare / (filter_.rows() + 16);

  (shared ? workers_ : Workers()).For(bands * slabs, [&](int64_t index, int /*worker*/) {
    const int64_t band = by_slabs ? index % bands : index / slabs;
    const int64_t slab = by_slabs ? index / bands : index % slabs;
    const int64_t column = slab % slabs_each * SumBlock::kMostColumns;
    SumBlock block;
    block.first_row = tiles.FirstRow(tiles.count() * band / bands);
    block.rows = tiles.FirstRow(tiles.count() * (band + 1) / bands) - block.first_row;
    block.first_column = slab / slabs_each * columns + column;
    block.columns = std::min(SumBlock::kMostColumns, columns - column);
    weights.Multiply({bytes, &row_offsets_[block.first_row], quad_offsets_.data()}, zero, block);
    finish(block);
  });
}

}  // namespace frieze::kernels

#include "kernels/broadcast.h"

#include <algorithm>
#include <cstddef>
#include <cstring>

#include "core/dtypes.h"

namespace frieze::kernels {
namespace {

// The fewest elements that are worth handing to another thread.
constexpr int64_t kGrain = 16384;

// A tile is several short rows, taken as one long one. An input that is not already laid out so is
// first spread into a buffer: a row that repeats, once for many tiles; a column, for each tile. The
// second costs more, so it pays only for shorter rows.
constexpr int64_t kTileSize = 1024;
constexpr int64_t kLongestRepeatedRow = 256;
constexpr int64_t kLongestSpreadColumn = 24;
constexpr int kWidestTiled = sizeof(uint64_t);

// A column is spread in stores of this size, the last of which may run past its row.
constexpr int kStoreBytes = 32;

struct TileBuffer {
  alignas(64) std::byte bytes[kTileSize * kWidestTiled + kStoreBytes];
};

void RepeatRow(const void* row, int64_t row_bytes, int64_t rows, std::byte* out) {
  std::memcpy(out, row, row_bytes);
  for (int64_t done = 1; done < rows; done *= 2) {
    std::memcpy(out + done * row_bytes, out, std::min(done, rows - done) * row_bytes);
  }
}

template <class T>
void SpreadColumn(const void* column, int64_t row_bytes, int64_t rows, std::byte* out) {
  for (int64_t row = 0; row < rows; ++row, out += row_bytes) {
    T element;
    std::memcpy(&element, static_cast<const T*>(column) + row, sizeof(T));
    std::array<T, kStoreBytes / sizeof(T)> copies;
    copies.fill(element);
    for (int64_t i = 0; i < row_bytes; i += kStoreBytes) std::memcpy(out + i, &copies, kStoreBytes);
  }
}

auto ColumnSpreader(int width) {
  switch (width) {
    case 1:
      return SpreadColumn<uint8_t>;
    case 2:
      return SpreadColumn<uint16_t>;
    case 4:
      return SpreadColumn<uint32_t>;
    default:
      return SpreadColumn<uint64_t>;
  }
}

}  // namespace

// A place in the output, and the matching place in each input.
class Broadcast::Cursor {
 public:
  Cursor(const Broadcast& plan, const PerOperand<const void*>& in, int64_t position)
      : plan_(plan), in_(in) {
    for (size_t axis = 0; axis < plan.axes_.size(); ++axis) {
      const int64_t size = plan.axes_[axis].size;
      index_[axis] = 0;
      if (position == 0) continue;
      Move(axis, position % size);
      position /= size;
    }
  }

  const void* input(int i) const {
    return static_cast<const std::byte*>(in_[i]) + offset_[i] * plan_.width_[i];
  }
  int64_t left_on(int axis) const { return plan_.axes_[axis].size - index_[axis]; }

  // By no more than is left on `axis`.
  void Advance(size_t axis, int64_t count) {
    for (; axis < plan_.axes_.size(); ++axis, count = 1) {
      if (count < left_on(axis)) return Move(axis, count);
      Move(axis, -index_[axis]);
    }
  }

 private:
  void Move(size_t axis, int64_t count) {
    index_[axis] += count;
    const Axis& moved = plan_.axes_[axis];
    for (int i = 0; i < plan_.input_count_; ++i) offset_[i] += count * moved.stride[i];
  }

  const Broadcast& plan_;
  const PerOperand<const void*>& in_;
  PerOperand<int64_t> offset_ = {};
  std::array<int64_t, kMaxRank> index_;
};

Broadcast::Broadcast(std::span<const Operand> inputs, Operand output)
    : input_count_(static_cast<int>(inputs.size())),
      out_width_(static_cast<int>(ElementBytes(output.dtype))),
      size_(Product(output.shape)) {
  PerOperand<int64_t> covered;  // The elements in the axes seen so far.
  covered.fill(1);
  for (size_t back = 1; back <= output.shape.size(); ++back) {
    Axis axis = {.size = output.shape[output.shape.size() - back]};
    if (axis.size == 1) continue;
    bool merges = !axes_.empty();
    for (int i = 0; i < input_count_; ++i) {
      const Ints shape = inputs[i].shape;
      if (back <= shape.size() && shape[shape.size() - back] != 1) {
        axis.stride[i] = covered[i];
        covered[i] *= axis.size;
      }
      merges = merges && axis.stride[i] == axes_.back().stride[i] * axes_.back().size;
    }
    if (merges) {
      axes_.back().size *= axis.size;
    } else {
      axes_.push_back(axis);
    }
  }
  if (axes_.size() < 2) axes_.resize(2);

  tiled_ = axes_[1].size > 1 && axes_[0].size <= kLongestRepeatedRow;
  for (int i = 0; i < input_count_; ++i) {
    width_[i] = static_cast<int>(ElementBytes(inputs[i].dtype));
    const bool is_column = axes_[0].stride[i] == 0 && axes_[1].stride[i] != 0;
    if (inputs[i].dtype == DType::kString || width_[i] > kWidestTiled ||
        (is_column && axes_[0].size > kLongestSpreadColumn)) {
      tiled_ = false;
    }
  }
}

void Broadcast::Run(const Loop& loop, const PerOperand<const void*>& in, void* out,
                    const Workers& workers) const {
  if (size_ == 0) return;
  const auto run = [&](int64_t begin, int64_t end) {
    tiled_ ? RunTiles(loop, in, out, begin, end) : RunRows(loop, in, out, begin, end);
  };
  if (size_ <= kGrain) return run(0, size_);
  workers.ForRanges(size_, tiled_ ? RoundUp(kGrain, axes_[0].size) : kGrain, run);
}

void Broadcast::RunRows(const Loop& loop, const PerOperand<const void*>& in, void* out,
                        int64_t begin, int64_t end) const {
  Stretch stretch = {.in = in, .out = out, .count = size_};
  for (int i = 0; i < input_count_; ++i) stretch.step[i] = static_cast<int>(axes_[0].stride[i]);
  if (begin == 0 && end == axes_[0].size && end == size_) return loop(stretch);
  Cursor cursor(*this, in, begin);
  for (; begin < end; begin += stretch.count) {
    for (int i = 0; i < input_count_; ++i) stretch.in[i] = cursor.input(i);
    stretch.out = static_cast<std::byte*>(out) + begin * out_width_;
    stretch.count = std::min(cursor.left_on(0), end - begin);
    loop(stretch);
    cursor.Advance(0, stretch.count);
  }
}

void Broadcast::RunTiles(const Loop& loop, const PerOperand<const void*>& in, void* out,
                         int64_t begin, int64_t end) const {
  const int64_t columns = axes_[0].size;
  const int64_t most_rows = std::min(kTileSize / columns, axes_[1].size);
  PerOperand<TileBuffer> buffers;
  PerOperand<const void*> repeated = {};  // The row that each buffer holds.

  Cursor cursor(*this, in, begin);
  Stretch stretch;
  for (; begin < end; begin += stretch.count) {
    const int64_t rows = std::min({most_rows, cursor.left_on(1), (end - begin) / columns});
    for (int i = 0; i < input_count_; ++i) {
      const bool across = axes_[0].stride[i] != 0;
      const bool down = axes_[1].stride[i] != 0;
      const void* first = cursor.input(i);
      std::byte* buffer = buffers[i].bytes;
      if (down && !across) {
        ColumnSpreader(width_[i])(first, columns * width_[i], rows, buffer);
      } else if (across && !down && repeated[i] != first) {
        RepeatRow(first, columns * width_[i], most_rows, buffer);
        repeated[i] = first;
      }
      stretch.in[i] = across == down ? first : buffer;
      stretch.step[i] = across || down ? 1 : 0;
    }
    stretch.out = static_cast<std::byte*>(out) + begin * out_width_;
    stretch.count = rows * columns;
    loop(stretch);
    cursor.Advance(1, rows);
  }
}

}  // namespace frieze::kernels

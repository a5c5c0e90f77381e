#include "kernels/strided_copy.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cstdlib>
#include <cstring>
#include <string>
#include <type_traits>

#include "core/dtypes.h"
#include "kernels/vector_copy.h"

namespace frieze::kernels {
namespace {

constexpr int64_t kTileBytes = 8 << 10;  // Source and target together stay in the first cache.
constexpr int64_t kTaskBytes = 64 << 10;
constexpr int64_t kWidestElement = 16;
// Every axis that is kept has a size of 2 or more, so no tensor has as many.
constexpr int kMostLoops = 64;

template <size_t kWidth>
using Bytes = std::array<std::byte, kWidth>;

template <class T>
void CopyEach(const std::byte* from, std::byte* to, CopyAxis rows, CopyAxis columns) {
  if (columns.size < 8 && rows.size > columns.size) std::swap(rows, columns);
  for (int64_t i = 0; i < rows.size; ++i) {
    for (int64_t j = 0; j < columns.size; ++j) {
      const std::byte* source = from + i * rows.from + j * columns.from;
      std::byte* target = to + i * rows.to + j * columns.to;
      if constexpr (std::is_same_v<T, std::string>) {
        *reinterpret_cast<T*>(target) = *reinterpret_cast<const T*>(source);
      } else {
        std::memcpy(target, source, sizeof(T));
      }
    }
  }
}

// Each row of the target is dense, and repeats one element.
template <class T>
void FillRows(const std::byte* from, std::byte* to, CopyAxis rows, CopyAxis columns) {
  for (int64_t i = 0; i < rows.size; ++i) {
    T element;
    std::memcpy(&element, from + i * rows.from, sizeof(T));
    std::byte* row = to + i * rows.to;
    for (int64_t j = 0; j < columns.size; ++j)
      std::memcpy(row + j * sizeof(T), &element, sizeof(T));
  }
}

// Rows are dense on both sides.
void CopyRows(const std::byte* from, std::byte* to, CopyAxis rows, CopyAxis columns) {
  VectorCopyRows(reinterpret_cast<const uint8_t*>(from), rows.from, rows.size,
                 columns.size * columns.to, reinterpret_cast<uint8_t*>(to), rows.to);
}

template <void kCopy(const std::byte*, std::byte*, CopyAxis, CopyAxis)>
void EachPlane(const std::byte* from, std::byte* to, CopyAxis planes, CopyAxis rows,
               CopyAxis columns) {
  for (int64_t i = 0; i < planes.size; ++i) {
    kCopy(from + i * planes.from, to + i * planes.to, rows, columns);
  }
}

// The source's columns are dense, and so are the target's rows.
void Transpose32(const std::byte* from, std::byte* to, CopyAxis planes, CopyAxis rows,
                 CopyAxis columns) {
  if (!VectorTranspose(reinterpret_cast<const uint32_t*>(from), columns.from / 4, columns.size,
                       rows.size, reinterpret_cast<uint32_t*>(to), rows.to / 4,
                       {planes.size, planes.from / 4, planes.to / 4})) {
    EachPlane<CopyEach<uint32_t>>(from, to, planes, rows, columns);
  }
}

// The axes that move, in the order in which the target lies in memory, and as few as can be.
std::vector<CopyAxis> Coalesced(Ints shape, Ints from, Ints to, int64_t width) {
  std::vector<CopyAxis> axes;
  for (size_t i = 0; i < shape.size(); ++i) {
    if (shape[i] != 1) axes.push_back({shape[i], from[i] * width, to[i] * width});
  }
  std::sort(axes.begin(), axes.end(),
            [](const CopyAxis& a, const CopyAxis& b) { return std::abs(a.to) > std::abs(b.to); });
  std::vector<CopyAxis> merged;
  for (CopyAxis axis : axes) {
    if (!merged.empty() && merged.back().from == axis.from * axis.size &&
        merged.back().to == axis.to * axis.size) {
      axis.size *= merged.back().size;
      merged.pop_back();
    }
    merged.push_back(axis);
  }
  return merged;
}

CopyAxis Take(std::vector<CopyAxis>& axes, std::vector<CopyAxis>::iterator axis) {
  const CopyAxis taken = *axis;
  axes.erase(axis);
  return taken;
}

CopyAxis TakeLast(std::vector<CopyAxis>& axes) {
  return axes.empty() ? CopyAxis() : Take(axes, axes.end() - 1);
}

}  // namespace

StridedCopy::StridedCopy(DType dtype, Ints shape, const View& from, const View& to) {
  if (Product(shape) == 0) return;
  auto width = static_cast<int64_t>(ElementBytes(dtype));
  from_offset_ = from.offset * width;
  to_offset_ = to.offset * width;
  loops_ = Coalesced(shape, from.strides, to.strides, width);

  // A short dense run moves as one wider element.
  if (!loops_.empty() && loops_.back().from == width && loops_.back().to == width) {
    const int64_t run = loops_.back().size * width;
    if (run <= kWidestElement && std::has_single_bit(static_cast<uint64_t>(run))) {
      width = run;
      loops_.pop_back();
    }
  }
  ChooseTile(dtype, width);

  const auto count_tiles = [&](const CopyAxis& axis, int64_t tile) {
    loops_.push_back({DivideUp(axis.size, tile), axis.from * tile, axis.to * tile});
  };
  count_tiles(planes_, tile_planes_);
  count_tiles(rows_, tile_rows_);
  count_tiles(columns_, tile_columns_);
  tile_count_ = 1;
  for (const CopyAxis& loop : loops_) tile_count_ *= loop.size;
  tiles_per_task_ = DivideUp(kTaskBytes, tile_planes_ * tile_rows_ * tile_columns_ * width);
}

StridedCopy StridedCopy::Transposing(DType dtype, Ints shape, Ints order) {
  const std::vector<int64_t> strides = Strides(shape);
  Shape moved;
  View from;
  for (const int64_t axis : order) {
    moved.push_back(shape[axis]);
    from.strides.push_back(strides[axis]);
  }
  return {dtype, moved, from};
}

// Takes the three innermost axes out of `loops_`.
void StridedCopy::ChooseTile(DType dtype, int64_t width) {
  columns_ = TakeLast(loops_);
  const bool dense_target = columns_.to == width;
  const bool copies_rows = dense_target && columns_.from == width;
  const bool fills = dense_target && columns_.from == 0;
  const auto dense_source = std::find_if(loops_.begin(), loops_.end(),
                                         [&](const CopyAxis& axis) { return axis.from == width; });
  const bool transposes = !copies_rows && !fills && dense_source != loops_.end();
  rows_ = transposes ? Take(loops_, dense_source) : TakeLast(loops_);

  // A transposing tile is about square, so that it uses up each cache line on both sides.
  const int64_t elements = (copies_rows || fills ? kTaskBytes : kTileBytes) / width;
  const int64_t least_rows = transposes ? std::min<int64_t>(rows_.size, 64) : 1;
  tile_columns_ = std::min(columns_.size, elements / least_rows);
  tile_rows_ = std::min(rows_.size, elements / tile_columns_);
  planes_ = TakeLast(loops_);
  tile_planes_ = std::min(planes_.size, elements / (tile_rows_ * tile_columns_));

  const auto plain = [fills]<class T>(T) -> Tile {
    return fills ? EachPlane<FillRows<T>> : EachPlane<CopyEach<T>>;
  };
  if (dtype == DType::kString) {
    tile_ = EachPlane<CopyEach<std::string>>;
  } else if (copies_rows) {
    tile_ = EachPlane<CopyRows>;
  } else if (transposes && dense_target && width == 4 && BitWidth(dtype) == 32) {
    tile_ = Transpose32;
  } else {
    const std::array<Tile, 5> by_width = {plain(uint8_t()), plain(uint16_t()), plain(uint32_t()),
                                          plain(uint64_t()), plain(Bytes<kWidestElement>())};
    tile_ = by_width[std::countr_zero(static_cast<uint64_t>(width))];
  }
}

void StridedCopy::Run(const void* from, void* to, const Workers& workers) const {
  if (tile_count_ == 0) return;
  const auto run = [&](int64_t begin, int64_t end) {
    RunTiles(static_cast<const std::byte*>(from), static_cast<std::byte*>(to), begin, end);
  };
  if (tile_count_ <= tiles_per_task_) {
    run(0, tile_count_);
  } else {
    workers.ForRanges(tile_count_, tiles_per_task_, run);
  }
}

void StridedCopy::RunTiles(const std::byte* from, std::byte* to, int64_t begin, int64_t end) const {
  const size_t depth = loops_.size();
  std::array<int64_t, kMostLoops> index;
  int64_t source = from_offset_;
  int64_t target = to_offset_;
  int64_t rest = begin;
  for (size_t i = depth; i-- > 0;) {
    index[i] = rest % loops_[i].size;
    rest /= loops_[i].size;
    source += index[i] * loops_[i].from;
    target += index[i] * loops_[i].to;
  }
  for (int64_t tile = begin; tile < end; ++tile) {
    const int64_t planes = std::min(tile_planes_, planes_.size - index[depth - 3] * tile_planes_);
    const int64_t rows = std::min(tile_rows_, rows_.size - index[depth - 2] * tile_rows_);
    const int64_t columns =
        std::min(tile_columns_, columns_.size - index[depth - 1] * tile_columns_);
    tile_(from + source, to + target, {planes, planes_.from, planes_.to},
          {rows, rows_.from, rows_.to}, {columns, columns_.from, columns_.to});
    for (size_t i = depth; i-- > 0;) {
      source += loops_[i].from;
      target += loops_[i].to;
      if (++index[i] < loops_[i].size) break;
      index[i] = 0;
      source -= loops_[i].size * loops_[i].from;
      target -= loops_[i].size * loops_[i].to;
    }
  }
}

}  // namespace frieze::kernels

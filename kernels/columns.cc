#include "kernels/columns.h"

#include <algorithm>
#include <cstddef>

#include "core/dtypes.h"
#include "core/tensors.h"
#include "kernels/buffers.h"
#include "kernels/vector_copy.h"

namespace frieze::kernels {
namespace {

constexpr int64_t kTileBytes = 16 << 10;
constexpr int64_t kTilesPerTask = 4;

}  // namespace

Columns::Columns(DType dtype, int64_t rows, Ints widths) : dtype_(dtype), rows_(rows) {
  const auto element = static_cast<int64_t>(ElementBytes(dtype));
  starts_.reserve(widths.size() + 1);
  for (const int64_t width : widths) starts_.push_back(starts_.back() + width * element);
  tile_bytes_ = std::clamp(starts_.back(), element, kTileBytes / element * element);
  tile_rows_ = kTileBytes / tile_bytes_;
}

void Columns::Join(std::span<const void* const> pieces, void* whole, const Workers& workers) const {
  const auto is_placed = [&](size_t piece) { return pieces[piece] == At(whole, starts_[piece]); };
  size_t placed = 0;
  while (placed < pieces.size() && is_placed(placed)) ++placed;
  if (placed == pieces.size()) return;
  ForPatches(workers, [&](const Patch& patch) {
    if (is_placed(patch.piece)) return;
    Copy(patch, At(pieces[patch.piece], patch.in_piece), patch.piece_stride,
         At(whole, patch.in_whole), starts_.back());
  });
}

void Columns::Split(const void* whole, std::span<void* const> pieces,
                    const Workers& workers) const {
  ForPatches(workers, [&](const Patch& patch) {
    if (pieces[patch.piece] == nullptr) return;
    Copy(patch, At(whole, patch.in_whole), starts_.back(), At(pieces[patch.piece], patch.in_piece),
         patch.piece_stride);
  });
}

// A tile is some whole rows, or a part of one long row. A patch is what one piece has of a tile.
void Columns::ForPatches(const Workers& workers, absl::FunctionRef<void(const Patch&)> copy) const {
  const int64_t row_bytes = starts_.back();
  const auto copy_tile = [&](int64_t row, int64_t left) {
    const int64_t rows = std::min(tile_rows_, rows_ - row);
    const int64_t right = std::min(left + tile_bytes_, row_bytes);
    size_t piece = std::upper_bound(starts_.begin(), starts_.end(), left) - starts_.begin() - 1;
    for (; starts_[piece] < right; ++piece) {
      const int64_t start = starts_[piece], stride = starts_[piece + 1] - start;
      const int64_t first = std::max(start, left), end = std::min(start + stride, right);
      if (stride == 0) continue;
      copy({piece, row * stride + first - start, stride, row * row_bytes + first, rows,
            end - first});
    }
  };
  if (rows_ == 0 || row_bytes == 0) return;
  if (rows_ <= tile_rows_ && row_bytes == tile_bytes_) return copy_tile(0, 0);
  const int64_t across = DivideUp(row_bytes, tile_bytes_);
  workers.ForRanges(DivideUp(rows_, tile_rows_) * across, kTilesPerTask,
                    [&](int64_t begin, int64_t end) {
                      for (int64_t tile = begin; tile < end; ++tile) {
                        copy_tile(tile / across * tile_rows_, tile % across * tile_bytes_);
                      }
                    });
}

void Columns::Copy(const Patch& patch, const void* from, int64_t from_stride, void* to,
                   int64_t to_stride) const {
  if (dtype_ != DType::kString) {
    return VectorCopyRows(static_cast<const uint8_t*>(from), from_stride, patch.rows, patch.bytes,
                          static_cast<uint8_t*>(to), to_stride);
  }
  const int64_t count = patch.bytes / static_cast<int64_t>(ElementBytes(dtype_));
  for (int64_t row = 0; row < patch.rows; ++row) {
    CopyElements(dtype_, At(from, row * from_stride), count, At(to, row * to_stride));
  }
}

}  // namespace frieze::kernels

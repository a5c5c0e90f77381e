// A row of a panel is half as many vectors of words as it would be of floats. The high halves of
// each are one vector of weights, and the low halves the next.

#include "kernels/bfloat_gemm.h"

#include <algorithm>
#include <bit>

#include "core/shapes.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/bfloat_gemm.cc"
#include <hwy/foreach_target.h>  // Must come before highway.h.
#include <hwy/highway.h>

#include "kernels/tiles-inl.h"

HWY_BEFORE_NAMESPACE();
namespace frieze::kernels::HWY_NAMESPACE {
namespace {

constexpr hn::RebindToUnsigned<Tag> kWordTag;
constexpr int64_t kRowWords = kPanelWidth / 2;
constexpr uint32_t kHighHalf = 0xFFFF0000;

bool AreBfloats(const float* values, int64_t count) {
  Vector bits = hn::Zero(kTag);
  for (int64_t i = 0; i < count; i += kLanes) bits = hn::Or(bits, LoadUpTo(values + i, count - i));
  return hn::AllTrue(kWordTag,
                     hn::Eq(hn::ShiftLeft<16>(hn::BitCast(kWordTag, bits)), hn::Zero(kWordTag)));
}

void PackRows(const float* from, int64_t rows, int64_t stride, int64_t columns, uint32_t* to) {
  for (int64_t row = 0; row < rows; ++row, from += stride) {
    const auto words = [&](int64_t n) HWY_ATTR {
      return hn::BitCast(kWordTag, n < columns ? LoadUpTo(from + n, columns - n) : hn::Zero(kTag));
    };
    for (int64_t n = 0; n < kPanelWidth; n += int64_t{2} * kLanes, to += kLanes) {
      hn::StoreU(hn::Or(words(n), hn::ShiftRight<16>(words(n + kLanes))), kWordTag, to);
    }
  }
}

void PackBfloatPiece(const WeightLayout& layout, int64_t first, int64_t count, const float* piece,
                     uint32_t* packed) {
  const bool by_rows = layout.column_stride == 1;
  const int64_t rows = by_rows ? count / layout.columns : layout.depth, columns = count / rows;
  packed += by_rows ? first / layout.columns * kRowWords : first / 2;
  for (int64_t n = 0; n < columns; n += kPanelWidth, packed += layout.depth * kRowWords) {
    const int64_t width = std::min<int64_t>(kPanelWidth, columns - n);
    if (by_rows) {
      PackRows(piece + n, rows, columns, width, packed);
      continue;
    }
    constexpr int64_t kRowsAtOnce = 64;
    float turned[kRowsAtOnce * kPanelWidth];
    for (int64_t row = 0; row < rows; row += kRowsAtOnce) {
      const int64_t some = std::min(kRowsAtOnce, rows - row);
      kernels::PackPanelRows(piece + n * rows + row, some, 1, width, rows, turned);
      PackRows(turned, some, Padded(width), width, packed + row * kRowWords);
    }
  }
}

void UnpackBfloatColumn(const uint32_t* packed, int64_t depth, int64_t column, float* out) {
  const int64_t vector = column % kPanelWidth / kLanes;
  packed += column / kPanelWidth * depth * kRowWords + vector / 2 * kLanes + column % kLanes;
  for (int64_t k = 0; k < depth; ++k, packed += kRowWords) {
    out[k] = std::bit_cast<float>(vector % 2 == 0 ? *packed & kHighHalf : *packed << 16);
  }
}

struct Operands {
  const float* a;
  const uint32_t* packed;
  int64_t depth, columns;
  const Epilogue& epilogue;
};

// Weights to fetch beside the arithmetic, `pace` bytes further with each row of a panel. The
// address is an integer because it may run past their end, where a prefetch is harmless.
struct Fetch {
  uintptr_t address;
  uintptr_t pace;
};

// Multiplies kRows rows by `count` panels from `first`. With kPanels above 1, as many such runs of
// panels, which follow each other, are read at once.
template <int kRows, int kPanels>
HWY_NOINLINE HWY_FLATTEN void Sweep(const Operands& o, int64_t row, int64_t first, int64_t count,
                                    Fetch fetch) {
  const int64_t depth = o.depth, gap = count * depth * kRowWords;
  const float* rows[kRows];
  FRIEZE_UNROLL for (int r = 0; r < kRows; ++r) rows[r] = o.a + (row + r) * depth;
  const uint32_t* words = o.packed + first * depth * kRowWords;
  for (int64_t panel = first; panel < first + count; ++panel) {
    Vector sums[kPanels * kPanelVectors][kRows][1];
    FRIEZE_UNROLL for (int v = 0; v < kPanels * kPanelVectors; ++v) {
      FRIEZE_UNROLL for (int r = 0; r < kRows; ++r) sums[v][r][0] = hn::Zero(kTag);
    }
#pragma GCC unroll 2
    for (int64_t k = 0; k < depth; ++k, words += kRowWords, fetch.address += fetch.pace) {
      FRIEZE_UNROLL for (int p = 0; p < kPanels; ++p) {
        // NOLINTNEXTLINE(performance-no-int-to-ptr)
        __builtin_prefetch(reinterpret_cast<const uint32_t*>(fetch.address + p * gap * 4), 0, 2);
        Vector w[kPanelVectors];
        FRIEZE_UNROLL for (int v = 0; v < kPanelVectors; v += 2) {
          const auto both = hn::LoadU(kWordTag, words + p * gap + int64_t{v / 2} * kLanes);
          w[v] = hn::BitCast(kTag, hn::And(both, hn::Set(kWordTag, kHighHalf)));
          w[v + 1] = hn::BitCast(kTag, hn::ShiftLeft<16>(both));
        }
        FRIEZE_UNROLL for (int r = 0; r < kRows; ++r) {
          const Vector x = hn::Set(kTag, rows[r][k]);
          FRIEZE_UNROLL for (int v = 0; v < kPanelVectors; ++v) {
            Vector& sum = sums[p * kPanelVectors + v][r][0];
            sum = hn::MulAdd(x, w[v], sum);
          }
        }
      }
    }
    FRIEZE_UNROLL for (int v = 0; v < kPanels * kPanelVectors; ++v) {
      const int64_t column =
          (panel + v / kPanelVectors * count) * kPanelWidth + int64_t{v % kPanelVectors} * kLanes;
      if (column >= o.columns) continue;
      Finish(
          sums[v], o.epilogue, column, std::min<int64_t>(kLanes, o.columns - column),
          [](int /*r*/) { return true; }, [&](int r) { return row + r; });
    }
  }
}

// A pace of 0 asks for the weights just ahead of those that are being read.
template <int kRows = kTileRows>
HWY_INLINE void SweepRows(const Operands& o, int64_t row, int64_t height, int64_t begin,
                          int64_t end, Fetch fetch) {
  if constexpr (kRows > 1) {
    if (height < kRows) return SweepRows<kRows - 1>(o, row, height, begin, end, fetch);
  }
  const auto fetch_for = [&](int64_t panel) {
    constexpr uintptr_t kAhead = 1024;
    const auto start = reinterpret_cast<uintptr_t>(o.packed + panel * o.depth * kRowWords);
    return fetch.pace != 0 ? fetch : Fetch{start + kAhead, kRowWords * sizeof(uint32_t)};
  };
  if constexpr (constexpr int kPanels = kStreams / kRows; kPanels > 1) {
    const int64_t count = (end - begin) / kPanels;
    Sweep<kRows, kPanels>(o, row, begin, count, fetch_for(begin));
    begin += count * kPanels;
  }
  Sweep<kRows, 1>(o, row, begin, end - begin, fetch_for(begin));
}

// Some rows by the panels [begin, end). Several tiles share the fetching of the panels that follow.
void MultiplyBlock(const Operands& o, int64_t first_row, int64_t rows, int64_t begin, int64_t end) {
  const RowTiles tiles(rows);
  const uintptr_t pace = tiles.count() == 1 ? 0 : DivideUp(kRowWords * 4, tiles.count());
  Fetch fetch = {reinterpret_cast<uintptr_t>(o.packed + end * o.depth * kRowWords), pace};
  const int64_t column = begin * kPanelWidth;
  for (int64_t tile = 0; tile < tiles.count(); ++tile) {
    const int64_t row = first_row + tiles.FirstRow(tile);
    SweepRows(o, row, tiles.FirstRow(tile + 1) - tiles.FirstRow(tile), begin, end, fetch);
    fetch.address += pace * (end - begin) * o.depth;
  }
  if (!o.epilogue.IsLeftToActivate()) return;
  kernels::Activate(o.epilogue.activation, o.epilogue.From(first_row, column).y, rows,
                    std::min(end * kPanelWidth, o.columns) - column, o.epilogue.y_stride);
}

void BfloatGemm(const float* a, int64_t rows, const uint32_t* packed, int64_t depth,
                int64_t columns, const Epilogue& epilogue, const Workers& workers) {
  // A slab stays in the second cache while a block's tiles read it. A lone tile reads it only once,
  // and does better with long runs.
  constexpr int64_t kBlockRows = 120;
  const int64_t slab_weights = (rows <= kTileRows ? 512 : 32) * int64_t{1024};
  const int64_t panels = DivideUp(columns, kPanelWidth), blocks = DivideUp(rows, kBlockRows);
  const int64_t slabs =
      std::min(panels, RoundUp(DivideUp(depth * columns + 1, slab_weights), workers.count()));
  workers.For(blocks * slabs, [&](int64_t task, int /*worker*/) {
    const int64_t block = task / slabs, slab = task % slabs, row = rows * block / blocks;
    MultiplyBlock({a, packed, depth, columns, epilogue}, row, rows * (block + 1) / blocks - row,
                  panels * slab / slabs, panels * (slab + 1) / slabs);
  });
}

}  // namespace
}  // namespace frieze::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace frieze::kernels {

HWY_EXPORT(AreBfloats);
HWY_EXPORT(BfloatGemm);
HWY_EXPORT(PackBfloatPiece);
HWY_EXPORT(UnpackBfloatColumn);

bool AreBfloats(const float* values, int64_t count) {
  return HWY_DYNAMIC_DISPATCH(AreBfloats)(values, count);
}

int64_t BfloatWords(const WeightLayout& layout) {
  return layout.depth * RoundUp(layout.columns, PanelWidth()) / 2;
}

void PackBfloatPiece(const WeightLayout& layout, int64_t first, int64_t count, const float* piece,
                     uint32_t* packed) {
  HWY_DYNAMIC_DISPATCH(PackBfloatPiece)(layout, first, count, piece, packed);
}

void UnpackBfloatColumn(const uint32_t* packed, int64_t depth, int64_t column, float* out) {
  HWY_DYNAMIC_DISPATCH(UnpackBfloatColumn)(packed, depth, column, out);
}

void BfloatGemm(const float* a, int64_t rows, const uint32_t* packed, int64_t depth,
                int64_t columns, const Epilogue& epilogue, const Workers& workers) {
  HWY_DYNAMIC_DISPATCH(BfloatGemm)(a, rows, packed, depth, columns, epilogue, workers);
}

}  // namespace frieze::kernels
#endif  // HWY_ONCE

#include "kernels/byte_tiles.h"

#include <algorithm>
#include <cstdint>
#include <type_traits>

#include "core/shapes.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/byte_tiles.cc"
#include <hwy/foreach_target.h>  // Must come before highway.h.
#include <hwy/highway.h>

#include "kernels/byte_dot-inl.h"
#include "kernels/tiles-inl.h"

HWY_BEFORE_NAMESPACE();
namespace frieze::kernels::HWY_NAMESPACE {
namespace {

constexpr int64_t kStepBytes = int64_t{kPanelWidth} * kQuad;
constexpr int kStepLines = DivideUp(kStepBytes, 64);

// One tile of rows by one panel.
struct Tile {
  ByteRows rows;
  const BytePanel& panel;
  const int32_t* start;
  int32_t* sums;
  // The tile's share of the next panel, and the bytes by which each prefetch moves on.
  uintptr_t fetch;
  uintptr_t pace;
};

// Walks a tile's steps.
template <int kRows, int kVectors>
class Steps {
 public:
  HWY_INLINE explicit Steps(const Tile& tile)
      : weights_(tile.panel.steps),
        quad_(tile.panel.quads.data()),
        offsets_(tile.rows.quad_offsets),
        fetch_(tile.fetch),
        pace_(tile.pace) {
    FRIEZE_UNROLL for (int r = 0; r < kRows; ++r) {
      rows_[r] = Opaque(tile.rows.x + tile.rows.row_offsets[r]);
    }
  }

  const int32_t* position() const { return quad_; }

  // Calls `f(sum, x, w)` for each of the sums.
  template <class F>
  HWY_INLINE void Take(Int32s (&sums)[kRows][kVectors], const F& f) {
    const int64_t offset = offsets_[*quad_];
    quad_ = Opaque(quad_ + 1);
    Int32s w[kVectors];
    FRIEZE_UNROLL for (int v = 0; v < kVectors; ++v) {
      w[v] = hn::LoadU(kInt32Tag, reinterpret_cast<const int32_t*>(weights_) + v * kLanes);
    }
    weights_ = Opaque(weights_ + kStepBytes);
    FRIEZE_UNROLL for (int i = 0; i < kStepLines; ++i, fetch_ = Opaque(fetch_ + pace_)) {
      // NOLINTNEXTLINE(performance-no-int-to-ptr)
      __builtin_prefetch(reinterpret_cast<const void*>(fetch_), 0, 2);
    }
    FRIEZE_UNROLL for (int r = 0; r < kRows; ++r) {
      const Int32s x = RepeatQuad(rows_[r] + offset);
      FRIEZE_UNROLL for (int v = 0; v < kVectors; ++v) f(sums[r][v], x, w[v]);
    }
  }

 private:
  const uint8_t* rows_[kRows];
  const int8_t* weights_;
  const int32_t* quad_;
  const int64_t* offsets_;
  uintptr_t fetch_;
  uintptr_t pace_;
};

template <bool kDot, int kRows, int kVectors>
HWY_NOINLINE HWY_FLATTEN void SumTile(const Tile& tile) {
  Steps<kRows, kVectors> steps(tile);
  Int32s sums[kRows][kVectors];
  int32_t* const out = tile.sums;
  const auto each = [&](const auto& f) HWY_ATTR {
    FRIEZE_UNROLL for (int r = 0; r < kRows; ++r) {
      FRIEZE_UNROLL for (int v = 0; v < kVectors; ++v) {
        f(sums[r][v], out + r * SumBlock::kMostColumns + v * kLanes, v);
      }
    }
  };
  const auto store = [](Int32s sum, int32_t* to, int /*v*/)
                         HWY_ATTR { hn::Store(sum, kInt32Tag, to); };

  each([&](Int32s& sum, int32_t* /*to*/, int v)
           HWY_ATTR { sum = hn::LoadU(kInt32Tag, tile.start + v * kLanes); });
  if constexpr (kDot) {
    for (const int32_t* end = steps.position() + tile.panel.quads.size(); steps.position() < end;) {
      steps.Take(sums, [](Int32s& sum, Int32s x, Int32s w) HWY_ATTR { AddDot(sum, x, w); });
    }
  }
  each(store);
  if constexpr (!kDot) {
    for (const int32_t length : tile.panel.runs) {
      const int32_t* const end = steps.position() + length;
      steps.Take(sums, [](Int32s& sum, Int32s x, Int32s w) HWY_ATTR { sum = Pairs(x, w); });
      while (steps.position() < end) {
        steps.Take(sums,
                   [](Int32s& sum, Int32s x, Int32s w) HWY_ATTR { AddPairs(sum, Pairs(x, w)); });
      }
      each([](Int32s pairs, int32_t* to, int /*v*/) HWY_ATTR {
        hn::Store(hn::Add(Widen(pairs), hn::Load(kInt32Tag, to)), kInt32Tag, to);
      });
    }
  }
}

using TileFunction = void (*)(const Tile&);

template <bool kDot, int kRows = kTileRows, int kVectors = kPanelVectors>
TileFunction TileFor(int64_t rows, int64_t columns) {
  if constexpr (kRows > 1) {
    if (rows < kRows) return TileFor<kDot, kRows - 1, kVectors>(rows, columns);
  }
  if constexpr (kVectors > 1) {
    if (columns <= (kVectors - 1) * kLanes)
      return TileFor<kDot, kRows, kVectors - 1>(rows, columns);
  }
  return SumTile<kDot, kRows, kVectors>;
}

void MultiplyBytes(const ByteRows& rows, const BytePanel& panel, bool has_dot, const int32_t* start,
                   int64_t column, SumBlock& block) {
  const RowTiles tiles(block.rows);
  const uintptr_t bytes = panel.quads.size() * kStepBytes;
  const uintptr_t pace = DivideUp(kStepBytes / kStepLines, tiles.count());
  uintptr_t fetch = reinterpret_cast<uintptr_t>(panel.steps) + bytes;
  for (int64_t tile = 0; tile < tiles.count(); ++tile) {
    const int64_t first = tiles.FirstRow(tile), height = tiles.FirstRow(tile + 1) - first;
    const TileFunction sum = has_dot ? TileFor<true>(height, block.columns - column)
                                     : TileFor<false>(height, block.columns - column);
    sum({{rows.x, rows.row_offsets + first, rows.quad_offsets},
         panel,
         start + column,
         &block.sums[first][column],
         fetch,
         pace});
    fetch += pace * kStepLines * panel.quads.size();
  }
}

// sum + x * w, for an input and a 16-bit weight. On x86, the upper half of `x` is 0, and a product
// of pairs of halves is the quicker instruction. Only there does Highway leave each pair's sum in
// its own lane, and the last argument alone.
HWY_INLINE Int32s AddProduct(Int32s sum, Int32s x, Int32s w) {
#if HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX2
  const hn::Repartition<int16_t, Int32Tag> halves;
  return hn::ReorderWidenMulAccumulate(kInt32Tag, hn::BitCast(halves, x), hn::BitCast(halves, w),
                                       sum, sum);
#else
  return hn::Add(sum, hn::Mul(x, w));
#endif
}

void MultiplyBytesDepthwise(const ByteRows& rows, const int16_t* weights, int64_t taps,
                            int64_t stride, const int32_t* start, SumBlock& block) {
  using Input = std::conditional_t<kSignedInputs, int8_t, uint8_t>;
  const auto load = []<class T>(const T* from) HWY_ATTR {
    return hn::PromoteTo(kInt32Tag, hn::LoadU(hn::Rebind<T, Int32Tag>(), from));
  };
  // Past the last row, that one is computed again.
  static_assert(SumBlock::kMostRows % kTileRows == 0);
  for (int64_t first = 0; first < block.rows; first += kTileRows) {
    const Input* x[kTileRows];
    FRIEZE_UNROLL for (int r = 0; r < kTileRows; ++r) {
      x[r] = reinterpret_cast<const Input*>(rows.x) +
             rows.row_offsets[std::min(first + r, block.rows - 1)];
    }
    for (int64_t n = 0; n < block.columns; n += kLanes) {
      Int32s sums[kTileRows];
      FRIEZE_UNROLL for (Int32s& sum : sums) sum = hn::LoadU(kInt32Tag, start + n);
      for (int64_t tap = 0; tap < taps; ++tap) {
        const Int32s w = load(weights + tap * stride + n);
        const int64_t offset = rows.quad_offsets[tap] + n;
        FRIEZE_UNROLL for (int r = 0; r < kTileRows; ++r) {
          sums[r] = AddProduct(sums[r], load(x[r] + offset), w);
        }
      }
      FRIEZE_UNROLL for (int r = 0; r < kTileRows; ++r) {
        hn::Store(sums[r], kInt32Tag, &block.sums[first + r][n]);
      }
    }
  }
}

ByteMethod BestByteMethod() {
  static const bool kHasDot = HasDot();
  return {kSignedInputs, kHasDot, kPairsAreShort};
}

}  // namespace
}  // namespace frieze::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace frieze::kernels {

HWY_EXPORT(BestByteMethod);
HWY_EXPORT(MultiplyBytes);
HWY_EXPORT(MultiplyBytesDepthwise);

ByteMethod ByteMethod::Best() { return HWY_DYNAMIC_DISPATCH(BestByteMethod)(); }

void MultiplyBytes(const ByteRows& rows, const BytePanel& panel, bool has_dot, const int32_t* start,
                   int64_t column, SumBlock& block) {
  HWY_DYNAMIC_DISPATCH(MultiplyBytes)(rows, panel, has_dot, start, column, block);
}

void MultiplyBytesDepthwise(const ByteRows& rows, const int16_t* weights, int64_t taps,
                            int64_t stride, const int32_t* start, SumBlock& block) {
  HWY_DYNAMIC_DISPATCH(MultiplyBytesDepthwise)(rows, weights, taps, stride, start, block);
}

}  // namespace frieze::kernels
#endif  // HWY_ONCE

// The innermost loops of kernels/tiles.h: each kind of sum, for one tile in registers. Include it
// after <hwy/foreach_target.h>.

#if defined(FRIEZE_KERNELS_TILE_SUMS_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef FRIEZE_KERNELS_TILE_SUMS_INL_H_
#undef FRIEZE_KERNELS_TILE_SUMS_INL_H_
#else
#define FRIEZE_KERNELS_TILE_SUMS_INL_H_
#endif

#include <hwy/highway.h>

#include <cstdint>
#include <cstring>

#include "core/memory.h"
#include "core/shapes.h"
#include "kernels/tiles-inl.h"
#include "kernels/tiles.h"

HWY_BEFORE_NAMESPACE();
namespace frieze::kernels::HWY_NAMESPACE {

// Where a tile's share of the upcoming weights starts, and how many bytes each prefetch moves on.
// It is an integer because it may run past their end, where a prefetch is harmless.
struct Fetch {
  uintptr_t address;
  uintptr_t pace;
};

// A core that is shared runs out of instructions before it runs out of multipliers, so the loop and
// its prefetches are paid for only once in this many rows of weights.
constexpr int kSteps = 8;
// With this many prefetches in those rows, three tiles can fetch as much as one reads.
constexpr int kFetches = DivideUp(kSteps * kPanelWidth * sizeof(float), 3 * kAlignment);

HWY_INLINE void FetchForSteps(Fetch& fetch) {
  FRIEZE_UNROLL for (int i = 0; i < kFetches; ++i) {
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    __builtin_prefetch(reinterpret_cast<const void*>(fetch.address + i * fetch.pace), 0, 2);
  }
  fetch.address = Opaque(fetch.address + kFetches * fetch.pace);
}

// The sums of MultiplyTiles, over kPanels panels that are each kVectors wide.
template <int kRows, int kPanels, int kVectors>
struct DenseSums {
  static constexpr int64_t kWidth = int64_t{kVectors} * kLanes;
  static constexpr int kAcross = kPanels * kVectors;

  static HWY_INLINE void Step(Vector (&sums)[kRows][kAcross], const float* const (&rows)[kRows],
                              int64_t k, const float* weights, int64_t panel_size) {
    Vector w[kAcross];
    FRIEZE_UNROLL for (int v = 0; v < kAcross; ++v) {
      w[v] = hn::LoadU(kTag, weights + v / kVectors * panel_size + v % kVectors * kLanes);
    }
    FRIEZE_UNROLL for (int r = 0; r < kRows; ++r) {
      const Vector x = hn::Set(kTag, rows[r][k]);
      FRIEZE_UNROLL for (int v = 0; v < kAcross; ++v) Accumulate(sums[r][v], x, w[v]);
    }
  }

  static HWY_INLINE void Add(Vector (&sums)[kRows][kAcross], const TileBlock& block,
                             const float* const (&rows)[kRows], int64_t column, int64_t /*last*/,
                             Fetch& fetch) {
    const int64_t panel_size = block.depth * kWidth;
    const float* const panel = block.panels + column * block.depth;
    for (const Segment& segment : block.segments) {
      const float* weights = panel + segment.weight_row * kWidth;
      const int64_t end = segment.offset + segment.length;
      int64_t k = segment.offset;
      for (; k < end - (kSteps - 1);
           k = Opaque(k + kSteps), weights = Opaque(weights + kSteps * kWidth)) {
        FetchForSteps(fetch);
        FRIEZE_UNROLL for (int i = 0; i < kSteps; ++i) {
          Step(sums, rows, k + i, weights + i * kWidth, panel_size);
        }
      }
#pragma GCC unroll 1
      for (; k < end; ++k, weights += kWidth) Step(sums, rows, k, weights, panel_size);
    }
  }
};

// The same sums for a panel of only kHalves half vectors, where DenseSums would load more than it
// multiplied, or multiply padding. Each column has two lanes, which take the rows of weights
// in turn. So a load brings two inputs, and half a vector of columns fills a whole one. It is still
// bound by its loads, so it prefetches nothing.
template <int kRows, int kHalves>
struct PairedSums {
#if HWY_TARGET != HWY_SCALAR  // Which has no pairs of lanes.
  static constexpr int kVectors = (kHalves + 1) / 2;
  static constexpr int64_t kWidth = int64_t{kVectors} * kLanes;

  // Takes the two rows of weights from `k`, or only the first.
  template <bool kBoth>
  static HWY_INLINE void Step(Vector (&pairs)[kRows][kHalves], const float* const (&rows)[kRows],
                              int64_t k, const float* weights) {
    const Vector zero = hn::Zero(kTag);
    Vector w[2 * kVectors];  // For each vector of columns, its even ones and then its odd.
    FRIEZE_UNROLL for (int v = 0; v < kVectors; ++v, weights += kLanes) {
      const Vector first = hn::LoadU(kTag, weights);
      const Vector second = kBoth ? hn::LoadU(kTag, weights + kWidth) : zero;
      w[2 * v] = hn::OddEven(hn::DupEven(second), first);
      w[2 * v + 1] = hn::OddEven(second, hn::DupOdd(first));
    }
    if constexpr (kHalves % 2 == 1) {
      w[kHalves - 1] = hn::ConcatLowerLower(kTag, w[kHalves], w[kHalves - 1]);
    }
    FRIEZE_UNROLL for (int r = 0; r < kRows; ++r) {
      const Vector x =
          kBoth ? RepeatPair(rows[r] + k) : hn::OddEven(zero, hn::Set(kTag, rows[r][k]));
      FRIEZE_UNROLL for (int h = 0; h < kHalves; ++h) Accumulate(pairs[r][h], x, w[h]);
    }
  }

  static HWY_INLINE Vector RepeatPair(const float* from) {
    double pair = 0;
    std::memcpy(&pair, from, sizeof(pair));
    return hn::BitCast(kTag, hn::Set(hn::Repartition<double, Tag>(), pair));
  }

  static HWY_INLINE void Add(Vector (&sums)[kRows][kVectors], const TileBlock& block,
                             const float* const (&rows)[kRows], int64_t column, int64_t /*last*/,
                             Fetch& /*fetch*/) {
    Vector pairs[kRows][kHalves];
    FRIEZE_UNROLL for (auto& row : pairs) {
      FRIEZE_UNROLL for (Vector& pair : row) pair = hn::Zero(kTag);
    }
    for (const Segment& segment : block.segments) {
      const float* weights = block.panels + column * block.depth + segment.weight_row * kWidth;
      const int64_t end = segment.offset + segment.length;
      int64_t k = segment.offset;
      for (; k < end - (kSteps - 1);
           k = Opaque(k + kSteps), weights = Opaque(weights + kSteps * kWidth)) {
        FRIEZE_UNROLL for (int i = 0; i < kSteps; i += 2) {
          Step<true>(pairs, rows, k + i, weights + i * kWidth);
        }
      }
#pragma GCC unroll 1
      for (; k < end - 1; k += 2, weights += 2 * kWidth) Step<true>(pairs, rows, k, weights);
      if (k < end) Step<false>(pairs, rows, k, weights);
    }
    FRIEZE_UNROLL for (int r = 0; r < kRows; ++r) {
      FRIEZE_UNROLL for (int v = 0; v < kVectors; ++v) {
        const Vector even = pairs[r][2 * v];
        const Vector odd =
            2 * v + 1 < kHalves ? pairs[r][2 * v + 1] : hn::ConcatUpperUpper(kTag, even, even);
        sums[r][v] =
            hn::Add(hn::OddEven(odd, even), hn::OddEven(hn::DupEven(odd), hn::DupOdd(even)));
      }
    }
  }
#endif
};

template <int kRows, int /*kPanels*/, int kVectors>
using PairedWholeSums = PairedSums<kRows, 2 * kVectors>;
template <int kRows, int /*kPanels*/, int kVectors>
using PairedHalfSums = PairedSums<kRows, 2 * kVectors - 1>;

// The sums of MultiplyTilesDepthwise.
template <int kRows, int kPanels, int kVectors>
struct DepthwiseSums {
  static_assert(kPanels == 1);

  static HWY_INLINE void Add(Vector (&sums)[kRows][kVectors], const TileBlock& block,
                             const float* const (&rows)[kRows], int64_t column, int64_t last,
                             Fetch& /*fetch*/) {
    const float* const panel = block.panels + column * block.depth;
    for (const Segment& segment : block.segments) {
      const float* weights = panel + segment.weight_row * kVectors * kLanes;
      const int64_t offset = segment.offset + column;
      FRIEZE_UNROLL for (int v = 0; v < kVectors; ++v) {
        const Vector w = hn::LoadU(kTag, weights + int64_t{v} * kLanes);
        const int64_t count = v + 1 < kVectors ? kLanes : last;
        FRIEZE_UNROLL for (int r = 0; r < kRows; ++r) {
          const Vector x = LoadUpTo(rows[r] + offset + int64_t{v} * kLanes, count);
          sums[r][v] = hn::MulAdd(x, w, sums[r][v]);
        }
      }
    }
  }
};

}  // namespace frieze::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif  // FRIEZE_KERNELS_TILE_SUMS_INL_H_

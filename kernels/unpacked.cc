#include "kernels/unpacked.h"

#include <algorithm>

#include "core/shapes.h"
#include "kernels/prefetch.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/unpacked.cc"
#include <hwy/foreach_target.h>  // Must come before highway.h.
#include <hwy/highway.h>

#include "kernels/tiles-inl.h"

HWY_BEFORE_NAMESPACE();
namespace frieze::kernels::HWY_NAMESPACE {
namespace {

// The tiles of kRows rows from `row`, over the columns [begin, end).
template <int kRows, int kVectors>
HWY_NOINLINE void MultiplyRows(const StridedProduct& p, int64_t row, int64_t begin, int64_t end) {
  const float* a[kRows];
  FRIEZE_UNROLL for (int r = 0; r < kRows; ++r) a[r] = p.a + (row + r) * p.a_stride;
  const int64_t a_step = p.a_step, a_end = p.depth * a_step;
  const int64_t b_stride = p.b_stride, c_stride = p.c_stride;
  for (int64_t column = begin; column < end; column += int64_t{kVectors} * kLanes) {
    Vector sums[kRows][kVectors];
    FRIEZE_UNROLL for (int r = 0; r < kRows; ++r) {
      FRIEZE_UNROLL for (int v = 0; v < kVectors; ++v) sums[r][v] = hn::Zero(kTag);
    }
    const float* b = p.b + column;
#pragma GCC unroll 2
    for (int64_t k = 0; k != a_end; k += a_step, b += b_stride) {
      Vector w[kVectors];
      FRIEZE_UNROLL for (int v = 0; v < kVectors; ++v) {
        w[v] = hn::LoadU(kTag, b + int64_t{v} * kLanes);
      }
      FRIEZE_UNROLL for (int r = 0; r < kRows; ++r) {
        const Vector x = hn::Set(kTag, a[r][k]);
        FRIEZE_UNROLL for (int v = 0; v < kVectors; ++v) {
          sums[r][v] = hn::MulAdd(x, w[v], sums[r][v]);
        }
      }
    }
    float* const c = p.c + row * c_stride + column;
    if (p.carry != nullptr) {
      FRIEZE_UNROLL for (int r = 0; r < kRows; ++r) {
        const Vector carry = hn::Set(kTag, p.carry[row + r]);
        FRIEZE_UNROLL for (int v = 0; v < kVectors; ++v) {
          const Vector before = hn::LoadU(kTag, c + r * c_stride + int64_t{v} * kLanes);
          sums[r][v] = hn::MulAdd(before, carry, sums[r][v]);
        }
      }
    }
    FRIEZE_UNROLL for (int r = 0; r < kRows; ++r) {
      FRIEZE_UNROLL for (int v = 0; v < kVectors; ++v) {
        hn::StoreU(sums[r][v], kTag, c + r * c_stride + int64_t{v} * kLanes);
      }
    }
  }
}

// Covers the columns from `begin` with the widest tiles that fit.
template <int kRows, int kVectors>
HWY_INLINE void MultiplyColumns(const StridedProduct& p, int64_t row, int64_t begin) {
  const int64_t end = p.columns - (p.columns - begin) % (int64_t{kVectors} * kLanes);
  if (begin < end) MultiplyRows<kRows, kVectors>(p, row, begin, end);
  if constexpr (kVectors > 1) MultiplyColumns<kRows, kVectors / 2>(p, row, end);
}

template <int kRows = kTileRows>
HWY_INLINE void MultiplyTile(const StridedProduct& p, int64_t row, int64_t height) {
  if constexpr (kRows > 1) {
    if (height < kRows) return MultiplyTile<kRows - 1>(p, row, height);
  }
  // A low tile is wider, to have enough sums in flight.
  MultiplyColumns<kRows, kRows == 1 ? 8 : kRows == 2 ? 4 : kPanelVectors>(p, row, 0);
}

void MultiplyStrided(const StridedProduct& p) {
  const RowTiles tiles(p.rows);
  for (int64_t tile = 0, row = 0; tile < tiles.count(); ++tile) {
    const int64_t end = tiles.FirstRow(tile + 1);
    for (const UpcomingRows& next : p.upcoming) {
      for (int64_t i = row; i < std::min(end, next.count); ++i) {
        Prefetch(next.base, next.offset + i * next.stride, next.length);
      }
    }
    MultiplyTile(p, row, end - row);
    row = end;
  }
}

template <int kRows>
HWY_INLINE void DotTile(const float* x, const float* rows, int64_t stride, int64_t depth,
                        float scale, float* out, int64_t out_stride) {
  Vector sums[kRows];
  FRIEZE_UNROLL for (int r = 0; r < kRows; ++r) sums[r] = hn::Zero(kTag);
  const auto add = [&](int64_t k, int64_t count) HWY_ATTR {
    const Vector own = LoadUpTo(x + k, count);
    FRIEZE_UNROLL for (int r = 0; r < kRows; ++r) {
      sums[r] = hn::MulAdd(own, LoadUpTo(rows + r * stride + k, count), sums[r]);
    }
  };
  int64_t k = 0;
  for (; k + kLanes <= depth; k += kLanes) add(k, kLanes);
  if (k < depth) add(k, depth - k);
  FRIEZE_UNROLL for (int r = 0; r < kRows; ++r) {
    out[r * out_stride] = scale * hn::GetLane(hn::SumOfLanes(kTag, sums[r]));
  }
}

void DotRows(const float* x, const float* rows, int64_t stride, int64_t count, int64_t depth,
             float scale, float* out, int64_t out_stride) {
  int64_t i = 0;
  for (; i + kStreams <= count; i += kStreams) {
    DotTile<kStreams>(x, rows + i * stride, stride, depth, scale, out + i * out_stride, out_stride);
  }
  for (; i < count; ++i) DotTile<1>(x, rows + i * stride, 0, depth, scale, out + i * out_stride, 0);
}

// The columns whose sums are kept on the stack.
constexpr int64_t kStrip = 512;

// A few rows of a matrix at a time, so that memory is read in long runs.
void SumRows(const float* a, int64_t rows, int64_t depth, const float* b, int64_t stride,
             int64_t columns, float* sums) {
  constexpr int64_t kRowsAtOnce = 16;
  const int64_t whole = columns - columns % kLanes;
  float ones[kFewRows];
  std::fill_n(ones, kFewRows, 1.0f);
  for (int64_t k = 0; k < depth; k += kRowsAtOnce) {
    MultiplyStrided({.a = a + k,
                     .a_stride = depth,
                     .b = b + k * stride,
                     .b_stride = stride,
                     .c = sums,
                     .c_stride = kStrip,
                     .rows = rows,
                     .depth = std::min(kRowsAtOnce, depth - k),
                     .columns = whole,
                     .carry = k == 0 ? nullptr : ones});
  }
  for (int64_t i = 0; i < rows && whole < columns; ++i) {
    Vector sum = hn::Zero(kTag);
    for (int64_t k = 0; k < depth; ++k) {
      const Vector rest = LoadUpTo(b + k * stride + whole, columns - whole);
      sum = hn::MulAdd(hn::Set(kTag, a[i * depth + k]), rest, sum);
    }
    hn::StoreU(sum, kTag, sums + i * kStrip + whole);
  }
}

void MultiplyStrip(const float* a, int64_t rows, const float* b, const WeightLayout& layout,
                   int64_t columns, const Epilogue& e) {
  float sums[kFewRows * kStrip];
  const int64_t depth = layout.depth;
  if (layout.depth_stride == 1 || depth == 0) {
    for (int64_t i = 0; i < rows; ++i) {
      DotRows(a + i * depth, b, layout.column_stride, columns, depth, 1, sums + i * kStrip, 1);
    }
  } else {
    SumRows(a, rows, depth, b, layout.depth_stride, columns, sums);
  }
  for (int64_t n = 0; n < columns; n += kLanes) {
    for (int64_t i = 0; i < rows; ++i) {
      Vector sum[1][1] = {{LoadUpTo(sums + i * kStrip + n, columns - n)}};
      Finish(
          sum, e, n, std::min<int64_t>(kLanes, columns - n), [](int /*r*/) { return true; },
          [&](int /*r*/) { return i; });
    }
  }
  if (e.IsLeftToActivate()) kernels::Activate(e.activation, e.y, rows, columns, e.y_stride);
}

void UnpackedGemm(const float* a, int64_t rows, const float* b, const WeightLayout& layout,
                  const Epilogue& epilogue, const Workers& workers) {
  const bool shared = layout.depth * layout.columns >= kLeastProductsToShare;
  (shared ? workers : Workers()).For(DivideUp(layout.columns, kStrip), [&](int64_t strip, int) {
    const int64_t n = strip * kStrip;
    MultiplyStrip(a, rows, layout.depth == 0 ? b : b + n * layout.column_stride, layout,
                  std::min(kStrip, layout.columns - n), epilogue.From(0, n));
  });
}

}  // namespace
}  // namespace frieze::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace frieze::kernels {

HWY_EXPORT(DotRows);
HWY_EXPORT(MultiplyStrided);
HWY_EXPORT(UnpackedGemm);

void MultiplyStrided(const StridedProduct& product) {
  HWY_DYNAMIC_DISPATCH(MultiplyStrided)(product);
}

void DotRows(const float* x, const float* rows, int64_t stride, int64_t count, int64_t depth,
             float scale, float* out, int64_t out_stride) {
  HWY_DYNAMIC_DISPATCH(DotRows)(x, rows, stride, count, depth, scale, out, out_stride);
}

void UnpackedGemm(const float* a, int64_t rows, const float* b, const WeightLayout& layout,
                  const Epilogue& epilogue, const Workers& workers) {
  HWY_DYNAMIC_DISPATCH(UnpackedGemm)(a, rows, b, layout, epilogue, workers);
}

}  // namespace frieze::kernels
#endif  // HWY_ONCE

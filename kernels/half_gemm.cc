// A row of a panel is half as many vectors of words as it would be of floats. Float16s lie in
// order. For bfloat16s, the high halves of each are one vector of weights, and the low halves the
// next.

#include "kernels/half_gemm.h"

#include <algorithm>
#include <bit>

#include "core/half.h"
#include "core/shapes.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/half_gemm.cc"
#include <hwy/foreach_target.h>  // Must come before highway.h.
#include <hwy/highway.h>

#include "kernels/float16-inl.h"
#include "kernels/tiles-inl.h"

HWY_BEFORE_NAMESPACE();
namespace frieze::kernels::HWY_NAMESPACE {
namespace {

constexpr hn::RebindToUnsigned<Tag> kWordTag;
constexpr int64_t kRowWords = kPanelWidth / 2;
constexpr uint32_t kHighHalf = 0xFFFF0000;

bool AreHalves(DType half, const float* values, int64_t count) {
  const bool is_float16 = half == DType::kFloat16;
  if (is_float16 && !kHasFloat16) return false;
  const Vector high = hn::BitCast(kTag, hn::Set(kWordTag, kHighHalf));
  Vector lost = hn::Zero(kTag);
  for (int64_t i = 0; i < count; i += kLanes) {
    const Vector v = LoadUpTo(values + i, count - i);
    const Vector kept =
        is_float16 ? hn::PromoteTo(kTag, hn::DemoteTo(kFloat16Tag, v)) : hn::And(v, high);
    lost = hn::Or(lost, hn::Xor(v, kept));
  }
  return hn::AllTrue(kWordTag, hn::Eq(hn::BitCast(kWordTag, lost), hn::Zero(kWordTag)));
}

void PackRows(DType half, const float* from, int64_t rows, int64_t stride, int64_t columns,
              uint32_t* to) {
  for (int64_t row = 0; row < rows; ++row, from += stride) {
    const auto floats = [&](int64_t n) HWY_ATTR {
      return n < columns ? LoadUpTo(from + n, columns - n) : hn::Zero(kTag);
    };
    for (int64_t n = 0; n < kPanelWidth; n += int64_t{2} * kLanes, to += kLanes) {
      const Vector first = floats(n), second = floats(n + kLanes);
      if (half == DType::kFloat16) {
        StoreFloat16s(first, to, 0);
        StoreFloat16s(second, to, kLanes);
      } else {
        const auto low = hn::ShiftRight<16>(hn::BitCast(kWordTag, second));
        hn::StoreU(hn::Or(hn::BitCast(kWordTag, first), low), kWordTag, to);
      }
    }
  }
}

void PackHalfPiece(DType half, const WeightLayout& layout, int64_t first, int64_t count,
                   const float* piece, uint32_t* packed) {
  const bool by_rows = layout.column_stride == 1;
  const int64_t rows = by_rows ? count / layout.columns : layout.depth, columns = count / rows;
  packed += by_rows ? first / layout.columns * kRowWords : first / 2;
  for (int64_t n = 0; n < columns; n += kPanelWidth, packed += layout.depth * kRowWords) {
    const int64_t width = std::min<int64_t>(kPanelWidth, columns - n);
    if (by_rows) {
      PackRows(half, piece + n, rows, columns, width, packed);
      continue;
    }
    constexpr int64_t kRowsAtOnce = 64;
    float turned[kRowsAtOnce * kPanelWidth];
    for (int64_t row = 0; row < rows; row += kRowsAtOnce) {
      const int64_t some = std::min(kRowsAtOnce, rows - row);
      kernels::PackPanelRows(piece + n * rows + row, some, 1, width, rows, turned);
      PackRows(half, turned, some, Padded(width), width, packed + row * kRowWords);
    }
  }
}

void UnpackHalfColumn(DType half, const uint32_t* packed, int64_t depth, int64_t column,
                      float* out) {
  const bool is_float16 = half == DType::kFloat16;
  const int64_t n = column % kPanelWidth, vector = n / kLanes;
  const bool is_high = is_float16 ? n % 2 == 1 : vector % 2 == 0;
  packed += column / kPanelWidth * depth * kRowWords +
            (is_float16 ? n / 2 : vector / 2 * kLanes + n % kLanes);
  for (int64_t k = 0; k < depth; ++k, packed += kRowWords) {
    const auto bits = static_cast<uint16_t>(is_high ? *packed >> 16 : *packed);
    out[k] = std::bit_cast<float>(uint32_t{bits} << 16);
    if (is_float16) WidenHalves(half, &bits, 1, out + k);
  }
}

template <bool kFloat16>
HWY_INLINE void LoadRow(const uint32_t* words, Vector (&w)[kPanelVectors]) {
  FRIEZE_UNROLL for (int64_t v = 0; v < kPanelVectors; v += 2) {
    if constexpr (kFloat16) {
      w[v] = LoadFloat16s(words, v * kLanes);
      w[v + 1] = LoadFloat16s(words, (v + 1) * kLanes);
    } else {
      const auto both = hn::LoadU(kWordTag, words + v / 2 * kLanes);
      w[v] = hn::BitCast(kTag, hn::And(both, hn::Set(kWordTag, kHighHalf)));
      w[v + 1] = hn::BitCast(kTag, hn::ShiftLeft<16>(both));
    }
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
template <bool kFloat16, int kRows, int kPanels>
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
        LoadRow<kFloat16>(words + p * gap, w);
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
template <bool kFloat16, int kRows = kTileRows>
HWY_INLINE void SweepRows(const Operands& o, int64_t row, int64_t height, int64_t begin,
                          int64_t end, Fetch fetch) {
  if constexpr (kRows > 1) {
    if (height < kRows) return SweepRows<kFloat16, kRows - 1>(o, row, height, begin, end, fetch);
  }
  const auto fetch_for = [&](int64_t panel) {
    constexpr uintptr_t kAhead = 1024;
    const auto start = reinterpret_cast<uintptr_t>(o.packed + panel * o.depth * kRowWords);
    return fetch.pace != 0 ? fetch : Fetch{start + kAhead, kRowWords * sizeof(uint32_t)};
  };
  if constexpr (constexpr int kPanels = kStreams / kRows; kPanels > 1) {
    const int64_t count = (end - begin) / kPanels;
    Sweep<kFloat16, kRows, kPanels>(o, row, begin, count, fetch_for(begin));
    begin += count * kPanels;
  }
  Sweep<kFloat16, kRows, 1>(o, row, begin, end - begin, fetch_for(begin));
}

// Some rows by the panels [begin, end). Several tiles share the fetching of the panels that follow.
template <bool kFloat16>
void MultiplyBlock(const Operands& o, int64_t rows, int64_t begin, int64_t end) {
  const RowTiles tiles(rows);
  const uintptr_t pace = tiles.count() == 1 ? 0 : DivideUp(kRowWords * 4, tiles.count());
  Fetch fetch = {reinterpret_cast<uintptr_t>(o.packed + end * o.depth * kRowWords), pace};
  const int64_t column = begin * kPanelWidth;
  for (int64_t tile = 0; tile < tiles.count(); ++tile) {
    const int64_t row = tiles.FirstRow(tile);
    SweepRows<kFloat16>(o, row, tiles.FirstRow(tile + 1) - row, begin, end, fetch);
    fetch.address += pace * (end - begin) * o.depth;
  }
  if (!o.epilogue.IsLeftToActivate()) return;
  kernels::Activate(o.epilogue.activation, o.epilogue.From(0, column).y, rows,
                    std::min(end * kPanelWidth, o.columns) - column, o.epilogue.y_stride);
}

template <bool kFloat16>
void WidenPanel(const uint32_t* words, int64_t depth, int64_t width, float* to) {
  for (int64_t k = 0; k < depth; ++k, words += kRowWords, to += width) {
    Vector w[kPanelVectors];
    LoadRow<kFloat16>(words, w);
    FRIEZE_UNROLL for (int64_t v = 0; v < kPanelVectors; ++v) {
      if (v * kLanes < width) hn::StoreU(w[v], kTag, to + v * kLanes);
    }
  }
}

template <bool kFloat16>
void Multiply(const Operands& o, int64_t rows, float* scratch, const Workers& workers) {
  if (HalfScratchFloats(kFloat16 ? DType::kFloat16 : DType::kBFloat16, rows, o.depth, workers) >
      0) {
    const auto widen = [&](const void* from, int64_t width, float* to) {
      WidenPanel<kFloat16>(static_cast<const uint32_t*>(from), o.depth, width, to);
    };
    return WideningGemm(o.a, rows, {o.packed, o.depth * kRowWords * 4, widen}, o.depth, o.columns,
                        o.epilogue, scratch, workers);
  }
  // A slab stays in the second cache while the tiles read it. A lone tile reads it only once, and
  // does better with long runs.
  const int64_t slab_weights = (rows <= kTileRows ? 512 : 32) * int64_t{1024};
  const int64_t panels = DivideUp(o.columns, kPanelWidth);
  const int64_t slabs =
      std::min(panels, RoundUp(DivideUp(o.depth * o.columns + 1, slab_weights), workers.count()));
  workers.For(slabs, [&](int64_t slab, int /*worker*/) {
    MultiplyBlock<kFloat16>(o, rows, panels * slab / slabs, panels * (slab + 1) / slabs);
  });
}

void HalfGemm(DType half, const float* a, int64_t rows, const uint32_t* packed, int64_t depth,
              int64_t columns, const Epilogue& epilogue, float* scratch, const Workers& workers) {
  // NOLINTNEXTLINE(misc-redundant-expression): the two differ on other targets.
  const auto multiply = half == DType::kFloat16 ? Multiply<kHasFloat16> : Multiply<false>;
  multiply({a, packed, depth, columns, epilogue}, rows, scratch, workers);
}

}  // namespace
}  // namespace frieze::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace frieze::kernels {

HWY_EXPORT(AreHalves);
HWY_EXPORT(HalfGemm);
HWY_EXPORT(PackHalfPiece);
HWY_EXPORT(UnpackHalfColumn);

bool AreHalves(DType half, const float* values, int64_t count) {
  return HWY_DYNAMIC_DISPATCH(AreHalves)(half, values, count);
}

int64_t HalfScratchFloats(DType half, int64_t rows, int64_t depth, const Workers& workers) {
  // In registers each tile widens the weights anew, which for a bfloat16 costs next to nothing.
  const int64_t most_tiles = half == DType::kFloat16 ? 3 : 20;
  return rows > most_tiles * kTileRows ? WideningFloats(depth, workers) : 0;
}

int64_t HalfWords(const WeightLayout& layout) {
  return layout.depth * RoundUp(layout.columns, PanelWidth()) / 2;
}

void PackHalfPiece(DType half, const WeightLayout& layout, int64_t first, int64_t count,
                   const float* piece, uint32_t* packed) {
  HWY_DYNAMIC_DISPATCH(PackHalfPiece)(half, layout, first, count, piece, packed);
}

void UnpackHalfColumn(DType half, const uint32_t* packed, int64_t depth, int64_t column,
                      float* out) {
  HWY_DYNAMIC_DISPATCH(UnpackHalfColumn)(half, packed, depth, column, out);
}

void HalfGemm(DType half, const float* a, int64_t rows, const uint32_t* packed, int64_t depth,
              int64_t columns, const Epilogue& epilogue, float* scratch, const Workers& workers) {
  HWY_DYNAMIC_DISPATCH(HalfGemm)(half, a, rows, packed, depth, columns, epilogue, scratch, workers);
}

}  // namespace frieze::kernels
#endif  // HWY_ONCE

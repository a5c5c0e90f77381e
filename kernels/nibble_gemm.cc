// A row is first written out as stretches, one for each 32 nibbles of a column, or 16 where the
// blocks are no multiple of 32. Each is a Head and then its values, as bytes or floats, and adds
//
//   (Σ value * nibble - head.sum * zero) * head.scale * scale
//
// to the result. So a block's values come twice if it has two planes, the second time with 16 times
// the scale and no sum.

#include "kernels/nibble_gemm.h"

#include <algorithm>
#include <bit>
#include <cstring>

#include "core/memory.h"
#include "core/shapes.h"
#include "kernels/gemm.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/nibble_gemm.cc"
#include <hwy/foreach_target.h>  // Must come before highway.h.
#include <hwy/highway.h>

#include "kernels/byte_dot-inl.h"
#include "kernels/tiles-inl.h"

HWY_BEFORE_NAMESPACE();
namespace frieze::kernels::HWY_NAMESPACE {
namespace {

// Their sums, and the weights as loaded and as unpacked, all but fill the registers.
constexpr int kMostRows = 4;
constexpr int64_t kWordRowBytes = int64_t{4} * kPanelWidth;

struct Head {
  float scale;
  float sum;
};

// The sizes that the loops need, worked out once.
struct Sizes {
  explicit Sizes(const NibbleProduct& product)
      : blocks(product.layout.blocks()),
        length(product.layout.block % 32 == 0 ? 32 : 16),
        stretches(product.layout.planes() * product.layout.block / length),
        stretch_bytes(int64_t{sizeof(Head)} + length * (product.rounds_rows ? 1 : 4)),
        row_bytes(blocks * stretches * stretch_bytes),
        head_bytes(product.layout.HeadBytes(kPanelWidth)),
        record_bytes(product.layout.RecordBytes(kPanelWidth)),
        panel_bytes(blocks * record_bytes) {}

  int64_t blocks;
  int64_t length;     // Of a stretch.
  int64_t stretches;  // In a block.
  int64_t stretch_bytes, row_bytes, head_bytes, record_bytes, panel_bytes;
};

// ---- Writing out a row.

using EightTag = hn::CappedTag<float, 8>;
constexpr EightTag kEight;
constexpr hn::RebindToSigned<EightTag> kEightInts;
constexpr int kEightLanes = hn::MaxLanes(kEight);

// Zeros stand for what lies past `count`.
HWY_INLINE hn::Vec<EightTag> LoadWithin(const float* x, int64_t i, int64_t count) {
  if (HWY_LIKELY(i + kEightLanes <= count)) return hn::LoadU(kEight, x + i);
  return i < count ? LoadPartial(kEight, x + i, count - i) : hn::Zero(kEight);
}

// Compared as bits, so that a NaN wins.
HWY_INLINE float LargestMagnitude(const float* x, int64_t count) {
  auto most = hn::Zero(kEightInts);
  for (int64_t i = 0; i < count; i += kEightLanes) {
    most = hn::Max(most, hn::BitCast(kEightInts, hn::Abs(LoadWithin(x, i, count))));
  }
  return std::bit_cast<float>(hn::GetLane(hn::MaxOfLanes(kEightInts, most)));
}

// These two write the values [begin, end) of a block that has `count`, and return their sum.

// Of each eight, those that meet the low nibbles of a word come first.
HWY_INLINE float WriteBytes(const float* x, int64_t begin, int64_t end, int64_t count, float factor,
                            uint8_t* to) {
  constexpr hn::Rebind<int8_t, EightTag> kEightBytes;
  auto sum = hn::Zero(kEightInts);
  for (int64_t i = begin; i < end; i += 8, to += 8) {
    int8_t bytes[8];
    FRIEZE_UNROLL for (int j = 0; j < 8; j += kEightLanes) {
      const auto q = hn::NearestInt(hn::Mul(LoadWithin(x, i + j, count), hn::Set(kEight, factor)));
      sum = hn::Add(sum, q);
      hn::StoreU(hn::DemoteTo(kEightBytes, q), kEightBytes, bytes + j);
    }
    auto eight = std::bit_cast<uint64_t>(bytes);
    uint64_t swapped = (eight ^ eight >> 8) & 0x0000FF000000FF00;
    eight ^= swapped | swapped << 8;
    swapped = (eight ^ eight >> 16) & 0x00000000FFFF0000;
    eight ^= swapped | swapped << 16;
    std::memcpy(to, &eight, sizeof(eight));
  }
  return static_cast<float>(hn::GetLane(hn::SumOfLanes(kEightInts, sum)));
}

// Each is divided by the worth of its nibble's place in half a word, which saves a shift.
HWY_INLINE float WriteFloats(const float* x, int64_t begin, int64_t end, int64_t count,
                             uint8_t* to) {
  static constexpr float kFactors[8] = {1, 0x1p-4f, 0x1p-8f, 0x1p-12f,
                                        1, 0x1p-4f, 0x1p-8f, 0x1p-12f};
  auto sum = hn::Zero(kEight);
  for (int64_t i = begin; i < end; i += kEightLanes) {
    const auto values = LoadWithin(x, i, count);
    sum = hn::Add(sum, values);
    hn::StoreU(hn::Mul(values, hn::LoadU(kEight, kFactors + i % 8)), kEight,
               reinterpret_cast<float*>(to) + (i - begin));
  }
  return hn::GetLane(hn::SumOfLanes(kEight, sum));
}

void WriteRow(const NibbleProduct& product, const Sizes& sizes, const float* x, uint8_t* to) {
  constexpr float kLeastToInvert = 1e-36f;
  const int64_t depth = product.layout.depth, block = product.layout.block;
  const int64_t length = sizes.length, stretch_bytes = sizes.stretch_bytes;
  const int64_t high_plane = product.layout.planes() == 2 ? block / length * stretch_bytes : 0;
  for (int64_t k = 0; k < depth; k += block, to += high_plane) {
    const int64_t count = std::min(block, depth - k);
    const float most = product.rounds_rows ? LargestMagnitude(x + k, count) : 127;
    const float factor = most > kLeastToInvert ? 127 / most : 0;
    for (int64_t i = 0; i < block; i += length, to += stretch_bytes) {
      uint8_t* const values = to + sizeof(Head);
      Head head = {most / 127, product.rounds_rows
                                   ? WriteBytes(x + k, i, i + length, count, factor, values)
                                   : WriteFloats(x + k, i, i + length, count, values)};
      std::memcpy(to, &head, sizeof(head));
      if (high_plane == 0) continue;
      head = {16 * head.scale, 0};
      std::memcpy(to + high_plane, to, stretch_bytes);
      std::memcpy(to + high_plane, &head, sizeof(head));
    }
  }
}

// ---- The sums of one stretch. Add takes row `i` of its words.

HWY_INLINE Int32s LoadWords(const uint8_t* words, int64_t row, int64_t vector) {
  return hn::LoadU(kInt32Tag,
                   reinterpret_cast<const int32_t*>(words + row * kWordRowBytes) + vector * kLanes);
}

HWY_INLINE float FloatAt(const uint8_t* bytes) {
  float value = 0;
  std::memcpy(&value, bytes, sizeof(value));
  return value;
}

// Without a dot product, 16 bits are enough: each holds 16 products of at most 15 * 128.
template <bool kDot, int kRows>
struct ByteSums {
  HWY_INLINE void Clear() {
    FRIEZE_UNROLL for (auto& row : sums) {
      FRIEZE_UNROLL for (Int32s& sum : row) sum = hn::Zero(kInt32Tag);
    }
  }

  HWY_INLINE void Add(const uint8_t* values, int64_t row_bytes, const uint8_t* words, int64_t i) {
    FRIEZE_UNROLL for (int half = 0; half < 2; ++half) {
      Int32s w[kPanelVectors];
      FRIEZE_UNROLL for (int v = 0; v < kPanelVectors; ++v) {
        const Int32s both = LoadWords(words, i, v);
        w[v] = hn::And(half == 0 ? both : hn::ShiftRight<4>(both), hn::Set(kInt32Tag, 0x0F0F0F0F));
      }
      FRIEZE_UNROLL for (int r = 0; r < kRows; ++r) {
        const Int32s x = RepeatQuad(values + r * row_bytes + (2 * i + half) * 4);
        FRIEZE_UNROLL for (int v = 0; v < kPanelVectors; ++v) {
          // The nibbles come first, since they suit either reading of a byte.
          if constexpr (kDot) {
            AddDot(sums[r][v], w[v], x);
          } else if (i == 0 && half == 0) {
            sums[r][v] = Pairs(w[v], x);
          } else {
            AddPairs(sums[r][v], Pairs(w[v], x));
          }
        }
      }
    }
  }

  HWY_INLINE Vector Sum(int r, int v) const {
    return hn::ConvertTo(kTag, kDot ? sums[r][v] : Widen(sums[r][v]));
  }

  Int32s sums[kRows][kPanelVectors];
};
template <int kRows>
using DotSums = ByteSums<true, kRows>;
template <int kRows>
using PairSums = ByteSums<false, kRows>;

template <int kRows>
struct FloatSums {
  // Few rows would wait on their own sums, so they have several sets.
  static constexpr int kSets = kMostRows / kRows;

  HWY_INLINE void Clear() {
    FRIEZE_UNROLL for (auto& row : sums) {
      FRIEZE_UNROLL for (Vector& sum : row) sum = hn::Zero(kTag);
    }
  }

  HWY_INLINE void Add(const uint8_t* values, int64_t row_bytes, const uint8_t* words, int64_t i) {
    Int32s eight[kPanelVectors];
    FRIEZE_UNROLL for (int v = 0; v < kPanelVectors; ++v) eight[v] = LoadWords(words, i, v);
    FRIEZE_UNROLL for (int j = 0; j < 8; ++j) {
      Vector w[kPanelVectors];
      FRIEZE_UNROLL for (int v = 0; v < kPanelVectors; ++v) {
        if (j == 4) eight[v] = hn::ShiftRight<16>(eight[v]);
        w[v] = hn::ConvertTo(kTag, hn::And(eight[v], hn::Set(kInt32Tag, 0xF << j % 4 * 4)));
      }
      FRIEZE_UNROLL for (int r = 0; r < kRows; ++r) {
        const Vector x = hn::Set(kTag, FloatAt(values + r * row_bytes + (8 * i + j) * 4));
        FRIEZE_UNROLL for (int v = 0; v < kPanelVectors; ++v) {
          Accumulate(sums[j % kSets * kRows + r][v], x, w[v]);
        }
      }
    }
  }

  HWY_INLINE Vector Sum(int r, int v) const {
    Vector sum = sums[r][v];
    FRIEZE_UNROLL for (int set = 1; set < kSets; ++set) sum =
        hn::Add(sum, sums[set * kRows + r][v]);
    return sum;
  }

  Vector sums[kSets * kRows][kPanelVectors];
};

// ---- The product.

struct Operands {
  const NibbleLayout& layout;
  Sizes sizes;
  const uint8_t* rows;
  const uint8_t* packed;
  const Epilogue& epilogue;
};

HWY_INLINE Vector LoadScales(const uint8_t* record, int64_t vector) {
  return hn::LoadU(kTag, reinterpret_cast<const float*>(record) + vector * kLanes);
}

HWY_INLINE Vector LoadZeros(const uint8_t* record, int64_t vector, bool are_floats) {
  if (HWY_UNLIKELY(are_floats)) return LoadScales(record + kWordRowBytes, vector);
  const auto bytes =
      hn::LoadU(hn::Rebind<uint8_t, Tag>(), record + kWordRowBytes + vector * kLanes);
  return hn::ConvertTo(kTag, hn::PromoteTo(kInt32Tag, bytes));
}

// Asks for the weights some way past `kBytes` that are about to be read. They need not exist.
template <int64_t kBytes>
HWY_INLINE void FetchAhead(const uint8_t* weights) {
  constexpr uintptr_t kAhead = 1024;
  FRIEZE_UNROLL for (uintptr_t i = 0; i < kBytes; i += kAlignment) {
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    __builtin_prefetch(reinterpret_cast<void*>(reinterpret_cast<uintptr_t>(weights) + kAhead + i));
  }
}

// Multiplies kRows rows by `streams` panels, each `gap` panels past the one before.
template <template <int> class Sums, int kRows>
HWY_NOINLINE HWY_FLATTEN void Multiply(const Operands& o, int64_t row, int64_t panel,
                                       int64_t streams, int64_t gap) {
  const Sizes s = o.sizes;
  const bool float_zeros = o.layout.float_zeros;
  Vector totals[kStreams][kPanelVectors][kRows][1];
  for (int64_t stream = 0; stream < streams; ++stream) {
    FRIEZE_UNROLL for (auto& vector : totals[stream]) {
      FRIEZE_UNROLL for (auto& total : vector) total[0] = hn::Zero(kTag);
    }
  }
  const uint8_t* first_x = o.rows + row * s.row_bytes;
  const uint8_t* first_record = o.packed + panel * s.panel_bytes;
  for (int64_t block = 0; block < s.blocks;
       ++block, first_x += s.stretches * s.stretch_bytes, first_record += s.record_bytes) {
    for (int64_t stream = 0; stream < streams; ++stream) {
      const uint8_t* const record = first_record + stream * gap * s.panel_bytes;
      const uint8_t* words = record + s.head_bytes;
      const uint8_t* x = first_x;
      FetchAhead<2 * kWordRowBytes>(record);
      for (int64_t i = 0; i < s.stretches; ++i, x += s.stretch_bytes) {
        Sums<kRows> sums;
        sums.Clear();
        FRIEZE_UNROLL for (int64_t j = 0; j < 4; j += 2) {
          if (HWY_UNLIKELY(j == 2 && s.length == 16)) break;
          FetchAhead<2 * kWordRowBytes>(words + j * kWordRowBytes);
          sums.Add(x + sizeof(Head), s.row_bytes, words, j);
          sums.Add(x + sizeof(Head), s.row_bytes, words, j + 1);
        }
        words += s.length * (kWordRowBytes / 8);
        // No register is left for these, and g++ would copy them to the stack before the loop.
        auto* own = &totals[stream][0];
        const uint8_t* scaling = record;
        asm volatile("" : "+r"(own), "+r"(scaling));
        FRIEZE_UNROLL for (int v = 0; v < kPanelVectors; ++v) {
          const Vector scales = LoadScales(scaling, v), zeros = LoadZeros(scaling, v, float_zeros);
          FRIEZE_UNROLL for (int r = 0; r < kRows; ++r) {
            const uint8_t* const head = x + r * s.row_bytes;
            const Vector scale = hn::Set(kTag, FloatAt(head + offsetof(Head, scale)));
            const Vector sum = hn::Set(kTag, FloatAt(head + offsetof(Head, sum)));
            Vector& total = own[v][r][0];
            total = hn::MulAdd(hn::NegMulAdd(sum, zeros, sums.Sum(r, v)), hn::Mul(scale, scales),
                               total);
          }
        }
      }
    }
  }
  for (int64_t stream = 0; stream < streams; ++stream) {
#pragma GCC unroll 1
    for (int64_t v = 0; v < kPanelVectors; ++v) {
      const int64_t column = (panel + stream * gap) * kPanelWidth + v * kLanes;
      if (column >= o.layout.columns) break;
      Finish(
          totals[stream][v], o.epilogue, column, o.layout.columns - column,
          [](int /*r*/) { return true; }, [&](int r) { return row + r; });
    }
  }
}

// Some rows by the panels [begin, end).
template <template <int> class Sums>
void MultiplyBlock(const Operands& o, int64_t first_row, int64_t rows, int64_t begin, int64_t end) {
  constexpr decltype(&Multiply<Sums, 1>) kByRows[kMostRows] = {
      Multiply<Sums, 1>, Multiply<Sums, 2>, Multiply<Sums, 3>, Multiply<Sums, 4>};
  // A lone tile is bound by memory, which serves several streams faster than one.
  const int64_t gap = rows <= kMostRows ? DivideUp(end - begin, kStreams) : end - begin;
  for (int64_t panel = begin; panel < begin + gap; ++panel) {
    const int64_t streams = DivideUp(end - panel, gap);
    for (int64_t row = 0; row < rows; row += kMostRows) {
      kByRows[std::min<int64_t>(kMostRows, rows - row) - 1](o, first_row + row, panel, streams,
                                                            gap);
    }
  }
  if (!o.epilogue.IsLeftToActivate()) return;
  const int64_t column = begin * kPanelWidth;
  kernels::Activate(o.epilogue.activation, o.epilogue.From(first_row, column).y, rows,
                    std::min(end * kPanelWidth, o.layout.columns) - column, o.epilogue.y_stride);
}

// Writes a panel as kernels/tiles.h has them, with `width` columns.
void WidenPanel(const NibbleLayout& layout, const Sizes& sizes, const uint8_t* record,
                int64_t width, float* to) {
  const int64_t word_rows = layout.block / 8;
  const bool has_high = layout.planes() == 2;
  const Int32s mask = hn::Set(kInt32Tag, 0xF);
  for (int64_t block = 0; block < sizes.blocks; ++block, record += sizes.record_bytes) {
    const uint8_t* const words = record + sizes.head_bytes;
    for (int64_t v = 0; v * kLanes < width; ++v) {
      const Vector scales = LoadScales(record, v), zeros = LoadZeros(record, v, layout.float_zeros);
      float* out = to + block * word_rows * 8 * width + v * kLanes;
      int64_t left = layout.depth - block * word_rows * 8;
      for (int64_t i = 0; i < word_rows; ++i, left -= 8) {
        Int32s low = LoadWords(words, i, v);
        Int32s high = has_high ? LoadWords(words, word_rows + i, v) : low;
        FRIEZE_UNROLL for (int j = 0; j < 8; ++j) {
          if (HWY_UNLIKELY(j >= left)) break;
          Int32s q = hn::And(low, mask);
          if (has_high) q = hn::Or(q, hn::ShiftLeft<4>(hn::And(high, mask)));
          hn::StoreU(hn::Mul(hn::Sub(hn::ConvertTo(kTag, q), zeros), scales), kTag, out);
          low = hn::ShiftRight<4>(low), high = hn::ShiftRight<4>(high), out += width;
        }
      }
    }
  }
}

bool WidensPanels(const NibbleProduct& product) {
  constexpr int64_t kMostInRegisters = 12;
  return !product.rounds_rows && product.rows * product.layout.planes() > kMostInRegisters;
}

int64_t ScratchBytes(const NibbleProduct& product, const Workers& workers) {
  return WidensPanels(product) ? WideningFloats(product.layout.depth, workers) * 4
                               : product.rows * Sizes(product).row_bytes;
}

void MultiplyNibbles(const NibbleProduct& product, const float* a, const uint8_t* packed,
                     const Epilogue& epilogue, uint8_t* scratch, const Workers& all) {
  const NibbleLayout& layout = product.layout;
  const Operands o = {layout, Sizes(product), scratch, packed, epilogue};
  const int64_t rows = product.rows, depth = layout.depth;
  const int64_t panels = DivideUp(layout.columns, kPanelWidth);
  // Weights that come from memory take longer than their products suggest.
  const bool is_small = rows * layout.columns < kLeastProductsToShare / 2 / depth;
  const Workers workers = is_small ? Workers() : all;
  if (WidensPanels(product)) {
    const auto widen = [&](const void* from, int64_t width, float* to) {
      WidenPanel(layout, o.sizes, static_cast<const uint8_t*>(from), width, to);
    };
    return WideningGemm(a, rows, {packed, o.sizes.panel_bytes, widen}, depth, layout.columns,
                        epilogue, reinterpret_cast<float*>(scratch), workers);
  }

  constexpr int64_t kLeastValuesToShare = 8192;
  workers.ForRanges(rows, DivideUp(kLeastValuesToShare, depth), [&](int64_t begin, int64_t end) {
    for (int64_t row = begin; row < end; ++row) {
      WriteRow(product, o.sizes, a + row * depth, scratch + row * o.sizes.row_bytes);
    }
  });

  static const bool kHasDot = HasDot();
  const auto multiply = !product.rounds_rows ? MultiplyBlock<FloatSums>
                        : kHasDot            ? MultiplyBlock<DotSums>
                                             : MultiplyBlock<PairSums>;
  // A block of rows stays in the second cache. A lone tile does better with long runs of weights.
  constexpr int64_t kBlockRows = 64;
  const int64_t slab_weights = (rows <= kMostRows ? 2048 : 64) * int64_t{1024};
  const int64_t slabs =
      std::min(panels, RoundUp(DivideUp(depth * layout.columns, slab_weights), workers.count()));
  const int64_t blocks = DivideUp(rows, kBlockRows);
  workers.For(slabs * blocks, [&](int64_t task, int /*worker*/) {
    const int64_t slab = task / blocks, row = task % blocks * kBlockRows;
    multiply(o, row, std::min(kBlockRows, rows - row), panels * slab / slabs,
             panels * (slab + 1) / slabs);
  });
}

}  // namespace
}  // namespace frieze::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace frieze::kernels {

HWY_EXPORT(MultiplyNibbles);
HWY_EXPORT(ScratchBytes);

int64_t NibbleProduct::ScratchBytes(const Workers& workers) const {
  return HWY_DYNAMIC_DISPATCH(ScratchBytes)(*this, workers);
}

void NibbleProduct::Run(const float* a, const uint8_t* packed, const Epilogue& epilogue,
                        uint8_t* scratch, const Workers& workers) const {
  HWY_DYNAMIC_DISPATCH(MultiplyNibbles)(*this, a, packed, epilogue, scratch, workers);
}

}  // namespace frieze::kernels
#endif  // HWY_ONCE

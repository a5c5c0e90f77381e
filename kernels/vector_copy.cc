#include "kernels/vector_copy.h"

#include <algorithm>
#include <cstring>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/vector_copy.cc"
#include <hwy/foreach_target.h>  // Must come before highway.h.
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace frieze::kernels::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

// Rows of one to two times kBytes, as two moves that may overlap.
template <int64_t kBytes>
HWY_INLINE void CopyShortRows(const uint8_t* from, int64_t from_stride, int64_t rows, int64_t bytes,
                              uint8_t* to, int64_t to_stride) {
  const int64_t last = bytes - kBytes;
  for (int64_t row = 0; row < rows; ++row) {
    const uint8_t* source = from + row * from_stride;
    uint8_t* target = to + row * to_stride;
    std::memcpy(target, source, kBytes);
    if (last != 0) std::memcpy(target + last, source + last, kBytes);
  }
}

void CopyTileRows(const uint8_t* from, int64_t from_stride, int64_t rows, int64_t bytes,
                  uint8_t* to, int64_t to_stride) {
  const hn::CappedTag<uint8_t, 32> d;
  const auto lanes = static_cast<int64_t>(hn::Lanes(d));
  if (bytes <= 2) return CopyShortRows<1>(from, from_stride, rows, bytes, to, to_stride);
  if (bytes < 4) return CopyShortRows<2>(from, from_stride, rows, bytes, to, to_stride);
  if (bytes < 8) return CopyShortRows<4>(from, from_stride, rows, bytes, to, to_stride);
  if (bytes < 16) return CopyShortRows<8>(from, from_stride, rows, bytes, to, to_stride);
  if (bytes <= 32) return CopyShortRows<16>(from, from_stride, rows, bytes, to, to_stride);
  for (int64_t row = 0; row < rows; ++row) {
    const uint8_t* source = from + row * from_stride;
    uint8_t* target = to + row * to_stride;
    if (lanes == 1) {
      std::memcpy(target, source, bytes);
      continue;
    }
    const int64_t last = bytes - lanes;
    for (int64_t i = 0; i < last; i += lanes) hn::StoreU(hn::LoadU(d, source + i), d, target + i);
    hn::StoreU(hn::LoadU(d, source + last), d, target + last);
  }
}

#if HWY_TARGET == HWY_SCALAR

bool TransposeTile(const uint32_t*, int64_t, int64_t, int64_t, uint32_t*, int64_t, Planes) {
  return false;
}

#else

using D = hn::CappedTag<uint32_t, 8>;
using V = hn::Vec<D>;
constexpr int64_t kLanes = hn::MaxLanes(D());

// Four elements of one row and, if there is room, those four rows below them.
template <class Tag>
HWY_INLINE hn::Vec<Tag> LoadQuads(Tag d, const uint32_t* from, int64_t stride) {
  if constexpr (hn::MaxLanes(Tag()) == 4) {
    return hn::LoadU(d, from);
  } else {
    const hn::Half<Tag> half;
    return hn::Combine(d, hn::LoadU(half, from + 4 * stride), hn::LoadU(half, from));
  }
}

// Transposes kLanes rows of four. The loads do the crossing between 128-bit blocks, so that only
// the cheap shuffles inside a block are left.
HWY_INLINE void TransposeBlock(const uint32_t* from, int64_t from_stride, uint32_t* to,
                               int64_t to_stride) {
  const D d;
  const V a = LoadQuads(d, from, from_stride);
  const V b = LoadQuads(d, from + from_stride, from_stride);
  const V c = LoadQuads(d, from + 2 * from_stride, from_stride);
  const V e = LoadQuads(d, from + 3 * from_stride, from_stride);
  const V even_low = hn::InterleaveLower(d, a, c), even_high = hn::InterleaveUpper(d, a, c);
  const V odd_low = hn::InterleaveLower(d, b, e), odd_high = hn::InterleaveUpper(d, b, e);
  hn::StoreU(hn::InterleaveLower(d, even_low, odd_low), d, to);
  hn::StoreU(hn::InterleaveUpper(d, even_low, odd_low), d, to + to_stride);
  hn::StoreU(hn::InterleaveLower(d, even_high, odd_high), d, to + 2 * to_stride);
  hn::StoreU(hn::InterleaveUpper(d, even_high, odd_high), d, to + 3 * to_stride);
}

// From two to four planes to whole pixels, as for a picture's colours.
HWY_INLINE void Interleave(const uint32_t* from, int64_t stride, int64_t planes, uint32_t* to) {
  const D d;
  const V a = hn::LoadU(d, from), b = hn::LoadU(d, from + stride);
  if (planes == 2) return hn::StoreInterleaved2(a, b, d, to);
  const V c = hn::LoadU(d, from + 2 * stride);
  if (planes == 3) return hn::StoreInterleaved3(a, b, c, d, to);
  hn::StoreInterleaved4(a, b, c, hn::LoadU(d, from + 3 * stride), d, to);
}

// From whole pixels to two or three planes.
HWY_INLINE void Deinterleave(const uint32_t* from, int64_t planes, uint32_t* to, int64_t stride) {
  const D d;
  V a, b, c;
  if (planes == 2) {
    hn::LoadInterleaved2(d, from, a, b);
  } else {
    hn::LoadInterleaved3(d, from, a, b, c);
    hn::StoreU(c, d, to + 2 * stride);
  }
  hn::StoreU(a, d, to);
  hn::StoreU(b, d, to + stride);
}

// In each loop the last block overlaps the one before it, which does a copy no harm.
HWY_FLATTEN bool TransposeTile(const uint32_t* source, int64_t from_stride, int64_t rows,
                               int64_t columns, uint32_t* target, int64_t to_stride,
                               Planes planes) {
  const auto each_plane = [&](const auto& transpose) HWY_ATTR {
    for (int64_t i = 0; i < planes.count; ++i) {
      transpose(source + i * planes.from_stride, target + i * planes.to_stride);
    }
    return true;
  };
  if (rows >= kLanes && columns >= 4) {
    return each_plane([=](const uint32_t* from, uint32_t* to) HWY_ATTR {
      for (int64_t column = 0; column < columns; column += 4) {
        const int64_t j = std::min(column, columns - 4);
        for (int64_t row = 0; row < rows; row += kLanes) {
          const int64_t i = std::min(row, rows - kLanes);
          TransposeBlock(from + i * from_stride + j, from_stride, to + j * to_stride + i,
                         to_stride);
        }
      }
    });
  }
  if (rows >= 2 && rows <= 4 && to_stride == rows && columns >= kLanes) {
    return each_plane([=](const uint32_t* from, uint32_t* to) HWY_ATTR {
      for (int64_t column = 0; column < columns; column += kLanes) {
        const int64_t j = std::min(column, columns - kLanes);
        Interleave(from + j, from_stride, rows, to + j * rows);
      }
    });
  }
  if (columns >= 2 && from_stride == columns && rows >= kLanes) {
    return each_plane([=](const uint32_t* from, uint32_t* to) HWY_ATTR {
      for (int64_t row = 0; row < rows; row += kLanes) {
        const int64_t i = std::min(row, rows - kLanes);
        Deinterleave(from + i * columns, columns, to + i, to_stride);
      }
    });
  }
  return false;
}

#endif  // HWY_TARGET == HWY_SCALAR

}  // namespace frieze::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace frieze::kernels {

HWY_EXPORT(CopyTileRows);
HWY_EXPORT(TransposeTile);

void VectorCopyRows(const uint8_t* from, int64_t from_stride, int64_t rows, int64_t bytes,
                    uint8_t* to, int64_t to_stride) {
  HWY_DYNAMIC_DISPATCH(CopyTileRows)(from, from_stride, rows, bytes, to, to_stride);
}

bool VectorTranspose(const uint32_t* from, int64_t from_stride, int64_t rows, int64_t columns,
                     uint32_t* to, int64_t to_stride, Planes planes) {
  return HWY_DYNAMIC_DISPATCH(TransposeTile)(from, from_stride, rows, columns, to, to_stride,
                                             planes);
}

}  // namespace frieze::kernels
#endif  // HWY_ONCE

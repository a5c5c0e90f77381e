// Weights of 2, 4 or 8 bits, quantised a block of each column at a time:
//
//   weight[k][n] = (q[n][k] - zero[n][k / block]) * scale[n][k / block]
//
// They are packed as nibbles, so that one kernel serves every width. A weight of 2 bits takes a
// whole nibble. A block of 8-bit weights is two planes: its low nibbles, and then its high ones.
//
// A panel has PanelWidth() columns, and a record for each block. That is a row of scales, a row of
// zero points, and then rows of 32-bit words, each with eight consecutive nibbles of its column.

#ifndef FRIEZE_KERNELS_NIBBLE_WEIGHTS_H_
#define FRIEZE_KERNELS_NIBBLE_WEIGHTS_H_

#include <cstdint>

namespace frieze::kernels {

inline constexpr int64_t kLeastBlock = 16;

struct NibbleLayout {
  int64_t depth = 0;
  int64_t columns = 0;
  int64_t block = kLeastBlock;  // A multiple of kLeastBlock.
  int64_t bits = 4;
  bool float_zeros = false;  // Or else each is packed as a byte.

  int64_t blocks() const { return (depth + block - 1) / block; }
  int64_t planes() const { return bits == 8 ? 2 : 1; }

  // Of one column, before packing. Its bits run from the low end of each byte.
  int64_t column_bytes() const { return blocks() * block * bits / 8; }
  int64_t column_zero_bytes() const { return (blocks() * bits + 7) / 8; }

  // These are for panels of `width` columns.
  int64_t HeadBytes(int64_t width) const { return width * (float_zeros ? 8 : 5); }
  int64_t RecordBytes(int64_t width) const {
    return HeadBytes(width) + width * planes() * block / 2;
  }
};

int64_t PackedBytes(const NibbleLayout& layout);

// `scales` has blocks() floats for each column, and so has `zeros` if they are floats. Otherwise it
// has column_zero_bytes() for each, or is null, which means the middle of the range.
void PackScales(const NibbleLayout& layout, const float* scales, const void* zeros,
                uint8_t* packed);

// Packs `count` columns from `first`, whose bytes start at `columns`.
void PackNibbles(const NibbleLayout& layout, int64_t first, int64_t count, const uint8_t* columns,
                 uint8_t* packed);

// Element `i` of a run of fields of 2, 4 or 8 bits.
inline int Field(const uint8_t* bytes, int64_t i, int64_t bits) {
  return bytes[i * bits >> 3] >> (i * bits & 7) & ((1 << bits) - 1);
}

}  // namespace frieze::kernels

#endif  // FRIEZE_KERNELS_NIBBLE_WEIGHTS_H_

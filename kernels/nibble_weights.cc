#include "kernels/nibble_weights.h"

#include <cstring>

#include "core/shapes.h"
#include "kernels/tiles.h"

namespace frieze::kernels {
namespace {

// One plane of the eight weights at `from`.
uint32_t Word(const uint8_t* from, int64_t bits, int64_t plane) {
  uint32_t word = 0;
  if (bits == 4) {
    std::memcpy(&word, from, sizeof(word));
  } else if (bits == 2) {
    for (int i = 0; i < 8; ++i) word |= static_cast<uint32_t>(Field(from, i, 2)) << 4 * i;
  } else {
    for (int i = 0; i < 8; ++i) word |= (from[i] >> 4 * plane & 0xFu) << 4 * i;
  }
  return word;
}

}  // namespace

int64_t PackedBytes(const NibbleLayout& layout) {
  const int64_t width = PanelWidth();
  return DivideUp(layout.columns, width) * layout.blocks() * layout.RecordBytes(width);
}

void PackScales(const NibbleLayout& layout, const float* scales, const void* zeros,
                uint8_t* packed) {
  const int64_t width = PanelWidth(), blocks = layout.blocks(), record = layout.RecordBytes(width);
  const int64_t zero_bytes = layout.column_zero_bytes();
  if (layout.columns % width != 0) {
    std::memset(packed + layout.columns / width * blocks * record, 0, blocks * record);
  }
  for (int64_t n = 0; n < layout.columns; ++n) {
    const int64_t lane = n % width;
    uint8_t* head = packed + n / width * blocks * record;
    for (int64_t i = 0; i < blocks; ++i, head += record) {
      std::memcpy(head + 4 * lane, scales + n * blocks + i, 4);
      if (layout.float_zeros) {
        std::memcpy(head + 4 * (width + lane), static_cast<const float*>(zeros) + n * blocks + i,
                    4);
      } else if (zeros != nullptr) {
        head[4 * width + lane] =
            Field(static_cast<const uint8_t*>(zeros) + n * zero_bytes, i, layout.bits);
      } else {
        head[4 * width + lane] = 1 << (layout.bits - 1);
      }
    }
  }
}

void PackNibbles(const NibbleLayout& layout, int64_t first, int64_t count, const uint8_t* columns,
                 uint8_t* packed) {
  const int64_t width = PanelWidth(), blocks = layout.blocks(), head = layout.HeadBytes(width);
  const int64_t bits = layout.bits, planes = layout.planes(), words = layout.block / 8;
  const int64_t panel_bytes = blocks * layout.RecordBytes(width);
  for (int64_t n = first; n < first + count; ++n) {
    uint8_t* to = packed + n / width * panel_bytes + n % width * 4;
    for (int64_t i = 0; i < blocks; ++i, columns += words * bits) {
      to += head;
      for (int64_t plane = 0; plane < planes; ++plane) {
        for (int64_t j = 0; j < words; ++j, to += 4 * width) {
          const uint32_t word = Word(columns + j * bits, bits, plane);
          std::memcpy(to, &word, sizeof(word));
        }
      }
    }
  }
}

}  // namespace frieze::kernels

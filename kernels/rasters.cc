#include "kernels/rasters.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstdint>

#include "absl/strings/ascii.h"
#include "core/tensors.h"

namespace frieze::kernels {
namespace {

// Bytes past the end are 0.
uint32_t LittleEndian(std::string_view bytes, size_t at, int count) {
  uint32_t value = 0;
  for (int i = 0; i < count && at + i < bytes.size(); ++i) {
    value |= uint32_t{static_cast<uint8_t>(bytes[at + i])} << 8 * i;
  }
  return value;
}

// Element `i` of a row of 1, 2, 4 or 8 bits each, from the top of a byte down.
uint32_t Packed(std::string_view row, int64_t i, int64_t bits) {
  return LittleEndian(row, i * bits / 8, 1) >> (8 - bits - i * bits % 8) & ((1U << bits) - 1);
}

// Takes up to `digits` off the front of `text`, after any spaces and comments; or gives -1.
int64_t TakeNumber(std::string_view& text, int digits = 9) {
  while (!text.empty() && (text[0] == '#' || absl::ascii_isspace(text[0]))) {
    text.remove_prefix(text[0] == '#' ? std::min(text.find_first_of("\r\n"), text.size()) : 1);
  }
  int64_t number = -1;
  for (; digits > 0 && !text.empty() && absl::ascii_isdigit(text[0]); --digits) {
    number = std::max<int64_t>(number, 0) * 10 + (text[0] - '0');
    text.remove_prefix(1);
  }
  return number;
}

}  // namespace

absl::StatusOr<Tensor> DecodeBmp(std::string_view bytes) {
  constexpr int kFileHeader = 14, kOs2Header = 12, kInfoHeader = 40, kBitFields = 3;
  const auto field = [&](size_t at, int count) { return LittleEndian(bytes, at, count); };
  const int64_t start = field(10, 4), header = field(kFileHeader, 4);
  const int64_t width = static_cast<int32_t>(field(18, 4));
  const int64_t upward = static_cast<int32_t>(field(22, 4)), height = std::abs(upward);
  const int bits = static_cast<int>(field(28, 2));
  const uint32_t compression = field(30, 4);
  if (header == kOs2Header) return NotSupported("cannot decode an OS/2 BMP");
  if (header >= kInfoHeader && compression != 0 && compression != kBitFields) {
    return NotSupported("cannot decode a compressed BMP");
  }
  const int64_t stride = DivideUp(std::max<int64_t>(width, 0) * bits, 32) * 4;
  const bool known_depth = bits == 24 || (bits <= 32 && std::has_single_bit(field(28, 2)));
  if (header < kInfoHeader || !known_depth || width < 1 || height < 1 ||
      height > (std::ssize(bytes) - start) / stride) {
    return InvalidInput("cannot decode a damaged BMP");
  }
  std::array<uint32_t, 3> masks = {0xff0000, 0xff00, 0xff};
  if (bits == 16) masks = {0x7c00, 0x3e0, 0x1f};
  for (int k = 0; k < 3 && compression == kBitFields; ++k) {
    masks[k] = field(kFileHeader + kInfoHeader + 4 * k, 4);
  }

  FRIEZE_ASSIGN(Tensor pixels, AllocateTensor(DType::kUInt8, Shape{height, width, 3}));
  uint8_t* out = MutableData<uint8_t>(pixels);
  for (int64_t y = 0; y < height; ++y) {
    const std::string_view row = bytes.substr(start + (upward > 0 ? height - 1 - y : y) * stride);
    for (int64_t x = 0; x < width; ++x) {
      const uint64_t color = bits > 8 ? LittleEndian(row, x * bits / 8, bits / 8)
                                      : field(kFileHeader + header + 4L * Packed(row, x, bits), 3);
      for (const uint32_t mask : masks) {
        *out++ = static_cast<uint8_t>((color & mask) * 255 / std::max(mask, 1U));
      }
    }
  }
  return pixels;
}

bool IsPnm(std::string_view bytes) {
  return bytes.size() >= 2 && bytes[0] == 'P' && bytes[1] >= '1' && bytes[1] <= '6';
}

absl::StatusOr<Tensor> DecodePnm(std::string_view bytes) {
  const auto damaged = [] { return InvalidInput("cannot decode a damaged PNM"); };
  const int kind = bytes[1] - '1';
  const bool is_text = kind < 3, is_bitmap = kind % 3 == 0;
  const int channels = kind % 3 == 2 ? 3 : 1;
  bytes.remove_prefix(2);
  const int64_t width = TakeNumber(bytes), height = TakeNumber(bytes);
  const int64_t most = is_bitmap ? 1 : TakeNumber(bytes);
  if (width < 1 || height < 1 || most < 1 || most > UINT16_MAX || bytes.empty()) return damaged();
  bytes.remove_prefix(1);
  // A sample in text takes at least a byte.
  const int bits = is_text ? 8 : is_bitmap ? 1 : most > UINT8_MAX ? 16 : 8;
  const int64_t stride = DivideUp(width * channels * bits, 8);
  if (height > std::ssize(bytes) / stride) return damaged();

  FRIEZE_ASSIGN(Tensor pixels, AllocateTensor(DType::kUInt8, Shape{height, width, 3}));
  uint8_t* out = MutableData<uint8_t>(pixels);
  for (int64_t y = 0; y < height; ++y) {
    for (int64_t i = 0; i < width * channels; ++i) {
      int64_t sample = is_text      ? TakeNumber(bytes, is_bitmap ? 1 : 9)
                       : bits == 16 ? Packed(bytes, 2 * i, 8) << 8 | Packed(bytes, 2 * i + 1, 8)
                                    : Packed(bytes, i, bits);
      if (sample < 0 || sample > most) return damaged();
      if (is_bitmap) sample = 1 - sample;  // 1 is black.
      const double level = static_cast<double>(sample * 255) / static_cast<double>(most);
      out = std::fill_n(out, 3 / channels, static_cast<uint8_t>(std::nearbyint(level)));
    }
    if (!is_text) bytes.remove_prefix(stride);
  }
  return pixels;
}

}  // namespace frieze::kernels

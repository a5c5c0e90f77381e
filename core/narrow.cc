#include "core/narrow.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include "core/dtypes.h"

namespace frieze {
namespace {

constexpr double kNan = std::numeric_limits<double>::quiet_NaN();

double FloatValue(const Minifloat& format, int code) {
  const int sign_bit = 1 << (format.exponent_bits + format.mantissa_bits);
  const int magnitude = code & (sign_bit - 1), one = 1 << format.mantissa_bits;
  const double sign = (code & sign_bit) != 0 ? -1 : 1;
  if (magnitude == format.infinity) return sign * std::numeric_limits<double>::infinity();
  if (code == format.nan) return kNan;
  if (magnitude > format.largest) return std::copysign(kNan, sign);
  const int exponent = magnitude / one;
  return sign * std::ldexp(magnitude % one + (exponent > 0 ? one : 0),
                           std::max(exponent, 1) - format.bias - format.mantissa_bits);
}

double Decoded(DType dtype, int byte) {
  if (dtype == DType::kFloat8E8M0) return byte == 0xFF ? kNan : std::ldexp(1.0, byte - 127);
  const int codes = 1 << CodeBits(dtype), code = byte % codes;
  if (!IsNarrowInteger(dtype)) return FloatValue(MinifloatOf(dtype), code);
  const bool is_signed = dtype == DType::kInt4 || dtype == DType::kInt2;
  return is_signed && code >= codes / 2 ? code - codes : code;
}

}  // namespace

int CodeBits(DType dtype) {
  if (IsNarrowInteger(dtype)) return dtype == DType::kInt4 || dtype == DType::kUInt4 ? 4 : 2;
  if (!IsNarrow(dtype) || dtype == DType::kFloat8E8M0) return BitWidth(dtype);
  return 1 + MinifloatOf(dtype).exponent_bits + MinifloatOf(dtype).mantissa_bits;
}

const Minifloat& MinifloatOf(DType dtype) {
  static constexpr std::pair<DType, Minifloat> kFormats[] = {
      {DType::kFloat8E4M3FN, {4, 3, 7, 0x7E, 0x7F}},
      {DType::kFloat8E4M3FNUZ, {4, 3, 8, 0x7F, 0x80}},
      {DType::kFloat8E5M2, {5, 2, 15, 0x7B, 0x7E, 0x7C}},
      {DType::kFloat8E5M2FNUZ, {5, 2, 16, 0x7F, 0x80}},
      {DType::kFloat6E2M3, {2, 3, 1, 0x1F}},
      {DType::kFloat6E3M2, {3, 2, 3, 0x1F}},
      {DType::kFloat4E2M1, {2, 1, 1, 0x07}},
  };
  const auto is_it = [&](const auto& row) { return row.first == dtype; };
  return std::find_if(std::begin(kFormats), std::end(kFormats) - 1, is_it)->second;
}

std::array<double, 256> NarrowValues(DType dtype) {
  std::array<double, 256> values = {};
  for (int byte = 0; byte < 256; ++byte) values[byte] = Decoded(dtype, byte);
  return values;
}

}  // namespace frieze

#include "kernels/narrow.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <vector>

#include "core/dtypes.h"
#include "core/narrow.h"
#include "kernels/plain_loop.h"

namespace frieze::kernels {
namespace {

constexpr int kDoubleMantissaBits = 52, kDoubleBias = 1023;

Loop MinifloatLoop(const Minifloat& format, bool saturate) {
  const int dropped = kDoubleMantissaBits - format.mantissa_bits;
  const double least_normal = std::ldexp(1.0, 1 - format.bias);
  // Its last bit is worth one subnormal, so that adding to it rounds as we must.
  const double aligner = std::ldexp(least_normal, dropped);
  const int64_t rebias = int64_t{kDoubleBias - format.bias} << format.mantissa_bits;
  const int sign_bit = 1 << (format.exponent_bits + format.mantissa_bits);
  const int largest = format.largest, nan = format.nan.value_or(largest);
  const int beyond = saturate ? largest : format.infinity.value_or(nan);
  const bool has_nan = format.nan.has_value(), has_negative_zero = nan != sign_bit;
  return PlainLoop<double>([=](double x) -> uint8_t {
    const int sign = std::signbit(x) ? sign_bit : 0;
    if (std::isnan(x)) return has_nan ? nan | sign : nan;
    const double size = std::abs(x);
    const auto bits = std::bit_cast<int64_t>(size);
    const int64_t half = (int64_t{1} << (dropped - 1)) - 1 + (bits >> dropped & 1);
    const int64_t code = size < least_normal ? std::bit_cast<int64_t>(size + aligner) -
                                                   std::bit_cast<int64_t>(aligner)
                                             : ((bits + half) >> dropped) - rebias;
    return (code > largest ? beyond : code) | (code != 0 || has_negative_zero ? sign : 0);
  });
}

Loop TruncateLoop(DType to) {
  const std::array<double, 256> values = NarrowValues(to);
  const auto range = std::minmax_element(values.begin(), values.end());
  const int mask = (1 << CodeBits(to)) - 1;
  return PlainLoop<double>([mask, below = *range.first - 1, above = *range.second + 1](double x) {
    return static_cast<uint8_t>(x > below && x < above ? static_cast<int>(x) & mask : 0);
  });
}

uint8_t EncodePower(double x, Narrowing narrowing) {
  constexpr double kLeast = 0x1p-127, kLargest = 0x1p127;
  constexpr uint8_t kNan = 0xFF;
  const double size = std::clamp(std::abs(x), kLeast, kLargest);
  if (std::isnan(x) || (size != std::abs(x) && !narrowing.saturate)) return kNan;
  int exponent = 0;
  const double mantissa = 2 * std::frexp(size, &exponent);
  const bool up = narrowing.to_power == Narrowing::kUp
                      ? mantissa > 1
                      : narrowing.to_power == Narrowing::kNearest && mantissa >= 1.5;
  return exponent + 126 + (up ? 1 : 0);
}

}  // namespace

Loop TableLoop(DType from, const Loop& of_doubles, DType to) {
  const std::array<double, 256> values = NarrowValues(from);
  return DispatchByWidth(to, [&]<class T>() -> Loop {
    std::vector<T> table(values.size());
    of_doubles({{values.data()}, {1}, table.data(), std::ssize(values)});
    return [table = std::move(table)](const Stretch& s) {
      const auto* codes = static_cast<const uint8_t*>(s.in[0]);
      std::transform(codes, codes + s.count, static_cast<T*>(s.out),
                     [results = table.data()](uint8_t code) { return results[code]; });
    };
  });
}

Loop EncodeLoop(DType to, Narrowing narrowing) {
  if (IsNarrowInteger(to)) return TruncateLoop(to);
  if (to != DType::kFloat8E8M0) return MinifloatLoop(MinifloatOf(to), narrowing.saturate);
  return PlainLoop<double>([narrowing](double x) { return EncodePower(x, narrowing); });
}

}  // namespace frieze::kernels

#include "kernels/gguf.h"

#include <cmath>
#include <cstring>

#include "core/half.h"

namespace frieze::kernels {
namespace {

using Bytes = const uint8_t*;

// The numbers that 4-bit codes stand for. Those of the floats are doubled, and their scales halved.
constexpr int8_t kNonLinear[] = {-127, -104, -83, -65, -49, -35, -22, -10,
                                 1,    13,   25,  38,  53,  69,  89,  113};
constexpr int8_t kFloat4[] = {0, 1, 2, 3, 4, 6, 8, 12, 0, -1, -2, -3, -4, -6, -8, -12};

template <class T>
T Read(Bytes bytes) {
  T value;
  std::memcpy(&value, bytes, sizeof(T));
  return value;
}

float Half(Bytes bytes) {
  const auto half = Read<Float16>(bytes);
  float wide = 0;
  WidenHalves(DType::kFloat16, &half, 1, &wide);
  return wide;
}

// Code `i`. Each run of `run` bytes gives its codes' lowest fields first, and then the next ones.
int Code(Bytes bytes, int bits, int run, int i) {
  const int fields = 8 / bits;
  return bytes[i / (run * fields) * run + i % run] >> (i / run % fields * bits) & ((1 << bits) - 1);
}

int Nibble(Bytes bytes, int i) { return Code(bytes, 4, 16, i); }
int Signed(Bytes bytes, int i) { return static_cast<int8_t>(bytes[i]); }

// Four bytes of fifth bits, and then the nibbles.
int FiveBits(Bytes bytes, int i) { return Nibble(bytes + 4, i) | Code(bytes, 1, 1, i) << 4; }

// Twelve bytes hold 6-bit scales and minima for eight groups. The minima start four bytes on.
int SixBits(Bytes bytes, bool minimum, int group) {
  const Bytes own = bytes + (minimum ? 4 : 0);
  if (group < 4) return own[group] & 63;
  return Code(bytes + 8, 4, 4, group - (minimum ? 0 : 4)) | own[group - 4] >> 6 << 4;
}

// A byte is a fraction of 256, whose digits in base 3 are five codes. Runs are of 32, 16 and 4.
int Trit(Bytes bytes, int i) {
  constexpr int kPowers[] = {1, 3, 9, 27, 81};
  const int run = i < 160 ? 32 : i < 240 ? 16 : 4, start = i < 160 ? 0 : i < 240 ? 32 : 48;
  const int within = i - 5 * start;
  return bytes[start + within % run] * kPowers[within / run] % 256 * 3 / 256;
}

// Half of an unsigned float8_e4m3, whose NaN counts as 0.
float HalfOfFloat8(uint8_t code) {
  const int exponent = code >> 3 & 15, mantissa = code & 7;
  if (code == 0x7F) return 0;
  return exponent == 0 ? std::ldexp(mantissa, -10) : std::ldexp(8 + mantissa, exponent - 11);
}

// Element `i` is `element(block, d, m, i)`, where d and m are the float16s at these offsets.
template <int kScaleAt, int kMinimumAt = kScaleAt, class F>
constexpr auto Scaled(F /*element*/) {
  return +[](Bytes block, int elements, float* out) {
    const float d = Half(block + kScaleAt), m = Half(block + kMinimumAt);
    for (int i = 0; i < elements; ++i) out[i] = F()(block, d, m, i);
  };
}

// The same, as d * factor(block, i).
template <int kScaleAt, class F>
constexpr auto Times(F /*factor*/) {
  return Scaled<kScaleAt>([](Bytes b, float d, float /*m*/, int i) { return d * F()(b, i); });
}

// The same, for blocks whose scales are not float16.
template <class F>
constexpr auto Each(F /*element*/) {
  return Scaled<0>([](Bytes b, float /*d*/, float /*m*/, int i) { return F()(b, i); });
}

float Q2K(Bytes b, float d, float m, int i) {
  return d * (b[i / 16] & 15) * Code(b + 16, 2, 32, i) - m * (b[i / 16] >> 4);
}

float Q3K(Bytes b, float d, int i) {
  const int scale = (Code(b + 96, 4, 8, i / 16) | Code(b + 104, 2, 4, i / 16) << 4) - 32;
  return d * scale * ((Code(b + 32, 2, 32, i) | Code(b, 1, 32, i) << 2) - 4);
}

// Of q4_k and q5_k.
float WithSixBitScales(Bytes b, float d, float m, int i, int code) {
  return d * SixBits(b + 4, false, i / 32) * code - m * SixBits(b + 4, true, i / 32);
}

float Q6K(Bytes b, float d, int i) {
  return d * Signed(b + 192, i / 16) * ((Code(b, 4, 64, i) | Code(b + 128, 2, 32, i) << 4) - 32);
}

float Iq4Xs(Bytes b, float d, int i) {
  const int scale = (Code(b + 4, 4, 1, i / 32) | Code(b + 2, 2, 1, i / 32) << 4) - 32;
  return d * scale * kNonLinear[Nibble(b + 8, i)];
}

// clang-format off
constexpr GgufFormat kFormats[] = {
    {"q1_0", 128, 18, Times<0>([](Bytes b, int i) { return 2 * Code(b + 2, 1, 1, i) - 1; })},
    {"q2_0", 64, 18, Times<0>([](Bytes b, int i) { return Code(b + 2, 2, 1, i) - 1; })},
    {"q4_0", 32, 18, Times<0>([](Bytes b, int i) { return Nibble(b + 2, i) - 8; })},
    {"q5_0", 32, 22, Times<0>([](Bytes b, int i) { return FiveBits(b + 2, i) - 16; })},
    {"q8_0", 32, 34, Times<0>([](Bytes b, int i) { return Signed(b + 2, i); })},
    {"q8_1", 32, 36, Times<0>([](Bytes b, int i) { return Signed(b + 4, i); })},
    {"tq1_0", 256, 54, Times<52>([](Bytes b, int i) { return Trit(b, i) - 1; })},
    {"tq2_0", 256, 66, Times<64>([](Bytes b, int i) { return Code(b, 2, 32, i) - 1; })},
    {"iq4_nl", 32, 18, Times<0>([](Bytes b, int i) { return kNonLinear[Nibble(b + 2, i)]; })},
    {"q4_1", 32, 20, Scaled<0, 2>([](Bytes b, float d, float m, int i) {
       return d * Nibble(b + 4, i) + m; })},
    {"q5_1", 32, 24, Scaled<0, 2>([](Bytes b, float d, float m, int i) {
       return d * FiveBits(b + 4, i) + m; })},
    {"q2_k", 256, 84, Scaled<80, 82>([](Bytes b, float d, float m, int i) {
       return Q2K(b, d, m, i); })},
    {"q3_k", 256, 110, Scaled<108>([](Bytes b, float d, float, int i) { return Q3K(b, d, i); })},
    {"q4_k", 256, 144, Scaled<0, 2>([](Bytes b, float d, float m, int i) {
       return WithSixBitScales(b, d, m, i, Code(b + 16, 4, 32, i)); })},
    {"q5_k", 256, 176, Scaled<0, 2>([](Bytes b, float d, float m, int i) {
       const int code = Code(b + 48, 4, 32, i) | Code(b + 16, 1, 32, i) << 4;
       return WithSixBitScales(b, d, m, i, code); })},
    {"q6_k", 256, 210, Scaled<208>([](Bytes b, float d, float, int i) { return Q6K(b, d, i); })},
    {"iq4_xs", 256, 136, Scaled<0>([](Bytes b, float d, float, int i) { return Iq4Xs(b, d, i); })},
    {"q8_k", 256, 292, Each([](Bytes b, int i) { return Read<float>(b) * Signed(b + 4, i); })},
    {"mxfp4", 32, 17, Each([](Bytes b, int i) {
       return std::ldexp(1.0F, b[0] - 128) * kFloat4[Nibble(b + 1, i)]; })},
    {"nvfp4", 64, 36, Each([](Bytes b, int i) {
       return HalfOfFloat8(b[i / 16]) * kFloat4[Code(b + 4, 4, 8, i)]; })},
};
// clang-format on

}  // namespace

const GgufFormat* FindGgufFormat(std::string_view name) {
  for (const GgufFormat& format : kFormats) {
    if (format.name == name) return &format;
  }
  return nullptr;
}

}  // namespace frieze::kernels

#include "kernels/codecs.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cstdint>
#include <memory>
#include <string>

#include "core/budget.h"
#include "core/run_context.h"

namespace frieze::kernels {
namespace {

using namespace std::string_literals;
using ::testing::HasSubstr;

std::string BigEndian(size_t value, int bytes) {
  std::string text;
  while (bytes-- > 0) text += static_cast<char>(value >> 8 * bytes);
  return text;
}

std::string JpegSegment(char marker, const std::string& data) {
  return "\xff"s + marker + BigEndian(data.size() + 2, 2) + data;
}

// A grey square, in one scan of the coefficients up to `last`. Its only Huffman code is the bit 0,
// which stands for no change.
std::string Jpeg(char frame, size_t side, char last, const std::string& scan) {
  return "\xff\xd8" + JpegSegment('\xdb', '\0' + std::string(64, '\1')) +
         JpegSegment(frame, '\x08' + BigEndian(side, 2) + BigEndian(side, 2) + "\1\1\x11\0"s) +
         JpegSegment('\xc4', "\0\1"s + std::string(16, '\0')) +
         JpegSegment('\xda', "\1\1\0\0"s + last + '\0') + scan + "\xff\xd9";
}

std::string Chunk(const std::string& type, const std::string& data) {
  uint32_t crc = UINT32_MAX;
  for (const char byte : type + data) {
    crc ^= static_cast<uint8_t>(byte);
    for (int bit = 0; bit < 8; ++bit) crc = crc >> 1 ^ (crc & 1) * 0xEDB88320;
  }
  return BigEndian(data.size(), 4) + type + data + BigEndian(~crc, 4);
}

// Its data is one black pixel, whatever size it claims.
std::string Png(size_t width, size_t height, const std::string& chunks = "") {
  return "\x89PNG\r\n\x1a\n" +
         Chunk("IHDR", BigEndian(width, 4) + BigEndian(height, 4) + "\x08\0\0\0\0"s) + chunks +
         Chunk("IDAT", "\x78\x9c\x63\x60\0\0\0\2\0\1"s) + Chunk("IEND", "");
}

// Empty if it decodes.
std::string ErrorOf(const std::string& file, size_t memory_limit = SIZE_MAX / 2) {
  RunContext context;
  context.budget = std::make_shared<Budget>(memory_limit);
  const RunContext::Scope scope(&context);
  const absl::StatusOr<Picture> picture = DecodePicture(file, {});
  return std::string(picture.status().message());
}

// The pixels take 256 KiB, and their coefficients twice that.
TEST(DecodePicture, CountsTheCoefficientsOfAProgressiveJpeg) {
  const std::string file = Jpeg('\xc2', 512, 0, std::string(512, '\0'));
  EXPECT_EQ(ErrorOf(file, 800 << 10), "");
  EXPECT_THAT(ErrorOf(file, 700 << 10), HasSubstr("memory limit"));
}

// A libjpeg that lacks arithmetic coding refuses it too.
TEST(DecodePicture, MakesUpNoPixelsAfterABadArithmeticCode) {
  std::string ones;
  for (int i = 0; i < 64; ++i) ones += "\xff\0"s;
  EXPECT_THAT(ErrorOf(Jpeg('\xc9', 64, 63, ones)), HasSubstr("arithmetic"));
}

TEST(DecodePicture, NamesTheLimitThatAPngPasses) {
  EXPECT_THAT(ErrorOf(Png(1'000'001, 1)), HasSubstr("1000000 pixels a side"));
  EXPECT_THAT(ErrorOf(Png(1, 1'000'001)), HasSubstr("1000000 pixels a side"));
  EXPECT_THAT(ErrorOf(Png(INT32_MAX, INT32_MAX)), HasSubstr("268435456 pixels"));
}

TEST(DecodePicture, PassesOverTheTextsOfAPng) {
  for (const char* type : {"tEXt", "zTXt", "iTXt"}) {
    EXPECT_EQ(ErrorOf(Png(1, 1, Chunk(type, "Title\0\0text"s))), "");
  }
}

}  // namespace
}  // namespace frieze::kernels

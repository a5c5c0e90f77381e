#include "core/unicode.h"

#include <bit>
#include <cstdint>

namespace frieze {

std::string ToUtf8(std::u32string_view letters) {
  std::string text;
  for (char32_t letter : letters) {
    if (letter > 0x10FFFF || (letter >= 0xD800 && letter < 0xE000)) letter = 0xFFFD;
    const int more = (letter >= 0x80) + (letter >= 0x800) + (letter >= 0x10000);
    const char32_t lead = more == 0 ? 0 : 0xFF80 >> more;
    text += static_cast<char>(lead | letter >> 6 * more);
    for (int i = more; i-- > 0;) text += static_cast<char>(0x80 | (letter >> 6 * i & 0x3F));
  }
  return text;
}

std::optional<std::u32string> FromUtf8(std::string_view text) {
  std::u32string letters;
  for (size_t i = 0; i < text.size();) {
    const auto lead = static_cast<uint8_t>(text[i++]);
    const int length = std::countl_one(lead);
    char32_t letter = lead & 0x7F >> length;
    for (int more = length - 1; more > 0 && i < text.size(); --more) {
      letter = letter << 6 | (text[i++] & 0x3F);
    }
    letters += letter;
  }
  // Whatever was malformed, overlong or out of range does not survive the way back.
  if (ToUtf8(letters) != text) return std::nullopt;
  return letters;
}

}  // namespace frieze

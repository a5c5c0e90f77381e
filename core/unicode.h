#ifndef FRIEZE_CORE_UNICODE_H_
#define FRIEZE_CORE_UNICODE_H_

#include <optional>
#include <string>
#include <string_view>

namespace frieze {

// What is not a character becomes U+FFFD.
std::string ToUtf8(std::u32string_view letters);

// Nothing if `text` is not valid UTF-8.
std::optional<std::u32string> FromUtf8(std::string_view text);

}  // namespace frieze

#endif  // FRIEZE_CORE_UNICODE_H_

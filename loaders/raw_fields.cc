#include "loaders/raw_fields.h"

#include <algorithm>

#include "google/protobuf/io/coded_stream.h"
#include "google/protobuf/io/tokenizer.h"
#include "google/protobuf/wire_format_lite.h"

namespace frieze {
namespace {

namespace io = google::protobuf::io;
using WireFormat = google::protobuf::internal::WireFormatLite;

std::string Varint(uint64_t value) {
  uint8_t bytes[10];
  return {bytes, io::CodedOutputStream::WriteVarint64ToArray(value, bytes)};
}

// Removes and returns a word, a quoted string or one mark; or nothing, at the end.
std::string_view TakeToken(std::string_view& text) {
  constexpr std::string_view kEndsOfWords = " \t\n\v\f\r#\"'{}<>[]:,;";
  constexpr std::string_view kSpaces = kEndsOfWords.substr(0, 6);
  const auto take = [&](size_t count) {
    const std::string_view taken = text.substr(0, count);
    text.remove_prefix(taken.size());
    return taken;
  };
  take(text.find_first_not_of(kSpaces));
  while (text.starts_with('#')) {
    take(text.find('\n'));
    take(text.find_first_not_of(kSpaces));
  }
  if (!text.starts_with('"') && !text.starts_with('\'')) {
    return take(std::max<size_t>(text.find_first_of(kEndsOfWords), 1));
  }
  size_t end = 1;
  while (end < text.size() && text[end] != text[0]) end += text[end] == '\\' ? 2 : 1;
  return take(end + 1);
}

bool Opens(std::string_view token) { return token == "{" || token == "<"; }

// Removes the rest of a message whose brace is open, and returns it without the closing one.
std::string_view TakeBody(std::string_view& text) {
  const char* start = text.data();
  std::string_view token;
  for (int depth = 1; depth > 0;) {
    token = TakeToken(text);
    if (Opens(token)) ++depth;
    if (token.empty() || token == "}" || token == ">") --depth;
  }
  return {start, token.data()};
}

}  // namespace

std::vector<RawField> RawFields(std::string_view message) {
  std::vector<RawField> fields;
  while (!message.empty()) {
    io::CodedInputStream in(reinterpret_cast<const uint8_t*>(message.data()),
                            static_cast<int>(message.size()));
    const uint32_t tag = in.ReadTag();
    int size = 0;
    const bool whole = WireFormat::GetTagWireType(tag) == WireFormat::WIRETYPE_LENGTH_DELIMITED
                           ? in.ReadVarintSizeAsInt(&size) && in.Skip(size)
                           : WireFormat::SkipField(&in, tag);
    if (!whole) {
      fields.push_back({0, message});
      break;
    }
    const size_t end = in.CurrentPosition();
    fields.push_back({WireFormat::GetTagFieldNumber(tag), message.substr(0, end),
                      message.substr(end - size, size)});
    message.remove_prefix(end);
  }
  return fields;
}

std::string_view BodyOf(std::string_view message, int number) {
  std::string_view body;
  for (const RawField& field : RawFields(message)) {
    if (field.number == number) body = field.body;
  }
  return body;
}

std::string Without(std::string_view message, std::initializer_list<int> numbers) {
  std::string rest;
  for (const RawField& field : RawFields(message)) {
    if (std::count(numbers.begin(), numbers.end(), field.number) == 0) rest += field.whole;
  }
  return rest;
}

std::string VarintField(int number, int64_t value) {
  return Varint(WireFormat::MakeTag(number, WireFormat::WIRETYPE_VARINT)) + Varint(value);
}

std::string SizedField(int number, std::string_view body) {
  std::string field = Varint(WireFormat::MakeTag(number, WireFormat::WIRETYPE_LENGTH_DELIMITED));
  field += Varint(body.size());
  field += body;
  return field;
}

std::vector<TextField> TextFields(std::string_view message) {
  if (message.starts_with("\xEF\xBB\xBF")) message.remove_prefix(3);
  std::vector<TextField> fields;
  std::string_view name;  // The last word before a brace or a string is the name of its field.
  bool in_string = false;
  for (std::string_view token; !(token = TakeToken(message)).empty();) {
    const bool is_string = token[0] == '"' || token[0] == '\'';
    if (is_string) {
      if (!in_string) fields.push_back({name});  // Strings side by side are one.
      io::Tokenizer::ParseStringAppend(std::string(token), &fields.back().string);
    } else if (Opens(token)) {
      fields.push_back({name, TakeBody(message)});
    } else if (token.find_first_of("[]:,;") != 0) {
      name = token;
    }
    in_string = is_string;
  }
  return fields;
}

std::string StringOf(const std::vector<TextField>& fields, std::string_view name) {
  const auto found = std::find_if(fields.rbegin(), fields.rend(),
                                  [&](const TextField& field) { return field.name == name; });
  return found == fields.rend() ? "" : found->string;
}

}  // namespace frieze

#include "cli/spelling.h"

#include <algorithm>
#include <cmath>
#include <iomanip>
#include <sstream>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_split.h"
#include "api/tooling.h"
#include "cli/elements.h"
#include "cli/failure.h"
#include "cli/text.h"

namespace frieze::cli {
namespace {

constexpr size_t kMaxRank = 32;

std::optional<Size> ParseSize(absl::string_view text) {
  if (text == "?") return Size();
  if (int64_t number = 0; absl::SimpleAtoi(text, &number)) {
    return number >= -1 ? std::optional<Size>(number) : std::nullopt;
  }
  const bool is_identifier = !text.empty() && !absl::ascii_isdigit(text[0]) &&
                             std::all_of(text.begin(), text.end(),
                                         [](char c) { return absl::ascii_isalnum(c) || c == '_'; });
  return is_identifier ? std::optional<Size>(std::string(text)) : std::nullopt;
}

// A literal's elements, still as text.
struct Literal {
  Shape shape;
  std::vector<std::string> words;
  bool quoted = false;
};

class LiteralReader {
 public:
  explicit LiteralReader(const std::string& text) : in_(text) {}

  Literal Read() && {
    literal_.shape = ReadItem(0);
    if (Peek() != EOF) Fail("it goes on after its end");
    return std::move(literal_);
  }

 private:
  Shape ReadItem(size_t depth) {
    if (!Skip('[')) {
      ReadWord();
      return {};
    }
    if (depth == kMaxRank) Fail("its lists are nested too deeply");
    int64_t count = 0;
    Shape shape;
    for (; !Skip(']'); ++count) {
      if (count > 0 && !Skip(',')) Fail("a comma or a closing bracket is missing");
      const Shape item = ReadItem(depth + 1);
      if (count > 0 && item != shape) Fail("the items of a list differ in shape");
      shape = item;
    }
    shape.insert(shape.begin(), count);
    return shape;
  }

  void ReadWord() {
    std::string& word = literal_.words.emplace_back();
    if (const int quote = Peek(); quote == '"' || quote == '\'') {
      if (!(in_ >> std::quoted(word, static_cast<char>(quote)))) Fail("a quote is not closed");
      literal_.quoted = true;
      return;
    }
    for (int c = in_.peek(); c != EOF && c != ',' && c != ']' && !absl::ascii_isspace(c);
         c = in_.peek()) {
      word += static_cast<char>(in_.get());
    }
    if (word.empty()) Fail("an element is missing");
  }

  int Peek() { return (in_ >> std::ws).peek(); }
  bool Skip(char c) { return Peek() == c && in_.ignore(); }

  [[noreturn]] void Fail(const char* why) const {
    throw WrongCall(absl::StrFormat("cannot read the literal %s: %s", Quote(in_.str()), why));
  }

  std::istringstream in_;
  Literal literal_;
};

bool IsTruth(const std::string& word) {
  return absl::EqualsIgnoreCase(word, "true") || absl::EqualsIgnoreCase(word, "false");
}

bool IsNumber(const std::string& word) {
  double number = 0;
  return absl::SimpleAtod(word, &number);
}

// Each gives false if `word` is no value of the type.
bool Parse(const std::string& word, std::string& element) {
  element = word;
  return true;
}

bool Parse(const std::string& word, bool& element) {
  return (IsTruth(word) || word == "0" || word == "1") && absl::SimpleAtob(word, &element);
}

template <std::integral T>
bool Parse(const std::string& word, T& element) {
  // Some write a whole number as 3.0.
  const size_t point = word.find('.');
  if (point != std::string::npos && word.find_first_not_of('0', point + 1) != std::string::npos) {
    return false;
  }
  std::conditional_t<std::is_signed_v<T>, int64_t, uint64_t> wide = 0;
  if (!absl::SimpleAtoi(word.substr(0, point), &wide) || !std::in_range<T>(wide)) return false;
  element = static_cast<T>(wide);
  return true;
}

template <std::floating_point T>
bool Parse(const std::string& word, T& element) {
  double wide = 0;
  if (!absl::SimpleAtod(word, &wide)) return false;
  element = static_cast<T>(wide);
  return !std::isinf(element) || absl::StrContains(absl::AsciiStrToLower(word), "inf");
}

template <class T>
bool Parse(const std::string& word, std::complex<T>& element) {
  T real = 0;
  if (!Parse(word, real)) return false;
  element = real;
  return true;
}

DType NaturalDType(const Literal& literal) {
  const auto all = [&](auto test) {
    return !literal.quoted && std::all_of(literal.words.begin(), literal.words.end(), test);
  };
  int64_t whole = 0;
  if (literal.words.empty()) return DType::kFloat32;
  if (all(IsTruth)) return DType::kBool;
  if (all([&](const std::string& word) { return absl::SimpleAtoi(word, &whole); })) {
    return DType::kInt64;
  }
  return all(IsNumber) ? DType::kFloat32 : DType::kString;
}

[[noreturn]] void ThrowMisfit(const std::string& word, DType dtype) {
  throw Error(ErrorCode::kInvalidInput,
              absl::StrFormat("%s cannot hold %s", std::string(Name(dtype)), Quote(word)));
}

Tensor ToTensor(const Literal& literal, DType dtype) {
  Tensor wide(NativeDType(dtype), literal.shape);
  VisitElements(wide, [&]<class T>(std::span<const T>) {
    const std::span<T> elements = wide.mutable_values<T>();
    for (size_t i = 0; i < elements.size(); ++i) {
      if (!Parse(literal.words[i], elements[i])) ThrowMisfit(literal.words[i], dtype);
    }
  });
  if (wide.dtype() == dtype) return wide;

  Tensor narrow = tooling::Converted(wide, dtype);
  if (const auto i = tooling::FirstMisfit(wide, narrow)) ThrowMisfit(literal.words[*i], dtype);
  return narrow;
}

bool StartsWithMark(const std::string& text) { return text.find_first_of("[\"'") == 0; }

}  // namespace

Named<std::string> SplitName(const std::string& text) {
  const size_t equals = text.find('=');
  if (equals == std::string::npos || StartsWithMark(text)) return {.value = text};
  return {text.substr(0, equals), text.substr(equals + 1)};
}

std::vector<Size> ParseShape(const std::string& text) {
  absl::string_view list = absl::StripAsciiWhitespace(text);
  const bool bracketed = absl::StartsWith(list, "[") && absl::EndsWith(list, "]");
  if (bracketed) list = absl::StripAsciiWhitespace(list.substr(1, list.size() - 2));
  if (bracketed && list.empty()) return {};

  // An x in a lone symbol, such as max_length, is a letter; before a digit, as in Nx3, it is not.
  const std::optional<Size> lone = ParseSize(list);
  const bool crossed = !absl::StrContains(list, ',') &&
                       (!lone || std::adjacent_find(list.begin(), list.end(), [](char a, char b) {
                                   return a == 'x' && absl::ascii_isdigit(b);
                                 }) != list.end());
  std::vector<Size> shape;
  for (const absl::string_view word : absl::StrSplit(list, crossed ? 'x' : ',')) {
    std::optional<Size> size = ParseSize(absl::StripAsciiWhitespace(word));
    if (!size) {
      throw WrongCall(absl::StrFormat("the shape %s has %s, which is not a size, a symbol or ?",
                                      Quote(text), Quote(std::string(word))));
    }
    shape.push_back(*std::move(size));
  }
  return shape;
}

bool LooksLikeLiteral(const std::string& text) {
  return StartsWithMark(text) || IsTruth(text) || IsNumber(text);
}

Tensor ParseLiteral(const std::string& text, std::optional<DType> dtype) {
  if (dtype == DType::kString && !StartsWithMark(text)) {
    return Tensor::Copy<std::string>({text}, {});
  }
  const Literal literal = LiteralReader(text).Read();
  return ToTensor(literal, dtype ? *dtype : NaturalDType(literal));
}

}  // namespace frieze::cli

#include "ops/string_parts.h"

#include <re2/re2.h>

#include <algorithm>
#include <bit>
#include <memory>
#include <optional>
#include <vector>

#include "absl/strings/ascii.h"
#include "inference/binder.h"
#include "inference/solver.h"
#include "ops/indexing.h"
#include "ops/work_tables.h"

namespace frieze {
namespace {

using String = std::string;

double JoinedBytes(const Tensor& strings, const String& separator) {
  double bytes = 0;
  for (const String& text : strings.values<String>()) bytes += text.size() + separator.size();
  return bytes;
}

constexpr std::string_view kWhiteSpace = " \t\n\v\f\r";
// A bound on the bytes in a tensor of strings, which its shape does not give.
constexpr int64_t kMostBytes = int64_t{1} << 40;

template <class T>
absl::Status GiveElements(const Call& call, int output, std::vector<T> elements, Shape shape) {
  FRIEZE_ASSIGN(Tensor tensor, AllocateTensor(DTypeOf<T>(), shape));
  std::move(elements.begin(), elements.end(), MutableData<T>(tensor));
  call.Give(output, std::move(tensor));
  return absl::OkStatus();
}

template <class T>
absl::Status GiveVector(const Call& call, int output, std::vector<T> elements) {
  const int64_t size = std::ssize(elements);
  return GiveElements(call, output, std::move(elements), {size});
}

// The offset of element `index` of the part of a tensor that lies along `axes`, of which the first
// varies fastest.
int64_t OffsetAlong(const std::vector<int>& axes, Ints shape, Ints strides, int64_t index) {
  int64_t offset = 0;
  for (const int axis : axes) {
    offset += index % shape[axis] * strides[axis];
    index /= shape[axis];
  }
  return offset;
}

void SplitAtWhiteSpace(std::string_view text, int64_t most_splits, std::vector<String>& parts) {
  for (int64_t splits = 0;; ++splits) {
    text.remove_prefix(std::min(text.find_first_not_of(kWhiteSpace), text.size()));
    if (splits == most_splits) {
      parts.emplace_back(text);
      return;
    }
    if (text.empty()) return;
    text.remove_prefix(parts.emplace_back(text.substr(0, text.find_first_of(kWhiteSpace))).size());
  }
}

void SplitText(const StringSplit& op, std::string_view text, std::string_view separator,
               std::vector<String>& parts) {
  if (op.any_byte && (separator.empty() || text.empty())) {
    for (const char byte : text) parts.emplace_back(1, byte);
    return;
  }
  if (separator.empty() && op.most_splits != 0) {
    SplitAtWhiteSpace(text, op.most_splits, parts);
    return;
  }
  for (int64_t splits = 0;; ++splits) {
    size_t end = op.any_byte ? text.find_first_of(separator) : text.find(separator);
    if (splits == op.most_splits) end = String::npos;
    const std::string_view part = text.substr(0, end);
    if (!part.empty() || !op.skip_empty) parts.emplace_back(part);
    if (end == String::npos) return;
    text.remove_prefix(end + (op.any_byte ? 1 : separator.size()));
  }
}

// Reads the character at `next`, and moves past it. Of a malformed one, it takes the longest start
// that could have been right, as the Unicode standard advises.
std::optional<int32_t> ReadCharacter(std::string_view text, size_t& next) {
  const auto lead = static_cast<uint8_t>(text[next++]);
  if (lead < 0x80) return lead;
  if (lead < 0xC2 || lead > 0xF4) return std::nullopt;
  const int length = std::countl_one(lead);
  int32_t code = lead & 0x7F >> length;
  // The range of the second byte rules out overlong forms, surrogates, and codes past U+10FFFF.
  int least = lead == 0xE0 ? 0xA0 : lead == 0xF0 ? 0x90 : 0x80;
  int most = lead == 0xED ? 0x9F : lead == 0xF4 ? 0x8F : 0xBF;
  for (int i = 1; i < length; ++i, ++next, least = 0x80, most = 0xBF) {
    const int byte = next < text.size() ? static_cast<uint8_t>(text[next]) : 0;
    if (byte < least || byte > most) return std::nullopt;
    code = code << 6 | (byte & 0x3F);
  }
  return code;
}

// Negative if `text` is not UTF-8.
int64_t CountCharacters(std::string_view text) {
  int64_t count = 0;
  for (size_t next = 0; next < text.size(); ++count) {
    if (!ReadCharacter(text, next)) return -1;
  }
  return count;
}

// Output 0 has a row for each string in input 0.
void GivesRows(Solver& s, DType dtype) {
  const Fact x = s.input(0), y = s.output(0);
  s.Equal(x.dtype(), DType::kString);
  s.Equal(y.dtype(), dtype);
  s.Equal(y.rank(), x.rank() + 1);
  s.Given(x.shape(), [&](Dims dims) {
    dims.push_back(s.DataDependent(kMostBytes));
    s.Equal(y.shape(), dims);
  });
}

absl::Status GiveRows(const Call& call, std::vector<std::vector<String>> rows,
                      const String& padding) {
  int64_t width = 0;
  for (const std::vector<String>& row : rows) width = std::max<int64_t>(width, std::ssize(row));
  Shape shape = call.input_shape(0);
  shape.push_back(width);
  FRIEZE_ASSIGN(Tensor y, AllocateTensor(DType::kString, shape));
  String* next = MutableData<String>(y);
  for (std::vector<String>& row : rows) {
    next = std::fill_n(std::move(row.begin(), row.end(), next), width - std::ssize(row), padding);
  }
  call.Give(0, std::move(y));
  return absl::OkStatus();
}

// Adds the pieces of `text` that match, or else those between them, if they are long enough.
void FindPieces(const RE2& pattern, bool matching, int64_t least_characters, std::string_view text,
                std::vector<std::string_view>& pieces) {
  const auto keep = [&](std::string_view piece) {
    if (CountCharacters(piece) < least_characters) return false;
    pieces.push_back(piece);
    return true;
  };
  size_t next = 0;
  for (re2::StringPiece match; next < text.size();) {
    if (!pattern.Match({text.data(), text.size()}, next, text.size(), RE2::UNANCHORED, &match, 1)) {
      break;
    }
    const auto start = static_cast<size_t>(match.data() - text.data());
    const bool kept =
        keep(matching ? text.substr(start, match.size()) : text.substr(next, start - next));
    next = start;
    if (matching ? kept : !match.empty()) {
      next += match.size();
    } else if (next < text.size()) {
      ReadCharacter(text, next);
    }
  }
  if (!matching) keep(text.substr(next));
}

}  // namespace

void StringJoin::Rules(Solver& s) const {
  const Fact y = s.output(0);
  s.Equal(y.dtype(), DType::kString);
  int scalars = 0;
  for (int i = 0; i < s.input_count(); ++i) {
    const Fact x = s.input(i);
    s.Equal(x.dtype(), DType::kString);
    s.Given(x.rank(), [&](int rank) {
      if (rank > 0) s.Equal(y.shape(), x.shape());
      scalars += rank == 0;
    });
  }
  if (scalars == s.input_count()) s.Equal(y.rank(), 0);
}

KernelOr StringJoin::Bind(Binder& /*b*/) const {
  return Kernel::Running([*this](const Call& call) -> absl::Status {
    const int64_t count = call.output(0).size();
    double bytes = 0;
    for (int part = 0; part < call.input_count(); ++part) {
      bytes += JoinedBytes(call.input(part), separator) * count / call.input(part).size();
    }
    FRIEZE_TRY(CheckTextFits(bytes));
    for (int64_t i = 0; i < count; ++i) {
      String& joined = call.out<String>(0)[i];
      joined.clear();
      for (int part = 0; part < call.input_count(); ++part) {
        if (part > 0) joined += separator;
        joined += call.in<String>(part)[call.input(part).rank() == 0 ? 0 : i];
      }
    }
    return absl::OkStatus();
  });
}

void ReduceJoin::Rules(Solver& s) const {
  const Fact x = s.input(0), y = s.output(0);
  s.Equal(x.dtype(), DType::kString);
  s.Equal(y.dtype(), DType::kString);
  s.Given(x.shape(), s.input(1).ints(), [&](const Dims& dims, const std::vector<int64_t>& listed) {
    const auto axes = DistinctAxes(s, listed, listed.size(), std::ssize(dims));
    if (!axes) return;
    Dims kept;
    for (int axis = 0; axis < std::ssize(dims); ++axis) {
      const bool joined = std::find(axes->begin(), axes->end(), axis) != axes->end();
      if (!joined || keep_dims) kept.push_back(joined ? 1 : dims[axis]);
    }
    s.Equal(y.shape(), kept);
  });
}

KernelOr ReduceJoin::Bind(Binder& /*b*/) const {
  return Kernel{.prepare = [op = *this](Setup& setup) -> RunnerOr {
    const Shape shape = setup.input_shape(0), strides = Strides(shape);
    std::vector<int> joined, kept;
    for (const int64_t axis : setup.ReadInts(1)) joined.push_back(WrapAxis(axis, shape.size()));
    for (int axis = static_cast<int>(shape.size()); axis-- > 0;) {
      if (std::find(joined.begin(), joined.end(), axis) == joined.end()) kept.push_back(axis);
    }
    return [=](const Call& call) -> absl::Status {
      FRIEZE_TRY(CheckTextFits(JoinedBytes(call.input(0), op.separator)));
      const int64_t count = call.output(0).size(), parts = call.input(0).size() / count;
      for (int64_t i = 0; i < count; ++i) {
        const int64_t first = OffsetAlong(kept, shape, strides, i);
        String& text = call.out<String>(0)[i];
        text.clear();
        for (int64_t part = 0; part < parts; ++part) {
          if (part > 0) text += op.separator;
          text += call.in<String>(0)[first + OffsetAlong(joined, shape, strides, part)];
        }
      }
      return absl::OkStatus();
    };
  }};
}

void StringSplit::Rules(Solver& s) const {
  const Fact x = s.input(0), separator = s.input(1);
  const Fact indices = s.output(0), values = s.output(1), shape = s.output(2);
  for (const Fact& text : {x, separator, values}) s.Equal(text.dtype(), DType::kString);
  for (const Fact& numbers : {indices, shape}) s.Equal(numbers.dtype(), DType::kInt64);
  s.Equal(x.rank(), 1);
  s.Equal(separator.rank(), 0);
  const Dim count = s.DataDependent(kMostBytes);
  s.Equal(indices.shape(), Dims{count, 2});
  s.Equal(values.shape(), Dims{count});
  s.Equal(shape.shape(), Dims{2});
}

KernelOr StringSplit::Bind(Binder& /*b*/) const {
  return Kernel::Making([*this](const Call& call) -> absl::Status {
    std::vector<String> parts;
    std::vector<int64_t> indices;
    const int64_t rows = call.input(0).size();
    int64_t widest = 0;
    for (int64_t row = 0; row < rows; ++row) {
      const int64_t before = std::ssize(parts);
      SplitText(*this, call.in<String>(0)[row], *call.in<String>(1), parts);
      const int64_t width = std::ssize(parts) - before;
      for (int64_t i = 0; i < width; ++i) indices.insert(indices.end(), {row, i});
      widest = std::max(widest, width);
    }
    FRIEZE_TRY(GiveElements(call, 0, std::move(indices), {std::ssize(parts), 2}));
    FRIEZE_TRY(GiveVector(call, 1, std::move(parts)));
    return GiveVector<int64_t>(call, 2, {rows, widest});
  });
}

void SplitToRows::Rules(Solver& s) const {
  GivesRows(s, DType::kString);
  s.Equal(s.output(1).dtype(), DType::kInt64);
  s.Equal(s.output(1).shape(), s.input(0).shape());
}

KernelOr SplitToRows::Bind(Binder& /*b*/) const {
  return Kernel::Making([*this](const Call& call) -> absl::Status {
    std::vector<std::vector<String>> rows;
    std::vector<int64_t> counts;
    for (std::string_view text : call.input(0).values<String>()) {
      while (separator.empty() && !text.empty() && absl::ascii_isspace(text.back())) {
        text.remove_suffix(1);
      }
      std::vector<String>& row = rows.emplace_back();
      if (separator.empty()) {
        SplitAtWhiteSpace(text, most_splits, row);
        std::erase(row, "");
      } else {
        SplitText({.most_splits = most_splits}, text, separator, row);
      }
      counts.push_back(std::ssize(row));
    }
    FRIEZE_TRY(GiveRows(call, std::move(rows), ""));
    return GiveElements(call, 1, std::move(counts), call.input_shape(0));
  });
}

void Tokenize::Rules(Solver& s) const {
  GivesRows(s, DType::kString);
  s.Require(least_characters > 0, "needs tokens of at least 1 character, but allows ",
            least_characters);
}

KernelOr Tokenize::Bind(Binder& /*b*/) const {
  RE2::Options options(RE2::Quiet);
  options.set_longest_match(true);
  std::vector<std::shared_ptr<const RE2>> patterns;
  for (const String& pattern : token.empty() ? separators : std::vector{token}) {
    const RE2& compiled = *patterns.emplace_back(std::make_shared<const RE2>(pattern, options));
    if (compiled.ok()) continue;
    return InvalidModel("has the bad pattern ", Quoted{pattern}, ": ", compiled.error());
  }
  return Kernel::Making([*this, patterns](const Call& call) -> absl::Status {
    std::vector<std::vector<String>> rows;
    bool found_any = false;
    for (const String& text : call.input(0).values<String>()) {
      if (CountCharacters(text) < 0) {
        return InvalidInput("needs UTF-8, but string ", rows.size(), " is not");
      }
      std::vector<std::string_view> pieces = {text};
      for (const auto& pattern : patterns) {
        for (const std::string_view piece : std::exchange(pieces, {})) {
          FindPieces(*pattern, !token.empty(), least_characters, piece, pieces);
        }
      }
      found_any |= !rows.emplace_back(pieces.begin(), pieces.end()).empty();
    }
    for (size_t i = 0; marks && found_any && i < rows.size(); ++i) {
      rows[i].emplace(rows[i].begin(), "\x02");
      rows[i].emplace_back("\x03");
    }
    return GiveRows(call, std::move(rows), padding);
  });
}

void DecodeRaw::Rules(Solver& s) const {
  s.Require(dtype != DType::kString, "cannot decode bytes as strings");
  GivesRows(s, dtype);
}

KernelOr DecodeRaw::Bind(Binder& /*b*/) const {
  return Kernel::Making([*this](const Call& call) -> absl::Status {
    const std::span<const String> texts = call.input(0).values<String>();
    const size_t length = texts.empty() ? 0 : texts[0].size(), width = ElementBytes(dtype);
    if (length % width != 0) {
      return InvalidInput("needs a multiple of ", width, " bytes for ", dtype, ", but gets ",
                          length);
    }
    Shape shape = call.input_shape(0);
    shape.push_back(static_cast<int64_t>(length / width));
    FRIEZE_ASSIGN(Tensor y, AllocateTensor(dtype, shape));
    char* const begin = MutableData<char>(y);
    char* end = begin;
    for (const String& text : texts) {
      if (text.size() != length) {
        return InvalidInput("needs strings of one length, but gets ", length, " and ", text.size());
      }
      end = std::copy(text.begin(), text.end(), end);
    }
    if (dtype == DType::kBool) std::transform(begin, end, begin, [](char c) { return c != 0; });
    const size_t word = IsComplex(dtype) ? width / 2 : width;
    for (char* at = begin; !little_endian && at < end; at += word) std::reverse(at, at + word);
    call.Give(0, std::move(y));
    return absl::OkStatus();
  });
}

void DecodeUtf8::Rules(Solver& s) const {
  const Fact x = s.input(0), rows = s.output(0), codes = s.output(1), starts = s.output(2);
  s.Equal(x.dtype(), DType::kString);
  s.Equal(rows.dtype(), DType::kInt64);
  s.Equal(codes.dtype(), DType::kInt32);
  s.Equal(starts.dtype(), DType::kInt64);
  s.Equal(rows.shape(), Dims{x.size() + 1});
  const Dims count = {s.DataDependent(kMostBytes)};
  s.Equal(codes.shape(), count);
  s.Equal(starts.shape(), count);
}

KernelOr DecodeUtf8::Bind(Binder& /*b*/) const {
  return Kernel::Making([*this](const Call& call) -> absl::Status {
    std::vector<int64_t> rows = {0}, starts;
    std::vector<int32_t> codes;
    for (const String& text : call.input(0).values<String>()) {
      for (size_t next = 0; next < text.size();) {
        const auto start = static_cast<int64_t>(next);
        const std::optional<int32_t> code = ReadCharacter(text, next);
        if (!code && on_error == OnError::kFail) {
          return InvalidInput("needs UTF-8, but string ", rows.size() - 1, " is not, at byte ",
                              start);
        }
        const bool bad = !code || (controls_are_errors && *code < 0x20);
        if (bad && on_error == OnError::kSkip) continue;
        codes.push_back(bad ? replacement : *code);
        starts.push_back(start);
      }
      rows.push_back(std::ssize(codes));
    }
    FRIEZE_TRY(GiveVector(call, 0, std::move(rows)));
    FRIEZE_TRY(GiveVector(call, 1, std::move(codes)));
    return GiveVector(call, 2, std::move(starts));
  });
}

}  // namespace frieze

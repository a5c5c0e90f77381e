#include "ops/strings.h"

#include <re2/re2.h>

#include <algorithm>
#include <memory>
#include <type_traits>

#include "absl/strings/ascii.h"
#include "absl/strings/escaping.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_format.h"
#include "inference/binder.h"
#include "inference/solver.h"
#include "kernels/fingerprint.h"
#include "ops/work_tables.h"

namespace frieze {
namespace {

using String = std::string;

constexpr int64_t kWidestNumber = 4096;

void MapsStringsTo(Solver& s, DType dtype) {
  const Fact x = s.input(0), y = s.output(0);
  s.Equal(x.dtype(), DType::kString);
  s.Equal(y.dtype(), dtype);
  s.Equal(y.shape(), x.shape());
}

void TakesOneString(Solver& s, int input) {
  s.Equal(s.input(input).dtype(), DType::kString);
  s.Equal(s.input(input).rank(), 0);
}

// Sets each element of output 0 to `f` of that of input 0. `f` gives a Y, or a StatusOr of one.
template <class Y, class X = String, class F>
Runner Mapping(F f) {
  return [f](const Call& call) -> absl::Status {
    for (int64_t i = 0; i < call.input(0).size(); ++i) {
      FRIEZE_ASSIGN(call.out<Y>(0)[i], absl::StatusOr<Y>(f(call.in<X>(0)[i])));
    }
    return absl::OkStatus();
  };
}

// A message shows only the start of a long string.
Quoted Excerpt(std::string_view text) { return {text.substr(0, 60)}; }

bool StartsCharacter(char byte) { return (byte & 0xC0) != 0x80; }

int64_t Length(std::string_view text, bool utf8) {
  return utf8 ? std::count_if(text.begin(), text.end(), StartsCharacter) : std::ssize(text);
}

// The bytes that the first `count` characters take, or all if there are fewer.
size_t Span(std::string_view text, int64_t count, bool utf8) {
  if (!utf8) return std::min<size_t>(count, text.size());
  size_t end = 0;
  for (; count > 0 && end < text.size(); --count) {
    for (++end; end < text.size() && !StartsCharacter(text[end]);) ++end;
  }
  return end;
}

template <class Index>
absl::Status CutSubstrings(const Call& call, bool utf8) {
  for (int64_t i = 0; i < call.input(0).size(); ++i) {
    std::string_view text = call.in<String>(0)[i];
    const int64_t start = call.in<Index>(1)[i], size = Length(text, utf8);
    if (start < -size || start > size) {
      return InvalidInput("cannot start at ", start, " in ", Excerpt(text), ", of length ", size);
    }
    text.remove_prefix(Span(text, start < 0 ? start + size : start, utf8));
    call.out<String>(0)[i] = text.substr(0, Span(text, call.in<Index>(2)[i], utf8));
  }
  return absl::OkStatus();
}

absl::StatusOr<std::shared_ptr<const RE2>> CompilePattern(Setup& setup) {
  const String& pattern = *Data<String>(setup.Read(1));
  auto compiled = std::make_shared<const RE2>(pattern, RE2::Quiet);
  if (compiled->ok()) return compiled;
  return InvalidInput("has the bad pattern ", Excerpt(pattern), ": ", Excerpt(compiled->error()));
}

absl::StatusOr<String> FromBase64(const String& text) {
  // Abseil alone would let white space pass.
  const auto belongs = [](char c) {
    return absl::ascii_isalnum(c) || c == '-' || c == '_' || c == '=';
  };
  String bytes;
  if (std::all_of(text.begin(), text.end(), belongs) && absl::WebSafeBase64Unescape(text, &bytes)) {
    return bytes;
  }
  return InvalidInput("needs base64 in the alphabet for URLs, but gets ", Excerpt(text));
}

template <class T>
absl::StatusOr<T> Parse(const String& text) {
  T number = 0;
  if constexpr (std::is_same_v<T, float>) {
    if (absl::SimpleAtof(text, &number)) return number;
  } else if constexpr (std::is_same_v<T, double>) {
    if (absl::SimpleAtod(text, &number)) return number;
  } else {
    if (absl::SimpleAtoi(text, &number)) return number;
  }
  return InvalidInput("cannot read ", Excerpt(text), " as ", DTypeOf<T>());
}

absl::StatusOr<String> Print(const String& format, absl::FormatArg value) {
  String text;
  if (absl::FormatUntyped(&text, absl::UntypedFormatSpec(format), {value})) return text;
  return InvalidModel("has the bad format ", Quoted{format});
}

template <class T>
absl::StatusOr<String> Format(const String& format, const T& value) {
  if constexpr (std::is_same_v<T, bool>) {
    return value ? "true" : "false";
  } else if constexpr (IsComplex(DTypeOf<T>())) {
    FRIEZE_ASSIGN(const String real, Format(format, value.real()));
    FRIEZE_ASSIGN(const String imaginary, Format(format, value.imag()));
    return Cat("(", real, ",", imaginary, ")");
  } else {
    return Print(format, absl::FormatArg(value));
  }
}

}  // namespace

void ChangeCase::Rules(Solver& s) const { MapsStringsTo(s, DType::kString); }

KernelOr ChangeCase::Bind(Binder& /*b*/) const {
  return Kernel::Running(Mapping<String>([*this](const String& text) -> absl::StatusOr<String> {
    if (utf8 && !std::all_of(text.begin(), text.end(), absl::ascii_isascii)) {
      return NotSupported("gets ", Excerpt(text), ", but Frieze knows the cases only of ASCII");
    }
    return upper ? absl::AsciiStrToUpper(text) : absl::AsciiStrToLower(text);
  }));
}

void StringStrip::Rules(Solver& s) const { MapsStringsTo(s, DType::kString); }

KernelOr StringStrip::Bind(Binder& /*b*/) const {
  return Kernel::Running(
      Mapping<String>([](const String& text) { return String(absl::StripAsciiWhitespace(text)); }));
}

void StringLength::Rules(Solver& s) const { MapsStringsTo(s, DType::kInt32); }

KernelOr StringLength::Bind(Binder& /*b*/) const {
  return Kernel::Running(Mapping<int32_t>(
      [*this](const String& text) { return static_cast<int32_t>(Length(text, utf8)); }));
}

void Substring::Rules(Solver& s) const {
  const Fact x = s.input(0), starts = s.input(1), lengths = s.input(2);
  MapsStringsTo(s, DType::kString);
  s.Require(starts.dtype(), IsInteger, "integer positions");
  s.Equal(lengths.dtype(), starts.dtype());
  s.Equal(starts.shape(), x.shape());
  s.Equal(lengths.shape(), x.shape());
}

KernelOr Substring::Bind(Binder& b) const {
  return Dispatch(Types<int32_t, int64_t>(), b.input_dtype(1), [&]<class T>() -> KernelOr {
    return Kernel::Running(
        [op = *this](const Call& call) { return CutSubstrings<T>(call, op.utf8); });
  });
}

void RegexMatch::Rules(Solver& s) const {
  MapsStringsTo(s, DType::kBool);
  TakesOneString(s, 1);
}

KernelOr RegexMatch::Bind(Binder& /*b*/) const {
  return Kernel{.prepare = [](Setup& setup) -> RunnerOr {
    FRIEZE_ASSIGN(const auto pattern, CompilePattern(setup));
    return Mapping<bool>([pattern](const String& text) { return RE2::FullMatch(text, *pattern); });
  }};
}

void RegexReplace::Rules(Solver& s) const {
  MapsStringsTo(s, DType::kString);
  TakesOneString(s, 1);
  TakesOneString(s, 2);
}

KernelOr RegexReplace::Bind(Binder& /*b*/) const {
  return Kernel{.prepare = [op = *this](Setup& setup) -> RunnerOr {
    FRIEZE_ASSIGN(const auto pattern, CompilePattern(setup));
    const String rewrite = *Data<String>(setup.Read(2));
    return Mapping<String>([op, pattern, rewrite](String text) -> absl::StatusOr<String> {
      // At worst there is a match at every place, or each \0 copies the whole text.
      FRIEZE_TRY(CheckTextFits((text.size() + 1.0) * (rewrite.size() + 1.0)));
      if (op.all) {
        RE2::GlobalReplace(&text, *pattern, rewrite);
      } else {
        RE2::Replace(&text, *pattern, rewrite);
      }
      return text;
    });
  }};
}

void EncodeBase64::Rules(Solver& s) const { MapsStringsTo(s, DType::kString); }

KernelOr EncodeBase64::Bind(Binder& /*b*/) const {
  return Kernel::Running(Mapping<String>([*this](const String& bytes) {
    String text = absl::WebSafeBase64Escape(bytes);
    if (pad) text.resize(RoundUp(std::ssize(text), 4), '=');
    return text;
  }));
}

void DecodeBase64::Rules(Solver& s) const { MapsStringsTo(s, DType::kString); }

KernelOr DecodeBase64::Bind(Binder& /*b*/) const {
  return Kernel::Running(Mapping<String>(&FromBase64));
}

void HashBucket::Rules(Solver& s) const {
  MapsStringsTo(s, DType::kInt64);
  s.Require(buckets > 0, "needs at least one bucket, but has ", buckets);
}

KernelOr HashBucket::Bind(Binder& /*b*/) const {
  return Kernel::Running(Mapping<int64_t>([*this](const String& text) {
    return static_cast<int64_t>(kernels::Fingerprint(text) % buckets);
  }));
}

void MurmurHash::Rules(Solver& s) const {
  s.Equal(s.output(0).dtype(), is_signed ? DType::kInt32 : DType::kUInt32);
  s.Equal(s.output(0).shape(), s.input(0).shape());
}

KernelOr MurmurHash::Bind(Binder& b) const {
  constexpr auto kKeys = kFloats + Types<int32_t, int64_t, uint32_t, uint64_t, String>();
  return Dispatch(kKeys, b.input_dtype(0), [&]<class T>() -> KernelOr {
    return Kernel::Running(Mapping<uint32_t, T>([op = *this](const T& key) {
      if constexpr (std::is_same_v<T, String>) {
        return kernels::Murmur3(key, op.seed);
      } else {
        return kernels::Murmur3({reinterpret_cast<const char*>(&key), sizeof key}, op.seed);
      }
    }));
  });
}

void ParseNumber::Rules(Solver& s) const { MapsStringsTo(s, dtype); }

KernelOr ParseNumber::Bind(Binder& /*b*/) const {
  return Dispatch(kFloats + Types<int32_t, int64_t, uint32_t, uint64_t>(), dtype,
                  []<class T>() -> KernelOr { return Kernel::Running(Mapping<T>(&Parse<T>)); });
}

void FormatNumber::Rules(Solver& s) const {
  const Fact x = s.input(0), y = s.output(0);
  s.Equal(y.dtype(), DType::kString);
  s.Equal(y.shape(), x.shape());
  s.Require(flag.size() <= 1 && flag.find_first_not_of(" +-0#") == String::npos,
            "needs a space or one of +-0# as its fill, but has ", Quoted{flag});
  s.Require(std::max(width, precision) <= kWidestNumber, "takes a width and a precision of up to ",
            kWidestNumber, ", but has ", width, " and ", precision);
  if (precision >= 0 || notation != 'f') {
    s.Require(
        x.dtype(), [](DType t) { return IsFloat(t) || IsComplex(t); },
        "floats for a precision or a notation");
  }
}

KernelOr FormatNumber::Bind(Binder& b) const {
  const DType dtype = b.input_dtype(0);
  String format = "%" + flag;
  if (width > 0) format += Cat(width);
  if (precision >= 0) format += Cat(".", precision);
  format += IsInteger(dtype) ? 'd' : dtype == DType::kString ? 's' : notation;
  return Dispatch(kNumbers + kComplexes + Types<bool, String>(), dtype, [&]<class T>() -> KernelOr {
    return Kernel::Running(Mapping<String, T>([format](const T& x) { return Format(format, x); }));
  });
}

}  // namespace frieze

#include "tests/support/spelling.h"

#include <algorithm>
#include <array>
#include <cctype>
#include <cmath>
#include <random>
#include <sstream>
#include <stdexcept>

#include "core/dtypes.h"
#include "core/half.h"
#include "core/narrow.h"
#include "core/tensors.h"
#include "tests/support/ops.h"

namespace frieze::test {
namespace {

// In the order of DType.
constexpr auto kShortNames = std::to_array<std::string_view>(
    {"bool",   "i8",     "i16",    "i32",      "i64",    "u8",       "u16",
     "u32",    "u64",    "f16",    "bf16",     "f32",    "f64",      "c64",
     "c128",   "str",    "f8e4m3", "f8e4m3uz", "f8e5m2", "f8e5m2uz", "f8e8m0",
     "f6e2m3", "f6e3m2", "f4e2m1", "i4",       "u4",     "i2",       "u2"});

std::vector<std::string> Words(std::string text) {
  std::replace_if(
      text.begin(), text.end(), [](char c) { return c == '[' || c == ']' || c == ','; }, ' ');
  std::istringstream stream(text);
  return {std::istream_iterator<std::string>(stream), {}};
}

// The lengths of the first list at each depth.
std::vector<DeclaredSize> NestingOf(std::string_view literal) {
  const size_t rank = std::min(literal.find_first_not_of('['), literal.size());
  std::vector<DeclaredSize> shape(rank, {.value = 1});
  size_t depth = 0;
  size_t open = rank;  // Lists deeper than this have had their first instance closed.
  for (const char c : literal) {
    if (c == '[') ++depth;
    if (c == ']') open = std::min(open, --depth);
    if (c == ',' && depth <= open) ++*shape[depth - 1].value;
  }
  if (rank > 0 && literal[rank] == ']') shape.back().value = 0;
  return shape;
}

// A complex number is written as its parts with a bar between: 1|-2.
template <class T>
T ParseElement(const std::string& word) {
  if constexpr (std::is_same_v<T, std::string>) {
    return word;
  } else if constexpr (std::is_floating_point_v<T>) {
    return static_cast<T>(std::strtod(word.c_str(), nullptr));
  } else if constexpr (std::is_signed_v<T>) {
    return static_cast<T>(std::stoll(word));
  } else if constexpr (std::is_integral_v<T>) {
    return static_cast<T>(std::stoull(word));
  } else if constexpr (IsComplex(DTypeOf<T>())) {
    const size_t bar = word.find('|');
    return T(std::stod(word), bar == std::string::npos ? 0 : std::stod(word.substr(bar + 1)));
  } else {
    const auto wide = ParseElement<float>(word);
    T half = {};
    NarrowToHalves(DTypeOf<T>(), &wide, 1, &half);
    return half;
  }
}

// The number must be one that the dtype has.
uint8_t ParseCode(DType dtype, const std::string& word) {
  const auto wanted = ParseElement<double>(word);
  const std::array<double, 256> values = NarrowValues(dtype);
  const auto* found = std::find_if(values.begin(), values.end(), [&](double value) {
    if (std::isnan(wanted)) return std::isnan(value);
    return value == wanted && std::signbit(value) == std::signbit(wanted);
  });
  if (found == values.end()) throw std::invalid_argument(Cat(dtype, " has no ", word));
  return found - values.begin();
}

template <class T>
std::string SpellElement(const T& element) {
  if constexpr (IsHalf(DTypeOf<T>())) {
    float wide = 0;
    WidenHalves(DTypeOf<T>(), &element, 1, &wide);
    return Cat(wide);
  } else if constexpr (IsComplex(DTypeOf<T>())) {
    return Cat(element.real(), "|", element.imag());
  } else {
    return Cat(element);
  }
}

}  // namespace

std::string_view ShortName(DType dtype) { return kShortNames[static_cast<int>(dtype)]; }

Spelling ParseSpelling(std::string_view text) {
  Spelling spelling;
  spelling.type.kind = ValueKind::kTensor;
  const std::string_view dtype = text.substr(0, text.find_first_of("[ "));
  if (dtype != "?") {
    const auto* found = std::find(kShortNames.begin(), kShortNames.end(), dtype);
    if (found == kShortNames.end()) throw std::invalid_argument(Cat("no dtype in ", text));
    spelling.type.dtype = static_cast<DType>(found - kShortNames.begin());
  }
  text.remove_prefix(dtype.size());
  if (text.starts_with('[')) {
    std::vector<DeclaredSize>& shape = spelling.type.shape.emplace();
    for (const std::string& word : Words(std::string(text.substr(0, text.find(']'))))) {
      DeclaredSize& size = shape.emplace_back();
      if (std::isdigit(word[0])) size.value = std::stoll(word);
      if (std::isalpha(word[0])) size.symbol = word;
    }
    text.remove_prefix(text.find(']') + 1);
  }
  if (!text.empty()) {
    spelling.values = Words(std::string(text));
    if (!spelling.type.shape) spelling.type.shape = NestingOf(text.substr(1));
  }
  return spelling;
}

Tensor ParseTensor(std::string_view text) {
  const Spelling spelling = ParseSpelling(text);
  Shape shape;
  for (const DeclaredSize& size : spelling.type.shape.value()) shape.push_back(size.value.value());
  Tensor tensor(spelling.type.dtype.value(), shape);
  if (spelling.values && spelling.values->size() != tensor.size()) {
    throw std::invalid_argument(Cat("the values do not fill the shape in ", text));
  }
  if (IsNarrow(tensor.dtype())) {
    for (int64_t i = 0; spelling.values && i < tensor.size(); ++i) {
      MutableData<uint8_t>(tensor)[i] = ParseCode(tensor.dtype(), (*spelling.values)[i]);
    }
    return tensor;
  }
  OrThrow(Dispatch(kAllTypes, tensor.dtype(), [&]<class T>() {
    for (int64_t i = 0; i < tensor.size(); ++i) {
      MutableData<T>(tensor)[i] = ParseElement<T>(spelling.values ? (*spelling.values)[i] : Cat(i));
    }
    return absl::OkStatus();
  }));
  return tensor;
}

std::string Spell(const Tensor& tensor) {
  constexpr int64_t kMostShown = 100;
  std::string text = Cat(ShortName(tensor.dtype()), tensor.shape(), " [");
  const Tensor shown = IsNarrow(tensor.dtype()) ? VectorTensor(*ToDoubles(tensor)) : tensor;
  OrThrow(Dispatch(kAllTypes, shown.dtype(), [&]<class T>() {
    for (int64_t i = 0; i < std::min(tensor.size(), kMostShown); ++i) {
      text += Cat(i > 0 ? ", " : "", SpellElement(Data<T>(shown)[i]));
    }
    return absl::OkStatus();
  }));
  return text + (tensor.size() > kMostShown ? ", ...]" : "]");
}

Tensor RandomTensor(const Shape& shape, int seed) {
  Tensor tensor(DType::kFloat32, shape);
  std::mt19937 random(seed);
  for (float& x : tensor.mutable_values<float>())
    x = std::uniform_real_distribution(-1.F, 1.F)(random);
  return tensor;
}

}  // namespace frieze::test

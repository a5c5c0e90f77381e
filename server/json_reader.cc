#include "server/json_reader.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include "absl/strings/escaping.h"
#include "api/elements.h"
#include "api/tooling.h"

namespace frieze::server {
namespace {

// Holds `text` to the limits, which the parser has none of, and finds its bare words for numbers.
std::vector<std::string_view> Screen(std::string_view text, const Request& request,
                                     const Settings& settings) {
  std::vector<std::string_view> words;
  // A parsed value takes 16 bytes or more, and its text as few as 2.
  const size_t most_values = std::max<size_t>(settings.max_body / 8, 1'000'000);
  size_t values = 0;
  int depth = 0;
  for (size_t i = 0; i < text.size() && depth >= 0; ++i) {
    const char c = text[i];
    if (c == '"') {
      for (++i; i < text.size() && text[i] != '"'; ++i) i += text[i] == '\\';
    } else if (c == ',') {
      ++values;
    } else if (c == '[' || c == '{') {
      ++values;
      if (++depth > settings.max_json_depth) {
        throw Refusal(kBadRequest, "the JSON is nested more than ", settings.max_json_depth,
                      " deep (--max-json-depth)");
      }
    } else if (c == ']' || c == '}') {
      --depth;
    } else if (c == 'N' || c == 'I' || (c == '-' && text.substr(i).starts_with("-I"))) {
      for (const std::string_view word : {"NaN", "Infinity", "-Infinity"}) {
        if (!text.substr(i).starts_with(word)) continue;
        words.push_back(text.substr(i, word.size()));
        i += word.size() - 1;
        break;
      }
    }
    if (values + words.size() > most_values) {
      throw Refusal(kTooLarge, "the JSON has more than ", most_values,
                    " values; send binary tensors, or raise --max-body");
    }
  }
  constexpr size_t kBytesPerValue = 64;  // In the tree, in a nest, and in a tensor.
  request.hold((values + words.size()) * kBytesPerValue);
  return words;
}

std::string WithQuotesAround(const std::vector<std::string_view>& words, std::string_view text) {
  std::string quoted;
  const char* done = text.data();
  for (const std::string_view word : words) {
    quoted.append(done, word.data()).append("\"").append(word).append("\"");
    done = word.data() + word.size();
  }
  return quoted.append(done, text.data() + text.size());
}

std::string Describe(const Parsed& value) {
  if (value.is_structured()) return value.is_array() ? "a list" : "an object";
  return value.is_string() ? Quote(value.get_ref<const std::string&>()) : value.dump();
}

void Gather(const Parsed& value, size_t axis, const std::string& owner, Nest& nest) {
  const bool wants_list = axis < nest.shape.size();
  if (value.is_array() != wants_list || (wants_list && value.size() != nest.shape[axis])) {
    const auto list = [](int64_t size) { return absl::StrCat("a list of ", size); };
    throw Refusal(kBadRequest, owner, " is ragged: at depth ", axis, " it has ",
                  wants_list ? list(nest.shape[axis]) : "an element", ", and later ",
                  value.is_array() ? list(value.size()) : "an element");
  }
  if (!wants_list) return nest.leaves.push_back(&value);
  for (const Parsed& item : value) Gather(item, axis + 1, owner, nest);
}

void AppendFirstSizes(const Parsed* value, Shape& shape) {
  for (; value && value->is_array(); value = value->empty() ? nullptr : &value->front()) {
    shape.push_back(value->size());
  }
}

// Each of these says whether the element can hold the value.

template <std::integral T>
bool Read(const Parsed& value, T& element) {
  const auto take = [&](auto number) {
    element = static_cast<T>(number);
    return std::in_range<T>(number);
  };
  if (value.is_number_unsigned()) return take(value.get<uint64_t>());
  if (value.is_number_integer()) return take(value.get<int64_t>());
  if (!value.is_number_float()) return false;
  const double number = value.get<double>();  // JavaScript, for one, has no other kind.
  return std::abs(number) < 0x1p53 && number == std::trunc(number) &&
         take(static_cast<int64_t>(number));
}

bool Read(const Parsed& value, bool& element) {
  element = value.is_boolean() ? value.get<bool>() : value == 1;
  return value.is_boolean() || value == 0 || value == 1;
}

template <std::floating_point T>
bool Read(const Parsed& value, T& element) {
  if (value.is_number()) {
    element = static_cast<T>(value.get<double>());
    return std::isfinite(element);
  }
  constexpr T kInfinity = std::numeric_limits<T>::infinity();
  element = value == "Infinity" ? kInfinity : value == "-Infinity" ? -kInfinity : T{NAN};
  return std::isinf(element) || value == "NaN";
}

bool Read(const Parsed& value, std::string& element) {
  if (value.is_string()) element = value;
  if (!IsBase64(value)) return value.is_string();
  const auto& text = value.front().get_ref<const std::string&>();
  return absl::Base64Unescape(text, &element) || absl::WebSafeBase64Unescape(text, &element);
}

bool Read(const Parsed&, tooling::Complex auto&) { return false; }

}  // namespace

Parsed ParseObject(std::string_view text, const Request& request, const Settings& settings) {
  const std::vector<std::string_view> words = Screen(text, request, settings);
  try {
    Parsed json =
        words.empty() ? Parsed::parse(text) : Parsed::parse(WithQuotesAround(words, text));
    if (json.is_object()) return json;
    throw Refusal(kBadRequest, "the body must be a JSON object, not ", Describe(json));
  } catch (const Parsed::exception& error) {
    constexpr size_t kLongest = 300;  // It quotes the token at fault, however long.
    const std::string what = error.what();
    throw Refusal(kBadRequest, "the body is not JSON:", what.substr(what.find(' '), kLongest));
  }
}

const Parsed* OptionalMember(const Parsed& object, const char* key, Parsed::value_t type,
                             const std::string& owner) {
  if (!object.is_object()) {
    throw Refusal(kBadRequest, owner, " must be an object, not ", Describe(object));
  }
  const auto found = object.find(key);
  if (found == object.end() || found->is_null()) return nullptr;
  if (found->type() == type) return &*found;
  throw Refusal(kBadRequest, Quote(key), " of ", owner, " must be a JSON ",
                Parsed(type).type_name(),
                type == Parsed::value_t::number_unsigned ? ", whole and from 0 up" : "", ", not ",
                Describe(*found));
}

const Parsed& Member(const Parsed& object, const char* key, Parsed::value_t type,
                     const std::string& owner) {
  const Parsed* member = OptionalMember(object, key, type, owner);
  if (member == nullptr) throw Refusal(kBadRequest, owner, " has no ", Quote(key));
  return *member;
}

bool IsBase64(const Parsed& value) {
  return value.is_object() && value.size() == 1 && value.contains("b64") &&
         value.front().is_string();
}

Nest Flatten(const Parsed& value, const std::string& owner) {
  Nest nest;
  AppendFirstSizes(&value, nest.shape);
  Gather(value, 0, owner, nest);
  return nest;
}

Nest Flatten(const std::vector<const Parsed*>& rows, const std::string& owner) {
  Nest nest = {.shape = {std::ssize(rows)}};
  if (!rows.empty()) AppendFirstSizes(rows[0], nest.shape);
  for (const Parsed* row : rows) Gather(*row, 1, owner, nest);
  return nest;
}

Tensor ToTensor(const Nest& nest, DType dtype, const std::string& owner) {
  const auto misfit = [&](size_t i) {
    return Refusal(kBadRequest, "element ", i, " of ", owner, " is ", Describe(*nest.leaves[i]),
                   ", which ", std::string(Name(dtype)), " cannot hold");
  };
  Tensor tensor(tooling::NativeDType(dtype), nest.shape);
  tooling::VisitElements(tensor, [&]<class T>(std::span<const T>) {
    const std::span<T> elements = tensor.mutable_values<T>();
    for (size_t i = 0; i < elements.size(); ++i) {
      if (!Read(*nest.leaves[i], elements[i])) throw misfit(i);
    }
  });
  if (tensor.dtype() == dtype) return tensor;
  Tensor narrow = tooling::Converted(tensor, dtype);
  if (const auto i = tooling::FirstMisfit(tensor, narrow)) throw misfit(*i);
  return narrow;
}

}  // namespace frieze::server

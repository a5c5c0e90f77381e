#include "server/json_writer.h"

#include <algorithm>
#include <charconv>
#include <cmath>

#include "absl/strings/escaping.h"
#include "api/elements.h"
#include "api/report_json.h"
#include "server/message.h"

namespace frieze::server {
namespace {

// A tensor with no elements may have any number of empty rows, and they cost it nothing.
constexpr double kMostEmptyLists = 1e8;

template <class T>
void Append(const T& element, Base64 /*base64*/, std::string& out) {
  if constexpr (std::is_same_v<T, bool>) {
    out += element ? "true" : "false";
  } else if constexpr (std::is_arithmetic_v<T>) {
    if (std::isfinite(element)) {
      char digits[32];
      char* end = std::to_chars(std::begin(digits), std::end(digits), element).ptr;
      out.append(digits, end);
      const auto marks_a_float = [](char c) { return c == '.' || c == 'e'; };
      if (std::floating_point<T> && std::none_of(digits, end, marks_a_float)) out += ".0";
    } else {
      out += std::isnan(element) ? "NaN" : element > 0 ? "Infinity" : "-Infinity";
    }
  }
}

void Append(const std::string& element, Base64 base64, std::string& out) {
  try {
    if (base64 != Base64::kAlways) return void(out += tooling::Json(element).dump());
  } catch (const tooling::Json::type_error&) {
    if (base64 == Base64::kNever) {
      throw Refusal(kBadRequest, "an output has bytes that are not UTF-8; ask for binary data");
    }
  }
  absl::StrAppend(&out, R"({"b64":")", absl::Base64Escape(element), "\"}");
}

template <class T>
void AppendLists(const T*& next, std::span<const int64_t> sizes, Base64 base64, std::string& out) {
  if (sizes.empty()) return Append(*next++, base64, out);
  out += '[';
  for (int64_t i = 0; i < sizes[0]; ++i) {
    if (i > 0) out += ',';
    AppendLists(next, sizes.subspan(1), base64, out);
  }
  out += ']';
}

}  // namespace

void AppendNested(const Tensor& tensor, std::span<const int64_t> sizes, int64_t first,
                  Base64 base64, std::string& out) {
  double lists = 1;
  for (const int64_t size : tensor.shape()) {
    if (size == 0 && lists > kMostEmptyLists && sizes.size() + 1 >= tensor.shape().size()) {
      throw Refusal(kTooLarge, "an output has too many empty rows to be written as JSON");
    }
    lists *= size;
  }
  tooling::VisitElements(tensor, [&](auto elements) {
    const auto* next = elements.data() + first;
    AppendLists(next, sizes, base64, out);
  });
}

}  // namespace frieze::server

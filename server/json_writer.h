// Tensors as JSON text. It is written directly, since a tree of values would cost more than a small
// model's run, and would have neither NaN nor the short spellings of float32.

#ifndef FRIEZE_SERVER_JSON_WRITER_H_
#define FRIEZE_SERVER_JSON_WRITER_H_

#include <cstdint>
#include <span>
#include <string>

#include "frieze/tensor.h"

namespace frieze::server {

// When a string is written as {"b64": "..."}. With kNever, one that is not UTF-8 throws Refusal.
enum class Base64 { kNever, kIfNotText, kAlways };

// Appends nested lists of these sizes, filled with the elements from `first` on. The dtype must be
// native, as api/elements.h has it.
void AppendNested(const Tensor& tensor, std::span<const int64_t> sizes, int64_t first,
                  Base64 base64, std::string& out);

}  // namespace frieze::server

#endif  // FRIEZE_SERVER_JSON_WRITER_H_

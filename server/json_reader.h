// A request's JSON, and the tensors in it. Whatever is wrong with it throws Refusal.

#ifndef FRIEZE_SERVER_JSON_READER_H_
#define FRIEZE_SERVER_JSON_READER_H_

#include <nlohmann/json.hpp>
#include <string>
#include <string_view>
#include <vector>

#include "frieze/tensor.h"
#include "server/message.h"
#include "server/settings.h"

namespace frieze::server {

// Unlike the ordered kind, it takes no quadratic time over an object with many keys.
using Parsed = nlohmann::json;

// An object. The bare NaN, Infinity and -Infinity that Python writes become strings.
Parsed ParseObject(std::string_view text, const Request& request, const Settings& settings);

// Null if `object` lacks it, or has null for it. `owner` names the object in a message.
const Parsed* OptionalMember(const Parsed& object, const char* key, Parsed::value_t type,
                             const std::string& owner);
const Parsed& Member(const Parsed& object, const char* key, Parsed::value_t type,
                     const std::string& owner);

// Whether it is {"b64": "..."}, which stands for a string of any bytes.
bool IsBase64(const Parsed& value);

// The elements of nested lists, in order.
struct Nest {
  Shape shape;
  std::vector<const Parsed*> leaves;
};
Nest Flatten(const Parsed& value, const std::string& owner);
// As if `rows` were the items of a list.
Nest Flatten(const std::vector<const Parsed*>& rows, const std::string& owner);

// `nest.shape` must hold as many elements as there are leaves.
Tensor ToTensor(const Nest& nest, DType dtype, const std::string& owner);

}  // namespace frieze::server

#endif  // FRIEZE_SERVER_JSON_READER_H_

// Entries for the user's own ops, which serve both formats and come before Frieze's.

#ifndef FRIEZE_LOADERS_CUSTOM_H_
#define FRIEZE_LOADERS_CUSTOM_H_

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/op.h"
#include "loaders/attribute.h"

namespace frieze {

class NodeReaderBase;

// Only the op knows what it wants of an attribute, so it gets every reading that there is.
struct CustomAttribute {
  Attribute plain;
  std::optional<DType> dtype = {};
  std::optional<Tensor> tensor = {};
};
using CustomAttributes = std::map<std::string, CustomAttribute, std::less<>>;

struct CustomEntry {
  std::string domain;
  std::string op_type;
  std::vector<std::string> outputs;  // May be empty.
  std::function<Op(CustomAttributes)> make;

  // `usual_outputs` is how many the node has unless the entry names them.
  absl::Status Load(NodeReaderBase& node, CustomAttributes attributes, int usual_outputs) const;
};
using CustomEntries = std::vector<CustomEntry>;

// The last that fits, or null. Given no domain, any fits.
const CustomEntry* FindCustom(const CustomEntries& entries, std::string_view op_type,
                              std::optional<std::string_view> domain = {});

}  // namespace frieze

#endif  // FRIEZE_LOADERS_CUSTOM_H_

#ifndef FRIEZE_LOADERS_TENSORFLOW_ATTRIBUTES_H_
#define FRIEZE_LOADERS_TENSORFLOW_ATTRIBUTES_H_

#include <memory>

#include "loaders/custom.h"
#include "loaders/file.h"

namespace frieze::tensorflow {

class AttrValue;
class NodeDef;

Attribute DecodeAttribute(const AttrValue& value);

// `file` is the one that the node was parsed from.
absl::StatusOr<CustomAttributes> AllAttributes(const NodeDef& node,
                                               const std::shared_ptr<const File>& file);

}  // namespace frieze::tensorflow

#endif  // FRIEZE_LOADERS_TENSORFLOW_ATTRIBUTES_H_

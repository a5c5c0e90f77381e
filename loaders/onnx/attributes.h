#ifndef FRIEZE_LOADERS_ONNX_ATTRIBUTES_H_
#define FRIEZE_LOADERS_ONNX_ATTRIBUTES_H_

#include <memory>

#include "core/weight.h"
#include "loaders/custom.h"
#include "loaders/file.h"

namespace frieze::onnx {

class AttributeProto;
class NodeProto;

// A TypeProto reads as the name of its kind, such as "tensor".
Attribute DecodeAttribute(const AttributeProto& attribute);

// `file` is the one that the proto was parsed from.
absl::StatusOr<Weight> DecodeWeight(const AttributeProto& attribute,
                                    const std::shared_ptr<const File>& file);
absl::StatusOr<CustomAttributes> AllAttributes(const NodeProto& node,
                                               const std::shared_ptr<const File>& file);

}  // namespace frieze::onnx

#endif  // FRIEZE_LOADERS_ONNX_ATTRIBUTES_H_

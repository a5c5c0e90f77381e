#include "loaders/onnx/node_reader.h"

#include <utility>

#include "core/graph.h"
#include "frieze/onnx.pb.h"
#include "loaders/onnx/attributes.h"
#include "loaders/onnx/tensor_proto.h"

namespace frieze::onnx {
namespace {

using Kind = AttributeKind;

const AttributeProto* FindAttribute(const NodeProto& node, std::string_view name) {
  for (const AttributeProto& attribute : node.attribute()) {
    if (attribute.name() == name) return &attribute;
  }
  return nullptr;
}

}  // namespace

NodeReader::NodeReader(NodeSite site, const NodeProto& node, int opset,
                       std::shared_ptr<const File> file, Scope scope)
    : NodeReaderBase(std::move(site)),
      node_(node),
      opset_(opset),
      file_(std::move(file)),
      scope_(std::move(scope)) {}

absl::StatusOr<Graph> NodeReader::GraphOf(std::string_view name) const {
  const AttributeProto* found = FindAttribute(node_, name);
  if (found == nullptr || !found->has_g()) return Invalid("lacks the graph ", Quoted{name});
  return scope_.import(found->g());
}

Attribute NodeReader::Find(std::string_view name) const {
  const AttributeProto* found = FindAttribute(node_, name);
  return found == nullptr ? Attribute() : DecodeAttribute(*found);
}

absl::StatusOr<DType> NodeReader::ReadType(std::string_view name) {
  if (const AttributeProto* found = FindAttribute(node_, name); found && found->has_tp()) {
    const TypeProto& type = found->tp();
    const TypeProto& item = type.has_sequence_type() ? type.sequence_type().elem_type() : type;
    if (!item.has_tensor_type()) return Lacks("a type other than tensors or a sequence of them");
    return DecodeType(item.tensor_type().elem_type());
  }
  if (Find(name).kind != Kind::kString) return DecodeType(Int(name));
  TensorProto::DataType type = TensorProto::UNDEFINED;
  if (TensorProto::DataType_Parse(String(name), &type)) return DecodeType(type);
  return Invalid("attribute ", Quoted{name}, " is ", Quoted{String(name)}, ", which is no dtype");
}

absl::StatusOr<Weight> NodeReader::ReadWeight(std::string_view name) const {
  return DecodeWeight(*FindAttribute(node_, name), file_);
}

}  // namespace frieze::onnx

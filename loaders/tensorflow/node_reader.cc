#include "loaders/tensorflow/node_reader.h"

#include <utility>

#include "loaders/tensorflow/attributes.h"
#include "loaders/tensorflow/node_def.h"
#include "loaders/tensorflow/tensor_proto.h"

namespace frieze::tensorflow {
namespace {

using Kind = AttributeKind;

}  // namespace

NodeReader::NodeReader(NodeSite site, const NodeDef& node, std::shared_ptr<const File> file)
    : NodeReaderBase(std::move(site)), node_(node), file_(std::move(file)) {}

Edges NodeReader::FirstInputs(int count) {
  Edges first;
  for (int i = 0; i < count; ++i) first.push_back(input(i));
  return first;
}

Attribute NodeReader::Find(std::string_view name) const {
  const AttrValue* value = FindAttribute(node_, name);
  return value == nullptr ? Attribute() : DecodeAttribute(*value);
}

std::optional<std::vector<int64_t>> NodeReader::ShapeOf(std::string_view name) {
  if (Get(name, Kind::kShape).kind != Kind::kShape) return std::nullopt;
  const TensorShapeProto& shape = FindAttribute(node_, name)->shape();
  if (shape.unknown_rank()) return std::nullopt;
  return SizesOf(shape);
}

absl::StatusOr<DType> NodeReader::ReadType(std::string_view name) {
  const Attribute type = Get(name, Kind::kType);
  return DecodeType(type.ints.empty() ? int64_t{DT_INVALID} : type.ints[0]);
}

absl::StatusOr<Weight> NodeReader::ReadWeight(std::string_view name) const {
  return DecodeTensor(FindAttribute(node_, name)->tensor(), file_);
}

}  // namespace frieze::tensorflow

#include "loaders/onnx/attributes.h"

#include "frieze/onnx.pb.h"
#include "frieze/value.h"
#include "loaders/onnx/tensor_proto.h"

namespace frieze::onnx {
namespace {

using Kind = AttributeKind;
using A = AttributeProto;

// The first version of the format did not state the type.
A::AttributeType TypeOf(const AttributeProto& attribute) {
  if (attribute.type() != A::UNDEFINED) return attribute.type();
  if (attribute.has_i()) return A::INT;
  if (attribute.has_f()) return A::FLOAT;
  if (attribute.has_s()) return A::STRING;
  if (attribute.has_t()) return A::TENSOR;
  if (!attribute.ints().empty()) return A::INTS;
  if (!attribute.floats().empty()) return A::FLOATS;
  if (!attribute.strings().empty()) return A::STRINGS;
  return A::UNDEFINED;
}

template <class Field>
auto ToVector(const Field& field) {
  return std::vector<typename Field::value_type>(field.begin(), field.end());
}

}  // namespace

Attribute DecodeAttribute(const AttributeProto& attribute) {
  switch (TypeOf(attribute)) {
    case A::INT:
      return {.kind = Kind::kInt, .ints = {attribute.i()}};
    case A::FLOAT:
      return {.kind = Kind::kFloat, .floats = {attribute.f()}};
    case A::STRING:
      return {.kind = Kind::kString, .strings = {attribute.s()}};
    case A::INTS:
      return {.kind = Kind::kInt, .is_list = true, .ints = ToVector(attribute.ints())};
    case A::FLOATS:
      return {.kind = Kind::kFloat, .is_list = true, .floats = ToVector(attribute.floats())};
    case A::STRINGS:
      return {.kind = Kind::kString, .is_list = true, .strings = ToVector(attribute.strings())};
    case A::TENSOR:
    case A::SPARSE_TENSOR:
      return {.kind = Kind::kTensor};
    case A::TYPE_PROTO: {
      const ValueKind kind = attribute.tp().has_tensor_type()     ? ValueKind::kTensor
                             : attribute.tp().has_sequence_type() ? ValueKind::kSequence
                                                                  : ValueKind::kMap;
      return {.kind = Kind::kString, .strings = {std::string(Name(kind))}};
    }
    case A::UNDEFINED:
      return {.kind = Kind::kEmpty, .is_list = true};
    default:
      return {.kind = Kind::kOther};
  }
}

absl::StatusOr<Weight> DecodeWeight(const AttributeProto& attribute,
                                    const std::shared_ptr<const File>& file) {
  return attribute.has_sparse_tensor() ? DecodeTensor(attribute.sparse_tensor(), file)
                                       : DecodeTensor(attribute.t(), file);
}

absl::StatusOr<CustomAttributes> AllAttributes(const NodeProto& node,
                                               const std::shared_ptr<const File>& file) {
  CustomAttributes all;
  for (const AttributeProto& attribute : node.attribute()) {
    CustomAttribute read = {DecodeAttribute(attribute)};
    if (TypeOf(attribute) == A::INT) {
      if (const absl::StatusOr<DType> dtype = DecodeType(attribute.i()); dtype.ok()) {
        read.dtype = *dtype;
      }
    } else if (read.plain.kind == Kind::kTensor) {
      FRIEZE_ASSIGN(const Weight weight, DecodeWeight(attribute, file));
      FRIEZE_ASSIGN(read.tensor, weight.Load());
    }
    all.emplace(attribute.name(), std::move(read));
  }
  return all;
}

}  // namespace frieze::onnx

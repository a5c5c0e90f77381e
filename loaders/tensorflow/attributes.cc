#include "loaders/tensorflow/attributes.h"

#include "frieze/tensorflow.pb.h"
#include "loaders/tensorflow/tensor_proto.h"

namespace frieze::tensorflow {
namespace {

using Kind = AttributeKind;

Attribute FromList(const AttrValue::ListValue& list) {
  Attribute attribute = {.kind = Kind::kEmpty, .is_list = true};
  if (!list.i().empty()) {
    attribute.kind = Kind::kInt;
    attribute.ints.assign(list.i().begin(), list.i().end());
  } else if (!list.f().empty()) {
    attribute.kind = Kind::kFloat;
    attribute.floats.assign(list.f().begin(), list.f().end());
  } else if (!list.s().empty()) {
    attribute.kind = Kind::kString;
    attribute.strings.assign(list.s().begin(), list.s().end());
  } else if (list.ByteSizeLong() > 0) {
    attribute.kind = Kind::kOther;
  }
  return attribute;
}

}  // namespace

Attribute DecodeAttribute(const AttrValue& value) {
  switch (value.value_case()) {
    case AttrValue::kB:
      return {.kind = Kind::kBool, .ints = {value.b()}};
    case AttrValue::kI:
      return {.kind = Kind::kInt, .ints = {value.i()}};
    case AttrValue::kF:
      return {.kind = Kind::kFloat, .floats = {value.f()}};
    case AttrValue::kS:
      return {.kind = Kind::kString, .strings = {value.s()}};
    case AttrValue::kType:
      return {.kind = Kind::kType, .ints = {value.type()}};
    case AttrValue::kShape:
      return {.kind = Kind::kShape};
    case AttrValue::kTensor:
      return {.kind = Kind::kTensor};
    case AttrValue::kList:
    case AttrValue::VALUE_NOT_SET:  // How early versions wrote an empty list.
      return FromList(value.list());
    default:
      return {.kind = Kind::kOther};
  }
}

absl::StatusOr<CustomAttributes> AllAttributes(const NodeDef& node,
                                               const std::shared_ptr<const File>& file) {
  CustomAttributes all;
  for (const NamedAttrValue& attribute : node.attr()) {
    const AttrValue& value = attribute.value();
    CustomAttribute& read = all[attribute.key()] = {DecodeAttribute(value)};
    if (read.plain.kind == Kind::kType) {
      if (const absl::StatusOr<DType> dtype = DecodeType(value.type()); dtype.ok()) {
        read.dtype = *dtype;
      }
    } else if (read.plain.kind == Kind::kShape && !value.shape().unknown_rank()) {
      read.plain = {.kind = Kind::kInt, .is_list = true, .ints = SizesOf(value.shape())};
    } else if (read.plain.kind == Kind::kTensor) {
      FRIEZE_ASSIGN(const Weight weight, DecodeTensor(value.tensor(), file));
      FRIEZE_ASSIGN(read.tensor, weight.Load());
    }
  }
  return all;
}

}  // namespace frieze::tensorflow

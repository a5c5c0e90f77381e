#include "frieze/value.h"

#include <array>

#include "core/tensors.h"

namespace frieze {

std::string_view Name(ValueKind kind) {
  constexpr std::array kNames = {"tensor", "sequence", "map", "optional"};
  return kNames[static_cast<int>(kind)];
}

Value::Value(ValueKind kind, std::vector<Value> items)
    : kind_(kind), items_(std::make_shared<std::vector<Value>>(std::move(items))) {}

Value Value::Sequence(std::vector<Value> items) { return {ValueKind::kSequence, std::move(items)}; }

Value Value::Map(Tensor keys, Tensor values) {
  if (keys.rank() != 1 || keys.shape() != values.shape()) {
    OrThrow(InvalidInput("a map needs two vectors of one length, but its keys have shape ",
                         keys.shape(), " and its values ", values.shape()));
  }
  std::vector<Value> items;  // A braced list would copy them.
  items.reserve(2);
  items.emplace_back(std::move(keys));
  items.emplace_back(std::move(values));
  return {ValueKind::kMap, std::move(items)};
}

Value Value::Optional(Value item) { return {ValueKind::kOptional, {std::move(item)}}; }

Value Value::None() { return {ValueKind::kOptional, {}}; }

std::span<const Value> Value::items() const& {
  if (!items_) ThrowWrongKind("sequence, map or optional");
  return *items_;
}

void Value::ThrowWrongKind(std::string_view wanted) const {
  throw Error(ErrorCode::kInvalidInput, Cat("the value's kind is ", Name(kind_), ", not ", wanted));
}

std::vector<Value>& ValueAccess::mutable_items(Value& value) {
  if (value.items_.use_count() > 1) {
    value.items_ = std::make_shared<std::vector<Value>>(*value.items_);
  }
  return *value.items_;
}

absl::StatusOr<Value> Owned(Value value) {
  if (value.kind() == ValueKind::kTensor) {
    Tensor& tensor = ValueAccess::tensor(value);
    FRIEZE_ASSIGN(tensor, Owned(std::move(tensor)));
    return value;
  }
  for (Value& item : ValueAccess::mutable_items(value)) {
    FRIEZE_ASSIGN(item, Owned(std::move(item)));
  }
  return value;
}

}  // namespace frieze

#ifndef FRIEZE_VALUE_H_
#define FRIEZE_VALUE_H_

#include <cstdint>
#include <memory>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

#include "frieze/tensor.h"

namespace frieze {

enum class ValueKind : uint8_t { kTensor, kSequence, kMap, kOptional };

// "tensor", "sequence", "map" or "optional".
FRIEZE_API std::string_view Name(ValueKind kind);

// What a model takes and gives: most often a tensor. Copies are cheap, and share their contents.
// An accessor throws if the value is of another kind.
class Value {
 public:
  Value() = default;
  Value(Tensor tensor) : tensor_(std::move(tensor)) {}  // NOLINT(google-explicit-constructor)

  FRIEZE_API static Value Sequence(std::vector<Value> items);
  // `keys` and `values` are vectors of one length.
  FRIEZE_API static Value Map(Tensor keys, Tensor values);
  FRIEZE_API static Value Optional(Value item);
  FRIEZE_API static Value None();  // An optional that holds nothing.

  ValueKind kind() const { return kind_; }

  const Tensor& tensor() const& {
    if (kind_ != ValueKind::kTensor) ThrowWrongKind("tensor");
    return tensor_;
  }
  Tensor tensor() const&& { return tensor(); }

  // The items of a sequence; an optional's one item or none; or a map's keys and its values.
  FRIEZE_API std::span<const Value> items() const&;
  std::span<const Value> items() const&& = delete;

  // Short for tensor().values<T>().
  template <class T>
  std::span<const T> values() const& {
    return tensor().values<T>();
  }
  template <class T>
  std::span<const T> values() const&& = delete;

 private:
  friend struct ValueAccess;

  Value(ValueKind kind, std::vector<Value> items);
  [[noreturn]] FRIEZE_API void ThrowWrongKind(std::string_view wanted) const;

  ValueKind kind_ = ValueKind::kTensor;
  Tensor tensor_;
  std::shared_ptr<std::vector<Value>> items_;
};

}  // namespace frieze

#endif  // FRIEZE_VALUE_H_

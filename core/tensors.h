// What the library may do with a Tensor beyond its public face. Only the makers of small tensors
// throw.

#ifndef FRIEZE_CORE_TENSORS_H_
#define FRIEZE_CORE_TENSORS_H_

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "core/shapes.h"
#include "core/status.h"
#include "frieze/tensor.h"
#include "frieze/value.h"

namespace frieze {

// For the runtime, which points the same Tensor at new memory from run to run.
struct TensorAccess {
  // `shape` has passed CheckedSize.
  static void Describe(Tensor& tensor, DType dtype, Ints shape) {
    tensor.dtype_ = dtype;
    tensor.shape_.assign(shape.begin(), shape.end());
    tensor.size_ = Product(shape);
  }
  static void Point(Tensor& tensor, const void* data, std::shared_ptr<void> owner = nullptr) {
    tensor.data_ = const_cast<void*>(data);
    tensor.owner_ = std::move(owner);
  }
  static const std::shared_ptr<void>& owner(const Tensor& tensor) { return tensor.owner_; }
};

struct ValueAccess {
  static Tensor& tensor(Value& value) { return value.tensor_; }
  static const Tensor& tensor(const Value& value) { return value.tensor_; }

  // The items, to be changed: in place if `value` is their only owner, or else in a copy.
  static std::vector<Value>& mutable_items(Value& value);
  // Leaves a value that is only good for being assigned to.
  static void DropItems(Value& value) { value.items_ = nullptr; }
};

// The elements, unchecked. Only a tensor's maker writes to it.
template <class T>
const T* Data(const Tensor& tensor) {
  return static_cast<const T*>(tensor.data());
}
template <class T = void>
T* MutableData(Tensor& tensor) {
  return static_cast<T*>(const_cast<void*>(tensor.data()));
}

// A tensor that owns its elements. Numbers are left uninitialised.
absl::StatusOr<Tensor> AllocateTensor(DType dtype, Ints shape);

// Gives `tensor` new, uninitialised elements of its own, keeping its dtype and shape.
absl::Status Reallocate(Tensor& tensor);

// Copies `count` elements, which may be strings.
void CopyElements(DType dtype, const void* from, int64_t count, void* to);

absl::StatusOr<Tensor> CloneTensor(const Tensor& tensor);

// The same value in a form that outlives whatever it borrows: views are copied, the rest shared.
absl::StatusOr<Tensor> Owned(Tensor tensor);
absl::StatusOr<Value> Owned(Value value);

// The same elements under another shape of the same size.
Tensor Reshaped(Tensor tensor, Ints shape);

// Small tensors for attributes and tests.
template <class T>
Tensor ScalarTensor(const T& value) {
  return Tensor::View(std::span<const T>(&value, 1), {}).Clone();
}
template <class T>
Tensor VectorTensor(const std::vector<T>& values) {
  return Tensor::View(values, {static_cast<int64_t>(values.size())}).Clone();
}
// Of an integer or bool dtype; the values wrap to fit it.
Tensor IntegerTensor(DType dtype, Ints values, Ints shape);

// The elements of an integer or bool tensor, or of any real one. Both fail on other dtypes.
absl::StatusOr<std::vector<int64_t>> ToInts(const Tensor& tensor);
absl::StatusOr<std::vector<double>> ToDoubles(const Tensor& tensor);

}  // namespace frieze

#endif  // FRIEZE_CORE_TENSORS_H_

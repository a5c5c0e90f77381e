#ifndef FRIEZE_TENSOR_H_
#define FRIEZE_TENSOR_H_

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <iterator>
#include <memory>
#include <span>
#include <type_traits>
#include <utility>
#include <vector>

#include "frieze/dtype.h"

namespace frieze {

using Shape = std::vector<int64_t>;

template <class T, int64_t... kSizes>
class TypedTensor;  // In frieze/typed.h.

// A dense, row-major array. Copies of a Tensor share its elements; `Clone` copies them.
class Tensor {
 public:
  // float32[0].
  Tensor() = default;

  // A tensor of zeros, or of empty strings.
  FRIEZE_API Tensor(DType dtype, Shape shape);

  // Copies `elements`, of which there must be as many as `shape` holds.
  template <class T>
  static Tensor Copy(std::initializer_list<T> elements, Shape shape) {
    return View(elements, std::move(shape)).Clone();
  }

  // Borrows `elements`, a vector, array or span, which must outlive every use of the result.
  // Frieze never writes to them.
  template <class Elements>
  static Tensor View(const Elements& elements, Shape shape) {
    using T = std::remove_cvref_t<decltype(*std::data(elements))>;
    return View(DTypeOf<T>(), std::data(elements), std::size(elements), std::move(shape));
  }
  template <class T>
  static Tensor View(std::vector<T>&& temporary, Shape shape) = delete;
  FRIEZE_API static Tensor View(DType dtype, const void* elements, size_t count, Shape shape);

  DType dtype() const { return dtype_; }
  const Shape& shape() const { return shape_; }
  int rank() const { return static_cast<int>(shape_.size()); }
  int64_t size() const { return size_; }  // The number of elements.
  size_t byte_size() const { return (size_ * BitWidth(dtype_) + 7) / 8; }
  const void* data() const { return data_; }

  // The elements. Throws unless T is the tensor's element type.
  template <class T>
  std::span<const T> values() const& {
    CheckDType(DTypeOf<T>());
    return {static_cast<const T*>(data_), static_cast<size_t>(size_)};
  }
  template <class T>
  std::span<const T> values() const&& = delete;  // The span would outlive the elements.

  // The same, for writing. Throws on a view.
  template <class T>
  std::span<T> mutable_values() & {
    CheckDType(DTypeOf<T>());
    CheckOwned();
    return {static_cast<T*>(data_), static_cast<size_t>(size_)};
  }

  // This tensor with its dtype and shape in its type: `as<float, 1, 3, 224, 224>()`. Throws unless
  // it has them.
  template <class T, int64_t... kSizes>
  TypedTensor<T, kSizes...> as() const {
    return TypedTensor<T, kSizes...>(*this);
  }

  FRIEZE_API Tensor Clone() const;

 private:
  friend struct TensorAccess;

  FRIEZE_API void CheckDType(DType wanted) const;
  FRIEZE_API void CheckOwned() const;

  DType dtype_ = DType::kFloat32;
  Shape shape_ = {0};
  int64_t size_ = 0;
  void* data_ = nullptr;
  std::shared_ptr<void> owner_;  // Null for a view.
};

}  // namespace frieze

#endif  // FRIEZE_TENSOR_H_

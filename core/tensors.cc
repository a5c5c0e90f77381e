#include "core/tensors.h"

#include <algorithm>
#include <cstddef>
#include <cstring>

#include "core/budget.h"
#include "core/dtypes.h"
#include "core/half.h"
#include "core/memory.h"
#include "core/narrow.h"

namespace frieze {
namespace {

constexpr auto kWholeNumbers = kIntegers + Types<bool>();

template <class To, class TypeSet>
absl::StatusOr<std::vector<To>> Converted(TypeSet types, const Tensor& tensor) {
  return Dispatch(types, tensor.dtype(), [&]<class T>() -> absl::StatusOr<std::vector<To>> {
    return std::vector<To>(Data<T>(tensor), Data<T>(tensor) + tensor.size());
  });
}

}  // namespace

Tensor::Tensor(DType dtype, Shape shape) : Tensor(OrThrow(AllocateTensor(dtype, shape))) {
  if (dtype != DType::kString) std::memset(data_, 0, byte_size());
}

Tensor Tensor::View(DType dtype, const void* elements, size_t count, Shape shape) {
  Tensor view;
  view.size_ = OrThrow(CheckedSize(shape));
  if (view.size_ != count) {
    OrThrow(
        InvalidInput("shape ", shape, " holds ", Count(view.size_, "element"), ", not ", count));
  }
  if (elements == nullptr && count != 0) OrThrow(InvalidInput("a tensor's elements are null"));
  view.dtype_ = dtype;
  view.shape_ = std::move(shape);
  // Kernels work out addresses within an empty tensor too, which they may not do from null.
  static std::max_align_t nowhere;
  view.data_ = elements ? const_cast<void*>(elements) : &nowhere;
  return view;
}

Tensor Tensor::Clone() const { return OrThrow(CloneTensor(*this)); }

void Tensor::CheckDType(DType wanted) const {
  if (wanted != dtype_) OrThrow(InvalidInput("the tensor holds ", dtype_, ", not ", wanted));
}

void Tensor::CheckOwned() const {
  if (!owner_ && size_ != 0) OrThrow(InvalidInput("a view is read-only; Clone it to write"));
}

absl::StatusOr<Tensor> AllocateTensor(DType dtype, Ints shape) {
  FRIEZE_TRY(CheckedSize(shape).status());
  Tensor tensor;
  TensorAccess::Describe(tensor, dtype, shape);
  FRIEZE_TRY(Reallocate(tensor));
  return tensor;
}

absl::Status Reallocate(Tensor& tensor) {
  std::shared_ptr<void> memory;
  if (tensor.dtype() == DType::kString) {
    FRIEZE_TRY(CheckFitsInMemory(tensor.byte_size()));
    Charge charge;
    FRIEZE_TRY(charge.Add(tensor.byte_size()));
    const auto release = [](void* strings) { delete[] static_cast<std::string*>(strings); };
    memory.reset(new std::string[tensor.size()], ChargedDeleter{release, std::move(charge)});
  } else {
    FRIEZE_ASSIGN(memory, AllocateBytes(tensor.byte_size()));
  }
  const void* data = memory.get();
  TensorAccess::Point(tensor, data, std::move(memory));
  return absl::OkStatus();
}

void CopyElements(DType dtype, const void* from, int64_t count, void* to) {
  if (dtype == DType::kString) {
    std::copy_n(static_cast<const std::string*>(from), count, static_cast<std::string*>(to));
  } else if (count != 0) {
    std::memcpy(to, from, count * ElementBytes(dtype));
  }
}

absl::StatusOr<Tensor> CloneTensor(const Tensor& tensor) {
  FRIEZE_ASSIGN(Tensor copy, AllocateTensor(tensor.dtype(), tensor.shape()));
  CopyElements(tensor.dtype(), tensor.data(), tensor.size(), MutableData(copy));
  return copy;
}

absl::StatusOr<Tensor> Owned(Tensor tensor) {
  if (TensorAccess::owner(tensor)) return tensor;
  return CloneTensor(tensor);
}

Tensor Reshaped(Tensor tensor, Ints shape) {
  TensorAccess::Describe(tensor, tensor.dtype(), shape);
  return tensor;
}

Tensor IntegerTensor(DType dtype, Ints values, Ints shape) {
  Tensor tensor(dtype, Shape(shape.begin(), shape.end()));
  OrThrow(Dispatch(kWholeNumbers, dtype, [&]<class T>() {
    std::transform(values.begin(), values.end(), MutableData<T>(tensor),
                   [](int64_t value) { return static_cast<T>(value); });
    return absl::OkStatus();
  }));
  return tensor;
}

absl::StatusOr<std::vector<int64_t>> ToInts(const Tensor& tensor) {
  if (!kWholeNumbers.Has(tensor.dtype())) {
    return InvalidInput("needs integers, but gets ", tensor.dtype());
  }
  return Converted<int64_t>(kWholeNumbers, tensor);
}

absl::StatusOr<std::vector<double>> ToDoubles(const Tensor& tensor) {
  if (IsHalf(tensor.dtype())) {
    std::vector<float> floats(tensor.size());
    WidenHalves(tensor.dtype(), tensor.data(), tensor.size(), floats.data());
    return std::vector<double>(floats.begin(), floats.end());
  }
  if (IsNarrow(tensor.dtype())) {
    const std::array<double, 256> values = NarrowValues(tensor.dtype());
    std::vector<double> doubles(tensor.size());
    for (int64_t i = 0; i < tensor.size(); ++i) doubles[i] = values[Data<uint8_t>(tensor)[i]];
    return doubles;
  }
  return Converted<double>(kFloats + kWholeNumbers, tensor);
}

}  // namespace frieze

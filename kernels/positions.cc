#include "kernels/positions.h"

#include <algorithm>
#include <type_traits>
#include <utility>

#include "core/dtypes.h"
#include "core/tensors.h"

namespace frieze::kernels {
namespace {

template <class T>
bool IsZero(const T& value) {
  if constexpr (std::is_same_v<T, Float16> || std::is_same_v<T, BFloat16>) {
    return (value.bits & 0x7fff) == 0;
  } else {
    return value == T();
  }
}

}  // namespace

absl::Status MarkPositions(const Tensor& indices, bool negative_indices, const AroundAxis& shape,
                           const void* on, const void* off, Tensor& out) {
  using Writer = void (*)(const void* element, int64_t count, void* to);
  const Writer write = DispatchByWidth(out.dtype(), []<class T>() -> Writer {
    return [](const void* element, int64_t count, void* to) {
      std::fill_n(static_cast<T*>(to), count, T(*static_cast<const T*>(element)));
    };
  });
  write(off, out.size(), MutableData(out));
  const int64_t least = negative_indices ? -shape.size : 0;
  const size_t bytes = ElementBytes(out.dtype());
  return Dispatch(kIntegers, indices.dtype(), [&]<class T>() {
    for (int64_t outer = 0; outer < shape.outer; ++outer) {
      for (int64_t inner = 0; inner < shape.inner; ++inner) {
        const T index = Data<T>(indices)[outer * shape.inner + inner];
        if (std::cmp_less(index, least) || std::cmp_greater_equal(index, shape.size)) continue;
        const int64_t hot =
            static_cast<int64_t>(index) + (std::cmp_less(index, 0) ? shape.size : 0);
        const int64_t offset = (outer * shape.size + hot) * shape.inner + inner;
        write(on, 1, MutableData<std::byte>(out) + offset * bytes);
      }
    }
    return absl::OkStatus();
  });
}

absl::StatusOr<int64_t> FindNonZero(const Tensor& x, int64_t* offsets) {
  return Dispatch(kAllTypes, x.dtype(), [&]<class T>() -> absl::StatusOr<int64_t> {
    const T* elements = Data<T>(x);
    int64_t count = 0;
    // Always writing, and keeping only some, leaves no branch to mispredict.
    for (int64_t i = 0, size = x.size(); i < size; ++i) {
      offsets[count] = i;
      count += !IsZero(elements[i]);
    }
    return count;
  });
}

void ToCoordinates(Ints offsets, Ints shape, bool by_axis, int64_t* out) {
  for (size_t i = 0; i < offsets.size(); ++i) {
    int64_t rest = offsets[i];
    for (size_t axis = shape.size(); axis-- > 0;) {
      out[by_axis ? axis * offsets.size() + i : i * shape.size() + axis] = rest % shape[axis];
      rest /= shape[axis];
    }
  }
}

}  // namespace frieze::kernels

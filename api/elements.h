// A tensor's elements, whatever its dtype, for the front ends.

#ifndef FRIEZE_API_ELEMENTS_H_
#define FRIEZE_API_ELEMENTS_H_

#include <complex>
#include <cstdint>
#include <optional>
#include <string>
#include <type_traits>

#include "frieze/tensor.h"

namespace frieze::tooling {

// The dtype itself; or for one that C++ lacks, float32 or int8, which holds all its numbers.
DType NativeDType(DType dtype);
Tensor Native(const Tensor& tensor);

// The first element that was more than rounded when `native` was converted to `narrow`.
std::optional<int64_t> FirstMisfit(const Tensor& native, const Tensor& narrow);

template <class T>
concept Complex = std::is_same_v<T, std::complex<float>> || std::is_same_v<T, std::complex<double>>;

template <class... T, class Visit>
void VisitAsOneOf(const Tensor& tensor, const Visit& visit) {
  ((tensor.dtype() == DTypeOf<T>() ? visit(tensor.values<T>()) : void()), ...);
}

// Calls `visit` with a span of the elements of Native(tensor).
template <class Visit>
void VisitElements(const Tensor& tensor, const Visit& visit) {
  VisitAsOneOf<bool, int8_t, int16_t, int32_t, int64_t, uint8_t, uint16_t, uint32_t, uint64_t,
               float, double, std::complex<float>, std::complex<double>, std::string>(
      Native(tensor), visit);
}

}  // namespace frieze::tooling

#endif  // FRIEZE_API_ELEMENTS_H_

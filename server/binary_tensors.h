// Tensors as the Open Inference Protocol's binary extension has them: row-major, little-endian and
// unpadded, with a byte for each bool and a length of four bytes before each string.

#ifndef FRIEZE_SERVER_BINARY_TENSORS_H_
#define FRIEZE_SERVER_BINARY_TENSORS_H_

#include <cstdint>
#include <string>
#include <string_view>

#include "frieze/tensor.h"

namespace frieze::server {

// `count` is the number of elements in `shape`. Throws Refusal unless `bytes` are exactly those.
Tensor ReadBinary(std::string_view bytes, DType dtype, const Shape& shape, int64_t count,
                  const std::string& owner);

size_t BinarySize(const Tensor& tensor);
void AppendBinary(const Tensor& tensor, std::string& out);

}  // namespace frieze::server

#endif  // FRIEZE_SERVER_BINARY_TENSORS_H_

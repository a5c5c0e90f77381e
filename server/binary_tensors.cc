#include "server/binary_tensors.h"

#include <algorithm>
#include <bit>
#include <cstring>
#include <vector>

#include "server/message.h"

namespace frieze::server {
namespace {

static_assert(std::endian::native == std::endian::little);
using Length = uint32_t;

Tensor ReadStrings(std::string_view bytes, const Shape& shape, int64_t count,
                   const std::string& owner) {
  std::vector<std::string_view> strings;
  while (std::ssize(strings) < count) {
    Length length = 0;
    if (bytes.size() >= sizeof(length)) std::memcpy(&length, bytes.data(), sizeof(length));
    if (bytes.size() < sizeof(length) + length) {
      throw Refusal(kBadRequest, "the binary data of ", owner, " ends within string ",
                    strings.size(), " of the ", count, " that its shape holds");
    }
    strings.push_back(bytes.substr(sizeof(length), length));
    bytes.remove_prefix(sizeof(length) + length);
  }
  if (!bytes.empty()) {
    throw Refusal(kBadRequest, owner, " has ", bytes.size(), " bytes left after the ", count,
                  " strings that its shape holds");
  }
  Tensor tensor(DType::kString, shape);
  std::copy(strings.begin(), strings.end(), tensor.mutable_values<std::string>().begin());
  return tensor;
}

}  // namespace

Tensor ReadBinary(std::string_view bytes, DType dtype, const Shape& shape, int64_t count,
                  const std::string& owner) {
  if (dtype == DType::kString) return ReadStrings(bytes, shape, count, owner);
  const int64_t wanted = count * (BitWidth(dtype) / 8);
  if (std::ssize(bytes) != wanted) {
    throw Refusal(kBadRequest, owner, " has ", bytes.size(), " bytes of binary data, but the ",
                  count, " elements of its shape take ", wanted);
  }
  if (dtype == DType::kBool) {
    Tensor tensor(dtype, shape);
    std::copy(bytes.begin(), bytes.end(), tensor.mutable_values<bool>().begin());
    return tensor;
  }
  return Tensor::View(dtype, bytes.data(), count, shape).Clone();  // The copy is aligned.
}

size_t BinarySize(const Tensor& tensor) {
  if (tensor.dtype() != DType::kString) return tensor.byte_size();
  size_t size = 0;
  for (const std::string& text : tensor.values<std::string>()) size += sizeof(Length) + text.size();
  return size;
}

void AppendBinary(const Tensor& tensor, std::string& out) {
  if (tensor.dtype() != DType::kString) {
    out.append(static_cast<const char*>(tensor.data()), tensor.byte_size());
    return;
  }
  for (const std::string& text : tensor.values<std::string>()) {
    const Length length = text.size();
    if (length != text.size()) throw Refusal(kTooLarge, "an output has a string of over 4 GiB");
    out.append(reinterpret_cast<const char*>(&length), sizeof(length)).append(text);
  }
}

}  // namespace frieze::server

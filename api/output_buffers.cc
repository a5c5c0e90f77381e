#include "api/output_buffers.h"

#include <algorithm>
#include <cstdint>

#include "core/dtypes.h"

namespace frieze {
namespace {

size_t ByteSize(const OutputBuffer& buffer) {
  const size_t width = ElementBytes(buffer.dtype);
  return std::min(buffer.capacity, PTRDIFF_MAX / width) * width;
}

bool Overlaps(const OutputBuffer& buffer, const void* data, size_t bytes) {
  const auto ours = reinterpret_cast<uintptr_t>(buffer.data);
  const auto theirs = reinterpret_cast<uintptr_t>(data);
  return std::max(ours, theirs) < std::min(ours + ByteSize(buffer), theirs + bytes);
}

bool Overlaps(const OutputBuffer& buffer, const Value& value) {
  if (value.kind() == ValueKind::kTensor) {
    return Overlaps(buffer, value.tensor().data(), value.tensor().byte_size());
  }
  return std::any_of(value.items().begin(), value.items().end(),
                     [&](const Value& item) { return Overlaps(buffer, item); });
}

template <class... Parts>
absl::Status Unfit(const OutputBuffer& buffer, const Parts&... parts) {
  return InvalidInput("the buffer for output ", Quoted{buffer.name}, parts...);
}

}  // namespace

absl::Status OutputBuffers::Add(const OutputBuffer& buffer, size_t place, const ValueInfo& output,
                                std::span<const Value* const> inputs) {
  if (buffer.data == nullptr && buffer.capacity != 0) return Unfit(buffer, " is null");
  if (output.kind != ValueKind::kTensor) return Unfit(buffer, " cannot take a ", Name(output.kind));
  if (output.dtype && buffer.dtype != output.dtype) {
    return Unfit(buffer, " holds ", buffer.dtype, ", but the output is ", *output.dtype);
  }
  for (const Entry& other : entries_) {
    if (other.place == place) return Unfit(buffer, " is given twice");
    if (Overlaps(buffer, other.buffer->data, ByteSize(*other.buffer))) {
      return Unfit(buffer, " overlaps the one for ", Quoted{other.buffer->name});
    }
  }
  entries_.push_back({&buffer, place});
  if (buffer.dtype != DType::kString &&
      std::none_of(inputs.begin(), inputs.end(),
                   [&](const Value* input) { return Overlaps(buffer, *input); })) {
    offers_.push_back({place, buffer.data, ByteSize(buffer)});
  }
  return absl::OkStatus();
}

absl::Status OutputBuffers::Fill(std::vector<NamedValue>& outputs) const {
  for (const auto& [buffer, place] : entries_) {
    const Tensor& output = outputs[place].value.tensor();
    if (output.dtype() != buffer->dtype) {
      return Unfit(*buffer, " holds ", buffer->dtype, ", but the output is ", output.dtype());
    }
    if (output.size() > buffer->capacity) {
      return Unfit(*buffer, " has room for ", buffer->capacity, ", but the output has shape ",
                   output.shape(), ", which is ", Count(output.size(), "element"));
    }
  }
  for (const auto& [buffer, place] : entries_) {
    Tensor& output = ValueAccess::tensor(outputs[place].value);
    if (output.data() != buffer->data) {
      CopyElements(output.dtype(), output.data(), output.size(), buffer->data);
    }
    TensorAccess::Point(output, buffer->data);
  }
  return absl::OkStatus();
}

}  // namespace frieze

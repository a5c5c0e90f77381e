#include "loaders/payload.h"

#include <bit>
#include <cstring>
#include <utility>

#include "core/dtypes.h"
#include "core/tensors.h"
#include "loaders/file.h"

namespace frieze {

static_assert(std::endian::native == std::endian::little);

absl::StatusOr<Payload> Payload::InFile(std::shared_ptr<const File> file, int64_t offset,
                                        int64_t size) {
  if (offset < 0 || size < 0 || size > file->size() - offset) {
    return InvalidModel("needs ", Count(size, "byte"), " at offset ", offset, " of ", file->name(),
                        ", which is too short: it has ", file->size());
  }
  Payload payload(nullptr, size, 1, 1);
  payload.file_ = std::move(file);
  payload.offset_ = offset;
  return payload;
}

absl::StatusOr<Tensor> Payload::Read(DType dtype, const Shape& shape) const {
  FRIEZE_ASSIGN(Tensor tensor, AllocateTensor(dtype, shape));
  char* out = MutableData<char>(tensor);
  if (file_) {
    FRIEZE_TRY(file_->Read(offset_, byte_size(), out));
  } else if (stride_ == width_) {
    CopyElements(dtype, values_, tensor.size(), out);
  } else {
    for (size_t i = 0; i < count_; ++i)
      std::memcpy(out + i * width_, values_ + i * stride_, width_);
  }
  NormalizeBools(tensor);
  return tensor;
}

absl::StatusOr<Weight> Payload::ToWeight(DType dtype, const Shape& shape) const {
  FRIEZE_ASSIGN(const int64_t count, DeclaredElementCount(shape));
  const int64_t needed = count * static_cast<int64_t>(ElementBytes(dtype));
  if (needed != byte_size()) {
    return InvalidModel(dtype, shape, " needs ", Count(needed, "byte"), " of data, but has ",
                        byte_size());
  }
  if (file_) {
    const auto read = [*this, dtype, shape] { return Read(dtype, shape); };
    if (dtype == DType::kBool) return LazyIfLarge(dtype, shape, read);  // It must be normalised.
    return LazyIfLarge(dtype, shape, read, [*this](int64_t offset, int64_t size, void* out) {
      return file_->Read(offset_ + offset, size, out);
    });
  }
  FRIEZE_ASSIGN(Tensor tensor, Read(dtype, shape));
  return Weight(std::move(tensor));
}

absl::StatusOr<Payload> ChoosePayload(const PayloadField& raw, const PayloadField& typed,
                                      Ints left_in_file, const std::shared_ptr<const File>& file) {
  const int64_t left = left_in_file.size() == 3 ? left_in_file[0] : 0;
  const PayloadField& field = left == raw.number || raw.payload.byte_size() > 0 ? raw : typed;
  if (left != field.number) return field.payload;
  return Payload::InFile(file, left_in_file[1], left_in_file[2]);
}

absl::StatusOr<int64_t> DeclaredElementCount(Ints shape) {
  absl::StatusOr<int64_t> count = CheckedSize(shape);
  if (count.ok() || CodeOf(count.status()) != ErrorCode::kInvalidInput) return count;
  return InvalidModel(MessageOf(count.status()));
}

void NormalizeBools(Tensor& tensor) {
  if (tensor.dtype() != DType::kBool) return;
  for (uint8_t& byte : std::span(MutableData<uint8_t>(tensor), tensor.size())) byte = byte != 0;
}

absl::StatusOr<Weight> LazyIfLarge(DType dtype, const Shape& shape, Weight::Reader read,
                                   Weight::RangeReader read_range) {
  Weight lazy(dtype, shape, std::move(read), std::move(read_range));
  if (lazy.byte_size() > kLargePayload) return lazy;
  FRIEZE_ASSIGN(Tensor tensor, lazy.Load());
  return Weight(std::move(tensor));
}

}  // namespace frieze

// From the ways in which a TensorProto of either format holds its elements, to a Weight.

#ifndef FRIEZE_LOADERS_PAYLOAD_H_
#define FRIEZE_LOADERS_PAYLOAD_H_

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

#include "core/shapes.h"
#include "core/status.h"
#include "core/weight.h"

namespace frieze {

class File;

// A payload of more bytes than this stays in its file until it is needed.
inline constexpr int64_t kLargePayload = 1024;

// A tensor's numbers, little-endian: in memory, or in a range of a file.
class Payload {
 public:
  // Borrows `bytes`.
  explicit Payload(std::string_view bytes) : Payload(bytes.data(), bytes.size(), 1, 1) {}

  // Borrows a repeated field of a proto, each of whose values holds a number `width` bytes wide.
  template <class Field>
  static Payload Of(const Field& field, size_t width = sizeof(typename Field::value_type)) {
    return Payload(field.data(), field.size(), sizeof(typename Field::value_type), width);
  }

  // Fails unless the file has such a range.
  static absl::StatusOr<Payload> InFile(std::shared_ptr<const File> file, int64_t offset,
                                        int64_t size);

  int64_t byte_size() const { return static_cast<int64_t>(count_ * width_); }

  // Fails unless the payload is exactly as long as `shape` needs.
  absl::StatusOr<Weight> ToWeight(DType dtype, const Shape& shape) const;

 private:
  Payload(const void* values, size_t count, size_t stride, size_t width)
      : values_(static_cast<const char*>(values)), count_(count), stride_(stride), width_(width) {}

  absl::StatusOr<Tensor> Read(DType dtype, const Shape& shape) const;

  const char* values_;
  size_t count_;
  size_t stride_;
  size_t width_;
  std::shared_ptr<const File> file_;
  int64_t offset_ = 0;
};

// The bytes of a proto's raw field, or else the values of the typed field that its dtype uses.
// `left_in_file` is the proto's field of that name, which may stand for either.
struct PayloadField {
  int number;
  Payload payload;
};
absl::StatusOr<Payload> ChoosePayload(const PayloadField& raw, const PayloadField& typed,
                                      Ints left_in_file, const std::shared_ptr<const File>& file);

// CheckedSize, for a shape that a file declares.
absl::StatusOr<int64_t> DeclaredElementCount(Ints shape);

// Makes every true in a bool tensor a 1, as C++ requires. Leaves other tensors alone.
void NormalizeBools(Tensor& tensor);

// A weight that is read at once if it is small, and else when it is needed.
absl::StatusOr<Weight> LazyIfLarge(DType dtype, const Shape& shape, Weight::Reader read,
                                   Weight::RangeReader read_range = {});

}  // namespace frieze

#endif  // FRIEZE_LOADERS_PAYLOAD_H_

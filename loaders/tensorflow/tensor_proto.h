#ifndef FRIEZE_LOADERS_TENSORFLOW_TENSOR_PROTO_H_
#define FRIEZE_LOADERS_TENSORFLOW_TENSOR_PROTO_H_

#include <cstdint>
#include <memory>

#include "core/status.h"
#include "core/weight.h"
#include "loaders/file.h"

namespace frieze::tensorflow {

class TensorProto;
class TensorShapeProto;

// As the file has them, unchecked. An unknown size is -1.
Shape SizesOf(const TensorShapeProto& shape);

// `code` is a DataType. Fails as unsupported, with the type's name, if Frieze lacks it.
absl::StatusOr<DType> DecodeType(int64_t code);

// `file` is the one that `proto` was parsed from.
absl::StatusOr<Weight> DecodeTensor(const TensorProto& proto,
                                    const std::shared_ptr<const File>& file);

}  // namespace frieze::tensorflow

#endif  // FRIEZE_LOADERS_TENSORFLOW_TENSOR_PROTO_H_

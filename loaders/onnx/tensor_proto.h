#ifndef FRIEZE_LOADERS_ONNX_TENSOR_PROTO_H_
#define FRIEZE_LOADERS_ONNX_TENSOR_PROTO_H_

#include <cstdint>
#include <memory>
#include <set>
#include <string>
#include <vector>

#include "core/status.h"
#include "core/weight.h"
#include "loaders/file.h"

namespace frieze::onnx {

class ModelProto;
class SparseTensorProto;
class TensorProto;

// `code` is a TensorProto.DataType. Fails as unsupported, with the type's name, if Frieze lacks it.
absl::StatusOr<DType> DecodeType(int64_t code);
int EncodeType(DType dtype);

// `file` is the one that `proto` was parsed from. A sparse tensor is made dense.
absl::StatusOr<Weight> DecodeTensor(const TensorProto& proto,
                                    const std::shared_ptr<const File>& file);
absl::StatusOr<Weight> DecodeTensor(const SparseTensorProto& proto,
                                    const std::shared_ptr<const File>& file);

// Its tensors, at any depth, that have external data, and where they say that it is.
std::vector<const TensorProto*> ExternalTensors(const ModelProto& model);
std::set<std::string> ExternalLocations(const ModelProto& model);

// A file that is one TensorProto.
absl::StatusOr<Tensor> ReadTensorProto(const std::shared_ptr<const File>& file);

}  // namespace frieze::onnx

#endif  // FRIEZE_LOADERS_ONNX_TENSOR_PROTO_H_

// Frieze's types and tensors as ONNX spells them.

#ifndef FRIEZE_LOADERS_ONNX_ENCODE_H_
#define FRIEZE_LOADERS_ONNX_ENCODE_H_

#include <string>

#include "core/graph.h"
#include "core/status.h"

namespace frieze::onnx {

class ModelProto;
class TensorProto;
class ValueInfoProto;

// `proto` is replaced, and holds the elements itself.
absl::Status EncodeTensor(const std::string& name, const Weight& weight, TensorProto& proto);

// Fails unless the port is a tensor of known dtype.
absl::Status EncodePort(const Port& port, ValueInfoProto& proto);

// Fails if the model is too large for one file.
absl::StatusOr<std::string> Serialized(const ModelProto& model);

}  // namespace frieze::onnx

#endif  // FRIEZE_LOADERS_ONNX_ENCODE_H_

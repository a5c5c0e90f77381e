#include "loaders/onnx/encode.h"

#include "core/narrow.h"
#include "core/tensors.h"
#include "frieze/onnx.pb.h"
#include "loaders/onnx/tensor_proto.h"

namespace frieze::onnx {
namespace {

// Codes narrower than a byte lie end to end, low bits first.
std::string Packed(const Tensor& codes, int bits) {
  std::string bytes(DivideUp(codes.size() * bits, 8), '\0');
  for (int64_t bit = 0; bit < codes.size() * bits; ++bit) {
    const int value = Data<uint8_t>(codes)[bit / bits] >> bit % bits & 1;
    bytes[bit / 8] = static_cast<char>(bytes[bit / 8] | value << bit % 8);
  }
  return bytes;
}

}  // namespace

absl::Status EncodeTensor(const std::string& name, const Weight& weight, TensorProto& proto) {
  FRIEZE_ASSIGN(const Tensor tensor, weight.Load());
  proto.Clear();
  proto.set_name(name);
  proto.set_data_type(EncodeType(tensor.dtype()));
  proto.mutable_dims()->Add(tensor.shape().begin(), tensor.shape().end());
  if (tensor.dtype() == DType::kString) {
    for (const std::string& text : tensor.values<std::string>()) proto.add_string_data(text);
  } else if (const int bits = CodeBits(tensor.dtype()); bits < 8) {
    proto.set_raw_data(Packed(tensor, bits));
  } else {
    proto.set_raw_data(std::string(Data<char>(tensor), tensor.byte_size()));
  }
  return absl::OkStatus();
}

absl::Status EncodePort(const Port& port, ValueInfoProto& proto) {
  if (port.type.kind.value_or(ValueKind::kTensor) != ValueKind::kTensor || !port.type.dtype) {
    return NotSupported(Quoted{port.name}, " cannot be written: it is not a tensor of known dtype");
  }
  proto.set_name(port.name);
  TypeProto::Tensor& type = *proto.mutable_type()->mutable_tensor_type();
  type.set_elem_type(EncodeType(*port.type.dtype));
  if (!port.type.shape) return absl::OkStatus();
  TensorShapeProto& shape = *type.mutable_shape();
  for (const DeclaredSize& size : *port.type.shape) {
    TensorShapeProto::Dimension& dim = *shape.add_dim();
    if (size.value) {
      dim.set_dim_value(*size.value);
    } else if (!size.symbol.empty()) {
      dim.set_dim_param(size.symbol);
    }
  }
  return absl::OkStatus();
}

absl::StatusOr<std::string> Serialized(const ModelProto& model) {
  if (const size_t size = model.ByteSizeLong(); size > INT32_MAX) {
    return NotSupported("the model takes ", size, " bytes, and an ONNX file holds under 2 GiB");
  }
  return model.SerializeAsString();
}

}  // namespace frieze::onnx

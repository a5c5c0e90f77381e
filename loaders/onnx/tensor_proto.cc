#include "loaders/onnx/tensor_proto.h"

#include <algorithm>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/numbers.h"
#include "core/dtypes.h"
#include "core/narrow.h"
#include "core/tensors.h"
#include "frieze/onnx.pb.h"
#include "loaders/directory.h"
#include "loaders/payload.h"
#include "loaders/proto_file.h"

namespace frieze::onnx {
namespace {

using P = TensorProto;

constexpr std::pair<P::DataType, DType> kTypes[] = {
    {P::FLOAT, DType::kFloat32},
    {P::DOUBLE, DType::kFloat64},
    {P::FLOAT16, DType::kFloat16},
    {P::BFLOAT16, DType::kBFloat16},
    {P::INT8, DType::kInt8},
    {P::INT16, DType::kInt16},
    {P::INT32, DType::kInt32},
    {P::INT64, DType::kInt64},
    {P::UINT8, DType::kUInt8},
    {P::UINT16, DType::kUInt16},
    {P::UINT32, DType::kUInt32},
    {P::UINT64, DType::kUInt64},
    {P::COMPLEX64, DType::kComplex64},
    {P::COMPLEX128, DType::kComplex128},
    {P::BOOL, DType::kBool},
    {P::STRING, DType::kString},
    {P::FLOAT8E4M3FN, DType::kFloat8E4M3FN},
    {P::FLOAT8E4M3FNUZ, DType::kFloat8E4M3FNUZ},
    {P::FLOAT8E5M2, DType::kFloat8E5M2},
    {P::FLOAT8E5M2FNUZ, DType::kFloat8E5M2FNUZ},
    {P::FLOAT8E8M0, DType::kFloat8E8M0},
    {P::FLOAT4E2M1, DType::kFloat4E2M1},
    {P::FLOAT6E2M3, DType::kFloat6E2M3},
    {P::FLOAT6E3M2, DType::kFloat6E3M2},
    {P::INT4, DType::kInt4},
    {P::UINT4, DType::kUInt4},
    {P::INT2, DType::kInt2},
    {P::UINT2, DType::kUInt2},
};

PayloadField TypedField(const TensorProto& proto, DType dtype) {
  switch (dtype) {
    case DType::kFloat32:
    case DType::kComplex64:
      return {P::kFloatDataFieldNumber, Payload::Of(proto.float_data())};
    case DType::kFloat64:
    case DType::kComplex128:
      return {P::kDoubleDataFieldNumber, Payload::Of(proto.double_data())};
    case DType::kInt64:
      return {P::kInt64DataFieldNumber, Payload::Of(proto.int64_data())};
    case DType::kUInt32:
    case DType::kUInt64:
      return {P::kUint64DataFieldNumber, Payload::Of(proto.uint64_data(), ElementBytes(dtype))};
    default:
      return {P::kInt32DataFieldNumber, Payload::Of(proto.int32_data(), ElementBytes(dtype))};
  }
}

absl::StatusOr<Payload> ExternalPayload(const TensorProto& proto, const File& model,
                                        int64_t length) {
  std::string location;
  int64_t offset = 0;
  for (const StringStringEntryProto& entry : proto.external_data()) {
    if (entry.key() == "location") location = entry.value();
    if (entry.key() != "offset" && entry.key() != "length") continue;
    int64_t& number = entry.key() == "offset" ? offset : length;
    if (!absl::SimpleAtoi(entry.value(), &number) || number < 0) {
      return InvalidModel("its external data has the ", entry.key(), " ", Quoted{entry.value()});
    }
  }
  if (!Directory::Encloses(location)) {
    return InvalidModel("its external data is at ", Quoted{location},
                        ", but must be at a relative path within the model's folder");
  }
  auto file = model.directory().Open(location, File::Mode::kReopen);
  if (!file.ok()) return Prefixed(file.status(), "its external data cannot be read: ");
  return Payload::InFile(*std::move(file), offset, length);
}

// Spreads codes that start every `stride` bits, low bits first, to a byte each.
absl::StatusOr<Tensor> Unpacked(const Weight& packed, int stride, DType dtype, const Shape& shape) {
  FRIEZE_ASSIGN(Tensor tensor, AllocateTensor(dtype, shape));
  const unsigned mask = (1U << CodeBits(dtype)) - 1;
  // Three bytes hold a whole number of codes of any width.
  FRIEZE_TRY(packed.Stream(3, [&](int64_t first, int64_t count, const void* piece) {
    const auto* bytes = static_cast<const uint8_t*>(piece);
    uint8_t* codes = MutableData<uint8_t>(tensor) + first * 8 / stride;
    const int64_t code_count = std::min(count * 8 / stride, tensor.size() - first * 8 / stride);
    for (int64_t i = 0, step = stride; i < code_count; ++i) {
      const int64_t bit = i * step;
      const unsigned window = bytes[bit >> 3] | bytes[(bit + step - 1) >> 3] << 8;
      codes[i] = window >> (bit & 7) & mask;
    }
  }));
  return tensor;
}

absl::StatusOr<Tensor> Load(const TensorProto& proto, const std::shared_ptr<const File>& file) {
  FRIEZE_ASSIGN(const Weight weight, DecodeTensor(proto, file));
  return weight.Load();
}

// The row-major position of each of `count` values. `indices` holds those, or else coordinates.
absl::StatusOr<std::vector<int64_t>> SparsePositions(const Tensor& indices, int64_t count,
                                                     const Shape& shape) {
  const Shape sizes = indices.rank() == 1 ? Shape{Product(shape)} : shape;
  if (indices.dtype() != DType::kInt64 ||
      indices.size() != count * static_cast<int64_t>(sizes.size())) {
    return InvalidModel("has ", Count(count, "sparse value"), " in ", shape,
                        ", but its indices are ", indices.dtype(), indices.shape());
  }
  std::vector<int64_t> positions(count);
  const int64_t* index = Data<int64_t>(indices);
  for (int64_t& position : positions) {
    for (const int64_t size : sizes) {
      if (*index < 0 || *index >= size) {
        return InvalidModel("sparse index ", *index, " is out of range for size ", size);
      }
      position = position * size + *index++;
    }
  }
  return positions;
}

void FindExternal(const google::protobuf::Message& message,
                  std::vector<const TensorProto*>& found) {
  if (const auto* tensor = dynamic_cast<const TensorProto*>(&message)) {
    if (tensor->data_location() == TensorProto::EXTERNAL) found.push_back(tensor);
    return;
  }
  const google::protobuf::Reflection& reflection = *message.GetReflection();
  std::vector<const google::protobuf::FieldDescriptor*> fields;
  reflection.ListFields(message, &fields);
  for (const auto* field : fields) {
    if (field->message_type() == nullptr) continue;
    if (!field->is_repeated()) FindExternal(reflection.GetMessage(message, field), found);
    for (int i = 0; field->is_repeated() && i < reflection.FieldSize(message, field); ++i) {
      FindExternal(reflection.GetRepeatedMessage(message, field, i), found);
    }
  }
}

}  // namespace

absl::StatusOr<DType> DecodeType(int64_t code) {
  for (const auto& [type, dtype] : kTypes) {
    if (type == code) return dtype;
  }
  if (code <= P::UNDEFINED) return InvalidModel("has the invalid dtype ", code);
  return NotSupported("dtype ", code);
}

int EncodeType(DType dtype) {
  for (const auto& [type, each] : kTypes) {
    if (each == dtype) return type;
  }
  return P::UNDEFINED;
}

absl::StatusOr<Weight> DecodeTensor(const TensorProto& proto,
                                    const std::shared_ptr<const File>& file) {
  FRIEZE_ASSIGN(const DType dtype, DecodeType(proto.data_type()));
  const Shape shape(proto.dims().begin(), proto.dims().end());
  FRIEZE_ASSIGN(const int64_t count, DeclaredElementCount(shape));
  if (dtype == DType::kString) {
    if (proto.string_data_size() != count) {
      return InvalidModel(dtype, shape, " has ", Count(proto.string_data_size(), "element"));
    }
    FRIEZE_ASSIGN(Tensor tensor, AllocateTensor(dtype, shape));
    std::copy_n(proto.string_data().begin(), count, MutableData<std::string>(tensor));
    return Weight(std::move(tensor));
  }
  // Codes narrower than a byte are packed, except for 6-bit ones in int32_data.
  const int bits = CodeBits(dtype);
  const int stride =
      bits == 6 && proto.raw_data().empty() && proto.int32_data_size() > 0 ? 8 : bits;
  const int64_t bytes = count / 8 * stride + (count % 8 * stride + 7) / 8;
  FRIEZE_ASSIGN(
      const Payload payload,
      proto.data_location() == P::EXTERNAL
          ? ExternalPayload(proto, *file, bytes)
          : ChoosePayload({P::kRawDataFieldNumber, Payload(proto.raw_data())},
                          TypedField(proto, dtype),
                          Ints(proto.left_in_file().data(), proto.left_in_file_size()), file));
  if (bits >= 8) return payload.ToWeight(dtype, shape);
  if (payload.byte_size() != bytes) {
    return InvalidModel(dtype, shape, " needs ", Count(bytes, "byte"), " of data, but has ",
                        payload.byte_size());
  }
  FRIEZE_ASSIGN(const Weight packed, payload.ToWeight(DType::kUInt8, {bytes}));
  return LazyIfLarge(dtype, shape, [=] { return Unpacked(packed, stride, dtype, shape); });
}

absl::StatusOr<Weight> DecodeTensor(const SparseTensorProto& proto,
                                    const std::shared_ptr<const File>& file) {
  const Shape shape(proto.dims().begin(), proto.dims().end());
  FRIEZE_TRY(DeclaredElementCount(shape).status());
  FRIEZE_ASSIGN(const Tensor values, Load(proto.values(), file));
  std::vector<int64_t> positions;
  if (values.size() > 0) {
    FRIEZE_ASSIGN(const Tensor indices, Load(proto.indices(), file));
    FRIEZE_ASSIGN(positions, SparsePositions(indices, values.size(), shape));
  }
  return LazyIfLarge(values.dtype(), shape, [=]() -> absl::StatusOr<Tensor> {
    FRIEZE_ASSIGN(Tensor dense, AllocateTensor(values.dtype(), shape));
    DispatchByWidth(values.dtype(), [&]<class T>() {
      T* out = MutableData<T>(dense);
      std::fill_n(out, dense.size(), T());
      for (size_t i = 0; i < positions.size(); ++i) out[positions[i]] = Data<T>(values)[i];
    });
    return dense;
  });
}

std::vector<const TensorProto*> ExternalTensors(const ModelProto& model) {
  std::vector<const TensorProto*> found;
  FindExternal(model, found);
  return found;
}

std::set<std::string> ExternalLocations(const ModelProto& model) {
  std::set<std::string> locations;
  for (const TensorProto* tensor : ExternalTensors(model)) {
    for (const StringStringEntryProto& entry : tensor->external_data()) {
      if (entry.key() == "location") locations.insert(entry.value());
    }
  }
  return locations;
}

absl::StatusOr<Tensor> ReadTensorProto(const std::shared_ptr<const File>& file) {
  TensorProto proto;
  FRIEZE_TRY(ParseProto(*file, Encoding::kBinary, proto));
  absl::StatusOr<Tensor> tensor = Load(proto, file);
  FRIEZE_TRY(Prefixed(tensor.status(), file->name(), ": "));
  return tensor;
}

}  // namespace frieze::onnx

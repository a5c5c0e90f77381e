#include "loaders/tensorflow/tensor_proto.h"

#include <algorithm>
#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/ascii.h"
#include "core/dtypes.h"
#include "core/memory.h"
#include "core/tensors.h"
#include "frieze/tensorflow.pb.h"
#include "loaders/payload.h"

namespace frieze::tensorflow {
namespace {

constexpr std::pair<DataType, DType> kTypes[] = {
    {DT_FLOAT, DType::kFloat32},       {DT_DOUBLE, DType::kFloat64},
    {DT_HALF, DType::kFloat16},        {DT_BFLOAT16, DType::kBFloat16},
    {DT_INT8, DType::kInt8},           {DT_INT16, DType::kInt16},
    {DT_INT32, DType::kInt32},         {DT_INT64, DType::kInt64},
    {DT_UINT8, DType::kUInt8},         {DT_UINT16, DType::kUInt16},
    {DT_UINT32, DType::kUInt32},       {DT_UINT64, DType::kUInt64},
    {DT_COMPLEX64, DType::kComplex64}, {DT_COMPLEX128, DType::kComplex128},
    {DT_BOOL, DType::kBool},           {DT_STRING, DType::kString},
    {DT_QINT8, DType::kInt8},          {DT_QUINT8, DType::kUInt8},
    {DT_QINT16, DType::kInt16},        {DT_QUINT16, DType::kUInt16},
    {DT_QINT32, DType::kInt32},
};

PayloadField TypedField(const TensorProto& proto, DType dtype) {
  using P = TensorProto;
  switch (dtype) {
    case DType::kFloat32:
      return {P::kFloatValFieldNumber, Payload::Of(proto.float_val())};
    case DType::kFloat64:
      return {P::kDoubleValFieldNumber, Payload::Of(proto.double_val())};
    case DType::kFloat16:
    case DType::kBFloat16:
      return {P::kHalfValFieldNumber, Payload::Of(proto.half_val(), 2)};
    case DType::kComplex64:
      return {P::kScomplexValFieldNumber, Payload::Of(proto.scomplex_val())};
    case DType::kComplex128:
      return {P::kDcomplexValFieldNumber, Payload::Of(proto.dcomplex_val())};
    case DType::kBool:
      return {P::kBoolValFieldNumber, Payload::Of(proto.bool_val())};
    case DType::kInt64:
      return {P::kInt64ValFieldNumber, Payload::Of(proto.int64_val())};
    case DType::kUInt32:
      return {P::kUint32ValFieldNumber, Payload::Of(proto.uint32_val())};
    case DType::kUInt64:
      return {P::kUint64ValFieldNumber, Payload::Of(proto.uint64_val())};
    default:
      return {P::kIntValFieldNumber, Payload::Of(proto.int_val(), ElementBytes(dtype))};
  }
}

// The bytes of so many copies of the last string, which no tensor's own size counts.
absl::Status CheckCopiesFit(const Tensor& given, int64_t copies) {
  if (given.dtype() != DType::kString || given.size() == 0 || copies <= 0) return absl::OkStatus();
  const size_t length = Data<std::string>(given)[given.size() - 1].size();
  return CheckFitsInMemory(std::min<size_t>(length, SIZE_MAX / copies) * copies);
}

// A typed field may hold any number of values. The last repeats to fill the shape, or zero does if
// there are none.
absl::StatusOr<Weight> Filled(const Weight& values, const Shape& shape) {
  return LazyIfLarge(values.dtype(), shape, [values, shape]() -> absl::StatusOr<Tensor> {
    FRIEZE_ASSIGN(const Tensor given, values.Load());
    FRIEZE_TRY(CheckCopiesFit(given, Product(shape) - given.size()));
    FRIEZE_ASSIGN(Tensor tensor, AllocateTensor(given.dtype(), shape));
    const int64_t copied = std::min(given.size(), tensor.size());
    DispatchByWidth(given.dtype(), [&]<class T>() {
      T* rest = std::copy_n(Data<T>(given), copied, MutableData<T>(tensor));
      std::fill_n(rest, tensor.size() - copied, copied == 0 ? T() : Data<T>(given)[copied - 1]);
    });
    return tensor;
  });
}

// As raw content, strings are all their lengths, as varints, and then all their bytes.
absl::StatusOr<Weight> UnpackStrings(const Payload& payload, const Shape& shape) {
  FRIEZE_ASSIGN(const Weight content, payload.ToWeight(DType::kUInt8, {payload.byte_size()}));
  FRIEZE_ASSIGN(const Tensor bytes, content.Load());
  const absl::Status mismatch = InvalidModel("the data is not that of string", shape);
  if (Product(shape) > bytes.size()) return mismatch;

  google::protobuf::io::CodedInputStream in(Data<uint8_t>(bytes), static_cast<int>(bytes.size()));
  std::vector<int> lengths(Product(shape));
  for (int& length : lengths) {
    if (!in.ReadVarintSizeAsInt(&length)) return mismatch;
  }
  FRIEZE_ASSIGN(Tensor tensor, AllocateTensor(DType::kString, shape));
  for (size_t i = 0; i < lengths.size(); ++i) {
    if (!in.ReadString(MutableData<std::string>(tensor) + i, lengths[i])) return mismatch;
  }
  return Weight(std::move(tensor));
}

}  // namespace

Shape SizesOf(const TensorShapeProto& shape) {
  Shape sizes;
  for (const auto& dim : shape.dim()) sizes.push_back(dim.size());
  return sizes;
}

absl::StatusOr<DType> DecodeType(int64_t code) {
  constexpr int kReference = DT_FLOAT_REF - DT_FLOAT;
  if (code > kReference) code -= kReference;
  for (const auto& [type, dtype] : kTypes) {
    if (type == code) return dtype;
  }
  if (code <= DT_INVALID) return InvalidModel("has the invalid dtype ", code);
  const std::string name(DataType_Name(static_cast<DataType>(code)));
  return NotSupported("dtype ", name.empty() ? Cat(code) : absl::AsciiStrToLower(name.substr(3)));
}

absl::StatusOr<Weight> DecodeTensor(const TensorProto& proto,
                                    const std::shared_ptr<const File>& file) {
  FRIEZE_ASSIGN(const DType dtype, DecodeType(proto.dtype()));
  if (proto.tensor_shape().unknown_rank()) return InvalidModel("has a tensor of unknown rank");
  const Shape shape = SizesOf(proto.tensor_shape());
  FRIEZE_ASSIGN(const int64_t count, DeclaredElementCount(shape));

  const PayloadField raw = {TensorProto::kTensorContentFieldNumber,
                            Payload(proto.tensor_content())};
  const Ints left(proto.left_in_file().data(), proto.left_in_file_size());
  const bool is_raw = raw.payload.byte_size() > 0 || (!left.empty() && left[0] == raw.number);
  if (dtype == DType::kString && !is_raw) {
    const std::vector<std::string> strings(proto.string_val().begin(), proto.string_val().end());
    return Filled(Weight(VectorTensor(strings)), shape);
  }
  FRIEZE_ASSIGN(const Payload payload,
                ChoosePayload(raw, is_raw ? raw : TypedField(proto, dtype), left, file));
  if (dtype == DType::kString) return UnpackStrings(payload, shape);

  const int64_t given = payload.byte_size() / static_cast<int64_t>(ElementBytes(dtype));
  if (is_raw || given == count) return payload.ToWeight(dtype, shape);
  FRIEZE_ASSIGN(const Weight values, payload.ToWeight(dtype, {given}));
  return Filled(values, shape);
}

}  // namespace frieze::tensorflow

#include "loaders/onnx/annotate.h"

#include <system_error>
#include <vector>

#include "frieze/onnx.pb.h"
#include "loaders/directory.h"
#include "loaders/onnx/tensor_proto.h"
#include "loaders/proto_file.h"
#include "loaders/raw_fields.h"

namespace frieze::onnx {
namespace {

using Dimension = TensorShapeProto::Dimension;

constexpr int kValue = Dimension::kDimValueFieldNumber, kParam = Dimension::kDimParamFieldNumber;
constexpr int kDim = TensorShapeProto::kDimFieldNumber;
constexpr int kElements = TypeProto::Tensor::kElemTypeFieldNumber;
constexpr int kShape = TypeProto::Tensor::kShapeFieldNumber;
constexpr int kTensor = TypeProto::kTensorTypeFieldNumber;
constexpr int kName = ValueInfoProto::kNameFieldNumber, kType = ValueInfoProto::kTypeFieldNumber;

// Each of these two keeps the other fields of the old message, such as denotations.

std::string NewShape(std::string_view old, const std::vector<DeclaredSize>& sizes) {
  const std::vector<RawField> old_dims = RawFields(old);
  std::string shape;
  for (size_t axis = 0; axis < sizes.size(); ++axis) {
    const DeclaredSize& size = sizes[axis];
    std::string dim = size.value            ? VarintField(kValue, *size.value)
                      : size.symbol.empty() ? ""
                                            : SizedField(kParam, size.symbol);
    if (old_dims.size() == sizes.size()) dim += Without(old_dims[axis].body, {kValue, kParam});
    shape += SizedField(kDim, dim);
  }
  return shape + Without(old, {kDim});
}

std::string NewInfo(std::string_view old, std::string_view name, const Declared& type) {
  const std::string_view old_type = BodyOf(old, kType), old_tensor = BodyOf(old_type, kTensor);
  const std::string tensor = VarintField(kElements, EncodeType(*type.dtype)) +
                             SizedField(kShape, NewShape(BodyOf(old_tensor, kShape), *type.shape)) +
                             Without(old_tensor, {kElements, kShape});
  const std::string rest = Without(
      old_type, {kTensor, TypeProto::kSequenceTypeFieldNumber, TypeProto::kMapTypeFieldNumber,
                 TypeProto::kSparseTensorTypeFieldNumber, TypeProto::kOptionalTypeFieldNumber});
  return SizedField(kName, name) + SizedField(kType, SizedField(kTensor, tensor) + rest) +
         Without(old, {kName, kType});
}

std::string NewGraph(std::string_view old, const Annotations& annotations) {
  const auto type_of = [&](std::string_view name) {
    const auto found = annotations.types.find(name);
    const bool known =
        found != annotations.types.end() && found->second.dtype && found->second.shape;
    return known ? &found->second : nullptr;
  };
  const std::vector<RawField> fields = RawFields(old);
  std::string graph;
  std::set<std::string_view> described;
  for (const RawField& field : fields) {
    const bool is_info = field.number == GraphProto::kValueInfoFieldNumber ||
                         field.number == GraphProto::kOutputFieldNumber ||
                         (field.number == GraphProto::kInputFieldNumber && annotations.with_inputs);
    const std::string_view name = is_info ? BodyOf(field.body, kName) : "";
    if (const Declared* type = type_of(name)) {
      graph += SizedField(field.number, NewInfo(field.body, name, *type));
      described.insert(name);
    } else {
      graph += field.whole;
    }
  }
  for (const RawField& node : fields) {
    if (node.number != GraphProto::kNodeFieldNumber) continue;
    for (const RawField& output : RawFields(node.body)) {
      if (output.number != NodeProto::kOutputFieldNumber) continue;
      const Declared* type = type_of(output.body);
      if (type == nullptr || described.contains(output.body)) continue;
      graph += SizedField(GraphProto::kValueInfoFieldNumber, NewInfo("", output.body, *type));
    }
  }
  return graph;
}

}  // namespace

absl::StatusOr<std::string> Annotated(const File& model, const Annotations& annotations) {
  FRIEZE_ASSIGN(const std::string bytes, model.Read(0, model.size()));
  std::string copy;
  for (const RawField& field : RawFields(bytes)) {
    if (field.number == ModelProto::kGraphFieldNumber) {
      copy += SizedField(field.number, NewGraph(field.body, annotations));
    } else {
      copy += field.whole;
    }
  }
  return copy;
}

absl::Status CheckExternalDataFrom(const File& model, const std::filesystem::path& target) {
  ModelProto proto;
  FRIEZE_TRY(ParseProto(model, Encoding::kBinary, proto));
  const std::filesystem::path& folder = model.directory().path();
  for (const std::string& location : ExternalLocations(proto)) {
    const std::filesystem::path data = folder / location;
    std::error_code ignored;
    if (equivalent(data, target, ignored)) {
      return InvalidInput(target.string(), " holds the weights of ", model.name(),
                          ", and would be overwritten");
    }
    if (!equivalent(data, target.parent_path() / location, ignored)) {
      return InvalidInput(model.name(), " keeps weights in ", Quoted{location},
                          ", which a copy at ", target.string(), " would not find; write it into ",
                          folder.string());
    }
  }
  return absl::OkStatus();
}

}  // namespace frieze::onnx

#include "loaders/onnx/model.h"

#include <algorithm>
#include <utility>

#include "frieze/onnx.pb.h"
#include "loaders/directory.h"
#include "loaders/limits.h"
#include "loaders/onnx/nodes.h"
#include "loaders/onnx/tensor_proto.h"

namespace frieze::onnx {
namespace {

absl::StatusOr<Opsets> ImportedOpsets(const ModelProto& model) {
  Opsets opsets;
  for (const OperatorSetIdProto& opset : model.opset_import()) {
    int64_t& version = opsets[ShortDomain(opset.domain())];
    version = std::max(version, opset.version());
  }
  const auto is_standard = [](const NodeProto& node) { return ShortDomain(node.domain()).empty(); };
  const auto standard = opsets.find("");
  // Opsets came with version 3 of the format.
  if (model.ir_version() >= 3 && (standard == opsets.end() || standard->second == 0) &&
      std::any_of(model.graph().node().begin(), model.graph().node().end(), is_standard)) {
    return InvalidModel("it does not say which opset it uses; it may be cut short");
  }
  return opsets;
}

// Counts the nodes that a graph comes to without making them, which would take half a minute for a
// million. Graphs that are passed to functions are counted again as they are made.
class InlinedSize {
 public:
  explicit InlinedSize(const Functions& functions) : functions_(functions) {}

  // It stops just past the limit.
  int64_t Of(const google::protobuf::RepeatedPtrField<NodeProto>& nodes, int depth = 0) {
    int64_t count = 0;
    for (const NodeProto& node : nodes) {
      if (depth > kMaxNesting || count > kMaxNodes) break;
      const auto called =
          functions_.find({ShortDomain(node.domain()), node.op_type(), node.overload()});
      count += called == functions_.end() ? 1 : Of(*called->second, depth + 1);
      for (const AttributeProto& attribute : node.attribute()) {
        count += Of(attribute.g().node(), depth + 1);
      }
    }
    return std::min(count, kMaxNodes + 1);
  }

 private:
  int64_t Of(const FunctionProto& function, int depth) {
    const auto [known, is_new] = sizes_.emplace(&function, 1);
    if (is_new) known->second = std::max<int64_t>(1, Of(function.node(), depth));
    return known->second;
  }

  const Functions& functions_;
  std::map<const FunctionProto*, int64_t> sizes_;
};

class OnnxFile final : public ModelFile {
 public:
  using ModelFile::ModelFile;

  absl::Status Parse(Encoding encoding) {
    FRIEZE_TRY(ParseProto(*file(), encoding, model_));
    if (!model_.has_graph()) {
      return InvalidModel(file()->name(),
                          " has no graph: it is cut short, or is not an ONNX model");
    }
    return Prefixed(Wire(), file()->name(), ": ");
  }

  std::string format() const override { return "onnx"; }

  std::vector<std::pair<std::string, std::string>> metadata() const override {
    std::vector<std::pair<std::string, std::string>> pairs;
    const auto add = [&](std::string_view key, std::string_view value) {
      if (!value.empty()) pairs.emplace_back(key, value);
    };
    add("ir_version", Cat(model_.ir_version()));
    for (const OperatorSetIdProto& opset : model_.opset_import()) {
      const std::string_view domain = ShortDomain(opset.domain());
      add(Cat("opset", domain.empty() ? "" : ".", domain), Cat(opset.version()));
    }
    add("producer_name", model_.producer_name());
    add("producer_version", model_.producer_version());
    add("domain", model_.domain());
    add("model_version", model_.model_version() == 0 ? "" : Cat(model_.model_version()));
    add("graph_name", model_.graph().name());
    add("doc_string", model_.doc_string());
    for (const auto& entry : model_.metadata_props())
      pairs.emplace_back(entry.key(), entry.value());
    return pairs;
  }

  absl::StatusOr<Graph> Import(const Cut& cut) const override { return ImportCut(*nodes_, cut); }

  std::vector<std::string> InputNames() const override { return InputNamesOf(*nodes_); }

  NameSpelling spelling() const override {
    return [](std::string_view tensor_name) { return std::string(tensor_name); };
  }

  void OpenCompanions() const override {
    for (const std::string& location : ExternalLocations(model_)) {
      file()->directory().Open(location, File::Mode::kReopen).IgnoreError();
    }
  }

 private:
  absl::Status Wire() {
    FRIEZE_ASSIGN(Opsets opsets, ImportedOpsets(model_));
    for (const FunctionProto& function : model_.functions()) {
      functions_[{ShortDomain(function.domain()), function.name(), function.overload()}] =
          &function;
    }
    FRIEZE_TRY(CheckNodeCount(InlinedSize(functions_).Of(model_.graph().node())));
    FRIEZE_ASSIGN(nodes_,
                  WireNodes(model_.graph(), {file(), std::move(opsets), &functions_, &custom()}));
    return absl::OkStatus();
  }

  ModelProto model_;
  Functions functions_;
  std::unique_ptr<const FileGraph> nodes_;
};

}  // namespace

absl::StatusOr<std::shared_ptr<const ModelFile>> OpenModelProto(
    const std::shared_ptr<const File>& file, Encoding encoding, const CustomEntries& custom) {
  auto model = std::make_shared<OnnxFile>(file, custom);
  FRIEZE_TRY(model->Parse(encoding));
  return model;
}

}  // namespace frieze::onnx

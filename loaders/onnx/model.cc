#include "loaders/onnx/model.h"

#include <algorithm>
#include <map>
#include <utility>
#include <vector>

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
// million. A graph that is passed to a function counts each time that it is passed on or used,
// since each is a copy.
class InlinedSize {
 public:
  explicit InlinedSize(const Functions& functions) : functions_(functions) {}

  // It stops just past the limit.
  int64_t Of(const GraphProto& graph) && {
    AddNodes(graph.node(), nullptr, 0);
    return count_;
  }

 private:
  using NodeList = google::protobuf::RepeatedPtrField<NodeProto>;
  struct Call;
  // An attribute, and the call that gives the references within it their meaning.
  struct Bound {
    const AttributeProto* attribute = nullptr;
    const Call* call = nullptr;
  };
  struct Call {
    std::map<std::string_view, Bound> attributes;
  };

  // What Instantiate puts in its place, which may be nothing.
  static Bound Resolve(const AttributeProto& attribute, const Call* call) {
    if (attribute.ref_attr_name().empty() || call == nullptr) return {&attribute, call};
    const auto found = call->attributes.find(attribute.ref_attr_name());
    return found == call->attributes.end() ? Bound() : found->second;
  }

  void AddNodes(const NodeList& nodes, const Call* within, int depth) {
    for (const NodeProto& node : nodes) {
      if (count_ > kMaxNodes) return;
      const int64_t before = count_;
      AddCalled(node, within, depth);
      count_ = std::max(count_, before + 1);
      for (const AttributeProto& attribute : node.attribute()) {
        const Bound bound = Resolve(attribute, within);
        if (bound.attribute) AddNodes(bound.attribute->g().node(), bound.call, depth + 1);
      }
    }
  }

  // A call that is recursive or too deep is left for the importer to refuse.
  void AddCalled(const NodeProto& node, const Call* within, int depth) {
    const auto called =
        functions_.find({ShortDomain(node.domain()), node.op_type(), node.overload()});
    if (called == functions_.end() || depth > kMaxNesting) return;
    const FunctionProto& function = *called->second;
    if (std::count(open_.begin(), open_.end(), &function) != 0) return;
    Call call;
    for (const AttributeProto& fallback : function.attribute_proto()) {
      call.attributes[fallback.name()] = {&fallback, nullptr};
    }
    for (const AttributeProto& given : node.attribute()) {
      const Bound bound = Resolve(given, within);
      if (bound.attribute) call.attributes[given.name()] = bound;
    }
    open_.push_back(&function);
    AddNodes(function.node(), &call, depth + 1);
    open_.pop_back();
  }

  const Functions& functions_;
  std::vector<const FunctionProto*> open_;
  int64_t count_ = 0;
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
    FRIEZE_TRY(CheckNodeCount(InlinedSize(functions_).Of(model_.graph())));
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

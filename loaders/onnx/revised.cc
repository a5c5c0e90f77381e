#include <algorithm>
#include <set>
#include <system_error>

#include "frieze/onnx.pb.h"
#include "loaders/content.h"
#include "loaders/directory.h"
#include "loaders/onnx/encode.h"
#include "loaders/onnx/scopes.h"
#include "loaders/onnx/tensor_proto.h"
#include "loaders/onnx/writer.h"
#include "loaders/proto_file.h"

namespace frieze::onnx {
namespace {

using NameSet = std::set<std::string, std::less<>>;
using Infos = google::protobuf::RepeatedPtrField<ValueInfoProto>;

template <class Items, class Predicate>
void KeepIf(Items& items, const Predicate& keeps) {
  const auto end = std::stable_partition(items.pointer_begin(), items.pointer_end(),
                                         [&](const auto* item) { return keeps(*item); });
  items.erase(items.begin() + (end - items.pointer_begin()), items.end());
}

// The tensors that the outputs are computed from, as far back as those that are `given`.
NameSet Needed(const GraphProto& graph, const Face& face, const NameSet& given) {
  std::map<std::string_view, const NodeProto*> makers;
  for (const NodeProto& node : graph.node()) {
    for (const std::string& output : node.output()) makers[output] = &node;
  }
  NameSet needed;
  Names pending;
  for (const Port& output : face.outputs) pending.emplace_back(output.name);
  while (!pending.empty()) {
    const std::string_view name = pending.back();
    pending.pop_back();
    if (name.empty() || !needed.emplace(name).second) continue;
    const auto maker = makers.find(name);
    if (maker == makers.end() || given.contains(name)) continue;
    pending.insert(pending.end(), maker->second->input().begin(), maker->second->input().end());
    for (const std::string_view captured : CapturedBy(*maker->second)) pending.push_back(captured);
  }
  return needed;
}

// A port that is no plain tensor keeps what the file says of it.
absl::Status ReplacePorts(const std::vector<Port>& ports, Infos& infos) {
  Infos old;
  old.Swap(&infos);
  for (const Port& port : ports) {
    const auto own = std::find_if(old.begin(), old.end(),
                                  [&](const auto& info) { return info.name() == port.name; });
    if (own != old.end() && !(own->type().has_tensor_type() && port.type.shape)) {
      *infos.Add() = *own;
    } else {
      FRIEZE_TRY(EncodePort(port, *infos.Add()));
    }
  }
  return absl::OkStatus();
}

absl::Status Revise(const Face& face, GraphProto& graph) {
  NameSet given;
  for (const Port& input : face.inputs) given.insert(input.name);
  for (const auto& [name, weight] : face.weights) given.insert(name);
  const NameSet needed = Needed(graph, face, given);
  const auto stays = [&](const std::string& name) {
    return needed.contains(name) && !given.contains(name);
  };
  KeepIf(*graph.mutable_node(), [&](const NodeProto& node) {
    return std::any_of(node.output().begin(), node.output().end(), stays);
  });
  for (NodeProto& node : *graph.mutable_node()) {
    for (std::string& output : *node.mutable_output()) {
      if (given.contains(output)) output += " (unused)";
    }
  }
  KeepIf(*graph.mutable_value_info(), [&](const auto& info) { return stays(info.name()); });
  KeepIf(*graph.mutable_initializer(), [&](const auto& tensor) { return stays(tensor.name()); });
  KeepIf(*graph.mutable_sparse_initializer(),
         [&](const auto& sparse) { return stays(sparse.values().name()); });
  for (const auto& [name, weight] : face.weights) {
    if (needed.contains(name)) FRIEZE_TRY(EncodeTensor(name, weight, *graph.add_initializer()));
  }
  FRIEZE_TRY(ReplacePorts(face.inputs, *graph.mutable_input()));
  return ReplacePorts(face.outputs, *graph.mutable_output());
}

absl::Status TakeInExternalData(const std::shared_ptr<const File>& source, ModelProto& model) {
  for (const TensorProto* tensor : ExternalTensors(model)) {
    FRIEZE_ASSIGN(const Weight weight, DecodeTensor(*tensor, source));
    FRIEZE_TRY(
        EncodeTensor(std::string(tensor->name()), weight, const_cast<TensorProto&>(*tensor)));
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<std::string> Revised(const std::shared_ptr<const File>& source, const Face& face,
                                    const std::filesystem::path& target) {
  FRIEZE_ASSIGN(const Content content, Identify(*source));
  ModelProto model;
  FRIEZE_TRY(ParseProto(*source, content.encoding, model, Payloads::kRead));
  bool finds_data = true;
  for (const std::string& location : ExternalLocations(model)) {
    const std::filesystem::path data = source->directory().path() / location;
    std::error_code ignored;
    if (equivalent(data, target, ignored)) {
      return InvalidInput(target.string(), " holds the weights of ", source->name());
    }
    finds_data &= equivalent(data, target.parent_path() / location, ignored);
  }
  FRIEZE_TRY(Revise(face, *model.mutable_graph()));
  // Before version 4 of the format every weight had to be an input, and before 3 there was one
  // opset.
  model.set_ir_version(std::max<int64_t>(model.ir_version(), 4));
  if (model.opset_import().empty()) model.add_opset_import()->set_version(1);
  if (finds_data) return Serialized(model);

  FRIEZE_TRY(TakeInExternalData(source, model));
  absl::StatusOr<std::string> bytes = Serialized(model);
  FRIEZE_TRY(Prefixed(bytes.status(), "save it beside ", source->name(), ", to share its data: "));
  return bytes;
}

}  // namespace frieze::onnx

#include "loaders/tensorflow/called.h"

#include <string>

#include "absl/container/flat_hash_map.h"
#include "loaders/file.h"
#include "loaders/proto_file.h"

namespace frieze::tensorflow {
namespace {

using google::protobuf::RepeatedPtrField;

void AddFunctionsNamed(const RepeatedPtrField<NamedAttrValue>& attributes,
                       std::vector<std::string_view>& names) {
  const auto add = [&](const NameAttrList& function) {
    names.push_back(function.name());
    AddFunctionsNamed(function.attr(), names);
  };
  for (const NamedAttrValue& attribute : attributes) {
    if (attribute.value().has_func()) add(attribute.value().func());
    for (const NameAttrList& function : attribute.value().list().func()) add(function);
  }
}

}  // namespace

std::vector<std::string_view> NamesUsed(const NodeDef& node) {
  std::vector<std::string_view> names = {node.op()};
  AddFunctionsNamed(node.attr(), names);
  return names;
}

absl::Status ParseCalledFunctions(const File& file, GraphDef& graph) {
  if (graph.library().unparsed_function().empty()) return absl::OkStatus();
  FunctionDefLibrary& library = *graph.mutable_library();
  RepeatedPtrField<std::string> all;
  all.Swap(library.mutable_unparsed_function());

  absl::flat_hash_map<std::string, std::string_view> unparsed;
  for (const std::string& bytes : all) {
    FunctionHead head;
    if (!ParsePart(bytes, head)) {
      return InvalidModel(file.name(), " is damaged: one of its functions does not parse");
    }
    unparsed[head.signature().name()] = bytes;
  }
  const auto parse_callees = [&](const RepeatedPtrField<NodeDef>& nodes) -> absl::Status {
    for (const NodeDef& node : nodes) {
      for (const std::string_view name : NamesUsed(node)) {
        const auto callee = unparsed.extract(std::string(name));
        if (!callee || ParsePart(callee.mapped(), *library.add_function())) continue;
        return InvalidModel(file.name(), " is damaged: function ", Quoted{name}, " does not parse");
      }
    }
    return absl::OkStatus();
  };
  FRIEZE_TRY(parse_callees(graph.node()));
  for (int i = 0; i < library.function_size(); ++i) {
    FRIEZE_TRY(parse_callees(library.function(i).node_def()));
  }
  return absl::OkStatus();
}

}  // namespace frieze::tensorflow

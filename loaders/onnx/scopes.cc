#include "loaders/onnx/scopes.h"

#include <map>
#include <set>

#include "frieze/onnx.pb.h"

namespace frieze::onnx {
namespace {

using NameViews = std::set<std::string_view>;
using Attributes = std::map<std::string_view, const AttributeProto*>;

void EraseDefined(const GraphProto& graph, NameViews& names) {
  for (const ValueInfoProto& input : graph.input()) names.erase(input.name());
  for (const TensorProto& tensor : graph.initializer()) names.erase(tensor.name());
  for (const SparseTensorProto& tensor : graph.sparse_initializer()) {
    names.erase(tensor.values().name());
  }
  for (const NodeProto& node : graph.node()) {
    for (const std::string& name : node.output()) names.erase(name);
  }
}

void Substitute(GraphProto& graph, const Attributes& given, const NameViews& absent) {
  for (NodeProto& node : *graph.mutable_node()) {
    for (std::string& name : *node.mutable_input()) {
      if (absent.contains(name)) name.clear();
    }
    for (int i = node.attribute_size() - 1; i >= 0; --i) {
      AttributeProto& attribute = *node.mutable_attribute(i);
      if (attribute.ref_attr_name().empty()) {
        if (!attribute.has_g()) continue;
        NameViews still_absent = absent;
        EraseDefined(attribute.g(), still_absent);
        Substitute(*attribute.mutable_g(), given, still_absent);
      } else if (const auto found = given.find(attribute.ref_attr_name()); found != given.end()) {
        const std::string name = attribute.name();
        attribute = *found->second;
        attribute.set_name(name);
      } else {
        node.mutable_attribute()->DeleteSubrange(i, 1);
      }
    }
  }
}

}  // namespace

Names CapturedBy(const GraphProto& graph) {
  NameViews names;
  for (const ValueInfoProto& output : graph.output()) names.insert(output.name());
  for (const NodeProto& node : graph.node()) {
    names.insert(node.input().begin(), node.input().end());
    for (const std::string_view name : CapturedBy(node)) names.insert(name);
  }
  names.erase("");
  EraseDefined(graph, names);
  return {names.begin(), names.end()};
}

Names CapturedBy(const NodeProto& node) {
  NameViews names;
  for (const AttributeProto& attribute : node.attribute()) {
    if (!attribute.has_g()) continue;
    for (const std::string_view name : CapturedBy(attribute.g())) names.insert(name);
  }
  return {names.begin(), names.end()};
}

absl::StatusOr<GraphProto> Instantiate(const FunctionProto& function, const NodeProto& call) {
  if (call.output_size() > function.output_size()) {
    return InvalidModel("has ", Count(call.output_size(), "output"), ", but its function has ",
                        function.output_size());
  }
  Attributes given;
  for (const auto* attributes : {&function.attribute_proto(), &call.attribute()}) {
    for (const AttributeProto& attribute : *attributes) given[attribute.name()] = &attribute;
  }
  for (const auto& [name, attribute] : given) {
    if (attribute->has_g() && !CapturedBy(attribute->g()).empty()) {
      return NotSupported("a graph that captures values, as the attribute ", Quoted{name});
    }
  }

  GraphProto graph;
  NameViews absent;
  for (int i = 0; i < function.input_size(); ++i) {
    graph.add_input()->set_name(function.input(i));
    if (i >= call.input_size() || call.input(i).empty()) absent.insert(function.input(i));
  }
  for (const std::string& name : function.output()) graph.add_output()->set_name(name);
  *graph.mutable_node() = function.node();
  Substitute(graph, given, absent);
  return graph;
}

}  // namespace frieze::onnx

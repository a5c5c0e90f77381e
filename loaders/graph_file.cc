#include "loaders/graph_file.h"

#include <algorithm>

namespace frieze {
namespace {

void DropUnreadInputs(Graph& graph) {
  std::vector<bool> is_read(graph.edge_count());
  for (const Port& output : graph.outputs()) is_read[Index(output.edge)] = true;
  for (const Node& node : graph.nodes()) {
    for (const Edge input : node.inputs) {
      if (input != Edge::kNone) is_read[Index(input)] = true;
    }
  }
  for (int i = std::ssize(graph.inputs()) - 1; i >= 0; --i) {
    if (!is_read[Index(graph.inputs()[i].edge)]) graph.RemoveInput(i);
  }
}

}  // namespace

absl::StatusOr<Edge> GraphFile::Find(const std::string& name) const {
  const std::string wanted = Canonical(name);
  std::vector<std::string> names;
  for (const std::vector<Port>* ports : {&graph_.outputs(), &graph_.inputs()}) {
    for (const Port& port : *ports) {
      if (Canonical(port.name) == wanted) return port.edge;
      names.push_back(port.name);
    }
  }
  for (int index = 0; index < graph_.edge_count(); ++index) {
    const auto edge = static_cast<Edge>(index);
    if (graph_.name(edge) == wanted && graph_.producer(edge)) return graph_.Current(edge);
  }
  return InvalidInput("the model has no tensor ", Quoted{name}, Suggestion(name, names));
}

absl::StatusOr<Graph> GraphFile::Import(const Cut& cut) const {
  if (!cut.signature.empty())
    return InvalidInput("a signature is chosen before a gradient is taken");
  Graph graph = graph_;
  const std::vector<std::string> own = InputNames();
  for (const std::string& name : cut.inputs) {
    if (std::count(own.begin(), own.end(), Canonical(name)) > 0) continue;
    FRIEZE_ASSIGN(const Edge edge, Find(name));
    if (graph.producer(edge)) graph.Replace(edge, graph.AddInput(Canonical(name), {}));
  }
  graph.ClearOutputs();
  for (size_t i = 0; i < shown_ && cut.outputs.empty(); ++i) {
    graph.AddOutput(graph_.outputs()[i].name, graph_.outputs()[i].edge);
  }
  for (const std::string& name : cut.outputs) {
    FRIEZE_ASSIGN(const Edge edge, Find(name));
    graph.AddOutput(name, edge);
  }
  graph.Tidy();
  DropUnreadInputs(graph);
  return graph;
}

std::vector<std::string> GraphFile::InputNames() const {
  std::vector<std::string> names = source_->InputNames();
  for (const Port& input : graph_.inputs()) names.push_back(input.name);
  return names;
}

}  // namespace frieze

#include "loaders/import.h"

#include <algorithm>
#include <cstdint>
#include <memory>
#include <set>
#include <utility>

namespace frieze {
namespace {

std::vector<std::string> AllNames(const FileGraph& file) {
  std::vector<std::string> names;
  for (int node = 0; node < file.wiring().size(); ++node) {
    for (int output = 0; output < std::max(file.wiring()[node].output_count, 1); ++output) {
      names.push_back(file.NameOf({node, output}));
    }
  }
  return names;
}

absl::StatusOr<std::vector<Source>> Resolve(const FileGraph& file,
                                            const std::vector<std::string>& names) {
  std::vector<Source> sources;
  for (const std::string& name : names) {
    const std::optional<Source> source = file.Find(name);
    if (!source) {
      return InvalidInput("the model has no tensor ", Quoted{name},
                          Suggestion(name, AllNames(file)));
    }
    sources.push_back(*source);
  }
  return sources;
}

absl::StatusOr<std::vector<std::string>> OutputNames(const FileGraph& file, const Cut& cut) {
  if (cut.outputs.empty()) return file.DefaultOutputs();
  return cut.outputs;
}

// Answers one question about one part of a file's graph.
class Importer {
 public:
  Importer(const FileGraph& file, const Ends& ends)
      : file_(file),
        wiring_(file.wiring()),
        ends_(ends),
        fed_(ends.inputs.begin(), ends.inputs.end()),
        used_(wiring_.size()),
        edges_(wiring_.size()) {}

  absl::StatusOr<std::vector<int>> Reached() const {
    std::vector<int> starts = Makers();
    for (const int control : ends_.controls) starts.push_back(Maker({control, 0}));
    return Sorted(starts, Follow::kDataAndControl);
  }

  absl::StatusOr<std::vector<bool>> InputsRead() && {
    FRIEZE_TRY(Prune().status());
    std::vector<bool> read;
    for (const Source input : ends_.inputs) read.push_back(inputs_.contains(input));
    return read;
  }

  absl::StatusOr<Graph> Model(const std::vector<std::string>& output_names) && {
    FRIEZE_ASSIGN(const std::vector<int> order, Prune());
    for (const Source input : inputs_) FRIEZE_TRY(AddInput(input));
    for (const int node : order) FRIEZE_TRY(AddNode(node));
    for (size_t i = 0; i < output_names.size(); ++i) {
      graph_.AddOutput(output_names[i], EdgeOf(ends_.outputs[i]),
                       file_.TypeOf(ends_.outputs[i]).value_or(Declared()));
    }
    graph_.Tidy();
    return std::move(graph_);
  }

  absl::StatusOr<Graph> Body() && {
    FRIEZE_ASSIGN(const std::vector<int> order, Prune());
    for (const Source input : ends_.inputs) {
      const bool is_read = inputs_.contains(input);
      const Edge edge = graph_.AddInput(is_read ? file_.NameOf(input) : "", {});
      if (is_read) edges_[input.node][input.output] = edge;
    }
    for (const int node : order) FRIEZE_TRY(AddNode(node));
    for (const Source output : ends_.outputs) {
      graph_.AddOutput(file_.NameOf(output), EdgeOf(output));
    }
    graph_.Tidy();
    return std::move(graph_);
  }

 private:
  enum class Follow : uint8_t { kData, kDataAndControl };

  bool IsFed(Source source) const {
    return (wiring_[source.node].is_input && source.output == 0) || fed_.contains(source);
  }

  // The node that must run to make `source`, or -1.
  int Maker(Source source) const { return source.node < 0 || IsFed(source) ? -1 : source.node; }

  // `starts` and the nodes behind them, each after those that it follows.
  absl::StatusOr<std::vector<int>> Sorted(std::vector<int> starts, Follow follow) const {
    enum class State : uint8_t { kNew, kOpen, kDone };
    std::vector<State> states(wiring_.size(), State::kNew);
    std::vector<std::pair<int, size_t>> stack;  // A node, and its next edge to follow.
    const auto visit = [&](int node) {
      if (node < 0 || states[node] == State::kDone) return absl::OkStatus();
      if (states[node] == State::kOpen) {
        return InvalidModel("the graph has a cycle: ", file_.OriginOf(stack.back().first),
                            " depends on itself through ", file_.OriginOf(node));
      }
      if (!wiring_[node].fault.ok()) {
        return Prefixed(wiring_[node].fault, file_.OriginOf(node), ": ");
      }
      states[node] = State::kOpen;
      stack.emplace_back(node, 0);
      return absl::OkStatus();
    };

    std::vector<int> order;
    for (size_t i = 0; i < starts.size(); ++i) {
      FRIEZE_TRY(visit(starts[i]));
      while (!stack.empty()) {
        const int node = stack.back().first;
        const size_t next = stack.back().second++;
        const Wiring& wires = wiring_[node];
        if (next < wires.inputs.size()) {
          FRIEZE_TRY(visit(Maker(wires.inputs[next])));
        } else if (follow == Follow::kDataAndControl &&
                   next - wires.inputs.size() < wires.controls.size()) {
          FRIEZE_TRY(visit(Maker({wires.controls[next - wires.inputs.size()], 0})));
        } else {
          states[node] = State::kDone;
          order.push_back(node);
          if (follow == Follow::kDataAndControl) {
            starts.insert(starts.end(), wires.feedback.begin(), wires.feedback.end());
          }
          stack.pop_back();
        }
      }
    }
    return order;
  }

  std::vector<int> Makers() const {
    std::vector<int> makers;
    for (const Source output : ends_.outputs) makers.push_back(Maker(output));
    return makers;
  }

  // The nodes that must run, with their edges marked as used. Control edges only pick the roots.
  absl::StatusOr<std::vector<int>> Prune() {
    FRIEZE_ASSIGN(const std::vector<int> reached, Reached());
    std::vector<int> starts = Makers();
    for (const int node : reached) {
      if (wiring_[node].is_root) starts.push_back(node);
    }
    FRIEZE_ASSIGN(std::vector<int> order, Sorted(starts, Follow::kData));
    for (const Source output : ends_.outputs) Use(output);
    for (const int node : order) {
      for (const Source input : wiring_[node].inputs) Use(input);
    }
    return order;
  }

  void Use(Source source) {
    if (source.node < 0) return;
    Edges& edges = edges_[source.node];
    if (edges.size() <= source.output) edges.resize(source.output + 1, Edge::kNone);
    if (IsFed(source)) {
      inputs_.insert(source);
    } else {
      used_[source.node].resize(edges.size());
      used_[source.node][source.output] = true;
    }
  }

  Edge EdgeOf(Source source) const {
    return source.node < 0 ? Edge::kNone : edges_[source.node][source.output];
  }

  std::shared_ptr<const Origin> OriginOf(int node) const {
    return std::make_shared<const Origin>(file_.OriginOf(node));
  }

  // A constant may be replaced by a tensor of any shape.
  absl::StatusOr<Declared> FedType(Source source) const {
    const Wiring& wires = wiring_[source.node];
    if (!wires.is_input && wires.inputs.empty() && source.output == 0) {
      Graph scratch;
      NodeSite site = {scratch, OriginOf(source.node), {}, {true}};
      site.used_outputs.resize(std::max(wires.output_count, 1));
      const EdgesOr edges = file_.Translate(source.node, std::move(site));
      if (const Weight* weight = edges.ok() ? scratch.weight(edges->front()) : nullptr) {
        return Declared{.kind = ValueKind::kTensor, .dtype = weight->dtype()};
      }
    }
    return file_.TypeOf(source);
  }

  absl::Status AddInput(Source source) {
    Edge& edge = edges_[source.node][source.output];
    absl::StatusOr<Declared> type = FedType(source);
    if (type.ok()) {
      edge = graph_.AddInput(file_.NameOf(source), *std::move(type));
    } else if (CodeOf(type.status()) == ErrorCode::kUnsupported) {
      const Unsupported input = {Cat("Input (", MessageOf(type.status()), ")")};
      edge = graph_.AddNode(input, {}, 1, OriginOf(source.node)).outputs[0];
      graph_.SetName(edge, file_.NameOf(source));
    } else {
      return Prefixed(type.status(), "input ", Quoted{file_.NameOf(source)}, ": ");
    }
    return absl::OkStatus();
  }

  absl::Status AddNode(int node) {
    NodeSite site = {graph_, OriginOf(node), {}, std::move(used_[node])};
    for (const Source input : wiring_[node].inputs) site.inputs.push_back(EdgeOf(input));
    site.used_outputs.resize(
        std::max<size_t>(site.used_outputs.size(), wiring_[node].output_count));
    FRIEZE_ASSIGN(const Edges made, file_.Translate(node, std::move(site)));

    for (int output = 0; output < made.size(); ++output) {
      if (made[output] == Edge::kNone || IsFed({node, output})) continue;
      if (output < edges_[node].size()) edges_[node][output] = made[output];
      // A node that passes its input on leaves the edge its first name.
      if (graph_.name(made[output]).empty()) {
        graph_.SetName(made[output], file_.NameOf({node, output}));
        const Declared claimed = file_.TypeOf({node, output}).value_or(Declared());
        if (claimed.shape) graph_.AddClaim({graph_.name(made[output]), made[output], claimed});
      }
    }
    return absl::OkStatus();
  }

  const FileGraph& file_;
  const std::vector<Wiring>& wiring_;
  const Ends& ends_;
  std::set<Source> fed_;
  std::set<Source> inputs_;  // Those of the fed tensors that are needed.
  std::vector<std::vector<bool>> used_;
  std::vector<Edges> edges_;
  Graph graph_;
};

}  // namespace

absl::StatusOr<Ends> EndsOf(const FileGraph& file, const Cut& cut) {
  FRIEZE_ASSIGN(const std::vector<std::string> output_names, OutputNames(file, cut));
  Ends ends;
  FRIEZE_ASSIGN(ends.outputs, Resolve(file, output_names));
  FRIEZE_ASSIGN(ends.inputs, Resolve(file, cut.inputs));
  return ends;
}

absl::StatusOr<std::vector<int>> NodesReached(const FileGraph& file, const Ends& ends) {
  return Importer(file, ends).Reached();
}

absl::StatusOr<std::vector<bool>> InputsRead(const FileGraph& file, const Ends& ends) {
  return Importer(file, ends).InputsRead();
}

absl::StatusOr<Graph> ImportBody(const FileGraph& file, const Ends& ends) {
  return Importer(file, ends).Body();
}

std::vector<std::string> InputNamesOf(const FileGraph& file) {
  std::vector<std::string> names;
  for (int node = 0; node < file.wiring().size(); ++node) {
    if (file.wiring()[node].is_input) names.push_back(file.NameOf({node, 0}));
  }
  return names;
}

absl::StatusOr<Graph> ImportCut(const FileGraph& file, const Cut& cut) {
  if (!cut.signature.empty()) {
    return InvalidInput("the model has no signature ", Quoted{cut.signature},
                        "; only a SavedModel has signatures");
  }
  Cut named = cut;
  FRIEZE_ASSIGN(named.outputs, OutputNames(file, cut));
  FRIEZE_ASSIGN(const Ends ends, EndsOf(file, named));
  return Importer(file, ends).Model(named.outputs);
}

}  // namespace frieze

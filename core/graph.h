// An acyclic graph of typed ops: what a loader makes, passes rewrite, and the runtime runs.

#ifndef FRIEZE_CORE_GRAPH_H_
#define FRIEZE_CORE_GRAPH_H_

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/edge.h"
#include "core/op.h"
#include "core/weight.h"
#include "frieze/value.h"

namespace frieze {

// What the file calls a node. Only messages use it. The nodes of a composition share one.
struct Origin {
  std::string name = {};
  std::string op_type = {};
};

// As `name (OpType)`.
void AppendText(std::string& out, const Origin& origin);

// One size as a file or a user declares it: a number, a name, or neither.
struct DeclaredSize {
  std::optional<int64_t> value = {};
  std::string symbol = {};
  bool chosen = false;  // The file leaves it open, and the number is the user's.
};

// A type as a file or a user declares it. For a sequence or an optional, `dtype` and `shape` are
// those of the tensors within.
struct Declared {
  std::optional<ValueKind> kind = {};
  std::optional<DType> dtype = {};
  std::optional<std::vector<DeclaredSize>> shape = {};
};

// An input or output of a graph, under the name that the caller uses for it. An input's type binds
// the caller. An output's is only the file's claim.
struct Port {
  std::string name;
  Edge edge = Edge::kNone;
  Declared type = {};
};

// The two ops that have no kernel because every room must know them.

// No inputs, and one output.
struct Constant {
  Weight weight;

  std::string_view name() const { return "Constant"; }
  void Rules(Solver& /*s*/) const {}  // The solver starts from constants.
};

// Stands for a node that Frieze cannot run. It is an error only if the outputs need it.
struct Unsupported {
  std::string what;  // The op type, with the dtype or attribute if that is what is lacking.

  std::string_view name() const { return "Unsupported"; }
  void Rules(Solver& /*s*/) const {}
};

struct Node {
  Op op;
  Edges inputs;
  Edges outputs;
  std::shared_ptr<const Origin> origin;
  Bodies bodies = {};
  // The op's, but `random` and `root` if anything in a body is.
  Traits traits = {};
};

class Graph {
 public:
  Edge AddInput(std::string name, Declared type);
  void AddOutput(std::string name, Edge edge, Declared type = {});

  // Appends a node, whose inputs already exist, and returns it with its new output edges.
  const Node& AddNode(Op op, Edges inputs, int output_count, std::shared_ptr<const Origin> origin,
                      Bodies bodies = {});

  // Every node comes after those that it reads, except between `Replace` and `Tidy`.
  const std::vector<Node>& nodes() const { return nodes_; }
  const std::vector<Port>& inputs() const { return inputs_; }
  const std::vector<Port>& outputs() const { return outputs_; }
  Declared& input_type(int i) { return inputs_[i].type; }
  void SetOutputEdge(int i, Edge edge) { outputs_[i].edge = edge; }
  void ClearOutputs() { outputs_.clear(); }
  // Nothing may read it any more.
  void RemoveInput(int i) { inputs_.erase(inputs_.begin() + i); }
  // What the file says of inner tensors, which may be stale.
  const std::vector<Port>& claims() const { return claims_; }
  void AddClaim(Port claim) { claims_.push_back(std::move(claim)); }
  int edge_count() const { return static_cast<int>(edges_.size()); }

  // The node that makes `edge`, or null for an input. Adding a node invalidates the pointer.
  const Node* producer(Edge edge) const;
  // The weight on `edge` if a Constant makes it, or else null.
  const Weight* weight(Edge edge) const;

  // The file's name for an edge. Edges inside a composition have none.
  const std::string& name(Edge edge) const { return edges_[Index(edge)].name; }
  void SetName(Edge edge, std::string name) { edges_[Index(edge)].name = std::move(name); }

  // Makes every reader of `from`, now or later, read `to`, which must not depend on `from`.
  void Replace(Edge from, Edge to);
  // The edge that stands for `edge` after all replacements so far.
  Edge Current(Edge edge) const;
  // Points the inputs of one node at their current edges.
  const Node& Refresh(int node);

  // Lets `Tidy` drop a node even if it is a root, because others now do its work.
  void Retire(int node) { nodes_[node].traits.root = false; }
  void SetBody(int node, int body, std::shared_ptr<const Graph> graph) {
    nodes_[node].bodies[body] = std::move(graph);
  }

  // Applies the replacements, drops the nodes that neither an output nor a root needs, and restores
  // the order. Inputs are kept.
  void Tidy();

 private:
  struct EdgeInfo {
    int producer = -1;
    Edge replacement = Edge::kNone;
    std::string name = {};
  };

  Edge AddEdge(int producer);

  std::vector<Node> nodes_;
  std::vector<EdgeInfo> edges_;
  std::vector<Port> inputs_;
  std::vector<Port> outputs_;
  std::vector<Port> claims_;
};

// Visits every node, those in bodies too.
void ForEachNode(const Graph& graph, absl::FunctionRef<void(const Graph&, const Node&)> visit);

}  // namespace frieze

#endif  // FRIEZE_CORE_GRAPH_H_

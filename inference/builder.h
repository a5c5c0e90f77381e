#ifndef FRIEZE_INFERENCE_BUILDER_H_
#define FRIEZE_INFERENCE_BUILDER_H_

#include <optional>

#include "core/emitter.h"
#include "core/graph.h"
#include "inference/dim.h"

namespace frieze {

class Analysis;

// Adds the nodes that will replace one node of a solved graph, and solves each as it comes. This is
// what Lower and Reorder see, and what passes build with.
class Builder : public Emitter {
 public:
  Builder(Graph& graph, Analysis& analysis, Node node)
      : Emitter(graph, node.origin), analysis_(analysis), node_(std::move(node)) {}

  using Emitter::Add;
  Edges Add(Op op, Edges inputs, int output_count, Bodies bodies = {}) override;

  // The node being replaced. An absent input is Edge::kNone.
  const Node& node() const { return node_; }
  const Edges& inputs() const { return node_.inputs; }
  Edge input(size_t i) const { return i < node_.inputs.size() ? node_.inputs[i] : Edge::kNone; }
  Edge output(int i) const { return node_.outputs[i]; }
  int output_count() const { return static_cast<int>(node_.outputs.size()); }
  const Graph& graph() const { return graph_; }

  // What is known of any edge. Sizes that are Same are equal; a size may be Unknown.
  std::optional<DType> dtype(Edge edge) const;
  std::optional<int> rank(Edge edge) const;
  std::optional<Dims> shape(Edge edge) const;
  // The value of a small tensor.
  std::optional<Tensor> tensor(Edge edge) const;
  std::optional<std::vector<int64_t>> ints(Edge edge) const;
  // Whether a list of the axes of input 0, whose rank is known, has this one or is unknown.
  bool MayList(Edge axes, int axis) const;

  // Makes the readers of the node's outputs read `edges` instead.
  void Replace(const Edges& edges);

 private:
  Analysis& analysis_;
  Node node_;
};

}  // namespace frieze

#endif  // FRIEZE_INFERENCE_BUILDER_H_

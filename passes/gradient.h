// Differentiation, in reverse mode. Each op has its own rule: see ops/backward.h.

#ifndef FRIEZE_PASSES_GRADIENT_H_
#define FRIEZE_PASSES_GRADIENT_H_

#include "core/graph.h"

namespace frieze {

// Makes `edge` one that no pass will fold or merge with another, so that a gradient can be taken
// with respect to it.
void Watch(Graph& graph, Edge edge);
// Undoes that for every edge, and leaves the graph tidy.
void Unwatch(Graph& graph);

// Lowers the graph, and adds the gradients of the sum of `of`, each weighed by its seed, which is
// broadcast, or is kNone for 1. Returns one for each of `wrt`, or kNone where none reaches it.
//
// `of` and `wrt` are among the graph's outputs or inputs. The graph is left to be tidied.
EdgesOr Differentiate(Graph& graph, const Edges& of, const Edges& seeds, const Edges& wrt);

}  // namespace frieze

#endif  // FRIEZE_PASSES_GRADIENT_H_

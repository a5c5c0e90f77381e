#ifndef FRIEZE_PASSES_FOLD_H_
#define FRIEZE_PASSES_FOLD_H_

#include <optional>

#include "core/emitter.h"
#include "core/graph.h"

namespace frieze {

// Constants for the outputs of a node whose inputs are all constants, if it can be folded. A node
// that fails is left to be reported by whatever checks or runs it.
//
// A large result is not computed here. It becomes a weight that reads its inputs and computes
// itself when a kernel packs it, so that a transposed matrix, say, is never in memory beside all
// the others.
std::optional<Edges> FoldNode(const Graph& graph, const Node& node, Emitter& emitter);

}  // namespace frieze

#endif  // FRIEZE_PASSES_FOLD_H_

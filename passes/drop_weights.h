#ifndef FRIEZE_PASSES_DROP_WEIGHTS_H_
#define FRIEZE_PASSES_DROP_WEIGHTS_H_

#include "core/graph.h"

namespace frieze {

// Leaves a graph that can be solved but not run, and that holds neither its file nor much memory.
// The constants that sizes may depend on are read, and the others keep only a dtype and a shape.
void DropWeights(Graph& graph);

}  // namespace frieze

#endif  // FRIEZE_PASSES_DROP_WEIGHTS_H_

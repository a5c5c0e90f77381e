#ifndef FRIEZE_PASSES_FUSE_CHAINS_H_
#define FRIEZE_PASSES_FUSE_CHAINS_H_

#include "core/graph.h"
#include "inference/analysis.h"

namespace frieze {

// Makes one Chain of elementwise ops whose results nothing but one another reads. It hides them
// from other passes, and so runs last.
void FuseChains(Graph& graph, Analysis& analysis);

}  // namespace frieze

#endif  // FRIEZE_PASSES_FUSE_CHAINS_H_

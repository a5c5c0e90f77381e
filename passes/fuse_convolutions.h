#ifndef FRIEZE_PASSES_FUSE_CONVOLUTIONS_H_
#define FRIEZE_PASSES_FUSE_CONVOLUTIONS_H_

#include "core/graph.h"
#include "inference/analysis.h"

namespace frieze {

// Makes a ConvChain of convolutions that hand one another images too large for the cache. It comes
// after the epilogues are fused.
void FuseConvolutions(Graph& graph, Analysis& analysis);

}  // namespace frieze

#endif  // FRIEZE_PASSES_FUSE_CONVOLUTIONS_H_

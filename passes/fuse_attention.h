#ifndef FRIEZE_PASSES_FUSE_ATTENTION_H_
#define FRIEZE_PASSES_FUSE_ATTENTION_H_

#include "inference/analysis.h"

namespace frieze {

// Replaces float32 softmax(Q Kᵀ * scale + masks) V by one op, which also takes over the
// Transposes that split and join the heads, and the repeating of keys and values for grouped heads.
// The scale may be on Q, K, their product or all three. A mask may be added, or be a Select.
void FuseAttention(Graph& graph, Analysis& analysis);

}  // namespace frieze

#endif  // FRIEZE_PASSES_FUSE_ATTENTION_H_

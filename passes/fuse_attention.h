#ifndef FRIEZE_PASSES_FUSE_ATTENTION_H_
#define FRIEZE_PASSES_FUSE_ATTENTION_H_

#include "inference/analysis.h"

namespace frieze {

// Where a graph reshapes its scores only to add a mask, as for heads that are folded into the batch
// or for shifted windows, reshapes the mask instead. It leaves shape arithmetic for ShareSizes.
void ReshapeMasks(Graph& graph, Analysis& analysis);

// Replaces float32 softmax(Q Kᵀ * scale + masks) V by one op, which also takes over the
// Transposes that split and join the heads, and the repeating of keys and values for grouped heads.
// The scale may be on Q, K, their product or all three. A mask may be added, or be a Select.
void FuseAttention(Graph& graph, Analysis& analysis);

}  // namespace frieze

#endif  // FRIEZE_PASSES_FUSE_ATTENTION_H_

#ifndef FRIEZE_PASSES_USE_BLOCKS_H_
#define FRIEZE_PASSES_USE_BLOCKS_H_

#include "inference/analysis.h"

namespace frieze {

// Where a MatMul or a Gather reads constant weights that are dequantised by blocks, or from fewer
// than 8 bits, gives it the quantised weights themselves, which then stay small in memory.
//
// It comes before the plans part, so that they pack the weights alike.
absl::Status UseBlocks(Graph& graph, Analysis& analysis);

}  // namespace frieze

#endif  // FRIEZE_PASSES_USE_BLOCKS_H_

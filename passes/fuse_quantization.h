// Passes that keep a quantised model's tensors as bytes, and its arithmetic in its products.

#ifndef FRIEZE_PASSES_FUSE_QUANTIZATION_H_
#define FRIEZE_PASSES_FUSE_QUANTIZATION_H_

#include "inference/analysis.h"

namespace frieze {

// Drops a Dequantize and a Quantize that undo each other across an op that only picks elements.
// Moves into an integer product the Cast of its sums to float32, and the scales that follow.
void FuseScales(Graph& graph, Analysis& analysis);

// Moves into an integer product the Quantize after it, and a quantised sum that it is a term of.
void FuseRequantization(Graph& graph, Analysis& analysis);

}  // namespace frieze

#endif  // FRIEZE_PASSES_FUSE_QUANTIZATION_H_

#ifndef FRIEZE_PASSES_FUSE_TRANSPOSES_H_
#define FRIEZE_PASSES_FUSE_TRANSPOSES_H_

#include "inference/analysis.h"

namespace frieze {

// Transposes a tensor itself where the graph flattens its batch or its pixels first, so that the
// Transpose can merge with the one that made the tensor. Likewise multiplies a tensor itself by a
// matrix, so that no Reshape stands between the product and its epilogue.
void UnflattenTransposes(Graph& graph, Analysis& analysis);

// Moves a Transpose of the last two axes into the MatMul that has it as its right operand. That
// operand is packed anyway, whereas a left one would still have to be copied.
void FuseTransposes(Graph& graph, Analysis& analysis);

}  // namespace frieze

#endif  // FRIEZE_PASSES_FUSE_TRANSPOSES_H_

#ifndef FRIEZE_PASSES_TIE_EMBEDDINGS_H_
#define FRIEZE_PASSES_TIE_EMBEDDINGS_H_

#include "core/graph.h"

namespace frieze {

// Makes an Embedding of each Gather from a large table that has the shape of a MatMul's weights.
// It rests on no size of an input, and so serves both plans.
void TieEmbeddings(Graph& graph);

}  // namespace frieze

#endif  // FRIEZE_PASSES_TIE_EMBEDDINGS_H_

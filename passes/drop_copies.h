#ifndef FRIEZE_PASSES_DROP_COPIES_H_
#define FRIEZE_PASSES_DROP_COPIES_H_

#include "core/graph.h"
#include "inference/analysis.h"

namespace frieze {

// Drops slices that take everything, and moves a Cast of a OneHot to its two values.
void DropNeedlessCopies(Graph& graph, Analysis& analysis);

// Makes a view of a Transpose that moves only axes of size 1, and one Transpose of two that a
// Reshape parts. Other passes look for Transposes as the file has them, so this comes after them.
void DropNeedlessTransposes(Graph& graph, Analysis& analysis);

}  // namespace frieze

#endif  // FRIEZE_PASSES_DROP_COPIES_H_

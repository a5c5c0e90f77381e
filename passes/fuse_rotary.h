#ifndef FRIEZE_PASSES_FUSE_ROTARY_H_
#define FRIEZE_PASSES_FUSE_ROTARY_H_

#include "inference/analysis.h"

namespace frieze {

// Replaces float32 x * cos + concat(-second half of x, first half of x) * sin by one op, which also
// takes over a Transpose that makes x.
void FuseRotary(Graph& graph, Analysis& analysis);

}  // namespace frieze

#endif  // FRIEZE_PASSES_FUSE_ROTARY_H_

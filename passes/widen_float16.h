#ifndef FRIEZE_PASSES_WIDEN_FLOAT16_H_
#define FRIEZE_PASSES_WIDEN_FLOAT16_H_

#include "inference/analysis.h"

namespace frieze {

// Computes in float32 what a graph has in float16, so that it gets the packed weights and the
// fusions of a float32 one. A value is then rounded to float16 only where that can be told from an
// error of arithmetic: as an output; for a comparison, IsInf, BitCast, Quantize or a cast to
// another dtype; and by a Cast that does more than come back from float32.
//
// It comes before the plans part, so that they pack the weights alike.
absl::Status WidenFloat16(Graph& graph, Analysis& analysis);

}  // namespace frieze

#endif  // FRIEZE_PASSES_WIDEN_FLOAT16_H_

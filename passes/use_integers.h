#ifndef FRIEZE_PASSES_USE_INTEGERS_H_
#define FRIEZE_PASSES_USE_INTEGERS_H_

#include "inference/analysis.h"

namespace frieze {

// Gives a product whose input and constant weights are both dequantised from bytes the bytes
// themselves, and likewise a Gather from a dequantised table. Other weights are then dequantised
// once and for all.
//
// It comes before the plans part, so that they pack the weights alike.
absl::Status UseIntegers(Graph& graph, Analysis& analysis);

}  // namespace frieze

#endif  // FRIEZE_PASSES_USE_INTEGERS_H_

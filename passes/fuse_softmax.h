#ifndef FRIEZE_PASSES_FUSE_SOFTMAX_H_
#define FRIEZE_PASSES_FUSE_SOFTMAX_H_

#include "inference/analysis.h"

namespace frieze {

// With z = x - max(x) along one axis, replaces exp(z) / sum(exp(z)) and z - log(sum(exp(z))) by one
// op. That also keeps the logarithm of a probability near 1, which the formula rounds to 0.
void FuseSoftmax(Graph& graph, Analysis& analysis);

}  // namespace frieze

#endif  // FRIEZE_PASSES_FUSE_SOFTMAX_H_

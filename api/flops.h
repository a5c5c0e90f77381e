// The arithmetic in one node, for `check --cost` and for profiles.

#ifndef FRIEZE_API_FLOPS_H_
#define FRIEZE_API_FLOPS_H_

#include <span>

#include "core/op.h"
#include "inference/dim.h"

namespace frieze {

// Whether its output is its first input's memory.
bool IsView(const Op& op);

// Two for each multiply-add of a matrix product, a convolution, attention or a recurrent layer, as
// their definitions count them, and one for each element of any other op that computes. It is given
// the sizes of each input, none for an absent one, and those of output 0.
Dim Flops(const Op& op, std::span<const Dims> inputs, const Dims& output);

}  // namespace frieze

#endif  // FRIEZE_API_FLOPS_H_

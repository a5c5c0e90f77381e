// Several elementwise loops as one. They take turns on a block of elements, so that what passes
// between them never leaves the first-level cache.

#ifndef FRIEZE_KERNELS_CHAIN_H_
#define FRIEZE_KERNELS_CHAIN_H_

#include <vector>

#include "frieze/dtype.h"
#include "kernels/broadcast.h"

namespace frieze::kernels {

inline constexpr int kMostLinks = 32;

// A chain's values are numbered: first its inputs, and then the result of each link.
struct ChainLink {
  Loop loop;
  std::vector<int> operands;  // Earlier values.
  DType dtype;                // Of its result. It is not string.
};

// Gives the result of the last of up to kMostLinks links. Every other value has a reader.
Loop ChainLoop(const std::vector<DType>& inputs, std::vector<ChainLink> links);

}  // namespace frieze::kernels

#endif  // FRIEZE_KERNELS_CHAIN_H_

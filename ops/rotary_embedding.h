#ifndef FRIEZE_OPS_ROTARY_EMBEDDING_H_
#define FRIEZE_OPS_ROTARY_EMBEDDING_H_

#include <cstdint>
#include <optional>
#include <string_view>

#include "core/op.h"

namespace frieze {

// Turns pairs among the first elements of each head by angles that stand for its position. Input 0
// is [batch, heads, length, depth] or [batch, length, heads * depth].
//
// Inputs 1 and 2, the cosines and the sines, are [batch, length, pairs]; or, with input 3, tables
// of [positions, pairs]. Input 3 is then [batch, length], or just the first position. A batch of 1
// broadcasts.
struct RotaryEmbedding {
  bool interleaved = false;  // A pair is two neighbours, and not one element of each half.
  int64_t heads = 0;         // For rank 3. If it is 0, the pairs make up a whole head.
  // How many elements turn, with 0 for all. If it is empty, as many as there are angles for.
  std::optional<int64_t> width = {};

  std::string_view name() const { return "RotaryEmbedding"; }
  void Rules(Solver& s) const;
  EdgesOr Lower(Builder& b) const;
};

}  // namespace frieze

#endif  // FRIEZE_OPS_ROTARY_EMBEDDING_H_

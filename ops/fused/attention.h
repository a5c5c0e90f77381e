// The ops that the optimiser makes of a transformer's attention. Both are in float32.

#ifndef FRIEZE_OPS_FUSED_ATTENTION_H_
#define FRIEZE_OPS_FUSED_ATTENTION_H_

#include <array>
#include <cstdint>
#include <string_view>
#include <vector>

#include "core/op.h"
#include "kernels/attention_loops.h"

namespace frieze {

// softmax(Q Kᵀ * scale + masks) V, without the scores ever being whole in memory. The inputs are
// these, and they broadcast as the formula's steps would:
//
//   Q [heads..., queries, depth]   K [heads..., keys, depth]   V [heads..., keys, width]
//   up to kMostMasks masks, of at most their rank, [heads..., queries, keys]
struct FusedAttention {
  static constexpr int kMostMasks = 3;

  enum class Mask : uint8_t {
    kAdded,
    kReplacing,  // Where it is not 0, it takes the score's place.
    // The same, from what Toeplitz in ops/attention_masks.h reads: [heads..., 1, queries + keys].
    kDiagonals,
  };

  // Q, K and V are inputs 0 to 2 transposed by these, and the output is the formula's result
  // transposed by that, which leaves the last axis where it is. An input may have one more axis, as
  // where all three are in one tensor. It comes last in its order, and is taken at one of
  // `indices`.
  std::array<std::vector<int64_t>, 3> orders;
  std::vector<int64_t> output_order;
  std::array<int64_t, 3> indices = {};
  // On the last axis of heads, each of K's and V's stands for this many in a row.
  int64_t group = 1;
  float scale = 1;
  std::vector<Mask> masks = {};
  kernels::ZeroedRows zeroed = kernels::ZeroedRows::kNone;

  std::string_view name() const { return "Attention"; }
  void Rules(Solver& s) const;
  KernelOr Bind(Binder& b) const;
};

// The rotary embedding x * cos + concat(-second half of x, first half of x) * sin, along the last
// axis. x is input 0 transposed by `order`, which leaves that axis where it is. Inputs 1 and 2, the
// cosines and the sines, have all of that axis and broadcast to x on the others.
struct Rotary {
  std::vector<int64_t> order;

  std::string_view name() const { return "Rotary"; }
  void Rules(Solver& s) const;
  KernelOr Bind(Binder& b) const;
};

}  // namespace frieze

#endif  // FRIEZE_OPS_FUSED_ATTENTION_H_

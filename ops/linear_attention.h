// Layers that carry a state of fixed size from one token to the next, in place of a growing cache.

#ifndef FRIEZE_OPS_LINEAR_ATTENTION_H_
#define FRIEZE_OPS_LINEAR_ATTENTION_H_

#include <cstdint>
#include <optional>
#include <string_view>

#include "core/op.h"

namespace frieze {

// Each value head has a state S of [depth, width], and for each token
//
//   S *= exp(decay)      S += k ⊗ (rate * (v - Sᵀk))      y = scale * Sᵀq
//
// Without a rate, v itself is written. Where queries, keys and values differ in their numbers of
// heads, each of the fewer serves some adjacent ones of the more.
//
// The outputs are y, as [batch, length, heads * width]; the last state; and optionally the state
// after each token, as [batch, length, value heads, depth, width].
struct LinearAttention {
  enum Input : uint8_t {
    kQueries,  // [batch, length, heads * depth]
    kKeys,     // [batch, length, heads * depth]
    kValues,   // [batch, length, heads * width]
    kState,    // [batch, value heads, depth, width], or else zeros.
    kDecay,    // [batch, length, value heads or value heads * depth], or absent.
    kRate,     // [batch, length, value heads or 1], or absent.
  };

  int64_t query_heads = 1;
  int64_t key_heads = 1;
  int64_t value_heads = 1;
  std::optional<float> scale = {};  // 1 / sqrt(depth), if it is empty.

  std::string_view name() const { return "LinearAttention"; }
  void Rules(Solver& s) const;
  KernelOr Bind(Binder& b) const;
};

// A depthwise convolution of [batch, channels, length] that sees no later position. The other
// inputs are a filter of [channels, 1, taps], and optionally a bias and the (taps - 1) * dilation
// positions that came before, which are otherwise zeros. Output 1 is those for the next call.
struct CausalConv {
  int64_t dilation = 1;
  bool silu = false;

  std::string_view name() const { return "CausalConv"; }
  void Rules(Solver& s) const;
  EdgesOr Lower(Builder& b) const;
};

}  // namespace frieze

#endif  // FRIEZE_OPS_LINEAR_ATTENTION_H_

// The steps that the attention ops of a file are written out with:
//
//   Mixed(Weights(Masked(Scores(q, k, scale), mask)), v)
//
// They are lowered to the products and the Softmax that passes/fuse_attention.h makes one op of.
// Queries, keys and values are [batch, heads, length, depth]. Keys and values may have fewer heads,
// each of which then serves some adjacent heads of the queries.

#ifndef FRIEZE_OPS_ATTENTION_H_
#define FRIEZE_OPS_ATTENTION_H_

#include <cstdint>
#include <optional>
#include <string_view>

#include "core/op.h"
#include "ops/compose.h"

namespace frieze {

// [batch, length, heads * depth], plus an optional bias on input 1, to [batch, heads, length,
// depth]. An input that already has four axes is passed on, without the bias.
struct SplitHeads {
  std::optional<int64_t> heads = {};

  std::string_view name() const { return "SplitHeads"; }
  void Rules(Solver& s) const;
  EdgesOr Lower(Builder& b) const;
};

// The way back, unless input 1 is present and has four axes.
struct JoinHeads {
  std::string_view name() const { return "JoinHeads"; }
  void Rules(Solver& s) const;
  EdgesOr Lower(Builder& b) const;
};

// Q Kᵀ * scale, as [batch, heads, queries, keys].
struct AttentionScores {
  std::optional<double> scale = {};  // 1 / sqrt(depth), if it is empty.

  std::string_view name() const { return "AttentionScores"; }
  void Rules(Solver& s) const;
  EdgesOr Lower(Builder& b) const;
};

// The product of the weights on input 0 and the values on input 1.
struct AttentionMix {
  std::string_view name() const { return "AttentionMix"; }
  void Rules(Solver& s) const;
  EdgesOr Lower(Builder& b) const;
};

// A cache of keys or values in which each sequence has a length of its own. Sequence i keeps
// starts[i] of its past rows, which its fresh rows follow, and then zeros.
struct ExtendCache {
  enum Input : uint8_t {
    kFresh,
    kPast,    // May be absent.
    kStarts,  // [batch], in int64.
    kLength,  // One integer. The output is as long as this or as the past, whichever is more.
  };

  std::string_view name() const { return "ExtendCache"; }
  void Rules(Solver& s) const;
  KernelOr Bind(Binder& b) const;
};

// These two work in float32 or better.
Wire Scores(Wire q, Edge k, std::optional<double> scale);
Wire Mixed(Wire weights, Edge v);

// cap * tanh(scores / cap), if the cap is above 0.
Wire Capped(Wire scores, double cap);

// The softmax over the keys.
Wire Weights(Wire scores);
// The same, but 0 for a query from which every key is hidden.
Wire WeightsOrZeros(Wire scores);
// The same as Weights, with one more score for each head, which belongs to no key.
Wire WeightsBeside(Wire scores, Edge sinks);

// The size of one axis, as a vector of one int64.
Wire AxisSize(Wire x, int64_t axis);
// 0, 1, 2, ... short of that size.
Wire AxisPositions(Wire x, int64_t axis);

}  // namespace frieze

#endif  // FRIEZE_OPS_ATTENTION_H_

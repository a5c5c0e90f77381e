// What hides keys from queries. Scores are [batch, heads, queries, keys], and a mask broadcasts to
// them. Masks take their sizes from the queries and the keys, since scores that anything else reads
// cannot be fused away.

#ifndef FRIEZE_OPS_ATTENTION_MASKS_H_
#define FRIEZE_OPS_ATTENTION_MASKS_H_

#include <cstdint>
#include <limits>
#include <optional>
#include <string_view>

#include "core/op.h"
#include "ops/compose.h"

namespace frieze {

// Adds the mask on input 1 to the scores on input 0; or, if it is of bools, puts `hidden` in their
// place where it is false. If the keys are on input 2, the last axis of the mask does not
// broadcast: it may stop short, and hides the keys that it does not reach.
struct MaskScores {
  double hidden = -std::numeric_limits<double>::infinity();

  std::string_view name() const { return "MaskScores"; }
  void Rules(Solver& s) const;
  EdgesOr Lower(Builder& b) const;
};

// A matrix with one value on each diagonal: y[..., i, j] = x[..., 0, rows + j - i]. Input 1 is the
// number of rows, and the last axis of x is as long as the rows and the columns together. As a
// mask, it always has a row for each query and a column for each key.
struct Toeplitz {
  std::string_view name() const { return "Toeplitz"; }
  void Rules(Solver& s) const;
  KernelOr Bind(Binder& b) const;
};

// A mask of bools, from integers on input 0 that tell keys from padding. Inputs 1 and 2 are the
// queries and the keys.
//
//   [batch], [3 * batch + 2]   first, where each sequence ends
//   [2 * batch]                where each ends, and then where each starts
//   [batch, keys]              above 0 for a key
//   [batch, queries, keys]     the same for each query
//   [batch, 1, most, most]     the same for each position; the last query is at the last key
struct PaddingMask {
  std::string_view name() const { return "PaddingMask"; }
  void Rules(Solver& s) const;
  EdgesOr Lower(Builder& b) const;
};

// A mask of bools in which query i, which stands at start + i among the keys, sees only those that
// are near it. An empty side has no bound. Fused attention never holds it as a matrix.
struct Diagonals {
  // `start` is one integer, or one for each sequence. With no bounds there is no mask.
  Edge Of(Wire q, Wire k, Edge start) const;

  std::optional<int64_t> before = {};
  std::optional<int64_t> after = {};
};

// A mask of bools that shows each sequence its first `lengths` keys.
Wire FirstKeys(Wire k, Edge lengths);

// The scores as they are, if there is no mask.
Wire Masked(Wire scores, Edge mask, const MaskScores& op = {});
Wire MaskedUpTo(Wire scores, Edge mask, Edge k);

}  // namespace frieze

#endif  // FRIEZE_OPS_ATTENTION_MASKS_H_

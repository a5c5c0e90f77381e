// Ops that make features of words.

#ifndef FRIEZE_OPS_WORDS_H_
#define FRIEZE_OPS_WORDS_H_

#include <cstdint>
#include <memory>
#include <string_view>
#include <vector>

#include "core/op.h"

namespace frieze {

// Changes each letter of UTF-8 strings by itself, as towlower and towupper do: unlike in full case
// mapping, the capital of a sharp s is itself.
struct ChangeLetterCase {
  bool upper = false;

  std::string_view name() const { return "ChangeLetterCase"; }
  void Rules(Solver& s) const;
  KernelOr Bind(Binder& b) const;
};

// Drops the strings of a vector, or of a matrix with one row, where input 1 is true. If none is
// left, it gives an empty one.
struct DropWords {
  std::string_view name() const { return "DropWords"; }
  void Rules(Solver& s) const;
  KernelOr Bind(Binder& b) const;
};

// Counts the n-grams in each row of an int64 vector or matrix, in float32.
class CountGrams {
 public:
  struct Gram {
    std::vector<int64_t> tokens;
    int64_t column;  // Below `columns`.
  };

  // A gram's tokens may lie evenly spaced, with up to `most_skipped` others between neighbours.
  CountGrams(const std::vector<Gram>& grams, int64_t columns, int64_t most_skipped);

  std::string_view name() const { return "CountGrams"; }
  void Rules(Solver& s) const;
  KernelOr Bind(Binder& b) const;

 private:
  struct Trie;

  std::shared_ptr<const Trie> trie_;
  int64_t columns_;
  int64_t most_skipped_;
};

}  // namespace frieze

#endif  // FRIEZE_OPS_WORDS_H_

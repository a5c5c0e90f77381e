// Lookup tables that never change. A table is a vector of strings, each holding one key and its
// value, in sorted order. Being a tensor, it is folded, and passed into loops, like any other.

#ifndef FRIEZE_OPS_TABLE_H_
#define FRIEZE_OPS_TABLE_H_

#include <string_view>

#include "core/op.h"

namespace frieze {

// The table that gives each key in input 0 the value at its place in input 1. A key may repeat if
// its value does too.
struct MakeTable {
  bool last_wins = false;  // A key may repeat with any value.

  std::string_view name() const { return "MakeTable"; }
  void Rules(Solver& s) const;
  KernelOr Bind(Binder& b) const;
};

// The value that table 0 gives each key in input 1. For a key that it lacks, input 2 has one value,
// or one for each key.
struct FindInTable {
  std::string_view name() const { return "FindInTable"; }
  void Rules(Solver& s) const;
  KernelOr Bind(Binder& b) const;
  Reading Reads(const Builder& /*b*/, int input, int /*axis*/) const { return ApartIf(input == 1); }
};

// FindInTable, from strings to integers or the other way, as input 0 has it. Inputs 1 and 2 are the
// table and the fallback for strings, and 3 and 4 those for integers.
struct FindEitherWay {
  std::string_view name() const { return "FindEitherWay"; }
  void Rules(Solver& s) const;
  EdgesOr Lower(Builder& b) const;
};

// How many different keys a table has, as an int64 scalar.
struct TableSize {
  std::string_view name() const { return "TableSize"; }
  void Rules(Solver& s) const;
  KernelOr Bind(Binder& b) const;
};

}  // namespace frieze

#endif  // FRIEZE_OPS_TABLE_H_

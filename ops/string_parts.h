// Ops that join strings, and that take them apart.

#ifndef FRIEZE_OPS_STRING_PARTS_H_
#define FRIEZE_OPS_STRING_PARTS_H_

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "core/op.h"

namespace frieze {

// Joins the inputs' strings at each position. The inputs have one shape, but for any scalars.
struct StringJoin {
  std::string separator = {};

  std::string_view name() const { return "StringJoin"; }
  void Rules(Solver& s) const;
  KernelOr Bind(Binder& b) const;
};

// Joins strings along the axes listed in input 1, one after another.
struct ReduceJoin {
  std::string separator = {};
  bool keep_dims = false;

  std::string_view name() const { return "ReduceJoin"; }
  void Rules(Solver& s) const;
  KernelOr Bind(Binder& b) const;
};

// Splits each of a vector of strings at the separator in input 1. The outputs are a sparse matrix
// with a row for each string: its indices, its values and its shape.
struct StringSplit {
  // Any one byte of the separator splits, and an empty one gives each byte by itself. If this is
  // false, it splits as Python does: at the whole separator, or if that is empty, at white space.
  bool any_byte = false;
  bool skip_empty = false;
  int64_t most_splits = -1;  // Of each string; any number if it is negative.

  std::string_view name() const { return "StringSplit"; }
  void Rules(Solver& s) const;
  KernelOr Bind(Binder& b) const;
};

// Splits strings of any shape as Python does, but that with no separator the last part has no white
// space at its end. The outputs are the parts, along a new last axis that is padded with empty
// strings, and how many each string has.
struct SplitToRows {
  std::string separator = {};
  int64_t most_splits = -1;

  std::string_view name() const { return "SplitToRows"; }
  void Rules(Solver& s) const;
  KernelOr Bind(Binder& b) const;
};

// Finds the tokens in UTF-8 strings, and lays them along a new last axis. The patterns are RE2's,
// and match as much as they can.
struct Tokenize {
  std::string token = {};                    // What a token matches; or if that is empty,
  std::vector<std::string> separators = {};  // what the text is split at, by each in turn.
  int64_t least_characters = 1;              // Shorter tokens are dropped.
  bool marks = false;                        // U+0002 comes first in each row, and U+0003 last.
  std::string padding = {};

  std::string_view name() const { return "Tokenize"; }
  void Rules(Solver& s) const;
  KernelOr Bind(Binder& b) const;
};

// Reads the bytes of strings of one length as numbers, along a new last axis.
struct DecodeRaw {
  DType dtype = DType::kUInt8;
  bool little_endian = true;

  std::string_view name() const { return "DecodeRaw"; }
  void Rules(Solver& s) const;
  KernelOr Bind(Binder& b) const;
};

// The code points of UTF-8 strings. The outputs are where each string's code points start, with
// their total last; the code points; and the byte at which each starts in its string.
struct DecodeUtf8 {
  enum class OnError { kFail, kReplace, kSkip };

  OnError on_error = OnError::kReplace;
  int32_t replacement = 0xFFFD;
  bool controls_are_errors = false;  // Those below U+0020.

  std::string_view name() const { return "DecodeUtf8"; }
  void Rules(Solver& s) const;
  KernelOr Bind(Binder& b) const;
};

}  // namespace frieze

#endif  // FRIEZE_OPS_STRING_PARTS_H_

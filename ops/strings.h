// Ops that take each string by itself, or make one of each number.

#ifndef FRIEZE_OPS_STRINGS_H_
#define FRIEZE_OPS_STRINGS_H_

#include <cstdint>
#include <string>
#include <string_view>

#include "core/op.h"

namespace frieze {

// Changes the ASCII letters. If the text is to be read as UTF-8, any other is unsupported.
struct ChangeCase {
  bool upper = false;
  bool utf8 = false;

  std::string_view name() const { return upper ? "StringUpper" : "StringLower"; }
  void Rules(Solver& s) const;
  KernelOr Bind(Binder& b) const;
};

// Drops the white space at both ends.
struct StringStrip {
  std::string_view name() const { return "StringStrip"; }
  void Rules(Solver& s) const;
  KernelOr Bind(Binder& b) const;
};

struct StringLength {
  bool utf8 = false;  // It counts characters, not bytes.

  std::string_view name() const { return "StringLength"; }
  void Rules(Solver& s) const;
  KernelOr Bind(Binder& b) const;
};

// The inputs are strings, starts and lengths, of one shape. A negative start counts from the end.
struct Substring {
  bool utf8 = false;  // It counts characters, not bytes.

  std::string_view name() const { return "Substring"; }
  void Rules(Solver& s) const;
  KernelOr Bind(Binder& b) const;
};

// Whether all of each string matches the RE2 pattern in input 1.
struct RegexMatch {
  std::string_view name() const { return "RegexMatch"; }
  void Rules(Solver& s) const;
  KernelOr Bind(Binder& b) const;
};

// Replaces what matches the RE2 pattern in input 1 with input 2, where \1 is the first group.
struct RegexReplace {
  bool all = true;  // Or only the first match.

  std::string_view name() const { return "RegexReplace"; }
  void Rules(Solver& s) const;
  KernelOr Bind(Binder& b) const;
};

// Both use the alphabet for URLs, which ends in - and _.
struct EncodeBase64 {
  bool pad = false;

  std::string_view name() const { return "EncodeBase64"; }
  void Rules(Solver& s) const;
  KernelOr Bind(Binder& b) const;
};
struct DecodeBase64 {
  std::string_view name() const { return "DecodeBase64"; }
  void Rules(Solver& s) const;
  KernelOr Bind(Binder& b) const;
};

// Each string's fingerprint, modulo the number of buckets.
struct HashBucket {
  int64_t buckets = 1;

  std::string_view name() const { return "HashBucket"; }
  void Rules(Solver& s) const;
  KernelOr Bind(Binder& b) const;
};

// MurmurHash3 of each string, or of the bytes of each number.
struct MurmurHash {
  uint32_t seed = 0;
  bool is_signed = false;  // It gives int32, not uint32.

  std::string_view name() const { return "MurmurHash"; }
  void Rules(Solver& s) const;
  KernelOr Bind(Binder& b) const;
};

struct ParseNumber {
  DType dtype = DType::kFloat32;

  std::string_view name() const { return "ParseNumber"; }
  void Rules(Solver& s) const;
  KernelOr Bind(Binder& b) const;
};

// Writes numbers as printf does, given these parts of a conversion. A negative one is left out.
struct FormatNumber {
  std::string flag = {};
  int64_t width = -1;
  int64_t precision = -1;
  char notation = 'f';  // For floats.

  std::string_view name() const { return "FormatNumber"; }
  void Rules(Solver& s) const;
  KernelOr Bind(Binder& b) const;
};

}  // namespace frieze

#endif  // FRIEZE_OPS_STRINGS_H_

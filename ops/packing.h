// Ops that put small codes side by side in words, and take them out again.

#ifndef FRIEZE_OPS_PACKING_H_
#define FRIEZE_OPS_PACKING_H_

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "core/op.h"

namespace frieze {

// Along `axis`, each `group` codes are the digits of one number in base `radix`, least first. Those
// numbers follow one another in as few bits as hold any of them, from the low bit of a new word:
// in groups of five in base 3, [0, 1, 2, 0, 1, 2] is the bytes [102, 2].
struct CodeLayout {
  int64_t radix = 2;
  int64_t group = 1;
  int64_t axis = -1;
};

// Packs uint8 codes, each of which must be below the radix.
struct PackCodes {
  CodeLayout layout = {};
  DType word = DType::kUInt8;  // Or uint32.

  std::string_view name() const { return "PackCodes"; }
  void Rules(Solver& s) const;
  KernelOr Bind(Binder& b) const;
};

// Input 1 says how many codes lie along the axis.
struct UnpackCodes {
  CodeLayout layout = {};

  std::string_view name() const { return "UnpackCodes"; }
  void Rules(Solver& s) const;
  KernelOr Bind(Binder& b) const;
};

// Decodes a vector of bytes, which are blocks of a GGUF format, to float32.
struct DecodeGguf {
  std::string format;  // Such as "q4_0".
  std::vector<int64_t> shape;

  static bool Knows(std::string_view format);

  std::string_view name() const { return "DecodeGguf"; }
  void Rules(Solver& s) const;
  KernelOr Bind(Binder& b) const;
};

}  // namespace frieze

#endif  // FRIEZE_OPS_PACKING_H_

// Ops between pictures [height, width, channels] and their files, which are by default strings.

#ifndef FRIEZE_OPS_CODECS_H_
#define FRIEZE_OPS_CODECS_H_

#include <cstdint>
#include <string_view>

#include "core/op.h"
#include "kernels/decoding.h"

namespace frieze {

// Of a scalar that is a JPEG or a PNG.
struct DecodePicture {
  Decoding decoding = {};

  std::string_view name() const { return "DecodePicture"; }
  void Rules(Solver& s) const;
  KernelOr Bind(Binder& b) const;
};

// Of a uint8 vector that is a JPEG, a PNG, a BMP or a PNM. As ONNX says, a file that is damaged or
// is no picture gives no pixels.
struct DecodeBytes {
  enum Format : uint8_t { kRgb, kBgr, kGrey };
  Format format = kRgb;

  std::string_view name() const { return "DecodeBytes"; }
  void Rules(Solver& s) const;
  KernelOr Bind(Binder& b) const;
};

// Any axes before the last three are the output's.
struct EncodePng {
  int level = -1;  // zlib's, from -1 to 9.

  std::string_view name() const { return "EncodePng"; }
  void Rules(Solver& s) const;
  KernelOr Bind(Binder& b) const;
};

}  // namespace frieze

#endif  // FRIEZE_OPS_CODECS_H_

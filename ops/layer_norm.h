#ifndef FRIEZE_OPS_LAYER_NORM_H_
#define FRIEZE_OPS_LAYER_NORM_H_

#include <cstdint>
#include <string_view>

#include "core/op.h"

namespace frieze {

// (x - mean) / sqrt(variance + epsilon) * scale + bias, with the statistics taken over `axis` and
// all after it. The inputs are x, and optionally a scale and a bias that broadcast to it. The
// result has their dtype, which may differ from that of x where either is a 16-bit float.
//
// Outputs 1 and 2 are optional: the mean and 1 / sqrt(variance + epsilon), with the normalised axes
// at size 1, in float32 unless x is float64.
struct LayerNorm {
  int64_t axis = -1;
  double epsilon = 1e-5;
  bool rms = false;  // Takes the mean to be 0.

  std::string_view name() const { return rms ? "RmsNorm" : "LayerNorm"; }
  void Rules(Solver& s) const;
  KernelOr Bind(Binder& b) const;
  Reading Reads(const Builder& b, int input, int along) const;
  void Gradient(Backward& g) const;
};

}  // namespace frieze

#endif  // FRIEZE_OPS_LAYER_NORM_H_

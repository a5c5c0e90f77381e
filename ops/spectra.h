// What goes before and after the Fourier transform in a spectrogram. Each number that these take is
// an input of one element.

#ifndef FRIEZE_OPS_SPECTRA_H_
#define FRIEZE_OPS_SPECTRA_H_

#include <string_view>

#include "core/op.h"

namespace frieze {

// Cuts signals [batch, samples, parts] into frames [batch, frames, length, parts]; a matrix has one
// part. The other inputs are the step, and optionally a window to multiply by and the length. That
// is by default the window's, or else the signals'.
struct Frames {
  std::string_view name() const { return "Frames"; }
  void Rules(Solver& s) const;
  KernelOr Bind(Binder& b) const;
};

// ONNX's triangular filters, as float64 [length / 2 + 1, bands]. The inputs are the number of
// bands, the transform's length and the sample rate, and the lowest and highest frequency as
// float64.
struct MelWeights {
  std::string_view name() const { return "MelWeights"; }
  void Rules(Solver& s) const;
  KernelOr Bind(Binder& b) const;
};

}  // namespace frieze

#endif  // FRIEZE_OPS_SPECTRA_H_

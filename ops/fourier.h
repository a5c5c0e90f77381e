#ifndef FRIEZE_OPS_FOURIER_H_
#define FRIEZE_OPS_FOURIER_H_

#include <string_view>

#include "core/op.h"

namespace frieze {

class Dim;

// The discrete Fourier transform of input 0 along the axes listed in input 2. Input 1, if present,
// lists the signal's length on each, to which the input is cropped or padded with zeros. The
// inverse divides by the lengths.
struct Fourier {
  bool inverse = false;
  // The signal is real, so on the last axis listed its spectrum has only length / 2 + 1 elements.
  // The lengths are then required.
  bool real = false;

  std::string_view name() const {
    return real ? (inverse ? "IRFFT" : "RFFT") : (inverse ? "IFFT" : "FFT");
  }
  void Rules(Solver& s) const;
  KernelOr Bind(Binder& b) const;
};

// The same along one axis, for floats whose last axis holds a real part and perhaps an imaginary
// one. Input 1, if present, is the signal's length, and input 2 the axis.
struct Dft {
  bool inverse = false;
  // The spectrum has only length / 2 + 1 elements, and its inverse is real.
  bool one_sided = false;

  std::string_view name() const { return "DFT"; }
  void Rules(Solver& s) const;
  KernelOr Bind(Binder& b) const;
};

// For rules: the one integer on an input, which must be at least `least`; or Unknown.
Dim CountOn(Solver& s, int input, std::string_view what, int64_t least);

}  // namespace frieze

#endif  // FRIEZE_OPS_FOURIER_H_

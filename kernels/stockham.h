#ifndef FRIEZE_KERNELS_STOCKHAM_H_
#define FRIEZE_KERNELS_STOCKHAM_H_

#include <complex>
#include <cstdint>
#include <vector>

namespace frieze::kernels {

// The discrete Fourier transform of a power of two, by Stockham's method: passes of radix 4 from
// one buffer to another, which sort the results as they go. Real and imaginary parts lie apart, so
// that vectors need no shuffling. Each thread needs a copy.
class Stockham {
 public:
  static constexpr int64_t kShortest = 16;

  explicit Stockham(int64_t length);

  void Transform(const std::complex<double>* x, std::complex<double>* y);
  // Of twice `length` real numbers. Gives the first `length` + 1.
  void TransformReal(const double* x, std::complex<double>* y);

 private:
  int64_t length_;
  // For each pass, of 4m points: the real parts of w^p for p below m, their imaginary parts, and
  // the same of w^2p and w^3p.
  std::vector<double> twiddles_;
  // The real and then the imaginary parts of exp(-πi k / length), for k below `length`.
  std::vector<double> half_turns_;
  std::vector<double> buffers_;
};

}  // namespace frieze::kernels

#endif  // FRIEZE_KERNELS_STOCKHAM_H_

// Discrete Fourier transforms of any length, in O(n log n) time.

#ifndef FRIEZE_KERNELS_FFT_H_
#define FRIEZE_KERNELS_FFT_H_

#include <complex>
#include <cstdint>
#include <functional>
#include <span>
#include <vector>

#include "core/status.h"

namespace frieze::kernels {

// Transforms one line at a time, between buffers of its own, so each thread needs a copy.
//
//   y[k] = Σ x[j] exp(-2πi jk / n)
class Fft {
 public:
  using Complex = std::complex<double>;

  // One for each of `workers` threads. `length` is above 0.
  static absl::StatusOr<std::vector<Fft>> ForWorkers(int64_t length, int workers);

  // The caller fills one of these, and then calls the transform that goes with it.
  std::span<Complex> input() { return input_; }
  std::span<double> real_input() { return real_input_; }

  std::span<const Complex> Transform();
  std::span<const Complex> TransformReal();  // Gives only the first n / 2 + 1.

 private:
  explicit Fft(int64_t length);

  // Transforms of a length whose prime factors are all small.
  std::function<void(const Complex*, Complex*)> smooth_;
  std::function<void(const double*, Complex*)> smooth_real_;

  std::vector<Complex> input_, output_;
  std::vector<double> real_input_;

  // For other lengths.
  std::vector<Complex> chirp_, chirp_spectrum_, padded_;
};

}  // namespace frieze::kernels

#endif  // FRIEZE_KERNELS_FFT_H_

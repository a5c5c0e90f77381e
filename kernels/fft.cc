#include "kernels/fft.h"

#include <algorithm>
#include <bit>
#include <numbers>
#include <unsupported/Eigen/FFT>

#include "core/memory.h"
#include "kernels/stockham.h"

namespace frieze::kernels {
namespace {

// Eigen counts in int, up to four times the length, which padding may have made four times longer.
constexpr int64_t kLongest = int64_t{1} << 26;

// A bound on the buffers and tables for each element of a line.
constexpr size_t kBytesPerElement = 24 * sizeof(Fft::Complex);

// Eigen takes n * p steps for each prime factor p, and cannot take a length of 1.
bool IsSmooth(int64_t length) {
  constexpr int kLargestFactor = 31;
  if (length == 1) return false;
  for (int factor = 2; factor <= kLargestFactor; ++factor) {
    while (length % factor == 0) length /= factor;
  }
  return length == 1;
}

template <class T>
std::function<void(const T*, Fft::Complex*)> SmoothTransform(int64_t length) {
  if (std::has_single_bit(static_cast<uint64_t>(length)) && length >= 2 * Stockham::kShortest) {
    if constexpr (std::is_same_v<T, double>) {
      return std::bind_front(&Stockham::TransformReal, Stockham(length / 2));
    } else {
      return std::bind_front(&Stockham::Transform, Stockham(length));
    }
  }
  Eigen::FFT<double> fft;
  fft.SetFlag(Eigen::FFT<double>::HalfSpectrum);
  return [fft, length](const T* x, Fft::Complex* y) mutable { fft.fwd(y, x, length); };
}

}  // namespace

absl::StatusOr<std::vector<Fft>> Fft::ForWorkers(int64_t length, int workers) {
  if (length > kLongest) {
    return NotSupported("takes transforms of up to ", kLongest, " points, but gets ", length);
  }
  FRIEZE_TRY(CheckFitsInMemory(length * kBytesPerElement * workers));
  return std::vector<Fft>(workers, Fft(length));
}

// Bluestein's method: since jk = (j² + k² - (k - j)²) / 2, the transform is a convolution with the
// chirp exp(πi j² / n), which can be done at any greater length.
Fft::Fft(int64_t length) : input_(length), output_(length), real_input_(length) {
  if (IsSmooth(length)) {
    smooth_ = SmoothTransform<Complex>(length);
    smooth_real_ = SmoothTransform<double>(length);
    return;
  }
  const auto size = static_cast<int64_t>(std::bit_ceil(static_cast<uint64_t>(2 * length)));
  smooth_ = SmoothTransform<Complex>(size);
  for (std::vector<Complex>* buffer : {&output_, &chirp_spectrum_, &padded_}) buffer->resize(size);
  for (int64_t j = 0; j < length; ++j) {
    const double half_turns =
        static_cast<double>(j * j % (2 * length)) / static_cast<double>(length);
    chirp_.push_back(std::polar(1.0, -std::numbers::pi * half_turns));
    padded_[j] = padded_[(size - j) % size] = std::conj(chirp_[j]) / static_cast<double>(size);
  }
  smooth_(padded_.data(), chirp_spectrum_.data());
}

std::span<const Fft::Complex> Fft::Transform() {
  if (chirp_.empty()) {
    smooth_(input_.data(), output_.data());
    return output_;
  }
  const size_t length = input_.size();
  std::fill(padded_.begin(), padded_.end(), 0);
  for (size_t j = 0; j < length; ++j) padded_[j] = input_[j] * chirp_[j];
  smooth_(padded_.data(), output_.data());
  // The inverse transform is the forward one between conjugations.
  for (size_t k = 0; k < padded_.size(); ++k)
    padded_[k] = std::conj(output_[k] * chirp_spectrum_[k]);
  smooth_(padded_.data(), output_.data());
  for (size_t k = 0; k < length; ++k) output_[k] = std::conj(output_[k]) * chirp_[k];
  return {output_.data(), length};
}

std::span<const Fft::Complex> Fft::TransformReal() {
  if (smooth_real_) {
    smooth_real_(real_input_.data(), output_.data());
  } else {
    std::copy(real_input_.begin(), real_input_.end(), input_.begin());
    Transform();
  }
  return {output_.data(), input_.size() / 2 + 1};
}

}  // namespace frieze::kernels

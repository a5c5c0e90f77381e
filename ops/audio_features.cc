#include <algorithm>
#include <bit>
#include <cmath>
#include <numbers>
#include <numeric>

#include "inference/binder.h"
#include "inference/solver.h"
#include "kernels/fft.h"
#include "ops/audio.h"
#include "ops/work_tables.h"

namespace frieze {
namespace {

using kernels::Fft;
using std::numbers::pi;

// Keeps the product of two counts far from overflow.
constexpr int64_t kMostPoints = int64_t{1} << 28;

int64_t PaddedLength(int64_t window) {
  return static_cast<int64_t>(std::bit_ceil(static_cast<uint64_t>(window)));
}

std::vector<double> HannWindow(int64_t size) {
  std::vector<double> window(size);
  for (int64_t j = 0; j < size; ++j) {
    window[j] = 0.5 - 0.5 * std::cos(2 * pi * static_cast<double>(j) / static_cast<double>(size));
  }
  return window;
}

double Mels(double hertz) { return 1127 * std::log1p(hertz / 700); }

// Mfcc's tables, for one sample rate and one number of bins.
class Cepstrum {
 public:
  static absl::StatusOr<Cepstrum> Of(const Mfcc& op, int64_t bins, int64_t rate) {
    if (rate <= 0) return InvalidInput("needs a sample rate above 0, but gets ", rate);
    const double hertz_per_bin = 0.5 * static_cast<double>(rate) / static_cast<double>(bins - 1);
    if (op.highest_hertz / hertz_per_bin >= static_cast<double>(bins)) {
      return InvalidInput("needs frequencies up to ", op.highest_hertz,
                          " Hz, which a sample rate of ", rate, " cannot give");
    }
    FRIEZE_TRY(CheckTableFits(op.bands, (op.coefficients + 1) * sizeof(double)));
    return Cepstrum(op, hertz_per_bin);
  }

  void Apply(const float* powers, float* y) {
    constexpr double kLeastSum = 1e-12;
    std::fill(sums_.begin(), sums_.end(), 0);
    for (auto share = shares_.begin(); share != shares_.end();) {
      const int64_t peak = share->peak;
      double lower = sums_[peak], upper = sums_[peak + 1];
      for (; share != shares_.end() && share->peak == peak; ++share) {
        const double magnitude = std::sqrt(double{powers[share->bin]});
        lower += magnitude * share->weight;
        upper += magnitude * (1 - share->weight);
      }
      sums_[peak] = lower;
      sums_[peak + 1] = upper;
    }
    const auto first = sums_.begin() + 1, last = sums_.end() - 1;
    for (auto sum = first; sum != last; ++sum) *sum = std::log(std::max(*sum, kLeastSum));
    for (auto row = cosines_.begin(); row != cosines_.end(); row += last - first) {
      *y++ = static_cast<float>(std::transform_reduce(first, last, row, 0.0));
    }
  }

 private:
  // A bin lies between two peaks, and gives `weight` of itself to the lower and the rest to the
  // upper. The first and last peaks are the ends of the range, and belong to no band.
  struct Share {
    int64_t bin;
    int64_t peak;
    double weight;
  };

  Cepstrum(const Mfcc& op, double hertz_per_bin) : sums_(op.bands + 2) {
    const auto bands = static_cast<double>(op.bands);
    const double lowest = Mels(op.lowest_hertz);
    const double spacing = (Mels(op.highest_hertz) - lowest) / (bands + 1);
    const auto last = static_cast<int64_t>(op.highest_hertz / hertz_per_bin);
    for (auto bin = static_cast<int64_t>(1.5 + op.lowest_hertz / hertz_per_bin); bin <= last;
         ++bin) {
      const double place = (Mels(static_cast<double>(bin) * hertz_per_bin) - lowest) / spacing;
      const double peak = std::clamp(std::floor(place), 0.0, bands);
      shares_.push_back({bin, static_cast<int64_t>(peak), peak + 1 - place});
    }
    cosines_.reserve(op.coefficients * op.bands);
    for (int64_t k = 0; k < op.coefficients; ++k) {
      for (int64_t j = 0; j < op.bands; ++j) {
        const double angle = pi * static_cast<double>(k * (2 * j + 1)) / (2 * bands);
        cosines_.push_back(std::sqrt(2 / bands) * std::cos(angle));
      }
    }
  }

  std::vector<Share> shares_;
  std::vector<double> cosines_;
  std::vector<double> sums_;  // One for each peak.
};

}  // namespace

void AudioSpectrogram::Rules(Solver& s) const {
  const Fact x = s.input(0), y = s.output(0);
  if (!s.Require(window >= 2 && window <= kMostPoints && stride >= 1, "needs a window of 2 to ",
                 kMostPoints, " and a stride above 0, but gets ", window, " and ", stride)) {
    return;
  }
  s.Equal(x.dtype(), DType::kFloat32);
  s.Equal(y.dtype(), DType::kFloat32);
  s.Equal(x.rank(), 2);
  const Dim frames = Max((x.dim(0) - window) / stride + 1, 0);
  s.Equal(y.shape(), Dims{x.dim(1), frames, PaddedLength(window) / 2 + 1});
}

KernelOr AudioSpectrogram::Bind(Binder& /*b*/) const {
  return Kernel{.prepare = [op = *this](Setup& setup) -> RunnerOr {
    FRIEZE_ASSIGN(std::vector<Fft> ffts,
                  Fft::ForWorkers(PaddedLength(op.window), setup.workers().count()));
    return [op, ffts = std::move(ffts), window = HannWindow(op.window)](const Call& call) mutable {
      const Shape& shape = call.output_shape(0);
      const int64_t channels = shape[0], frames = shape[1], bins = shape[2];
      call.workers().For(channels * frames, [&](int64_t index, int worker) {
        const float* x = call.in<float>(0) + index % frames * op.stride * channels + index / frames;
        const std::span<double> frame = ffts[worker].real_input();
        for (int64_t j = 0; j < op.window; ++j) frame[j] = x[j * channels] * window[j];
        float* y = call.out<float>(0) + index * bins;
        for (const Fft::Complex& bin : ffts[worker].TransformReal()) {
          const auto power = static_cast<float>(bin.real() * bin.real() + bin.imag() * bin.imag());
          *y++ = op.squared ? power : std::sqrt(power);
        }
      });
      return absl::OkStatus();
    };
  }};
}

void Mfcc::Rules(Solver& s) const {
  const Fact x = s.input(0), rate = s.input(1), y = s.output(0);
  s.Require(lowest_hertz >= 0 && lowest_hertz < highest_hertz,
            "needs frequency limits that rise from 0 or more, but gets ", lowest_hertz, " and ",
            highest_hertz);
  s.Require(coefficients >= 1 && coefficients <= bands && bands <= kMostPoints,
            "needs 1 <= coefficients <= bands <= ", kMostPoints, ", but gets ", coefficients,
            " coefficients and ", bands, " bands");
  s.Equal(x.dtype(), DType::kFloat32);
  s.Equal(x.rank(), 3);
  s.Require(x.dim(2) >= 2, "needs 2 or more frequency bins, but gets ", x.dim(2));
  s.Equal(rate.dtype(), DType::kInt32);
  s.Equal(rate.rank(), 0);
  s.Equal(y.dtype(), DType::kFloat32);
  s.Equal(y.shape(), Dims{x.dim(0), x.dim(1), coefficients});
}

KernelOr Mfcc::Bind(Binder& /*b*/) const {
  return Kernel{.prepare = [op = *this](Setup& setup) -> RunnerOr {
    const int64_t bins = setup.input_shape(0)[2];
    FRIEZE_ASSIGN(Cepstrum cepstrum, Cepstrum::Of(op, bins, setup.ReadInts(1)[0]));
    return [op, bins, cepstrum = std::move(cepstrum)](const Call& call) mutable {
      for (int64_t frame = 0; frame < call.input(0).size() / bins; ++frame) {
        cepstrum.Apply(call.in<float>(0) + frame * bins,
                       call.out<float>(0) + frame * op.coefficients);
      }
      return absl::OkStatus();
    };
  }};
}

}  // namespace frieze

#include "ops/spectra.h"

#include <algorithm>
#include <cmath>

#include "inference/binder.h"
#include "inference/solver.h"
#include "ops/fourier.h"

namespace frieze {
namespace {

template <class T>
RunnerOr PrepareFrames(Setup& setup) {
  return [step = setup.ReadInts(1)[0]](const Call& call) {
    const Shape& shape = call.output_shape(0);
    const int64_t samples = call.input_shape(0)[1], length = shape[2], parts = shape[3];
    const T* window = call.in<T>(2);
    T* y = call.out<T>(0);
    for (int64_t frame = 0; frame < shape[0] * shape[1]; ++frame) {
      const T* x = call.in<T>(0) + (frame / shape[1] * samples + frame % shape[1] * step) * parts;
      for (int64_t i = 0; i < length; ++i) {
        for (int64_t k = 0; k < parts; ++k) *y++ = *x++ * (window ? window[i] : 1);
      }
    }
    return absl::OkStatus();
  };
}

absl::Status RunMelWeights(int64_t length, int64_t rate, const Call& call) {
  constexpr double kKnee = 700;  // In hertz. Mels are proportional to log(1 + hertz / kKnee).
  const int64_t bins = call.output_shape(0)[0], bands = call.output_shape(0)[1];
  const double lowest = *call.in<double>(3), highest = *call.in<double>(4);
  // The standard's reference stops a step short of the highest frequency.
  const double low = std::log1p(lowest / kKnee);
  const double step = (std::log1p(highest / kKnee) - low) / static_cast<double>(bands + 2);
  const auto corner = [&](int64_t i) {
    const double hertz = i == 0 ? lowest : kKnee * std::expm1(low + static_cast<double>(i) * step);
    return std::floor((static_cast<double>(length) + 1) * hertz / static_cast<double>(rate));
  };
  if (!(lowest >= 0 && lowest <= highest && corner(bands + 1) < static_cast<double>(bins))) {
    return InvalidInput("cannot fit bands from ", lowest, " to ", highest,
                        " Hz at a sample rate of ", rate);
  }
  double* y = call.out<double>(0);
  std::fill_n(y, bins * bands, 0);
  for (int64_t band = 0; band < bands; ++band) {
    const double left = corner(band), peak = corner(band + 1), right = corner(band + 2);
    for (int64_t bin = 0; bin < bins; ++bin) {
      const auto at = static_cast<double>(bin);
      double& weight = y[bin * bands + band];
      if (at == peak) weight = 1;
      if (at > left && at < peak) weight = (at - left) / (peak - left);
      if (at > peak && at < right) weight = (right - at) / (right - peak);
    }
  }
  return absl::OkStatus();
}

}  // namespace

void Frames::Rules(Solver& s) const {
  const Fact x = s.input(0), window = s.optional_input(2), y = s.output(0);
  s.Equal(y.dtype(), x.dtype());
  s.Equal(window.dtype(), x.dtype());
  s.Equal(window.rank(), 1);
  s.Equal(y.rank(), 4);
  const Dim step = CountOn(s, 1, "step", 1);
  s.Given(x.shape(), [&](const Dims& shape) {
    if (!s.Require(shape.size() == 2 || shape.size() == 3, "needs rank 2 or 3, but gets ", shape)) {
      return;
    }
    Dim length = shape[1];
    if (s.has_input(3)) length = CountOn(s, 3, "frame length", 1);
    if (window.present()) {
      if (s.has_input(3)) s.Equal(window.dim(0), length, "a window as long as a frame");
      length = window.dim(0);
    }
    s.Require(shape[1] >= length, "needs a frame of ", length, " to fit in ", shape[1], " samples");
    s.Equal(y.shape(), Dims{shape[0], (shape[1] - length) / step + 1, length,
                            shape.size() == 3 ? shape[2] : Dim(1)});
  });
}

KernelOr Frames::Bind(Binder& b) const {
  return Dispatch(kFloats, b.input_dtype(0),
                  []<class T>() -> KernelOr { return Kernel{.prepare = PrepareFrames<T>}; });
}

void MelWeights::Rules(Solver& s) const {
  const Dim bands = CountOn(s, 0, "number of bands", 0), length = CountOn(s, 1, "length", 1);
  CountOn(s, 2, "sample rate", 1);
  for (const Fact hertz : {s.input(3), s.input(4)}) {
    s.Equal(hertz.dtype(), DType::kFloat64);
    s.Equal(hertz.size(), 1, "one frequency for each end");
  }
  s.Equal(s.output(0).dtype(), DType::kFloat64);
  s.Equal(s.output(0).shape(), Dims{length / 2 + 1, bands});
}

KernelOr MelWeights::Bind(Binder& /*b*/) const {
  return Kernel{.prepare = [](Setup& setup) -> RunnerOr {
    return std::bind_front(RunMelWeights, setup.ReadInts(1)[0], setup.ReadInts(2)[0]);
  }};
}

}  // namespace frieze

#include "kernels/fft.h"

#include <numbers>
#include <random>

#include "tests/kernels/every_target.h"

namespace frieze::kernels {
namespace {

void ExpectTransform(std::span<const Fft::Complex> x, std::span<const Fft::Complex> y) {
  for (size_t k = 0; k < y.size(); ++k) {
    Fft::Complex sum = 0;
    for (size_t j = 0; j < x.size(); ++j) {
      const double turns = static_cast<double>(j * k % x.size()) / static_cast<double>(x.size());
      sum += x[j] * std::polar(1.0, -2 * std::numbers::pi * turns);
    }
    ASSERT_LT(std::abs(y[k] - sum), 1e-11) << "at " << k << " of " << x.size();
  }
}

TEST(Fft, MatchesTheDefinition) {
  OnEveryTarget([] {
    std::minstd_rand random(1);
    std::uniform_real_distribution<double> uniform(-1, 1);
    for (const int64_t length : {1, 2, 16, 30, 32, 37, 64, 128, 256, 512}) {
      Fft fft = Fft::ForWorkers(length, 1)->front();
      std::vector<Fft::Complex> x(length);
      for (int64_t j = 0; j < length; ++j)
        fft.input()[j] = x[j] = {uniform(random), uniform(random)};
      ExpectTransform(x, fft.Transform());
      for (int64_t j = 0; j < length; ++j) x[j] = fft.real_input()[j] = uniform(random);
      ExpectTransform(x, fft.TransformReal());
    }
  });
}

}  // namespace
}  // namespace frieze::kernels

#include "kernels/normalize.h"

#include <gtest/gtest.h>

#include <cmath>
#include <limits>
#include <random>
#include <vector>

#include "tests/kernels/every_target.h"
#include "tests/kernels/loops.h"

namespace frieze::kernels {
namespace {

template <class T>
std::vector<T> Uniform(int64_t count, T low, T high) {
  std::minstd_rand random(count);
  std::vector<T> x(count);
  for (T& value : x) value = std::uniform_real_distribution<T>(low, high)(random);
  return x;
}

template <class T>
void ExpectSoftmax(const Shape& shape, bool log, double tolerance) {
  SCOPED_TRACE(Cat(Ints(shape), log ? " log" : ""));
  const AroundAxis s(shape, 1);
  const std::vector<T> x = Uniform<T>(Product(shape), 190, 200);  // exp(x) would overflow a float.
  std::vector<T> y = x;
  Softmax(y.data(), s, log, y.data(), Workers(0));
  for (int64_t line = 0; line < s.outer * s.inner; ++line) {
    const int64_t start = line / s.inner * s.size * s.inner + line % s.inner;
    double sum = 0;
    for (int64_t j = 0; j < s.size; ++j) sum += std::exp(double{x[start + j * s.inner]});
    for (int64_t j = 0; j < s.size; ++j) {
      const double share = std::exp(double{x[start + j * s.inner]}) / sum;
      ASSERT_NEAR(y[start + j * s.inner], log ? std::log(share) : share,
                  tolerance * (log ? 1 : share));
    }
  }
}

TEST(Softmax, MatchesItsDefinition) {
  std::vector<Shape> shapes = {{0, 3, 1}, {2, 0, 2}, {300, 2, 1}, {1, 9001, 1}, {2, 21, 257}};
  for (const int64_t size : {1, 2, 7, 12, 13, 15, 16, 17, 24, 25, 33, 47, 49}) {
    shapes.push_back({3, size, 1});
    shapes.push_back({2, 3, size});
  }
  OnEveryTarget([&] {
    for (const Shape& shape : shapes) {
      for (const bool log : {false, true}) {
        ExpectSoftmax<float>(shape, log, 3e-6);
        ExpectSoftmax<double>(shape, log, 1e-13);
      }
    }
  });
}

TEST(Softmax, HandlesSpecialValues) {
  OnEveryTarget([] {
    for (const int64_t size : {3, 13, 40}) {
      // Every element is -inf but the last.
      const auto ending_in = [&](float last, bool log) {
        std::vector<float> x(size, -kInf);
        x.back() = last;
        Softmax(x.data(), AroundAxis(Shape{size}, 0), log, x.data(), Workers());
        return x;
      };
      EXPECT_EQ(ending_in(-1e30f, false).front(), 0);
      EXPECT_EQ(ending_in(-1e30f, false).back(), 1);
      EXPECT_EQ(ending_in(5, true).front(), -kInf);
      EXPECT_EQ(ending_in(5, true).back(), 0);
      for (const float last : {-kInf, kInf, std::nanf("")}) {
        for (const bool log : {false, true}) {
          for (const float y : ending_in(last, log)) EXPECT_TRUE(std::isnan(y));
        }
      }
    }
  });
}

template <class T>
void ExpectLayerNorm(int64_t length, bool rms, bool scaled, bool biased, double tolerance) {
  SCOPED_TRACE(Cat(length, " ", rms, scaled, biased));
  constexpr int64_t kRows = 3;
  const std::vector<T> x = Uniform<T>(kRows * length, 5, 15);
  const std::vector<T> scale = Uniform<T>(length, -2, 2);
  const std::vector<T> bias = Uniform<T>(length, 0, 1);
  std::vector<T> y(x.size());
  std::vector<T> means(kRows);
  std::vector<T> inverses(kRows);
  LayerNorm(LayerNormTask<T>{x.data(), y.data(), kRows, length, 0.25, rms,
                             scaled ? scale.data() : nullptr, biased ? bias.data() : nullptr,
                             means.data(), inverses.data()},
            Workers(0));
  for (int64_t row = 0; row < kRows; ++row) {
    const T* in = x.data() + row * length;
    double mean = 0;
    double variance = 0;
    for (int64_t i = 0; i < length && !rms; ++i) mean += double{in[i]} / length;
    for (int64_t i = 0; i < length; ++i) variance += (in[i] - mean) * (in[i] - mean) / length;
    const double inverse = 1 / std::sqrt(variance + 0.25);
    EXPECT_NEAR(means[row], mean, tolerance);
    EXPECT_NEAR(inverses[row], inverse, tolerance);
    for (int64_t i = 0; i < length; ++i) {
      ASSERT_NEAR(y[row * length + i],
                  (in[i] - mean) * inverse * (scaled ? scale[i] : 1) + (biased ? bias[i] : 0),
                  tolerance);
    }
  }
}

TEST(LayerNorm, MatchesItsDefinition) {
  OnEveryTarget([] {
    for (const int64_t length : {1, 2, 7, 8, 9, 17, 33, 384, 9001}) {
      for (int flags = 0; flags < 8; ++flags) {
        ExpectLayerNorm<float>(length, flags & 1, flags & 2, flags & 4, 1e-5);
        ExpectLayerNorm<double>(length, flags & 1, flags & 2, flags & 4, 1e-12);
      }
    }
  });
}

}  // namespace
}  // namespace frieze::kernels

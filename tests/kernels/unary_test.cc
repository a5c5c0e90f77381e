#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <complex>
#include <numbers>

#include "kernels/activation.h"
#include "kernels/pointwise.h"
#include "tests/kernels/every_target.h"
#include "tests/kernels/loops.h"

namespace frieze::kernels {
namespace {

using ::testing::Each;
using ::testing::ElementsAre;
using enum UnaryFn;

constexpr double kAlpha = 0.25;
constexpr double kBeta = 0.5;
constexpr double kSubnormal = std::numeric_limits<float>::min();

struct UnaryDefinition {
  UnaryFn fn;
  double (*exact)(double);
  double ulps = 0;      // The error allowed in float32, in units in the last place...
  double absolute = 0;  // ...and this much more.
};

double Logistic(double x) { return 1 / (1 + std::exp(-x)); }
double Softplus(double x) { return x > 40 ? x : std::log1p(std::exp(x)); }
double Ramp(double x) { return std::clamp(kAlpha * x + kBeta, 0.0, 1.0); }
double Gelu(double x) { return x * (1 + std::erf(x / std::sqrt(2))) / 2; }
double GeluTanh(double x) {
  return x * (1 + std::tanh(std::sqrt(2 / std::numbers::pi) * (x + 0.044715 * x * x * x))) / 2;
}

const UnaryDefinition kUnaryDefinitions[] = {
    {kAbs, std::fabs},
    {kNeg, [](double x) { return -x; }},
    {kSign, [](double x) { return std::isnan(x) || x == 0 ? x : std::copysign(1, x); }},
    {kSquare, [](double x) { return x * x; }},
    {kFloor, std::floor},
    {kCeil, std::ceil},
    {kRound, std::rint},
    {kRelu, [](double x) { return x < 0 ? 0 : x; }},
    {kRelu6, [](double x) { return std::clamp(x, 0.0, 6.0); }},
    {kReciprocal, [](double x) { return 1 / x; }},
    {kSqrt, std::sqrt},
    {kRsqrt, [](double x) { return 1 / std::sqrt(x); }, 1},
    {kExp, std::exp, 1},
    {kExpm1, std::expm1, 4},
    {kLog, std::log, 1},
    {kLog1p, std::log1p, 3},
    {kSin, std::sin, 1},
    {kCos, std::cos, 1},
    {kTan, std::tan, 2},
    {kAsin, std::asin, 1},
    {kAcos, std::acos, 1},
    {kAtan, std::atan, 1},
    {kSinh, std::sinh, 2},
    {kCosh, std::cosh, 2},
    {kTanh, std::tanh, 6},
    {kAsinh, std::asinh, 2},
    {kAcosh, std::acosh, 2},
    {kAtanh, std::atanh, 2},
    {kErf, std::erf, 3},
    {kErfc, std::erfc, 3},
    {kLgamma, std::lgamma},
    {kLeakyRelu, [](double x) { return x < 0 ? kAlpha * x : x; }},
    {kElu, [](double x) { return kBeta * (x < 0 ? kAlpha * std::expm1(x) : x); }, 4},
    {kSigmoid, Logistic, 3, kSubnormal},
    {kSilu, [](double x) { return x * Logistic(x); }, 4, 100 * kSubnormal},
    {kHardSigmoid, Ramp},
    {kHardSwish, [](double x) { return x * Ramp(x); }, 1},
    {kGelu, [](double x) { return x == -kInf ? 0 : Gelu(x); }, 3, 1e-7},
    {kGeluTanh, GeluTanh, 4, 1e-6},
    {kSoftplus, Softplus, 4, kSubnormal},
    {kSoftsign, [](double x) { return x / (1 + std::abs(x)); }, 1},
    {kMish, [](double x) { return x * std::tanh(Softplus(x)); }, 5, kSubnormal},
};

// Every magnitude, the range where the curves bend, and the edges of overflow and underflow.
std::vector<float> Arguments() {
  std::vector<float> xs = {kNan, kInf, -kInf,   0.0f,   -0.0f,   88.72f, 88.73f, -87.3f,
                           -88,  -103, -104.5f, 1e-45f, 3.4e38f, 200,    -200,   0.49999997f};
  for (uint64_t bits = 0; bits < uint64_t{1} << 32; bits += 1'000'003) {
    xs.push_back(std::bit_cast<float>(static_cast<uint32_t>(bits)));
  }
  for (int i = -3000; i <= 3000; ++i) xs.push_back(i / 250.0f);
  return xs;
}

template <class T>
bool IsNear(T got, T wanted, double ulps, double absolute) {
  if (!std::isfinite(wanted)) return std::isnan(wanted) ? std::isnan(got) : got == wanted;
  const T ulp = std::abs(wanted - std::nextafter(wanted, 2 * wanted + (wanted == 0)));
  return std::abs(got - wanted) <= ulps * ulp + absolute;
}

TEST(UnaryLoop, MatchesLibmInFloat32) {
  const std::vector<float> xs = Arguments();
  OnEveryTarget([&] {
    for (const UnaryDefinition& f : kUnaryDefinitions) {
      const auto ys = RunLoop<float>(UnaryLoop(f.fn, DType::kFloat32, kAlpha, kBeta), xs);
      for (size_t i = 0; i < xs.size(); ++i) {
        const auto wanted = static_cast<float>(f.exact(xs[i]));
        if (IsNear(ys[i], wanted, f.ulps, f.absolute)) continue;
        ADD_FAILURE() << "function " << static_cast<int>(f.fn) << " of " << xs[i] << " is " << ys[i]
                      << ", off by " << ys[i] - wanted;
        break;
      }
    }
  });
}

TEST(UnaryLoop, MatchesLibmInFloat64) {
  const std::vector<double> xs = {kNan, -7.5, -2.5, -0.3, 0, 0.5, 1, 1.5, 9, 30};
  for (const UnaryDefinition& f : kUnaryDefinitions) {
    const auto ys = RunLoop<double>(UnaryLoop(f.fn, DType::kFloat64, kAlpha, kBeta), xs);
    for (size_t i = 0; i < xs.size(); ++i) {
      EXPECT_TRUE(IsNear(ys[i], f.exact(xs[i]), 4, 1e-15))
          << static_cast<int>(f.fn) << " " << xs[i];
    }
  }
}

TEST(UnaryLoop, SaturatesExactlyAndKeepsTheSignOfZero) {
  OnEveryTarget([] {
    for (const UnaryFn fn : {kTanh, kErf, kSigmoid}) {
      const std::vector<float> large = {18, 100, 1e30f, kInf};
      EXPECT_THAT(RunLoop<float>(UnaryLoop(fn, DType::kFloat32), large), Each(1.0f));
    }
    for (const UnaryFn fn : {kTanh, kErf, kExpm1, kLog1p}) {
      EXPECT_TRUE(
          std::signbit(RunLoop<float>(UnaryLoop(fn, DType::kFloat32), std::vector{-0.0f})[0]));
    }
  });
}

TEST(UnaryLoop, ClassifiesFloats) {
  const std::vector<float> xs = {1, kNan, kInf, -kInf};
  EXPECT_THAT(RunLoop<uint8_t>(UnaryLoop(kIsNan, DType::kFloat32), xs), ElementsAre(0, 1, 0, 0));
  EXPECT_THAT(RunLoop<uint8_t>(UnaryLoop(kIsInf, DType::kFloat32), xs), ElementsAre(0, 0, 1, 1));
  EXPECT_THAT(RunLoop<uint8_t>(UnaryLoop(kIsFinite, DType::kFloat32), xs), ElementsAre(1, 0, 0, 0));
}

TEST(UnaryLoop, WrapsIntegers) {
  const auto of = [](UnaryFn fn) {
    return RunLoop<int8_t>(UnaryLoop(fn, DType::kInt8), std::vector<int8_t>{-128, -3, 0, 20});
  };
  EXPECT_THAT(of(kAbs), ElementsAre(-128, 3, 0, 20));
  EXPECT_THAT(of(kNeg), ElementsAre(-128, 3, 0, -20));
  EXPECT_THAT(of(kSign), ElementsAre(-1, -1, 0, 1));
  EXPECT_THAT(of(kSquare), ElementsAre(0, 9, 0, 400 - 512));
  EXPECT_THAT(of(kRelu6), ElementsAre(0, 0, 0, 6));
  EXPECT_THAT(of(kNot), ElementsAre(127, 2, -1, -21));
  EXPECT_THAT(of(kPopulationCount), ElementsAre(1, 7, 0, 2));
  EXPECT_FALSE(UnaryLoop(kExp, DType::kInt8).ok());
}

TEST(Activate, LeavesTheGapsBetweenRowsAlone) {
  OnEveryTarget([] {
    for (int columns = 0; columns <= 35; ++columns) {
      const int stride = columns + 1;
      std::vector<float> values(3 * stride, -2);
      Activate({Activation::kLeakyRelu, 0.5f}, values.data(), 3, columns, stride);
      for (int i = 0; i < 3 * stride; ++i) ASSERT_EQ(values[i], i % stride < columns ? -1 : -2);
    }
  });
}

TEST(Activate, TouchesNothingPastTheEndOfAPage) {
  const auto page = static_cast<size_t>(sysconf(_SC_PAGESIZE));
  void* pages = mmap(nullptr, 2 * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  ASSERT_NE(pages, MAP_FAILED);  // NOLINT(performance-no-int-to-ptr)
  float* const end = static_cast<float*>(pages) + page / sizeof(float);
  ASSERT_EQ(mprotect(end, page, PROT_NONE), 0);
  OnEveryTarget([&] {
    for (int count = 1; count <= 17; ++count) {
      std::fill(end - count, end, -2.0f);
      Activate({Activation::kLeakyRelu, 0.5f}, end - count, count, end - count);
      EXPECT_EQ(std::count(end - count, end, -1.0f), count);
    }
  });
  munmap(pages, 2 * page);
}

template <class To, class From>
std::vector<To> Cast(const std::vector<From>& from) {
  return RunLoop<To>(CastLoop(DTypeOf<From>(), DTypeOf<To>()), from);
}

TEST(CastLoop, DefinesEveryFloatAsAnInteger) {
  const std::vector<float> xs = {-1.9f, 300.5f, kNan, kInf, -1e30f, 0x1p31f};
  EXPECT_THAT(Cast<int32_t>(xs), ElementsAre(-1, 300, 0, INT32_MAX, INT32_MIN, INT32_MAX));
  EXPECT_THAT(Cast<int64_t>(xs), ElementsAre(-1, 300, 0, INT64_MAX, INT64_MIN, 1LL << 31));
  EXPECT_THAT(Cast<uint8_t>(xs), ElementsAre(255, 300 - 256, 0, 255, 0, 255));
  EXPECT_THAT(Cast<uint32_t>(std::vector{4e9}), ElementsAre(4'000'000'000));
  EXPECT_THAT(Cast<uint64_t>(std::vector{0x1p63, 1e30}), ElementsAre(1ULL << 63, UINT64_MAX));
}

TEST(CastLoop, ConvertsBetweenKinds) {
  EXPECT_THAT(Cast<int8_t>(std::vector<int64_t>{200, -129}), ElementsAre(-56, 127));
  EXPECT_THAT(Cast<int64_t>(std::vector<int8_t>{-5}), ElementsAre(-5));
  EXPECT_THAT(Cast<float>(std::vector{std::complex(1.0, 2.0)}), ElementsAre(1));
  EXPECT_THAT(
      RunLoop<uint8_t>(CastLoop(DType::kFloat32, DType::kBool), std::vector{-0.0f, 0.1f, kNan}),
      ElementsAre(0, 1, 1));
  EXPECT_THAT(RunLoop<uint16_t>(CastLoop(DType::kInt32, DType::kFloat16), std::vector(1500, -2)),
              Each(0xC000));
  EXPECT_THAT(
      RunLoop<uint16_t>(CastLoop(DType::kFloat16, DType::kBFloat16), std::vector<uint16_t>{0x3C00}),
      ElementsAre(0x3F80));
  EXPECT_FALSE(CastLoop(DType::kString, DType::kFloat32).ok());
}

}  // namespace
}  // namespace frieze::kernels

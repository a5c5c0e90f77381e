#include "kernels/reduce.h"

#include <gtest/gtest.h>

#include <cmath>
#include <cstring>
#include <limits>
#include <random>
#include <vector>

#include "core/dtypes.h"
#include "tests/kernels/every_target.h"
#include "tests/kernels/loops.h"

namespace frieze::kernels {
namespace {

template <class T>
std::vector<T> Reduced(Reducer reducer, const std::vector<T>& x, const Shape& shape,
                       const std::vector<bool>& folded, DType dtype = DTypeOf<T>(),
                       const Workers& workers = Workers(0)) {
  int64_t count = 1;
  for (size_t axis = 0; axis < shape.size(); ++axis) count *= folded[axis] ? 1 : shape[axis];
  const Reduction reduction(FoldLoopsFor(reducer, dtype).value(), shape, folded);
  std::vector<std::byte> scratch(reduction.scratch_bytes());
  std::vector<T> y(count);
  reduction.Run(x.data(), y.data(), scratch.data(), workers);
  return y;
}

template <class T>
T Whole(Reducer reducer, const std::vector<T>& x, DType dtype = DTypeOf<T>()) {
  return Reduced(reducer, x, {static_cast<int64_t>(x.size())}, {true}, dtype)[0];
}

template <class Index = int64_t, class T>
std::vector<Index> Winners(Extreme extreme, Tie tie, const std::vector<T>& x, AroundAxis shape) {
  const Workers workers(0);
  const ArgReduction reduction(ArgLoopsFor(extreme, tie, DTypeOf<T>()).value(), shape,
                               DTypeOf<Index>(), workers);
  std::vector<std::byte> scratch(reduction.scratch_bytes());
  std::vector<Index> y(shape.outer * shape.inner);
  reduction.Run(x.data(), y.data(), scratch.data(), workers);
  return y;
}

// Small whole numbers, whose sums are exact in any order, and among which ties are common.
template <class T>
std::vector<T> SmallNumbers(int64_t count, int spread) {
  std::minstd_rand random(count);
  std::vector<T> x(count);
  const int middle = spread / 2;
  for (T& value : x) value = static_cast<T>(static_cast<int>(random() % spread) - middle);
  return x;
}

// Folds each line of [outer, size, inner] from left to right.
template <class T, class F>
std::vector<T> ScalarFold(const std::vector<T>& x, AroundAxis s, F f) {
  std::vector<T> y(s.outer * s.inner);
  for (int64_t i = 0; i < y.size(); ++i) {
    const T* line = x.data() + i / s.inner * s.size * s.inner + i % s.inner;
    T total = line[0];
    for (int64_t j = 1; j < s.size; ++j) total = static_cast<T>(f(total, line[j * s.inner]));
    y[i] = total;
  }
  return y;
}

template <class T>
std::vector<int64_t> ScalarWinners(Extreme extreme, Tie tie, const std::vector<T>& x,
                                   AroundAxis s) {
  std::vector<int64_t> y(s.outer * s.inner);
  for (int64_t i = 0; i < y.size(); ++i) {
    const T* line = x.data() + i / s.inner * s.size * s.inner + i % s.inner;
    double best = -kInf;
    for (int64_t j = 0; j < s.size; ++j) {
      const auto value = static_cast<double>(line[j * s.inner]);
      const double rank = std::isnan(value) ? kInf : extreme == Extreme::kLargest ? value : -value;
      if (rank > best || (rank == best && tie == Tie::kLast)) {
        best = rank;
        y[i] = j;
      }
    }
  }
  return y;
}

// As [outer, size, inner], for every loop form and each of its edges.
std::vector<Shape> Shapes() {
  std::vector<Shape> shapes = {
      {1, 1, 1},     {5, 1, 3},    {1, 4097, 1}, {3, 8192, 1}, {3, 12301, 1}, {9001, 3, 1},
      {1, 14001, 3}, {2, 777, 2},  {2, 300, 17}, {1, 530, 65}, {1, 6, 2049},  {1, 17, 2100},
      {70, 2, 3},    {3, 129, 63}, {3001, 4, 3}, {41, 100, 5},
  };
  for (const int64_t size : {2, 3, 4, 5, 7, 8, 9, 15, 16, 17, 31, 49}) {
    for (const int64_t other : {1, 6, 17}) {
      shapes.push_back({other, size, 1});
      shapes.push_back({2, other + 1, size});
    }
  }
  return shapes;
}

template <class T>
void ExpectScalarResults(const Shape& shape) {
  SCOPED_TRACE(Cat(DTypeOf<T>(), Ints(shape)));
  const AroundAxis around(shape, 1);
  const std::vector<bool> middle = {false, true, false};
  const std::vector<T> x = SmallNumbers<T>(Product(shape), 200);
  EXPECT_EQ(Reduced(Reducer::kMax, x, shape, middle),
            ScalarFold(x, around, [](T a, T b) { return std::max(a, b); }));
  EXPECT_EQ(Reduced(Reducer::kMin, x, shape, middle),
            ScalarFold(x, around, [](T a, T b) { return std::min(a, b); }));
  EXPECT_EQ(Reduced(Reducer::kSum, x, shape, middle), ScalarFold(x, around, std::plus()));
  EXPECT_EQ(Winners(Extreme::kLargest, Tie::kFirst, x, around),
            ScalarWinners(Extreme::kLargest, Tie::kFirst, x, around));
  EXPECT_EQ(Winners(Extreme::kSmallest, Tie::kLast, x, around),
            ScalarWinners(Extreme::kSmallest, Tie::kLast, x, around));

  std::vector<T> signs = SmallNumbers<T>(Product(shape), 2);
  for (T& sign : signs) sign = static_cast<T>(sign == 0 ? 1 : -1);
  EXPECT_EQ(Reduced(Reducer::kProd, signs, shape, middle),
            ScalarFold(signs, around, std::multiplies()));
}

TEST(Reduction, MatchesScalarLoopsInFloat) {
  OnEveryTarget([] {
    for (const Shape& shape : Shapes()) ExpectScalarResults<float>(shape);
  });
}

TEST(Reduction, MatchesScalarLoopsInOtherTypes) {
  for (const Shape& shape : Shapes()) {
    ExpectScalarResults<double>(shape);
    ExpectScalarResults<int8_t>(shape);
    ExpectScalarResults<uint32_t>(shape);
  }
}

TEST(Reduction, FoldsAnySetOfAxes) {
  const Shape shape = {3, 1, 9, 2, 17};
  const std::vector<float> x = SmallNumbers<float>(Product(shape), 100);
  for (int set = 0; set < 32; ++set) {
    std::vector<bool> folded(5);
    Shape left = shape;
    std::vector<float> sums = x;
    for (int axis = 0; axis < 5; ++axis) {
      folded[axis] = (set >> axis) % 2 == 1;
      if (!folded[axis]) continue;
      sums = ScalarFold(sums, AroundAxis(left, axis), std::plus());
      left[axis] = 1;
    }
    EXPECT_EQ(Reduced(Reducer::kSum, x, shape, folded), sums) << set;
    const int64_t length = Product(shape) / Product(left);
    for (float& sum : sums) sum /= static_cast<float>(length);
    EXPECT_EQ(Reduced(Reducer::kMean, x, shape, folded), sums) << set;
  }
}

TEST(Reduction, FindsEveryNaN) {
  OnEveryTarget([] {
    for (const Shape& shape : Shapes()) {
      SCOPED_TRACE(Cat(Ints(shape)));
      const AroundAxis around(shape, 1);
      std::vector<float> x = SmallNumbers<float>(Product(shape), 10);
      std::minstd_rand random(1);
      for (int64_t i = 0; i <= around.outer * around.inner; ++i) x[random() % x.size()] = kNan;
      const std::vector<float> sums = ScalarFold(x, around, std::plus());
      for (const Reducer reducer : {Reducer::kMax, Reducer::kMin}) {
        const std::vector<float> y = Reduced(reducer, x, shape, {false, true, false});
        for (size_t i = 0; i < y.size(); ++i) ASSERT_EQ(std::isnan(y[i]), std::isnan(sums[i]));
      }
      EXPECT_EQ(Winners(Extreme::kSmallest, Tie::kFirst, x, around),
                ScalarWinners(Extreme::kSmallest, Tie::kFirst, x, around));
      EXPECT_EQ(Winners(Extreme::kLargest, Tie::kLast, x, around),
                ScalarWinners(Extreme::kLargest, Tie::kLast, x, around));
    }
  });
}

TEST(Reduction, KeepsInfinities) {
  OnEveryTarget([] {
    for (const int64_t size : {1, 3, 19, 5000}) {
      std::vector<float> x(size, -kInf);
      const AroundAxis whole(Shape{size}, 0);
      EXPECT_EQ(Whole(Reducer::kMax, x), -kInf);
      EXPECT_EQ(Winners(Extreme::kLargest, Tie::kFirst, x, whole)[0], 0);
      x.back() = kInf;
      EXPECT_EQ(Whole(Reducer::kMax, x), kInf);
      EXPECT_EQ(Winners<int32_t>(Extreme::kLargest, Tie::kFirst, x, whole)[0], size - 1);
    }
  });
}

TEST(Reduction, GivesTheIdentityOfNothing) {
  EXPECT_EQ(Whole<float>(Reducer::kMax, {}), -kInf);
  EXPECT_EQ(Whole<float>(Reducer::kMin, {}), kInf);
  EXPECT_EQ(Whole<float>(Reducer::kSum, {}), 0);
  EXPECT_EQ(Whole<float>(Reducer::kProd, {}), 1);
  EXPECT_TRUE(std::isnan(Whole<float>(Reducer::kMean, {})));
  EXPECT_EQ(Whole<int8_t>(Reducer::kMax, {}), -128);
  EXPECT_EQ(Whole<uint16_t>(Reducer::kMin, {}), 65535);
  EXPECT_EQ(Whole<int32_t>(Reducer::kMean, {}), 0);
  EXPECT_EQ(Whole<uint8_t>(Reducer::kAny, {}, DType::kBool), 0);
  EXPECT_EQ(Whole<uint8_t>(Reducer::kAll, {}, DType::kBool), 1);
}

TEST(Reduction, FoldsBools) {
  EXPECT_EQ(Whole<uint8_t>(Reducer::kAny, {0, 1, 0}, DType::kBool), 1);
  EXPECT_EQ(Whole<uint8_t>(Reducer::kAny, {0, 0}, DType::kBool), 0);
  EXPECT_EQ(Whole<uint8_t>(Reducer::kAll, {1, 0, 1}, DType::kBool), 0);
  EXPECT_EQ(Whole<uint8_t>(Reducer::kAll, {1, 1}, DType::kBool), 1);
  EXPECT_FALSE(FoldLoopsFor(Reducer::kSum, DType::kBool).ok());
}

TEST(Reduction, WrapsIntegerSumsButNotMeans) {
  EXPECT_EQ(Whole<int32_t>(Reducer::kSum, {INT32_MAX, 1}), INT32_MIN);
  EXPECT_EQ(Whole<uint16_t>(Reducer::kProd, {65535, 65535}), 1);
  EXPECT_EQ(Whole<int64_t>(Reducer::kMean, {INT64_MAX, INT64_MAX - 2}), INT64_MAX - 1);
  EXPECT_EQ(Whole<uint64_t>(Reducer::kMean, {UINT64_MAX, UINT64_MAX}), UINT64_MAX);
  EXPECT_EQ(Whole<int32_t>(Reducer::kMean, {-3, -4}), -3);
  EXPECT_EQ(Whole(Reducer::kMean, std::vector<int8_t>(10000, -100)), -100);
}

TEST(Reduction, SumsLongLinesAccurately) {
  // One running total would be off by 1%.
  const std::vector<float> x(1 << 20, 0.1f);
  OnEveryTarget([&] {
    for (const int64_t inner : {1, 2, 64}) {
      const Shape shape = {(1 << 20) / inner, inner};
      EXPECT_NEAR(Reduced(Reducer::kMean, x, shape, {true, false})[0], 0.1, 5e-6);
    }
  });
}

TEST(Reduction, SumsShortColumnsFromTheTopDown) {
  constexpr int64_t kRows = 700, kColumns = 65;
  std::vector<float> x = SmallNumbers<float>(kRows * kColumns, 1000), sums(kColumns);
  for (size_t i = 0; i < x.size(); ++i) sums[i % kColumns] += x[i] /= 7;
  OnEveryTarget([&] {
    EXPECT_EQ(Reduced(Reducer::kSum, x, {kRows, kColumns}, {true, false}), sums);
  });
}

TEST(Reduction, GivesTheSameBitsOnAnyNumberOfThreads) {
  for (const Shape& shape : Shapes()) {
    std::vector<float> x = SmallNumbers<float>(Product(shape), 1000);
    for (float& value : x) value /= 7;
    const auto on = [&](int threads) {
      return Reduced(Reducer::kSum, x, shape, {false, true, false}, DType::kFloat32,
                     Workers(threads));
    };
    EXPECT_EQ(on(1), on(0)) << Cat(Ints(shape));
  }
}

}  // namespace
}  // namespace frieze::kernels

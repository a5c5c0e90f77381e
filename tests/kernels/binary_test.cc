#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cmath>
#include <numeric>
#include <random>
#include <string>

#include "kernels/broadcast.h"
#include "kernels/pointwise.h"
#include "tests/kernels/every_target.h"
#include "tests/kernels/loops.h"

namespace frieze::kernels {
namespace {

using ::testing::ElementsAre;
using ::testing::IsNan;
using ::testing::NanSensitiveFloatEq;
using enum BinaryFn;

const std::vector<float> kFloatOperands = {kNan,  kInf,  -kInf, 0,     -0.0f, 1, -1,
                                           2,     -2,    0.5f,  -0.5f, 3,     4, -7.25f,
                                           1e20f, 1e-9f, 11,    2.5f,  -3};

struct BinaryDefinition {
  BinaryFn fn;
  float (*exact)(float, float);
};

const BinaryDefinition kBinaryDefinitions[] = {
    {kAdd, [](float a, float b) { return a + b; }},
    {kSub, [](float a, float b) { return a - b; }},
    {kMul, [](float a, float b) { return a * b; }},
    {kDiv, [](float a, float b) { return a / b; }},
    {kFloorDiv, [](float a, float b) { return std::floor(a / b); }},
    {kTruncateDiv, [](float a, float b) { return std::trunc(a / b); }},
    {kTruncateMod, std::fmod},
    {kPow, std::pow},
    {kSquaredDifference, [](float a, float b) { return (a - b) * (a - b); }},
    {kMax, [](float a, float b) { return std::isunordered(a, b) ? kNan : std::max(a, b); }},
    {kMin, [](float a, float b) { return std::isunordered(a, b) ? kNan : std::min(a, b); }},
    {kPRelu, [](float a, float b) { return a < 0 ? a * b : a; }},
    {kAtan2, std::atan2},
    {kEqual, [](float a, float b) -> float { return a == b; }},
    {kNotEqual, [](float a, float b) -> float { return a != b; }},
    {kLess, [](float a, float b) -> float { return a < b; }},
    {kLessEqual, [](float a, float b) -> float { return a <= b; }},
    {kGreater, [](float a, float b) -> float { return a > b; }},
    {kGreaterEqual, [](float a, float b) -> float { return a >= b; }},
};

void ExpectMatch(const BinaryDefinition& f, const std::vector<float>& a,
                 const std::vector<float>& b) {
  const LoopOr loop = BinaryLoop(f.fn, DType::kFloat32);
  std::vector<float> got;
  if (GivesBool(f.fn)) {
    for (const uint8_t truth : RunLoop<uint8_t>(loop, a, b)) got.push_back(truth);
  } else {
    got = RunLoop<float>(loop, a, b);
  }
  for (size_t i = 0; i < got.size(); ++i) {
    const float x = a[i % a.size()];
    const float y = b[i % b.size()];
    ASSERT_THAT(got[i], NanSensitiveFloatEq(f.exact(x, y)))
        << "function " << static_cast<int>(f.fn) << " of " << x << " and " << y;
  }
}

TEST(BinaryLoop, MatchesScalarFloatsWhicheverOperandRepeats) {
  OnEveryTarget([] {
    for (const BinaryDefinition& f : kBinaryDefinitions) {
      for (const float x : kFloatOperands) {
        ExpectMatch(f, kFloatOperands, {x});
        ExpectMatch(f, {x}, kFloatOperands);
        ExpectMatch(f, kFloatOperands, std::vector(kFloatOperands.size(), x));
      }
    }
  });
}

template <class T>
std::vector<T> Apply(BinaryFn fn, const std::vector<T>& a, const std::vector<T>& b) {
  return RunLoop<T>(BinaryLoop(fn, DTypeOf<T>()), a, b);
}

TEST(BinaryLoop, DividesIntegersWithoutTrapping) {
  const std::vector<int32_t> a = {7, -7, 7, -7, INT32_MIN, 5};
  const std::vector<int32_t> b = {2, 2, -2, -2, -1, 0};
  EXPECT_THAT(Apply(kDiv, a, b), ElementsAre(3, -3, -3, 3, INT32_MIN, 0));
  EXPECT_THAT(Apply(kFloorDiv, a, b), ElementsAre(3, -4, -4, 3, INT32_MIN, 0));
  EXPECT_THAT(Apply(kTruncateMod, a, b), ElementsAre(1, -1, 1, -1, 0, 0));
  EXPECT_THAT(Apply(kFloorMod, a, b), ElementsAre(1, 1, -1, -1, 0, 0));
  EXPECT_THAT(Apply<uint8_t>(kDiv, {255, 254}, {255}), ElementsAre(1, 0));
}

TEST(BinaryLoop, GivesAFloorModTheDivisorsSign) {
  EXPECT_THAT(Apply<double>(kFloorMod, {-7.5, 7.5, 3, -3, 1}, {2, -2, kInf, kInf, 0}),
              ElementsAre(0.5, -0.5, 3, kInf, IsNan()));
  EXPECT_TRUE(std::signbit(Apply<float>(kFloorMod, {4}, {-2})[0]));
}

TEST(BinaryLoop, WrapsIntegers) {
  EXPECT_THAT(Apply<int64_t>(kAdd, {INT64_MAX}, {1}), ElementsAre(INT64_MIN));
  EXPECT_THAT(Apply<uint16_t>(kMul, {65535}, {65535}), ElementsAre(1));
  EXPECT_THAT(Apply<int16_t>(kSquaredDifference, {-3, 256}, {4, 0}), ElementsAre(49, 0));
  EXPECT_THAT(Apply<int32_t>(kPow, {3, -2, 2, 0, 2, -1, -1}, {4, 3, 32, 0, -1, -3, -2}),
              ElementsAre(81, -8, 0, 1, 0, -1, 1));
}

TEST(BinaryLoop, ShiftsByAnyCount) {
  const std::vector<int8_t> counts = {1, 7, 8, -1};
  EXPECT_THAT(Apply<int8_t>(kShiftLeft, {3}, counts), ElementsAre(6, -128, 0, 0));
  EXPECT_THAT(Apply<int8_t>(kShiftRight, {-6}, counts), ElementsAre(-3, -1, -1, -1));
  EXPECT_THAT(Apply<uint64_t>(kShiftRight, {UINT64_MAX}, {63, 64}), ElementsAre(1, 0));
}

TEST(BinaryLoop, JoinsStringsAndRefusesWhatIsUndefined) {
  EXPECT_THAT(Apply<std::string>(kAdd, {"a", ""}, {"b"}), ElementsAre("ab", "b"));
  EXPECT_FALSE(BinaryLoop(kMul, DType::kString).ok());
  EXPECT_FALSE(BinaryLoop(kAdd, DType::kBool).ok());
  EXPECT_FALSE(BinaryLoop(kXor, DType::kFloat32).ok());
}

TEST(ClipLoop, KeepsNanAndPrefersTheUpperBound) {
  OnEveryTarget([] {
    const std::vector<float> xs = {-5, 0.5f, 5, kNan};
    const auto clip = [&](float low, float high) {
      return RunLoop<float>(ClipLoop(DType::kFloat32), xs, std::vector{low}, std::vector{high});
    };
    EXPECT_THAT(clip(0, 1), ElementsAre(0, 0.5f, 1, IsNan()));
    EXPECT_THAT(clip(2, 1), ElementsAre(1, 1, 1, IsNan()));
  });
}

// Where element `position` of `shape` comes from in an operand of the shape `from`.
int64_t SourceOf(int64_t position, const Shape& shape, const Shape& from) {
  int64_t source = 0;
  int64_t stride = 1;
  for (size_t back = 1; back <= from.size(); ++back) {
    const int64_t size = from[from.size() - back];
    source += position % shape[shape.size() - back] % size * stride;
    position /= shape[shape.size() - back];
    stride *= size;
  }
  return source;
}

// Selects among operands that each lack a random set of the axes.
template <class T>
void CheckBroadcast(const Shape& shape, std::mt19937& random) {
  PerOperand<Shape> shapes = {shape, shape, shape};
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    const unsigned keepers = 1 + random() % 7;
    for (int i = 0; i < 3; ++i) shapes[i][axis] = keepers >> i & 1 ? shape[axis] : 1;
  }
  while (!shapes[2].empty() && shapes[2][0] == 1) shapes[2].erase(shapes[2].begin());

  std::vector<uint8_t> which(Product(shapes[0]));
  for (uint8_t& bit : which) bit = random() % 2;
  std::vector<T> a(Product(shapes[1]));
  std::vector<T> b(Product(shapes[2]));
  std::iota(a.begin(), a.end(), 1);
  std::iota(b.begin(), b.end(), -30000);

  std::vector<T> wanted(Product(shape));
  for (size_t i = 0; i < wanted.size(); ++i) {
    wanted[i] = which[SourceOf(i, shape, shapes[0])] ? a[SourceOf(i, shape, shapes[1])]
                                                     : b[SourceOf(i, shape, shapes[2])];
  }

  constexpr DType kType = DTypeOf<T>();
  const Broadcast::Operand inputs[] = {
      {DType::kBool, shapes[0]}, {kType, shapes[1]}, {kType, shapes[2]}};
  std::vector<T> apart(wanted.size());
  std::vector<T>& out = shapes[1] == shape ? a : apart;
  Broadcast(inputs, {kType, shape})
      .Run(SelectLoop(kType), {which.data(), a.data(), b.data()}, out.data(), Workers(0));
  ASSERT_TRUE(out == wanted) << testing::PrintToString(shapes);
}

TEST(Broadcast, MatchesIndexArithmetic) {
  const Shape shapes[] = {{},          {1},         {0, 3},   {17},        {5, 1, 3},
                          {700, 3},    {3, 5, 24},  {9, 257}, {2, 70, 16}, {2, 3, 2, 3, 2, 3, 2, 3},
                          {7, 901, 3}, {3, 50, 130}};
  std::mt19937 random(1);
  OnEveryTarget([&] {
    for (const Shape& shape : shapes) {
      for (int trial = 0; trial < 6; ++trial) {
        CheckBroadcast<float>(shape, random);
        CheckBroadcast<int16_t>(shape, random);
        CheckBroadcast<int64_t>(shape, random);
      }
    }
  });
}

}  // namespace
}  // namespace frieze::kernels

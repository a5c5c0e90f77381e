#include "ops/matmul.h"

#include <gtest/gtest.h>

#include "tests/support/ops.h"

namespace frieze::test {
namespace {

constexpr MatMul kTransposeA = {.transpose_a = true};
constexpr MatMul kTransposeB = {.transpose_b = true};
constexpr MatMul kWithRelu = {.activation = {kernels::Activation::kClamp, 0, 1000}};

TEST(MatMulRules, FollowNumPy) {
  EXPECT_THAT(Infer(MatMul(), {"f32[B,S,8]", "f32[8,5]"}), Gives("f32[B,S,5]"));
  EXPECT_THAT(Infer(MatMul(), {"f32[B,1,S,8]", "f32[4,8,T]"}), Gives("f32[B,4,S,T]"));
  EXPECT_THAT(Infer(MatMul(), {"f32[8]", "f32[B,8,5]"}), Gives("f32[B,5]"));
  EXPECT_THAT(Infer(MatMul(), {"f32[B,S,8]", "f32[8]"}), Gives("f32[B,S]"));
  EXPECT_THAT(Infer(MatMul(), {"f32[8]", "f32[8]"}), Gives("f32[]"));
  EXPECT_THAT(Infer(MatMul{true, true}, {"f32[8,M]", "f32[5,8]"}), Gives("f32[M,5]"));
  EXPECT_THAT(Infer(MatMul(), {"f32[2,K]", "f32[8,5]"}), Requires("K == 8"));
}

TEST(MatMulRules, RunBackwards) {
  EXPECT_THAT(InferInput(MatMul(), {"?", "f32[8,5]"}, "f32[2,3,5]"), Gives("f32[2,3,8]"));
}

TEST(MatMulRules, RefuseWhatDoesNotFit) {
  EXPECT_THAT(Infer(MatMul(), {"f32[2,3]", "f32[4,5]"}), Fails("but gets 3 and 4"));
  EXPECT_THAT(Infer(MatMul(), {"f32[2,1,3]", "f32[4,3,5]"}), Fails("broadcast"));
  EXPECT_THAT(Infer(MatMul(), {"f32 1", "f32[1,5]"}), Fails("but gets rank 0"));
  EXPECT_THAT(Infer(MatMul(), {"f32[2,3]", "f64[3,5]"}), Fails("one dtype"));
  EXPECT_THAT(Infer(MatMul{.ranks = MatMul::Ranks::kMatrices}, {"f32[1,2,3]", "f32[3,5]"}),
              Fails("needs rank 2"));
  EXPECT_THAT(Infer(MatMul{.ranks = MatMul::Ranks::kBatches}, {"f32[3]", "f32[3,5]"}),
              Fails("rank 2 or more"));
  EXPECT_THAT(Infer(MatMul(), {"f32[2,3]", "f32[3,5]", "f32[4]"}), Fails("a bias"));
  EXPECT_THAT(Infer(MatMul(), {"f32[2,3]", "f32[3,5]", "-", "-", "f32[1,5]"}), Fails("axis 0"));
}

TEST(MatMul, MultipliesInEveryDType) {
  for (const std::string t : {"f32", "f64", "f16", "i16", "i32", "i64", "u8", "u64"}) {
    SCOPED_TRACE(t);
    EXPECT_THAT(Compute(MatMul(), {t + "[2,3]", t + "[3,2]"}), Yields(t + " [[10,13],[28,40]]"));
    EXPECT_THAT(Compute(kTransposeA, {t + "[3,2]", t + "[3,2]"}), Yields(t + " [[20,26],[26,35]]"));
    EXPECT_THAT(Compute(kTransposeB, {t + "[2,3]", t + "[2,3]"}), Yields(t + " [[5,14],[14,50]]"));
    EXPECT_THAT(Compute(MatMul(), {t + "[3]", t + "[3,2]", t + " [1,2]"}), Yields(t + " [11,15]"));
    EXPECT_THAT(Compute(kTransposeB, {t + "[2,3]", t + "[3]"}), Yields(t + " [5,14]"));
    EXPECT_THAT(Compute(kTransposeA, {t + "[3]", t + "[3]"}), Yields(t + " 5"));
    EXPECT_THAT(Compute(MatMul(), {t + "[2,0]", t + "[0,1]"}), Yields(t + " [[0],[0]]"));
    EXPECT_THAT(Compute(MatMul(), {t + "[0,2]", t + "[2,3]"}), Yields(t + "[0,3]"));
    // The rows [0,1] and [2,3], each with the columns [0,1], [2,3] and [4,5].
    EXPECT_THAT(Compute(MatMul(), {t + "[2,1,1,2]", t + "[3,2,1]"}),
                Yields(t + "[2,3,1,1] [1,3,5,3,13,23]"));
    EXPECT_THAT(Compute(kTransposeA, {t + "[2,2,2]", t + " [[1],[2]]"}),
                Yields(t + "[2,2,1] [4,7,16,19]"));
  }
}

TEST(MatMul, WrapsIntegers) {
  EXPECT_THAT(Compute(MatMul(), {"i32 [65536,-3]", "i32 [65536,2]"}), Yields("i32 -6"));
  EXPECT_THAT(Compute(MatMul(), {"u16 [65535]", "u16 [65535]"}), Yields("u16 1"));
}

TEST(MatMul, AppliesTheEpilogue) {
  // The product is [[10,13],[28,40]].
  EXPECT_THAT(Compute(kWithRelu, {"f32[2,3]", "f32[3,2]", "f32 [1,30]", "f32 [2,-1]", "f32[2,2]"}),
              Yields("f32 [[21,18],[59,0]]"));
  EXPECT_THAT(Compute(MatMul(), {"f32[2,1,2]", "f32[2,2,1]", "-", "-", "f32 [[[100]],[[200]]]"}),
              Yields("f32 [[[101]],[[213]]]"));
  EXPECT_THAT(Compute(kWithRelu, {"f64[2,3]", "f64[3,2]"}), Fails("activation in float64"));
}

}  // namespace
}  // namespace frieze::test

#include <gtest/gtest.h>

#include "ops/align.h"
#include "ops/binary.h"
#include "ops/cast.h"
#include "ops/select.h"
#include "ops/unary.h"
#include "tests/support/ops.h"

namespace frieze::test {
namespace {

using enum UnaryFn;
using enum BinaryFn;

TEST(Unary, InfersInBothDirections) {
  EXPECT_THAT(Infer(Unary{kExp}, {"f32[N,3]"}), Gives("f32[N,3]"));
  EXPECT_THAT(Infer(Unary{kIsNan}, {"f64[N]"}), Gives("bool[N]"));
  EXPECT_THAT(InferInput(Unary{kRelu}, {"?"}, "f32[2,5]"), Gives("f32[2,5]"));
  EXPECT_THAT(Infer(Unary{kAbs}, {"i64 [N,-3]"}), Gives("i64[2] [N,3]"));
}

TEST(Unary, Computes) {
  EXPECT_THAT(Compute(Unary{kRound}, {"f32 [0.5,1.5,-2.5]"}), Yields("f32 [0,2,-2]"));
  EXPECT_THAT(Compute(Unary{kLeakyRelu, 0.5}, {"f16 [-3,2]"}), Yields("f16 [-1.5,2]"));
  EXPECT_THAT(Compute(Unary{kIsInf}, {"bf16 [inf,2]"}), Yields("bool [1,0]"));
  EXPECT_THAT(Compute(Unary{kNot}, {"bool [1,0]"}), Yields("bool [0,1]"));
  EXPECT_THAT(Compute(Unary{kSqrt}, {"f32 9"}), Yields("f32 3"));
  EXPECT_THAT(Compute(Unary{kSqrt}, {"i32 9"}), Fails("does not support int32"));
}

TEST(Binary, InfersBroadcasting) {
  EXPECT_THAT(Infer(Binary{kAdd}, {"f32[N,1,3]", "f32[5,1]"}), Gives("f32[N,5,3]"));
  EXPECT_THAT(Infer(Binary{kLess}, {"i32[N]", "i32 1"}), Gives("bool[N]"));
  EXPECT_THAT(Infer(Binary{kAdd}, {"f32[2]", "f32[3]"}), Fails("2 and 3"));
  EXPECT_THAT(Infer(Binary{kAdd}, {"f32[2]", "i32[2]"}), Fails("float32 and int32"));
  EXPECT_THAT(Infer(Binary{kAdd}, {"f32[2]", "f32[2]", "f32[9]"}), Fails("no more than 2 inputs"));
}

TEST(Binary, FollowsShapeArithmetic) {
  EXPECT_THAT(Infer(Binary{kMul}, {"i64 [N,3]", "i64 2"}), Gives("i64[2] [2*N,6]"));
  EXPECT_THAT(Infer(Binary{kDiv}, {"i64 [N,-7]", "i64 2"}), Gives("i64[2] [N//2,-3]"));
  EXPECT_THAT(Infer(Binary{kFloorDiv}, {"i64 [N,-7]", "i64 2"}), Gives("i64[2] [N//2,-4]"));
  EXPECT_THAT(Infer(Binary{kEqual}, {"i64 [N,-1]", "i64 -1"}), Gives("bool[2] [0,1]"));
  EXPECT_THAT(Infer(Select(), {"bool [0,1]", "i64 1", "i64 [N,-1]"}), Gives("i64[2] [N,1]"));
  EXPECT_THAT(Infer(Cast{DType::kInt32}, {"i64 [N,3]"}), Gives("i32[2] [N,3]"));
  EXPECT_THAT(Infer(CastLike(), {"i32 [N,3]", "i64[?,7]"}), Gives("i64[2] [N,3]"));
}

TEST(Binary, Computes) {
  EXPECT_THAT(Compute(Binary{kSub}, {"f32 [[10],[20]]", "f32 [1,2]"}),
              Yields("f32 [[9,8],[19,18]]"));
  EXPECT_THAT(Compute(Binary{kAdd}, {"f32[0,3]", "f32[3]"}), Yields("f32[0,3]"));
  EXPECT_THAT(Compute(Binary{kMax}, {"f16 [1,nan]", "f16 2"}), Yields("f16 [2,nan]"));
  EXPECT_THAT(Compute(Binary{kEqual}, {"str [a,b]", "str b"}), Yields("bool [0,1]"));
  EXPECT_THAT(Compute(Binary{kXor}, {"bool [0,1]", "bool 1"}), Yields("bool [1,0]"));
  EXPECT_THAT(Compute(Binary{kDiv}, {"f32 [1,-1]", "f32 0"}), Yields("f32 [inf,-inf]"));
  EXPECT_THAT(Compute(Binary{kFloorMod}, {"i32 [1,2]", "i32 [1,0]"}), Fails("by zero"));
}

TEST(MixedPow, KeepsTheExponentWholeAndTheBasesDType) {
  EXPECT_THAT(Compute(MixedPow(), {"i32 [4,10]", "f32 0.5"}), Yields("i32 [2,3]"));
  EXPECT_THAT(Compute(MixedPow(), {"f32 [-2,3]", "i64 3"}), Yields("f32 [-8,27]"));
  EXPECT_THAT(Compute(MixedPow(), {"f16 -1", "i32 2049"}), Yields("f16 -1"));
  EXPECT_THAT(Compute(MixedPow(), {"i32 3", "u64 2"}), Yields("i32 9"));
}

TEST(Select, BroadcastsAllThree) {
  EXPECT_THAT(Compute(Select(), {"bool [[1],[0]]", "f32 [1,2]", "f32 9"}),
              Yields("f32 [[1,2],[9,9]]"));
  EXPECT_THAT(Compute(Select(), {"bool [1,0]", "str a", "str b"}), Yields("str [a,b]"));
  EXPECT_THAT(Infer(Select(), {"i32[2]", "f32[2]", "f32[2]"}), Fails("bool"));
}

TEST(Clip, TakesEitherBoundOrNeither) {
  EXPECT_THAT(Compute(Clip(), {"i8 [-5,1,5]", "i8 0", "i8 2"}), Yields("i8 [0,1,2]"));
  EXPECT_THAT(Compute(Clip(), {"f32 [-5,1,5]", "f32 0"}), Yields("f32 [0,1,5]"));
  EXPECT_THAT(Compute(Clip(), {"f32 [-5,1,5]", "-", "f32 2"}), Yields("f32 [-5,1,2]"));
  EXPECT_THAT(Compute(Clip(), {"f32 [-5,1,5]"}), Yields("f32 [-5,1,5]"));
}

TEST(FiniteClip, StopsAtTheEndsOfEachDType) {
  EXPECT_THAT(Compute(FiniteClip(), {"f16 [-inf,inf]"}), Yields("f16 [-65504,65504]"));
  EXPECT_THAT(Compute(FiniteClip(), {"bf16 [inf]"}), Yields("bf16 [3.3895314e38]"));
  EXPECT_THAT(Compute(FiniteClip(), {"f64 [inf]"}), Yields("f64 [1.7976931348623157e308]"));
  EXPECT_THAT(Compute(FiniteClip(), {"i8 [-128,127]", "i8 0"}), Yields("i8 [0,127]"));
}

TEST(Cast, Converts) {
  EXPECT_THAT(Compute(Cast{DType::kInt32}, {"f16 [-1.75,2.5]"}), Yields("i32 [-1,2]"));
  EXPECT_THAT(Compute(Cast{DType::kFloat32}, {"bool [1,0]"}), Yields("f32 [1,0]"));
  EXPECT_THAT(Compute(Cast{DType::kString}, {"str [a]"}), Yields("str [a]"));
  EXPECT_THAT(Compute(CastLike(), {"f64 2.5", "u8[0,2]"}), Yields("u8 2"));
}

TEST(BitCast, SplitsAndJoinsTheLastAxis) {
  EXPECT_THAT(Compute(BitCast{DType::kInt32}, {"f32 [1]"}), Yields("i32 [1065353216]"));
  EXPECT_THAT(Compute(BitCast{DType::kUInt8}, {"u16 [258]"}), Yields("u8 [[2,1]]"));
  EXPECT_THAT(Compute(BitCast{DType::kUInt16}, {"u8 [2,1]"}), Yields("u16 258"));
  EXPECT_THAT(Compute(BitCast{DType::kUInt16}, {"u8[3]"}), Fails("3 and 2"));
  EXPECT_FALSE(Compute(BitCast{DType::kUInt16}, {"u8 1"}).status.ok());
}

TEST(AlignAt, AppendsAxes) {
  EXPECT_THAT(Infer(AlignAt{1}, {"f32[C]", "f32[N,C,H,W]"}), Gives("f32[C,1,1]"));
  EXPECT_THAT(Infer(AlignAt{1}, {"f32[2,3]", "f32[2,3]"}), Gives("f32[2,3]"));
  EXPECT_THAT(Infer(AlignAt{2}, {"f32[3,4]", "f32[2,3,4]"}), Fails("cannot fit"));
  EXPECT_THAT(Compute(AlignAt{0}, {"bool [1,0]", "f32[2,3]"}), Yields("bool [[1],[0]]"));
}

}  // namespace
}  // namespace frieze::test

#include "ops/reduce.h"

#include "tests/support/ops.h"

namespace frieze::test {
namespace {

const Reduce kReduceMax = {Reducer::kMax};
const Reduce kMaxKeeping = {.reducer = Reducer::kMax, .keep_dims = true};
const Reduce kReduceSum = {Reducer::kSum};
const Reduce kSumOfAll = {.reducer = Reducer::kSum, .empty_means_all = true};
const ArgReduce kArgMax = {Extreme::kLargest};

TEST(Reduce, InfersForwards) {
  EXPECT_THAT(Infer(kReduceMax, {"f32[N,5,7]", "i32 0"}), Gives("f32[5,7]"));
  EXPECT_THAT(Infer(kReduceMax, {"f32[N,5,7]", "i64 [-1,0]"}), Gives("f32[5]"));
  EXPECT_THAT(Infer(kReduceMax, {"f32[N,5,7]", "i32 [1,-2,1]"}), Gives("f32[N,7]"));
  EXPECT_THAT(Infer(kReduceMax, {"f32[N,5]", "i32[0]"}), Gives("f32[N,5]"));
  EXPECT_THAT(Infer(kMaxKeeping, {"i8[N,5,7]", "i32 [0,2]"}), Gives("i8[1,5,1]"));
  EXPECT_THAT(Infer(kSumOfAll, {"f32", "-"}), Gives("f32[]"));
}

TEST(Reduce, KnowsTheRankWithoutTheAxes) {
  EXPECT_THAT(Infer(kReduceMax, {"f32[2,3,4]", "i32[1]"}), Gives("f32[?,?]"));
  EXPECT_THAT(Infer(kMaxKeeping, {"f32[2,3,4]", "i32[K]"}), Gives("f32[?,?,?]"));
  EXPECT_THAT(Infer(kReduceMax, {"f32[2,3,4]", "i32[2]"}), Gives("f32"));  // The two may be one.
}

TEST(Reduce, InfersBackwards) {
  EXPECT_THAT(InferInput(kMaxKeeping, {"?", "i32 [1]"}, "f32[2,1,4]"), Gives("f32[2,?,4]"));
  EXPECT_THAT(InferInput(kReduceMax, {"?", "i32 [2,0,2]"}, "f32[5]"), Gives("f32[?,5,?]"));
  EXPECT_THAT(InferInput(kReduceMax, {"?", "i32 [1,-1]"}, "f32[5]"), Gives("f32"));
}

TEST(Reduce, FollowsShapeArithmetic) {
  EXPECT_THAT(Infer(Reduce{Reducer::kProd}, {"i64 [N,3,4]", "i32 0"}), Gives("i64[] [12 * N]"));
  EXPECT_THAT(Infer(kReduceSum, {"i64 [[N,1],[2,3]]", "i32 1"}), Gives("i64[2] [N + 1, 5]"));
}

TEST(Reduce, RefusesBadAxes) {
  EXPECT_THAT(Infer(kReduceMax, {"f32[2,3]", "i32 2"}), Fails("axis 2 is out of range for rank 2"));
  EXPECT_THAT(Compute(kReduceMax, {"f32[2,3]", "i32 [0,-3]"}), Fails("axis -3 is out of range"));
  EXPECT_THAT(Infer(kReduceSum, {"f32[]", "i32 0"}), Fails("axis 0 is out of range for rank 0"));
  EXPECT_THAT(Infer(kReduceSum, {"f32[]", "i32[]"}),
              Fails("more axes than the 0 that its input has"));
  EXPECT_THAT(Infer(kReduceMax, {"f32[2,3]", "i32 [[0]]"}), Fails("a scalar or a vector of axes"));
  EXPECT_THAT(Infer(kReduceMax, {"f32[2,3]", "f32 0"}), Fails("integer axes, but gets float32"));
  EXPECT_THAT(Infer(Reduce{Reducer::kMax, DType::kInt8}, {"f32[2]", "i32 0"}), Fails("needs int8"));
}

TEST(Reduce, Computes) {
  EXPECT_THAT(Compute(kReduceMax, {"f32 [[1,4],[3,2]]", "i32 0"}), Yields("f32 [3,4]"));
  EXPECT_THAT(Compute(kReduceMax, {"f32 [[nan,4],[-inf,-inf]]", "i32 1"}),
              Yields("f32 [nan,-inf]"));
  EXPECT_THAT(Compute(kMaxKeeping, {"f16 [[1,4],[3,2]]", "i64 [-1]"}), Yields("f16 [[4],[3]]"));
  EXPECT_THAT(Compute(kReduceSum, {"i32[2,2,2]", "i32 [2,0]"}), Yields("i32 [10,18]"));
  EXPECT_THAT(Compute(kReduceSum, {"i32 [1,2]", "-"}), Yields("i32 [1,2]"));
  EXPECT_THAT(Compute(kSumOfAll, {"i32 [1,2]", "i32[0]"}), Yields("i32 3"));
  EXPECT_THAT(Compute(kReduceMax, {"f32[0,2]", "i32 0"}), Yields("f32 [-inf,-inf]"));
  EXPECT_THAT(Compute(Reduce{Reducer::kMean}, {"i8 [-128,-127]", "i32 0"}), Yields("i8 -127"));
  EXPECT_THAT(Compute(Reduce{Reducer::kAll}, {"bool [[1,0],[1,1]]", "i32 1"}),
              Yields("bool [0,1]"));
}

TEST(ArgReduce, Infers) {
  EXPECT_THAT(Infer(kArgMax, {"f32[N,5,7]", "i32 -2"}), Gives("i64[N,7]"));
  EXPECT_THAT(InferInput(ArgReduce{.extreme = Extreme::kLargest, .dtype = DType::kFloat32},
                         {"?", "i32 0"}, "i64[7]"),
              Gives("f32[?,7]"));
  EXPECT_THAT(Infer(kArgMax, {"f32[2,0]", "i32 1"}), Fails("axis 1 has size 0"));
  EXPECT_THAT(Infer(kArgMax, {"f32[2,3]", "i32 [0,1]"}), Fails("a single axis"));
  EXPECT_THAT(Infer(ArgReduce{.extreme = Extreme::kLargest, .output_dtype = DType::kInt16},
                    {"f32[32769]", "i32 0"}),
              Fails("among 32769 elements as int16"));
}

TEST(ArgReduce, Computes) {
  const ArgReduce last_smallest = {.extreme = Extreme::kSmallest,
                                   .tie = Tie::kLast,
                                   .output_dtype = DType::kInt32,
                                   .keep_dims = true};
  EXPECT_THAT(Compute(kArgMax, {"f32 [[1,5,5],[9,nan,nan]]", "i32 1"}), Yields("i64 [1,1]"));
  EXPECT_THAT(Compute(kArgMax, {"bool [0,1,1]", "i32 0"}), Yields("i64 1"));
  EXPECT_THAT(Compute(last_smallest, {"u8 [[1,2],[1,3]]", "i32 0"}), Yields("i32 [[1,0]]"));
}

}  // namespace
}  // namespace frieze::test

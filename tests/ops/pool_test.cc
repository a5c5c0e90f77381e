#include "ops/pool.h"

#include <cstdint>

#include "tests/support/ops.h"

namespace frieze::test {
namespace {

Window Padded(int64_t before, int64_t after) {
  return {.pads_before = {before}, .pads_after = {after}};
}

TEST(PoolRules, FollowTheWindow) {
  EXPECT_THAT(Infer(Pool{Pooling::kMax, {2, 2}, {.strides = {2, 2}}}, {"f32[N,3,H,9]"}),
              Gives("f32[N, 3, H // 2, 4]"));
  EXPECT_THAT(
      Infer(Pool{Pooling::kMean, {3}, {.padding = Padding::kSameUpper}, Layout::kChannelsLast},
            {"f32[N,L,C]"}),
      Gives("f32[N, L, C]"));
  EXPECT_THAT(InferInput(Pool{Pooling::kMax, {2}}, {"?"}, "f32[2,3,4]"), Gives("f32[2,3,5]"));
}

TEST(PoolRules, RefuseWhatMakesNoSense) {
  EXPECT_THAT(Infer(Pool{Pooling::kMax, {2, 2}}, {"f32[1,1,4]"}), Fails("rank"));
  EXPECT_THAT(Infer(Pool{Pooling::kMax, {0}}, {"f32[1,1,4]"}), Fails("window of size 0"));
  EXPECT_THAT(Infer(Pool{Pooling::kMax, {9}}, {"f32[1,1,4]"}), Fails("to fit"));
  EXPECT_THAT(Infer(Pool{Pooling::kMax, {2}, {.strides = {0}}}, {"f32[1,1,4]"}), Fails("strides"));
  EXPECT_THAT(Infer(Pool{Pooling::kMean, {2}}, {"i32[1,1,4]"}), Fails("floats"));
}

TEST(MaxPool, TakesTheLargestInEitherLayout) {
  EXPECT_THAT(Compute(Pool{Pooling::kMax, {2, 2}}, {"f32[1,2,2,3]"}),
              Yields("f32[1,2,1,2] [4,5,10,11]"));
  EXPECT_THAT(Compute(Pool{Pooling::kMax, {2, 2}, {}, Layout::kChannelsLast}, {"f32[1,2,3,2]"}),
              Yields("f32[1,1,2,2] [8,9,10,11]"));
  EXPECT_THAT(Compute(Pool{Pooling::kMax, {2, 2, 2}}, {"f64[1,1,2,2,3]"}),
              Yields("f64[1,1,1,1,2] [10,11]"));
  EXPECT_THAT(Compute(Pool{Pooling::kMax, {2}, {.dilations = {2}}}, {"f16 [[[5,1,2,0,3]]]"}),
              Yields("f16 [[[5,1,3]]]"));
}

TEST(MaxPool, IgnoresPaddingAndKeepsNaN) {
  EXPECT_THAT(Compute(Pool{Pooling::kMax, {2}, Padded(1, 1)}, {"i8 [[[-5,-7]]]"}),
              Yields("i8 [[[-5,-5,-7]]]"));
  EXPECT_THAT(Compute(Pool{Pooling::kMax, {2}}, {"f32 [[[1,nan,2,-inf,-inf]]]"}),
              Yields("f32 [[[nan,nan,2,-inf]]]"));
  EXPECT_THAT(Compute(Pool{Pooling::kMax, {1}, Padded(1, 0)}, {"f32 [[[3]]]"}),
              Yields("f32 [[[-inf,3]]]"));
  EXPECT_THAT(Compute(Pool{Pooling::kMax, {2}, Padded(1, 1)}, {"u8[1,1,0]"}), Yields("u8 [[[0]]]"));
  EXPECT_THAT(Compute(Pool{Pooling::kMax, {2}}, {"f32[0,1,3]"}), Yields("f32[0,1,2]"));
}

TEST(MaxPool, TakesItsWindowFromInputs) {
  const Pool pool = {.pooling = Pooling::kMax, .layout = Layout::kChannelsLast};
  EXPECT_THAT(Compute(pool, {"f32[1,2,4,1]", "i32 [1,2,2,1]", "i32 [1,1,2,1]"}),
              Yields("f32[1,1,2,1] [5,7]"));
  EXPECT_THAT(Compute(pool, {"f32[1,2,4,2]", "i32 [1,1,1,2]", "i32 [1,1,1,2]"}),
              Fails("1 for the batch and the channels"));
}

TEST(AveragePool, CountsPaddingOnlyIfAsked) {
  const char* x = "f32 [[[3,6,9]]]";
  EXPECT_THAT(Compute(Pool{Pooling::kMean, {3}, Padded(1, 1)}, {x}), Yields("f32 [[[4.5,6,7.5]]]"));
  EXPECT_THAT(Compute(Pool{Pooling::kMeanWithPadding, {3}, {.padding = Padding::kSameUpper}}, {x}),
              Yields("f32 [[[3,6,5]]]"));
  EXPECT_THAT(Compute(Pool{Pooling::kSum, {2}, {.padding = Padding::kSameLower}}, {x}),
              Yields("f32 [[[3,9,15]]]"));
}

TEST(AveragePool, NeverCountsWhatCeilModeAdds) {
  const Window window = {.strides = {2}, .ceil_mode = true};
  EXPECT_THAT(Compute(Pool{Pooling::kMeanWithPadding, {2}, window}, {"f32 [[[2,4,8]]]"}),
              Yields("f32 [[[3,8]]]"));
}

TEST(MaxPoolIndices, NumberTheElements) {
  const Pool pool = {Pooling::kMax, {2, 2}};
  const char* x = "f32[2,1,2,3] [1,9,2, 3,4,9,  0,0,5, nan,0,0]";
  EXPECT_THAT(Compute(MaxPoolIndices{pool}, {x}), Yields("i64[2,1,1,2] [1,1,9,8]"));
  EXPECT_THAT(Compute(MaxPoolIndices{.pool = pool, .counts_batch = false}, {x}),
              Yields("i64[2,1,1,2] [1,1,3,2]"));
  EXPECT_THAT(Compute(MaxPoolIndices{.pool = pool, .column_major = true}, {x}),
              Yields("i64[2,1,1,2] [2,2,7,10]"));
  EXPECT_THAT(Compute(MaxPoolIndices{Pool{Pooling::kMax, {2}, {}, Layout::kChannelsLast}},
                      {"i32 [[[1,4],[3,2]]]"}),
              Yields("i64 [[[2,1]]]"));
}

TEST(MaxUnpool, PutsEachElementBack) {
  const MaxUnpool op = {{2}, {.strides = {2}}};
  EXPECT_THAT(Compute(op, {"f32 [[[5,6]]]", "i64 [[[1,2]]]"}), Yields("f32 [[[0,5,6,0]]]"));
  EXPECT_THAT(Compute(op, {"f32 [[[5,6]]]", "i64 [[[1,4]]]", "i64 [1,1,5]"}),
              Yields("f32 [[[0,5,0,0,6]]]"));
  EXPECT_THAT(Compute(op, {"f32 [[[5,6]]]", "i64 [[[1,4]]]"}), Fails("index 4"));
}

TEST(GlobalPool, FoldsEverySpatialAxis) {
  EXPECT_THAT(Infer(GlobalPool{Pooling::kMean}, {"f32[N,C,H,W]"}), Gives("f32[N,C,1,1]"));
  EXPECT_THAT(Infer(GlobalPool{Pooling::kMean}, {"f32[4]"}), Fails("rank 1"));
  EXPECT_THAT(Compute(GlobalPool{Pooling::kMean}, {"f32[1,2,2,2]"}),
              Yields("f32[1,2,1,1] [1.5,5.5]"));
  EXPECT_THAT(Compute(GlobalPool{Pooling::kMax}, {"f32[1,2,3]"}), Yields("f32[1,2,1] [2,5]"));
}

}  // namespace
}  // namespace frieze::test

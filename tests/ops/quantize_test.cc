#include "ops/quantize.h"

#include "ops/integer_product.h"
#include "tests/support/ops.h"

namespace frieze::test {
namespace {

TEST(Quantize, TakesItsDTypeFromTheZeroPoint) {
  EXPECT_THAT(Infer(Quantize(), {"f32[N,3]", "f32[]"}), Gives("u8[N,3]"));
  EXPECT_THAT(Infer(Quantize(), {"f32[N,3]", "f32[3]", "i8[3]"}), Gives("i8[N,3]"));
  EXPECT_THAT(Infer(Quantize{.to = DType::kInt16}, {"f32[N]", "f32[1]"}), Gives("i16[N]"));
  EXPECT_THAT(Infer(Quantize(), {"f32[N,3]", "f32[4]"}), Fails("4 scales for an axis of size 3"));
  EXPECT_THAT(Infer(Quantize(), {"f32[N,3]", "f32[3]", "u8[2]"}), Fails("a zero point for each"));
}

TEST(Quantize, RoundsToEvenAndSaturates) {
  EXPECT_THAT(Compute(Quantize(), {"f32 [1,3,-9,900]", "f32 2", "u8 1"}), Yields("u8 [1,3,0,255]"));
  EXPECT_THAT(Compute(Quantize(), {"f32 [1,3,-9,9e9]", "f32 [2]", "i16 1"}),
              Yields("i16 [1,3,-3,32767]"));
  EXPECT_THAT(Compute(Quantize{{.axis = 0}}, {"f32 [[4,8],[4,8]]", "f32 [2,4]", "i8 [0,-1]"}),
              Yields("i8 [[2,4],[0,1]]"));
  EXPECT_THAT(Compute(Quantize(), {"f32[0]", "f32 2"}), Yields("u8[0]"));
}

TEST(Dequantize, SharesScalesByTensorAxisOrBlock) {
  EXPECT_THAT(Compute(Dequantize(), {"i8 [-128,0,127]", "f32 2", "i8 -1"}),
              Yields("f32 [-254,2,256]"));
  EXPECT_THAT(Compute(Dequantize(), {"i32 [[1,2],[3,4]]", "f32 [1,10]"}),
              Yields("f32 [[1,20],[3,40]]"));
  EXPECT_THAT(Compute(Dequantize{{-1, 2}}, {"u8 [[1,2,3]]", "f32 [[1,10]]", "u8 [[0,1]]"}),
              Yields("f32 [[1,2,20]]"));
  EXPECT_THAT(Infer(Dequantize{{1, 2}}, {"u8[1,5]", "f32[1,2]"}), Fails("3"));
  EXPECT_THAT(Infer(Dequantize{{9, 2}}, {"u8[4,4]", "f32"}), Fails("axis 9 is out of range"));
  EXPECT_THAT(Infer(Dequantize(), {"u8[N]", "f16[]"}), Gives("f16[N]"));
}

TEST(Dequantize, NeedsZeroPointsInTheShapeOfItsScales) {
  EXPECT_THAT(Infer(Dequantize{{1, 16}}, {"u8[4,4]", "f32[4,1]", "u8[1,4]"}),
              Fails("a zero point for each scale on axis 0"));
  EXPECT_THAT(Infer(Dequantize{{0}}, {"u8[3,3,1]", "f32[3]", "u8[3,1]"}),
              Fails("zero points of rank 2 for scales of rank 1"));
  EXPECT_THAT(Infer(Dequantize(), {"u8[3,3]", "f32[]", "u8[1]"}), Gives("f32[3,3]"));
}

TEST(DynamicQuantize, FitsTheRangeAndZero) {
  EXPECT_THAT(Compute(DynamicQuantize(), {"f32 [-10,0,500,3]"}, 3),
              YieldsAll({"u8 [0,5,255,7]", "f32 2", "u8 5"}));
  EXPECT_THAT(Compute(DynamicQuantize(), {"f32 [-510,-4]"}, 3),
              YieldsAll({"u8 [0,253]", "f32 2", "u8 255"}));
  EXPECT_THAT(Compute(DynamicQuantize(), {"f32 [0,0]"}, 3),
              YieldsAll({"u8 [0,0]", "f32 1", "u8 0"}));
  EXPECT_THAT(Compute(DynamicQuantize(), {"f32[0]"}, 3), YieldsAll({"u8[0]", "f32 1", "u8 0"}));
  EXPECT_THAT(Compute(DynamicQuantize(), {"f32 [1,nan]"}, 3),
              YieldsAll({"u8 [0,0]", "f32 nan", "u8 255"}));
}

TEST(ProductLessZeros, MultipliesMatrices) {
  const ProductLessZeros op = {MatMul()};
  EXPECT_THAT(Infer(op, {"u8[B,N,4]", "i8[4,3]"}), Gives("i32[B,N,3]"));
  EXPECT_THAT(Infer(op, {"f32[2,4]", "i8[4,3]"}), Fails("8-bit integers"));
  EXPECT_THAT(Compute(op, {"u8 [[255,255]]", "i8 [[127],[127]]"}), Yields("i32 [[64770]]"));
  EXPECT_THAT(Compute(op, {"u8 [[1,2],[3,4]]", "u8 [[5,6],[7,8]]", "u8 1", "u8 [5,9]"}),
              Yields("i32 [[2,-1],[6,-9]]"));
  EXPECT_THAT(Compute(op, {"i8 [[1,2],[3,4]]", "i8 [[1],[1]]", "i8 [1,3]"}),
              Yields("i32 [[1],[1]]"));
  EXPECT_THAT(Compute(op, {"i8 [[1,2]]", "i8 [[[1],[1]],[[2],[-3]]]"}),
              Yields("i32 [[[3]],[[-4]]]"));
  EXPECT_THAT(Compute(op, {"u8[1,0]", "i8[0,2]"}), Yields("i32 [[0,0]]"));
  EXPECT_THAT(Compute(op, {"u8[1,2]", "i8[2,3]", "-", "i8 [1,2]"}), Fails("2 zero points for 3"));
}

TEST(ProductLessZeros, PadsWithTheZeroPoint) {
  const ProductLessZeros op = {Conv{.window = {.pads_before = {1}, .pads_after = {1}}}};
  EXPECT_THAT(Infer(op, {"u8[N,2,L]", "i8[5,2,3]"}), Gives("i32[N,5,L]"));
  EXPECT_THAT(Compute(op, {"u8 [[[11,12,13]]]", "i8 [[[1,10]]]", "u8 10"}),
              Yields("i32 [[[10,21,32,3]]]"));
}

}  // namespace
}  // namespace frieze::test

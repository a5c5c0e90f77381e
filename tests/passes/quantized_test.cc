// Every scale here is a power of two, so the float arithmetic of the plain path is exact too.

#include <random>

#include "core/tensors.h"
#include "ops/concat.h"
#include "ops/gather.h"
#include "ops/integer_product.h"
#include "ops/pool.h"
#include "ops/quantize.h"
#include "ops/transpose.h"
#include "tests/support/net.h"

namespace frieze::test {
namespace {

Tensor RandomBytes(DType dtype, const Shape& shape) {
  std::mt19937 random(Product(shape));
  std::vector<int64_t> values(Product(shape));
  for (int64_t& value : values) value = random();
  return IntegerTensor(dtype, values, shape);
}

class Quantized : public testing::Test, protected Net {
 protected:
  Wire Floats(Wire bytes, const char* scale, const char* zero, Granularity granularity = {}) {
    return Add(Dequantize{granularity}, {bytes, Const(scale), Const(zero)});
  }
  Wire Bytes(Wire x, const char* scale, const char* zero) {
    return Add(Quantize(), {x, Const(scale), Const(zero)});
  }
  Wire Rounded(Wire x, const char* scale, const char* zero) {
    return Floats(Bytes(x, scale, zero), scale, zero);
  }
  Wire Weights(const Shape& shape) { return Const(RandomBytes(DType::kInt8, shape)); }

  // From three channels to three.
  Wire Convolved(Wire x) {
    const Wire w = Floats(Weights({3, 3, 3, 3}), "f32 [0.25,0.5,0.125]", "i8 [0,0,0]", {.axis = 0});
    const Conv conv = {.window = {.pads_before = {1, 1}, .pads_after = {1, 1}}};
    return Add(conv, {x, w, Floats(Const("i32 [100,-7,0]"), "f32 0.5", "i32 0")});
  }
};

TEST_F(Quantized, AResidualBlockIsOneConvolutionOfBytes) {
  const Wire image = Floats(Input("u8[N,3,H,W]"), "f32 0.0078125", "u8 100");
  const Wire x = Rounded(Convolved(image), "f32 2", "u8 120");
  const Wire sum = Rounded(Convolved(x), "f32 256", "i8 -3") + x;
  Output(Bytes(Apply(UnaryFn::kRelu, sum), "f32 128", "u8 7"));
  EXPECT_EQ(Optimised({RandomBytes(DType::kUInt8, {2, 3, 9, 8})}),
            "Transpose ConvInteger ConvInteger Transpose");
}

TEST_F(Quantized, BytesPassThroughOpsThatPickThem) {
  const Wire x = Floats(Input("i8[1,3,8,8]"), "f32 1", "i8 5");
  const Wire y = Rounded(Apply(UnaryFn::kRelu, Convolved(x)), "f32 64", "u8 9");
  const Wire pooled = Add(Pool{Pooling::kMax, {2, 2}}, {y});
  Output(Bytes(Add(Concat{1}, {Rounded(pooled, "f32 64", "u8 9")}), "f32 64", "u8 9"));
  EXPECT_EQ(Optimised({RandomBytes(DType::kInt8, {1, 3, 8, 8})}),
            "Transpose ConvInteger MaxPool Concat Transpose");
}

TEST_F(Quantized, AProductThatGivesFloatsHasTheirEpilogue) {
  const Wire w = Floats(Bytes(Random({19, 5}), "f32 0.0078125", "i8 0"), "f32 0.0078125", "i8 0");
  const Wire y =
      Add(MatMul(), {Floats(Input("u8[N,5]"), "f32 0.03125", "u8 128"), Add(Transpose(), {w})});
  Output(Tanh(y + Random({19}) + Input("f32[N,19]")));
  EXPECT_EQ(Optimised({RandomBytes(DType::kUInt8, {7, 5}), RandomTensor({7, 19})}),
            "MatMulInteger");
}

TEST_F(Quantized, ScalesThatAreKnownOnlyAtRunTimeAreFused) {
  const Wire x = Input("u8[N,6]"), scale = Input("f32[]"), zero = Input("u8[]");
  const Wire sums = Add(ProductLessZeros{MatMul()}, {x, Weights({6, 3}), zero});
  Output(CastTo(DType::kFloat32, sums) * (scale * Const("f32 [1,2,4]")) + Random({3}));
  EXPECT_EQ(Optimised({RandomBytes(DType::kUInt8, {4, 6}), "f32 0.5", "u8 77"}), "MatMulInteger");
}

TEST_F(Quantized, ScalesAlongTheInnerAxisLeaveAFloatProduct) {
  const Wire w = Floats(Weights({2, 2}), "f32 [1,4]", "i8 [0,1]", {.axis = 0});
  Output(Add(MatMul(), {Floats(Input("u8[N,2]"), "f32 1", "u8 0"), w}));
  EXPECT_EQ(Optimised({"u8[3,2]"}), "Dequantize MatMul");
}

TEST_F(Quantized, ATableStaysBytes) {
  Output(Add(Gather(), {Floats(Weights({50, 4}), "f32 0.5", "i8 3"), Input("i64[N]")}));
  EXPECT_EQ(Optimised({"i64 [49,0,7]"}), "Gather Dequantize");
}

}  // namespace
}  // namespace frieze::test

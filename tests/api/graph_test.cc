// The Python tests hold each op to NumPy and ONNX Runtime. These are about how C++ spells them.

#include <gmock/gmock.h>

#include "frieze/frieze.h"
#include "tests/api/failure.h"

namespace frieze::graph {
namespace {

using test::Failure;
using ::testing::ElementsAre;
using ::testing::FloatEq;
using ::testing::HasSubstr;

Tensor Matrix() { return Tensor::Copy({1.F, 5.F, 5.F, 4.F, 2.F, 0.F}, {2, 3}); }

class GraphTest : public ::testing::Test {
 protected:
  std::vector<float> Values(const Expr& y) {
    const Outputs outputs = Session(g.Build({{"y", Cast(y, DType::kFloat32)}})).Run({});
    const std::span<const float> values = outputs["y"].values<float>();
    return {values.begin(), values.end()};
  }

  Builder g;
  Expr x = g.Variable("x", Matrix());
};

TEST_F(GraphTest, NumbersTakeTheDtypeBesideThem) {
  EXPECT_THAT(Values(1 - x * 2 + 0.5), ElementsAre(-0.5, -8.5, -8.5, -6.5, -2.5, 1.5));
  EXPECT_THAT(Values(Cast(-x, DType::kInt32) / 2U), ElementsAre(0, -2, -2, -2, -1, 0));
  EXPECT_THAT(Values(Where(x >= 4, 9, Pow(x, 2))), ElementsAre(1, 9, 9, 9, 4, 0));
  EXPECT_THAT(Values(Where(x == 5, 1, 0.5)), ElementsAre(0.5, 1, 1, 0.5, 0.5, 0.5));
  EXPECT_THAT(Failure([&] { Cast(x, DType::kInt8) + 200; }), HasSubstr("int8 cannot hold 200"));
  EXPECT_THAT(Failure([&] { Maximum(1, 2); }), HasSubstr("must be a tensor"));
}

TEST_F(GraphTest, AxesAreAListOrAMask) {
  EXPECT_THAT(Values(Sum(x)), ElementsAre(17));
  EXPECT_THAT(Values(Sum(x, {})), ElementsAre(1, 5, 5, 4, 2, 0));
  EXPECT_THAT(Values(Max(x, {0})), ElementsAre(4, 5, 5));
  EXPECT_THAT(Values(Min(x, -1)), ElementsAre(1, 0));
  EXPECT_THAT(Values(Prod(x, {false, true})), ElementsAre(25, 0));
  EXPECT_THAT(Mean(x, {1, 0}, kKeepDims).shape(), ElementsAre(1, 1));
  EXPECT_THAT(Failure([&] { Sum(x, {true}); }), HasSubstr("needs a mask of 2"));
}

TEST_F(GraphTest, ShapesAreCheckedAsOpsAreAdded) {
  const Expr rows = g.Input("rows", DType::kFloat32, {"N", 2});
  EXPECT_THAT(MatMul(rows, x).shape(), ElementsAre("N", 3));
  EXPECT_THAT(Failure([&] { MatMul(x, x); }), HasSubstr("(MatMul) needs"));
  EXPECT_THAT(Failure([&] { g.Build({{"x", rows}}); }), HasSubstr("already has \"x\""));
  EXPECT_THAT(Values(ArgSort(x, 1, Order::kDescending)), ElementsAre(1, 2, 0, 0, 1, 2));
}

TEST_F(GraphTest, TypesCarryShapes) {
  const Typed<float, 2, 3> a(x);
  const TypedConstant<float, 3> v = Constant(g, Tensor::Copy({1.F, 0.F, 2.F}, {3}).as<float, 3>());
  const Typed<float, 2> product = MatMul(a, v);
  const Typed<float, 2, 2> square = MatMul(a, Transpose(a));
  const Typed<bool, 2, 3> larger = a > 2 * v;
  const Typed<float, 2, 1> totals = Sum<-1>(-a, kKeepDims);
  const Typed<int64_t, 3> best = ArgMax<0>(a);
  const Typed<int64_t, 6> order = ArgSort<0>(Reshape<6>(a));
  const Typed<bool> same = AllEqual(a, Maximum(a, 0));
  const Typed<float, 2, 3> slope = Gradient(Mean(product + Max(Cast<float>(best == 9))), a);
  EXPECT_THAT(Values(product), ElementsAre(11, 4));
  EXPECT_THAT(Values(square), ElementsAre(51, 14, 14, 20));
  EXPECT_THAT(Values(larger), ElementsAre(0, 1, 1, 1, 1, 0));
  EXPECT_THAT(Values(totals), ElementsAre(-11, -6));
  EXPECT_THAT(Values(best), ElementsAre(1, 0, 0));
  EXPECT_THAT(Values(order), ElementsAre(5, 0, 4, 3, 1, 2));
  EXPECT_THAT(Values(same), ElementsAre(1));
  EXPECT_THAT(Values(slope), ElementsAre(0.5, 0, 1, 0.5, 0, 1));
  EXPECT_THAT(Values(Sum(a, {})), ElementsAre(1, 5, 5, 4, 2, 0));
  EXPECT_THAT(Values(Cos(Sum(a * 0))), ElementsAre(FloatEq(1)));
}

TEST(TypedTensor, IsCheckedOnce) {
  EXPECT_EQ((Matrix().as<float, 2, 3>()(1, 0)), 4);
  EXPECT_THAT(Failure([] { Matrix().as<float, 3, 2>(); }),
              HasSubstr("is float32[2, 3], and not float32[3, 2]"));
  EXPECT_THAT(Failure([] { Matrix().as<double, 2, 3>(); }), HasSubstr("not float64[2, 3]"));
}

}  // namespace
}  // namespace frieze::graph

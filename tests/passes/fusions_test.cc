#include <cmath>

#include "ops/blocks.h"
#include "ops/conv.h"
#include "ops/matmul.h"
#include "ops/reduce.h"
#include "ops/reshape.h"
#include "ops/softmax.h"
#include "ops/transpose.h"
#include "tests/support/net.h"

namespace frieze::test {
namespace {

using testing::HasSubstr;
using testing::Not;

class Fusions : public testing::Test, protected Net {
 protected:
  static Wire Relu(Wire x) { return Apply(UnaryFn::kRelu, x); }
  static Wire Relu6(Wire x) { return Apply(UnaryFn::kRelu6, x); }
  static Wire Erf(Wire x) { return Apply(UnaryFn::kErf, x); }
  Wire Mean(Wire x, const char* axes = "i64 [-1]") {
    return Add(Reduce{.reducer = Reducer::kMean, .keep_dims = true}, {x, Const(axes)});
  }
  Wire Dot(Wire a, Wire b) { return Add(MatMul(), {a, b}); }
  Wire Moved(Wire x, const std::vector<int64_t>& order) { return Add(Transpose{order}, {x}); }
  Wire Weights(Wire scores) { return Add(Softmax(), {scores}); }

  Wire Atrous(Wire x, const char* pads, const char* crops, const Window& window = {}) {
    const Wire block = Const("i32 [2,3]");
    const Conv conv = {.window = window, .layout = Layout::kChannelsLast};
    const Wire y = Add(conv, {Add(SpaceToBatch(), {x, block, Const(pads)}), Random({4, 2, 3, 3})});
    return Add(BatchToSpace(), {y, block, Const(crops)});
  }

  // Reaches every piece of each activation.
  static constexpr const char* kRamp = "f32 [-7,-3,-2.5,-1,-0.1,0,0.3,1,2.9,3,8]";
};

TEST_F(Fusions, GeluInAnySpelling) {
  const Wire x = Input("f32[N]");
  Output(x * (Erf(x / std::sqrt(2)) + 1) * 0.5);
  Output((0.5 * x) * (1 + Erf(std::sqrt(0.5) * x)));
  Output(x * (0.5 + 0.5 * Erf(x / std::sqrt(2))));
  Output(0.5 * x * (1 + Tanh(0.7978845608 * (x + 0.044715 * Pow(x, 3)))));
  Output(0.5 * x * (1 + Tanh(x * 0.7978845608 * (1 + 0.044715 * x * x))));
  Output(0.5 * x * Apply(UnaryFn::kErfc, -x * std::sqrt(0.5)));
  EXPECT_EQ(Optimised({kRamp}), "Gelu Gelu Gelu GeluTanh GeluTanh Gelu");
}

TEST_F(Fusions, SoftmaxAlongOneAxis) {
  const auto fold = [&](Reducer reducer, Wire x, const char* axes) {
    return Add(Reduce{.reducer = reducer, .keep_dims = true}, {x, Const(axes)});
  };
  const Wire x = Input("f32[N,3]");
  const Wire shifted = x - fold(Reducer::kMax, x, "i64 [-1]");
  const Wire powers = Exp(shifted);
  Output(powers / fold(Reducer::kSum, powers, "i64 [1]"));
  Output(shifted - Log(fold(Reducer::kSum, powers, "i64 [1]")));
  Output(powers / fold(Reducer::kSum, powers, "i64 [0]"));
  EXPECT_THAT(Optimised({"f32 [[1,2,4],[0,-3,9]]"}),
              testing::AllOf(HasSubstr("Softmax LogSoftmax"), HasSubstr("Div")));
}

TEST_F(Fusions, GatesInAnySpelling) {
  const Wire x = Input("f32[N]");
  const Wire square = x * x;
  Output(Sigmoid(square) * square);
  Output(x * Relu6(x + 3) / 6);
  Output(x * (Add(Clip(), {3 + x, Const("f32 0"), Const("f32 6")}) * (1.0 / 6)));
  Output(Max(Min(x * 0.2 + 0.5, 1), 0));
  EXPECT_EQ(Optimised({kRamp}), "Mul Silu HardSwish HardSwish HardSigmoid");
}

TEST_F(Fusions, LeakyRectifiersInAnySpelling) {
  const Wire x = Input("f32[11]");
  Output(Max(0.2 * x, x));
  Output(Relu(x) - 0.3 * Relu(-x));
  Output(Relu(x) + Random({11}) * (x - Abs(x)) * 0.5);
  Output(Random({11}) * -Relu(-x) + Relu(x));
  Output(Max(0, x) + Min(x, 0) * Random({11}));
  EXPECT_EQ(Optimised({kRamp}), "LeakyRelu LeakyRelu PRelu PRelu PRelu");
}

TEST_F(Fusions, OnlyAChoiceThatKeepsThePositiveIsARectifier) {
  const Wire x = Input("f32[11]");
  Output(Where(x > 0, x, Random({11}) * x));
  Output(Where(x < 0, x * 3, x));
  Output(Where(x >= 0, x, x / 4));
  const Wire negative = x<0, large = x> 1, tripled = x * 3;
  Output(Where(negative, x, tripled));
  Output(Where(large, x, tripled));
  EXPECT_EQ(Optimised({kRamp}), "PRelu LeakyRelu LeakyRelu Mul Less Select Greater Select");
}

TEST_F(Fusions, ASpeltActivationEndsInAnEpilogue) {
  const Wire y = Dot(Input("f32[N,4]"), Random({4, 5})) + Random({5});
  Output(y * Sigmoid(y));
  EXPECT_EQ(Optimised({RandomTensor({3, 4})}), "MatMul");
}

TEST_F(Fusions, NearActivationsStay) {
  const Wire x = Input("f32[N]"), other = Input("f32[N]");
  Output(x * (Erf(x / 1.41) + 1) * 0.5);
  Output(other * Sigmoid(x));
  Output(x * Sigmoid(x * Const("f32 [[1]]")));  // Raises the rank.
  Output(x * Sigmoid(x + 1e7 - 1e7));           // Rounds.
  Output(x * Relu6(x + 2) / 6);
  Output(Max(x, 2 * x));
  Output(Relu(x) + 0.5 * Relu(-other));
  EXPECT_EQ(Optimised({kRamp, RandomTensor({11})}),
            "Div Erf Add Mul Mul Sigmoid Mul Mul Sigmoid Mul Add Sub Sigmoid Mul "
            "Add Relu6 Mul Div Mul Max Relu Neg Relu Mul Add");
}

TEST_F(Fusions, NormsInAnySpelling) {
  const Wire x = Input("f32[N,3,9]");
  const Wire centred = x - Mean(x);
  Output(centred / Sqrt(Mean(Pow(centred, 2)) + 1e-5) * Random({9}) + Random({9}));
  const Wire mean = Mean(x, "i64 [2,1]");
  const Wire variance = Mean(Apply(BinaryFn::kSquaredDifference, x, mean), "i64 [1,2]");
  const Wire gain = Rsqrt(variance + 0.1) * Random({3, 9});
  Output(x * gain + (Random({3, 9}) - mean * gain));
  Output(Random({9}) * (x * (1 / Sqrt(0.1 + Mean(x * x)))));
  Output(Rsqrt(Mean(Square(x)) + 0.1) * x + Random({9}));
  Output(x / Sqrt(Mean(Square(x)) + 0.1) * Random({3, 1}));
  EXPECT_EQ(Optimised({RandomTensor({2, 3, 9})}),
            "LayerNorm LayerNorm RmsNorm RmsNorm RmsNorm Mul");
}

TEST_F(Fusions, NormsByMomentsAndWithTheScaleInside) {
  const Wire x = Input("f32[N,9]");
  const auto variance = [&](Wire y) { return Mean(Square(y)) - Square(Mean(y)); };
  Output((x - Mean(x)) * (Rsqrt(Max(variance(x - Mean(x)), 0) + 0.1) * Random({9})) + Random({9}));
  Output(Random({9}) * (x - Mean(x)) / Sqrt(variance(x) + 0.1));
  Output(x * (Random({9}) * Rsqrt(Mean(Square(x)) + 0.1)));
  EXPECT_EQ(Optimised({RandomTensor({2, 9})}), "LayerNorm LayerNorm RmsNorm");
}

TEST_F(Fusions, NearNormsStay) {
  const Wire x = Input("f32[3,3]");
  Output((x - Mean(x)) / Sqrt(Max(Mean(Square(x)) - Square(Mean(x)), 0.5) + 0.1));
  Output((x - Mean(x)) / Sqrt(Mean(Square(x)) - Square(Mean(x, "i64 [0,1]")) + 9));
  Output(x * (Rsqrt(Mean(Square(x)) + 0.1) * Random({3, 1})));
  Output(x / Sqrt(Mean(Square(x), "i64 [0]") + 0.1));
  Output(x / Sqrt(Mean(Square(x - Mean(x))) + 0.1));
  Output((x - Mean(x)) / Sqrt(Mean(Square(x)) + 0.1));
  Output((x - Mean(x, "i64 [0,1]")) / Sqrt(Mean(Square(x - Mean(x))) + 0.1));
  Output(x / (Sqrt(Mean(Square(x))) + 0.1));
  Output(x * Sqrt(Mean(Square(x)) + 0.1));
  EXPECT_THAT(Optimised({RandomTensor({3, 3})}), Not(HasSubstr("Norm")));
}

TEST_F(Fusions, AConvolutionOfBlocksIsDilated) {
  Output(Atrous(Input("f32[N,7,8,2]"), "i32 [[2,3],[3,4]]", "i32 [[0,1],[1,1]]"));
  EXPECT_EQ(Optimised({RandomTensor({2, 7, 8, 2})}), "Conv");
}

TEST_F(Fusions, OtherConvolutionsOfBlocksStay) {
  const Wire x = Input("f32[N,8,9,2]");
  Output(Atrous(x, "i32 [[0,0],[0,0]]", "i32 [[0,1],[0,0]]"));
  Output(Atrous(x, "i32 [[2,2],[3,3]]", "i32 [[0,0],[0,0]]", {.strides = {2, 1}}));
  EXPECT_EQ(Optimised({RandomTensor({1, 8, 9, 2})}),
            "SpaceToBatch Conv BatchToSpace SpaceToBatch Conv BatchToSpace");
}

TEST_F(Fusions, OnlyATransposeOfMatricesGoesIntoAMatMul) {
  const Wire x = Input("f32[3,3,3]");
  Output(Dot(x, Moved(x, {0, 2, 1})));
  Output(Dot(x, Moved(x, {1, 0, 2})));
  EXPECT_EQ(Optimised({RandomTensor({3, 3, 3})}), "MatMul Transpose MatMul");
}

TEST_F(Fusions, PixelsAreTransposedBeforeTheyAreFlattened) {
  const Wire x = Moved(Input("f32[2,4,5,3]"), {0, 3, 1, 2});
  Output(Exp(Moved(Add(Reshape(), {x, Const("i64 [2,3,20]")}), {0, 2, 1})));
  EXPECT_EQ(Optimised({RandomTensor({2, 4, 5, 3})}), "Exp");
}

TEST_F(Fusions, TokensBecomeAnImageWithNoTranspose) {
  const Wire tokens = Moved(Input("f32[N,20,3]"), {0, 2, 1});
  const Wire image = Add(Reshape{.zero_copies = true}, {tokens, Const("i32 [0,-1,4,5]")});
  Output(Moved(Add(Conv(), {image, Random({2, 3, 1, 1})}), {0, 2, 3, 1}));
  EXPECT_EQ(Optimised({RandomTensor({2, 20, 3})}), "Conv");
}

TEST_F(Fusions, TokensWhoseCountIsCopiedOrMixedStay) {
  const Wire tokens = Moved(Input("f32[2,20,3]"), {0, 2, 1});
  Output(Exp(Add(Reshape{.zero_copies = true}, {tokens, Const("i64 [2,3,0,1]")})));
  Output(Exp(Add(Reshape(), {tokens, Const("i64 [2,4,3,5]")})));
  EXPECT_EQ(Optimised({RandomTensor({2, 20, 3})}), "Transpose Exp Exp");
}

TEST_F(Fusions, OtherFlatteningsStay) {
  const Wire x = Input("f32[2,3,4,5]");
  Output(Moved(Add(Reshape(), {x, Const("i64 [2,12,5]")}), {0, 2, 1}));
  const Wire swapped = Moved(Add(Reshape(), {x, Const("i64 [6,5,4]")}), {0, 2, 1});
  Output(Exp(Add(Reshape(), {swapped, Const("i64 [2,3,5,4]")})));
  EXPECT_EQ(Optimised({RandomTensor({2, 3, 4, 5})}), "Transpose Transpose Exp");
}

TEST_F(Fusions, AttentionSplitsAndJoinsHeads) {
  const Wire q = Input("f32[B,Q,3,D]"), k = Input("f32[B,K,3,D]"), v = Input("f32[B,K,3,W]");
  const Wire scores = Dot(Moved(q, {0, 2, 1, 3}) * 0.5, Moved(k, {0, 2, 3, 1})) / 3;
  const Wire weights = Weights(Input("f32[B,1,1,K]") + scores);
  Output(Moved(Dot(weights, Moved(v, {0, 2, 1, 3})), {0, 2, 1, 3}));
  const int64_t sizes[][4] = {{1, 1, 1, 1}, {5, 17, 9, 7}, {150, 33, 8, 17}, {2, 0, 3, 4}};
  for (const auto& [queries, keys, depth, width] : sizes) {
    const std::string ops =
        Optimised({RandomTensor({2, queries, 3, depth}), RandomTensor({2, keys, 3, depth}),
                   RandomTensor({2, keys, 3, width}), RandomTensor({2, 1, 1, keys})});
    EXPECT_EQ(ops, "Attention");
  }
}

TEST_F(Fusions, AttentionBroadcasts) {
  const Wire q = Input("f32[2,3,1,4]"), k = Input("f32[2,1,5,4]"), v = Input("f32[1,3,5,6]");
  const Wire flat = Moved(Add(Reshape(), {k, Const("i64 [2,5,4]")}), {0, 2, 1});
  const Wire scores = Dot(q, Add(Reshape(), {flat, Const("i64 [2,1,4,5]")}));
  Output(Dot(Weights(scores + Random({7, 5})), v));
  Output(Dot(Weights(Add(MatMul{.transpose_b = true}, {q, k}) + Random({3, 1, 1})), v));
  EXPECT_EQ(Optimised({RandomTensor({2, 3, 1, 4}), RandomTensor({2, 1, 5, 4}),
                       RandomTensor({1, 3, 5, 6})}),
            "Attention Attention");
}

TEST_F(Fusions, AttentionToNothingIsNanOrZero) {
  const Wire x = Input("f32[1,2,2]"), mask = Input("f32[2,2]");
  Output(Dot(Weights(Dot(x, x) + mask), x));
  const Wire weights = Weights(Dot(x, x) + mask);
  Output(Dot(Where(Apply(UnaryFn::kIsNan, weights), 0, weights), x));
  const OperandList inputs = {"f32 [[[1,2],[3,4]]]", "f32 [[-inf,-inf],[0,-inf]]"};
  EXPECT_EQ(Optimised(inputs), "Attention Attention");
  EXPECT_THAT(RunOptimised(inputs), YieldsAll({"f32 [[[nan,nan],[1,2]]]", "f32 [[[0,0],[1,2]]]"}));
}

TEST_F(Fusions, NearAttentionStays) {
  const Wire x = Input("f32[2,3,3]");
  Output(Dot(Add(Softmax{.axis = 1}, {Dot(x, x)}), x));
  Output(Dot(Add(Softmax{.log = true}, {Dot(x, x)}), x));
  Output(Dot(Weights(Dot(x, x) * x), x));
  Output(Dot(x, Weights(Dot(x, x))));
  const Wire shown = Weights(Dot(x, x)), patched = Weights(Dot(x, x));
  Output(Dot(shown, x));
  Output(shown);
  Output(Dot(Where(Apply(UnaryFn::kIsNan, patched), 1, patched), x));
  EXPECT_THAT(Optimised({RandomTensor({2, 3, 3})}), Not(HasSubstr("Attention")));
}

}  // namespace
}  // namespace frieze::test

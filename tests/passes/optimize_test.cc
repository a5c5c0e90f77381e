#include "ops/concat.h"
#include "ops/conv.h"
#include "ops/conv_transpose.h"
#include "ops/matmul.h"
#include "ops/pad.h"
#include "ops/pool.h"
#include "ops/reduce.h"
#include "ops/reshape.h"
#include "ops/shape_of.h"
#include "ops/transpose.h"
#include "passes/choose_winograd.h"
#include "passes/fold_graph.h"
#include "tests/support/net.h"

namespace frieze::test {
namespace {

class Passes : public testing::Test, protected Net {
 protected:
  Wire Conv3x3(Wire x, int64_t inputs, int64_t outputs) {
    return Add(Conv{.window = {.padding = Padding::kSameUpper}},
               {x, Random({outputs, inputs, 3, 3})});
  }
  Wire Dense(Wire x, int64_t inputs, int64_t outputs) {
    return Add(MatMul(), {x, Random({inputs, outputs})});
  }
  static Wire Relu(Wire x) { return Apply(UnaryFn::kRelu, x); }
};

TEST_F(Passes, FoldConstantsAndDropWhatDoesNothing) {
  const Wire x = Add(Identity(), {CastTo(DType::kFloat32, Input("f32[N,3]"))});
  Output(Add(Reshape(), {x, Add(ShapeOf(), {x})}) * Sqrt(Const("f32 [1,4,9]") + 0));
  EXPECT_EQ(Optimised({"f32[2,3]"}), "Mul");
}

TEST_F(Passes, ALargeFoldedConstantIsNotComputedUntilItIsNeeded) {
  Output(Add(Transpose(), {Random({100, 200})}));
  Graph folded = graph();
  FoldConstants(folded);
  const Weight* weight = folded.weight(folded.outputs()[0].edge);
  ASSERT_NE(weight, nullptr);
  EXPECT_EQ(weight->resident(), nullptr);
  EXPECT_EQ(Optimised({}), "");
}

TEST_F(Passes, FoldingMakesNoHugeConstantOutOfSmallOnes) {
  Output(Random({5000, 1}) + Random({1, 5000}));
  Graph folded = graph();
  FoldConstants(folded);
  EXPECT_EQ(folded.weight(folded.outputs()[0].edge), nullptr);
}

TEST_F(Passes, FoldingJoinsNoHugeConstantOutOfSmallerOnes) {
  const Wire forty_megabytes = Random({10000, 1}) + Random({1, 1000});
  Output(Add(Concat{0}, {forty_megabytes, Exp(forty_megabytes)}));
  Graph folded = graph();
  FoldConstants(folded);
  EXPECT_EQ(folded.weight(folded.outputs()[0].edge), nullptr);
}

// If each weight computed its two terms anew, the last would take 2^40 sums.
TEST_F(Passes, CopiesDoNotHideWhatAFoldedConstantCosts) {
  Wire x = Random({8192});
  for (int i = 0; i < 40; ++i) x = Add(Identity(), {x + x});
  Output(x);
  Graph folded = graph();
  FoldConstants(folded);
  const Weight* weight = folded.weight(folded.outputs()[0].edge);
  ASSERT_NE(weight, nullptr);
  EXPECT_TRUE(weight->Load().ok());
}

TEST_F(Passes, TransposesMerge) {
  const Wire x = Input("f32[2,3,4]");
  Output(Exp(Add(Transpose{{2, 0, 1}}, {Add(Transpose{{1, 2, 0}}, {x})})));
  Output(Add(Transpose{{0, 2, 1}}, {Add(Transpose(), {x, Const("i32 [1,0,2]")})}));
  EXPECT_EQ(Optimised({"f32[2,3,4]"}), "Exp Transpose");
}

TEST_F(Passes, AResidualBlockIsTwoConvolutionsBetweenTwoTransposes) {
  const Wire x = Input("f32[N,5,4,7]");
  const auto normalised = [&](Wire y) {
    return (y - Random({5, 1, 1})) * Random({1, 5, 1, 1}) + Random({5, 1, 1});
  };
  Output(Relu(normalised(Conv3x3(Relu(normalised(Conv3x3(x, 5, 5))), 5, 5)) + x));
  EXPECT_EQ(Optimised({RandomTensor({2, 5, 4, 7})}), "Transpose Conv Conv Transpose");
}

TEST_F(Passes, WinogradAgreesWithTheDirectSum) {
  const Wire x = Input("f32[N,33,H,W]");
  Output(Relu(Conv3x3(x, 33, 33) + x));
  // The groups are left open, and turn out to be two.
  Output(Add(Conv{.layout = Layout::kChannelsLast, .filter = {ConvFilter::kTapsFirst, {}}},
             {Input("f32[1,14,18,64]"), Random({3, 3, 32, 40})}));
  Output(Add(Conv{.window = {.strides = {2, 1}}}, {x, Random({16, 33, 3, 3})}));
  EXPECT_THAT(Optimised({RandomTensor({2, 33, 5, 7}), RandomTensor({1, 14, 18, 64})}),
              testing::HasSubstr("Conv"));

  Graph marked = graph();
  Analysis analysis = Analysis::Of(marked);
  ASSERT_TRUE(ChooseWinograd(marked, analysis).ok());
  int count = 0;
  for (const Node& node : marked.nodes()) {
    if (const Conv* conv = node.op.As<Conv>()) count += conv->winograd.has_value();
  }
  EXPECT_EQ(count, 2);
}

TEST_F(Passes, SlopesForEachChannelGoIntoTheEpilogue) {
  const Wire x = Input("f32[1,3,6,7]");
  Output(Add(Binary{BinaryFn::kPRelu}, {Conv3x3(x, 3, 11), Random({11, 1, 1})}));
  Output(Add(Binary{BinaryFn::kPRelu}, {Conv3x3(x, 3, 7), Random({7})}));  // One for each column.
  EXPECT_EQ(Optimised({RandomTensor({1, 3, 6, 7})}),
            "Transpose Conv Transpose Conv PRelu Transpose");
}

TEST_F(Passes, AnInvertedResidualOnLargeImagesIsOneChain) {
  const Wire x = Input("f32[N,4,H,W]");
  const Window same = {.padding = Padding::kSameUpper};
  const Wire wide = Relu(Add(Conv(), {x, Random({19, 4, 1, 1}), Random({19})}));
  const Wire mixed =
      Add(Conv{.window = same, .filter = {.groups = 19}}, {wide, Random({19, 1, 3, 3})});
  Output(Add(Conv(), {Relu(mixed), Random({4, 19, 1, 1})}) + x);
  for (const Shape& shape : {Shape{1, 4, 1, 1}, Shape{3, 4, 5, 9}, Shape{1, 4, 70, 90}}) {
    EXPECT_EQ(Optimised({RandomTensor(shape)}), "Transpose ConvChain Transpose");
  }
}

TEST_F(Passes, AMaxPoolOfSeparateWindowsEndsAChain) {
  const Wire x = Input("f32[N,3,H,W]");
  for (const std::vector<int64_t>& sizes : {std::vector<int64_t>{2, 2}, {3, 1}}) {
    Output(Add(Pool{Pooling::kMax, sizes, {.strides = sizes}}, {Conv3x3(x, 3, 19)}));
  }
  for (const Shape& shape : {Shape{1, 3, 3, 2}, Shape{3, 3, 7, 9}, Shape{1, 3, 71, 131}}) {
    EXPECT_THAT(Optimised({RandomTensor(shape)}), testing::Not(testing::HasSubstr("Pool")));
  }
}

TEST_F(Passes, ATransposedConvolutionTakesAnyActivation) {
  const ConvTranspose up = {.window = {.strides = {2, 2}}};
  Output(Tanh(Add(up, {Input("f32[1,9,40,50]"), Random({9, 3, 2, 3})})));
  EXPECT_EQ(Optimised({RandomTensor({1, 9, 40, 50})}), "Transpose ConvTranspose Transpose");
}

TEST_F(Passes, OtherPoolsStay) {
  const Wire x = Input("f32[N,3,H,W]");
  const std::vector<int64_t> two = {2, 2};
  for (const Pool& pool :
       {Pool{Pooling::kMean, two, {.strides = two}}, Pool{Pooling::kMax, two},
        Pool{Pooling::kMax, two, {.strides = two, .ceil_mode = true}},
        Pool{Pooling::kMax, two, {.strides = two, .dilations = two}},
        Pool{Pooling::kMax, two, {.strides = two, .pads_before = {0, 1}}},
        Pool{Pooling::kMax, two, {.strides = two, .padding = Padding::kSameUpper}}}) {
    Output(Add(pool, {Conv3x3(x, 3, 19)}));
  }
  EXPECT_THAT(Optimised({RandomTensor({1, 3, 7, 9})}),
              testing::Not(testing::HasSubstr("ConvChain")));
}

TEST_F(Passes, AnImageThatIsReadTwiceOrIsSmallEndsAChain) {
  const Wire large = Conv3x3(Input("f32[1,3,H,W]"), 3, 3);
  Output(large);
  Output(Conv3x3(large, 3, 3));
  Output(Conv3x3(Conv3x3(Input("f32[1,3,8,8]"), 3, 3), 3, 3));
  EXPECT_THAT(Optimised({RandomTensor({1, 3, 4, 4}), RandomTensor({1, 3, 8, 8})}),
              testing::Not(testing::HasSubstr("ConvChain")));
}

TEST_F(Passes, ChannelsStayLastThroughConcatBroadcastingAndReduction) {
  const Wire x = Input("f32[N,3,H,W]");
  const Wire both = Add(Concat{1}, {Conv3x3(x, 3, 2), Conv3x3(x, 3, 4)});
  Output(Add(Reduce{Reducer::kMean}, {both * Input("f32[H,W]"), Const("i64 [2,3]")}));
  EXPECT_EQ(Optimised({RandomTensor({1, 3, 4, 5}), RandomTensor({4, 5})}),
            "Transpose Conv Conv Concat Mul ReduceMean");
}

TEST_F(Passes, ZeroPaddingGoesIntoTheConvolution) {
  const Wire padded = Add(Pad(), {Input("f32[N,2,H,W]"), Const("i64 [0,0,1,2, 0,0,0,3]")});
  Output(Add(Conv{.window = {.strides = {2, 2}}}, {padded, Random({3, 2, 3, 3})}));
  EXPECT_EQ(Optimised({RandomTensor({1, 2, 5, 4})}), "Transpose Conv Transpose");
}

TEST_F(Passes, OtherPaddingStays) {
  const Wire x = Input("f32[N,2,H,W]");
  const Wire ones = Add(Pad(), {x, Const("i64 [0,0,1,1, 0,0,1,1]"), Const("f32 1")});
  Output(Add(Conv(), {ones, Random({3, 2, 3, 3})}));
  Output(Add(Conv(), {Add(Pad(), {x, Const("i64 [0,1,1,1, 0,0,1,1]")}), Random({3, 3, 3, 3})}));
  EXPECT_EQ(Optimised({RandomTensor({1, 2, 5, 4})}),
            "Pad Transpose Conv Transpose Pad Transpose Conv Transpose");
}

TEST_F(Passes, BiasAndClipGoIntoAMatMul) {
  const Wire y = Random({7}) + Dense(Input("f32[N,4]"), 4, 7) * 0.5;
  Output(Add(Clip(), {y, Const("f32 0"), Const("f32 0.5")}));
  EXPECT_EQ(Optimised({RandomTensor({3, 4})}), "MatMul");
}

TEST_F(Passes, OneClampAfterAnotherGoesIntoAMatMul) {
  const Wire x = Input("f32[N,1]");
  const auto clip = [&](Wire y, const char* low, const char* high) {
    return Add(Clip(), {y, Const(low), Const(high)});
  };
  const auto times = [&](const char* w) { return Add(MatMul(), {x, Const(w)}); };
  Output(Relu(clip(times("f32 [[1]]"), "f32 -1", "f32 6")));
  Output(clip(clip(times("f32 [[2]]"), "f32 0", "f32 1"), "f32 3", "f32 4"));  // They do not meet.
  Output(Relu(Apply(UnaryFn::kTanh, times("f32 [[3]]"))));
  EXPECT_EQ(Optimised({"f32 [[-5],[-0.5],[2],[9]]"}), "MatMul MatMul MatMul Relu");
}

TEST_F(Passes, NearMissesAreNotFused) {
  const Wire x = Input("f32[3,3]");
  Output(Dense(x, 3, 3) * Random({3, 1}));     // Along the rows, and not the channels.
  Output(Random({3}) - Dense(x, 3, 3));        // The product is on the wrong side.
  Output(Relu(Dense(x, 3, 3)) + Random({3}));  // After the activation.
  Output((Dense(x, 3, 3) + x) * Random({3}));  // After the residual.
  Output(Dense(x, 3, 1) + Random({3}));        // It broadcasts the product.
  const Wire shared = Dense(x, 3, 3);
  Output(Relu(shared));
  Output(shared);
  EXPECT_EQ(Optimised({RandomTensor({3, 3})}),
            "MatMul Mul MatMul Sub MatMul Add MatMul Mul MatMul Add MatMul Relu");
}

TEST_F(Passes, StandardisingKeepsItsCancellation) {
  Output((Add(MatMul(), {Input("f32[1,1]"), Const("f32 [[1]]")}) - 1e6) * 333.3);
  EXPECT_THAT(RunOptimised({"f32 [[1e6]]"}), Yields("f32 [[0]]"));
}

TEST_F(Passes, ShapeArithmeticThatWouldFailOrWrapIsNotFolded) {
  const Wire size = Add(ShapeOf(), {Input("f32[N]")});
  Output(size / size);
  Output(size + INT64_MAX > 0);
  EXPECT_THAT(RunOptimised({"f32[1]"}), YieldsAll({"i64 [1]", "bool [0]"}));
  EXPECT_THAT(RunOptimised({"f32[0]"}), Fails("divides an integer by zero"));
}

TEST_F(Passes, InputsThatBreakAnAssumptionRunOnThePlainPlan) {
  const Wire product = Dense(Input("f32[N,4]"), 4, 2);
  Output(product + Input("f32[N,2]"));
  EXPECT_EQ(Optimised({"f32[3,4]", "f32[3,2]"}), "MatMul");
  EXPECT_EQ(Optimised({"f32[3,4]", "f32[1,2]"}), "MatMul Add");
  EXPECT_THAT(RunOptimised({"f32[3,4]", "f32[2,2]"}), Fails("gets 3 and 2"));
}

TEST_F(Passes, ACheckThatWasOptimisedAwayStillRefuses) {
  const Wire x = Input("f32[N,4]");
  Output(Add(Reshape(), {x, Const("i64 [1,4]")}));
  EXPECT_EQ(Optimised({"f32[1,4]"}), "");
  EXPECT_THAT(RunOptimised({"f32[2,4]"}), Fails("the model requires N == 1"));
}

}  // namespace
}  // namespace frieze::test

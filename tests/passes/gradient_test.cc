// Every rule against central differences, in float64, to the first and the second order.

#include "passes/gradient.h"

#include <map>
#include <numeric>
#include <random>

#include "core/tensors.h"
#include "ops/align.h"
#include "ops/band.h"
#include "ops/blocks.h"
#include "ops/checks.h"
#include "ops/concat.h"
#include "ops/control.h"
#include "ops/conv.h"
#include "ops/conv_transpose.h"
#include "ops/cumulate.h"
#include "ops/diagonals.h"
#include "ops/einsum.h"
#include "ops/expand.h"
#include "ops/gather.h"
#include "ops/generate.h"
#include "ops/layer_norm.h"
#include "ops/matmul.h"
#include "ops/norms.h"
#include "ops/pad.h"
#include "ops/patches.h"
#include "ops/pool.h"
#include "ops/quantize.h"
#include "ops/reduce.h"
#include "ops/reshape.h"
#include "ops/resize.h"
#include "ops/reverse.h"
#include "ops/scatter.h"
#include "ops/segment.h"
#include "ops/slice.h"
#include "ops/softmax.h"
#include "ops/top_k.h"
#include "ops/transpose.h"
#include "tests/support/ops.h"
#include "tests/support/spelling.h"

namespace frieze::test {
namespace {

// An operand in brackets, as "[A,3]", is a float64 input. Its sizes stay symbols in the graph, and
// are drawn for the run: H and W from 5 to 7, U is 1, and the others from 1 to 3. Any other operand
// is a constant.
struct Trial {
  Trial(const Op& op, const OperandList& operands, int outputs, const Bodies& bodies,
        double least) {
    std::map<char, int64_t> sizes = {{'U', 1}, {'H', 5 + Draw(3)}, {'W', 5 + Draw(3)}};
    Edges arguments;
    for (const Operand& operand : operands) {
      const std::string& text = operand.text;
      if (!text.starts_with('[')) {
        arguments.push_back(text == "-" ? Edge::kNone : emitter.AddConstant(ParseTensor(text)));
        continue;
      }
      Shape shape;
      for (const char size : text) {
        if (std::isdigit(size)) shape.push_back(size - '0');
        if (std::isalpha(size)) shape.push_back(sizes.try_emplace(size, 1 + Draw(3)).first->second);
      }
      values.push_back(Uniform(shape, least));
      wrt.push_back(graph.AddInput(Cat("x", wrt.size()), ParseSpelling("f64" + text).type));
      arguments.push_back(wrt.back());
    }
    Sum(emitter.Add(op, arguments, outputs, bodies));
  }

  static int64_t Draw(int64_t count) {
    static std::mt19937 random(7);
    return random() % count;
  }

  static Tensor Uniform(const Shape& shape, double least) {
    Tensor tensor(DType::kFloat64, shape);
    for (double& x : tensor.mutable_values<double>()) x = least + Draw(1 << 30) * 0x1p-30 * 0.9;
    return tensor;
  }

  // Makes the graph's one output a sum to which every element of `terms` matters differently.
  void Sum(const Edges& terms) {
    Wire sum = {&emitter, emitter.AddConstant(ScalarTensor(0.0))};
    for (const Edge term : terms) {
      if (term == Edge::kNone) continue;
      const Wire wave = Apply(UnaryFn::kSin, CastTo(DType::kFloat64, {&emitter, term}) + 0.3);
      const Reduce all = {.reducer = Reducer::kSum, .empty_means_all = true};
      sum = sum + Wire{&emitter, emitter.Add(all, {wave})};
    }
    graph.ClearOutputs();
    graph.AddOutput("sum", sum);
  }

  double SumAt(size_t input, const Tensor& direction, double step) const {
    OperandList moved(values.begin(), values.end());
    Tensor x = values[input].Clone();
    for (int64_t i = 0; i < x.size(); ++i)
      MutableData<double>(x)[i] += step * Data<double>(direction)[i];
    moved[input] = x;
    const Outcome outcome = Compute(graph, moved);
    return outcome.status.ok() ? *Data<double>(outcome.tensors[0]) : NAN;
  }

  // Compares the slope along a random direction for each input. Leaves the gradients as the sum.
  void Check() {
    constexpr double kStep = 1e-6;
    const EdgesOr gradients = Differentiate(graph, {graph.outputs()[0].edge}, {Edge::kNone}, wrt);
    ASSERT_TRUE(gradients.ok()) << gradients.status();
    Graph backward = graph;
    backward.ClearOutputs();
    for (size_t i = 0; i < wrt.size(); ++i) {
      const Edge zeros = Emitter(backward, origin).Add(FillLike(), {wrt[i]});
      backward.AddOutput("", (*gradients)[i] == Edge::kNone ? zeros : (*gradients)[i]);
    }
    backward.Tidy();
    const Outcome found = Compute(backward, {values.begin(), values.end()});
    ASSERT_TRUE(found.status.ok()) << found.status;
    for (size_t i = 0; i < wrt.size(); ++i) {
      ASSERT_EQ(found.tensors[i].shape(), values[i].shape());
      const Tensor direction = Uniform(values[i].shape(), -0.3);
      const std::span<const double> slopes = found.tensors[i].values<double>();
      const double slope =
          std::inner_product(slopes.begin(), slopes.end(), Data<double>(direction), 0.0);
      const double rise = SumAt(i, direction, kStep) - SumAt(i, direction, -kStep);
      EXPECT_NEAR(slope, rise / (2 * kStep), 1e-5 * (1 + std::abs(slope))) << "input " << i;
    }
    Sum(*gradients);
  }

  std::shared_ptr<const Origin> origin = std::make_shared<Origin>(Origin{"node", "Op"});
  Graph graph;
  Emitter emitter = Emitter(graph, origin);
  Edges wrt;
  std::vector<Tensor> values;
};

struct Options {
  int outputs = 1;
  Bodies bodies = {};
  double least = -0.45;  // The inputs range over 0.9 from here.
};

void Check(const Op& op, const OperandList& operands, const Options& options = {}) {
  std::string about(op.name());
  for (const Operand& operand : operands) about += " " + operand.text;
  for (int round = 0; round < 2; ++round) {
    Trial trial(op, operands, options.outputs, options.bodies, options.least);
    for (int order = 1; order <= 2 && !testing::Test::HasFatalFailure(); ++order) {
      SCOPED_TRACE(Cat(about, ", order ", order));
      trial.Check();
    }
  }
}

// The gradient of the sum of the op's output with respect to its first operand.
Outcome GradientOf(const Op& op, const OperandList& operands) {
  Graph graph;
  Edges inputs;
  for (const Operand& operand : operands) {
    const Tensor value = ParseTensor(operand.text);
    Declared type = {.dtype = value.dtype(), .shape = std::vector<DeclaredSize>(value.rank())};
    inputs.push_back(graph.AddInput(Cat("x", inputs.size()), type));
  }
  const auto origin = std::make_shared<Origin>(Origin{"node", std::string(op.name())});
  graph.AddOutput("y", Emitter(graph, origin).Add(op, inputs));
  const EdgesOr gradients =
      Differentiate(graph, {graph.outputs()[0].edge}, {Edge::kNone}, {inputs[0]});
  if (!gradients.ok()) return {gradients.status()};
  graph.SetOutputEdge(0, (*gradients)[0]);
  graph.Tidy();
  return Compute(graph, operands);
}

TEST(Gradient, OfUnaryFunctions) {
  for (int i = 0; i <= static_cast<int>(UnaryFn::kMish); ++i) {
    using enum UnaryFn;
    const auto fn = static_cast<UnaryFn>(i);
    if (fn == kNot || fn == kPopulationCount || fn == kLgamma) continue;
    const bool is_positive =
        fn == kReciprocal || fn == kSqrt || fn == kRsqrt || fn == kLog || fn == kAcosh;
    Check(Unary{fn, 1.7, 0.6}, {"[A,9]"}, {.least = is_positive ? 1.2 : -0.45});
  }
  Check(Unary{UnaryFn::kRelu6}, {"[9]"}, {.least = 5.5});
}

TEST(Gradient, OfBinaryFunctionsWhateverBroadcasts) {
  for (int i = 0; i <= static_cast<int>(BinaryFn::kAtan2); ++i) {
    const auto fn = static_cast<BinaryFn>(i);
    const Options options = {.least = Divides(fn) || fn == BinaryFn::kPow ? 0.5 : -0.45};
    Check(Binary{fn}, {"[A,H]", "[H]"}, options);
  }
  Check(Binary{BinaryFn::kMul}, {"[A,1,U]", "[H,W]"});
  Check(Binary{BinaryFn::kMul}, {"[]", "[U,B]"});
  Check(Select(), {"bool [[1],[0]]", "[H]", "[2,U]"});
  Check(Clip(), {"[H,W]", "[]", "[W]"});
  Check(Clip(), {"[H,W]", "-", "[]"});
  Check(Cast{DType::kFloat64}, {"[A]"});
  Check(Expand(), {"[U,2]", "i64 [2,3,2]"});
}

TEST(Gradient, OfReductions) {
  for (const Reducer reducer :
       {Reducer::kMax, Reducer::kMin, Reducer::kSum, Reducer::kProd, Reducer::kMean}) {
    for (const bool keep_dims : {false, true}) {
      Check(Reduce{.reducer = reducer, .keep_dims = keep_dims}, {"[A,B,3]", "i64 [-1,0]"},
            {.least = 0.5});
    }
    Check(Reduce{reducer}, {"[A,2]", "i32[0]"});
    Check(Reduce{.reducer = reducer, .empty_means_all = true}, {"[A,2]"});
  }
  Check(Cumulate{Running::kSum, true}, {"[A,H]", "i64 1"});
  Check(Cumulate{Running::kProd, true, true}, {"[A,H]", "i64 1"}, {.least = 0.5});
  Check(SlidingSum{1, 2, 1}, {"[A,H]"});
  Check(TopK{0}, {"[H,A]", "i64 [2]"}, {.outputs = 2});
}

TEST(Gradient, AtTiesAndZerosIsTensorFlows) {
  EXPECT_THAT(GradientOf(Reduce{Reducer::kMax}, {"f32 [[3,1,3],[0,2,1]]", "i32 1"}),
              Yields("f32 [[0.5,0,0.5],[0,1,0]]"));
  EXPECT_THAT(GradientOf(Binary{BinaryFn::kMax}, {"f32 [1,2,3]", "f32 2"}), Yields("f32 [0,1,1]"));
  EXPECT_THAT(GradientOf(Binary{BinaryFn::kMin}, {"f32 [1,2,3]", "f32 2"}), Yields("f32 [1,1,0]"));
  EXPECT_THAT(GradientOf(Reduce{Reducer::kProd}, {"f32 [[2,0,3],[0,0,3],[2,5,3]]", "i32 1"}),
              Yields("f32 [[0,6,0],[0,0,0],[15,6,10]]"));
  EXPECT_THAT(GradientOf(Binary{BinaryFn::kPow}, {"f32 [0,0,-2]", "f32 [0,2,3]"}),
              Yields("f32 [0,0,12]"));
  EXPECT_THAT(GradientOf(Reduce{Reducer::kProd}, {"f32 [1e30,1e20,1e-20,1e-20]", "i32 0"}),
              Yields("f32 [1e-20,1e-10,1e30,1e30]"));
  // x + xy + xyz + xyzw
  EXPECT_THAT(GradientOf(Cumulate{Running::kProd}, {"f32 [2,0,3,0]", "i32 0"}),
              Yields("f32 [1,8,0,0]"));
  EXPECT_THAT(GradientOf(Unary{UnaryFn::kElu, 2, 3}, {"f32 [0]"}), Yields("f32 [3]"));
  EXPECT_THAT(GradientOf(Unary{UnaryFn::kRelu}, {"f32 [-1,0,1]"}), Yields("f32 [0,0,1]"));
  EXPECT_THAT(GradientOf(Reduce{Reducer::kMean}, {"f32[0,2]", "i32 1"}), Yields("f32[0,2]"));
}

TEST(Gradient, IsNeverZeroForWantOfARule) {
  EXPECT_THAT(GradientOf(Unary{UnaryFn::kLgamma}, {"f32 [1]"}),
              Fails("node (Lgamma) has no gradient"));
  EXPECT_THAT(GradientOf(Cumulate{Running::kLogSumExp}, {"f32 [1]", "i32 0"}),
              Fails("has no gradient"));
  EXPECT_THAT(GradientOf(Quantize(), {"f32 [1]", "f32 2"}), Fails("(Quantize) has no gradient"));
  EXPECT_THAT(GradientOf(Identity{.on_gradient = Identity::kRefuse}, {"f32 [1]"}),
              Fails("has no gradient"));
}

TEST(Gradient, OfOpsThatMoveElements) {
  Check(Identity(), {"[A]"});
  Check(Reshape(), {"[A,4]", "i64 [2,-1]"});
  Check(Flatten{2}, {"[A,B,2]"});
  Check(Squeeze(), {"[A,1]", "i64 [1]"});
  Check(Unsqueeze(), {"[A]", "i64 [0]"});
  Check(EnsureShape{{-1, 2}}, {"[A,2]"});
  Check(AlignAt{0}, {"[A]", "[A,2]"});
  Check(FillLike{true}, {"[A]"});
  Check(EyeLike(), {"[A,2]"});
  Check(Tile(), {"[A,2]", "i64 [2,3]"});
  Check(Transpose{{1, 2, 0}}, {"[A,H,2]"});
  Check(Transpose(), {"[A,H]", "i32 [1,0]"});
  Check(Concat{-1}, {"[A,B]", "[A,2]", "[A,H]"});
  Check(Concat(), {"[B,A]", "[2,A]", "i32 0"});
  Check(Split{1}, {"[A,H]", "i64 [2,-1]"}, {.outputs = 2});
  Check(Slice(), {"[H,A]", "i64 [-1]", "i64 [0]", "i64 [0]", "i64 [-2]"});
  Check(StridedSlice{.shrink_axis_mask = 2}, {"[H,W]", "i32 [1,2]", "i32 [9,3]", "i32 [2,1]"});
  Check(Pad(), {"[H,A]", "i64 [-1,1,2,0]", "[]"});
  Check(Pad{PadMode::kReflect}, {"[H]", "i64 [3,2]"});
  Check(CenterCropPad(), {"[H,2]", "i64 [3,5]"});
  Check(Roll(), {"[H,A]", "i32 2", "i32 0"});
  Check(Reverse(), {"[H,A]", "i32 [0]"});
  Check(ReverseSequence{0, 1}, {"[2,H]", "i64 [2,4]"});
  Check(Triangle(), {"[3,H]", "i64 1"});
  Check(Band(), {"[H,W]", "i64 1", "i64 0"});
  Check(DepthToSpace(), {"[A,2,B,8]"});
  Check(SpaceToDepth(), {"[A,2,4,B]"});
  Check(SpaceToBatch(), {"[A,3,B]", "i32 [2]", "i32 [[1,0]]"});
  Check(BatchToSpace(), {"[4,3,B]", "i32 [2]", "i32 [[1,0]]"});
}

TEST(Gradient, OfOpsThatIndex) {
  Check(Gather{.negative_indices = true}, {"[H,A]", "i32 [[0,-1],[0,2]]"});
  Check(Gather(), {"[A,H]", "i64 [1,1,3]", "i64 1"});
  Check(GatherElements{1}, {"[2,H]", "i64 [[0,0],[-1,2]]"});
  Check(GatherNd(), {"[H,W,A]", "i64 [[0,1],[0,1],[3,2]]"});
  for (const Combine combine : {Combine::kReplace, Combine::kAdd, Combine::kSub}) {
    Check(ScatterNd{combine}, {"[H,2]", "i64 [[3],[0]]", "[2,2]"});
    Check(ScatterElements{0, combine}, {"[H,2]", "i64 [[3,0]]", "[1,2]"});
  }
  for (const Combine combine : {Combine::kAdd, Combine::kMax, Combine::kMin}) {
    Check(Segment{combine, Segment::Ids::kNegativeDropped}, {"[4,A]", "i64 [1,-2,1,0]", "i64 2"});
  }
  Check(GetDiagonals(), {"[A,3,4]", "i32 [-1,1]", "f64 0"});
  Check(SetDiagonals(), {"[3,4]", "i32 1", "[3]"});
  Check(FromDiagonals(), {"[A,3]", "i32 0", "i32 -1", "i32 -1", "f64 0"});
  Check(ExtractPatches{{2, 3}}, {"[A,H,W,2]"});
}

TEST(Gradient, OfMatrixProducts) {
  Check(MatMul(), {"[A,B,4]", "[4,C]", "[C]"});
  Check(MatMul{true, false}, {"[U,4,B]", "[H,4,C]"});
  Check(MatMul{false, true}, {"[B,4]", "[A,C,4]"});
  Check(MatMul{true, true}, {"[4,B]", "[C,4]"});
  Check(MatMul(), {"[4]", "[A,4,C]"});
  Check(MatMul(), {"[A,B,4]", "[4]"});
  Check(MatMul(), {"[4]", "[4]"});
  Check(Einsum{"abk,ck->cab"}, {"[A,B,4]", "[C,4]"});
}

TEST(Gradient, OfConvolutions) {
  constexpr Layout kLast = Layout::kChannelsLast;
  const Window same = {.strides = {2, 3}, .padding = Padding::kSameUpper};
  const Window padded = {.dilations = {2, 1}, .pads_before = {1, 0}, .pads_after = {2, 1}};
  Check(Conv{padded}, {"[A,2,H,W]", "[3,2,3,2]", "[3]"});
  Check(Conv{.window = {.strides = {2}}, .filter = {.groups = 2}}, {"[A,4,H]", "[6,2,2]"});
  Check(Conv{same, kLast, {ConvFilter::kTapsFirst, {}}}, {"[A,H,W,4]", "[3,2,2,4]"});
  Check(Conv{{.padding = Padding::kSameLower}, kLast, {ConvFilter::kTapsFirst}},
        {"[A,H,2]", "[2,2,3]"});
  Check(Conv{{}, kLast, {ConvFilter::kTapsFirst, {}}}, {"[A,H,2]", "[3,2,4]"});
  Check(Conv{{}, kLast, {ConvFilter::kTapsFirst, {}}}, {"[A,H,4]", "[3,2,4]"});
  Check(Conv{same, kLast, {ConvFilter::kDepthwise}}, {"[A,H,W,2]", "[3,3,2,2]"});
  Check(ConvTranspose{padded}, {"[A,3,H,W]", "[3,2,3,2]", "[2]"});
  Check(ConvTranspose{.window = {.strides = {2}}, .output_padding = {1}}, {"[A,2,B]", "[2,3,3]"});
  Check(ConvTranspose{same}, {"[A,2,B,C]", "[2,1,3,4]"});
  Check(ConvTranspose{same}, {"[A,2,B,C]", "[2,1,1,2]"});
  Check(ConvTranspose{.window = {.dilations = {3}}, .output_padding = {2}}, {"[A,2,B]", "[2,3,2]"});
  for (const char* sizes : {"i64 [6]", "i64 [8]"}) {
    Check(ConvTranspose{{.strides = {2}}}, {"[A,2,3]", "[2,1,3]", "-", "-", "-", "-", sizes});
  }
}

TEST(Gradient, OfPoolsAndResizes) {
  const Window window = {.strides = {2, 1}, .pads_before = {1, 0}, .pads_after = {1, 1}};
  for (const Pooling pooling :
       {Pooling::kMax, Pooling::kSum, Pooling::kMean, Pooling::kMeanWithPadding}) {
    Check(Pool{pooling, {3, 2}, window}, {"[A,2,H,W]"});
    Check(Pool{pooling, {2}, {}, Layout::kChannelsLast}, {"[A,H,B]"});
    Check(GlobalPool{pooling}, {"[A,2,H]"});
  }
  for (const Interpolation kind :
       {Interpolation::kNearest, Interpolation::kLinear, Interpolation::kCubic}) {
    Check(Resize{{kind, Alignment::kCenters}}, {"[A,H,W]", "-", "f32 [1,2,0.6]"});
    Check(Resize{{kind, Alignment::kCorners}, {1}}, {"[A,H]", "-", "-", "i64 [9]"});
  }
}

TEST(Gradient, OfNormalisations) {
  Check(Softmax{0}, {"[H,A]"});
  Check(Softmax{.axis = 1, .log = true, .flatten = true}, {"[A,2,B]"});
  Check(LayerNorm(), {"[A,H]", "[H]", "[H]"});
  Check(LayerNorm{1}, {"[A,2,H]"}, {.outputs = 3});
  Check(LayerNorm{.rms = true}, {"[A,H]", "[H]"});
  Check(ChannelAffine{1}, {"[A,2,H]", "[2]", "[2]"});
  Check(ChannelMoments{1}, {"[A,2,H]"}, {.outputs = 2});
}

TEST(Gradient, OfTheBranchThatIsTaken) {
  const auto branch = [](bool multiplies) {
    auto body = std::make_shared<Graph>();
    Emitter emitter(*body, std::make_shared<Origin>(Origin{"inner", "Op"}));
    const Wire a = {&emitter, body->AddInput("a", {})}, b = {&emitter, body->AddInput("b", {})};
    body->AddOutput("y", multiplies ? a * b : Exp(a));
    return body;
  };
  for (const char* condition : {"bool 1", "bool 0"}) {
    Check(If(), {condition, "[A,3]", "[3]"}, {.bodies = {branch(true), branch(false)}});
  }
}

}  // namespace
}  // namespace frieze::test

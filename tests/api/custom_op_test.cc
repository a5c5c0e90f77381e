// The user's own ops: docs/custom-ops.md.

#include <gmock/gmock.h>

#include <algorithm>
#include <atomic>
#include <stdexcept>
#include <thread>

#include "frieze/frieze.h"
#include "tests/api/failure.h"
#include "tests/loaders/onnx_text.h"

namespace frieze::test {
namespace {

using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::StartsWith;

using ShapeFunction = decltype(CustomOp::shapes);
using KernelFunction = decltype(CustomOp::kernel);

TensorTypes Same(const ShapeCall& call) { return {call.input(0)}; }

void Multiply(const KernelCall& call) {
  const auto factor = static_cast<float>(call.attributes().Int("factor", 2));
  const std::span<const float> x = call.input(0).values<float>();
  std::transform(x.begin(), x.end(), call.output<float>(0).begin(),
                 [&](float element) { return element * factor; });
}

// Unless told otherwise, it multiplies by `factor`.
CustomOp Mine(ShapeFunction shapes = Same, KernelFunction kernel = Multiply) {
  return {.name = "Mine", .domain = "my", .shapes = std::move(shapes), .kernel = std::move(kernel)};
}

// Cuts a vector of at least two elements into its halves.
CustomOp Halves(std::vector<std::string> outputs = {}) {
  CustomOp op = Mine(
      [](const ShapeCall& call) {
        const TensorType x = call.input(0, 1);
        call.RequireAtLeast(x.dim(0), 2, "something in each half");
        call.RequireEqual(x.dim(0) % 2, 0, "an even length");
        return TensorTypes(2, x.WithDim(-1, x.dim(0) / 2));
      },
      [](const KernelCall& call) {
        const int64_t half = call.output_shape(0)[0];
        for (const int i : {0, 1}) {
          std::copy_n(&call.input(0).values<float>()[i * half], half,
                      call.output<float>(i).begin());
        }
      });
  op.outputs = std::move(outputs);
  return op;
}

std::string Use(const Names& inputs, const Names& outputs, std::string_view more = "") {
  return Step("Mine", inputs, outputs, Cat("name: 'own' domain: 'my' ", more));
}

// From x to y.
Model Onnx(const std::string& nodes, CustomOp op, std::string_view functions = "") {
  return Model::FromBytes(Cat(OnnxText(In("x", 1) + nodes + Out({"y"})), functions))
      .WithOps({std::move(op)});
}
Model Alone(CustomOp op, std::string_view attributes = "") {
  return Onnx(Use({"x"}, {"y"}, attributes), std::move(op));
}
Model TensorFlow(std::string_view nodes, CustomOp op) {
  return Model::FromBytes(Cat("node { name: 'x' op: 'Placeholder' attr { key: 'dtype' value { "
                              "type: DT_FLOAT } } }",
                              nodes))
      .Select({.outputs = {"y"}})
      .WithOps({std::move(op)});
}

std::string Answer(const Session& session, const std::vector<float>& x = {1, 2, 3, 4}) {
  std::string answer;
  const std::string failure = Failure([&] {
    const Outputs outputs = session.Run({{"x", Tensor::View(x, {std::ssize(x)})}});
    answer = Spell(outputs.at(0).tensor());
  });
  return failure == "ok" ? answer : failure;
}

// The output or the error, which is the same on the plain path.
std::string Answer(const Model& model, const std::vector<float>& x = {1, 2, 3, 4}) {
  const auto answer = [&](bool optimize) {
    std::string text;
    const std::string failure =
        Failure([&] { text = Answer(Session(model, {.optimize = optimize}), x); });
    return failure == "ok" ? text : failure;
  };
  EXPECT_EQ(answer(false), answer(true));
  return answer(true);
}

std::string Contract(const Model& model) {
  std::string text;
  for (const Constraint& constraint : model.Check().contract) {
    text += Cat(constraint.condition, " (", constraint.nodes.at(0), "); ");
  }
  return text;
}

// ---- Good use.

TEST(CustomOp, RunsInBothFormats) {
  EXPECT_EQ(Answer(Alone(Mine(), Int("factor", 3))), "float32[4] 3 6 9 12");
  EXPECT_EQ(Answer(Alone(Mine()), {}), "float32[0]");
  EXPECT_EQ(Answer(TensorFlow("node { name: 'y' op: 'Mine' input: 'x' }", Mine())),
            "float32[4] 2 4 6 8");
}

TEST(CustomOp, BelongsToOneModelAndOneDomain) {
  const Model bare = Model::FromBytes(OnnxText(In("x", 1) + Use({"x"}, {"y"}) + Out({"y"})));
  EXPECT_EQ(Answer(bare.WithShapes({{"x", {1}}}).WithOps({Mine()}), {5}), "float32[1] 10");
  EXPECT_THAT(Answer(bare), AllOf(StartsWith("unsupported"), HasSubstr("Mine")));
  CustomOp elsewhere = Mine();
  elsewhere.domain = "other";
  EXPECT_THAT(Answer(bare.WithOps({elsewhere})), StartsWith("unsupported"));
  EXPECT_EQ(Answer(bare.WithOps({Mine()}).WithOps({elsewhere}), {5}), "float32[1] 10");
}

TEST(CustomOp, TakesThePlaceOfAnother) {
  CustomOp relu = Mine();
  relu.name = "Relu";
  relu.domain = "ai.onnx";
  EXPECT_EQ(Answer(Onnx(Step("Relu", {"x"}, {"y"}), relu), {-1}), "float32[1] -2");
  EXPECT_EQ(Answer(Alone(Halves()).WithOps({Mine()}), {5}), "float32[1] 10");
}

TEST(CustomOp, HasSeveralOutputs) {
  EXPECT_EQ(Answer(Onnx(Use({"x"}, {"", "y"}), Halves())), "float32[2] 3 4");
  EXPECT_EQ(Answer(Onnx(Use({"x"}, {"y"}), Halves({"low", "high"}))), "float32[2] 1 2");
  const std::string_view nodes =
      "node { name: 'own' op: 'Mine' input: 'x' } node { name: 'y' op: 'Neg' input: 'own:1' }";
  EXPECT_EQ(Answer(TensorFlow(nodes, Halves({"low", "high"}))), "float32[2] -3 -4");
  EXPECT_THAT(Answer(TensorFlow(nodes, Halves())), HasSubstr("name them all in CustomOp::outputs"));
}

TEST(CustomOp, AddsToTheContract) {
  const Model model = Onnx(Use({"x"}, {"y", "z"}), Halves()).WithShapes({{"x", {"n"}}});
  EXPECT_TRUE(model.Check().complete);
  EXPECT_EQ(TypeText(model.outputs()[0]), "float32[n // 2]");
  EXPECT_EQ(Contract(model), "n % 2 == 0 (own); ");
  EXPECT_FALSE(model.WithSizes({{"n", 5}}).Check().ok);
  EXPECT_THAT(Answer(model, {1, 2, 3}),
              AllOf(StartsWith("invalid input"), HasSubstr("an even length")));
  EXPECT_THAT(Answer(model, {}), HasSubstr("something in each half"));

  const CustomOp wide = Mine([](const ShapeCall& call) {
    call.RequireAtLeast(call.input(0).dim(0), 5, "five elements");
    return Same(call);
  });
  EXPECT_EQ(Contract(Alone(wide).WithShapes({{"x", {"n"}}})), "n >= 5 (own); ");
}

TEST(CustomOp, TellsTheRankOfItsInput) {
  const Model model = Onnx(Use({"x"}, {"y", "z"}), Halves());
  EXPECT_EQ(model.inputs()[0].shape.value().size(), 1);
  EXPECT_FALSE(model.WithShapes({{"x", {2, 2}}}).Check().ok);
}

TEST(CustomOp, IsSizedByAnElementOnEachRun) {
  const CustomOp stars = Mine(
      [](const ShapeCall& call) {
        return TensorTypes{{DType::kString, {call.element(1)}}};
      },
      [](const KernelCall& call) {
        for (std::string& text : call.output<std::string>(0)) text = call.has_input(0) ? "?" : "*";
      });
  const Session session(
      Onnx(Step("Cast", {"x"}, {"n"}, Int("to", 7)) + Use({"", "n"}, {"y"}), stars));
  EXPECT_EQ(Answer(session, {2}), R"(string[2] "*" "*")");
  EXPECT_EQ(Answer(session, {1}), R"(string[1] "*")");
  EXPECT_THAT(Answer(session, {-1}), HasSubstr("the size -1"));
  EXPECT_THAT(Answer(session, {}), HasSubstr("there is no element 0"));
  EXPECT_FALSE(session.EstimateMemory({{"x", {1}}}).complete);

  const Model sized = Onnx(Step("Shape", {"x"}, {"n"}) + Use({"", "n"}, {"y"}), stars);
  EXPECT_EQ(TypeText(sized.WithShapes({{"x", {"n"}}}).outputs()[0]), "string[n]");
}

TEST(CustomOp, ReadsEveryKindOfAttribute) {
  const CustomOp op = Mine([](const ShapeCall& call) {
    const Attributes& has = call.attributes();
    EXPECT_EQ(has.Int("i"), 1);
    EXPECT_EQ(has.Float("f"), 0.5);
    EXPECT_EQ(has.String("s"), "text");
    EXPECT_EQ(has.String("absent", "else"), "else");
    EXPECT_EQ(has.Type("type"), DType::kInt8);
    EXPECT_THAT(has.Ints("is"), ElementsAre(-1, 2));
    EXPECT_THAT(has.Floats("fs"), ElementsAre());
    EXPECT_THAT(has.Strings("ss"), ElementsAre("a"));
    EXPECT_EQ(Spell(has.TensorOf("t")), "float32[] 7");
    EXPECT_THAT(Failure([&] { has.Float("i"); }), HasSubstr("\"i\" is not a float"));
    EXPECT_THAT(Failure([&] { has.Int("is", 0); }), HasSubstr("\"is\" is not an int"));
    EXPECT_THAT(Failure([&] { has.Int("absent"); }), HasSubstr("no attribute \"absent\""));
    return Same(call);
  });
  EXPECT_EQ(Answer(Alone(op, R"(
      attribute { name: "i" type: INT i: 1 } attribute { name: "f" type: FLOAT f: 0.5 }
      attribute { name: "s" type: STRING s: "text" } attribute { name: "type" type: INT i: 3 }
      attribute { name: "is" type: INTS ints: [-1, 2] } attribute { name: "fs" type: FLOATS }
      attribute { name: "ss" type: STRINGS strings: "a" }
      attribute { name: "t" type: TENSOR t { data_type: 1 float_data: 7 } })"),
                   {1}),
            "float32[1] 2");
  EXPECT_EQ(Answer(TensorFlow(R"(node { name: "y" op: "Mine" input: "x"
      attr { key: "i" value { b: true } } attr { key: "f" value { f: 0.5 } }
      attr { key: "s" value { s: "text" } } attr { key: "type" value { type: DT_INT8 } }
      attr { key: "is" value { shape { dim { size: -1 } dim { size: 2 } } } }
      attr { key: "fs" value { list {} } } attr { key: "ss" value { list { s: "a" } } }
      attr { key: "t" value { tensor { dtype: DT_FLOAT float_val: 7 } } } })",
                              op),
                   {1}),
            "float32[1] 2");
}

// Three times round.
std::string Thrice(const std::string& body) {
  return "initializer { name: 'n' data_type: 7 int64_data: 3 } " +
         Step("Loop", {"n", "", "x"}, {"y"}, Inner("body", {"i", "go", "a"}, body, {"go", "b"}));
}

TEST(CustomOp, RunsInAnOnnxLoop) {
  EXPECT_EQ(Answer(Onnx(Thrice(Use({"a"}, {"b"})), Mine())), "float32[4] 8 16 24 32");
  const Model shrinking = Onnx(Thrice(Use({"a"}, {"low", "b"})), Halves());
  EXPECT_EQ(Answer(shrinking, {1, 2, 3, 4, 5, 6, 7, 8}), "float32[1] 8");
  EXPECT_THAT(Answer(shrinking), HasSubstr("own (Mine) needs something in each half"));
}

TEST(CustomOp, RunsInAnOnnxFunction) {
  const std::string function =
      Cat("functions { name: 'F' domain: 'local' input: 'a' output: 'b' attribute: 'by' ",
          Use({"a"}, {"b"}, "attribute { name: 'factor' type: INT ref_attr_name: 'by' }"), "}");
  const std::string call = Step("F", {"x"}, {"y"}, "domain: 'local' " + Int("by", 5));
  EXPECT_EQ(Answer(Onnx(call, Mine(), function), {1}), "float32[1] 5");
}

TEST(CustomOp, RunsInTensorFlowsFunctionsAndLoops) {
  const std::string library = R"(library {
    function { signature { name: "upper" input_arg { name: "a" } output_arg { name: "r" } }
               node_def { name: "own" op: "Mine" input: "a" } ret { key: "r" value: "own:high:0" } }
    function { signature { name: "long" input_arg { name: "a" } output_arg { name: "r" } }
               node_def { name: "n" op: "Size" input: "a" }
               node_def { name: "one" op: "Const"
                          attr { key: "value" value { tensor { dtype: DT_INT32 int_val: 1 } } } }
               node_def { name: "more" op: "Greater" input: "n:output:0" input: "one:output:0" }
               ret { key: "r" value: "more:z:0" } } })";
  const std::string call = library + "node { name: 'y' op: 'upper' input: 'x' }";
  const std::string loop = library + R"(node { name: "y" op: "While" input: "x"
    attr { key: "cond" value { func { name: "long" } } }
    attr { key: "body" value { func { name: "upper" } } } })";
  EXPECT_EQ(Answer(TensorFlow(call, Halves({"low", "high"}))), "float32[2] 3 4");
  EXPECT_EQ(Answer(TensorFlow(loop, Halves({"low", "high"}))), "float32[1] 4");
  EXPECT_THAT(Answer(TensorFlow(call, Halves({"a", "b"}))), HasSubstr("own:high:0"));
}

TEST(CustomOp, IsCalledOnceForEachRunEvenOnConstants) {
  std::atomic<int> calls = 0;
  const Model model = Onnx("initializer { name: 'k' data_type: 1 float_data: 3 } " +
                               Use({"k"}, {"m"}) + Step("Add", {"x", "m"}, {"y"}),
                           Mine(Same, [&](const KernelCall& call) {
                             ++calls;
                             Multiply(call);
                           }));
  EXPECT_TRUE(model.Check().ok);
  const Session session(model);
  EXPECT_EQ(calls, 0);
  {
    std::vector<std::jthread> threads;
    for (int i = 0; i < 4; ++i) {
      threads.emplace_back([&] {
        for (int run = 0; run < 5; ++run) EXPECT_EQ(Answer(session, {1}), "float32[1] 7");
      });
    }
  }
  EXPECT_EQ(calls, 20);
}

// ---- Bad use.

TEST(CustomOp, NeedsAllItsParts) {
  for (const CustomOp& op : {CustomOp(), Mine(nullptr), Mine(Same, nullptr)}) {
    EXPECT_THAT(Failure([&] { Alone(op); }),
                HasSubstr("needs a name, a shape function and a kernel"));
  }
}

TEST(CustomOp, MayThrowAnythingAndLeaveTheSessionGood) {
  const CustomOp op = Mine(Same, [](const KernelCall& call) {
    const float x = call.input(0).values<float>()[0];
    if (x == -1) throw std::runtime_error("boom");
    if (x == -2) throw 7;
    if (x == -3) throw std::bad_alloc();
    if (x == -4) throw Error(ErrorCode::kUnsupported, "not yet");
    Multiply(call);
  });
  const Session session(Alone(op));
  EXPECT_EQ(Answer(session, {-1}), "invalid input: own (Mine) fails in its kernel: boom");
  EXPECT_THAT(Answer(session, {-2}), HasSubstr("not a std::exception"));
  EXPECT_THAT(Answer(session, {-3}), StartsWith("out of memory: own (Mine)"));
  EXPECT_THAT(Answer(session, {-4}), StartsWith("unsupported: own (Mine)"));
  EXPECT_EQ(Answer(session, {1}), "float32[1] 2");

  const Session loop(Onnx(Thrice(Use({"a"}, {"b"})), op));
  EXPECT_THAT(Answer(loop, {-0.5}), HasSubstr("own (Mine) fails in its kernel: boom"));
  EXPECT_EQ(Answer(loop, {1}), "float32[1] 8");
}

TEST(CustomOp, RefusesAKernelThatAsksAmiss) {
  const auto answer = [](KernelFunction kernel) {
    return Answer(Alone(Mine(Same, std::move(kernel))));
  };
  EXPECT_THAT(answer([](const KernelCall& call) { call.input(1); }), HasSubstr("no input 1"));
  EXPECT_THAT(answer([](const KernelCall& call) { call.input(-1); }), HasSubstr("no input -1"));
  EXPECT_THAT(answer([](const KernelCall& call) { call.output<float>(1); }),
              HasSubstr("no output 1"));
  EXPECT_THAT(answer([](const KernelCall& call) { call.output<double>(0); }),
              HasSubstr("output 0 holds float32, not float64"));
}

TEST(CustomOp, RefusesAShapeFunctionThatAnswersAmiss) {
  using Call = const ShapeCall&;
  const auto sized = [](const Dimension& size) { return TensorTypes{{DType::kFloat32, {size}}}; };
  const std::pair<ShapeFunction, std::string> cases[] = {
      {[](Call) { return TensorTypes(); }, "has 1 output, but its shape function gives 0"},
      {[](Call call) { return TensorTypes(2, call.input(0)); }, "its shape function gives 2"},
      {[](Call) -> TensorTypes { throw std::logic_error("no"); }, "in its shape function: no"},
      {[](Call call) { return TensorTypes{call.input(1)}; }, "there is no input 1"},
      {[](Call) { return TensorTypes{TensorType(DType::kFloat32)}; }, "gets no whole shape"},
      {[&](Call call) { return sized(call.input(0).dim(1)); }, "axis 1 is out of range"},
      {[&](Call call) { return sized(call.input(0).dim(0) - 5); }, "the size -1"},
      {[&](Call call) { return sized(call.input(0).dim(0) / 0); }, "divides by zero"},
      {[&](Call) { return sized(Dimension(INT64_MAX) * 4); }, "overflows"},
      {[&](Call) { return sized(INT64_MAX / 2); }, "cannot make its output"},
      {[&](Call call) { return sized(call.element(0)); }, "needs integers"},
      {[](Call call) {
         const TensorType x = call.input(0);
         return TensorTypes{x.dim(0).known() ? x.WithDType(DType::kFloat64) : x};
       },
       "changes the dtype of output 0"},
  };
  for (const auto& [shapes, error] : cases) {
    EXPECT_THAT(Answer(Alone(Mine(shapes))), AllOf(HasSubstr("own (Mine)"), HasSubstr(error)));
  }
}

TEST(CustomOp, TakesOnlyTensors) {
  EXPECT_THAT(Answer(Onnx(Step("SequenceConstruct", {"x"}, {"s"}) + Use({"s"}, {"y"}), Mine())),
              AllOf(StartsWith("invalid model"), HasSubstr("own (Mine)"), HasSubstr("sequence")));
}

TEST(CustomOp, TakesASizeFromAnotherCallAsUnknown) {
  std::optional<TensorType> kept;
  const CustomOp op = Mine([&](const ShapeCall& call) {
    if (!kept) kept = call.input(0);
    return TensorTypes{*kept};
  });
  EXPECT_TRUE(Alone(op).WithShapes({{"x", {"n"}}}).Check().ok);
  EXPECT_EQ(TypeText(Alone(op).WithShapes({{"x", {"m"}}}).outputs()[0]), "float32[?]");
}

}  // namespace
}  // namespace frieze::test

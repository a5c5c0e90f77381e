// Most rows have queries of 0. The scores are then all equal, and a result is the mean of the
// values that its query sees.

#include <string>

#include "tests/loaders/model_text.h"
#include "tests/loaders/onnx_text.h"
#include "tests/support/ops.h"

namespace frieze::test {
namespace {

// An input of "-" is left out.
Outcome RunNode(std::string_view op, const std::string& attributes, const Names& inputs,
                const Names& outputs = {"y"}) {
  std::string graph;
  Names names, given;
  OperandList fed;
  for (const std::string& input : inputs) {
    names.push_back(input == "-" ? "" : Cat("x", names.size()));
    if (input == "-") continue;
    const int integer = input.starts_with("i32") ? 6 : input.starts_with("i64") ? 7 : 2;
    graph += In(names.back(), input[0] == 'f' ? 1 : input[0] == 'b' ? 9 : integer);
    fed.emplace_back(input);
  }
  for (const std::string& output : outputs) {
    if (!output.empty()) given.push_back(output);
  }
  absl::StatusOr<Graph> imported =
      ImportContent(OnnxText(graph + Step(op, names, outputs, attributes) + Out(given), 29));
  if (!imported.ok()) return {imported.status()};
  for (int i = 0; i < std::ssize(fed); ++i) {
    const Tensor tensor = ParseTensor(fed[i].text);
    auto& declared = imported->input_type(i).shape.emplace();
    for (const int64_t size : tensor.shape()) declared.push_back({size});
  }
  return Compute(*std::move(imported), fed);
}

Outcome Contrib(std::string_view op, const std::string& attributes, const Names& inputs,
                const Names& outputs = {"y"}) {
  return RunNode(op, "domain: 'com.microsoft' " + attributes, inputs, outputs);
}

std::string Word(std::string_view name, std::string_view value) {
  return Cat("attribute { name: '", name, "' type: STRING s: '", value, "' } ");
}

TEST(OnnxAttention, HidesKeys) {
  const auto means = [](const std::string& attributes, const char* mask, const char* lengths) {
    return RunNode(
        "Attention", attributes,
        {"f32[1,1,3,1] [0,0,0]", "f32[1,1,3,1]", "f32[1,1,3,1] [2,4,12]", mask, "-", "-", lengths});
  };
  const std::string causal = Int("is_causal", 1);
  EXPECT_THAT(means("", "-", "-"), Yields("f32[1,1,3,1] [6,6,6]"));
  EXPECT_THAT(means(causal, "-", "-"), Yields("f32[1,1,3,1] [2,3,6]"));
  EXPECT_THAT(means(causal + Int("left_window_size", 1), "-", "-"), Yields("f32[1,1,3,1] [2,3,8]"));
  EXPECT_THAT(means(Int("right_window_size", 1), "-", "-"), Yields("f32[1,1,3,1] [3,6,6]"));
  EXPECT_THAT(means(causal, "-", "i64 [2]"), Yields("f32[1,1,3,1] [0,2,3]"));
  EXPECT_THAT(means(causal, "bool [0,1,1]", "-"), Yields("f32[1,1,3,1] [0,4,8]"));
  EXPECT_THAT(means("", "f32 [0,0]", "-"), Yields("f32[1,1,3,1] [3,3,3]"));
  EXPECT_THAT(means("", "f32 [0,nan,0]", "-"), Yields("f32[1,1,3,1] [nan,nan,nan]"));
  EXPECT_THAT(means("", "f32[2,3]", "-"), Fails("a mask that broadcasts to [1, 1, 3, 3]"));
  EXPECT_THAT(means(Int("left_window_size", -2), "-", "-"), Fails("-1 or more"));
}

TEST(OnnxAttention, SharesHeadsAndExtendsItsCache) {
  const auto step = [](int heads) {
    return RunNode("Attention", Int("q_num_heads", heads) + Int("kv_num_heads", 2),
                   {Cat("f32[1,1,", heads, "]"), "f32 [[[0,0]]]", "f32 [[[3,30]]]", "-",
                    "f32[1,2,1,1] [0,0]", "f32[1,2,1,1] [1,10]"},
                   {"y", "", "v"});
  };
  EXPECT_THAT(step(4), YieldsAll({"f32 [[[2,2,20,20]]]", "f32[1,2,2,1] [1,3,10,30]"}));
  EXPECT_THAT(step(3), Fails("cannot share 2 heads among 3"));
}

TEST(OnnxRotaryEmbedding, TurnsPairs) {
  // Position 1 is a quarter turn.
  const auto turned = [](const std::string& attributes, const char* x, const char* position) {
    return RunNode("RotaryEmbedding", attributes,
                   {x, "f32 [[1,1],[0,0]]", "f32 [[0,0],[1,1]]", position});
  };
  const char* const x = "f32[1,1,1,4] [1,2,3,4]";
  EXPECT_THAT(turned("", x, "i64 [[1]]"), Yields("f32[1,1,1,4] [-3,-4,1,2]"));
  EXPECT_THAT(turned(Int("interleaved", 1), x, "i64 [[1]]"), Yields("f32[1,1,1,4] [-2,1,-4,3]"));
  EXPECT_THAT(turned(Int("rotary_embedding_dim", 4) + Int("num_heads", 1), "f32 [[[1,2,3,4,5]]]",
                     "i64 [[1]]"),
              Yields("f32 [[[-3,-4,1,2,5]]]"));
  EXPECT_THAT(turned("", x, "i64 [[2]]"), Fails("2"));
  EXPECT_THAT(turned("", "f32[1,1,1,6]", "i64 [[1]]"), Fails("gets 4 and 6"));
  EXPECT_THAT(
      Contrib("RotaryEmbedding", "",
              {"f32 [[[1,2],[1,2]]]", "i64 [1]", "f32 [[9],[0],[-1]]", "f32 [[9],[1],[0]]"}),
      Yields("f32 [[[-2,1],[-1,-2]]]"));
}

TEST(OnnxLinearAttention, UpdatesItsState) {
  const auto run = [](const char* rule, const char* decay, const char* rate) {
    return RunNode("LinearAttention",
                   Int("q_num_heads", 1) + Int("kv_num_heads", 1) + Word("update_rule", rule),
                   {"f32 [[[1],[10]]]", "f32 [[[1],[2]]]", "f32 [[[3],[4]]]", "-", decay, rate},
                   {"y", "state"});
  };
  EXPECT_THAT(run("linear", "-", "-"), YieldsAll({"f32 [[[3],[110]]]", "f32 [[[[11]]]]"}));
  EXPECT_THAT(run("gated", "f32 [[[0],[-inf]]]", "-"),
              YieldsAll({"f32 [[[3],[80]]]", "f32 [[[[8]]]]"}));
  // 3 + 2 * 0.5 * (4 - 3 * 2)
  EXPECT_THAT(run("delta", "-", "f32 [[[1],[0.5]]]"),
              YieldsAll({"f32 [[[3],[10]]]", "f32 [[[[1]]]]"}));
  EXPECT_THAT(run("delta", "-", "f32[1,2,2]"), Fails("rates, but gets 2"));
  EXPECT_THAT(run("gated", "-", "-"), Fails("needs a decay and no beta"));
}

TEST(OnnxCausalConv, CarriesItsHistory) {
  const auto run = [](const char* x, const char* past) {
    return RunNode("CausalConvWithState", Int("dilation", 2), {x, "f32 [[[10,1]]]", "-", past},
                   {"y", "present"});
  };
  EXPECT_THAT(run("f32 [[[1,2,3]]]", "-"), YieldsAll({"f32 [[[1,2,13]]]", "f32 [[[2,3]]]"}));
  EXPECT_THAT(run("f32 [[[4]]]", "f32 [[[2,3]]]"), YieldsAll({"f32 [[[24]]]", "f32 [[[3,4]]]"}));
  EXPECT_THAT(run("f32[1,1,0]", "f32 [[[2,3]]]"), YieldsAll({"f32[1,1,0]", "f32 [[[2,3]]]"}));
  EXPECT_THAT(run("f32 [[[4]]]", "f32 [[[3]]]"), Fails("axis 2"));
}

TEST(OnnxGroupedMatMul, PicksAMatrixForEachRow) {
  const auto run = [](const char* picks) {
    return RunNode("GroupedMatMul", "",
                   {"f32 [[1,2],[3,4]]", "f32 [[[1],[0]],[[0],[10]]]", picks, "f32 [[0],[0.5]]"});
  };
  EXPECT_THAT(run("i32 [[1,0],[1,1]]"), Yields("f32 [[[20.5],[1]],[[40.5],[40.5]]]"));
  EXPECT_THAT(run("i32 [[0],[-1]]"), Fails("-1"));
}

TEST(ContribAttention, TakesEachFormOfMask) {
  const auto means = [](const std::string& attributes, const char* mask) {
    return Contrib("Attention", Int("num_heads", 1) + attributes,
                   {"f32[1,3,1] [2,4,12]", "f32 [[0,1,1]]", "f32 [0,0,0]", mask});
  };
  EXPECT_THAT(means(Int("unidirectional", 1), "-"), Yields("f32[1,3,1] [2,3,6]"));
  EXPECT_THAT(means("", "i32 [2]"), Yields("f32[1,3,1] [3,3,3]"));
  EXPECT_THAT(means("", "i32 [3,1]"), Yields("f32[1,3,1] [8,8,8]"));
  EXPECT_THAT(means("", "i32 [2,0,3,0,3]"), Yields("f32[1,3,1] [3,3,3]"));
  EXPECT_THAT(means("", "i32 [[1,0,1]]"), Yields("f32[1,3,1] [7,7,7]"));
  EXPECT_THAT(means("", "i32 [[[1,0,1],[0,1,0],[0,0,0]]]"), Yields("f32[1,3,1] [7,4,6]"));
  EXPECT_THAT(means("", "i32[1,1,4,4] [1,0,1,1, 0,1,0,1, 1,1,0,1, 1,1,1,1]"),
              Yields("f32[1,3,1] [7,4,3]"));
  EXPECT_THAT(means("", "i32 [1,1,1]"), Fails("cannot take 3 positions"));
}

TEST(ContribAttention, TurnsByPosition) {
  // The key (1, 0) at position 1 is turned by one radian.
  EXPECT_THAT(Contrib("Attention", Int("num_heads", 1) + Int("do_rotary", 1),
                      {"f32 [[[1]]]", "f32 [[0,0,1,0,2,4]]", "-", "-", "f32[2,1,1,1,2] [0,0,0,0]"},
                      {"y", "present"}),
              YieldsAll({"f32 [[[1,2]]]", "f32[2,1,1,2,2] [0,0,0.540302,0.841471, 0,0,2,4]"}));
}

TEST(ContribAttention, QuantizedProjectsInIntegers) {
  // The values are 0.5 * (x - 1) * 3 * 2 + 1.
  EXPECT_THAT(
      Contrib("QAttention", Int("num_heads", 1),
              {"u8[1,2,1] [2,4]", "u8 [[0,0,3]]", "f32 [0,0,1]", "f32 0.5", "f32 2", "-", "u8 1"}),
      Yields("f32 [[[7],[7]]]"));
}

TEST(OnnxFlexAttention, AppliesItsGraphs) {
  // Each query's weights are multiplied by its own value, which the graph captures.
  const std::string scaled = Inner("prob_mod", {"p"}, Step("Mul", {"p", "x2"}, {"r"}), {"r"});
  EXPECT_THAT(RunNode("FlexAttention", "domain: 'ai.onnx.preview' " + scaled,
                      {"f32[1,1,2,1] [0,0]", "f32[1,1,2,1]", "f32[1,1,2,1] [2,4]"}),
              Yields("f32[1,1,2,1] [6,12]"));
}

TEST(ContribAttention, MultiHeadTakesPackedInputsAndABias) {
  const std::string heads = Int("num_heads", 1);
  EXPECT_THAT(Contrib("MultiHeadAttention", heads, {"f32[1,2,1,3,1] [0,5,2, 0,6,4]"}),
              Yields("f32 [[[3],[3]]]"));
  EXPECT_THAT(Contrib("MultiHeadAttention", heads,
                      {"f32 [[[1]]]", "f32[1,2,1,2,1] [5,2, 6,4]", "-", "f32 [-1,0,10]"}),
              Yields("f32 [[[13]]]"));
  EXPECT_THAT(Contrib("MultiHeadAttention", heads + Int("unidirectional", 1),
                      {"f32 [[[0]]]", "f32[1,1,2,1]", "f32[1,1,2,1] [2,4]"}),
              Yields("f32 [[[3]]]"));
}

TEST(ContribAttention, GroupedQueriesKeepALengthForEachSequence) {
  const auto step = [](const std::string& attributes, const char* last) {
    return Contrib("GroupQueryAttention", Int("num_heads", 2) + Int("kv_num_heads", 1) + attributes,
                   {"f32 [[[0,0,0,6]],[[0,0,0,6]]]", "-", "-", "f32[2,1,2,1]",
                    "f32[2,1,2,1] [2,4,2,nan]", last, "i32 3"},
                   {"y", "", "v"});
  };
  const char* const cache = "f32[2,1,3,1] [2,4,6,2,6,0]";
  EXPECT_THAT(step("", "i32 [2,1]"), YieldsAll({"f32 [[[4,4]],[[4,4]]]", cache}));
  EXPECT_THAT(step(Int("local_window_size", 2), "i32 [2,1]"),
              YieldsAll({"f32 [[[5,5]],[[4,4]]]", cache}));
  EXPECT_THAT(step(Int("smooth_softmax", 1), "i32 [2,1]"),
              YieldsAll({"f32 [[[3,3]],[[2.666667,2.666667]]]", cache}));
  EXPECT_THAT(step("", "i32 [3,1]"), Fails("after 3 to sequence 0"));
  EXPECT_THAT(step("", "i32 [2,-5]"), Fails("after -4 to sequence 1"));
}

TEST(ContribFusions, AreTakenApart) {
  EXPECT_THAT(Contrib("SkipLayerNormalization", "",
                      {"f32 [[1,2]]", "f32 [[0,3]]", "f32 [2,3]", "f32 [1,1]", "f32 [1,1]"},
                      {"y", "", "", "sum"}),
              YieldsAll({"f32 [[-1,4]]", "f32 [[2,6]]"}));
  EXPECT_THAT(
      Contrib("SkipSimplifiedLayerNormalization", "", {"f32 [[1,2]]", "f32 [[0,5]]", "f32 [5,10]"}),
      Yields("f32 [[1,14]]"));
  EXPECT_THAT(Contrib("EmbedLayerNormalization", "",
                      {"i32 [[1,0]]", "-", "f32 [[0,1],[5,0]]", "f32 [[0,1],[0,2]]", "-",
                       "f32 [1,1]", "f32 [0,0]", "i32 [[1,0]]"},
                      {"y", "lengths"}),
              YieldsAll({"f32 [[[1,-1],[-1,1]]]", "i32 [1]"}));
  EXPECT_THAT(Contrib("BiasGelu", "", {"f32 [0,1]", "f32 [1,-1]"}), Yields("f32 [0.841345,0]"));
  EXPECT_THAT(Contrib("FastGelu", "", {"f32 [1]"}), Yields("f32 [0.841192]"));
  EXPECT_THAT(Contrib("FastGelu", "", {"f32 [-4]"}), Yields("f32 [-0.000070246]", 1e-8));
  EXPECT_THAT(Contrib("QuickGelu", "", {"f32 [1]"}), Yields("f32 [0.845796]"));
  EXPECT_THAT(Contrib("FusedMatMul", Int("transBatchA", 1), {"f32[3,2,1]", "f32 [[[1]],[[10]]]"}),
              Yields("f32[2,3,1] [0,2,4,10,30,50]"));
  EXPECT_THAT(
      Contrib("FusedGemm", Word("activation", "Relu"), {"f32 [[2]]", "f32 [[1,-1]]", "f32 [1]"}),
      Yields("f32 [[3,0]]"));
  const auto conv = [](const char* activation) {
    return Contrib("FusedConv", Word("activation", activation),
                   {"f32 [[[1,2]]]", "f32 [[[-2]]]", "-", "f32 [[[3,3]]]"});
  };
  EXPECT_THAT(conv("Relu"), Yields("f32 [[[1,0]]]"));
  EXPECT_THAT(conv("Clip"), Fails("needs 2 parameters"));
}

}  // namespace
}  // namespace frieze::test

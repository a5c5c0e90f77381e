#include <string>
#include <vector>

#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "tests/loaders/model_text.h"

namespace frieze {
namespace {

using testing::HasSubstr;

// Ops with names such as "F" are ones that Frieze lacks, so these tests need none of its own.
std::string NodeText(std::string_view name, std::string_view op,
                     const std::vector<std::string>& inputs = {}, std::string_view rest = "") {
  std::string text = Cat("node { name: '", name, "' op: '", op, "' ");
  for (const std::string& input : inputs) text += Cat("input: '", input, "' ");
  return Cat(text, rest, " }\n");
}

std::string Input(std::string_view name, std::string_view rest = "") {
  return NodeText(name, "Placeholder", {}, Cat(TfAttr("dtype", "type: DT_FLOAT"), rest));
}

std::string Const(std::string_view name, std::string_view tensor) {
  return NodeText(name, "Const", {}, TfAttr("value", Cat("tensor { ", tensor, " }")));
}

std::string Import(std::string_view text, const Cut& cut = {}) {
  return Outline(ImportContent(text, cut));
}

TEST(GraphDef, SortsPrunesAndCuts) {
  const std::string text = NodeText("z", "G", {"y:0", "a"}) + Input("b") + Input("unused") +
                           NodeText("y", "F", {"b", "c"}) + Input("a") +
                           Const("c", "dtype: DT_INT32 int_val: 7");
  EXPECT_EQ(Import(text),
            "b: float32; a: float32; c = int32[] 7; y = ?F(b, c); z = ?G(y, a); -> z");
  EXPECT_EQ(Import(text, {.inputs = {"y:0", "unused", "c"}}),
            "y: ?; a: float32; z = ?G(y, a); -> z");
  EXPECT_EQ(Import(text, {.inputs = {"c"}, .outputs = {"y:0"}}),
            "b: float32; c: int32; y = ?F(b, c); -> y:0");
  EXPECT_EQ(Import(text, {.outputs = {"a:0", "a"}}), "a: float32; -> a:0 a");
  EXPECT_EQ(Import(text, {.outputs = {"unusde"}}),
            R"(invalid input: the model has no tensor "unusde"; did you mean "unused"?)");
  EXPECT_THAT(Import(text, {.signature = "serve"}), HasSubstr("invalid input"));
}

TEST(GraphDef, FeedsOneOutputOfANode) {
  const std::string text =
      Input("x") + NodeText("s", "F", {"x"}) + NodeText("y", "G", {"s", "s:1"});
  EXPECT_EQ(Import(text, {.inputs = {"s"}}),
            "x: float32; s: ?; _, s:1 = ?F(x); y = ?G(s, s:1); -> y");
}

TEST(GraphDef, SpellsEachTensorOneWay) {
  const auto model = OrThrow(OpenContent(Input("x")));
  EXPECT_EQ(model->format(), "tensorflow");
  EXPECT_EQ(model->Canonical("x:0"), "x");
  EXPECT_EQ(model->Canonical("x:2"), "x:2");
  EXPECT_EQ(model->Canonical("x:"), "x:");
}

TEST(GraphDef, DefaultOutputsAreUnconsumedResults) {
  const std::string text = Input("x") + NodeText("b", "F", {"x", "^waited"}) +
                           NodeText("waited", "F", {"x"}) + NodeText("v", "VariableV2") +
                           NodeText("set", "Assign", {"v", "x"}) + NodeText("s", "SaveV2", {"v"}) +
                           NodeText("saved", "Identity", {"x", "^s"}) + NodeText("init", "NoOp") +
                           NodeText("a", "G", {"x"});
  EXPECT_EQ(Import(text), "x: float32; b = ?F(x); a = ?G(x); -> b a");
}

TEST(GraphDef, KeepsAnAssertThatIsOnlyWaitedFor) {
  const std::string text = Input("x") + Input("checked") + Input("idle") +
                           NodeText("assert", "Assert", {"checked"}) +
                           NodeText("group", "NoOp", {"^assert", "^other"}) +
                           NodeText("other", "G", {"idle"}) + NodeText("y", "F", {"x", "^group"});
  EXPECT_THAT(Import(text), testing::StartsWith("x: float32; checked: float32; "));
  EXPECT_THAT(Import(text), testing::Not(HasSubstr("idle")));
}

TEST(GraphDef, ReadsPlaceholderShapes) {
  const auto type = [](std::string_view shape, int version) {
    return Import(Cat(Input("x", TfAttr("shape", shape)), "versions { producer: ", version, " }"),
                  {.outputs = {"x"}});
  };
  EXPECT_EQ(type("shape { dim { size: -1 } dim { size: 3 } }", 22), "x: float32[?,3]; -> x");
  EXPECT_EQ(type("shape { unknown_rank: true }", 22), "x: float32; -> x");
  EXPECT_EQ(type("shape { }", 22), "x: float32[]; -> x");
  EXPECT_EQ(type("shape { }", 21), "x: float32; -> x");
}

TEST(GraphDef, APlaceholderHasItsDefaultUnlessFed) {
  const std::string text =
      Const("c", "dtype: DT_BOOL bool_val: true") +
      NodeText("p", "PlaceholderWithDefault", {"c"},
               TfAttr("dtype", "type: DT_BOOL") + TfAttr("shape", "shape {}")) +
      NodeText("y", "F", {"p"});
  EXPECT_EQ(Import(text), "c = bool[] 1; y = ?F(c); -> y");
  EXPECT_EQ(Import(text, {.inputs = {"p"}}), "p: bool[]; y = ?F(p); -> y");
}

TEST(GraphDef, DecodesEveryEncodingOfATensor) {
  const std::pair<const char*, const char*> cases[] = {
      {"dtype: DT_FLOAT float_val: [1, 2, 3]", "float32[3] 1 2 3;"},
      {"dtype: DT_FLOAT float_val: [1, 2]", "float32[3] 1 2 2;"},
      {"dtype: DT_DOUBLE", "float64[3] 0 0 0;"},
      {"dtype: DT_INT8 int_val: [-1, 2]", "int8[3] -1 2 2;"},
      {"dtype: DT_QUINT8 int_val: 200", "uint8[3] 200 200 200;"},
      {"dtype: DT_INT64 int64_val: -5", "int64[3] -5 -5 -5;"},
      {"dtype: DT_UINT32 uint32_val: 5", "uint32[3] 5 5 5;"},
      {"dtype: DT_HALF half_val: [0x3C00, 0xC000]", "float16[3] 1 -2 -2;"},
      {"dtype: DT_BFLOAT16 half_val: 0x3F80", "bfloat16[3] 1 1 1;"},
      {"dtype: DT_COMPLEX64 scomplex_val: [1, 2, 3, 4]", "complex64[3] 1 2 3 4 3 4;"},
      {"dtype: DT_STRING string_val: ['a', 'b']", R"(string[3] "a" "b" "b";)"},
      {R"(dtype: DT_STRING tensor_content: '\2\0\1abc')", R"(string[3] "ab" "" "c";)"},
      {R"(dtype: DT_INT16 tensor_content: '\1\0\0\1\377\377')", "int16[3] 1 256 -1;"},
      {R"(dtype: DT_BOOL tensor_content: '\0\1\7')", "bool[3] 0 1 1;"},
      {R"(dtype: DT_INT16 tensor_content: '\1\0')", "int16[3] needs 6 bytes of data, but has 2"},
      {"dtype: DT_VARIANT", "?Const (dtype variant)"},
  };
  for (const auto& [tensor, expected] : cases) {
    const std::string text = Const("c", Cat(tensor, " tensor_shape { dim { size: 3 } }"));
    EXPECT_THAT(Import(text, {.outputs = {"c"}}), HasSubstr(expected));
  }
}

TEST(GraphDef, FillsALargeConstantOnlyWhenItIsRead) {
  const std::string tensors[] = {
      "dtype: DT_FLOAT float_val: 1 tensor_shape { dim { size: 10000000000000 } }",
      Cat("dtype: DT_STRING string_val: '", std::string(1'000'000, 'a'),
          "' tensor_shape { dim { size: 10000000 } }"),
  };
  for (const std::string& tensor : tensors) {
    const Graph graph = OrThrow(ImportContent(Const("c", tensor), {.outputs = {"c"}}));
    EXPECT_THAT(Outcome(graph.weight(graph.outputs()[0].edge)->Load().status()),
                HasSubstr("out of memory"));
  }
}

TEST(GraphDef, RefusesFaultyGraphs) {
  const std::string end = NodeText("end", "F", {"a"});
  const std::pair<std::string, const char*> cases[] = {
      {NodeText("a", "F", {"b"}) + NodeText("b", "F", {"a"}), "cycle"},
      {NodeText("a", "F", {"^a"}), "cycle"},
      {NodeText("a", "F", {"gone:1"}), R"(a (F): reads "gone:1", which no node makes)"},
      {Input("a") + Input("a"), R"(two nodes are named "a")"},
      {NodeText("a", "Const"), R"(a (Const): lacks the attribute "value")"},
      {NodeText("a", "Const", {}, TfAttr("value", "i: 1")), "must be tensor, but is int"},
      {Const("a", "dtype: DT_FLOAT tensor_shape { dim { size: -2 } }"), "negative size"},
      {Input("x") + NodeText("a", "PlaceholderWithDefault", {"x", "x"}), "takes at most 1"},
  };
  for (const auto& [text, expected] : cases) {
    EXPECT_THAT(Import(text + end), AllOf(HasSubstr("invalid model"), HasSubstr(expected)));
  }
}

TEST(GraphDef, NamesWhatItLacks) {
  EXPECT_THAT(Import(Input("x") + NodeText("y", "Merge", {"x", "x"})), HasSubstr("?Merge"));
  EXPECT_THAT(Import(Const("c", "dtype: DT_FLOAT"), {.outputs = {"c:1"}}),
              HasSubstr("?Const (output 1)"));
}

TEST(GraphDef, ImportsALongChainWithoutRecursion) {
  constexpr int kLength = 50'000;
  std::string text = Input("0");
  for (int i = kLength; i > 0; --i) text += NodeText(Cat(i), "F", {Cat(i - 1)});
  EXPECT_EQ(OrThrow(ImportContent(text)).nodes().size(), kLength);
}

}  // namespace
}  // namespace frieze

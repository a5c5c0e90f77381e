#include <gtest/gtest.h>

#include "tests/loaders/model_text.h"
#include "tests/loaders/onnx_text.h"
#include "tests/support/ops.h"

namespace frieze::test {
namespace {

std::string Function(std::string_view name, std::string_view fields) {
  return Cat(" functions { name: '", name, "' domain: 'local' ", fields, " }");
}

Outcome RunGraph(std::string_view graph, const OperandList& inputs,
                 std::string_view functions = "") {
  absl::StatusOr<Graph> loaded = ImportContent(Cat(OnnxText(graph), functions));
  return loaded.ok() ? Compute(*std::move(loaded), inputs) : Outcome{loaded.status()};
}

const std::string kX = In("x", 1), kN = In("n", 7), kC = In("c", 9), kY = Out({"y"});
constexpr std::string_view kLocal = "domain: 'local' ";

TEST(OnnxIf, CapturesAtAnyDepth) {
  const std::string inner = Step("If", {"c"}, {"t"},
                                 Inner("then_branch", {}, Step("Add", {"m", "m"}, {"u"}), {"u"}) +
                                     Inner("else_branch", {}, "", {"m"}));
  const std::string graph =
      kX + kC + kY + Step("Neg", {"x"}, {"m"}) +
      Step("If", {"c"}, {"y"},
           Inner("then_branch", {}, inner, {"t"}) + Inner("else_branch", {}, "", {"x"}));
  EXPECT_THAT(RunGraph(graph, {"f32 [1,2]", "bool 1"}), Yields("f32 [-2,-4]"));
  EXPECT_THAT(RunGraph(graph, {"f32 [1,2]", "bool 0"}), Yields("f32 [1,2]"));
}

TEST(OnnxIf, RefusesANameThatNothingMakes) {
  const std::string branches =
      Inner("then_branch", {}, "", {"z"}) + Inner("else_branch", {}, "", {"c"});
  EXPECT_THAT(RunGraph(kC + kY + Step("If", {"c"}, {"y"}, branches), {"bool 1"}),
              Fails("which no node, input or initializer makes"));
}

TEST(OnnxLoop, CarriesAndStacks) {
  const std::string body =
      Inner("body", {"i", "go", "a"}, Step("Add", {"a", "x"}, {"b"}), {"go", "b", "i"});
  const std::string graph =
      kX + kN + Out({"y", "z"}) + Step("Loop", {"n", "", "x"}, {"y", "z"}, body);
  EXPECT_THAT(RunGraph(graph, {"f32 [1,2]", "i64 3"}), YieldsAll({"f32 [4,8]", "i64 [0,1,2]"}));
  EXPECT_THAT(RunGraph(graph, {"f32 [1,2]", "i64 0"}), YieldsAll({"f32 [1,2]", "i64[0]"}));
}

TEST(OnnxLoop, StacksNothingOfTheRightDTypeIfItsBodyCannotRun) {
  const std::string body =
      Inner("body", {"i", "go", "a"}, Step("ArgMin", {"a"}, {"b"}), {"go", "a", "b"});
  const std::string graph =
      kN + kY +
      Step("Constant", {}, {"x"},
           "attribute { name: 'value' type: TENSOR t { data_type: 1 dims: 0 } }") +
      Step("Loop", {"n", "", "x"}, {"last", "z"}, body) + Step("Neg", {"z"}, {"y"});
  EXPECT_THAT(RunGraph(graph, {"i64 0"}), Yields("i64[0]"));
  EXPECT_THAT(RunGraph(graph, {"i64 1"}), Fails("fails inside"));
}

TEST(OnnxLoop, CarriesASequence) {
  const std::string body =
      Inner("body", {"i", "go", "a"}, Step("SequenceInsert", {"a", "i"}, {"b"}), {"go", "b"});
  const std::string graph =
      kN + kY + Step("SequenceEmpty", {}, {"e"}, Int("dtype", 7)) +
      Step("Loop", {"n", "", "e"}, {"s"}, body) +
      Step("ConcatFromSequence", {"s"}, {"y"}, Int("axis", 0) + Int("new_axis", 1));
  EXPECT_THAT(RunGraph(graph, {"i64 4"}), Yields("i64 [0,1,2,3]"));
  EXPECT_THAT(RunGraph(graph, {"i64 0"}), Fails("joins no items"));
}

TEST(OnnxScan, FollowsAxesAndDirections) {
  const auto scan = [](const std::string& attributes) {
    const std::string body = Inner("body", {"a", "e"}, Step("Add", {"a", "e"}, {"b"}), {"b", "b"});
    return RunGraph(
        In("s", 1) + kX + kY +
            Step("Scan", {"s", "x"}, {"t", "y"}, body + Int("num_scan_inputs", 1) + attributes),
        {"f32 [0,0]", "f32 [[1,2],[3,4]]"});
  };
  EXPECT_THAT(scan(""), Yields("f32 [[1,2],[4,6]]"));
  EXPECT_THAT(scan(List("scan_input_axes", -1)), Yields("f32 [[1,3],[3,7]]"));
  EXPECT_THAT(scan(List("scan_input_directions", 1)), Yields("f32 [[3,4],[4,6]]"));
  EXPECT_THAT(scan(List("scan_output_directions", 1)), Yields("f32 [[4,6],[1,2]]"));
  EXPECT_THAT(scan(List("scan_output_axes", -1)), Yields("f32 [[1,4],[2,6]]"));
}

TEST(OnnxSequence, SplitsMapsAndJoins) {
  const std::string body = Inner("body", {"a", "k"}, Step("Mul", {"a", "k"}, {"b"}), {"b"});
  const std::string graph =
      kX + kN + In("f", 1) + kY + Step("SplitToSequence", {"x", "n"}, {"s"}, Int("axis", 1)) +
      Step("SequenceMap", {"s", "f"}, {"t"}, body) + Step("SequenceErase", {"t"}, {"u"}) +
      Step("ConcatFromSequence", {"u"}, {"y"}, Int("axis", -1));
  EXPECT_THAT(RunGraph(graph, {"f32[2,3]", "i64 2", "f32 10"}), Yields("f32 [[0,10],[30,40]]"));
  EXPECT_THAT(RunGraph(graph, {"f32[2,3]", "i64 [1,0,2]", "f32 10"}), Yields("f32 [[0],[30]]"));
  EXPECT_THAT(RunGraph(graph, {"f32[2,3]", "i64 [1,1]", "f32 10"}), Fails("cannot cut 3"));
  EXPECT_THAT(RunGraph(graph, {"f32[2,3]", "i64 0", "f32 10"}), Fails("cannot cut 3"));
}

TEST(OnnxSequence, CountsFromEitherEnd) {
  const std::string graph = kX + kN + kY + Step("Neg", {"x"}, {"m"}) +
                            Step("SequenceConstruct", {"x", "m"}, {"s"}) +
                            Step("SequenceAt", {"s", "n"}, {"y"});
  EXPECT_THAT(RunGraph(graph, {"f32 [1]", "i64 0"}), Yields("f32 [1]"));
  EXPECT_THAT(RunGraph(graph, {"f32 [1]", "i64 -1"}), Yields("f32 [-1]"));
  EXPECT_THAT(RunGraph(graph, {"f32 [1]", "i64 2"}), Fails("position 2 in a sequence of length 2"));
}

TEST(OnnxFunction, TakesAttributesOrTheirDefaults) {
  const std::string function = Function(
      "F", "input: 'a' input: 'low' output: 'c' attribute_proto { name: 'k' type: FLOAT f: 2 } " +
               Step("LeakyRelu", {"a"}, {"b"},
                    "attribute { name: 'alpha' type: FLOAT ref_attr_name: 'k' }") +
               Step("Clip", {"b", "low"}, {"c"}));
  const std::string three = Cat(kLocal, "attribute { name: 'k' type: FLOAT f: 3 }");
  EXPECT_THAT(RunGraph(kX + kY + Step("F", {"x"}, {"y"}, kLocal), {"f32 -1"}, function),
              Yields("f32 -2"));
  EXPECT_THAT(RunGraph(kX + kY + Step("F", {"x"}, {"y"}, three), {"f32 -1"}, function),
              Yields("f32 -3"));
  EXPECT_THAT(RunGraph(kX + kY + Step("F", {"x", "x"}, {"y"}, three), {"f32 -1"}, function),
              Yields("f32 -1"));
}

TEST(OnnxFunction, RefusesRecursionAndDeepNesting) {
  const auto calling = [](int caller, int callee) {
    return Function(Cat("F", caller),
                    "input: 'a' output: 'b' " + Step(Cat("F", callee), {"a"}, {"b"}, kLocal));
  };
  const std::string graph = kX + kY + Step("F0", {"x"}, {"y"}, kLocal);
  EXPECT_THAT(RunGraph(graph, {"f32 1"}, calling(0, 1) + calling(1, 0)), Fails("calls itself"));
  std::string chain;
  for (int i = 0; i < 70; ++i) chain += calling(i, i + 1);
  EXPECT_THAT(RunGraph(graph, {"f32 1"}, chain), Fails("nest deeper than the limit of 64"));
}

TEST(OnnxFunction, RefusesToDoubleWithoutEnd) {
  const auto uses_g = [](std::string_view name) {
    return Cat("attribute { name: '", name, "' type: GRAPH ref_attr_name: 'g' } ");
  };
  const std::string g_twice =
      Inner("g", {}, Step("If", {}, {}, uses_g("then_branch") + uses_g("else_branch")), {});
  std::string by_calls, by_graphs;
  for (int i = 0; i < 24; ++i) {
    const std::string name = Cat("F", i), next = Cat("F", i + 1), ends = "input: 'a' output: 'b' ";
    by_calls += Function(
        name, Cat(ends, Step(next, {"a"}, {"m"}, kLocal), Step(next, {"m"}, {"b"}, kLocal)));
    by_graphs += Function(name, ends + Step(next, {"a"}, {"b"}, Cat(kLocal, g_twice)));
  }
  const std::string graph = kX + kY + Step("F0", {"x"}, {"y"}, kLocal);
  EXPECT_THAT(RunGraph(graph, {"f32 1"}, by_calls), Fails("more nodes than the limit"));
  EXPECT_THAT(RunGraph(graph, {"f32 1"}, by_graphs), Fails("more nodes than the limit"));
}

}  // namespace
}  // namespace frieze::test

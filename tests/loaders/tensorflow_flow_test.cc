#include <sstream>
#include <string>

#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "tests/loaders/model_text.h"
#include "tests/support/ops.h"

namespace frieze::test {
namespace {

// Nodes from lines of "name Op input...". A word "key=value" is an attribute, in text format.
std::string Nodes(const std::string& lines, std::string_view field = "node") {
  std::string text;
  std::istringstream all(lines);
  for (std::string line; std::getline(all, line, ';');) {
    std::istringstream words(line);
    std::string name;
    std::string word;
    if (!(words >> name >> word)) continue;
    text += Cat(field, " { name: '", name, "' op: '", word, "' ");
    while (words >> word) {
      const size_t sign = word.find('=');
      text += sign == std::string::npos ? Cat("input: '", word, "' ")
                                        : Cat("attr { key: '", word.substr(0, sign), "' value { ",
                                              word.substr(sign + 1), " } } ");
    }
    text += "} ";
  }
  return text;
}

// A function from `a` to `result`.
std::string Function(std::string_view name, const std::string& nodes, std::string_view result,
                     std::string_view rest = "") {
  return Cat("function { signature { name: '", name,
             "' input_arg { name: 'a' } output_arg { name: 'r' } } ", Nodes(nodes, "node_def"),
             "ret { key: 'r' value: '", result, "' } ", rest, " } ");
}

std::string Library() {
  return Cat(
      "library { ", Function("same", "", "a"), Function("twice", "s AddV2 a a", "s:z:0"),
      Function("small", "c Const value=tensor{dtype:DT_INT32,int_val:20}; l Less a c:output:0",
               "l:z:0"),
      Function("checked", "l small a; check Assert l:r:0 a", "a",
               "control_ret { key: 'check' value: 'check' }"),
      Function("cast", "c Cast a DstT=placeholder:'to'", "c:y:0"),
      Function("endless", "e endless a", "e:r:0"),
      Function("deep", "e Case a a branches=list{func{name:'deep'}}", "e:output:0"), "}");
}

// Fetches `y`, given some of the int `x` and the bool `p`.
Outcome Fetch(const std::string& nodes, const OperandList& inputs,
              const Cut& cut = {.outputs = {"y"}}) {
  const std::string start =
      "x Placeholder dtype=type:DT_INT32; p Placeholder dtype=type:DT_BOOL;"
      "ten Const value=tensor{dtype:DT_INT32,int_val:10};";
  absl::StatusOr<Graph> graph = ImportContent(Nodes(start + nodes) + Library(), cut);
  if (!graph.ok()) return {graph.status()};
  absl::Status lack;
  ForEachNode(*graph, [&](const Graph& /*owner*/, const Node& node) {
    if (const auto* op = node.op.As<Unsupported>()) lack = NotSupported(op->what);
  });
  return lack.ok() ? Compute(*std::move(graph), inputs) : Outcome{lack};
}

TEST(TensorFlowFlow, MergesTheBranchThatIsTaken) {
  const std::string nodes = "s Switch x p; t Neg s:1; m Merge t s; y AddV2 m m:1";
  EXPECT_THAT(Fetch(nodes, {"i32 5", "bool 1"}), Yields("i32 -5"));
  EXPECT_THAT(Fetch(nodes, {"i32 5", "bool 0"}), Yields("i32 6"));
  EXPECT_THAT(Fetch(nodes, {}, {.outputs = {"t"}}), Fails("t (Neg) is inside a branch"));
  EXPECT_THAT(Fetch(nodes, {}, {.inputs = {"t"}, .outputs = {"y"}}), Fails("inside a branch"));

  const std::string ways = "s _SwitchN ten x num_outs=i:3; a Neg s; b Square s:1; y Merge s:2 a b";
  EXPECT_THAT(Fetch(ways, {"i32 1"}), Yields("i32 100"));
  EXPECT_THAT(Fetch(ways, {"i32 -1"}), Yields("i32 10"));
}

TEST(TensorFlowFlow, FailsForADeadOutput) {
  EXPECT_THAT(Fetch("s Switch x p; y Neg s:1", {"i32 5", "bool 1"}), Yields("i32 -5"));
  EXPECT_THAT(Fetch("s Switch x p; y Neg s:1", {"i32 5", "bool 0"}), Fails("output 1 is needed"));
}

TEST(TensorFlowFlow, AssertsOnlyInTheBranchThatIsTaken) {
  const std::string nodes =
      "s Switch p p; f Identity s; t Identity s:1; ok Less x ten ^t; check Assert ok x;"
      "done Identity t ^check; m Merge f done; y Identity x ^m";
  EXPECT_THAT(Fetch(nodes, {"i32 11", "bool 0"}), Yields("i32 11"));
  EXPECT_THAT(Fetch(nodes, {"i32 9", "bool 1"}), Yields("i32 9"));
  EXPECT_THAT(Fetch(nodes, {"i32 11", "bool 1"}), Fails("fails its assertion"));
}

TEST(TensorFlowFlow, RunsAFrame) {
  const std::string nodes =
      "e Enter x frame_name=s:'w'; limit Enter ten frame_name=s:'w'; m Merge e next;"
      "l Less m limit; c LoopCond l; s Switch m c; d twice s:1; next NextIteration d; y Exit s";
  EXPECT_THAT(Fetch(nodes, {"i32 3"}), Yields("i32 12"));
  EXPECT_THAT(Fetch(nodes, {"i32 11"}), Yields("i32 11"));
  EXPECT_THAT(Fetch(nodes, {}, {.outputs = {"l"}}), Fails("l (Less) is inside a loop"));
  EXPECT_THAT(Fetch(nodes, {}, {.inputs = {"l"}, .outputs = {"y"}}), Fails("inside a loop"));
  EXPECT_THAT(Fetch("m Merge x n; n NextIteration m; y Exit m", {}), Fails("has no Enter"));
}

TEST(TensorFlowFlow, RunsFunctions) {
  EXPECT_THAT(Fetch("y PartitionedCall x f=func{name:'twice'}", {"i32 3"}), Yields("i32 6"));
  EXPECT_THAT(Fetch("y cast x to=type:DT_INT64", {"i32 3"}), Yields("i64 3"));
  EXPECT_THAT(Fetch("y While x cond=func{name:'small'} body=func{name:'twice'}", {"i32 3"}),
              Yields("i32 24"));
  const std::string branches = " then_branch=func{name:'twice'} else_branch=func{name:'same'}";
  EXPECT_THAT(Fetch("y If p x" + branches, {"i32 3", "bool 0"}), Yields("i32 3"));
  EXPECT_THAT(Fetch("y If x ten Tcond=type:DT_INT32" + branches, {"i32 -2"}), Yields("i32 20"));
  EXPECT_THAT(Fetch("y Case x ten branches=list{func{name:'same'},func{name:'twice'}}", {"i32 7"}),
              Yields("i32 20"));
}

TEST(TensorFlowFlow, KeepsTheAssertsOfAFunction) {
  EXPECT_THAT(Fetch("y checked x", {"i32 30"}), Fails("fails its assertion"));
  const std::string nodes =
      "i If p x then_branch=func{name:'checked'} else_branch=func{name:'same'}; y Neg x ^i";
  EXPECT_THAT(Fetch(nodes, {"i32 30", "bool 0"}), Yields("i32 -30"));
  EXPECT_THAT(Fetch(nodes, {"i32 30", "bool 1"}), Fails("fails its assertion"));
}

TEST(TensorFlowFlow, LimitsTheBytesThatCallsCopy) {
  const std::string megabyte(1 << 20, 'm');
  std::string body;
  for (int i = 0; i < 5000; ++i) body += Cat("n", i, " NoOp copy=placeholder:'large';");
  const std::string library = Cat("library { ", Function("f", body, "a"), "}");
  for (const std::string& call :
       {Cat("c f x large=s:'", megabyte, "'; y Neg c"), Cat(megabyte, " f x; y Neg ", megabyte)}) {
    const std::string nodes = Nodes("x Placeholder dtype=type:DT_INT32;" + call);
    EXPECT_THAT(Outline(ImportContent(nodes + library)), testing::HasSubstr("limit of 4 GiB"));
  }
}

TEST(TensorFlowFlow, LimitsLoopsWithinConditions) {
  std::string library = Function("not", "n LogicalNot a", "n:y:0") + Function("f40", "", "a");
  for (int i = 0; i < 40; ++i) {
    const std::string loop = Cat("w While a body=func{name:'not'} cond=func{name:'f", i + 1, "'}");
    library += Function(Cat("f", i), loop, "w:output:0");
  }
  const std::string nodes = Nodes("p Placeholder dtype=type:DT_BOOL; y f0 p");
  EXPECT_THAT(Outline(ImportContent(Cat(nodes, "library { ", library, "}"))),
              testing::HasSubstr("more nodes than the limit"));
}

TEST(TensorFlowFlow, RefusesBadCallsOnlyIfTheyAreNeeded) {
  EXPECT_THAT(Fetch("y endless x", {}), Fails("\"endless\" calls itself"));
  EXPECT_THAT(Fetch("y deep x", {"i32 0"}), Fails("\"deep\" calls itself"));
  EXPECT_THAT(Fetch("y twice x x", {}), Fails("passes 2 arguments"));
  EXPECT_THAT(Fetch("y PartitionedCall f=func{name:'g'}", {}), Fails("no function \"g\""));
  EXPECT_THAT(Fetch("z endless x; y Neg x", {"i32 1"}), Yields("i32 -1"));
}

}  // namespace
}  // namespace frieze::test

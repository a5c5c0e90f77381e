#include <gtest/gtest.h>

#include "tests/loaders/model_text.h"
#include "tests/loaders/one_node.h"

namespace frieze::test {
namespace {

// One branch that compares feature 0 with 0, and two leaves.
std::string Stump(std::string_view op, std::string_view mode, std::string_view weights,
                  std::string_view if_true = "[1, 0, 0]") {
  const std::string prefix = op == "Regressor" ? "target_" : "class_";
  return Cat("domain: 'ai.onnx.ml' op_type: 'TreeEnsemble", op, "' ",
             OnnxAttr("nodes_treeids", "ints", "[0, 0, 0]"),
             OnnxAttr("nodes_nodeids", "ints", "[0, 1, 2]"),
             OnnxAttr("nodes_featureids", "ints", "[0, 0, 0]"),
             OnnxAttr("nodes_values", "floats", "[0, 0, 0]"),
             OnnxAttr("nodes_modes", "strings", Cat("['BRANCH_", mode, "', 'LEAF', 'LEAF']")),
             OnnxAttr("nodes_truenodeids", "ints", if_true),
             OnnxAttr("nodes_falsenodeids", "ints", "[2, 0, 0]"),
             OnnxAttr(prefix + "treeids", "ints", "[0, 0]"),
             OnnxAttr(prefix + "nodeids", "ints", "[1, 2]"),
             OnnxAttr(prefix + "ids", "ints", "[0, 0]"),
             OnnxAttr(prefix + "weights", "floats", weights));
}

TEST(Trees, TestInEveryMode) {
  struct Case {
    std::string_view mode, truths;
  };
  const char* const x = "f32 [[-inf],[-0.0],[0],[1e-30],[nan]]";
  const std::string nan_is_true = OnnxAttr("nodes_missing_value_tracks_true", "ints", "[1, 0, 0]");
  for (const Case& c : {Case{"LEQ", "1,1,1,0"}, Case{"LT", "1,0,0,0"}, Case{"GTE", "0,1,1,1"},
                        Case{"GT", "0,0,0,1"}, Case{"EQ", "0,1,1,0"}, Case{"NEQ", "1,0,0,1"}}) {
    SCOPED_TRACE(c.mode);
    const std::string stump = Stump("Regressor", c.mode, "[1, 0]");
    EXPECT_THAT(RunOnnxNode(stump, 17, {x}),
                Yields(Cat("f32[5,1] [", c.truths, c.mode == "NEQ" ? ",1]" : ",0]")));
    EXPECT_THAT(RunOnnxNode(stump + nan_is_true, 17, {x}),
                Yields(Cat("f32[5,1] [", c.truths, ",1]")));
  }
}

TEST(Trees, ReadOneScoreAsAProbabilityOrAMargin) {
  const auto classify = [](std::string_view weights) {
    return RunOnnxNode(Stump("Classifier", "LEQ", weights) +
                           OnnxAttr("classlabels_strings", "strings", "['n', 'p']"),
                       17, {"f32 [[0],[1]]"});
  };
  EXPECT_THAT(classify("[0.4, 0.6]"), Yields("str [n,p]"));
  EXPECT_THAT(classify("[0.4, -0.6]"), Yields("str [p,n]"));
}

TEST(Trees, RefuseWhatIsMalformed) {
  const auto run = [](std::string_view if_true, const char* x) {
    return RunOnnxNode(Stump("Regressor", "LEQ", "[1, 0]", if_true), 17, {x});
  };
  EXPECT_THAT(run("[0, 0, 0]", "f32[1,1]"), Fails("cycle"));
  EXPECT_THAT(run("[9, 0, 0]", "f32[1,1]"), Fails("node 9 of tree 0"));
  EXPECT_THAT(run("[1]", "f32[1,1]"), Fails("needs one length"));
  EXPECT_THAT(run("[1, 0, 0]", "f32[1,0]"), Fails("needs at least 1 features"));
  EXPECT_THAT(run("[1, 0, 0]", "f32[0,1]"), Yields("f32[0,1]"));
}

}  // namespace
}  // namespace frieze::test

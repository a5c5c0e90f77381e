#include <gtest/gtest.h>

#include <string>

#include "tests/loaders/model_text.h"
#include "tests/loaders/one_node.h"
#include "tests/loaders/onnx_text.h"

namespace frieze::test {
namespace {

using testing::HasSubstr;

std::string Has(std::string_view name, std::string_view value) {
  return Cat("attribute { name: '", name, "' ", value, " } ");
}

std::string Loaded(const std::string& node, int opset) {
  return Outline(ImportContent(OnnxText(In("x", 1) + node + Out({"y"}), opset)));
}

TEST(Opsets, ANewerOneIsJudgedByItsNodes) {
  EXPECT_THAT(Onnx("Relu", 99, {"f32 [-1,2]"}), Yields("f32 [0,2]"));
  EXPECT_THAT(Loaded(Step("Relu", {"x"}, {"y"}, Int("leak", 1)), 99),
              HasSubstr(R"(?Relu (attribute "leak") in domain ai.onnx, opset 99)"));
  EXPECT_THAT(Loaded(Step("Relu", {"x", "x"}, {"y"}), 99), HasSubstr("?Relu (input 1)"));
  const std::string pad = Step("Pad", {"x", "x"}, {"y"}, Has("mode", "s: 'spiral'"));
  EXPECT_THAT(Loaded(pad, 99), testing::AllOf(HasSubstr("?Pad"), HasSubstr("spiral")));
  EXPECT_THAT(Loaded(pad, 19), HasSubstr("invalid model"));
}

TEST(Opsets, NoAttributeIsPassedOver) {
  EXPECT_THAT(Loaded(Step("Elu", {"x"}, {"y"}, Int("alph", 1) + Int("b", 1)), 13),
              HasSubstr(R"(?Elu (attribute "alph", attribute "b") in domain ai.onnx, opset 13)"));
  EXPECT_THAT(Onnx("Relu", 1, {"f32 [-1,2]"}, List("consumed_inputs", 0)), Yields("f32 [0,2]"));
  EXPECT_THAT(Loaded(Step("Cast", {"x"}, {"y"}, Int("to", 99)), 21),
              HasSubstr("?Cast (dtype 99) in domain ai.onnx, opset 21"));
}

TEST(Opsets, AnAttributeOfAnOlderOneIsRefused) {
  EXPECT_THAT(Loaded(Step("Clip", {"x"}, {"y"}, Has("max", "f: 6")), 11),
              HasSubstr(R"("max", which was dropped in opset 11, but the model uses opset 11)"));
  EXPECT_THAT(Loaded(Step("Squeeze", {"x"}, {"y"}, List("axes", 0)), 17),
              HasSubstr(R"("axes", which was dropped in opset 13)"));
  EXPECT_THAT(Loaded(Step("Mul", {"x", "x"}, {"y"}, Int("axis", 0)), 7),
              HasSubstr(R"("axis", which was dropped in opset 7)"));
}

TEST(Opsets, AnAttributeStandsOnce) {
  EXPECT_THAT(Loaded(Step("Softmax", {"x"}, {"y"}, Int("axis", 0) + Int("axis", 1)), 17),
              HasSubstr(R"(has the attribute "axis" twice)"));
}

TEST(Opsets, TheFirstFormsRun) {
  EXPECT_THAT(Onnx("Tile", 1, {"f32 [[1,2]]", "f32 2", "f32 -1"}), Yields("f32 [[1,2,1,2]]"));
  EXPECT_THAT(Onnx("Split", 1, {"f32 [1,2]", "f32 [2]"}), Yields("f32 [1,2]"));
  EXPECT_THAT(Onnx("Clip", 6, {"f32 [inf]"}), Yields("f32 [3.4028235e38]"));
}

TEST(Opsets, AnAbsentBoundOfClipIsFinite) {
  EXPECT_THAT(Onnx("Clip", 13, {"f32 [-inf,1,inf]", "f32 0"}), Yields("f32 [0,1,3.4028235e38]"));
  EXPECT_THAT(Onnx("Clip", 13, {"f32 [inf]", "f32 0", "f32 inf"}), Yields("f32 [inf]"));
}

TEST(Opsets, ABatchedScanHeedsItsLengths) {
  const std::string body =
      Inner("body", {"sum", "item"}, Step("Add", {"sum", "item"}, {"next"}), {"next", "next"});
  const auto scan = [&](const char* lengths, int backwards) {
    const std::string node = Step("Scan", {"n", "s", "x"}, {"last", "all"},
                                  body + Int("num_scan_inputs", 1) + List("directions", backwards));
    const std::string graph = In("n", 7) + In("s", 1) + In("x", 1) + node + Out({"last", "all"});
    return Compute(OrThrow(ImportContent(OnnxText(graph, 8))),
                   {lengths, "f32 [0,10]", "f32 [[1,2,3],[4,5,6]]"});
  };
  EXPECT_THAT(scan("i64 [3,2]", 0), YieldsAll({"f32 [6,19]", "f32 [[1,3,6],[14,19,0]]"}));
  EXPECT_THAT(scan("i64 [3,2]", 1), YieldsAll({"f32 [6,19]", "f32 [[3,5,6],[15,19,0]]"}));
  EXPECT_THAT(scan("i64 [3,4]", 0), Fails("a sequence length is out of range"));
}

TEST(Opsets, TheExperimentalOpsRun) {
  const std::string two_three = Has("alpha", "f: 2") + Has("beta", "f: 3");
  EXPECT_THAT(Onnx("Affine", 8, {"f32 [1]"}, two_three), Yields("f32 [5]"));
  EXPECT_THAT(Onnx("Scale", 8, {"f32 [2]"}, Has("scale", "f: 3")), Yields("f32 [6]"));
  EXPECT_THAT(Onnx("ScaledTanh", 8, {"f32 [1]"}, two_three), Yields("f32 [1.9901095]"));
  EXPECT_THAT(Onnx("ParametricSoftplus", 8, {"f32 [1]"}, two_three), Yields("f32 [6.0971747]"));
  EXPECT_THAT(Onnx("ImageScaler", 8, {"f32[1,2,1,2]"},
                   Has("scale", "f: 2") + Has("bias", "floats: [10, 20]")),
              Yields("f32[1,2,1,2] [10,12,24,26]"));
  EXPECT_THAT(Onnx("DynamicSlice", 9, {"f32[4]", "i64 [1]", "i64 [3]"}), Yields("f32 [1,2]"));
  const std::string border = Has("border", "ints: [1, 0, 0, 1]");
  EXPECT_THAT(Onnx("Crop", 8, {"f32[1,1,3,3]"}, border), Yields("f32[1,1,2,2] [1,2,4,5]"));
  EXPECT_THAT(Onnx("Crop", 8, {"f32[1,1,3,3]"}, border + Has("scale", "ints: [3, 1]")),
              Yields("f32[1,1,3,1] [1,4,7]"));
}

}  // namespace
}  // namespace frieze::test

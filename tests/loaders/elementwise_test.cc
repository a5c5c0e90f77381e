#include <gtest/gtest.h>

#include <string>

#include "tests/loaders/one_node.h"

namespace frieze::test {
namespace {

Outcome Tf(std::string_view op, const OperandList& inputs, std::string_view attributes = "") {
  return RunTensorFlowNode(Cat("op: '", op, "' ", attributes), inputs);
}

std::string OnnxInt(std::string_view name, int value) {
  return Cat("attribute { name: '", name, "' type: INT i: ", value, " } ");
}
std::string OnnxFloat(std::string_view name, double value) {
  return Cat("attribute { name: '", name, "' type: FLOAT f: ", value, " } ");
}
std::string TfAttribute(std::string_view name, std::string_view value) {
  return Cat("attr { key: '", name, "' value { ", value, " } } ");
}

TEST(OnnxElementwise, BroadcastsAsOldOpsetsDid) {
  const OperandList square_and_pair = {"f32 [[-1,-2],[-3,4]]", "f32 [10,20]"};
  EXPECT_THAT(Onnx("Add", 6, square_and_pair, OnnxInt("broadcast", 1) + OnnxInt("axis", 0)),
              Yields("f32 [[9,8],[17,24]]"));
  EXPECT_THAT(Onnx("Add", 6, square_and_pair, OnnxInt("broadcast", 1)),
              Yields("f32 [[9,18],[7,24]]"));
  const OperandList image_and_slopes = {"f32 [[[-1,-2],[-3,4]]]", "f32 [10,20]"};
  EXPECT_THAT(Onnx("PRelu", 6, image_and_slopes), Yields("f32 [[[-10,-20],[-60,4]]]"));
  EXPECT_THAT(Onnx("PRelu", 7, image_and_slopes), Yields("f32 [[[-10,-40],[-30,4]]]"));
}

TEST(OnnxElementwise, ReadsAttributes) {
  EXPECT_THAT(Onnx("Clip", 6, {"f32 [-9,9]"}, OnnxFloat("max", 2)), Yields("f32 [-9,2]"));
  EXPECT_THAT(Onnx("Mod", 13, {"i32 -7", "i32 2"}), Yields("i32 1"));
  EXPECT_THAT(Onnx("Mod", 13, {"i32 -7", "i32 2"}, OnnxInt("fmod", 1)), Yields("i32 -1"));
  EXPECT_THAT(Onnx("IsInf", 10, {"f32 [inf,-inf,nan]"}, OnnxInt("detect_positive", 0)),
              Yields("bool [0,1,0]"));
  EXPECT_THAT(Onnx("Shrink", 9, {"i32 [-4,1,4]"}, OnnxFloat("lambd", 1.5) + OnnxFloat("bias", 1.5)),
              Yields("i32 [-2,0,2]"));
  EXPECT_THAT(Onnx("ThresholdedRelu", 10, {"f32 [1,2]"}), Yields("f32 [0,2]"));
  // 2 (e^-1 - 1), and 1 / (1 + e^-2).
  EXPECT_THAT(Onnx("Celu", 12, {"f32 [-2,3]"}, OnnxFloat("alpha", 2)), Yields("f32 [-1.264241,3]"));
  EXPECT_THAT(Onnx("Swish", 24, {"f32 1"}, OnnxFloat("alpha", 2)), Yields("f32 0.880797"));
}

TEST(OnnxElementwise, TakesAnyNumberOfInputs) {
  EXPECT_THAT(Onnx("Mean", 13, {"f32 [1,4]", "f32 2", "f32 [3,6]"}), Yields("f32 [2,4]"));
  EXPECT_THAT(Onnx("Max", 13, {"i32 [1,4]"}), Yields("i32 [1,4]"));
  EXPECT_THAT(Onnx("Sum", 13, {}), Fails("has no inputs"));
}

TEST(TensorFlowElementwise, BroadcastsFromTheLeadingAxes) {
  EXPECT_THAT(Tf("BiasAdd", {"f32[1,2,2]", "f32 [10,20]"}, TfAttribute("data_format", "s: 'NCHW'")),
              Yields("f32 [[[10,11],[22,23]]]"));
  EXPECT_THAT(Tf("BiasAdd", {"f32[1,2,2]", "f32 [10,20]"}), Yields("f32 [[[10,21],[12,23]]]"));
  const OperandList choice = {"bool [1,0]", "i32 [[1,2],[3,4]]", "i32 [[5,6],[7,8]]"};
  EXPECT_THAT(Tf("Select", choice), Yields("i32 [[1,2],[7,8]]"));
  EXPECT_THAT(Tf("SelectV2", choice), Yields("i32 [[1,6],[3,8]]"));
}

// The answers are TensorFlow's.
TEST(TensorFlowElementwise, AgreesAtTheEdges) {
  EXPECT_THAT(Tf("DivNoNan", {"f32 [0,1,6]", "f32 [nan,0,2]"}), Yields("f32 [nan,0,3]"));
  EXPECT_THAT(Tf("MulNoNan", {"f32 [0,inf]", "f32 [inf,0]"}), Yields("f32 [nan,0]"));
  EXPECT_THAT(Tf("Xlogy", {"f32 [0,1]", "f32 0"}), Yields("f32 [0,-inf]"));
  EXPECT_THAT(Tf("Mod", {"i32 -7", "i32 2"}), Yields("i32 -1"));
  EXPECT_THAT(Tf("ClipByValue", {"f32 [0,5]", "f32 3", "f32 1"}), Yields("f32 [3,3]"));
  EXPECT_THAT(Tf("ApproximateEqual", {"f32 1", "f32 [1.5,2]"}, TfAttribute("tolerance", "f: 0.5")),
              Yields("bool [1,0]"));
  EXPECT_THAT(Tf("LeftShift", {"i32 1", "i32 [40,-1]"}, TfAttribute("T", "type: DT_INT32")),
              Yields("i32 [-2147483648,1]"));
  EXPECT_THAT(Tf("Cast", {"f32 [1.007,nan]"},
                 TfAttribute("SrcT", "type: DT_FLOAT") + TfAttribute("DstT", "type: DT_BFLOAT16") +
                     TfAttribute("Truncate", "b: true")),
              Yields("bf16 [1,nan]"));
}

}  // namespace
}  // namespace frieze::test

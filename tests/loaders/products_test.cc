// The entries for matrix products and convolutions.

#include <gtest/gtest.h>

#include <string>

#include "tests/loaders/model_text.h"
#include "tests/loaders/one_node.h"

namespace frieze::test {
namespace {

Outcome OnnxNode(const std::string& node, const OperandList& inputs, int opset = 17) {
  return RunOnnxNode(node, opset, inputs);
}

std::string Attribute(std::string_view name, std::string_view type_and_value) {
  return Cat(" attribute { name: '", name, "' type: ", type_and_value, " }");
}

TEST(OnnxGemm, ScalesAndAdds) {
  const std::string gemm = "op_type: 'Gemm'";
  EXPECT_THAT(OnnxNode(gemm + Attribute("transB", "INT i: 1") + Attribute("alpha", "FLOAT f: 2") +
                           Attribute("beta", "FLOAT f: 10"),
                       {"f32 [[1,2]]", "f32 [[1,1],[3,4]]", "f32 [1,2]"}),
              Yields("f32 [[16,42]]"));
  EXPECT_THAT(
      OnnxNode(gemm + Attribute("beta", "FLOAT f: 0"), {"f32 [[2]]", "f32 [[3]]", "f32 nan"}),
      Yields("f32 [[6]]"));
  EXPECT_THAT(OnnxNode(gemm, {"f32 [2]", "f32 [[3]]"}, 13), Fails("rank 2"));
  EXPECT_THAT(OnnxNode(gemm, {"f32 [2]", "f32 [[3]]"}, 29), Yields("f32 [6]"));
}

TEST(OnnxConv, ReadsPadding) {
  const OperandList inputs = {"f32 [[[1,2,3]]]", "f32 [[[1,10]]]"};
  const std::string conv = "op_type: 'Conv'";
  EXPECT_THAT(OnnxNode(conv + Attribute("pads", "INTS ints: [0,1]"), inputs),
              Yields("f32 [[[21,32,3]]]"));
  EXPECT_THAT(OnnxNode(conv + Attribute("auto_pad", "STRING s: 'SAME_LOWER'"), inputs),
              Yields("f32 [[[10,21,32]]]"));
  EXPECT_THAT(OnnxNode(conv + Attribute("pads", "INTS ints: [1]"), inputs), Fails("two pads"));
  EXPECT_THAT(
      OnnxNode("op_type: 'ConvTranspose'" + Attribute("output_shape", "INTS ints: [3]"), inputs),
      Yields("f32 [[[12,23,30]]]"));
}

TEST(TensorFlowMatMul, ReadsTransposes) {
  EXPECT_THAT(RunTensorFlowNode("op: 'MatMul'" + TfAttr("transpose_a", "b: true"),
                                {"f32 [[1,2]]", "f32 [[3]]"}),
              Yields("f32 [[3],[6]]"));
  EXPECT_THAT(
      RunTensorFlowNode("op: 'BatchMatMulV3'" + TfAttr("Ta", "type: 3") + TfAttr("Tb", "type: 3") +
                            TfAttr("Tout", "type: 9") + TfAttr("adj_y", "b: true"),
                        {"i32 [[[65536,1]]]", "i32 [[65536,2]]"}),
      Yields("i64 [[[4294967298]]]"));
}

TEST(TensorFlowConv, ReadsItsListsInTheDataFormat) {
  const std::string attributes = TfAttr("data_format", "s: 'NCHW'") +
                                 TfAttr("strides", "list { i: [1,1,1,2] }") +
                                 TfAttr("padding", "s: 'EXPLICIT'") +
                                 TfAttr("explicit_paddings", "list { i: [0,0,0,0,0,0,1,0] }");
  const char* filter = "f32[1,2,1,1] [1,10]";
  EXPECT_THAT(RunTensorFlowNode("op: 'Conv2D'" + attributes, {"f32 [[[[1,2,3]]]]", filter}),
              Yields("f32 [[[[10,32]]]]"));
  EXPECT_THAT(RunTensorFlowNode("op: 'Conv2DBackpropInput'" + attributes,
                                {"i32 [1,1,1,3]", filter, "f32 [[[[1,2]]]]"}),
              Yields("f32 [[[[10,2,20]]]]"));
  EXPECT_THAT(RunTensorFlowNode("op: 'Conv2D'" + TfAttr("strides", "list { i: [1,1] }"),
                                {"f32[1,1,2,1]", filter}),
              Fails("4 entries in strides"));
}

}  // namespace
}  // namespace frieze::test

#include <string>

#include "tests/loaders/one_node.h"

namespace frieze::test {
namespace {

// `attributes` alternate between a name and the text of its value.
Outcome TfWith(const std::string& op, const std::vector<std::string>& attributes,
               const OperandList& inputs) {
  std::string node = Cat("op: '", op, "'");
  for (size_t i = 0; i < attributes.size(); i += 2) {
    node += Cat(" attr { key: '", attributes[i], "' value { ", attributes[i + 1], " } }");
  }
  return RunTensorFlowNode(node, inputs);
}

// With two bits, [-0.75, 2.25] has steps of 1, and is nudged to [-1, 2].
TEST(FakeQuant, NudgesTheRangeAndRoundsTiesUp) {
  const char *x = "f32 [-5,-0.5,0.4,0.5,9]", *y = "f32 [-1,0,0,1,2]";
  EXPECT_THAT(TfWith("FakeQuantWithMinMaxArgs",
                     {"num_bits", "i: 2", "min", "f: -0.75", "max", "f: 2.25"}, {x}),
              Yields(y));
  EXPECT_THAT(TfWith("FakeQuantWithMinMaxVars", {"num_bits", "i: 2"}, {x, "f32 -0.75", "f32 2.25"}),
              Yields(y));
  EXPECT_THAT(TfWith("FakeQuantWithMinMaxVarsPerChannel", {"num_bits", "i: 2"},
                     {"f32 [[3.1,3.1]]", "f32 [0,0]", "f32 [6,0]"}),
              Yields("f32 [[4,0]]"));
  EXPECT_THAT(TfWith("FakeQuantWithMinMaxArgs", {"num_bits", "i: 99"}, {x}), Fails("2 to 16 bits"));
}

// Three signed bits hold -4 to 3, so a channel that reaches -8 has steps of 2.
TEST(QuantizeAndDequantize, TakesTheRangeOrMeasuresIt) {
  EXPECT_THAT(
      TfWith("QuantizeAndDequantizeV3", {}, {"f32 [-9,0.5,1.5,9]", "f32 -1", "f32 3", "i32 3"}),
      Yields("f32 [-4,0,2,3]"));
  EXPECT_THAT(TfWith("QuantizeAndDequantizeV2",
                     {"num_bits", "i: 3", "axis", "i: 0", "round_mode", "s: 'HALF_UP'"},
                     {"f32 [[0.5,3],[-8,2.9]]", "f32 0", "f32 0"}),
              Yields("f32 [[1,3],[-8,2]]"));
  EXPECT_THAT(TfWith("QuantizeAndDequantizeV3", {}, {"f32 1", "f32 3", "f32 1", "i32 3"}),
              Fails("minimum"));
  EXPECT_THAT(TfWith("QuantizeAndDequantizeV3", {}, {"f32 1", "f32 0", "f32 1", "i32 99"}),
              Fails("num_bits"));
}

TEST(Quantize, HasThreeModes) {
  const auto quantize = [](const std::string& mode, const char* low, const char* high) {
    return TfWith("QuantizeV2", {"T", "type: DT_QINT8", "mode", Cat("s: '", mode, "'")},
                  {"f32 [-999,0.5,2,999]", low, high});
  };
  EXPECT_THAT(quantize("MIN_COMBINED", "f32 -55", "f32 200"), Yields("i8 [-128,-73,-71,127]"));
  EXPECT_THAT(quantize("MIN_FIRST", "f32 -55", "f32 200"), Yields("i8 [-128,-72,-71,127]"));
  EXPECT_THAT(quantize("SCALED", "f32 -1", "f32 127"), Yields("i8 [-128,1,2,127]"));
}

TEST(Dequantize, ScalesEachChannel) {
  EXPECT_THAT(TfWith("Dequantize", {"T", "type: DT_QINT32", "mode", "s: 'SCALED'", "axis", "i: 0"},
                     {"i32 [[1073741824],[-1073741824]]", "f32 [-2,0]", "f32 [1,6]"}),
              Yields("f32 [[1],[-3]]"));
}

}  // namespace
}  // namespace frieze::test

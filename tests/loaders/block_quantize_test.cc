#include <gtest/gtest.h>

#include <map>
#include <string>

#include "tests/loaders/model_text.h"
#include "tests/loaders/onnx_text.h"
#include "tests/support/ops.h"

namespace frieze::test {
namespace {

Outcome TypedContrib(std::string_view op, std::string_view attributes,
                     const OperandList& operands) {
  const std::map<std::string, int> codes = {
      {"f32", 1}, {"u8", 2}, {"i64", 7}, {"f16", 10}, {"i4", 22}};
  std::string ports;
  Names names;
  OperandList fed;
  for (const Operand& operand : operands) {
    names.push_back(operand.text == "-" ? "" : Cat("x", names.size()));
    if (names.back().empty()) continue;
    ports += In(names.back(), codes.at(operand.text.substr(0, operand.text.find_first_of(" ["))));
    fed.push_back(operand);
  }
  const std::string node = Step(op, names, {"y"}, Cat("domain: 'com.microsoft' ", attributes));
  absl::StatusOr<Graph> graph = ImportContent(
      OnnxText(ports + node + Out({"y"})) + " opset_import { domain: 'com.microsoft' version: 1 }");
  return graph.ok() ? Compute(*std::move(graph), fed) : Outcome{graph.status()};
}

// Its columns are 0, 1, 2 and 3, 3, 1.
constexpr const char* kWeights = "u8 [[[36,0,0,0]],[[31,0,0,0]]]";

Outcome NBits(const OperandList& inputs, int block = 16) {
  return TypedContrib(
      "MatMulNBits", Int("K", 3) + Int("N", 2) + Int("bits", 2) + Int("block_size", block), inputs);
}

TEST(OnnxMatMulNBits, TakesEachFormOfZeroPoint) {
  const char *x = "f32 [[1,10,100]]", *scales = "f32 [[2],[1]]";
  EXPECT_THAT(NBits({x, kWeights, scales}), Yields("f32 [[-24,-89]]"));
  EXPECT_THAT(NBits({x, kWeights, scales, "u8 [[1],[0]]"}), Yields("f32 [[198,133]]"));
  EXPECT_THAT(NBits({x, kWeights, scales, "f32 [0.5,3]"}), Yields("f32 [[309,-200]]"));
  EXPECT_THAT(NBits({"f16 [1,10,100]", kWeights, "f16 [2,1]", "f16 [0.5,3]", "-", "f16 [1,2]"}),
              Yields("f16 [310,-198]"));
  EXPECT_THAT(NBits({"f32[0,3]", kWeights, scales}), Yields("f32[0,2]"));
}

TEST(OnnxMatMulNBits, RefusesPartsOfTheWrongSize) {
  EXPECT_THAT(NBits({"f32[1,4]", kWeights, "f32[2]"}), Fails("rows as long as"));
  EXPECT_THAT(NBits({"f32[1,3]", "u8[2,1,3]", "f32[2]"}), Fails("4 bytes of weights for each"));
  EXPECT_THAT(NBits({"f32[1,3]", kWeights, "f32[3]"}), Fails("scales for each of 2 columns"));
  EXPECT_THAT(NBits({"f32[1,3]", kWeights, "f32[2]", "u8[1]"}), Fails("bytes of zero points"));
  EXPECT_THAT(NBits({"f32[1,3]", kWeights, "f32[2]"}, 24), Fails("a multiple of 16, but has 24"));
}

TEST(OnnxGatherBlockQuantized, DequantisesWhatItPicks) {
  const auto gather = [](const OperandList& inputs, int axis = 0) {
    return TypedContrib("GatherBlockQuantized", Int("block_size", 16) + Int("gather_axis", axis),
                        inputs);
  };
  const char *table = "u8 [[33,67],[101,135]]", *scales = "f32 [[1],[2]]";  // Nibbles 1 to 8.
  EXPECT_THAT(gather({table, "i64 [1,-2,2]", scales}),
              Yields("f32 [[-6,-4,-2,0],[-7,-6,-5,-4],[0,0,0,0]]"));
  EXPECT_THAT(gather({table, "i64 1", scales, "u8 [[0],[5]]"}), Yields("f32 [0,2,4,6]"));
  EXPECT_THAT(gather({"i4 [[-8,7],[1,-1]]", "i64 [0]", "f16 [[1],[2]]", "i4 [[0],[-2]]"}, 1),
              Yields("f16 [[-8],[6]]"));
  EXPECT_THAT(gather({table, "i64 0", "f32[2,2]"}), Fails("a scale for each block"));
}

TEST(OnnxMatMulBnb4, LooksUpTheHighNibbleFirst) {
  const auto multiply = [](int type, const char* codes) {
    return TypedContrib("MatMulBnb4",
                        Int("K", 2) + Int("N", 1) + Int("block_size", 16) + Int("quant_type", type),
                        {"f32 [[1,10]]", codes, "f32 [3]"});
  };
  EXPECT_THAT(multiply(0, "u8 [58]"), Yields("f32 [[-17]]"));   // 1 and -2/3.
  EXPECT_THAT(multiply(1, "u8 [240]"), Yields("f32 [[-27]]"));  // 1 and -1.
}

}  // namespace
}  // namespace frieze::test

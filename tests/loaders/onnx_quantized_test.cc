#include <map>

#include "tests/loaders/model_text.h"
#include "tests/loaders/onnx_text.h"
#include "tests/support/ops.h"
#include "tests/support/spelling.h"

namespace frieze::test {
namespace {

// Runs one node. An op whose name starts with a dot is in com.microsoft.
Outcome RunNode(std::string_view op, const OperandList& operands, std::string attributes = "") {
  if (op.starts_with('.')) {
    op.remove_prefix(1);
    attributes += " domain: 'com.microsoft'";
  }
  const std::map<DType, int> codes = {{DType::kFloat32, 1},
                                      {DType::kUInt8, 2},
                                      {DType::kInt8, 3},
                                      {DType::kInt32, 6},
                                      {DType::kBool, 9}};
  std::string graph;
  Names names;
  OperandList inputs;
  for (const Operand& operand : operands) {
    names.push_back(operand.text == "-" ? "" : Cat("x", names.size()));
    if (names.back().empty()) continue;
    graph += In(names.back(), codes.at(*ParseSpelling(operand.text).type.dtype));
    inputs.push_back(operand);
  }
  graph += Step(op, names, {"y"}, attributes) + Out({"y"});
  absl::StatusOr<Graph> imported = ImportContent(OnnxText(graph, 21));
  return imported.ok() ? Compute(*std::move(imported), inputs) : Outcome{imported.status()};
}

TEST(QLinear, ProductsCountTheirBiasInBothScales) {
  // ((3 * 2 + 5) * 2 * 3) / 6 + 1, and ((3 * 4 - 1) * 2 * 6) / 6 + 1.
  EXPECT_THAT(RunNode("QLinearConv", {"u8 [[[13]]]", "f32 2", "u8 10", "i8 [[[2]],[[4]]]",
                                      "f32 [3,6]", "i8 [0,0]", "f32 6", "u8 1", "i32 [5,-1]"}),
              Yields("u8 [[[12],[23]]]"));
  EXPECT_THAT(RunNode(".QGemm",
                      {"u8 [[13]]", "f32 2", "u8 10", "i8 [[2],[4]]", "f32 [3,6]", "i8 [0,0]",
                       "i32 [5,-1]"},
                      Int("transB", 1)),
              Yields("f32 [[66,132]]"));
  EXPECT_THAT(RunNode("QLinearMatMul", {"i8 [[1],[1]]", "f32 [1,2]", "i8 [0,0]", "i8 [[1,1]]",
                                        "f32 [3,100]", "i8 [0,0]", "f32 1", "i8 0"}),
              Yields("i8 [[3,100],[6,127]]"));
}

TEST(QLinear, AFilterMayShareOnlyItsScaleOrOnlyItsZeroPoint) {
  const auto conv = [](const char* scales, const char* zeros) {
    return RunNode("QLinearConv", {"u8 [[[2]]]", "f32 1", "u8 0", "i8 [[[3]],[[5]]]", scales, zeros,
                                   "f32 1", "u8 0"});
  };
  EXPECT_THAT(conv("f32 [1,10]", "i8 1"), Yields("u8 [[[4],[80]]]"));
  EXPECT_THAT(conv("f32 10", "i8 [1,2]"), Yields("u8 [[[40],[60]]]"));
}

TEST(QLinear, AMissingZeroPointIsZeroInTheInputsDType) {
  EXPECT_THAT(RunNode(".QLinearAdd", {"i8 [1,-9]", "f32 2", "-", "i8 3", "f32 4", "i8 1", "f32 2"}),
              Yields("i8 [5,-5]"));
  EXPECT_THAT(RunNode(".QLinearSigmoid", {"u8 [0,99]", "f32 1", "-", "f32 0.01"}),
              Yields("u8 [50,100]"));
}

TEST(QLinear, PoolsAndJoins) {
  EXPECT_THAT(
      RunNode(".QLinearGlobalAveragePool",
              {"u8 [[[1,10],[3,30]]]", "f32 1", "u8 0", "f32 2", "u8 0"}, Int("channels_last", 1)),
      Yields("u8 [[[1,10]]]"));
  EXPECT_THAT(RunNode(".NhwcMaxPool", {"u8 [[[1,30],[3,10],[2,20]]]"}, List("kernel_shape", 2)),
              Yields("u8 [[[3,30],[3,20]]]"));
  EXPECT_THAT(RunNode(".QLinearConcat",
                      {"f32 2", "u8 5", "u8 [4]", "f32 1", "u8 0", "u8 [4]", "f32 4", "u8 5"},
                      Int("axis", 0)),
              Yields("u8 [7,3]"));
}

TEST(DynamicQuantization, ScalesTheSums) {
  EXPECT_THAT(RunNode(".MatMulIntegerToFloat", {"u8 [[3,4]]", "i8 [[1,2],[3,4]]", "f32 2",
                                                "f32 [1,10]", "u8 2", "-", "f32 [0.5,1]"}),
              Yields("f32 [[14.5,201]]"));
  EXPECT_THAT(
      RunNode(".MatMulIntegerToFloat", {"u8 [1,2]", "i8 [[1,2],[3,4]]", "f32 2", "f32 [[1,10]]"}),
      Yields("f32 [14,200]"));
  // The range is 510, so 3 is rounded to 4.
  EXPECT_THAT(
      RunNode(".DynamicQuantizeMatMul", {"f32 [[510,3]]", "u8 [[8],[9]]", "f32 0.5", "u8 7"}),
      Yields("f32 [[259]]"));
}

TEST(DynamicQuantization, EmbeddingsAreBytes) {
  // The sums are [8,0] + [0,3] and [0,2] + [0,6]. The norm's scale is [2,4], and its bias [5,10].
  EXPECT_THAT(RunNode(".QEmbedLayerNormalization",
                      {"i32 [[1,0]]", "-", "u8 [[1,2],[5,1]]", "u8 [[2,3],[2,4]]", "-", "u8 [4,8]",
                       "u8 [4,5]", "-", "f32 2", "f32 3", "-", "f32 0.5", "f32 5", "u8 1", "u8 2",
                       "-", "u8 0", "u8 3"}),
              Yields("f32 [[[7,6],[3,14]]]"));
}

TEST(DynamicQuantization, AnLstmHasItsGatesLast) {
  // The gates i, o and f are sigmoid(0), and the candidate is tanh(1).
  EXPECT_THAT(RunNode(".DynamicQuantizeLSTM",
                      {"f32 [[[1]]]", "i8 [[[1,1,1,3]]]", "i8 [[[0,0,0,0]]]", "-", "-", "-", "-",
                       "-", "f32 [0.5]", "i8 [1]", "f32 [1]", "i8 [0]"},
                      Int("hidden_size", 1)),
              Yields("f32 [[[[0.181700]]]]"));
}

}  // namespace
}  // namespace frieze::test

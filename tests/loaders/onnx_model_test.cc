#include <string>

#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "tests/loaders/model_text.h"

namespace frieze {
namespace {

using namespace std::string_view_literals;
using testing::HasSubstr;

std::string ImportOnnx(std::string_view graph, const Cut& cut = {}) {
  return Outline(ImportContent(OnnxText(graph), cut));
}

std::string Initializer(std::string_view fields) {
  return ImportOnnx(Cat("initializer { name: 'w' ", fields, " } output { name: 'w' }"));
}

// Ops with names such as "F" are ones that Frieze lacks, so these tests need none of its own.
constexpr std::string_view kGraph = R"(
    node { op_type: 'G' domain: 'com.x' input: ['y', '', 'w'] output: 'z' }
    node { op_type: 'F' input: 'x' output: 'y' }
    initializer { name: 'w' data_type: 7 dims: 2 int64_data: [3, 4] }
    input { name: 'x' type { tensor_type { elem_type: 1 shape {
      dim { dim_param: 'N' } dim { dim_value: 3 } dim { dim_value: -1 } dim { dim_param: '?' } } } } }
    input { name: 'w' type { tensor_type { elem_type: 7 shape { dim { dim_value: 2 } } } } }
    value_info { name: 'y' type { sequence_type { elem_type { tensor_type { elem_type: 6 } } } } }
    output { name: 'z' })";

TEST(OnnxModel, SortsPrunesAndCuts) {
  EXPECT_EQ(ImportOnnx(kGraph),
            "x: float32[N,3,?,?]; y = ?F (domain ai.onnx, opset 17)(x); w = int64[2] 3 4; "
            "z = ?G (domain com.x, opset 1)(y, _, w); -> z");
  EXPECT_EQ(ImportOnnx(kGraph, {.inputs = {"y", "w"}}),
            "w: int64; y: sequence of int32; z = ?G (domain com.x, opset 1)(y, _, w); -> z");
  EXPECT_EQ(ImportOnnx(kGraph, {.outputs = {"x", "x"}}), "x: float32[N,3,?,?]; -> x x");
}

TEST(OnnxModel, FeedsOneOutputOfALackingNodeWithNoInputs) {
  EXPECT_EQ(
      ImportOnnx("node { op_type: 'Constant' output: ['y', 'a', 'b', 'c', 'd', 'e', 'f', 'g', 'h']"
                 " attribute { name: 'new' i: 1 } } output { name: 'y' }",
                 {.inputs = {"y"}}),
      "y: ?; -> y");
}

TEST(OnnxModel, AnUnnamedNodeTakesItsOutputsName) {
  EXPECT_EQ(Cat(*OrThrow(ImportContent(OnnxText(kGraph))).nodes()[0].origin), "y (F)");
}

TEST(OnnxModel, GivesItsMetadata) {
  const auto model =
      OrThrow(OpenContent(OnnxText(kGraph) + "metadata_props {key: 'k' value: 'v'}"));
  EXPECT_EQ(model->format(), "onnx");
  EXPECT_THAT(model->metadata(),
              testing::IsSupersetOf({testing::Pair("opset", "17"), testing::Pair("k", "v")}));
}

TEST(OnnxModel, DecodesEveryEncodingOfATensor) {
  const std::pair<const char*, const char*> cases[] = {
      {"data_type: 1 dims: 2 float_data: [1, 2]", "float32[2] 1 2;"},
      {"data_type: 1 dims: [0, 2]", "float32[0, 2];"},
      {"data_type: 11 double_data: 0.5", "float64[] 0.5;"},
      {"data_type: 3 dims: 2 int32_data: [-1, 2]", "int8[2] -1 2;"},
      {"data_type: 9 dims: 2 int32_data: [0, 1]", "bool[2] 0 1;"},
      {"data_type: 10 int32_data: 0xC000", "float16[] -2;"},
      {"data_type: 12 dims: 2 uint64_data: [1, 2]", "uint32[2] 1 2;"},
      {"data_type: 15 double_data: [1, 2]", "complex128[] 1 2;"},
      {"data_type: 8 dims: 2 string_data: ['a', '']", R"(string[2] "a" "";)"},
      {R"(data_type: 5 dims: 2 raw_data: '\1\0\0\1')", "int16[2] 1 256;"},
      {"data_type: 1 dims: 3 float_data: 1", "w (Initializer): float32[3] needs 12 bytes"},
      {"data_type: 8 dims: 2 string_data: 'a'", "string[2] has 1 element"},
      {"data_type: 1 dims: [4000000000, 4000000000]", "more elements than any memory holds"},
      {"data_type: 17 dims: 2 int32_data: [0x38, 0xFE]", "float8_e4m3fn[2] 1 -448;"},
      {R"(data_type: 22 dims: 3 raw_data: '\xF1\x08')", "int4[3] 1 -1 -8;"},
      {"data_type: 21 dims: 3 int32_data: [0xF1, 0x08]", "uint4[3] 1 15 8;"},
      {"data_type: 26 dims: 5 int32_data: [0xE4, 1]", "int2[5] 0 1 -2 -1 1;"},
      {R"(data_type: 27 dims: 3 raw_data: '\xC8\x0F\x01')", "float6_e2m3fn[3] 1 -7.5 2;"},
      {"data_type: 27 dims: 3 int32_data: [0x08, 0x3F, 0x10]", "float6_e2m3fn[3] 1 -7.5 2;"},
      {"data_type: 22 dims: 3 raw_data: 'a'", "int4[3] needs 2 bytes of data, but has 1"},
      {"data_type: 99 raw_data: 'a'", "?Initializer (dtype 99)"},
  };
  for (const auto& [fields, expected] : cases)
    EXPECT_THAT(Initializer(fields), HasSubstr(expected));
}

TEST(OnnxModel, ReadsEveryFormOfConstant) {
  const std::pair<const char*, const char*> cases[] = {
      {"name: 'value' t { data_type: 6 int32_data: 5 }", "int32[] 5;"},
      {"name: 'value_int' type: INT", "int64[] 0;"},
      {"name: 'value_ints' ints: [1, 2]", "int64[2] 1 2;"},
      {"name: 'value_ints' type: INTS", "int64[0];"},
      {"name: 'value_float' f: 0.5", "float32[] 0.5;"},
      {"name: 'value_floats' floats: [1]", "float32[1] 1;"},
      {"name: 'value_string' s: 'a'", R"(string[] "a";)"},
      {"name: 'value_strings' strings: ['a']", R"(string[1] "a";)"},
      {"name: 'value_int' f: 1", "must be int, but is float"},
      {"name: 'sparse_value' type: SPARSE_TENSOR sparse_tensor { dims: [2, 2]"
       " values { data_type: 1 dims: 2 float_data: [5, 6] }"
       " indices { data_type: 7 dims: [2, 2] int64_data: [0, 1, 1, 0] } }",
       "float32[2, 2] 0 5 6 0;"},
      {"name: 'sparse_value' type: SPARSE_TENSOR sparse_tensor { dims: [2, 2]"
       " values { data_type: 1 dims: 1 float_data: 5 }"
       " indices { data_type: 7 dims: 1 int64_data: 4 } }",
       "sparse index 4 is out of range"},
  };
  for (const auto& [attribute, expected] : cases) {
    EXPECT_THAT(ImportOnnx(Cat("node { op_type: 'Constant' output: 'c' attribute { ", attribute,
                               " } } output { name: 'c' }")),
                HasSubstr(expected));
  }
}

TEST(OnnxModel, ReadsExternalDataOnlyFromItsOwnFolder) {
  const auto path = WriteScratchFile("data/w.bin", "\0\1\2\3"sv);
  const auto external = [](std::string_view location, std::string_view offset) {
    return Initializer(Cat("data_type: 2 dims: 2 data_location: EXTERNAL",
                           " external_data { key: 'location' value: '", location, "' }",
                           " external_data { key: 'offset' value: '", offset, "' }"));
  };
  EXPECT_THAT(external("data/w.bin", "2"), HasSubstr("uint8[2] 2 3;"));
  EXPECT_THAT(external("data/w.bin", "3"), HasSubstr("w.bin, which is too short"));
  EXPECT_THAT(external("data/w.bin", "-1"), HasSubstr(R"(has the offset "-1")"));
  EXPECT_THAT(external("gone.bin", "0"), HasSubstr("gone.bin does not exist"));
  EXPECT_THAT(external("data/../data/w.bin", "0"), HasSubstr("within the model's folder"));
  EXPECT_THAT(external(path.string(), "0"), HasSubstr("within the model's folder"));
}

TEST(OnnxModel, RefusesFaultyGraphs) {
  const std::pair<const char*, const char*> cases[] = {
      {"node { op_type: 'F' input: 'y' output: 'y' }", "cycle"},
      {"node { op_type: 'F' input: 'gone' output: 'y' }", R"(reads "gone")"},
      {"node { op_type: 'F' output: 'x' }", R"(has the output "y")"},
      {"input { name: 'y' } node { op_type: 'F' output: 'y' }", R"(two tensors are named "y")"},
  };
  for (const auto& [graph, expected] : cases) {
    EXPECT_THAT(ImportOnnx(Cat(graph, " output { name: 'y' }")),
                AllOf(HasSubstr("invalid model"), HasSubstr(expected)));
  }
}

TEST(OnnxModel, NamesWhatItLacks) {
  EXPECT_EQ(
      ImportOnnx("input { name: 'x' type { tensor_type { elem_type: 99 } } } output {name: 'x'}"),
      "x = ?Input (dtype 99)(); -> x");
}

}  // namespace
}  // namespace frieze

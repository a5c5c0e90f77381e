#include "loaders/model_file.h"

#include <string>

#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "tests/loaders/model_text.h"

namespace frieze {
namespace {

using namespace std::string_literals;
using testing::HasSubstr;

// The wire format by hand, so that the field numbers here check those in the schemas.
std::string Varint(uint64_t value) {
  if (value < 128) return {static_cast<char>(value)};
  return static_cast<char>(value | 128) + Varint(value >> 7);
}
std::string Field(int number, uint64_t value) { return Varint(number << 3) + Varint(value); }
std::string Field(int number, const std::string& bytes) {
  return Varint(number << 3 | 2) + Varint(bytes.size()) + bytes;
}

constexpr int kSize = 1000;

std::string Ones(int count) {
  std::string bytes;
  for (int i = 0; i < count; ++i) bytes += "\0\0\x80\x3F"s;
  return bytes;
}

// Both are a node "c" that makes a constant float32[kSize], whose elements are in `payload`.
std::string BinaryOnnx(const std::string& payload, const std::string& rest_of_attribute = "") {
  const std::string tensor = Field(1, kSize) + Field(2, 1) + payload;
  const std::string attribute = Field(1, "value") + Field(5, tensor) + rest_of_attribute;
  const std::string node = Field(2, "c") + Field(4, "Constant") + Field(5, attribute);
  return Field(1, 8) + Field(7, Field(1, node)) + Field(8, Field(2, 17));
}
std::string BinaryConst(const std::string& payload) {
  const std::string tensor = Field(1, 1) + Field(2, Field(2, Field(1, kSize))) + payload;
  return Field(1, "c") + Field(2, "Const") +
         Field(5, Field(1, "value") + Field(2, Field(8, tensor)));
}
std::string BinaryGraphDef(const std::string& payload) { return Field(1, BinaryConst(payload)); }

Weight WeightIn(const std::string& content, const std::string& name = "c") {
  const Graph graph = OrThrow(ImportContent(content, {.outputs = {name}}));
  return *graph.weight(graph.outputs()[0].edge);
}

void ExpectOnes(const Weight& weight) {
  const Tensor tensor = OrThrow(weight.Load());
  EXPECT_EQ(std::string_view(static_cast<const char*>(tensor.data()), tensor.byte_size()),
            Ones(kSize));
}

std::string Opening(std::string_view content) { return Outcome(OpenContent(content).status()); }

TEST(ModelFile, LeavesLargeWeightsInTheFile) {
  for (const std::string& content :
       {BinaryOnnx(Field(9, Ones(kSize))), BinaryOnnx(Field(4, Ones(kSize))),
        BinaryGraphDef(Field(4, Ones(kSize))), BinaryGraphDef(Field(5, Ones(kSize))),
        BinaryGraphDef(Field(5, Ones(kSize / 2)))}) {
    const Weight weight = WeightIn(content);
    EXPECT_EQ(weight.resident(), nullptr);
    remove(ScratchPath("model"));
    ExpectOnes(weight);
  }
}

TEST(ModelFile, JoinsAPayloadThatComesInPieces) {
  for (const int first : {1, kSize / 2, kSize - 1}) {
    ExpectOnes(WeightIn(BinaryOnnx(Field(4, Ones(first)) + Field(4, Ones(kSize - first)))));
  }
}

TEST(ModelFile, MergesAMessageThatComesInPieces) {
  for (const int first : {1, kSize / 2, kSize - 1}) {
    const std::string rest = Field(5, Field(4, Ones(kSize - first)));
    ExpectOnes(WeightIn(BinaryOnnx(Field(4, Ones(first)), rest)));
  }
}

TEST(ModelFile, TakesTheLastOfAFieldThatRepeats) {
  const std::string zeros = Field(9, std::string(4 * kSize, '\0')), ones = Field(9, Ones(kSize));
  ExpectOnes(WeightIn(BinaryOnnx(zeros + ones)));
  ExpectOnes(WeightIn(BinaryOnnx(zeros, Field(5, ones))));
  ExpectOnes(WeightIn(BinaryOnnx(ones) + Field(1, 9)));
}

TEST(ModelFile, PassesOverAGroup) {
  const std::string group = Varint(99 << 3 | 3) + Field(1, 1) + Varint(99 << 3 | 4);
  ExpectOnes(WeightIn(BinaryOnnx(group + Field(9, Ones(kSize)))));
}

TEST(ModelFile, ParsesOnlyTheFunctionsThatAreCalled) {
  const auto function = [](const std::string& name, const std::string& node) {
    return Field(1, Field(1, Field(1, name) + Field(3, Field(1, "r"))) + Field(3, node) +
                        Field(4, Field(1, "r") + Field(2, "c:r:0")));
  };
  const auto call = [](const std::string& callee) {
    return Field(1, "c") + Field(2, "PartitionedCall") +
           Field(5, Field(1, "f") + Field(2, Field(10, Field(1, callee))));
  };
  const std::string library = Field(2, function("inner", BinaryConst(Field(4, Ones(kSize)))) +
                                           function("damaged", "\x0a\x7f") +
                                           function("middle", Field(1, "c") + Field(2, "inner")) +
                                           function("outer", call("middle")));

  const Weight weight = WeightIn(Field(1, call("outer")) + library, "c/c/c/c");
  EXPECT_EQ(weight.resident(), nullptr);
  ExpectOnes(weight);
  EXPECT_THAT(Opening(Field(1, call("damaged")) + library),
              HasSubstr(R"(function "damaged" does not parse)"));
}

TEST(ModelFile, RefusesToReadAFileThatHasChanged) {
  const Weight weight = WeightIn(BinaryOnnx(Field(9, Ones(kSize))));
  resize_file(ScratchPath("model"), 100);
  EXPECT_THAT(Outcome(weight.Load().status()), HasSubstr("has changed since it was opened"));
}

TEST(ModelFile, SaysThatAFileIsCutShort) {
  for (const std::string& whole :
       {BinaryOnnx(Field(9, Ones(kSize))), BinaryGraphDef(Field(4, Ones(kSize)))}) {
    for (const size_t size : {size_t{20}, whole.size() / 2, whole.size() - 1}) {
      EXPECT_THAT(Opening(whole.substr(0, size)), HasSubstr("cut short")) << size;
    }
  }
  EXPECT_THAT(Opening("node {\n name: 'x'\n op"), HasSubstr("cut short"));
}

TEST(ModelFile, SurvivesAnyChangedByteInSilence) {
  testing::internal::CaptureStderr();
  for (const std::string& whole :
       {BinaryOnnx(Field(9, Ones(kSize))), BinaryGraphDef(Field(4, Ones(kSize))),
        "node { name: 'c' op: 'Const' device: '' attr { key: 'value' value { i: 1 } } }"s}) {
    for (size_t i = 0; i < 64; ++i) {
      for (const char byte : {'\0', '\x7F', '\xFF'}) {
        std::string content = whole;
        content[i] = byte;
        EXPECT_THAT(Outline(ImportContent(content, {.outputs = {"c"}})),
                    testing::Not(HasSubstr("internal")));
      }
    }
  }
  EXPECT_EQ(testing::internal::GetCapturedStderr(), "");
}

TEST(ModelFile, ReadsTextAsEditorsLeaveIt) {
  EXPECT_EQ(Opening("\xEF\xBB\xBF# A comment.\r\nnode {\r\n name: 'x' op: 'F' device: '/cpu:0'\r\n"
                    " experimental_type { type_id: TFT_PRODUCT args { } }\r\n}\r\n"),
            "ok");
  EXPECT_THAT(Opening("node {\n name: 5\n}\n"), HasSubstr("is faulty at line 2"));
}

TEST(ModelFile, SaysWhatElseAFileIs) {
  const std::pair<std::string, const char*> cases[] = {
      {"", "is empty"},
      {"version https://git-lfs.github.com/spec/v1\n", "Git LFS pointer"},
      {"\n<!DOCTYPE html>", "HTML page"},
      {"Not Found", "plain text"},
      {"PK\3\4 archive/data.pkl", "torch.onnx.export"},
      {"PK\3\4 metadata.json{\"keras_version\"", "Keras archive"},
      {"PK\3\4", "zip archive"},
      {"\x89HDF\r\n", "HDF5"},
      {"\x1C\0\0\0TFL3"s, "TensorFlow Lite"},
      {"\x1F\x8B\x08", "gzip"},
      {"\x93NUMPY\1", "NumPy array"},
      {"model_checkpoint_path: 'x'", "checkpoint"},
      {"\0\0\x57\xFB\x80\x8B\x24\x75\x47\xDB"s, "checkpoint"},
      {Field(1, "a") + Field(2, "b") + Field(3, "c"), "MetaGraph"},
      {Field(1, 3) + Field(2, 1), "ONNX tensor"},
      {Field(1, 1) + Field(2, Field(1, Field(4, "a"))) + Field(2, Field(1, Field(4, "b"))),
       "is a SavedModel that has no graph tagged"},
      {"\0\0\0\0"s, "no format that Frieze knows"},
  };
  for (const auto& [content, expected] : cases) EXPECT_THAT(Opening(content), HasSubstr(expected));
}

TEST(ModelFile, SaysWhatIsWrongWithAPath) {
  const auto opening = [](std::string_view name) {
    return Outcome(OpenModel(ScratchPath(name)).status());
  };
  WriteScratchFile("saved/saved_model.pb", "");
  EXPECT_THAT(opening("absent"), HasSubstr("absent does not exist"));
  EXPECT_THAT(opening("."), HasSubstr("is a folder"));
  EXPECT_THAT(opening("saved"), HasSubstr("saved_model.pb is empty"));
}

TEST(ModelFile, ListsItsOps) {
  EXPECT_THAT(SupportedOps("onnx"), testing::Contains("Constant"));
  EXPECT_THAT(SupportedOps("tensorflow"), testing::Contains("Placeholder"));
}

}  // namespace
}  // namespace frieze

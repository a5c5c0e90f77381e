#include <map>
#include <string>
#include <vector>

#include "api/tooling.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "loaders/content.h"
#include "loaders/tensorflow/checkpoint.h"
#include "loaders/tensorflow/checksum.h"
#include "tests/loaders/model_text.h"
#include "tests/support/ops.h"

namespace frieze::tensorflow {
namespace {

using namespace std::string_literals;
using test::Fails;
using test::Yields;
using testing::HasSubstr;

// ---- Checkpoints, written by hand.

std::string Varint(uint64_t value) {
  if (value < 128) return {static_cast<char>(value)};
  return static_cast<char>(value | 128) + Varint(value >> 7);
}
std::string Field(int number, uint64_t value) { return Varint(number << 3) + Varint(value); }
std::string Field(int number, const std::string& bytes) {
  return Varint(number << 3 | 2) + Varint(bytes.size()) + bytes;
}
template <class T>
std::string Raw(const std::vector<T>& values) {
  return {reinterpret_cast<const char*>(values.data()), values.size() * sizeof(T)};
}
std::string Sum(const std::string& bytes) { return Raw<uint32_t>({Masked(Crc32c(bytes))}); }

// Appends a block and returns its handle. If `compress`, it is one Snappy literal, of under 256
// bytes.
std::string AddBlock(std::string& table, const std::map<std::string, std::string>& rows,
                     bool compress) {
  std::string block;
  for (const auto& [key, value] : rows) {
    block += Cat(Varint(0), Varint(key.size()), Varint(value.size()), key, value);
  }
  block += Raw<uint32_t>({0, 1});
  if (compress) block = Varint(block.size()) + "\xF0" + static_cast<char>(block.size() - 1) + block;
  std::string handle = Varint(table.size()) + Varint(block.size());
  block += static_cast<char>(compress);
  table += block + Sum(block);
  return handle;
}

struct Stored {
  std::string key;
  int dtype;
  int size;
  std::string bytes;
  std::string summed = bytes;
};

Stored Floats(const std::string& key, const std::vector<float>& values) {
  return {key, 1, static_cast<int>(values.size()), Raw(values)};
}

// Each vector gets a shard of its own. Returns the index.
std::string WriteCheckpoint(const std::string& prefix, const std::vector<Stored>& tensors,
                            bool compress = false) {
  std::map<std::string, std::string> rows = {{"", Field(1, tensors.size())}};
  for (size_t i = 0; i < tensors.size(); ++i) {
    const Stored& t = tensors[i];
    WriteScratchFile(Cat(prefix, ".data-0000", i, "-of-0000", tensors.size()), "x" + t.bytes);
    rows[t.key] = Field(1, t.dtype) + Field(2, Field(2, Field(1, t.size))) + Field(3, i) +
                  Field(4, 1) + Field(5, t.bytes.size()) + Varint(6 << 3 | 5) + Sum(t.summed);
  }
  std::string table;
  const std::string data = AddBlock(table, rows, compress);
  std::string footer = Varint(0) + Varint(0) + AddBlock(table, {{"~", data}}, false);
  footer.resize(40);
  table += Cat(footer, kIndexMagic);
  WriteScratchFile(prefix + ".index", table);
  return table;
}

std::string Read(const std::string& prefix, const SavedTensor& tensor) {
  const auto read = [&]() -> absl::StatusOr<Tensor> {
    FRIEZE_ASSIGN(const Checkpoint checkpoint,
                  Checkpoint::Open(Directory(ScratchPath("")), prefix));
    FRIEZE_ASSIGN(const Weight weight, checkpoint.Find(tensor));
    return weight.Load();
  };
  const absl::StatusOr<Tensor> result = read();
  return result.ok() ? Spell(*result) : Outcome(result.status());
}

TEST(Checksum, IsCrc32cAtEveryLength) {
  EXPECT_EQ(Crc32c("123456789"), 0xE3069283);
  std::string bytes;
  uint32_t remainder = ~0U;
  for (int i = 0; i < 200; ++i) {
    EXPECT_EQ(Crc32c(bytes), ~remainder) << i;
    bytes += static_cast<char>(i * 37);
    remainder ^= static_cast<uint8_t>(bytes.back());
    for (int bit = 0; bit < 8; ++bit) remainder = remainder >> 1 ^ (remainder & 1 ? 0x82F63B78 : 0);
  }
}

TEST(Checkpoint, ReadsShardsStringsAndParts) {
  const std::string lengths = Raw<uint32_t>({2, 1}), rest = Sum(lengths) + "abc";
  for (const bool compress : {false, true}) {
    WriteCheckpoint("c/all",
                    {Floats("w", {1, 2}),
                     Floats("\0w\0\1\1\1\xC0\x64\x81"s, {3}),
                     {"s", 7, 2, "\2\1" + rest, lengths + rest}},
                    compress);
    EXPECT_EQ(Read("c/all", {"w"}), "float32[2] 1 2");
    EXPECT_EQ(Read("c/all", {"w", "101 100,1"}), "float32[1] 3");
    EXPECT_EQ(Read("c/all", {"w", "2 0,2"}), "float32[2] 1 2");
    EXPECT_EQ(Read("c/all", {"w", "2 -"}), "float32[2] 1 2");
    EXPECT_THAT(Read("c/all", {"s"}), testing::MatchesRegex("string.2. .?ab.? .?c.?"));
    EXPECT_THAT(Read("c/all", {"w", "101 0,7"}), HasSubstr("partitioned variable"));
    EXPECT_THAT(Read("c/all", {"absent"}), HasSubstr("has no tensor \"absent\""));
  }
}

TEST(Checkpoint, NoticesDamage) {
  const std::string index = WriteCheckpoint("c/hurt", {Floats("w", std::vector<float>(300))});
  WriteScratchFile("c/hurt.data-00000-of-00001", std::string(1201, 'x'));
  const Weight lazy =
      OrThrow(OrThrow(Checkpoint::Open(Directory(ScratchPath("c")), "hurt")).Find({"w"}));
  EXPECT_THAT(Outcome(lazy.Load().status()), HasSubstr("\"w\" fails its checksum"));
  WriteScratchFile("c/hurt.data-00000-of-00001", "x");
  EXPECT_THAT(Read("c/hurt", {"w"}), HasSubstr("too short"));
  remove(ScratchPath("c/hurt.data-00000-of-00001"));
  EXPECT_THAT(Read("c/hurt", {"w"}), HasSubstr("does not exist"));
  for (size_t i = 0; i < index.size() - 48; ++i) {
    WriteScratchFile("c/hurt.index", std::string(index).replace(i, 1, 1, index[i] ^ 0x55));
    EXPECT_THAT(Read("c/hurt", {"w"}), HasSubstr("is damaged")) << i;
  }
}

TEST(Checkpoint, RefusesAnIndexThatUnpacksWithoutEnd) {
  const auto open = [](int repeats) {
    std::string table;
    const std::string block = AddBlock(table, {{"", ""}, {"w", std::string(100'000, 'x')}}, false);
    std::map<std::string, std::string> blocks;
    for (int i = 0; i < repeats; ++i) blocks[Cat(i)] = block;
    std::string footer = Varint(0) + Varint(0) + AddBlock(table, blocks, false);
    footer.resize(40);
    WriteScratchFile("c/endless.index", Cat(table, footer, kIndexMagic));
    return Outcome(Checkpoint::Open(Directory(ScratchPath("c")), "endless").status());
  };
  EXPECT_EQ(open(1), "ok");
  EXPECT_THAT(open(1000), HasSubstr("is damaged"));
}

TEST(Checkpoint, IsNoModel) {
  WriteCheckpoint("training/last", {Floats("w", {1})});
  for (const char* name : {"", "last", "last.index", "last.data-00000-of-00001"}) {
    EXPECT_THAT(Outcome(OpenModel(ScratchPath("training") / name).status()),
                HasSubstr("a TensorFlow checkpoint"));
  }
}

// ---- Models.

std::string Node(const std::string& name, const std::string& op,
                 const std::vector<std::string>& inputs = {}, const std::string& attributes = "") {
  std::string text = Cat("node { name: '", name, "' op: '", op, "' ", attributes);
  for (const std::string& input : inputs) text += Cat(" input: '", input, "'");
  return text + " } ";
}
std::string Const(const std::string& name, const std::string& tensor) {
  return Node(name, "Const", {}, TfAttr("value", "tensor { " + tensor + " }"));
}
std::string Key(const std::string& side, const std::string& key, const std::string& tensor) {
  return Cat(side, " { key: '", key, "' value { name: '", tensor, "' } } ");
}
std::string SignatureText(const std::string& key, const std::string& output) {
  return Cat("signature_def { key: '", key, "' value { ", Key("inputs", "in", "x:0"),
             Key("outputs", "out", output), "} } ");
}

// Besides `nodes`, it has the input x, and the variable v, which holds [1, 2].
std::filesystem::path WriteModel(const std::string& nodes, const std::string& signatures) {
  const std::string type = TfAttr("dtype", "type: DT_FLOAT");
  const std::string graph =
      Node("x", "Placeholder", {}, type) + Node("v", "VarHandleOp", {}, type) +
      Const("key", "dtype: DT_STRING string_val: 'saved/v'") + Const("all", "dtype: DT_STRING") +
      Node("load", "RestoreV2", {"all", "key", "all"}) +
      Node("restore", "AssignVariableOp", {"v", "load"}) + nodes;
  WriteCheckpoint("exported/variables/variables", {Floats("saved/v", {1, 2})});
  return WriteScratchFile("exported/saved_model.pbtxt",
                          Cat("meta_graphs { meta_info_def { tags: 'train' } } ",
                              "meta_graphs { meta_info_def { tags: 'serve' } graph_def { ", graph,
                              "} saver_def { restore_op_name: 'restore' } ", signatures, "}"))
      .parent_path();
}

test::Outcome RunModel(const std::filesystem::path& path, const Cut& cut,
                       const test::OperandList& inputs) {
  absl::StatusOr<Graph> graph = OrThrow(OpenModel(path))->Import(cut);
  return graph.ok() ? test::Compute(*std::move(graph), inputs) : test::Outcome{graph.status()};
}

std::string Product() {
  return Node("read", "ReadVariableOp", {"v"}) + Node("y", "Mul", {"x", "read"});
}

TEST(SavedModel, RunsItsSignatures) {
  const auto path = WriteModel(Product() + Node("z", "Neg", {"x"}),
                               SignatureText("serving_default", "y:0") + SignatureText("b", "z:0"));
  EXPECT_THAT(RunModel(path, {}, {"f32 [3,4]"}), Yields("f32 [3,8]"));
  EXPECT_THAT(RunModel(path / "saved_model.pbtxt", {}, {"f32 [3,4]"}), Yields("f32 [3,8]"));
  EXPECT_THAT(RunModel(path, {.signature = "b"}, {"f32 [3,4]"}), Yields("f32 [-3,-4]"));
  EXPECT_THAT(RunModel(path, {.outputs = {"read:0"}}, {}), Yields("f32 [1,2]"));
  EXPECT_THAT(RunModel(path, {.signature = "c"}, {}), Fails("among \"b\", \"serving_default\""));
  EXPECT_THAT(RunModel(path, {.outputs = {"nothing"}}, {}), Fails("outputs are out"));

  const std::shared_ptr<const ModelFile> file = OrThrow(OpenModel(path));
  EXPECT_EQ(file->Canonical("x:0"), "in");
  EXPECT_EQ(file->signatures().size(), 2);
  EXPECT_THAT(Outline(file->Import({})), testing::MatchesRegex("in: .*"));
}

TEST(SavedModel, NeedsVariablesOnlyIfItReadsThem) {
  const auto path = WriteModel(Product(), SignatureText("only", "y:0"));
  WriteCheckpoint("exported/variables/variables", {{"saved/v", 3, 1, Raw<int32_t>({1})}});
  EXPECT_THAT(RunModel(path, {}, {}), Fails("was saved as int32[1]"));
  remove_all(path / "variables");
  EXPECT_THAT(RunModel(path, {}, {}), Fails("variables.index does not exist"));
  EXPECT_THAT(RunModel(path, {.inputs = {"v"}}, {"f32 2", "f32 3"}), Yields("f32 6"));
}

TEST(SavedModel, MakesAnAssignedVariableAnInputAndAnOutput) {
  const auto path = WriteModel(Node("before", "ReadVariableOp", {"v"}) +
                                   Node("after", "ReadVariableOp", {"v", "^add"}) +
                                   Node("add", "AssignAddVariableOp", {"v", "x", "^before"}) +
                                   Node("y", "Mul", {"before", "after"}),
                               SignatureText("only", "y:0"));
  EXPECT_THAT(RunModel(path, {.outputs = {"out"}}, {"f32 2", "f32 3"}), Yields("f32 15"));
  EXPECT_THAT(RunModel(path, {.outputs = {"v/next"}}, {"f32 2", "f32 3"}), Yields("f32 5"));
  EXPECT_THAT(RunModel(path, {.outputs = {"v/saved"}}, {}), Yields("f32 [1,2]"));
  EXPECT_EQ(OrThrow(OrThrow(OpenModel(path))->Import({})).outputs().back().name, "v/next");
}

TEST(SavedModel, RefusesAWriteThatItCannotFollow) {
  const auto path = WriteModel(
      Node("step", "ResourceScatterMul", {"v", "x", "x"}) + Node("y", "Neg", {"x", "^step"}),
      SignatureText("only", "y:0"));
  EXPECT_THAT(Outline(OrThrow(OpenModel(path))->Import({})), HasSubstr("?ResourceScatterMul"));
}

// y is the line of "cat" in the asset `words`, counted from 10.
std::filesystem::path WriteTableModel() {
  const std::string nodes =
      Node("path", "Placeholder") + Const("word", "dtype: DT_STRING string_val: 'cat'") +
      Const("none", "dtype: DT_INT64") +
      Node("table", "HashTableV2", {},
           TfAttr("key_dtype", "type: DT_STRING") + TfAttr("value_dtype", "type: DT_INT64")) +
      Node("init", "InitializeTableFromTextFileV2", {"table", "path"},
           TfAttr("key_index", "i: -2") + TfAttr("value_index", "i: -1") +
               TfAttr("offset", "i: 10")) +
      Node("y", "LookupTableFindV2", {"table", "word", "none"});
  remove_all(ScratchPath("exported/assets"));
  return WriteModel(nodes,
                    SignatureText("only", "y:0") +
                        "asset_file_def { tensor_info { name: 'path:0' } filename: 'words' }");
}

TEST(SavedModel, FillsATableFromAnAsset) {
  const auto path = WriteTableModel();
  EXPECT_THAT(RunModel(path, {}, {}), Fails("words does not exist"));
  WriteScratchFile("exported/assets/words", "the\r\ncat\r\n");
  EXPECT_THAT(RunModel(path, {}, {}), Yields("i64 11"));
  WriteScratchFile("exported/assets/words", "the\n\ncat\n");
  EXPECT_THAT(RunModel(path, {}, {}), Fails("line 2 of"));
}

std::string Answer(const Model& model) {
  const Outputs outputs = Session(model).Run({{"in", Tensor::Copy<float>({3, 4}, {2})}});
  return Spell(outputs["out"].tensor());
}

TEST(SavedModel, TravelsWithItsVariables) {
  const auto path = WriteModel(Product() + Node("z", "Neg", {"x"}),
                               SignatureText("serving_default", "y:0") + SignatureText("b", "z:0"));
  const auto files = tooling::SourceFiles(Model::Load(path).Select({.signature = "b"}));
  EXPECT_EQ(Answer(Model::FromBytes(files[0].bytes, path)), "float32[2] 3 8");
  remove_all(path);
  EXPECT_EQ(Answer(tooling::FromSourceFiles(files)), "float32[2] 3 8");
  EXPECT_THROW(Answer(Model::FromBytes(files[0].bytes)), Error);
}

TEST(SavedModel, TravelsWithItsAssets) {
  const auto path = WriteTableModel();
  WriteScratchFile("exported/assets/words", "the\ncat\n");
  const auto files = tooling::SourceFiles(Model::Load(path));
  remove_all(path);
  EXPECT_EQ(Answer(tooling::FromSourceFiles(files)), "int64[] 11");
}

// As TensorFlow's TextFileInitializer gives them for a `value_index_offset` of 10.
TEST(Table, AddsItsOffsetOnlyToFieldsOfInt32) {
  WriteScratchFile("numbers", "cat\t5\n");
  const auto find = [](const std::string& dtype) {
    const std::string nodes =
        Const("path", "dtype: DT_STRING string_val: 'numbers'") +
        Const("word", "dtype: DT_STRING string_val: 'cat'") + Const("none", "dtype: " + dtype) +
        Node("table", "HashTableV2", {},
             TfAttr("key_dtype", "type: DT_STRING") + TfAttr("value_dtype", "type: " + dtype)) +
        Node("init", "InitializeTableFromTextFileV2", {"table", "path"},
             TfAttr("key_index", "i: 0") + TfAttr("value_index", "i: 1") +
                 TfAttr("offset", "i: 10")) +
        Node("y", "LookupTableFindV2", {"table", "word", "none"});
    return RunModel(WriteScratchFile("frozen", nodes), {.outputs = {"y"}}, {});
  };
  EXPECT_THAT(find("DT_INT32"), Yields("i32 15"));
  EXPECT_THAT(find("DT_INT64"), Yields("i64 5"));
}

TEST(Table, WorksInAFrozenGraph) {
  const auto model = [](const std::string& keys) {
    const std::string three = "tensor_shape { dim { size: 3 } } ";
    return WriteScratchFile(
        "frozen", Node("x", "Placeholder", {}, TfAttr("dtype", "type: DT_INT64")) +
                      Const("keys", three + "dtype: DT_INT64 int64_val: " + keys) +
                      Const("values", three + "dtype: DT_FLOAT float_val: [1, 2, 2]") +
                      Const("none", "dtype: DT_FLOAT float_val: 9") + Node("table", "HashTableV2") +
                      Node("init", "LookupTableImportV2", {"table", "keys", "values"}) +
                      Node("y", "LookupTableFindV2", {"table", "x", "none"}) +
                      Node("size", "LookupTableSizeV2", {"table"}));
  };
  EXPECT_THAT(RunModel(model("[7, -3, -3]"), {.outputs = {"y"}}, {"i64 [[-3,0],[7,8]]"}),
              Yields("f32 [[2,9],[1,9]]"));
  EXPECT_THAT(RunModel(model("[7, -3, -3]"), {.outputs = {"size"}}, {}), Yields("i64 2"));
  EXPECT_THAT(RunModel(model("[7, 7, 3]"), {.outputs = {"size"}}, {}), Fails("two values"));
}

}  // namespace
}  // namespace frieze::tensorflow

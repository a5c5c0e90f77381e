// Where a model's bytes come from, and how long they are kept.

#include <gmock/gmock.h>

#include <numeric>

#include "api/model_state.h"
#include "api/tooling.h"
#include "frieze/frieze.h"
#include "loaders/directory.h"
#include "tests/api/failure.h"
#include "tests/loaders/onnx_text.h"

namespace frieze::test {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::StartsWith;

constexpr int kRows = 1000;  // Enough that the weights stay in the file.

// 0, 1, 2 and so on, as floats.
std::string Ramp() {
  std::vector<float> values(kRows);
  std::iota(values.begin(), values.end(), 0);
  return {reinterpret_cast<const char*>(values.data()), kRows * sizeof(float)};
}

std::string Field(int number, const std::string& bytes) {
  std::string head = {static_cast<char>(number << 3 | 2)};
  size_t size = bytes.size();
  for (; size >= 128; size >>= 7) head += static_cast<char>(size | 128);
  return head + static_cast<char>(size) + bytes;
}

// A binary ONNX file for y = x + w, where w is the ramp.
std::string Binary() {
  const std::string node = Field(1, "x") + Field(1, "w") + Field(2, "y") + Field(4, "Add");
  const std::string ramp = "\x08\xE8\x07\x10\x01" + Field(8, "w") + Field(9, Ramp());
  const std::string x = Field(1, "x") + Field(2, Field(1, "\x08\x01"));
  const std::string graph =
      Field(1, node) + Field(5, ramp) + Field(11, x) + Field(12, Field(1, "y"));
  return "\x08\x08" + Field(7, graph) + Field(8, "\x10\x11");
}

std::string External(std::string_view name, std::string_view location) {
  return Cat("initializer { name: '", name, "' data_type: 1 dims: ", kRows,
             " data_location: EXTERNAL external_data { key: 'location' value: '", location,
             "' } }");
}

// y = x + w. So is z, but with the weights of another file, and inside a branch.
std::string WithExternalData(std::string_view location = "data/w") {
  WriteScratchFile("external/data/w", Ramp());
  WriteScratchFile("external/v", Ramp());
  const std::string branches =
      Inner("then_branch", {}, External("v", "v") + Step("Add", {"x", "v"}, {"sum"}), {"sum"}) +
      Inner("else_branch", {}, Step("Identity", {"x"}, {"same"}), {"same"});
  return OnnxText(In("x", 1) + External("w", location) + Step("Add", {"x", "w"}, {"y"}) +
                  Step("Cast", {"x"}, {"c"}, Int("to", 9)) + Step("If", {"c"}, {"z"}, branches) +
                  Out({"y", "z"}));
}

// The last element of the last output, for x = 1. It is kRows if all is well.
float Last(const Session& session) {
  const Outputs outputs = session.Run({{"x", Tensor::Copy<float>({1}, {1})}});
  return outputs.at(outputs.size() - 1).values<float>().back();
}
float Last(const Model& model) { return Last(Session(model)); }

TEST(FromBytes, LoadsWhatAFileWould) {
  EXPECT_EQ(Last(Model::FromBytes(Binary())), kRows);
  EXPECT_EQ(Last(Model::FromBytes(R"(
    node { name: "x" op: "Placeholder" attr { key: "dtype" value { type: DT_FLOAT } } }
    node { name: "y" op: "Neg" input: "x" })")),
            -1);
}

TEST(FromBytes, RefusesWhatIsNoModel) {
  const std::string whole = Binary();
  for (const std::string& bytes : {std::string(), std::string("hello"), whole.substr(0, 2000)}) {
    EXPECT_THAT(Failure([&] { Model::FromBytes(bytes); }), StartsWith("invalid model: the buffer"));
  }
}

TEST(FromBytes, FindsExternalDataOnlyInTheBaseFolder) {
  const auto refusal = [](const std::string& bytes, const std::filesystem::path& folder) {
    return Failure([&] { Last(Model::FromBytes(bytes, folder)); });
  };
  EXPECT_EQ(Last(Model::FromBytes(WithExternalData(), ScratchPath("external"))), kRows);
  EXPECT_THAT(refusal(WithExternalData(), {}), HasSubstr("no base folder"));
  EXPECT_THAT(refusal(WithExternalData(), ScratchPath("absent")), HasSubstr("does not exist"));
  for (const std::string& location :
       {std::string("../external/v"), ScratchPath("external/v").string()}) {
    EXPECT_THAT(refusal(WithExternalData(location), ScratchPath("external")),
                HasSubstr("within the model's folder"));
  }
}

TEST(SourceFiles, CarryAllExternalDataWhateverIsSelected) {
  const Model model =
      Model::Load(WriteScratchFile("external/m.onnx", WithExternalData("./data/w")));
  const std::vector<tooling::SourceFile> files =
      tooling::SourceFiles(model.Select({.outputs = {"c"}}));
  remove_all(ScratchPath("external"));
  ASSERT_EQ(files.size(), 3);
  EXPECT_EQ(Cat(files[0].path, " ", files[1].path, " ", files[2].path), "m.onnx data/w v");

  const Model copy = tooling::FromSourceFiles(files);
  EXPECT_EQ(Last(copy), kRows);
  EXPECT_EQ(Last(tooling::FromSourceFiles(tooling::SourceFiles(copy))), kRows);
  EXPECT_THAT(Failure([&] {
                Last(tooling::FromSourceFiles({files[0], files[1]}));
              }),
              AllOf(StartsWith("invalid model"), HasSubstr("\"v\"")));
  EXPECT_THAT(Failure([] { tooling::FromSourceFiles({}); }), StartsWith("invalid input"));
}

TEST(SourceFiles, NoticeAFileThatHasChanged) {
  const Model model = Model::Load(WriteScratchFile("external/m.onnx", WithExternalData()));
  EXPECT_EQ(Last(model), kRows);
  WriteScratchFile("external/v", Ramp() + "more");
  EXPECT_THAT(Failure([&] { tooling::SourceFiles(model); }), HasSubstr("changed"));
}

// A File owns the descriptor, or the bytes.
TEST(Session, KeepsNoneOfTheModelsFiles) {
  const std::function<Model()> sources[] = {
      [] { return Model::FromBytes(Binary()); },
      [] { return Model::Load(WriteScratchFile("binary.onnx", Binary())); },
      [] { return Model::FromBytes(WithExternalData(), ScratchPath("external")); }};
  for (const auto& load : sources) {
    for (const bool optimize : {false, true}) {
      std::optional<Model> model = load();
      const Session session(*model, {.optimize = optimize});
      std::vector<std::weak_ptr<const File>> files = {
          ModelAccess::state(*model).recipe().file->file()};
      for (const auto& [path, file] : files[0].lock()->directory().files()) files.push_back(file);
      model.reset();
      for (const auto& file : files) EXPECT_TRUE(file.expired());
      EXPECT_EQ(Last(session), kRows);
    }
  }
}

TEST(Session, ExplainsAConflictWithAWeightThatItHasDropped) {
  const Session session(Model::FromBytes(Binary()).WithShapes({{"x", {"n"}}}));
  EXPECT_THAT(
      Failure([&] {
        session.Run({{"x", Tensor(DType::kFloat32, {3})}});
      }),
      AllOf(StartsWith("invalid input"), HasSubstr("the model requires n"), HasSubstr("1000")));
}

}  // namespace
}  // namespace frieze::test

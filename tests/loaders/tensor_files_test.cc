#include "loaders/tensor_files.h"

#include <fstream>
#include <iterator>
#include <string>

#include "absl/strings/escaping.h"
#include "core/tensors.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "tests/loaders/model_text.h"

namespace frieze {
namespace {

using namespace std::string_literals;
using testing::HasSubstr;

std::string Npy(std::string_view descr, std::string_view shape, const std::string& data,
                std::string_view fortran = "False") {
  const std::string dict =
      Cat("{'descr': ", descr, ", 'fortran_order': ", fortran, ", 'shape': ", shape, ", }\n");
  return "\x93NUMPY\1\0"s + static_cast<char>(dict.size()) + '\0' + dict + data;
}

std::string Reading(std::string_view content) {
  const absl::StatusOr<Tensor> tensor = ReadTensor(WriteScratchFile("tensor", content));
  return tensor.ok() ? Spell(*tensor) : Outcome(tensor.status());
}

std::string Contents(const std::filesystem::path& path) {
  std::ifstream in(path, std::ios::binary);
  return {std::istreambuf_iterator<char>(in), {}};
}

TEST(TensorFiles, ReadsNpy) {
  EXPECT_EQ(Reading(Npy("'<i2'", "(2,)", "\1\0\0\1"s)), "int16[2] 1 256");
  EXPECT_EQ(Reading(Npy("'>i2'", "(2L,)", "\1\0\0\1"s)), "int16[2] 256 1");
  EXPECT_EQ(Reading(Npy("'>c8'", "()", "\x3F\x80\0\0\xC0\0\0\0"s)), "complex64[] 1 -2");
  EXPECT_EQ(Reading(Npy("'<f2'", "()", "\0\x3C"s)), "float16[] 1");
  EXPECT_EQ(Reading(Npy("'<V2'", "()", "\x80\x3F")), "bfloat16[] 1");
  EXPECT_EQ(Reading(Npy("'|b1'", "(2,)", "\0\7"s)), "bool[2] 0 1");
  EXPECT_EQ(Reading(Npy("'<f8'", "(3, 0)", "")), "float64[3, 0]");
  EXPECT_EQ(Reading(Npy("'|u1'", "(2, 3)", "\1\4\2\5\3\6", "True")), "uint8[2, 3] 1 2 3 4 5 6");
  EXPECT_EQ(Reading(Npy("'|S2'", "(2,)", "a\0bc"s)), R"(string[2] "a" "bc")");
  EXPECT_EQ(Reading(Npy("'>U2'", "()", "\0\0\0\xE9\0\0\0\0"s)), R"(string[] "é")");
  EXPECT_EQ(Reading(Npy("[('qint8', '|i1')]", "()", "\xFF")), "int8[] -1");
  for (const char version : {2, 3}) {
    std::string content = Npy("'|u1'", "()", "\7").insert(10, 2, '\0');
    content[6] = version;
    EXPECT_EQ(Reading(content), "uint8[] 7");
  }
}

TEST(TensorFiles, ReadsAnOnnxTensor) {
  EXPECT_EQ(Reading("\x08\2\x10\2\x4A\2\5\6"), "uint8[2] 5 6");
  EXPECT_EQ(Reading("\x10\2\x4A\1\5"), "uint8[] 5");
  EXPECT_EQ(Reading("\x0A\1\2\x10\2\x4A\2\5\6"), "uint8[2] 5 6");  // With its dims packed.
}

TEST(TensorFiles, RefusesWhatItCannotRead) {
  EXPECT_THAT(Reading(Npy("'|O'", "(1,)", "pickle")), HasSubstr("Python objects"));
  EXPECT_THAT(Reading(Npy("[('a', '<f4')]", "()", "1234")), HasSubstr("structured"));
  EXPECT_THAT(
      Reading(std::string("\x93NUMPY\1\0\x2a\0{shape: () fortran_order: True descr: [('q", 52)),
      HasSubstr("structured"));
  EXPECT_THAT(Reading(Npy("'<M8[s]'", "()", "12345678")), HasSubstr("<M8[s]"));
  EXPECT_THAT(Reading(Npy("'<f4'", "(1000000000000,)", "1234")), HasSubstr("cut short"));
  EXPECT_THAT(Reading(Npy("'<f4'", "(-1,)", "")), HasSubstr("negative size"));
  EXPECT_THAT(Reading(Npy("'<f4'", "(a,)", "")), HasSubstr("damaged"));
  EXPECT_THAT(Reading(Npy("'<f4'", "()", "").substr(0, 30)), HasSubstr("cut short"));
  EXPECT_THAT(Reading("1 2 3"), HasSubstr("is plain text"));
}

// What numpy.savez_compressed writes for x=numpy.arange(3, dtype="u1").
TEST(TensorFiles, ReadsACompressedArchive) {
  EXPECT_EQ(Reading(absl::HexStringToBytes(
                "504b03042d00000008000000210048ea66ecffffffffffffffff05001400782e6e70790100100083"
                "0000000000000047000000000000009bec17ea1b10c9c850c650ad9e925a9c5ca46ea5a05e536aa8"
                "aea3a09e965f54529498179f5f94920a12774bcc294e058a17672416a402f91ac63a9a3a0ab50a14"
                "002e06462600504b01022d032d00000008000000210048ea66ec4700000083000000050000000000"
                "000000000000800100000000782e6e7079504b05060000000001000100330000007e0000000000")),
            "uint8[3] 0 1 2");
}

TEST(TensorFiles, WritesNpyAsNumPyDoes) {
  const auto written = [](const Tensor& tensor) {
    OrThrow(WriteNpy(ScratchPath("out.npy"), tensor));
    return Contents(ScratchPath("out.npy"));
  };
  const std::string dict = "{'descr': '<i2', 'fortran_order': False, 'shape': (2,), }";
  EXPECT_EQ(written(Tensor::Copy<int16_t>({1, 256}, {2})),
            "\x93NUMPY\1\0\x76\0"s + dict + std::string(117 - dict.size(), ' ') + "\n\1\0\0\1"s);
  EXPECT_THAT(written(ScalarTensor("né"s)), HasSubstr("'<U2'"));
  EXPECT_THAT(written(ScalarTensor("n\xE9"s)), HasSubstr("'|S2'"));
  EXPECT_EQ(Reading(written(ScalarTensor(BFloat16{0x3F80}))), "float32[] 1");
}

TEST(TensorFiles, AnArchiveGivesBackWhatWentIn) {
  const NamedTensors tensors = {{"scope/x:0", Tensor::Copy<float>({1, 2}, {1, 2})},
                                {"größe", VectorTensor<std::string>({"", "a\U0001F600"})},
                                {"empty", Tensor(DType::kInt64, {0, 3})},
                                {"no strings", Tensor(DType::kString, {0})},
                                {"flag", ScalarTensor(true)}};
  for (size_t count = 0; count <= tensors.size(); ++count) {
    OrThrow(WriteNpz(ScratchPath("out.npz"), {tensors.begin(), tensors.begin() + count}));
    const NamedTensors read = OrThrow(ReadNpz(ScratchPath("out.npz")));
    ASSERT_EQ(read.size(), count);
    for (size_t i = 0; i < count; ++i) {
      EXPECT_EQ(read[i].first, tensors[i].first);
      EXPECT_EQ(Spell(read[i].second), Spell(tensors[i].second));
    }
  }
}

TEST(TensorFiles, NoticesADamagedArchive) {
  OrThrow(WriteNpz(ScratchPath("out.npz"), {{"x", Tensor::Copy<uint8_t>({'Q', 'Q'}, {2})}}));
  std::string content = Contents(ScratchPath("out.npz"));
  EXPECT_THAT(Reading(content.substr(0, 100)), HasSubstr("cut short"));
  content[content.find("\nQQ") + 1] = 'R';
  EXPECT_THAT(Reading(content), HasSubstr("is damaged"));
}

TEST(TensorFiles, WritesThroughALinkButNotOverAFolder) {
  const auto target = WriteScratchFile("folder/target", "old");
  create_symlink(target, ScratchPath("link"));
  OrThrow(WriteNpz(ScratchPath("link"), {{"x", ScalarTensor(1)}}));
  EXPECT_EQ(Spell(OrThrow(ReadTensor(target))), "int32[] 1");
  EXPECT_THAT(Outcome(WriteNpy(ScratchPath("folder"), Tensor())), HasSubstr("not a regular file"));
  EXPECT_THAT(Outcome(WriteNpz(ScratchPath("absent/x"), {{"x", Tensor()}})),
              HasSubstr("cannot write"));
}

}  // namespace
}  // namespace frieze

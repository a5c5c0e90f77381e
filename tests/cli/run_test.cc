#include <cmath>
#include <string>

#include "api/tooling.h"
#include "tests/cli/program.h"

namespace frieze::cli {
namespace {

using testing::AllOf;

class Running : public Program {
 protected:
  // Feeds `value` to an input of any shape, and prints it.
  Outcome Echo(const std::string& dtype, const std::string& value) const {
    Write("echo", Placeholder("x", dtype, "?"));
    return Frieze("run echo -o x -i 'x=" + value + "'");
  }

  // Compares y = [[-4, -6]] with `expected`.
  Outcome Compare(const Tensor& expected, const std::string& flags = "") const {
    tooling::WriteNpz(Path("want.npz"), {{"y", expected}});
    return Frieze(sum_ + "--expect want.npz " + flags);
  }

  static Tensor Row(float a, float b) { return Tensor::Copy<float>({a, b}, {1, 2}); }

  const std::string sum_ = "run sum.pbtxt -i 'a=[[1,2]]' -i 'b=[[3,4]]' ";
};

TEST_F(Running, PrintsEachOutput) {
  for (const std::string flags :
       {"", "--no-optimize", "--threads 1", "--timeout 1h", "--memory-limit 1M"}) {
    EXPECT_EQ(Frieze(sum_ + flags).out, "y  float32[1, 2]\n  [[-4, -6]]\n") << flags;
  }
  EXPECT_EQ(Frieze(sum_ + "-o sum:0 -o a").out,
            "sum:0  float32[1, 2]\n  [[4, 6]]\na  float32[1, 2]\n  [[1, 2]]\n");
}

TEST_F(Running, ConvertsALiteralToTheInputsDType) {
  const struct {
    const char *dtype, *literal, *printed;
  } cases[] = {
      {"FLOAT", "3", "float32[]\n  3\n"},
      {"FLOAT", "[0.1, -inf, nan, 1e30]", "[0.1, -inf, nan, 1e+30]"},
      {"FLOAT", "[[1,-20],[3,4]]", "  [[  1, -20],\n   [  3,   4]]\n"},
      {"FLOAT", "[[[1]],[[2]]]", "  [[[1]],\n   [[2]]]\n"},
      {"FLOAT", "[[],[]]", "float32[2, 0]\n  []"},
      {"HALF", "[0.5, 65504]", "float16[2]\n  [0.5, 65504]"},
      {"DOUBLE", "1e300", "1e+300"},
      {"INT8", "[-128, 127, 3.0]", "[-128, 127, 3]"},
      {"INT64", "-9223372036854775807", "-9223372036854775807"},
      {"UINT64", "18446744073709551615", "18446744073709551615"},
      {"BOOL", "[True, false, 1]", "[true, false, true]"},
      {"COMPLEX64", "2", "2+0j"},
      {"STRING", "two words=7", "string[]\n  \"two words=7\""},
      {"STRING", R"(["a,b", "say \"hi\""])", R"(["a,b", "say \"hi\""])"},
  };
  for (const auto& [dtype, literal, printed] : cases) {
    EXPECT_THAT(Echo(dtype, literal), Prints(printed)) << literal;
  }
}

TEST_F(Running, RefusesALiteralThatTheDTypeCannotHold) {
  const struct {
    const char *dtype, *literal;
  } cases[] = {{"INT8", "128"},   {"UINT8", "-1"},   {"INT32", "1.5"},
               {"INT32", "nan"},  {"BOOL", "2"},     {"FLOAT", "1e39"},
               {"HALF", "70000"}, {"FLOAT", "true"}, {"INT64", "9223372036854775808"}};
  for (const auto& [dtype, literal] : cases) {
    EXPECT_THAT(Echo(dtype, literal), AllOf(Exits(1, "input \"x\""), Exits(1, literal)));
  }
}

TEST_F(Running, ReadsPrintsAndSavesNarrowDTypes) {
  const auto echo = [&](const std::string& onnx_type, const std::string& flags) {
    Write("echo",
          "ir_version: 8 opset_import { version: 21 } graph { output { name: 'x' } "
          "input { name: 'x' type { tensor_type { elem_type: " +
              onnx_type + " } } } }");
    return Frieze("run echo " + flags);
  };
  EXPECT_THAT(echo("22", "-i 'x=[-8,7]'"), Prints("int4[2]\n  [-8, 7]"));
  EXPECT_THAT(echo("22", "-i x=8"), Exits(1, "int4 cannot hold"));
  EXPECT_THAT(echo("17", "-i 'x=[0.3,nan]'"), Prints("float8_e4m3fn[2]\n  [0.3125, nan]"));
  EXPECT_THAT(echo("17", "-i x=1000"), Exits(1, "float8_e4m3fn cannot hold"));
  EXPECT_THAT(echo("17", "-i x=2 --save two.npz"), Prints("saved"));
  EXPECT_THAT(echo("17", "-i x=2 --expect two.npz"), Prints("matches"));
  EXPECT_THAT(echo("17", "-i x=3 --expect two.npz"), Exits(1, "is 3, expected 2"));
}

TEST_F(Running, RefusesTextThatIsNoLiteral) {
  for (const char* text : {"[", "[1", "[1,,2]", "[1 2]", "[1]]", "[[1],[2,3]]", "[1,[2]]", "[\""}) {
    EXPECT_THAT(Echo("FLOAT", text), Exits(2, "cannot read the literal")) << text;
  }
  EXPECT_THAT(Echo("FLOAT", std::string(50'000, '[')), Exits(2, "nested too deeply"));
}

TEST_F(Running, ReadsInputsFromFiles) {
  tooling::WriteNpy(Path("a.npy"), Row(10, 20));
  tooling::WriteNpz(Path("in.npz"), {{"a:0", Row(1, 2)}, {"b", Row(3, 4)}});
  EXPECT_THAT(Frieze("run sum.pbtxt --inputs in.npz"), Prints("[[-4, -6]]"));
  EXPECT_THAT(Frieze("run sum.pbtxt --inputs in.npz -i a=a.npy"), Prints("[[-13, -24]]"));
  Write("bytes", std::string("a\0\xff", 3));
  EXPECT_THAT(Echo("STRING", "@bytes"), Prints(R"("a\x00\xff")"));

  EXPECT_THAT(Echo("FLOAT", "absent.npy"), Exits(2, "absent.npy"));
  EXPECT_THAT(Echo("FLOAT", "sum.pbtxt"), Exits(2, "sum.pbtxt"));
  EXPECT_THAT(Echo("STRING", "@absent"), Exits(2, "absent"));
  EXPECT_THAT(Echo("STRING", "@."), Exits(2, "is a folder"));
  EXPECT_THAT(Frieze("run sum.pbtxt --inputs bytes"), Exits(2, "bytes"));
  EXPECT_THAT(Echo("INT32", "a.npy"), AllOf(Exits(1, "float32"), Exits(1, "int32")));
}

TEST_F(Running, CutsTheGraphAtAFeedAndIgnoresOneNotNeeded) {
  EXPECT_THAT(Frieze("run sum.pbtxt -i 'sum=[[5,6]]'"), Prints("[[-5, -6]]"));
  EXPECT_THAT(Frieze(sum_ + "-i 'sum=[[5,6]]'"), Prints("[[-5, -6]]"));
  EXPECT_THAT(Frieze("run foreign.pbtxt -o n -i '[1,2]'"), Prints("[-1, -2]"));
}

TEST_F(Running, ExitsWithTheStatusOfEachFailure) {
  EXPECT_THAT(Frieze("run sum.pbtxt"), Exits(1, "--random"));
  EXPECT_THAT(Frieze("run sum.pbtxt -i 'a=[[1,2]]'"), Exits(1, "\"b\""));
  EXPECT_THAT(Frieze(sum_ + "-i 'a=[1,2,3]'"), Exits(1, "[3]"));
  EXPECT_THAT(Frieze("run clash.pbtxt -i 'a=[1,2]' -i 'b=[1,2,3]'"), Exits(1, "sum"));
  EXPECT_THAT(Frieze("run clash.pbtxt --random"), Exits(1, "sum"));
  EXPECT_THAT(Frieze(sum_ + "-i nope=1"), Exits(2, "nope"));
  EXPECT_THAT(Frieze("run sum.pbtxt -i 1"), Exits(2, "NAME="));
  EXPECT_THAT(Frieze("run foreign.pbtxt --random"), Exits(3, "Frobnicate"));
  EXPECT_THAT(Frieze(sum_ + "--timeout 0s"), Exits(3, "deadline"));
  EXPECT_THAT(Frieze(sum_ + "--memory-limit 1"), Exits(3, "the memory limit is 1 byte"));
  EXPECT_THAT(Frieze("run sum.pbtxt --random --shape a=100000000000000,2"), Exits(3, "error"));
}

TEST_F(Running, MakesUpTheSameInputsEachTimeAndSummarisesManyValues) {
  const std::string call = "run sum.pbtxt --random --shape a=500,2 -i 'b=[[0,0]]'";
  EXPECT_THAT(Frieze(call), AllOf(Prints("float32[500, 2]"), Prints("min -0.9"), Prints("mean")));
  EXPECT_EQ(Frieze(call).out, Frieze(call).out);
}

TEST_F(Running, SavesOneOutputAsAPlainArray) {
  EXPECT_THAT(Frieze(sum_ + "-o y -o y --save y.npy"), Prints("saved to y.npy"));
  EXPECT_TRUE(Read("y.npy").starts_with("\x93NUMPY"));
  const Tensor saved = tooling::ReadTensor(Path("y.npy"));
  EXPECT_EQ(saved.values<float>()[1], -6);
  EXPECT_THAT(Frieze(sum_ + "-o y -o sum --save y.npy"), Exits(2, "holds one array"));
}

TEST_F(Running, SavesTheOutputsAsTheyWereNamed) {
  EXPECT_THAT(Frieze(sum_ + "-o y:0 -o sum --save out.npz"), Prints("saved to out.npz"));
  const Outputs saved(tooling::ReadNpz(Path("out.npz")));
  EXPECT_EQ(saved["y:0"].values<float>()[1], -6);
  EXPECT_EQ(saved["sum"].values<float>()[1], 6);

  const std::string before = Read("out.npz");
  EXPECT_EQ(Frieze("run foreign.pbtxt --random --save out.npz").status, 3);
  EXPECT_EQ(Read("out.npz"), before);
  EXPECT_THAT(Frieze(sum_ + "--save absent/out.npz"), Exits(2, "absent/out.npz"));
}

TEST_F(Running, ComparesWithExpectedTensors) {
  EXPECT_THAT(Compare(Row(-4, -6.0001)), Prints("matches"));
  EXPECT_THAT(Compare(Row(-4, -6.5)), Exits(1, "at [0, 1], is -6, expected -6.5"));
  EXPECT_THAT(Compare(Row(-4, -6.5), "--atol 0.6"), Prints("matches"));
  EXPECT_THAT(Compare(Row(-4, -6.5), "--rtol 0.1"), Prints("matches"));
  EXPECT_THAT(Compare(Row(NAN, -INFINITY), "--rtol 1"), Exits(1, "2 of 2 elements"));
  EXPECT_THAT(Compare(Row(NAN, -INFINITY), "-i 'a=[[nan,inf]]'"), Prints("matches"));
  EXPECT_THAT(Compare(Tensor::Copy<float>({-4, -6}, {2})), Exits(1, "expected float32[2]"));
  EXPECT_THAT(Compare(Tensor::Copy<double>({-4, -6}, {1, 2})), Exits(1, "expected float64"));

  tooling::WriteNpz(Path("none.npz"), {});
  EXPECT_THAT(Frieze(sum_ + "--expect none.npz"), Exits(2, "no tensors"));
}

TEST_F(Running, TheExampleReadsDigits) {
  EXPECT_THAT(Frieze("run examples/digits.onnx -i examples/strip.npy"),
              Prints("[3, 1, 4, 1, 5, 9, 2, 6, 5, 3]"));
  // Windows of 5 columns at every sixth.
  EXPECT_THAT(Frieze("check examples/digits.onnx --set W=23"), Prints("int64[4]"));
}

TEST_F(Running, TheExampleMovesAGliderOneCellDownAndRight) {
  EXPECT_THAT(Frieze("run examples/life.pbtxt -i examples/glider.npy"),
              Prints("[[0, 0, 0, 0, 0, 0],\n"
                     "   [0, 0, 0, 1, 0, 0],\n"
                     "   [0, 1, 0, 1, 0, 0],\n"
                     "   [0, 0, 1, 1, 0, 0],\n"
                     "   [0, 0, 0, 0, 0, 0]]"));
}

TEST_F(Running, BenchReportsTimesAndAProfile) {
  EXPECT_THAT(
      Frieze("bench sum.pbtxt --random --runs 3 --profile"),
      AllOf(Prints("over 3 runs"), Prints("peak memory"), Prints("share  GFLOP/s  nodes  op")));
  EXPECT_THAT(Frieze("bench foreign.pbtxt --random"), Exits(3, "Frobnicate"));
}

}  // namespace
}  // namespace frieze::cli

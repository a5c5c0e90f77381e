// The command line itself, and the verbs that run nothing.

#include <unistd.h>

#include <string>

#include "tests/cli/program.h"

namespace frieze::cli {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

using Call = Program;
using Check = Program;
using Inspect = Program;

TEST_F(Call, ExplainsItself) {
  EXPECT_THAT(Frieze("--version"), Prints("frieze 0."));
  EXPECT_THAT(Frieze("--help"), AllOf(Prints("inspect"), Prints("Exit status")));
  EXPECT_THAT(Frieze("run --help"), Prints("--expect"));
  EXPECT_THAT(Frieze("ops"), AllOf(Prints("onnx"), Prints("ReduceMax"), Prints("AddV2")));
}

TEST_F(Call, ExitsWith2IfItIsWrong) {
  const struct {
    const char* arguments;
    const char* message;
  } cases[] = {
      {"", "a verb is needed"},
      {"frob", "frob"},
      {"run", "MODEL"},
      {"run sum.pbtxt --frob", "--frob"},
      {"run sum.pbtxt --all", "--all"},
      {"run sum.pbtxt --threads -1", "--threads"},
      {"run sum.pbtxt --threads 99999999999", "--threads"},
      {"run sum.pbtxt --timeout 5", "200ms"},
      {"run sum.pbtxt --memory-limit much", "512M"},
      {"run sum.pbtxt --rtol 1", "--expect"},
      {"run sum.pbtxt --expect x.npz --atol nan", "--atol"},
      {"run sum.pbtxt --save ''", "--save"},
      {"bench sum.pbtxt --runs 0", "--runs"},
      {"check sum.pbtxt --set N", "H=224"},
      {"check sum.pbtxt --set a_0=-1", "H=224"},
      {"check sum.pbtxt --set nope=1", "nope"},
      {"check sum.pbtxt --shape 1,2", "NAME="},
      {"check sum.pbtxt --shape a=1,,2", "1,,2"},
      {"check sum.pbtxt --shape a=-2,2", "-2"},
      {"check sum.pbtxt --shape a=99999999999999999999,2", "99999999999999999999"},
      {"check sum.pbtxt --shape nope=1", "nope"},
      {"check sum.pbtxt -o nope", "nope"},
      {"check sum.pbtxt --signature nope", "signature"},
  };
  for (const auto& [arguments, message] : cases) {
    EXPECT_THAT(Frieze(arguments), Exits(2, message)) << arguments;
  }
}

TEST_F(Call, ExitsWith2OnAFileThatIsNoModel) {
  Write("empty", "");
  Write("pointer", "version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 1\n");
  Write("cut", Read("examples/digits.onnx").substr(0, 900));
  for (const std::string verb : {"inspect", "check", "run", "bench"}) {
    EXPECT_THAT(Frieze(verb + " absent"), Exits(2, "absent"));
    EXPECT_THAT(Frieze(verb + " empty"), Exits(2, "empty"));
    EXPECT_THAT(Frieze(verb + " pointer"), Exits(2, "LFS"));
    EXPECT_THAT(Frieze(verb + " cut"), Exits(2, "cut short"));
  }
}

TEST_F(Call, EndsQuietlyOnAClosedPipe) {
  int ends[2];
  ASSERT_EQ(pipe(ends), 0);
  close(ends[0]);
  const Outcome outcome = Frieze("ops >&" + std::to_string(ends[1]));
  close(ends[1]);
  EXPECT_EQ(outcome.status, 0);
  EXPECT_EQ(outcome.err, "");
}

TEST_F(Call, SaysIfItCannotPrint) {
  EXPECT_THAT(Frieze("ops >/dev/full"), Exits(2, "standard output"));
}

TEST_F(Call, KeepsAModelsNamesFromTheTerminal) {
  // An escape, a C1 control, a byte that is no UTF-8, and an e with an acute accent.
  const std::string name = R"(a\033[2J\302\233\377\303\251)";
  Write("m", Placeholder(name, "FLOAT", "1") + OpNode(name + "y", R"(Op\033)", {name}));
  EXPECT_THAT(Frieze("inspect m"), Prints("a\\x1b[2J\\xc2\\x9b\\xff\xc3\xa9"));
  for (const char* call : {"inspect m", "check m --all", "run m --random", "check m --json"}) {
    const Outcome outcome = Frieze(call);
    EXPECT_EQ((outcome.out + outcome.err).find_first_of("\033\x9b\xff"), std::string::npos) << call;
  }
}

TEST_F(Check, ListsInputsAndOutputs) {
  EXPECT_EQ(Frieze("check sum.pbtxt --shape a=N,2 --shape b=N,2").out,
            "inputs   a  float32[N, 2]\n"
            "         b  float32[N, 2]\n"
            "outputs  y  float32[N, 2]\n"
            "batches  yes: rows do not affect one another\n"
            "4 of 4 tensors resolved\n");
  EXPECT_THAT(Frieze("check sum.pbtxt").out, Not(HasSubstr("tensors  ")));
  EXPECT_THAT(Frieze("check sum.pbtxt --all"), Prints("tensors  "));
}

TEST_F(Check, TakesEverySpellingOfAShape) {
  Write("m", Placeholder("x", "FLOAT", "?") + OpNode("y", "Neg", {"x"}));
  const struct {
    const char* flags;
    const char* shape;
  } cases[] = {
      {"--shape x=1,3,H,W", "[1, 3, H, W]"},
      {"--shape x:0=1x3x224x224", "[1, 3, 224, 224]"},
      {"--shape Nx3", "[N, 3]"},
      {"--shape max_length", "[max_length]"},
      {"--shape '[1, 3,?,-1]'", "[1, 3, x_2, x_3]"},
      {"--shape -1,0", "[x_0, 0]"},
      {"--shape '[]'", "[]"},
      {"--shape H,H,W --set H=224 --set W=1", "[224, 224, 1]"},
  };
  for (const auto& [flags, shape] : cases) {
    EXPECT_THAT(Frieze(std::string("check m ") + flags), Prints(std::string("y  float32") + shape))
        << flags;
  }
}

TEST_F(Check, ExitsWith1OnAConflict) {
  EXPECT_THAT(Frieze("check clash.pbtxt"), AllOf(Exits(1, "sum"), Exits(1, "2"), Exits(1, "3")));
  EXPECT_THAT(Frieze("check sum.pbtxt --shape a=1,3"), Exits(1, "[1, 3]"));
  EXPECT_THAT(Frieze("check sum.pbtxt --set a_0=2 --set b_0=3"), Exits(1, "sum"));
}

TEST_F(Check, ReportsWhatItCanPastAnUnsupportedOp) {
  const Outcome outcome = Frieze("check foreign.pbtxt --all");
  EXPECT_THAT(outcome, AllOf(Exits(3, "error: "), Exits(3, "Frobnicate")));
  EXPECT_THAT(outcome.out, HasSubstr("n  float32[2]"));
  EXPECT_THAT(Frieze("check foreign.pbtxt -o n"), Prints("n  float32[2]"));
}

TEST_F(Inspect, DescribesEvenAModelThatCannotRun) {
  EXPECT_THAT(Frieze("inspect foreign.pbtxt"),
              AllOf(Prints("1 Neg"), Prints("unsupported  Frobnicate (1 node, first \"y\")")));
  EXPECT_THAT(Frieze("inspect clash.pbtxt"), Prints("float32[3]"));
  // Ten glyphs of 5 x 7 dots, their biases, and two pairs of axes.
  EXPECT_THAT(Frieze("inspect examples/digits.onnx"), Prints("364 parameters"));
}

TEST_F(Inspect, CountsALoopAndWhatIsInItOnce) {
  const auto function = [](const std::string& name, const std::string& op) {
    return "function { signature { name: '" + name + R"(' input_arg { name: 'v' }
                                   output_arg { name: 'r' } }
        node_def { name: 'c' op: 'Const' attr { key: 'value' value { tensor {
                   dtype: DT_FLOAT tensor_shape { dim { size: 1 } } float_val: 2 } } } }
        node_def { name: 'n' input: 'v' input: 'c:output:0' op: ')" +
           op + R"(' }
        ret { key: 'r' value: 'n:z:0' } })";
  };
  Write("m", Placeholder("x", "FLOAT", "1") + R"(node { name: 'y' op: 'While' input: 'x'
                 attr { key: 'cond' value { func { name: 'test' } } }
                 attr { key: 'body' value { func { name: 'step' } } } } library {)" +
                 function("test", "Less") + function("step", "Mul") + "}");
  EXPECT_THAT(Frieze("inspect m"),
              AllOf(Prints("1 While"), Prints("1 Less"), Prints("2 parameters (8 bytes)")));
}

}  // namespace
}  // namespace frieze::cli

#include "tests/cli/program.h"

namespace frieze::cli {
namespace {

class Grad : public Program {
 protected:
  // y = a³ + stop(b).
  Outcome Of(const std::string& flags) const {
    Write("cube", Placeholder("a", "FLOAT", "?") + Placeholder("b", "FLOAT", "-1") +
                      Placeholder("n", "INT32", "2") + OpNode("square", "Mul", {"a", "a"}) +
                      OpNode("cube", "Mul", {"square", "a"}) +
                      OpNode("stop", "StopGradient", {"b"}) +
                      OpNode("y", "AddV2", {"cube", "stop"}) + OpNode("odd", "Lgamma", {"a"}));
    return Frieze("grad cube -i a=[1,2] -i b=[5,6] " + flags);
  }
};

TEST_F(Grad, NamesItsOutputsForTheirOrder) {
  for (const std::string flags : {"", "--no-optimize"}) {
    EXPECT_EQ(Of("--of y --wrt a --order 2 " + flags).out,
              "grad/a  float32[2]\n  [3, 12]\ngrad2/a  float32[2]\n  [6, 12]\n");
  }
  EXPECT_THAT(Of("--of y --wrt square"), Prints("grad/square  float32[2]\n  [1, 2]"));
  EXPECT_THAT(Of("--of y --wrt a -o y"), Prints("[6, 14]"));
}

TEST_F(Grad, WarnsOfAZeroThatNothingReaches) {
  EXPECT_THAT(Of("--of y --wrt b"),
              testing::AllOf(Prints("[0, 0]"), Exits(0, "no gradient passes")));
}

TEST_F(Grad, RefusesWhatItCannotDo) {
  EXPECT_THAT(Of("--of odd --wrt a"), Exits(3, "odd (Lgamma) has no gradient"));
  EXPECT_THAT(Of("--of y --wrt n"), Exits(1, "\"n\" is int32"));
  EXPECT_THAT(Of("--of y --wrt c"), Exits(2, "\"c\""));
  EXPECT_THAT(Of("--of y"), Exits(2, "--wrt"));
}

}  // namespace
}  // namespace frieze::cli

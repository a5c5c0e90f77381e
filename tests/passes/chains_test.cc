#include "ops/fused/chain.h"
#include "ops/reduce.h"
#include "ops/shape_of.h"
#include "tests/support/net.h"

namespace frieze::test {
namespace {

class Chains : public testing::Test, protected Net {
 protected:
  // Expects the very results of the plain path, and lists the steps, as in "Exp Chain3".
  std::string Steps(const OperandList& inputs) {
    const Outcome plain = RunPlain(inputs);
    EXPECT_THAT(RunOptimised(inputs), YieldsAll({plain.tensors.begin(), plain.tensors.end()}, 0));
    std::string names;
    for (const Plan::Step& step : last_plan().steps) {
      if (step.steady || step.kernel.is_view) continue;
      names += Cat(names.empty() ? "" : " ", step.op.name());
      if (const auto* chain = step.op.As<Chain>()) names += Cat(chain->links.size());
    }
    return names;
  }
};

TEST_F(Chains, BroadcastScalarsRowsAndColumns) {
  const Wire x = Input("f32[R,C]"), row = Input("f32[C]"), column = Input("f32[R,1]");
  const Wire y = (x - column) * row + 0.25;
  Output(Tanh(y) * y + x);
  for (const int64_t rows : {0, 1, 7, 300}) {
    for (const int64_t columns : {1, 3, 17, 130, 1025}) {
      EXPECT_EQ(Steps({RandomTensor({rows, columns}), RandomTensor({columns}, 1),
                       RandomTensor({rows, 1}, 2)}),
                "Chain6");
    }
  }
}

TEST_F(Chains, AValueMayTurnOutToRepeat) {
  const Wire x = Input("f32[A,B]"), y = Input("f32[C,D]");
  Output(Exp(-x) + y);
  for (const Shape& shape : {Shape{5, 40}, Shape{5, 1}, Shape{1, 40}, Shape{1, 1}}) {
    Steps({RandomTensor(shape), RandomTensor({5, 40}, 1)});
  }
}

TEST_F(Chains, PassThroughOtherDTypes) {
  const Wire x = Input("f32[N]");
  const Wire whole = CastTo(DType::kInt64, x * 100);
  Output(Where((whole > 3) & (x < 0.5), CastTo(DType::kFloat32, whole * whole), x));
  EXPECT_EQ(Steps({RandomTensor({2051})}), "Chain8");
}

TEST_F(Chains, HoldManyValuesAtOnce) {
  std::vector<Wire> powers = {Input("f32[N]")};
  for (int i = 0; i < 7; ++i) powers.push_back(powers.back() * powers[0]);
  Wire sum = powers.back();
  for (int i = 6; i >= 0; --i) sum = sum + powers[i];
  Output(sum);
  EXPECT_EQ(Steps({RandomTensor({3000})}), "Chain14");
}

TEST_F(Chains, AreCutWhereTheyGrowTooLarge) {
  Wire x = Input("f32[N]");
  for (int i = 0; i < 40; ++i) x = Tanh(x);
  Output(x);
  for (int i = 0; i < 10; ++i) x = x * Random({1});
  Output(x);
  EXPECT_EQ(Steps({RandomTensor({9})}), "Chain8 Chain32 Chain3 Chain7");
}

TEST_F(Chains, StopAtAValueThatIsReadElsewhere) {
  const Wire x = Exp(Input("f32[N]"));
  Output(-x * x);
  Output(Add(Reduce{.reducer = Reducer::kSum, .empty_means_all = true}, {x}));
  EXPECT_EQ(Steps({RandomTensor({9})}), "Exp Chain2 ReduceSum");
}

TEST_F(Chains, LeaveOutWhatTheyWouldComputeAgainAndAgain) {
  const Wire x = Input("f32[N,4]");
  Output(x * Exp(Input("f32[4]")));
  const Wire v = Input("f32[2]");
  Output(v * Sqrt(CastTo(DType::kFloat32, Add(ShapeOf(), {x}))));
  EXPECT_EQ(Steps({RandomTensor({3, 4}), RandomTensor({4}), RandomTensor({2})}), "Exp Mul Mul");
}

TEST_F(Chains, KeepTheErrorOfDividingByZero) {
  const Wire x = Input("i32[N]");
  Output(-(x / (x - 1)));
  EXPECT_THAT(RunOptimised({"i32 [3,1]"}), Fails("divides an integer by zero"));
}

}  // namespace
}  // namespace frieze::test

#include <random>

#include "ops/positions.h"
#include "ops/reduce.h"
#include "ops/reshape.h"
#include "ops/shape_of.h"
#include "tests/support/net.h"

namespace frieze::test {
namespace {

class Execution : public testing::Test, protected Net {};

TEST_F(Execution, FollowsSizesFromRunToRun) {
  const Wire x = Input("f32[N]");
  Output((x + 1) * (x - 1) + CastTo(DType::kFloat32, Add(ShapeOf(), {x})));
  for (int round = 0; round < 3; ++round) {
    EXPECT_THAT(RunPlain({"f32 [1,2]"}), Yields("f32 [2,5]"));
    EXPECT_THAT(RunPlain({"f32 [3,0]"}), Yields("f32 [10,1]"));
    EXPECT_THAT(RunPlain({"f32 []"}), Yields("f32 []"));
    EXPECT_THAT(RunPlain({"f32 [1,2,3]"}), Yields("f32 [3,6,11]"));
  }
}

TEST_F(Execution, WritesOverALargeOutputOnlyOnceItIsLetGo) {
  const Wire y = Input("f32[N]") + 1;
  Output(y);
  Output(y);
  const auto filled = [](float value) {
    Tensor tensor = *AllocateTensor(DType::kFloat32, Shape{20000});
    std::fill_n(MutableData<float>(tensor), tensor.size(), value);
    return tensor;
  };
  std::vector<Outcome> held;
  for (int run = 0; run < 6; ++run) {
    held.push_back(RunPlain({filled(static_cast<float>(run))}));
    RunPlain({filled(-5)});
  }
  for (int run = 0; run < 6; ++run) {
    const Tensor expected = filled(static_cast<float>(run + 1));
    EXPECT_THAT(held[run], YieldsAll({expected, expected}));
  }
}

TEST_F(Execution, FollowsAxesThatAreFed) {
  const Wire x = Input("f32[2,2]") + 1;
  Output(Add(Reduce{Reducer::kSum}, {x, Input("i32[]")}) * 2 + x);
  EXPECT_THAT(RunPlain({"f32[2,2]", "i32 0"}), Yields("f32 [[9,14],[11,16]]"));
  EXPECT_THAT(RunPlain({"f32[2,2]", "i32 1"}), Yields("f32 [[7,16],[9,18]]"));
  EXPECT_THAT(RunPlain({"f32[2,2]", "i32 2"}), Fails("axis 2 is out of range"));
  EXPECT_THAT(RunPlain({"f32[2,2]", "i32 1"}), Yields("f32 [[7,16],[9,18]]"));
}

TEST_F(Execution, KeepsLiveValuesWhenASizeChangesInMidRun) {
  const Wire x = Input("f32[64]");
  const Wire before = x * 2;
  const Wire found = CastTo(DType::kFloat32, Add(NonZero(), {before > 0})) + 1;
  Output(Add(Reduce{.reducer = Reducer::kSum, .empty_means_all = true}, {found}) + before);
  for (int seed = 0; seed < 20; ++seed) {
    const Tensor input = RandomTensor({64}, seed / 2);
    float sum = 0;
    for (int i = 0; i < 64; ++i)
      sum += input.values<float>()[i] > 0 ? static_cast<float>(i + 1) : 0;
    Tensor expected = input.Clone();
    for (float& value : expected.mutable_values<float>()) value = sum + 2 * value;
    EXPECT_THAT(RunPlain({input}), Yields(expected));
  }
}

TEST_F(Execution, NeverWritesToAnInputAConstantOrAValueStillNeeded) {
  const Wire x = Input("f32[2]");
  const Wire y = -x;
  const Wire view = Add(Identity(), {y});
  Output(Square(y) + view + -Const("f32 [1,2]"));
  const Tensor input = ParseTensor("f32 [3,4]");
  for (int run = 0; run < 2; ++run) EXPECT_THAT(RunPlain({input}), Yields("f32 [5,10]"));
}

TEST_F(Execution, SkipsTheStepsThatTheWantedOutputsDoNotNeed) {
  const Wire x = Input("i32[N]") + 1;
  Output(-(12 / x));
  Output(x * 2);
  const std::unique_ptr<const Program> program = OrThrow(Program::Compile(graph(), {}, Workers()));
  const auto run = [&](std::string_view text, const std::vector<size_t>& wanted) {
    const Value input = ParseTensor(text);
    const std::vector<const Value*> inputs = {&input};
    Outcome outcome;
    outcome.status = OrThrow(program->Choose(inputs))
                         ->Run(inputs, {.wanted = wanted}, [&](size_t /*index*/, const Value& y) {
                           outcome.tensors.push_back(y.tensor());
                         });
    return outcome;
  };
  for (int round = 0; round < 2; ++round) {
    EXPECT_THAT(run("i32 [-1,2]", {1}), Yields("i32 [0,6]"));
    EXPECT_THAT(run("i32 [-1,3]", {1}), Yields("i32 [0,8]"));
    EXPECT_THAT(run("i32 [1,2]", {1, 0, 1}), YieldsAll({"i32 [4,6]", "i32 [-6,-4]", "i32 [4,6]"}));
    EXPECT_THAT(run("i32 [-1,2]", {}), Fails("divides an integer by zero"));
  }
}

TEST_F(Execution, OutputsShareMemoryWithNothing) {
  const Wire x = Input("f32[2]");
  const Wire y = x + 1;
  for (const Wire output : {x, y, y, Add(Identity(), {y}), Const("f32 [7,8]")}) Output(output);
  const Tensor input = ParseTensor("f32 [1,2]");
  for (int run = 0; run < 2; ++run) {
    Outcome outcome = RunPlain({input});
    for (Tensor& output : outcome.tensors) output.mutable_values<float>()[0] += 10;
    EXPECT_THAT(outcome,
                YieldsAll({"f32 [11,2]", "f32 [12,3]", "f32 [12,3]", "f32 [12,3]", "f32 [17,8]"}));
  }
}

}  // namespace
}  // namespace frieze::test

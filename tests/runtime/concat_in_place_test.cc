#include <cmath>

#include "ops/concat.h"
#include "ops/conv.h"
#include "ops/pool.h"
#include "ops/positions.h"
#include "ops/reduce.h"
#include "ops/reshape.h"
#include "tests/support/net.h"

namespace frieze::test {
namespace {

class ConcatInPlace : public testing::Test, protected Net {
 protected:
  Wire Join(int64_t axis, const Edges& pieces) { return Add(Concat{axis}, pieces); }
  Wire Filtered(Wire x, int64_t channels) {
    return Add(Conv{.layout = Layout::kChannelsLast}, {x, Random({channels, 4, 1, 1})});
  }

  // A first run copies every piece. Those after it do not, and must give the same.
  void ExpectSteady(const OperandList& inputs) {
    const Outcome first = RunOptimised(inputs);
    ASSERT_TRUE(first.status.ok()) << first;
    const OperandList expected(first.tensors.begin(), first.tensors.end());
    for (int run = 0; run < 2; ++run) EXPECT_THAT(RunOptimised(inputs), YieldsAll(expected, 0));
  }

  size_t PieceCount() const {
    size_t count = 0;
    for (const Plan::Step& step : last_plan().steps) count += step.pieces.size();
    return count;
  }
};

TEST_F(ConcatInPlace, TakesWholeBlocksFromAnyOp) {
  const Wire x = Input("f32[N,16]");
  const Wire shared = Exp(x), viewed = Add(Reshape(), {-x, Const("i64 [-1,16]")});
  Output(Tanh(Join(0, {shared, x, viewed, shared * x})));
  for (const int64_t rows : {3, 1, 0, 50}) ExpectSteady({RandomTensor({rows, 16})});
  EXPECT_EQ(PieceCount(), 3);
}

TEST_F(ConcatInPlace, TakesColumnsFromConvolutionsAndPools) {
  const Wire x = Input("f32[N,H,7,4]");
  const Pool pool = {.pooling = Pooling::kMax,
                     .sizes = {3, 3},
                     .window = {.pads_before = {1, 1}, .pads_after = {1, 1}},
                     .layout = Layout::kChannelsLast};
  Output(Tanh(Join(-1, {Filtered(x, 5), Exp(x), Add(pool, {x}), Filtered(x, 19)})));
  Output(Tanh(Join(2, {Filtered(x, 3), Filtered(x, 3)})));
  for (const int64_t rows : {2, 9, 1}) ExpectSteady({RandomTensor({2, rows, 7, 4})});
}

TEST_F(ConcatInPlace, LeavesAloneWhatIsReadTwiceOrLater) {
  const Wire x = Input("f32[N]");
  const Wire twice = Exp(x), later = Tanh(x);
  const Wire joined = -Join(0, {twice, twice, later});
  Output(Add(Reduce{.reducer = Reducer::kSum, .empty_means_all = true}, {joined}) + later);
  ExpectSteady({RandomTensor({32})});
  EXPECT_EQ(PieceCount(), 0);
}

TEST_F(ConcatInPlace, CopesWithSizesThatDependOnData) {
  const Wire x = Input("f32[32]");
  const Wire found = CastTo(DType::kFloat32, Add(NonZero{.by_axis = true}, {x > 0}));
  const Wire flat = Add(Reshape(), {found, Const("i64 [-1]")});
  Output(-Join(0, {Exp(x), flat, Tanh(x)}));
  for (int seed = 0; seed < 12; ++seed) {
    const Tensor input = RandomTensor({32}, seed / 3);
    std::vector<float> expected;
    for (const float value : input.values<float>()) expected.push_back(-std::exp(value));
    for (int i = 0; i < 32; ++i) {
      if (input.values<float>()[i] > 0) expected.push_back(static_cast<float>(-i));
    }
    for (const float value : input.values<float>()) expected.push_back(-std::tanh(value));
    EXPECT_THAT(RunPlain({input}), Yields(VectorTensor(expected)));
  }
}

}  // namespace
}  // namespace frieze::test

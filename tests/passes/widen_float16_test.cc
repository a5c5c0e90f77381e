#include "ops/gather.h"
#include "ops/matmul.h"
#include "ops/reduce.h"
#include "tests/support/net.h"

namespace frieze::test {
namespace {

class WidenFloat16 : public testing::Test, protected Net {
 protected:
  static Wire Half(Wire x) { return CastTo(DType::kFloat16, x); }
  static Wire Wide(Wire x) { return CastTo(DType::kFloat32, x); }
};

TEST_F(WidenFloat16, ConvertsOnlyAtTheEnds) {
  const Wire w = Const("f16 [[1,-2],[3,4]]");
  const Wire y = Add(MatMul(), {Input("f16[N,2]"), w}) + Const("f16 [1,2]");
  Output(Add(MatMul(), {Half(Abs(Wide(y))), w}));
  EXPECT_EQ(Optimised({"f16 [[1,2],[-3,0.5]]"}), "Cast MatMul Abs MatMul Cast");
}

TEST_F(WidenFloat16, LetsGeluBeFoundByItsRoundedConstants) {
  const Wire x = Input("f16[N]");
  Output(x * (Apply(UnaryFn::kErf, x / Const("f16 1.41421356")) + 1) * 0.5);
  Output(x * (Tanh((x + x * x * x * Const("f16 0.044715")) * Const("f16 0.79788456")) + 1) * 0.5);
  const std::string ops = Optimised({"f16 [0,8,-8]"});
  EXPECT_THAT(ops, testing::MatchesRegex("Cast Gelu Cast Gelu[A-Za-z]* Cast"));
}

TEST_F(WidenFloat16, WidensALargeMatrixInPieces) {
  Tensor weights = *AllocateTensor(DType::kFloat16, Shape{400, 300});
  for (int64_t i = 0; i < weights.size(); ++i) MutableData<uint16_t>(weights)[i] = i % 0x7001;
  Output(Add(MatMul(), {CastTo(DType::kFloat16, Input("bool[N,400]")), Const(weights)}));
  Tensor picks = *AllocateTensor(DType::kBool, Shape{20, 400});
  for (int64_t i = 0; i < picks.size(); ++i) MutableData<bool>(picks)[i] = i % 420 == 0;
  EXPECT_EQ(Optimised({picks}), "Cast Cast MatMul Cast");
}

TEST_F(WidenFloat16, LeavesATableSmall) {
  Output(-Add(Gather(), {Const("f16[100,2]"), Input("i64[N]")}));
  EXPECT_EQ(Optimised({"i64 [3,1]"}), "Gather Cast Neg Cast");
}

// 2049 lies between two float16s, and 65536 past the last.
TEST_F(WidenFloat16, KeepsTheRoundingThatCanBeSeen) {
  const Wire x = Input("f16[2]"), sum = x + Const("f16 [1,32]");
  Output(sum);
  Output(Equal(sum, x));
  Output(Apply(UnaryFn::kIsInf, sum));
  Output(CastTo(DType::kInt32, Min(sum, 4096)));
  Output(Add(BitCast{DType::kUInt16}, {sum}));
  Output(Wide(Half(Wide(x) + 1)));
  Output(Half(Input("f32[1]")) - 2048);
  EXPECT_THAT(RunOptimised({"f16 [2048,65504]", "f32 [2049]"}),
              YieldsAll({"f16 [2048,inf]", "bool [1,0]", "bool [0,1]", "i32 [2048,4096]",
                         "u16 [26624,31744]", "f32 [2048,65504]", "f16 [0]"},
                        0));
}

TEST_F(WidenFloat16, LeavesAnOpThatNamesItsDType) {
  const Reduce sum = {.reducer = Reducer::kSum, .dtype = DType::kFloat16};
  Output(-Add(sum, {-Input("f16[3]"), Const("i64 0")}));
  EXPECT_THAT(RunOptimised({"f16 [1,2,3]"}), Yields("f16 6"));
}

}  // namespace
}  // namespace frieze::test

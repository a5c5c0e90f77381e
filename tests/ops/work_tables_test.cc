#include "ops/work_tables.h"

#include <memory>

#include "core/run_context.h"
#include "ops/matmul.h"
#include "ops/pool.h"
#include "ops/regions.h"
#include "ops/resize.h"
#include "ops/sequence.h"
#include "ops/string_parts.h"
#include "ops/strings.h"
#include "tests/support/ops.h"

namespace frieze::test {
namespace {

TEST(ChargeForTable, CountsOnlyLargeOnes) {
  RunContext context = {.budget = std::make_shared<Budget>(size_t{100} << 20)};
  const RunContext::Scope scope(&context);
  Charge charge;
  EXPECT_TRUE(ChargeForTable(1000, 8, charge).ok());
  EXPECT_EQ(context.budget->held(), size_t{0});
  EXPECT_TRUE(ChargeForTable(10'000'000, 8, charge).ok());
  EXPECT_EQ(context.budget->held(), size_t{80'000'000});
  EXPECT_FALSE(ChargeForTable(10'000'000, 8, charge).ok());
  EXPECT_FALSE(ChargeForTable(INT64_MAX, 8, charge).ok());
}

// No output here has more than 16 MiB.
TEST(ChargeForTable, KeepsKernelsWithinTheMemoryLimit) {
  RunContext context = {.budget = std::make_shared<Budget>(size_t{32} << 20)};
  const RunContext::Scope scope(&context);
  const auto refused = Fails("the memory limit is 32 MiB");
  EXPECT_THAT(Compute(Resize{}, {"f32[2]", "-", "-", "i64 [2000000]"}), refused);
  EXPECT_THAT(Compute(Pool{Pooling::kMax, {2}, {.pads_after = {2'000'000}}}, {"f32[1,1,2]"}),
              refused);
  EXPECT_THAT(Compute(RoiAlign{.rows = 4000, .samples = 1024, .max = true},
                      {"f32[1,1,4,4]", "f32 [[0,0,3,3]]", "i64 [0]"}),
              refused);
  EXPECT_THAT(Compute(MakeSequence{DType::kFloat32}, {"i64 2000000"}), refused);
  EXPECT_THAT(Compute(MatMul{}, {"f32[2048,1,1,0]", "f32[2048,0,1]"}), refused);
}

TEST(CheckTextFits, KeepsStringsWithinTheMemoryLimit) {
  RunContext context = {.budget = std::make_shared<Budget>(size_t{32} << 20)};
  const RunContext::Scope scope(&context);
  const auto refused = Fails("the memory limit is 32 MiB");
  const std::string text(10'000, 'a');
  EXPECT_THAT(Compute(StringJoin{}, {"str " + text, "str[10000]"}), refused);
  EXPECT_THAT(Compute(ReduceJoin{.separator = text}, {"str[10000]", "i32 0"}), refused);
  EXPECT_THAT(Compute(RegexReplace{}, {"str " + text, "str a", "str " + text}), refused);
}

}  // namespace
}  // namespace frieze::test

#include "ops/integer_product.h"

#include <gtest/gtest.h>

#include "tests/support/ops.h"

namespace frieze::test {
namespace {

TEST(MatMulInteger, KeepsItsShapeWhateverTheZeroPoints) {
  const ProductLessZeros op = {MatMul()};
  EXPECT_THAT(Infer(op, {"u8[5,2,4]", "u8[4,3]", "u8[5,2,1]", "u8[1,3]"}), Gives("i32[5,2,3]"));
  EXPECT_THAT(Infer(op, {"u8[2,4]", "u8[4,3]", "u8[5,2,1]"}),
              Fails("a zero point that broadcasts"));
  EXPECT_THAT(Infer(op, {"u8[1,4]", "u8[4,3]", "u8[5]"}), Fails("a zero point that broadcasts"));
  EXPECT_THAT(Infer(op, {"u8[2,4]", "u8[4,1]", "-", "u8[1,3]"}),
              Fails("a zero point that broadcasts"));
}

TEST(ConvInteger, TakesEmptyFiltersOfAnySize) {
  const ProductLessZeros grouped = {Conv{.filter = {.groups = int64_t{1} << 40}}};
  EXPECT_THAT(Compute(grouped, {"u8[1,0,5]", "u8[0,0,3]"}), Yields("i32[1,0,3]"));
  const ProductLessZeros same = {Conv{.window = {.padding = Padding::kSameUpper}}};
  EXPECT_THAT(Compute(same, {"u8[1,0,1,2]", "u8[1,0,1048576,1048576]"}), Yields("i32 [[[[0,0]]]]"));
}

}  // namespace
}  // namespace frieze::test

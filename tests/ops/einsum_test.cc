#include "ops/einsum.h"

#include <gtest/gtest.h>

#include "tests/support/ops.h"

namespace frieze::test {
namespace {

TEST(EinsumRules, TakeDiagonalsOnlyOfSquares) {
  EXPECT_THAT(Infer(Einsum{"ii->i"}, {"f32[1,3]"}),
              Fails("equal sizes on axes 0 and 1 of input 0"));
  EXPECT_THAT(Infer(Einsum{"ii,i->i"}, {"f32[1,1]", "f32[3]"}), Gives("f32[3]"));
}

TEST(EinsumLowering, ComparesSummedAxesOneByOne) {
  EXPECT_THAT(Compute(Einsum{"ij,ij"}, {"f32[2,2]", "f32[2,2]"}), Yields("f32 14"));
  EXPECT_THAT(Compute(Einsum{"ij,ij"}, {"f32[1,3]", "f32[3,1]"}), Fails("equal inner sizes"));
}

}  // namespace
}  // namespace frieze::test

#include "kernels/matmul.h"

#include <gtest/gtest.h>

#include <vector>

#include "tests/kernels/every_target.h"
#include "tests/kernels/product_check.h"

namespace frieze::kernels {
namespace {

constexpr int64_t kRows = 15, kDepth = 41, kColumns = 35;

// Each count is 1 or the size of the batch.
void Check(int64_t a_count, int64_t b_count, bool transpose_a, bool transpose_b) {
  const std::vector<float> a = WholeNumbers(a_count * kRows * kDepth, 1);
  const std::vector<float> b = WholeNumbers(b_count * kDepth * kColumns, 2);
  std::vector<float> expected(std::max(a_count, b_count) * kRows * kColumns);
  for (int64_t i = 0; i < expected.size(); ++i) {
    const int64_t batch = i / kColumns / kRows, m = i / kColumns % kRows, n = i % kColumns;
    for (int64_t k = 0; k < kDepth; ++k) {
      expected[i] +=
          a[batch % a_count * kRows * kDepth + (transpose_a ? k * kRows + m : m * kDepth + k)] *
          b[batch % b_count * kDepth * kColumns +
            (transpose_b ? n * kDepth + k : k * kColumns + n)];
    }
  }

  const MatMulShape shape(
      transpose_a ? Shape{a_count, kDepth, kRows} : Shape{a_count, kRows, kDepth},
      transpose_b ? Shape{b_count, kColumns, kDepth} : Shape{b_count, kDepth, kColumns},
      transpose_a, transpose_b);
  OnEveryTarget([&] {
    const std::vector<float> packed = Packed(shape.b, b);
    for (const bool is_packed : {false, true}) {
      const MatMulPlan plan(shape, is_packed ? RightForm::kPacked : RightForm::kPlain, Workers(2));
      std::vector<float> scratch(plan.scratch_bytes() / sizeof(float)), y(expected.size());
      plan.Run(a.data(), is_packed ? packed.data() : b.data(), {y.data(), kColumns},
               scratch.data());
      ASSERT_EQ(y, expected);
    }
  });
}

TEST(MatMulPlan, BroadcastsAndTransposes) {
  for (const bool transpose_a : {false, true}) {
    for (const bool transpose_b : {false, true}) {
      Check(1, 1, transpose_a, transpose_b);
      Check(3, 1, transpose_a, transpose_b);
      Check(1, 3, transpose_a, transpose_b);
      Check(4, 4, transpose_a, transpose_b);
    }
  }
}

}  // namespace
}  // namespace frieze::kernels

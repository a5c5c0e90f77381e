// Batches of float32 matrix products.

#ifndef FRIEZE_KERNELS_MATMUL_H_
#define FRIEZE_KERNELS_MATMUL_H_

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "core/shapes.h"
#include "core/workers.h"
#include "kernels/gemm.h"
#include "kernels/strided_copy.h"

namespace frieze::kernels {

// B's matrices, given its shape. A vector is one column, transposed or not.
WeightLayout RightOperand(Ints shape, bool transposed);

// A product under NumPy's rules, of shapes that obey them.
struct MatMulShape {
  MatMulShape(Ints a_shape, Ints b_shape, bool transpose_a, bool transpose_b);

  // The matrices of A and of B that make one of the output.
  struct Pair {
    int64_t a = 0;
    int64_t b = 0;
  };

  int64_t a_count;
  int64_t rows;
  bool a_transposed;
  WeightLayout b;
  std::vector<Pair> pairs;
};

// How B comes.
enum class RightForm : uint8_t {
  kPlain,
  kPacked,   // From PackWeights.
  kBfloats,  // These two are one matrix, from PackHalfPiece.
  kFloat16s,
};

// The dtype of either of the last two.
constexpr std::optional<DType> HalfOf(RightForm form) {
  if (form == RightForm::kBfloats) return DType::kBFloat16;
  return form == RightForm::kFloat16s ? std::optional(DType::kFloat16) : std::nullopt;
}

// A product at one size. Immutable.
class MatMulPlan {
 public:
  MatMulPlan(MatMulShape shape, RightForm form, const Workers& workers);

  size_t scratch_bytes() const { return (a_floats_ + b_floats_ * b_copies_) * sizeof(float); }

  // The epilogue's rows run through the whole batch.
  void Run(const float* a, const void* b, const Epilogue& epilogue, float* scratch) const;

 private:
  MatMulShape shape_;
  RightForm form_;
  Workers workers_;
  int64_t rows_each_;
  bool shares_batch_;  // Whether each worker takes whole products, or all take part in each.
  std::optional<StridedCopy> transpose_a_;
  int64_t a_floats_ = 0;
  int64_t b_floats_ = 0;
  int64_t b_copies_ = 0;
};

}  // namespace frieze::kernels

#endif  // FRIEZE_KERNELS_MATMUL_H_

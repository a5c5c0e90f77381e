// Float32 products whose operands are read where they lie, for those that are used too few times
// to repay packing.

#ifndef FRIEZE_KERNELS_UNPACKED_H_
#define FRIEZE_KERNELS_UNPACKED_H_

#include <cstdint>
#include <span>

#include "core/workers.h"
#include "kernels/gemm.h"

namespace frieze::kernels {

// Rows that will be wanted soon, and need not exist.
struct UpcomingRows {
  const float* base = nullptr;
  int64_t offset = 0;
  int64_t stride = 0;
  int64_t count = 0;
  int64_t length = 0;
};

// c[i][n] = c[i][n] * carry[i] + Σ a[i * a_stride + k * a_step] * b[k][n], or without a carry just
// the sum. The columns are a whole number of vectors, as PaddedColumns gives.
struct StridedProduct {
  const float* a = nullptr;
  int64_t a_stride = 0;
  int64_t a_step = 1;  // Not 0.
  const float* b = nullptr;
  int64_t b_stride = 0;
  float* c = nullptr;
  int64_t c_stride = 0;
  int64_t rows = 0;
  int64_t depth = 0;
  int64_t columns = 0;
  const float* carry = nullptr;
  std::span<const UpcomingRows> upcoming = {};  // Row i of each is fetched beside row i of `a`.
};
void MultiplyStrided(const StridedProduct& product);

// out[i * out_stride] = scale * Σ x[k] * rows[i * stride + k], for i below `count`.
void DotRows(const float* x, const float* rows, int64_t stride, int64_t count, int64_t depth,
             float scale, float* out, int64_t out_stride);

// The most rows for which these beat packing the other operand.
inline constexpr int64_t kFewRows = 4;

// Gemm for up to kFewRows adjacent rows of `a`, and one dense matrix or its transpose.
void UnpackedGemm(const float* a, int64_t rows, const float* b, const WeightLayout& layout,
                  const Epilogue& epilogue, const Workers& workers);

}  // namespace frieze::kernels

#endif  // FRIEZE_KERNELS_UNPACKED_H_

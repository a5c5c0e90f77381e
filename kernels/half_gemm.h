// Products with float32 weights that are all bfloat16s or all float16s, as are those of a model
// that was trained or saved so. They are held in half the memory, which is what bounds a product of
// few rows. No weight is rounded, and the arithmetic is float32. `half` is one of those two dtypes.

#ifndef FRIEZE_KERNELS_HALF_GEMM_H_
#define FRIEZE_KERNELS_HALF_GEMM_H_

#include <cstdint>

#include "core/workers.h"
#include "frieze/dtype.h"
#include "kernels/gemm.h"

namespace frieze::kernels {

// Never for float16 where the processor cannot convert it.
bool AreHalves(DType half, const float* values, int64_t count);

// These mirror PackedSize and PackPiece, for one dense matrix or its transpose. A word holds two
// weights, and every panel is PanelWidth() wide.
int64_t HalfWords(const WeightLayout& layout);
void PackHalfPiece(DType half, const WeightLayout& layout, int64_t first, int64_t count,
                   const float* piece, uint32_t* packed);

void UnpackHalfColumn(DType half, const uint32_t* packed, int64_t depth, int64_t column,
                      float* out);

// The rows of `a` are adjacent.
int64_t HalfScratchFloats(DType half, int64_t rows, int64_t depth, const Workers& workers);
void HalfGemm(DType half, const float* a, int64_t rows, const uint32_t* packed, int64_t depth,
              int64_t columns, const Epilogue& epilogue, float* scratch, const Workers& workers);

}  // namespace frieze::kernels

#endif  // FRIEZE_KERNELS_HALF_GEMM_H_

// Products with float32 weights whose low 16 bits are all 0, as are those of a model that was
// trained in bfloat16. They are held in half the memory, which is what bounds a product of few
// rows. No weight is rounded, and the arithmetic is float32.

#ifndef FRIEZE_KERNELS_BFLOAT_GEMM_H_
#define FRIEZE_KERNELS_BFLOAT_GEMM_H_

#include <cstdint>

#include "core/workers.h"
#include "kernels/gemm.h"

namespace frieze::kernels {

bool AreBfloats(const float* values, int64_t count);

// These mirror PackedSize and PackPiece, for one dense matrix or its transpose. A word holds two
// weights, and every panel is PanelWidth() wide.
int64_t BfloatWords(const WeightLayout& layout);
void PackBfloatPiece(const WeightLayout& layout, int64_t first, int64_t count, const float* piece,
                     uint32_t* packed);

void UnpackBfloatColumn(const uint32_t* packed, int64_t depth, int64_t column, float* out);

// The rows of `a` are adjacent.
void BfloatGemm(const float* a, int64_t rows, const uint32_t* packed, int64_t depth,
                int64_t columns, const Epilogue& epilogue, const Workers& workers);

}  // namespace frieze::kernels

#endif  // FRIEZE_KERNELS_BFLOAT_GEMM_H_

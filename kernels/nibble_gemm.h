// Products of float32 rows with weights that stay packed as nibbles.
//
// Few rows meet the weights in registers, and each block's zero point is taken off afterwards, so
// an infinite input gives NaN. For many rows, each panel is widened to floats in turn.

#ifndef FRIEZE_KERNELS_NIBBLE_GEMM_H_
#define FRIEZE_KERNELS_NIBBLE_GEMM_H_

#include <cstdint>

#include "core/workers.h"
#include "kernels/nibble_weights.h"
#include "kernels/tiles.h"

namespace frieze::kernels {

struct NibbleProduct {
  NibbleLayout layout = {};
  int64_t rows = 0;
  // Each block of a row is first rounded to whole 127ths of its largest magnitude.
  bool rounds_rows = false;

  int64_t ScratchBytes(const Workers& workers) const;

  // The rows of `a` are adjacent.
  void Run(const float* a, const uint8_t* packed, const Epilogue& epilogue, uint8_t* scratch,
           const Workers& workers) const;
};

}  // namespace frieze::kernels

#endif  // FRIEZE_KERNELS_NIBBLE_GEMM_H_

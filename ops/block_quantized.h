// Ops on weights that are quantised a block at a time, and that stay small in memory.

#ifndef FRIEZE_OPS_BLOCK_QUANTIZED_H_
#define FRIEZE_OPS_BLOCK_QUANTIZED_H_

#include <cstdint>
#include <string_view>

#include "core/dtypes.h"
#include "core/op.h"
#include "kernels/activation.h"
#include "kernels/nibble_weights.h"
#include "ops/epilogue.h"

namespace frieze {

using kernels::kLeastBlock;
using kernels::NibbleLayout;

constexpr bool FitsFloat32(DType dtype) { return dtype == DType::kFloat32 || IsHalf(dtype); }

// Multiplies float32 rows by a matrix of `depth` by `columns`, as kernels/nibble_weights.h defines
// it. Input 1 is uint8, and has one column after another, each filled up to whole blocks. Then come
// the inputs of ops/epilogue.h.
struct BlockMatMul {
  static constexpr int kScales = kProductInputs;  // Floats, for each column and block.
  static constexpr int kZeros = kScales + 1;      // Optional. The same, or packed like the weights.
  static constexpr int kInputs = kZeros + 1;

  // These are positive and below 2^31, and the block is a multiple of 16.
  int64_t depth;
  int64_t columns;
  int64_t block;
  int64_t bits = 4;          // 2, 4 or 8.
  bool rounds_rows = false;  // To int8, a block at a time.
  kernels::Activation activation = {};

  std::string_view name() const { return "BlockMatMul"; }
  void Rules(Solver& s) const;
  KernelOr Bind(Binder& b) const;
};

// Gathers from a table, and dequantises what it picks. The inputs are the table, the indices, the
// scales, and optionally the zero points. The last two have the table's rank, and an element for
// each block along `block_axis`; along another axis they may have just one. The output is float32.
struct BlockGather {
  int64_t axis = 0;
  int64_t block_axis = 1;
  int64_t block = 0;  // 0 for the whole axis.
  // If not 0, a uint8 table and its zero points have fields of this many bits packed along their
  // last axis, and the default zero point is the middle of their range.
  int64_t uint8_bits = 0;
  bool zero_outside = false;  // An index that is out of range picks zeros, and is no error.

  std::string_view name() const { return "BlockGather"; }
  void Rules(Solver& s) const;
  KernelOr Bind(Binder& b) const;
};

}  // namespace frieze

#endif  // FRIEZE_OPS_BLOCK_QUANTIZED_H_

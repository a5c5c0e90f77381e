// Products of float32 rows with packed weights: the packing, and the sharing out of the tiles.

#ifndef FRIEZE_KERNELS_GEMM_H_
#define FRIEZE_KERNELS_GEMM_H_

#include <cstdint>
#include <span>

#include "absl/functional/function_ref.h"
#include "core/workers.h"
#include "kernels/tiles.h"

namespace frieze::kernels {

// Weights as a file has them: `groups` matrices, each with `depth` rows for each of `taps` places
// in a window. Strides count elements.
struct WeightLayout {
  int64_t groups = 1;
  int64_t taps = 1;
  int64_t depth = 0;
  int64_t columns = 0;

  int64_t group_stride = 0;
  int64_t tap_stride = 0;
  int64_t depth_stride = 0;
  int64_t column_stride = 0;

  // Dense matrices of `depth` by `columns`, or their transposes, one after another.
  static WeightLayout Matrices(int64_t count, int64_t depth, int64_t columns, bool transposed);

  int64_t rows() const { return taps * depth; }
  bool operator==(const WeightLayout&) const = default;
};

// Fewer multiplications are done sooner than another thread could be told of them.
inline constexpr int64_t kLeastProductsToShare = int64_t{128} * 1024;

// The floats that the weights take when packed. Each group has an equal part of them.
int64_t PackedSize(const WeightLayout& layout);

// `packed` is best aligned to kAlignment. It is good only for the instruction set now in use.
void PackWeights(const WeightLayout& layout, const float* weights, float* packed,
                 const Workers& workers);

// The same for weights that come a piece at a time: `count` of their floats, from `first`, which is
// a multiple of the unit.
int64_t PackingUnit(const WeightLayout& layout);
void PackPiece(const WeightLayout& layout, int64_t first, int64_t count, const float* piece,
               float* packed);

// The way back, which is slow.
void UnpackWeights(const WeightLayout& layout, const float* packed, float* weights);

// Multiplies `rows` rows of `a`, `a_stride` apart, by one packed matrix of `depth` by `columns`.
void Gemm(const float* a, int64_t rows, int64_t a_stride, const float* packed, int64_t depth,
          int64_t columns, const Epilogue& epilogue, const Workers& workers);

// Panels that are held in some smaller form than floats.
struct SmallPanels {
  const void* data;
  int64_t panel_bytes;
  // Writes the panel at `from` as floats, in rows of `width`.
  absl::FunctionRef<void(const void* from, int64_t width, float* to)> widen;
};

// Gemm on those, for adjacent rows that are enough to pay for the widening.
int64_t WideningFloats(int64_t depth, const Workers& workers);  // Of scratch.
void WideningGemm(const float* a, int64_t rows, const SmallPanels& weights, int64_t depth,
                  int64_t columns, const Epilogue& epilogue, float* scratch,
                  const Workers& workers);

// One task of a product: some tiles of rows by some panels of one group.
struct GemmTask {
  static constexpr int64_t kMostTiles = 40;
  static constexpr int64_t kMostRows = kMostTiles * kTileRows;

  int64_t first_tile = 0;
  int64_t end_tile = 0;
  int64_t group = 0;
  int64_t first_column = 0;
  int64_t columns = 0;
  const float* panels = nullptr;
  std::span<const float> upcoming = {};  // The panels of the task that follows.
};

// Covers the product of `tiles` tiles of rows and the weights with calls of `run(task, worker)`.
void ForGemmTasks(int64_t tiles, const WeightLayout& layout, const float* packed,
                  const Workers& workers, absl::FunctionRef<void(const GemmTask&, int)> run);

}  // namespace frieze::kernels

#endif  // FRIEZE_KERNELS_GEMM_H_

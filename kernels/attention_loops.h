// The vector loops of attention, and of the rotation that gives queries and keys their positions.

#ifndef FRIEZE_KERNELS_ATTENTION_LOOPS_H_
#define FRIEZE_KERNELS_ATTENTION_LOOPS_H_

#include <cstdint>
#include <span>

namespace frieze::kernels {

// The most queries in a block: a whole number of tiles, and of vectors of any width.
inline constexpr int64_t kBlockQueries = 48;

// The rows whose weights count as 0.
enum class ZeroedRows : uint8_t {
  kNone,
  kHidden,  // Those whose scores are all -inf.
  kNan,     // Those, and any other whose softmax is NaN.
};

// Element j of row i is data[rows[i] + j * step].
struct ListedRows {
  const float* data = nullptr;
  const int64_t* rows = nullptr;
  int64_t step = 1;
};

struct BlockMask {
  ListedRows values = {};
  bool replaces = false;  // Where it is not 0 it takes the score's place. Otherwise it is added.
};

// Some queries, and the keys and values that they share.
struct AttentionBlock {
  int64_t queries = 0;
  int64_t keys = 0;  // At least one.
  int64_t depth = 0;
  int64_t width = 0;
  float scale = 1;
  ZeroedRows zeroed = ZeroedRows::kNone;
  bool is_cold = false;  // The keys and values are not yet in cache.

  ListedRows q = {};
  std::span<const BlockMask> masks = {};
  const float* k = nullptr;  // Its rows are dense.
  int64_t k_stride = 0;
  const float* v = nullptr;  // Its rows are dense, and can be read up to PaddedColumns(width).
  int64_t v_stride = 0;
  float* y = nullptr;
  const int64_t* y_rows = nullptr;
};

int64_t AttentionScratchFloats(int64_t depth, int64_t width);

// `scratch` is aligned to kAlignment.
void Attend(const AttentionBlock& block, float* scratch);

// y = x * cos + (-x[half:], x[:half]) * sin, on rows of 2 * half floats.
void RotateHalves(const float* x, const float* cos, const float* sin, int64_t half, float* y);

}  // namespace frieze::kernels

#endif  // FRIEZE_KERNELS_ATTENTION_LOOPS_H_

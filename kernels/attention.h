// softmax(Q Kᵀ * scale + masks) V, a block of queries and a stretch of keys at a time, so that the
// scores stay in cache from the product that makes them to the one that uses them.

#ifndef FRIEZE_KERNELS_ATTENTION_H_
#define FRIEZE_KERNELS_ATTENTION_H_

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "core/shapes.h"
#include "core/workers.h"
#include "kernels/attention_loops.h"
#include "kernels/strided_copy.h"

namespace frieze::kernels {

inline constexpr int kMostMasks = 3;

// The offset of each element of a view, in row-major order.
std::vector<int64_t> Offsets(Ints shape, Ints strides);

struct AttentionLayout {
  struct Mask {
    std::vector<int64_t> strides = {};  // [heads..., queries, keys]
    bool replaces = false;  // Where it is not 0 it takes the score's place. Otherwise it is added.
  };

  Shape shape = {};  // Of the result: [heads..., queries, width], with no size of 0.
  int64_t keys = 0;
  int64_t depth = 0;

  // Strides, in elements. Rows of y are dense, and y has no gaps.
  std::vector<int64_t> q = {};  // [heads..., queries, depth]
  std::vector<int64_t> k = {};  // [heads..., keys, depth]
  std::vector<int64_t> v = {};  // [heads..., keys, width]
  std::vector<int64_t> y = {};  // [heads..., queries, width]
  std::vector<Mask> masks = {};
};

struct AttentionBuffers {
  const float* q = nullptr;
  const float* k = nullptr;
  const float* v = nullptr;
  std::array<const float*, kMostMasks> masks = {};
  float* y = nullptr;
};

// Attention at one size. It serves one run at a time.
class AttentionPlan {
 public:
  AttentionPlan(AttentionLayout layout, float scale, ZeroedRows zeroed, const Workers& workers);

  size_t scratch_bytes() const { return floats_each_ * workers_.count() * sizeof(float); }

  void Run(const AttentionBuffers& buffers, float* scratch);

 private:
  // Heads that share their keys and values count as one, with the queries of them all. Query i of
  // head h then starts at heads[h] + queries[i].
  struct Places {
    std::vector<int64_t> heads = {};
    std::vector<int64_t> queries = {};
  };

  // Keys or values, which are read where they lie unless a dense copy is needed, or would pay.
  struct Matrices {
    std::vector<int64_t> heads = {};
    int64_t stride = 0;
    std::optional<StridedCopy> copy = {};
    int64_t copy_start = 0;  // In a worker's scratch.

    const float* Of(const float* data, int64_t head, bool is_copied, float* scratch) const;
  };

  Places PlacesOf(Ints strides) const;
  Matrices MatricesOf(Ints strides, int64_t columns, int64_t padded_columns);

  AttentionLayout layout_;
  float scale_;
  ZeroedRows zeroed_;
  Workers workers_;
  int64_t floats_each_;
  Places q_, y_;
  std::vector<Places> masks_;
  Matrices k_, v_;
  std::vector<int64_t> copied_heads_;  // Whose keys and values each worker has.
};

}  // namespace frieze::kernels

#endif  // FRIEZE_KERNELS_ATTENTION_H_

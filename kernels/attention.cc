#include "kernels/attention.h"

#include <algorithm>
#include <utility>

#include "kernels/buffers.h"
#include "kernels/gemm.h"

namespace frieze::kernels {

std::vector<int64_t> Offsets(Ints shape, Ints strides) {
  std::vector<int64_t> offsets(Product(shape));
  int64_t done = 1;
  for (size_t axis = shape.size(); axis-- > 0; done *= shape[axis]) {
    for (int64_t i = done; i < done * shape[axis]; ++i) {
      offsets[i] = offsets[i - done] + strides[axis];
    }
  }
  return offsets;
}

AttentionPlan::AttentionPlan(AttentionLayout layout, float scale, ZeroedRows zeroed,
                             const Workers& workers)
    : layout_(std::move(layout)),
      scale_(scale),
      zeroed_(zeroed),
      workers_(Product(layout_.shape) > kLeastProductsToShare / 4 / (layout_.keys + 1) ? workers
                                                                                       : Workers()),
      floats_each_(AlignedFloats(AttentionScratchFloats(layout_.depth, layout_.shape.back()))),
      q_(PlacesOf(layout_.q)),
      y_(PlacesOf(layout_.y)),
      copied_heads_(workers_.count()) {
  for (const AttentionLayout::Mask& mask : layout_.masks) masks_.push_back(PlacesOf(mask.strides));
  k_ = MatricesOf(layout_.k, layout_.depth, layout_.depth);
  v_ = MatricesOf(layout_.v, layout_.shape.back(), PaddedColumns(layout_.shape.back()));
}

AttentionPlan::Places AttentionPlan::PlacesOf(Ints strides) const {
  Shape heads(layout_.shape.begin(), layout_.shape.end() - 1), queries = heads;
  for (size_t axis = 0; axis < heads.size(); ++axis) {
    const bool shared = axis + 1 == heads.size() || (layout_.k[axis] == 0 && layout_.v[axis] == 0);
    (shared ? heads : queries)[axis] = 1;
  }
  return {Offsets(heads, strides), Offsets(queries, strides)};
}

AttentionPlan::Matrices AttentionPlan::MatricesOf(Ints strides, int64_t columns,
                                                  int64_t padded_columns) {
  Matrices matrices = {.heads = PlacesOf(strides).heads, .stride = strides.last(2)[0]};
  // Rows that lie far apart compete for a few sets of the cache, which tells if many blocks read
  // them.
  const bool pays = matrices.stride > columns && std::ssize(q_.queries) > 8 * kBlockQueries;
  if (pays || padded_columns != columns || (strides.back() != 1 && columns > 1)) {
    matrices.copy.emplace(DType::kFloat32, Shape{layout_.keys, columns},
                          View{{matrices.stride, strides.back()}}, View{{padded_columns, 1}});
    matrices.stride = padded_columns;
    matrices.copy_start = floats_each_;
    floats_each_ += AlignedFloats(layout_.keys * padded_columns);
  }
  return matrices;
}

const float* AttentionPlan::Matrices::Of(const float* data, int64_t head, bool is_copied,
                                         float* scratch) const {
  if (!copy) return data + heads[head];
  if (!is_copied) copy->Run(data + heads[head], scratch + copy_start, Workers());
  return scratch + copy_start;
}

void AttentionPlan::Run(const AttentionBuffers& buffers, float* scratch) {
  if (layout_.keys == 0) {
    std::fill_n(buffers.y, Product(layout_.shape), 0.0f);
    return;
  }
  const int64_t queries = std::ssize(q_.queries), blocks = DivideUp(queries, kBlockQueries);
  std::fill(copied_heads_.begin(), copied_heads_.end(), -1);
  workers_.For(std::ssize(q_.heads) * blocks, [&](int64_t task, int worker) {
    const int64_t head = task / blocks, first = task % blocks * kBlockQueries;
    float* const own = scratch + worker * floats_each_;
    const bool is_copied = std::exchange(copied_heads_[worker], head) == head;
    std::array<BlockMask, kMostMasks> masks;
    for (size_t i = 0; i < masks_.size(); ++i) {
      masks[i] = {{buffers.masks[i] + masks_[i].heads[head], &masks_[i].queries[first],
                   layout_.masks[i].strides.back()},
                  layout_.masks[i].replaces};
    }
    Attend({.queries = std::min(kBlockQueries, queries - first),
            .keys = layout_.keys,
            .depth = layout_.depth,
            .width = layout_.shape.back(),
            .scale = scale_,
            .zeroed = zeroed_,
            .is_cold = !is_copied && !k_.copy,
            .q = {buffers.q + q_.heads[head], &q_.queries[first], layout_.q.back()},
            .masks = std::span(masks).first(masks_.size()),
            .k = k_.Of(buffers.k, head, is_copied, own),
            .k_stride = k_.stride,
            .v = v_.Of(buffers.v, head, is_copied, own),
            .v_stride = v_.stride,
            .y = buffers.y + y_.heads[head],
            .y_rows = &y_.queries[first]},
           own);
  });
}

}  // namespace frieze::kernels

// The parts of their rules and kernels that MatMul, Conv and ConvTranspose have in common.

#ifndef FRIEZE_OPS_PRODUCTS_H_
#define FRIEZE_OPS_PRODUCTS_H_

#include <memory>

#include "core/kernel.h"
#include "core/op.h"
#include "kernels/gemm.h"
#include "kernels/plain_products.h"
#include "ops/epilogue.h"

namespace frieze {

class Dim;

// One dtype throughout, and an epilogue that suits an output of `channels`, which may be Unknown.
void ProductRules(Solver& s, const Dim& channels);

// The same of an epilogue whose inputs are `first` places on, but for the shape of its residual.
void EpilogueRules(Solver& s, int first, const Dim& channels);

// Fails if a batched product has more matrices than there is memory to list.
absl::Status CheckPairsFit(const Setup& setup);

// ---- In float32.

struct PackedWeights {
  static absl::StatusOr<PackedWeights> From(const kernels::WeightLayout& layout,
                                            const float* weights);

  const float* data() const { return static_cast<const float*>(memory.get()); }

  kernels::WeightLayout layout = {};
  std::shared_ptr<void> memory = {};
};

// Packs the weights, which are a constant.
absl::StatusOr<std::shared_ptr<const PackedWeights>> PackConstant(
    Binder& b, const kernels::WeightLayout& layout, int input = kWeightsInput);

// A filter whose groups were open when it was bound was packed as one group. This packs it again,
// if `layout` is another.
absl::StatusOr<PackedWeights> Regrouped(const PackedWeights& packed,
                                        const kernels::WeightLayout& layout, Ints shape);

// For an output whose last axis has `channels`.
kernels::Epilogue EpilogueOf(const Call& call, const kernels::Activation& activation,
                             int64_t channels, int first = 0);

// ---- In other dtypes.

// Refuses an epilogue of more than a bias.
absl::StatusOr<kernels::PlainProduct> BindPlainProduct(const Binder& b,
                                                       const kernels::Activation& activation);
kernels::PlainProduct::Buffers BuffersOf(const Call& call);

}  // namespace frieze

#endif  // FRIEZE_OPS_PRODUCTS_H_

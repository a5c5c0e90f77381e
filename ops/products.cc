#include "ops/products.h"

#include "core/memory.h"
#include "inference/binder.h"
#include "inference/solver.h"
#include "kernels/matmul.h"
#include "ops/work_tables.h"

namespace frieze {

void ProductRules(Solver& s, const Dim& channels) {
  const Fact x = s.input(0), y = s.output(0);
  s.Equal(x.dtype(), s.input(kWeightsInput).dtype());
  s.Equal(y.dtype(), x.dtype());
  EpilogueRules(s, 0, channels);
  if (s.has_input(kResidualInput)) s.Equal(y.shape(), s.input(kResidualInput).shape());
}

void EpilogueRules(Solver& s, int first, const Dim& channels) {
  for (const int i : {kBiasInput, kScaleInput, kResidualInput, kSlopeInput}) {
    if (!s.has_input(first + i)) continue;
    const Fact part = s.input(first + i);
    s.Equal(s.input(0).dtype(), part.dtype());
    if (i != kResidualInput && s.Equal(part.rank(), 1)) {
      s.Equal(part.dim(0), channels, i == kBiasInput ? "a bias" : "a factor",
              " of as many elements as it has output channels");
    }
  }
}

absl::Status CheckPairsFit(const Setup& setup) {
  const Ints y = setup.output_shape(0);
  const size_t matrix_axes =
      (setup.input_shape(0).size() > 1) + (setup.input_shape(kWeightsInput).size() > 1);
  return CheckTableFits(Product(y.first(y.size() - matrix_axes)),
                        sizeof(kernels::MatMulShape::Pair));
}

absl::StatusOr<PackedWeights> PackedWeights::From(const kernels::WeightLayout& layout,
                                                  const float* weights) {
  FRIEZE_ASSIGN(std::shared_ptr<void> memory,
                AllocateBytes(kernels::PackedSize(layout) * sizeof(float)));
  kernels::PackWeights(layout, weights, static_cast<float*>(memory.get()), Workers());
  return PackedWeights{layout, std::move(memory)};
}

absl::StatusOr<std::shared_ptr<const PackedWeights>> PackConstant(
    Binder& b, const kernels::WeightLayout& layout, int input) {
  const int64_t fields[] = {layout.groups,       layout.taps,         layout.depth,
                            layout.columns,      layout.group_stride, layout.tap_stride,
                            layout.depth_stride, layout.column_stride};
  const auto pack = [&](const Weight& weight) -> absl::StatusOr<PackedWeights> {
    FRIEZE_ASSIGN(std::shared_ptr<void> memory,
                  b.Allocate(kernels::PackedSize(layout) * sizeof(float)));
    FRIEZE_TRY(weight.Stream(
        kernels::PackingUnit(layout), [&](int64_t first, int64_t count, const void* piece) {
          kernels::PackPiece(layout, first, count, static_cast<const float*>(piece),
                             static_cast<float*>(memory.get()));
        }));
    return PackedWeights{layout, std::move(memory)};
  };
  return b.Pack<PackedWeights>(input, Cat("panels ", Ints(fields)), pack);
}

absl::StatusOr<PackedWeights> Regrouped(const PackedWeights& packed,
                                        const kernels::WeightLayout& layout, Ints shape) {
  if (packed.layout == layout) return packed;
  FRIEZE_ASSIGN(Tensor plain, AllocateTensor(DType::kFloat32, shape));
  kernels::UnpackWeights(packed.layout, packed.data(), MutableData<float>(plain));
  return PackedWeights::From(layout, Data<float>(plain));
}

kernels::Epilogue EpilogueOf(const Call& call, const kernels::Activation& activation,
                             int64_t channels, int first) {
  return {.y = call.out<float>(0),
          .y_stride = channels,
          .scale = call.in<float>(first + kScaleInput),
          .bias = call.in<float>(first + kBiasInput),
          .residual = call.in<float>(first + kResidualInput),
          .residual_stride = channels,
          .activation = activation,
          .slope = call.in<float>(first + kSlopeInput)};
}

absl::StatusOr<kernels::PlainProduct> BindPlainProduct(const Binder& b,
                                                       const kernels::Activation& activation) {
  if (b.has_input(kScaleInput) || b.has_input(kResidualInput) ||
      activation.kind != kernels::Activation::kNone) {
    return NotSupported("has no fused scale, residual or activation in ", b.input_dtype(0));
  }
  return kernels::PlainProduct::Of(b.input_dtype(0));
}

kernels::PlainProduct::Buffers BuffersOf(const Call& call) {
  return {call.in<void>(0), call.in<void>(kWeightsInput), call.in<void>(kBiasInput),
          call.out<void>(0)};
}

}  // namespace frieze

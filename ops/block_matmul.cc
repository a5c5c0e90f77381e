#include <algorithm>
#include <optional>

#include "core/half.h"
#include "core/memory.h"
#include "inference/binder.h"
#include "inference/solver.h"
#include "kernels/nibble_gemm.h"
#include "ops/block_quantized.h"
#include "ops/products.h"

namespace frieze {
namespace {

using Memory = std::shared_ptr<void>;

absl::StatusOr<Tensor> WithoutHalves(absl::StatusOr<Tensor> tensor) {
  if (!tensor.ok() || !IsHalf(tensor->dtype())) return tensor;
  FRIEZE_ASSIGN(Tensor wide, AllocateTensor(DType::kFloat32, tensor->shape()));
  WidenHalves(tensor->dtype(), tensor->data(), tensor->size(), MutableData<float>(wide));
  return wide;
}

absl::Status Pack(const NibbleLayout& layout, const Weight& weights, const Weight& scales,
                  const Weight* zeros, uint8_t* packed) {
  FRIEZE_ASSIGN(const Tensor wide_scales, WithoutHalves(scales.Load()));
  FRIEZE_ASSIGN(const Tensor wide_zeros, WithoutHalves(zeros ? zeros->Load() : Tensor()));
  kernels::PackScales(layout, Data<float>(wide_scales), zeros ? wide_zeros.data() : nullptr,
                      packed);
  const int64_t unit = layout.column_bytes();
  return weights.Stream(unit, [&](int64_t first, int64_t count, const void* piece) {
    kernels::PackNibbles(layout, first / unit, count / unit, static_cast<const uint8_t*>(piece),
                         packed);
  });
}

// Null unless the weights, scales and zero points are all constants.
absl::StatusOr<std::shared_ptr<const Memory>> PackConstants(Binder& b, const NibbleLayout& layout) {
  const Weight* const scales = b.constant(BlockMatMul::kScales);
  const Weight* const zeros = b.constant(BlockMatMul::kZeros);
  if (!b.constant(kWeightsInput) || !scales || (!zeros && b.has_input(BlockMatMul::kZeros))) {
    return nullptr;
  }
  std::string packing = Cat("nibbles ", layout.depth, " ", layout.block, " ", layout.bits);
  for (const int i : {BlockMatMul::kScales, BlockMatMul::kZeros}) {
    if (!b.has_input(i)) continue;
    // These go into the weights' packing, and have none of their own.
    const auto nothing = [](const Weight& /*part*/) { return absl::StatusOr<bool>(true); };
    FRIEZE_TRY(b.Pack<bool>(i, "with nibbles", nothing).status());
    packing += Cat(" ", reinterpret_cast<uintptr_t>(b.constant(i)->identity()));
  }
  return b.Pack<Memory>(kWeightsInput, packing, [&](const Weight& q) -> absl::StatusOr<Memory> {
    FRIEZE_ASSIGN(Memory memory, b.Allocate(kernels::PackedBytes(layout)));
    FRIEZE_TRY(Pack(layout, q, *scales, zeros, static_cast<uint8_t*>(memory.get())));
    return memory;
  });
}

absl::Status PackInputs(const Call& call, const NibbleLayout& layout, uint8_t* packed) {
  std::optional<Weight> zeros;
  if (call.has_input(BlockMatMul::kZeros)) zeros.emplace(call.input(BlockMatMul::kZeros));
  return Pack(layout, Weight(call.input(kWeightsInput)), Weight(call.input(BlockMatMul::kScales)),
              zeros ? &*zeros : nullptr, packed);
}

}  // namespace

void BlockMatMul::Rules(Solver& s) const {
  const Fact x = s.input(0), weights = s.input(kWeightsInput), y = s.output(0);
  const Fact scales = s.input(kScales), zeros = s.optional_input(kZeros);
  const NibbleLayout layout = {depth, columns, block, bits};
  s.Equal(x.dtype(), DType::kFloat32);
  s.Equal(y.dtype(), DType::kFloat32);
  s.Equal(weights.dtype(), DType::kUInt8);
  s.Require(scales.dtype(), FitsFloat32, "scales of 16 or 32 bits");
  const auto has_each = [&](Fact part, int64_t count, std::string_view what) {
    s.Equal(part.size(), columns * count, count, what, " for each of ", columns, " columns");
    s.Given(part.rank(), [&](int rank) {
      if (rank > 1) s.Equal(part.dim(0), columns, "a row of", what, " for each column");
    });
  };
  has_each(weights, layout.column_bytes(), " bytes of weights");
  has_each(scales, layout.blocks(), " scales");
  if (zeros.present()) {
    s.Given(zeros.dtype(), [&](DType dtype) {
      if (dtype == DType::kUInt8) {
        return has_each(zeros, layout.column_zero_bytes(), " bytes of zero points");
      }
      s.Require(zeros.dtype(), FitsFloat32, "zero points that are uint8 or floats");
      has_each(zeros, layout.blocks(), " zero points");
    });
  }
  s.Equal(y.rank(), x.rank());
  s.Given(x.rank(), [&](int rank) {
    s.Equal(x.dim(-1), depth, "rows as long as the columns of its weights");
    s.Equal(y.dim(-1), columns);
    for (int axis = 0; axis + 1 < rank; ++axis) s.Equal(y.dim(axis), x.dim(axis));
  });
  EpilogueRules(s, 0, columns);
  if (s.has_input(kResidualInput)) s.Equal(y.shape(), s.input(kResidualInput).shape());
}

KernelOr BlockMatMul::Bind(Binder& b) const {
  const bool float_zeros = b.has_input(kZeros) && b.input_dtype(kZeros) != DType::kUInt8;
  const NibbleLayout layout = {depth, columns, block, bits, float_zeros};
  FRIEZE_ASSIGN(const std::shared_ptr<const Memory> packed, PackConstants(b, layout));
  const auto prepare = [op = *this, layout, packed](Setup& setup) -> RunnerOr {
    const kernels::NibbleProduct product = {layout, Product(setup.input_shape(0)) / op.depth,
                                            op.rounds_rows};
    const int64_t own_bytes = packed ? 0 : RoundUp(kernels::PackedBytes(layout), kAlignment);
    setup.NeedScratch(own_bytes + product.ScratchBytes(setup.workers()));
    const auto* constant = packed ? static_cast<const uint8_t*>(packed->get()) : nullptr;
    return [&op, product, own_bytes, constant](const Call& call) -> absl::Status {
      auto* const scratch = call.scratch<uint8_t>();
      if (!constant) FRIEZE_TRY(PackInputs(call, product.layout, scratch));
      product.Run(call.in<float>(0), constant ? constant : scratch,
                  EpilogueOf(call, op.activation, op.columns), scratch + own_bytes, call.workers());
      return absl::OkStatus();
    };
  };
  return Kernel{.prepare = prepare, .in_place = {kResidualInput}};
}

}  // namespace frieze

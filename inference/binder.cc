#include "inference/binder.h"

#include <algorithm>

#include "core/half.h"
#include "core/memory.h"
#include "core/op.h"
#include "inference/weight_store.h"

namespace frieze {
namespace {

// Float32 stand-ins for the 16-bit floats among some operands. The others stand for themselves.
class Widened {
 public:
  absl::Status Cover(std::span<Value* const> operands) {
    originals_.assign(operands.begin(), operands.end());
    pointers_ = originals_;
    copies_.resize(operands.size());
    for (size_t i = 0; i < operands.size(); ++i) {
      if (!operands[i] || !IsHalf(operands[i]->tensor().dtype())) continue;
      FRIEZE_ASSIGN(copies_[i], AllocateTensor(DType::kFloat32, operands[i]->tensor().shape()));
      pointers_[i] = &copies_[i];
    }
    return absl::OkStatus();
  }

  void Widen() {
    for (size_t i = 0; i < copies_.size(); ++i) {
      if (pointers_[i] == originals_[i]) continue;
      const Tensor& half = originals_[i]->tensor();
      WidenHalves(half.dtype(), half.data(), half.size(),
                  MutableData<float>(ValueAccess::tensor(copies_[i])));
    }
  }

  // A kernel that makes its outputs may have given the stand-ins new shapes.
  absl::Status Narrow(const std::vector<DType>& dtypes, bool allocate) {
    for (size_t i = 0; i < copies_.size(); ++i) {
      if (pointers_[i] == originals_[i]) continue;
      const Tensor& wide = copies_[i].tensor();
      if (allocate) {
        FRIEZE_ASSIGN(*originals_[i], AllocateTensor(dtypes[i], wide.shape()));
      }
      NarrowToHalves(dtypes[i], Data<float>(wide), wide.size(),
                     MutableData(ValueAccess::tensor(*originals_[i])));
    }
    return absl::OkStatus();
  }

  std::span<Value* const> pointers() const { return pointers_; }

 private:
  std::vector<Value*> originals_;
  std::vector<Value*> pointers_;
  std::vector<Value> copies_;
};

Kernel BetweenConversions(Kernel wide, std::vector<DType> output_dtypes) {
  const bool makes_outputs = wide.makes_outputs;
  const auto prepare = [wide = std::move(wide),
                        dtypes = std::move(output_dtypes)](Setup& setup) -> RunnerOr {
    const auto inputs = std::make_shared<Widened>();
    const auto outputs = std::make_shared<Widened>();
    FRIEZE_TRY(inputs->Cover(setup.inputs()));
    FRIEZE_TRY(outputs->Cover(setup.outputs()));
    inputs->Widen();
    const Operands operands(inputs->pointers(), outputs->pointers());
    Setup inner(operands, setup.workers());
    FRIEZE_ASSIGN(const Runner run, wide.prepare(inner));
    setup.NeedScratch(inner.scratch_bytes());
    for (const int i : inner.inputs_read()) setup.Read(i);
    return [=, &wide, &dtypes](const Call& call) -> absl::Status {
      inputs->Widen();
      FRIEZE_TRY(run(Call(operands, call.workers(), call.scratch())));
      return outputs->Narrow(dtypes, wide.makes_outputs);
    };
  };
  return {.prepare = prepare, .makes_outputs = makes_outputs};
}

}  // namespace

Binder::PackedOr Binder::PackErased(int i, const std::string& packing,
                                    absl::FunctionRef<PackedOr(const Weight&)> pack) {
  inputs_[i].packed = true;
  return store_ ? store_->Get(*inputs_[i].weight, packing, pack) : pack(*inputs_[i].weight);
}

absl::StatusOr<std::shared_ptr<void>> Binder::Allocate(size_t bytes) const {
  return store_ ? store_->Allocate(bytes) : AllocateBytes(bytes);
}

KernelOr Binder::Bind(const Op& op) {
  KernelOr own = op.Bind(*this);
  if (own.ok() || CodeOf(own.status()) != ErrorCode::kUnsupported) return own;

  Binder wide(inputs_, outputs_, nullptr);
  bool has_halves = false;
  for (std::vector<Operand>* operands : {&wide.inputs_, &wide.outputs_}) {
    for (Operand& operand : *operands) {
      operand.weight = nullptr;
      if (!IsHalf(operand.dtype)) continue;
      operand.dtype = DType::kFloat32;
      has_halves = true;
    }
  }
  if (!has_halves) return own;
  KernelOr kernel = op.Bind(wide);
  if (!kernel.ok()) return own;
  for (Operand& input : inputs_) input.packed = false;
  std::vector<DType> dtypes;
  for (const Operand& output : outputs_) dtypes.push_back(output.dtype);
  return BetweenConversions(*std::move(kernel), std::move(dtypes));
}

}  // namespace frieze

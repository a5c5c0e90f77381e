// What an op's Bind sees: dtypes, and which inputs are constants. It sees no other size or rank, so
// one kernel serves whatever sizes come.

#ifndef FRIEZE_INFERENCE_BINDER_H_
#define FRIEZE_INFERENCE_BINDER_H_

#include <memory>
#include <optional>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

#include "absl/functional/function_ref.h"
#include "core/dtypes.h"
#include "core/kernel.h"
#include "core/weight.h"

namespace frieze {

class Op;
class WeightStore;

class Binder {
 public:
  struct Operand {
    bool present = true;  // For an output: whether anything reads it.
    DType dtype = DType::kFloat32;
    const Weight* weight = nullptr;
    ValueKind kind = ValueKind::kTensor;
    bool packed = false;
  };

  // `store` may be null, and then nothing is shared.
  Binder(std::vector<Operand> inputs, std::vector<Operand> outputs, WeightStore* store,
         std::vector<Body> bodies = {})
      : inputs_(std::move(inputs)),
        outputs_(std::move(outputs)),
        store_(store),
        bodies_(std::move(bodies)) {}

  int input_count() const { return static_cast<int>(inputs_.size()); }
  int output_count() const { return static_cast<int>(outputs_.size()); }
  bool has_input(int i) const { return i < input_count() && inputs_[i].present; }
  // Whether anything reads output `i`. It has memory either way, but need not be written.
  bool wanted(int i) const { return i < output_count() && outputs_[i].present; }

  const std::vector<Body>& bodies() const { return bodies_; }

  ValueKind input_kind(int i) const { return inputs_[i].kind; }
  // Of a tensor, or of the tensors in a sequence.
  DType input_dtype(int i) const { return inputs_[i].dtype; }
  DType output_dtype(int i) const { return outputs_[i].dtype; }

  // The weight on input `i`, or null if it is not a constant. The rules have accepted its shape, as
  // far as they could without the sizes of the other inputs.
  const Weight* constant(int i) const { return has_input(i) ? inputs_[i].weight : nullptr; }

  // The form of constant input `i` that the kernel wants, which `pack` makes from its Weight, or
  // from its Tensor, and returns as a StatusOr<T>. It is made once for each weight and `packing`,
  // which must name the form and every attribute that it depends on. At run time the input then has
  // a shape, but no elements. Nodes are bound in parallel, so `pack` runs on one thread.
  template <class T, class F>
  absl::StatusOr<std::shared_ptr<const T>> Pack(int i, const std::string& packing, const F& pack) {
    FRIEZE_ASSIGN(const Packed packed,
                  PackErased(i, packing, [&](const Weight& weight) -> PackedOr {
                    if constexpr (std::is_invocable_v<F, const Weight&>) {
                      return Shared<T>(pack(weight));
                    } else {
                      FRIEZE_ASSIGN(const Tensor tensor, weight.Load());
                      return Shared<T>(pack(tensor));
                    }
                  }));
    return std::static_pointer_cast<const T>(packed);
  }

  // Memory for a packed form, uninitialised and aligned to kAlignment.
  absl::StatusOr<std::shared_ptr<void>> Allocate(size_t bytes) const;

  // ---- For whoever drives the kernel.

  // The op's own kernel; or, if it refuses 16-bit floats, its float32 one between conversions.
  KernelOr Bind(const Op& op);
  bool packed(int i) const { return inputs_[i].packed; }

 private:
  using Packed = std::shared_ptr<const void>;
  using PackedOr = absl::StatusOr<Packed>;

  template <class T>
  static PackedOr Shared(absl::StatusOr<T> result) {
    if (!result.ok()) return result.status();
    return Packed(std::make_shared<T>(*std::move(result)));
  }

  PackedOr PackErased(int i, const std::string& packing,
                      absl::FunctionRef<PackedOr(const Weight&)> pack);

  std::vector<Operand> inputs_;
  std::vector<Operand> outputs_;
  WeightStore* store_;
  std::vector<Body> bodies_;
};

}  // namespace frieze

#endif  // FRIEZE_INFERENCE_BINDER_H_

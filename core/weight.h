#ifndef FRIEZE_CORE_WEIGHT_H_
#define FRIEZE_CORE_WEIGHT_H_

#include <functional>
#include <memory>
#include <optional>

#include "absl/functional/function_ref.h"
#include "core/status.h"
#include "frieze/tensor.h"

namespace frieze {

// A constant tensor whose elements need not be in memory: they may still be a range of the model's
// file, or a computation on other weights. Immutable; copies are the same weight.
class Weight {
 public:
  using Reader = std::function<absl::StatusOr<Tensor>()>;

  // Copies `size` of the elements' bytes, from `offset`.
  using RangeReader = std::function<absl::Status(int64_t offset, int64_t size, void* out)>;
  using Visitor = absl::FunctionRef<void(int64_t first, int64_t count, const void* elements)>;

  // `tensor` owns its elements.
  explicit Weight(Tensor tensor);
  // `shape` has passed CheckedSize. `read` gives a tensor of that type, and is safe on any thread.
  Weight(DType dtype, Shape shape, Reader read, RangeReader read_range = {}, int cost = 0);

  DType dtype() const { return state_->dtype; }
  const Shape& shape() const { return state_->shape; }
  int64_t size() const;
  size_t byte_size() const;
  // For a weight that computes itself, how many nodes each Load evaluates.
  int cost() const { return state_->cost; }

  // The elements if they are in memory, or else null.
  const Tensor* resident() const { return state_->tensor ? &*state_->tensor : nullptr; }

  // Reads the elements anew on each call, and keeps nothing.
  absl::StatusOr<Tensor> Load() const;

  // The same, a piece at a time where that can be done, so that the elements pass through the cache
  // and are never all in memory. Each piece starts at a multiple of `unit` elements.
  absl::Status Stream(int64_t unit, Visitor visit) const;

  // Equal for copies of one weight, for as long as any of them lives.
  const void* identity() const { return state_.get(); }

 private:
  struct State {
    DType dtype;
    Shape shape;
    std::optional<Tensor> tensor;
    Reader read;
    RangeReader read_range;
    int cost = 0;
  };

  std::shared_ptr<const State> state_;
};

}  // namespace frieze

#endif  // FRIEZE_CORE_WEIGHT_H_

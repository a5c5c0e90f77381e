#ifndef FRIEZE_INFERENCE_WEIGHT_STORE_H_
#define FRIEZE_INFERENCE_WEIGHT_STORE_H_

#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <utility>

#include "absl/functional/function_ref.h"
#include "core/weight.h"

namespace frieze {

// Makes each packing of each weight once, however many nodes and plans ask for it, and from however
// many threads. It is needed only while plans are made: their kernels keep what they use.
class WeightStore {
 public:
  using Packed = std::shared_ptr<const void>;

  absl::StatusOr<Packed> Get(const Weight& weight, const std::string& packing,
                             absl::FunctionRef<absl::StatusOr<Packed>(const Weight&)> pack);

  // The weight as it is.
  absl::StatusOr<Tensor> Load(const Weight& weight);

  // Memory for a packing. It is cut from large slabs, so that it can lie in huge pages.
  absl::StatusOr<std::shared_ptr<void>> Allocate(size_t bytes);

 private:
  struct Entry {
    explicit Entry(Weight source) : weight(std::move(source)) {}

    Weight weight;  // Held so that no other takes its identity.
    std::once_flag once;
    absl::StatusOr<Packed> packed;
  };

  std::mutex mutex_;
  std::map<std::pair<const void*, std::string>, Entry> entries_;
  std::shared_ptr<void> slab_;
  size_t slab_bytes_ = 0;
  size_t slab_used_ = 0;
};

}  // namespace frieze

#endif  // FRIEZE_INFERENCE_WEIGHT_STORE_H_

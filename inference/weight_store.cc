#include "inference/weight_store.h"

#include <algorithm>

#include "core/memory.h"
#include "core/shapes.h"

namespace frieze {

absl::StatusOr<WeightStore::Packed> WeightStore::Get(
    const Weight& weight, const std::string& packing,
    absl::FunctionRef<absl::StatusOr<Packed>(const Weight&)> pack) {
  std::unique_lock lock(mutex_);
  Entry& entry = entries_.try_emplace({weight.identity(), packing}, weight).first->second;
  lock.unlock();
  std::call_once(entry.once, [&] { entry.packed = pack(weight); });
  return entry.packed;
}

absl::StatusOr<Tensor> WeightStore::Load(const Weight& weight) {
  if (const Tensor* tensor = weight.resident()) return *tensor;
  FRIEZE_ASSIGN(const Packed packed,
                Get(weight, "", [](const Weight& source) -> absl::StatusOr<Packed> {
                  FRIEZE_ASSIGN(Tensor tensor, source.Load());
                  return Packed(std::make_shared<Tensor>(std::move(tensor)));
                }));
  return *static_cast<const Tensor*>(packed.get());
}

absl::StatusOr<std::shared_ptr<void>> WeightStore::Allocate(size_t bytes) {
  constexpr size_t kLargestSlab = size_t{128} << 20;
  constexpr size_t kGrowth = 32;
  if (bytes == 0 || bytes > kLargestSlab / 4) return AllocateBytes(bytes);
  bytes = RoundUp(static_cast<int64_t>(bytes), kAlignment);
  const std::lock_guard lock(mutex_);
  if (slab_used_ + bytes > slab_bytes_) {
    const size_t size =
        WithRoom(bytes, std::min(kGrowth * std::max(bytes, slab_bytes_), kLargestSlab));
    FRIEZE_ASSIGN(slab_, AllocateBytes(size));
    slab_bytes_ = size;
    slab_used_ = 0;
  }
  std::byte* const start = static_cast<std::byte*>(slab_.get()) + slab_used_;
  slab_used_ += bytes;
  return std::shared_ptr<void>(slab_, start);
}

}  // namespace frieze

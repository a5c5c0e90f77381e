#include "runtime/executor_pool.h"

#include <utility>

#include "core/machine.h"

namespace frieze {

// A burst of more runs at once than there are places leaves nothing of the surplus behind.
ExecutorPool::ExecutorPool(std::unique_ptr<const Plan> plan)
    : plan_(std::move(plan)), idle_(2 * static_cast<size_t>(AvailableProcessors())) {}

absl::Status ExecutorPool::Run(std::span<const Value* const> inputs, const RunControl& control,
                               Executor::Receiver receive) const {
  // If this throws, the executor is dropped, whatever state it was left in.
  std::unique_ptr<Executor> executor = Borrow();
  absl::Status status = executor->Run(inputs, control);
  if (status.ok()) status = executor->TakeOutputs(receive);
  if (status.ok() || CodeOf(status) != ErrorCode::kOutOfMemory) Return(std::move(executor));
  return status;
}

void ExecutorPool::Trim() const {
  for (std::atomic<Executor*>& place : idle_) delete place.exchange(nullptr);
}

std::unique_ptr<Executor> ExecutorPool::Borrow() const {
  for (std::atomic<Executor*>& place : idle_) {
    if (place.load(std::memory_order_relaxed) == nullptr) continue;
    if (Executor* const executor = place.exchange(nullptr))
      return std::unique_ptr<Executor>(executor);
  }
  return std::make_unique<Executor>(*plan_);
}

void ExecutorPool::Return(std::unique_ptr<Executor> executor) const {
  Executor* const returned = executor.release();
  for (std::atomic<Executor*>& place : idle_) {
    if (Executor* none = nullptr; place.compare_exchange_strong(none, returned)) return;
  }
  delete returned;
}

}  // namespace frieze

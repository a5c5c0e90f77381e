#include "runtime/executor_pool.h"

namespace frieze {

absl::Status ExecutorPool::Run(std::span<const Value* const> inputs, const RunControl& control,
                               Executor::Receiver receive) const {
  std::unique_ptr<Executor> executor;
  {
    const std::lock_guard lock(mutex_);
    if (!idle_.empty()) {
      executor = std::move(idle_.back());
      idle_.pop_back();
    }
  }
  if (!executor) executor = std::make_unique<Executor>(*plan_);
  // If this throws, the executor is dropped, whatever state it was left in.
  absl::Status status = executor->Run(inputs, control);
  if (status.ok()) status = executor->TakeOutputs(receive);
  const std::lock_guard lock(mutex_);
  idle_.push_back(std::move(executor));
  return status;
}

}  // namespace frieze

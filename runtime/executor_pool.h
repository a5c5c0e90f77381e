#ifndef FRIEZE_RUNTIME_EXECUTOR_POOL_H_
#define FRIEZE_RUNTIME_EXECUTOR_POOL_H_

#include <memory>
#include <mutex>
#include <utility>
#include <vector>

#include "runtime/executor.h"

namespace frieze {

// A plan that many threads may run at once. Each run borrows an executor from a free list.
class ExecutorPool {
 public:
  explicit ExecutorPool(std::unique_ptr<const Plan> plan) : plan_(std::move(plan)) {}

  const Plan& plan() const { return *plan_; }

  absl::Status Run(std::span<const Value* const> inputs, const RunControl& control,
                   Executor::Receiver receive) const;

 private:
  std::unique_ptr<const Plan> plan_;
  mutable std::mutex mutex_;
  mutable std::vector<std::unique_ptr<Executor>> idle_;
};

}  // namespace frieze

#endif  // FRIEZE_RUNTIME_EXECUTOR_POOL_H_

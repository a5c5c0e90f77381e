#ifndef FRIEZE_RUNTIME_EXECUTOR_POOL_H_
#define FRIEZE_RUNTIME_EXECUTOR_POOL_H_

#include <atomic>
#include <memory>
#include <vector>

#include "runtime/executor.h"

namespace frieze {

// A plan that many threads may run at once. Each run borrows an idle executor, or makes one. It
// takes no lock, so a process may fork while another thread is running it.
class ExecutorPool {
 public:
  explicit ExecutorPool(std::unique_ptr<const Plan> plan);
  ~ExecutorPool() { Trim(); }

  const Plan& plan() const { return *plan_; }

  absl::Status Run(std::span<const Value* const> inputs, const RunControl& control,
                   Executor::Receiver receive) const;

  // Drops the idle executors.
  void Trim() const;

 private:
  std::unique_ptr<Executor> Borrow() const;
  void Return(std::unique_ptr<Executor> executor) const;

  std::unique_ptr<const Plan> plan_;
  mutable std::vector<std::atomic<Executor*>> idle_;  // Each is owned, or null.
};

}  // namespace frieze

#endif  // FRIEZE_RUNTIME_EXECUTOR_POOL_H_

// The terms of one run. They must hold wherever the run's work is done, down to the innermost loop
// and allocation, so they follow its threads and are not passed from hand to hand.

#ifndef FRIEZE_CORE_RUN_CONTEXT_H_
#define FRIEZE_CORE_RUN_CONTEXT_H_

#include <chrono>
#include <cstdint>
#include <memory>
#include <optional>
#include <stop_token>

#include "core/status.h"

namespace frieze {

class Budget;

struct RunContext {
  // Stands in for the seeds of all random ops.
  struct Seed {
    uint64_t key = 0;
    uint64_t next_stream = 0;  // Each draw takes one.
  };

  // Makes a context, or none, this thread's for as long as it lives. The loops of Workers do as
  // their caller does.
  class Scope {
   public:
    explicit Scope(RunContext* context);
    Scope(const Scope&) = delete;
    Scope& operator=(const Scope&) = delete;
    ~Scope();

   private:
    RunContext* outer_;
  };

  // Null outside a run, and in one that has no terms.
  static RunContext* Current();
  // The same, but null too unless the run can be stopped.
  static const RunContext* Stoppable();

  // Fails once the run should stop.
  absl::Status Check() const;

  std::optional<std::chrono::steady_clock::time_point> deadline = {};
  std::stop_token stop_token = {};
  std::shared_ptr<Budget> budget = {};
  std::optional<Seed> seed = {};
};

// What a loop of Workers throws, in place of its next task, once its run should stop. No kernel
// then goes on with half its work done, and none needs a check of its own.
struct Interruption {
  absl::Status status;
};

}  // namespace frieze

#endif  // FRIEZE_CORE_RUN_CONTEXT_H_

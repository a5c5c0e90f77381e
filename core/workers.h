// Parallel loops on the process's one thread pool.

#ifndef FRIEZE_CORE_WORKERS_H_
#define FRIEZE_CORE_WORKERS_H_

#include <cstdint>

#include "absl/functional/function_ref.h"

namespace frieze {

// A cap on the threads that a loop may use, the caller's among them. The pool is made at first use
// and serves one loop at a time; a caller that finds it busy, as in a nested loop, works alone. So
// results must not depend on which worker takes a task, nor on how many take part.
class Workers {
 public:
  // Only the calling thread.
  Workers() = default;
  // 0 means every available processor, and more than those are never used.
  explicit Workers(int threads);

  int count() const { return count_; }

  // Calls `task(index, worker)` for each index below `tasks`, and returns when all have finished.
  // `worker` is below count(), and no two tasks that run at once share one: it picks scratch.
  // Each worker starts on its own run of consecutive indices, so that from one loop to the next it
  // meets the data in its own cache, and then takes what others have left.
  void For(int64_t tasks, absl::FunctionRef<void(int64_t index, int worker)> task) const;

  // Covers [0, size) with calls of `task(begin, end)`. Each `begin` is a multiple of `grain`, the
  // least amount that is worth handing to a thread: a few microseconds of work.
  void ForRanges(int64_t size, int64_t grain,
                 absl::FunctionRef<void(int64_t begin, int64_t end)> task) const;

 private:
  int count_ = 1;
};

}  // namespace frieze

#endif  // FRIEZE_CORE_WORKERS_H_

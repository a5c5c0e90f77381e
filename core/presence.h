// What the thread pool knows of the threads that call on it.

#ifndef FRIEZE_CORE_PRESENCE_H_
#define FRIEZE_CORE_PRESENCE_H_

#include <atomic>

namespace frieze {

// While it lives, the pool leaves a processor to this thread. Without it, two runs on two
// processors would be three threads, and a loop would wait for whichever had been put aside.
class Presence {
 public:
  Presence();
  Presence(const Presence&) = delete;
  ~Presence() { count_.fetch_sub(1, std::memory_order_relaxed); }

 private:
  std::atomic<int>& count_;
};

// While it lives, this thread's loops do not use the pool.
class Solitude {
 public:
  Solitude();
  Solitude(const Solitude&) = delete;
  ~Solitude();
};

}  // namespace frieze

#endif  // FRIEZE_CORE_PRESENCE_H_

#include "core/workers.h"

#include <pthread.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <exception>
#include <memory>
#include <thread>
#include <utility>
#include <vector>

#include "core/machine.h"
#include "core/memory.h"
#include "core/presence.h"
#include "core/run_context.h"
#include "core/shapes.h"
#include "core/subnormals.h"

namespace frieze {
namespace {

using Task = absl::FunctionRef<void(int64_t, int)>;

void Pause() {
#if defined(__x86_64__)
  __builtin_ia32_pause();
#elif defined(__aarch64__)
  asm volatile("yield");
#endif
}

// Spins until `done()`, but for no longer than the serial work between two loops of a run usually
// takes: waking a sleeping thread costs some 50 microseconds, and spinning costs a core.
template <class Done>
bool SpinUntil(const Done& done) {
  const auto limit = std::chrono::steady_clock::now() + std::chrono::milliseconds(1);
  do {
    for (int i = 0; i < 64; ++i) {
      if (done()) return true;
      Pause();
    }
  } while (std::chrono::steady_clock::now() < limit);
  return false;
}

class Pool {
 public:
  // Never destroyed, so that exiting does not wait on its threads. A forked child has none of
  // them, and so makes a pool of its own.
  static Pool& Get() {
    static std::atomic<Pool*> instance = nullptr;
    [[maybe_unused]] static const int kRegistered =
        pthread_atfork(nullptr, nullptr, [] { instance = nullptr; });
    Pool* pool = instance.load(std::memory_order_acquire);
    if (pool != nullptr) return *pool;
    auto fresh = std::make_unique<Pool>();
    return instance.compare_exchange_strong(pool, fresh.get()) ? *fresh.release() : *pool;
  }

  std::atomic<int>& callers() { return callers_; }

  // Returns false, having done nothing, if another loop has the pool, or no processor is free.
  bool TryRun(int workers, int64_t tasks, Task task) {
    workers = std::min(workers, FreeSeats());
    if (workers < 2 || busy_.exchange(true, std::memory_order_acquire)) return false;
    StartThreads(workers);
    task_ = &task;
    workers_ = workers;
    flushes_ = SubnormalMode::flushes();
    context_ = RunContext::Current();
    for (int i = 0; i < workers; ++i) {
      seats_[i].next.store(tasks * i / workers, std::memory_order_relaxed);
      seats_[i].end = tasks * (i + 1) / workers;
    }
    for (int i = 1; i < workers; ++i) {
      if (seats_[i].state.exchange(kInvited) == kAsleep) seats_[i].state.notify_one();
    }
    Work(0);
    for (int i = 1; i < workers; ++i) Dismiss(seats_[i]);
    const std::exception_ptr failure = std::exchange(failure_, nullptr);
    failed_.store(false, std::memory_order_relaxed);
    busy_.store(false, std::memory_order_release);
    if (failure) std::rethrow_exception(failure);
    return true;
  }

 private:
  enum State : int { kIdle, kAsleep, kInvited, kWorking };

  struct alignas(kAlignment) Seat {
    std::atomic<int> state = kIdle;
    std::atomic<int64_t> next = 0;  // This worker's share of the tasks is [next, end).
    int64_t end = 0;
  };

  // For one caller and its helpers.
  int FreeSeats() const {
    return static_cast<int>(seats_.size()) + 1 - callers_.load(std::memory_order_relaxed);
  }

  void StartThreads(int workers) {
    try {
      for (; threads_ < workers; ++threads_) std::thread(&Pool::Serve, this, threads_).detach();
    } catch (const std::exception&) {
      // No thread can be had, or no memory for one. Others take the tasks of the empty seats.
    }
  }

  [[noreturn]] void Serve(int worker) {
    std::atomic<int>& state = seats_[worker].state;
    while (true) {
      int expected = kIdle;
      SpinUntil([&] {
        return state.load(std::memory_order_relaxed) == kInvited || worker >= FreeSeats();
      });
      if (state.compare_exchange_strong(expected, kAsleep)) state.wait(kAsleep);
      expected = kInvited;
      if (!state.compare_exchange_strong(expected, kWorking)) continue;
      const SubnormalMode mode(flushes_);
      const RunContext::Scope scope(context_);
      Work(worker);
      state.store(kIdle, std::memory_order_release);
    }
  }

  void Work(int worker) {
    try {
      for (int i = 0; i < workers_; ++i) {
        Seat& seat = seats_[(worker + i) % workers_];
        while (seat.next.load(std::memory_order_relaxed) < seat.end) {
          const int64_t index = seat.next.fetch_add(1, std::memory_order_relaxed);
          if (index < seat.end) (*task_)(index, worker);
        }
      }
    } catch (...) {
      if (!failed_.exchange(true)) failure_ = std::current_exception();
    }
  }

  // Withdraws an invitation that was not taken up, or else waits for the worker's last task.
  static void Dismiss(Seat& seat) {
    int expected = kInvited;
    if (seat.state.compare_exchange_strong(expected, kIdle)) return;
    const auto finished = [&] { return seat.state.load(std::memory_order_acquire) != kWorking; };
    while (!SpinUntil(finished)) std::this_thread::yield();
  }

  std::vector<Seat> seats_ = std::vector<Seat>(AvailableProcessors());
  alignas(kAlignment) std::atomic<int> callers_ = 0;
  alignas(kAlignment) std::atomic<bool> busy_ = false;
  int threads_ = 1;  // Seat 0 is the caller's.
  int workers_ = 0;
  bool flushes_ = false;
  RunContext* context_ = nullptr;
  const Task* task_ = nullptr;
  std::atomic<bool> failed_ = false;
  std::exception_ptr failure_;
};

thread_local int solitudes = 0;

void Loop(int workers, int64_t tasks, Task task) {
  if (workers > 1 && solitudes == 0 && Pool::Get().TryRun(workers, tasks, task)) return;
  for (int64_t index = 0; index < tasks; ++index) task(index, 0);
}

}  // namespace

Presence::Presence() : count_(Pool::Get().callers()) {
  count_.fetch_add(1, std::memory_order_relaxed);
}

Solitude::Solitude() { ++solitudes; }

Solitude::~Solitude() { --solitudes; }

Workers::Workers(int threads)
    : count_(threads > 0 ? std::min(threads, AvailableProcessors()) : AvailableProcessors()) {}

void Workers::For(int64_t tasks, Task task) const {
  const int workers = static_cast<int>(std::min<int64_t>(count_, tasks));
  const RunContext* const run = RunContext::Stoppable();
  if (run == nullptr) return Loop(workers, tasks, task);
  Loop(workers, tasks, [&](int64_t index, int worker) {
    if (absl::Status status = run->Check(); !status.ok()) throw Interruption{std::move(status)};
    task(index, worker);
  });
}

void Workers::ForRanges(int64_t size, int64_t grain,
                        absl::FunctionRef<void(int64_t, int64_t)> task) const {
  // A few ranges each let the others make up for a worker that starts late.
  constexpr int64_t kRangesPerWorker = 4;
  // A run stops only between ranges, so where it may have to, none is longer than this.
  constexpr int64_t kMostGrains = 128;
  if (size <= 0) return;
  grain = std::max<int64_t>(grain, 1);
  if (size / 2 < grain) return task(0, size);
  const int64_t grains = DivideUp(size, grain);
  int64_t ranges = count_ == 1 ? 1 : std::min(grains, count_ * kRangesPerWorker);
  if (RunContext::Stoppable()) ranges = std::max(ranges, grains / kMostGrains);
  if (ranges == 1) return task(0, size);
  const auto start = [&](int64_t range) {
    return (grains / ranges * range + grains % ranges * range / ranges) * grain;
  };
  For(ranges,
      [&](int64_t index, int /*worker*/) { task(start(index), std::min(size, start(index + 1))); });
}

}  // namespace frieze

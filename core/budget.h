// A limit on the memory that a session's runs hold at once.

#ifndef FRIEZE_CORE_BUDGET_H_
#define FRIEZE_CORE_BUDGET_H_

#include <atomic>
#include <cstddef>
#include <memory>
#include <utility>

#include "core/status.h"
#include "frieze/value.h"

namespace frieze {

// Safe on any thread.
class Budget {
 public:
  explicit Budget(size_t limit) : limit_(limit) {}

  size_t held() const { return held_.load(std::memory_order_relaxed); }

 private:
  friend class Charge;

  size_t limit_;
  std::atomic<size_t> held_ = 0;
};

// Bytes that count against a budget for as long as this lives.
class Charge {
 public:
  Charge() = default;
  Charge(Charge&& other) noexcept
      : budget_(std::move(other.budget_)), bytes_(std::exchange(other.bytes_, 0)) {}
  ~Charge() { Lift(); }

  // Against the budget of the run that this thread works for, if there is one.
  absl::Status Add(size_t bytes);
  void Lift();

 private:
  std::shared_ptr<Budget> budget_;
  size_t bytes_ = 0;
};

// The deleter of memory that has been charged for.
struct ChargedDeleter {
  void (*release)(void*);
  Charge charge;

  void operator()(void* memory) {
    release(memory);
    charge.Lift();
  }
};

// Takes the memory of `value`, which no other thread holds, off its budget.
void Discharge(const Value& value);

}  // namespace frieze

#endif  // FRIEZE_CORE_BUDGET_H_

#include "core/budget.h"

#include <cmath>
#include <string>

#include "core/run_context.h"
#include "core/tensors.h"

namespace frieze {
namespace {

std::string Amount(size_t bytes) {
  constexpr size_t kMiB = size_t{1} << 20;
  if (bytes < kMiB) return Count(static_cast<int64_t>(bytes), "byte");
  const size_t tenths = std::llround(10.0 * static_cast<double>(bytes) / kMiB);
  return Cat(tenths / 10, tenths % 10 == 0 ? "" : Cat(".", tenths % 10), " MiB");
}

}  // namespace

absl::Status Charge::Add(size_t bytes) {
  const RunContext* const run = RunContext::Current();
  if (run == nullptr || !run->budget) return absl::OkStatus();
  Budget& budget = *run->budget;
  size_t held = budget.held();
  do {
    if (bytes > budget.limit_ - held) {
      return OutOfMemory("needs ", Amount(bytes),
                         held == 0 ? "" : Cat(" beside the ", Amount(held), " in use"),
                         ", but the memory limit is ", Amount(budget.limit_));
    }
  } while (!budget.held_.compare_exchange_weak(held, held + bytes, std::memory_order_relaxed));
  budget_ = run->budget;
  bytes_ += bytes;
  return absl::OkStatus();
}

void Charge::Lift() {
  if (bytes_ != 0) budget_->held_.fetch_sub(std::exchange(bytes_, 0), std::memory_order_relaxed);
}

void Discharge(const Value& value) {
  if (value.kind() != ValueKind::kTensor) {
    for (const Value& item : value.items()) Discharge(item);
  } else if (auto* deleter = get_deleter<ChargedDeleter>(TensorAccess::owner(value.tensor()))) {
    deleter->charge.Lift();
  }
}

}  // namespace frieze

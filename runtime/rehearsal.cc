// How an Executor finds what a run would need, without the run.

#include <algorithm>

#include "core/budget.h"
#include "core/run_context.h"
#include "runtime/executor.h"

namespace frieze {
namespace {

// Arithmetic on sizes is worth doing to learn more sizes, up to tensors of this many elements.
constexpr int64_t kMostComputed = int64_t{1} << 20;

bool HasElements(const Value* value) {
  const Tensor* tensor = value ? &ValueAccess::tensor(*value) : nullptr;
  return !tensor || tensor->data() != nullptr || tensor->size() == 0;
}

}  // namespace

// It goes through the motions of a first run, under a budget that only counts. Memory is set aside
// as ever, but next to none is touched, and so the system gives none.
absl::StatusOr<Executor::Needs> Executor::Rehearse(std::span<const Value* const> inputs,
                                                   const Workers& workers) && {
  RunContext context = {.budget = std::make_shared<Budget>(SIZE_MAX)};
  const RunContext::Scope scope(&context);
  std::vector<bool> sized(plan_.slots.size(), true);
  for (size_t i = 0; i < inputs.size(); ++i) {
    sized[plan_.inputs[i]] = inputs[i]->kind() == ValueKind::kTensor;
    Borrow(plan_.inputs[i], ValueAccess::tensor(*inputs[i]), nullptr);
  }

  Needs needs;
  for (int index = 0; index < std::ssize(plan_.steps); ++index) {
    const Plan::Step& step = plan_.steps[index];
    bool can_size = std::all_of(step.inputs.begin(), step.inputs.end(),
                                [&](int slot) { return slot < 0 || sized[slot]; });
    if (can_size) {
      const absl::StatusOr<bool> rehearsed = RehearseStep(index, workers);
      FRIEZE_TRY(Prefixed(rehearsed.status(), *step.origin, " "));
      can_size = *rehearsed;
    }
    if (!can_size) {
      for (const int slot : step.outputs) sized[slot] = false;
      needed_[index] = needs.complete = false;
      FRIEZE_TRY(PlaceMemory(index));
    }
    needs.bytes = std::max(needs.bytes, context.budget->held());
    for (const int slot : step.released) Release(slot);
  }
  if (!needs.complete) return needs;
  FRIEZE_TRY(Settle());
  needs.bytes = std::max(needs.bytes, context.budget->held() + CopiedOutputBytes());
  return needs;
}

// Says whether the outputs could be sized. Those that are not computed are left with no elements.
absl::StatusOr<bool> Executor::RehearseStep(int index, const Workers& workers) {
  const Plan::Step& step = plan_.steps[index];
  const Prepared& prepared = prepared_[index];
  const bool can_compute =
      step.steady && (step.kernel.reads_only_shapes ||
                      std::all_of(prepared.inputs.begin(), prepared.inputs.end(), HasElements));
  if (step.kernel.makes_outputs && !can_compute) return false;
  try {
    const absl::Status status = Prepare(index, workers);
    if (!status.ok() && CodeOf(status) == ErrorCode::kInternal) return false;
    FRIEZE_TRY(status);
  } catch (const Error&) {
    return false;  // The kernel asked for elements that only a run would have.
  }

  const auto is_small = [&](int slot) { return tensor(slot).size() <= kMostComputed; };
  if (step.kernel.makes_outputs ||
      (can_compute && std::all_of(step.outputs.begin(), step.outputs.end(), is_small))) {
    FRIEZE_TRY(RunStep(index, {workers}));
    return true;
  }
  FRIEZE_TRY(PlaceMemory(index));
  for (const int slot : step.outputs) {
    FRIEZE_TRY(Renew(slot));
    TensorAccess::Point(tensor(slot), nullptr, TensorAccess::owner(tensor(slot)));
  }
  return true;
}

// Of the outputs that cannot leave in the memory that they were computed in.
size_t Executor::CopiedOutputBytes() {
  std::vector<bool> gone(plan_.slots.size());
  size_t bytes = 0;
  for (const int slot : plan_.outputs) {
    const int root = plan_.slots[slot].root;
    if (gone[root] || !plan_.slots[root].is_transient()) bytes += tensor(slot).byte_size();
    gone[root] = true;
  }
  return bytes;
}

}  // namespace frieze

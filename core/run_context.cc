#include "core/run_context.h"

#include <utility>

namespace frieze {
namespace {

thread_local RunContext* current = nullptr;

}  // namespace

RunContext::Scope::Scope(RunContext* context) : outer_(std::exchange(current, context)) {}

RunContext::Scope::~Scope() { current = outer_; }

RunContext* RunContext::Current() { return current; }

const RunContext* RunContext::Stoppable() {
  return current && (current->deadline || current->stop_token.stop_possible()) ? current : nullptr;
}

absl::Status RunContext::Check() const {
  if (stop_token.stop_requested()) return MakeStatus(ErrorCode::kDeadline, "the run was stopped");
  if (deadline && std::chrono::steady_clock::now() > *deadline) {
    return MakeStatus(ErrorCode::kDeadline, "the run passed its deadline");
  }
  return absl::OkStatus();
}

}  // namespace frieze

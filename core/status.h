// Errors inside the library are absl::Status, made by one function for each public ErrorCode.

#ifndef FRIEZE_CORE_STATUS_H_
#define FRIEZE_CORE_STATUS_H_

#include <string_view>
#include <utility>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "core/text.h"
#include "frieze/error.h"

namespace frieze {

absl::Status MakeStatus(ErrorCode code, std::string_view message);
ErrorCode CodeOf(const absl::Status& status);
std::string_view MessageOf(const absl::Status& status);

// Each takes the parts of its message, as `Cat` does.
template <class... Parts>
absl::Status InvalidModel(const Parts&... parts) {
  return MakeStatus(ErrorCode::kInvalidModel, Cat(parts...));
}
template <class... Parts>
absl::Status InvalidInput(const Parts&... parts) {
  return MakeStatus(ErrorCode::kInvalidInput, Cat(parts...));
}
template <class... Parts>
absl::Status NotSupported(const Parts&... parts) {
  return MakeStatus(ErrorCode::kUnsupported, Cat(parts...));
}
template <class... Parts>
absl::Status OutOfMemory(const Parts&... parts) {
  return MakeStatus(ErrorCode::kOutOfMemory, Cat(parts...));
}
template <class... Parts>
absl::Status Internal(const Parts&... parts) {
  return MakeStatus(ErrorCode::kInternal, Cat(parts...));
}

// The same failure, with `parts` put before its message.
template <class... Parts>
absl::Status Prefixed(const absl::Status& status, const Parts&... parts) {
  return status.ok() ? status : MakeStatus(CodeOf(status), Cat(parts..., MessageOf(status)));
}

// Turns a failure into a frieze::Error: for the public API, and for what has no status to return.
void OrThrow(const absl::Status& status);
template <class T>
T OrThrow(absl::StatusOr<T> result) {
  OrThrow(result.status());
  return *std::move(result);
}

}  // namespace frieze

// Returns the status of `expression` if it failed.
#define FRIEZE_TRY(expression)                                            \
  do {                                                                    \
    if (absl::Status frieze_status = (expression); !frieze_status.ok()) { \
      return frieze_status;                                               \
    }                                                                     \
  } while (false)

// FRIEZE_ASSIGN(Tensor t, Load()) declares or assigns `t`, or returns the failure.
#define FRIEZE_ASSIGN(target, ...) \
  FRIEZE_ASSIGN_VIA(FRIEZE_JOIN(frieze_result_, __LINE__), target, __VA_ARGS__)
// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are declarations.
#define FRIEZE_ASSIGN_VIA(result, target, ...) \
  auto result = (__VA_ARGS__);                 \
  if (!result.ok()) return result.status();    \
  target = *std::move(result)
// NOLINTEND(bugprone-macro-parentheses)
#define FRIEZE_JOIN(a, b) FRIEZE_JOIN_TOKENS(a, b)
#define FRIEZE_JOIN_TOKENS(a, b) a##b

#endif  // FRIEZE_CORE_STATUS_H_

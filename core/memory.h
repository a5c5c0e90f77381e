// Large allocations, which fail with a status and not an exception.

#ifndef FRIEZE_CORE_MEMORY_H_
#define FRIEZE_CORE_MEMORY_H_

#include <cstddef>
#include <memory>

#include "core/status.h"

namespace frieze {

// A cache line, and the widest vector.
inline constexpr size_t kAlignment = 64;

// Fails for a size that the machine could never hold, before the system promises it anyway.
absl::Status CheckFitsInMemory(size_t bytes);

// The size for a block that must have `needed` bytes, and would gain by having `wished`. Pages that
// go unused cost nothing, but a wish must not make the block one that the machine refuses.
size_t WithRoom(size_t needed, size_t wished);

// Uninitialised and aligned to kAlignment.
absl::StatusOr<std::shared_ptr<void>> AllocateBytes(size_t bytes);

}  // namespace frieze

#endif  // FRIEZE_CORE_MEMORY_H_

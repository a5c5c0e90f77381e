// What this process may use of the machine. Its processors are in core/workers.h.

#ifndef FRIEZE_CORE_MACHINE_H_
#define FRIEZE_CORE_MACHINE_H_

#include <cstddef>

namespace frieze {

// In bytes: the machine's, or its cgroup's limit.
size_t AvailableMemory();

}  // namespace frieze

#endif  // FRIEZE_CORE_MACHINE_H_

// What this process may use of the machine.

#ifndef FRIEZE_CORE_MACHINE_H_
#define FRIEZE_CORE_MACHINE_H_

#include <cstddef>

namespace frieze {

// By its affinity and its cgroup's quota.
int AvailableProcessors();

// In bytes: the machine's, or its cgroup's limit.
size_t AvailableMemory();

}  // namespace frieze

#endif  // FRIEZE_CORE_MACHINE_H_

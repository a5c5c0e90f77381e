// The instruction set that the kernels use.

#ifndef FRIEZE_KERNELS_ISA_H_
#define FRIEZE_KERNELS_ISA_H_

#include <string_view>

#include "core/status.h"

namespace frieze::kernels {

// "avx512", "avx2", "neon" or "portable": the first of these that was compiled, that the processor
// has, and that does not come before the one in the environment variable FRIEZE_MAX_ISA.
//
// The first call reads the variable and settles the choice for the whole process. Packed weights
// suit only one set, so it must come before any kernel is bound.
absl::StatusOr<std::string_view> SettleIsa();

}  // namespace frieze::kernels

#endif  // FRIEZE_KERNELS_ISA_H_

// docs/limits.md states these.

#ifndef FRIEZE_LOADERS_LIMITS_H_
#define FRIEZE_LOADERS_LIMITS_H_

#include <cstdint>

#include "core/status.h"

namespace frieze {

// In a file, with its calls of functions written out. Functions that each call the next twice would
// otherwise come to 2^64.
inline constexpr int64_t kMaxNodes = 1'000'000;

// The most inputs that a node may have, and the most outputs.
inline constexpr int kMaxNodeEdges = 100'000;

// Of branches, loops and calls.
inline constexpr int kMaxNesting = 64;

inline absl::Status CheckNodeCount(int64_t count) {
  if (count <= kMaxNodes) return absl::OkStatus();
  return NotSupported("the graph, with its functions inlined, has more nodes than the limit of ",
                      kMaxNodes);
}

inline absl::Status CheckNesting(int64_t depth) {
  if (depth <= kMaxNesting) return absl::OkStatus();
  return NotSupported("branches, loops and calls nest deeper than the limit of ", kMaxNesting);
}

}  // namespace frieze

#endif  // FRIEZE_LOADERS_LIMITS_H_

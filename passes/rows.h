// A proof that the rows of a batch do not affect one another: that to join inputs along their first
// axis, run once and cut the outputs apart gives what separate runs would, but for rounding.

#ifndef FRIEZE_PASSES_ROWS_H_
#define FRIEZE_PASSES_ROWS_H_

#include "core/graph.h"
#include "inference/guard.h"

namespace frieze {

// Gives the input sizes that the proof is for, which each part and the whole must have; or else
// says what stands in its way.
absl::StatusOr<Guard> ProveRowsApart(Graph graph);

}  // namespace frieze

#endif  // FRIEZE_PASSES_ROWS_H_

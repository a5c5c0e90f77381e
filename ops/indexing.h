// Rules that several ops have in common, above all those which index, slice and pad.

#ifndef FRIEZE_OPS_INDEXING_H_
#define FRIEZE_OPS_INDEXING_H_

#include <optional>
#include <string_view>
#include <vector>

#include "core/op.h"
#include "core/shapes.h"
#include "inference/solver.h"

namespace frieze {

bool RequireIndexInRange(Solver& s, const Dim& index, const Dim& size, bool negative_indices);

// `y` has the dtype and the shape of `x`.
void KeepsType(Solver& s, Fact x, Fact y);

// Broadcasting `from` with `to` gives `to`. `what` names the former, as in "bias".
void RequireBroadcastsTo(Solver& s, const Dims& from, const Dims& to, std::string_view what);

// `indices` has the rank of `x`, and is no longer on any axis but `axis`.
void RequireIndicesFit(Solver& s, Fact x, Fact indices, int64_t axis);

// The shape of what the tuples along the last axis of `indices` pick from `x`, once it is known.
std::optional<Dims> PickedByTuples(Solver& s, Fact x, Fact indices, int64_t batch_dims);

// `list`, if it is present, is a vector of `length` integers.
void RequireVector(Solver& s, Fact list, const Dim& length);

// The `listed` axes counted from 0 or, if none is listed, the first `count`. Nothing if one is out
// of range or comes twice.
std::optional<std::vector<int>> DistinctAxes(Solver& s, Ints listed, size_t count, int64_t rank);

// Reorder, for an op whose input 3 lists the axes that it works on. Without that input it works on
// the first `count`.
std::optional<Edges> ReorderListedAxes(Builder& b, Ints order, std::optional<int64_t> count);

}  // namespace frieze

#endif  // FRIEZE_OPS_INDEXING_H_

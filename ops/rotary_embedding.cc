#include "ops/rotary_embedding.h"

#include "core/dtypes.h"
#include "inference/builder.h"
#include "ops/attention.h"
#include "ops/concat.h"
#include "ops/gather.h"
#include "ops/indexing.h"
#include "ops/norms.h"
#include "ops/reshape.h"
#include "ops/slice.h"

namespace frieze {
namespace {

constexpr int kCosines = 1, kSines = 2, kPositions = 3;

Wire Joined(Wire a, Wire b) { return {a.emitter, a.emitter->Add(Concat{-1}, {a, b})}; }

Wire Cut(Wire x, Edge start, Edge end, int64_t step = 1) {
  Emitter& e = *x.emitter;
  return {&e, e.Add(Slice(), {x, start, end, e.AddInts({-1}), e.AddInts({step})})};
}

// This is the formula that passes/fuse_rotary.h finds.
Wire TurnedHalves(Builder& b, Wire x, Wire cos, Wire sin) {
  const Edges halves = b.Add(Split{.axis = -1}, {x}, 2);
  return x * Joined(cos, cos) + Joined(-Wire{&b, halves[1]}, {&b, halves[0]}) * Joined(sin, sin);
}

Wire TurnedNeighbours(Builder& b, Wire x, Wire cos, Wire sin) {
  const Edge end = b.AddInts({INT64_MAX});
  const Wire even = Cut(x, b.AddInts({0}), end, 2), odd = Cut(x, b.AddInts({1}), end, 2);
  const auto column = [&](Wire y) { return Wire{&b, b.Add(Unsqueeze(), {y, b.AddInt(-1)})}; };
  const Wire pairs = Joined(column(even * cos - odd * sin), column(even * sin + odd * cos));
  return {&b, b.Add(Reshape{.zero_copies = true}, {pairs, b.AddInts({0, 0, 0, -1})})};
}

}  // namespace

void RotaryEmbedding::Rules(Solver& s) const {
  const Fact x = s.input(0), cos = s.input(kCosines), sin = s.input(kSines);
  const Fact positions = s.optional_input(kPositions);
  KeepsType(s, x, s.output(0));
  for (const Fact each : {x, cos, sin}) s.Require(each.dtype(), IsFloat, "floats");
  s.Require(positions.dtype(), IsInteger, "integer positions");
  s.Equal(cos.rank(), positions.present() ? 2 : 3);
  s.Equal(sin.shape(), cos.shape());
  const Dim turned = cos.dim(-1) * 2;
  s.Require(turned >= 2, "needs at least one angle");

  s.Given(x.rank(), [&](int rank) {
    if (!s.Require(rank == 3 || rank == 4, "needs rank 3 or 4, but gets rank ", rank)) return;
    Dim depth = x.dim(-1);
    if (rank == 3) {
      s.Require(heads >= (width > 0 ? 1 : 0), "cannot cut rank 3 into ", heads, " heads");
      const Dim unit = heads > 0 ? Dim(heads) : Max(turned, 1);
      s.Require(depth % unit == 0, "needs a multiple of ", unit, " on axis 2, but gets ", depth);
      depth = heads > 0 ? depth / heads : turned;
    }
    if (width) s.Equal(turned, width == 0 ? depth : *width, "an angle for each two that it turns");
    s.Require(turned <= depth, "cannot turn ", turned, " elements of a head of ", depth);

    const Fact listed = positions.present() ? positions : cos;
    s.Given(listed.shape(), [&](const Dims& shape) {
      if (shape.size() < 2) {
        s.Equal(listed.size(), 1, "one first position");
        return;
      }
      if (positions.present()) s.Equal(positions.rank(), 2);
      s.Require(shape[0] == x.dim(0) || shape[0] == 1, "needs positions for a batch of ", x.dim(0),
                ", but gets ", shape);
      s.Equal(shape[1], x.dim(-2), "a position for each token");
    });
    if (positions.present()) s.RequireIndices(positions, cos.dim(0), /*from_end=*/true);
  });
}

EdgesOr RotaryEmbedding::Lower(Builder& b) const {
  const Wire input = {&b, b.input(0)};
  Wire positions = {&b, b.input(kPositions)};
  const bool has_tables = positions.edge != Edge::kNone;
  if (!b.rank(input) || (has_tables && !b.rank(positions))) {
    return NotSupported("needs to know its inputs' ranks");
  }
  if (has_tables && b.rank(positions) < 2) {
    positions = CastTo(DType::kInt64, positions) + AxisPositions(input, -2);
  }
  const bool is_packed = b.rank(input) == 3;
  const auto angles = [&](int i) {
    const Edge rows =
        has_tables ? b.Add(Gather{.negative_indices = true}, {b.input(i), positions}) : b.input(i);
    return Widened({&b, b.Add(Unsqueeze(), {rows, b.AddInt(is_packed ? -2 : -3)})});
  };
  const Wire cos = angles(kCosines), sin = angles(kSines);
  const Wire turned = AxisSize({&b, b.input(kCosines)}, -1) * 2;

  const Reshape reshape = {.zero_copies = true};
  Wire x = Widened(input);
  if (is_packed) {
    const Edge shape = heads > 0 ? b.AddInts({0, 0, heads, -1})
                                 : b.Add(Concat{0}, {b.AddInts({0, 0, -1}), turned});
    x.edge = b.Add(reshape, {x, shape});
  }
  const auto turn = interleaved ? TurnedNeighbours : TurnedHalves;
  // A shape is missing if a step above has met a conflict, such as a position past the tables.
  const std::optional<Dims> head = b.shape(x), pairs = b.shape(cos);
  const bool is_whole = width == 0 || (head && pairs && Same(head->back(), pairs->back() * 2));
  Wire y = turn(b, is_whole ? x : Cut(x, b.AddInts({0}), turned), cos, sin);
  if (!is_whole) y = Joined(y, Cut(x, turned, b.AddInts({INT64_MAX})));
  return Edges{CastAs(input, is_packed ? b.Add(reshape, {y, b.AddInts({0, 0, -1})}) : y.edge)};
}

}  // namespace frieze

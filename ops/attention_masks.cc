#include "ops/attention_masks.h"

#include "inference/binder.h"
#include "inference/builder.h"
#include "inference/solver.h"
#include "ops/attention.h"
#include "ops/concat.h"
#include "ops/copying.h"
#include "ops/generate.h"
#include "ops/norms.h"
#include "ops/pad.h"
#include "ops/reshape.h"
#include "ops/slice.h"

namespace frieze {
namespace {

// Integers in int64, down the axis of the batch.
Wire PerSequence(Wire x) {
  Emitter& e = *x.emitter;
  return {&e, e.Add(Reshape(), {CastTo(DType::kInt64, x), e.AddInts({-1, 1, 1, 1})})};
}

Wire Between(Wire x, Edge start, Edge end, int64_t axis) {
  return {x.emitter, x.emitter->Add(Slice(), {x, start, end, x.emitter->AddInts({axis})})};
}

Wire MaskOfBounds(Builder& b, Wire bounds, Wire k) {
  if (Same(b.shape(bounds)->front(), b.shape(k)->front())) return FirstKeys(k, bounds);
  const Wire batch = AxisSize(k, 0);
  const Wire twice = {&b, b.Add(Concat{0}, {bounds, bounds})};
  const Wire starts =
      Where(Equal(AxisSize(bounds, 0), batch * 2), Between(twice, batch, batch * 2, 0), 0);
  return FirstKeys(k, Between(bounds, b.AddInts({0}), batch, 0)) & ~FirstKeys(k, starts);
}

}  // namespace

void MaskScores::Rules(Solver& s) const {
  const Fact scores = s.input(0), mask = s.input(1), y = s.output(0);
  s.Equal(y.dtype(), scores.dtype());
  s.Equal(y.shape(), scores.shape());
  s.Given(scores.shape(), mask.shape(), [&](const Dims& to, const Dims& from) {
    Condition fits = from.size() <= to.size();
    for (size_t back = 1; back <= std::min(from.size(), to.size()); ++back) {
      const Dim &size = from[from.size() - back], &whole = to[to.size() - back];
      fits = fits && (back == 1 && s.has_input(2) ? size <= whole : size == whole || size == 1);
    }
    s.Require(fits, "needs a mask that broadcasts to ", to, ", but gets ", from);
  });
}

EdgesOr MaskScores::Lower(Builder& b) const {
  const Wire scores = {&b, b.input(0)}, k = {&b, b.input(2)};
  Wire mask = {&b, b.input(1)};
  if (!b.dtype(mask)) return NotSupported("needs to know its mask's dtype");
  const bool picks = b.dtype(mask) == DType::kBool;
  if (!picks) mask = CastAs(scores, mask);
  const std::optional<Dims> shape = b.shape(mask);
  if (k.edge != Edge::kNone &&
      !(shape && (shape->empty() || Same(shape->back(), (*b.shape(k))[2])))) {
    const Edge widths = b.Add(Concat{0}, {b.AddInts({0}), AxisSize(k, 2) - AxisSize(mask, -1)});
    const Edge margin = picks ? Edge::kNone : Like(mask, hidden).edge;
    mask.edge = b.Add(Pad(), {mask, widths, margin, b.AddInts({-1})});
  }
  return Edges{picks ? Where(mask, scores, hidden) : scores + mask};
}

void Toeplitz::Rules(Solver& s) const {
  const Fact x = s.input(0), y = s.output(0);
  s.Equal(y.dtype(), x.dtype());
  s.Equal(y.rank(), x.rank());
  s.Given(x.shape(), s.input(1).elements(), [&](Dims shape, const Dims& rows) {
    if (!s.Require(shape.size() >= 2 && rows.size() == 1, "needs a row and a count")) return;
    s.Equal(x.dim(-2), 1, "one row");
    s.Require(rows[0] <= shape.back(), "cannot make ", rows[0], " rows of ", shape);
    shape.end()[-2] = rows[0];
    shape.back() = shape.back() - rows[0];
    s.Equal(y.shape(), shape);
  });
}

KernelOr Toeplitz::Bind(Binder& b) const {
  return CopyingKernel([dtype = b.input_dtype(0)](Setup& setup) {
    const Shape& shape = setup.output_shape(0);
    kernels::View view = {Strides(setup.input_shape(0)), shape.end()[-2]};
    view.strides.end()[-2] = -1;
    return kernels::StridedCopy(dtype, shape, view);
  });
}

void PaddingMask::Rules(Solver& s) const {
  const Fact mask = s.input(0), y = s.output(0);
  const Dim batch = s.input(1).dim(0), queries = s.input(1).dim(2), keys = s.input(2).dim(2);
  s.Require(mask.dtype(), IsInteger, "a mask of integers");
  s.Equal(y.dtype(), DType::kBool);
  s.Given(mask.shape(), [&](const Dims& shape) {
    const size_t rank = shape.size();
    if (!s.Require(rank >= 1 && rank <= 4, "needs a mask of rank 1 to 4, but gets ", shape)) return;
    s.Equal(y.shape(), {batch, 1, rank <= 2 ? Dim(1) : queries, keys});
    if (rank == 1) {
      s.Require(shape[0] == batch || shape[0] == batch * 2 || shape[0] == batch * 3 + 2,
                "cannot take ", shape[0], " positions as the mask of a batch of ", batch);
      return;
    }
    s.Equal(shape[0], batch, "a mask for each sequence");
    if (rank == 4) {
      s.Require(shape[1] == 1 && shape[2] >= keys && shape[3] >= keys && queries <= keys,
                "needs a mask of [batch, 1, most, most] for ", keys, " keys, but gets ", shape);
      return;
    }
    if (rank == 3) s.Equal(shape[1], queries, "a row of its mask for each query");
    s.Equal(shape.back(), keys, "a column of its mask for each key");
  });
}

EdgesOr PaddingMask::Lower(Builder& b) const {
  const Wire mask = {&b, b.input(0)}, q = {&b, b.input(1)}, k = {&b, b.input(2)};
  const std::optional<int> rank = b.rank(mask);
  if (!rank) return NotSupported("needs to know its mask's rank");
  if (rank == 1) return Edges{MaskOfBounds(b, mask, k)};
  if (rank < 4) {
    return Edges{b.Add(Unsqueeze(), {mask > 0, b.AddInts(rank == 2 ? Shape{1, 2} : Shape{1})})};
  }
  const Wire keys = AxisSize(k, 2);
  return Edges{Between(Between(mask, keys - AxisSize(q, 2), keys, 2), b.AddInts({0}), keys, 3) > 0};
}

Edge Diagonals::Of(Wire q, Wire k, Edge start) const {
  if (!before && !after) return Edge::kNone;
  Emitter& e = *q.emitter;
  const Wire queries = AxisSize(q, 2);
  const Wire offsets = {&e, e.Add(Range(), {e.AddInt(0), queries + AxisSize(k, 2), e.AddInt(1)})};
  const Wire ahead = offsets - (PerSequence({&e, start}) + queries);
  Wire seen = after ? ahead <= *after : ahead >= -*before;
  if (before && after) seen = seen & (ahead >= -*before);
  return e.Add(Toeplitz(), {seen, queries});
}

Wire FirstKeys(Wire k, Edge lengths) {
  return AxisPositions(k, 2) < PerSequence({k.emitter, lengths});
}

Wire Masked(Wire scores, Edge mask, const MaskScores& op) {
  if (mask == Edge::kNone) return scores;
  return {scores.emitter, scores.emitter->Add(op, {scores, mask})};
}

Wire MaskedUpTo(Wire scores, Edge mask, Edge k) {
  if (mask == Edge::kNone) return scores;
  return {scores.emitter, scores.emitter->Add(MaskScores(), {scores, mask, k})};
}

}  // namespace frieze

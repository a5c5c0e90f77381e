#include "ops/attention.h"

#include <cmath>
#include <cstring>
#include <limits>

#include "inference/binder.h"
#include "inference/builder.h"
#include "inference/solver.h"
#include "ops/concat.h"
#include "ops/expand.h"
#include "ops/generate.h"
#include "ops/matmul.h"
#include "ops/norms.h"
#include "ops/reduce.h"
#include "ops/reshape.h"
#include "ops/shape_of.h"
#include "ops/slice.h"
#include "ops/softmax.h"
#include "ops/transpose.h"

namespace frieze {
namespace {

Edge SwapHeadsAndLength(Builder& b, Edge x) { return b.Add(Transpose{{0, 2, 1, 3}}, {x}); }

// Input 0 has a head for each query head, and input 1 for each group of them.
bool GroupRules(Solver& s) {
  const Fact own = s.input(0), shared = s.input(1), y = s.output(0);
  s.Require(own.dtype(), IsFloat, "floats");
  s.Equal(shared.dtype(), own.dtype());
  s.Equal(y.dtype(), own.dtype());
  for (const Fact each : {own, shared, y}) s.Equal(each.rank(), 4);
  s.Equal(own.dim(0), shared.dim(0), "batches of one size");
  const Dim heads = own.dim(1), groups = shared.dim(1);
  return Same(heads, groups) || s.Require(groups >= 1 && heads % Max(groups, 1) == 0,
                                          "cannot share ", groups, " heads among ", heads);
}

// Input 1, with each head repeated for those of input 0 that it serves.
Edge RepeatedHeads(Builder& b) {
  const Wire own = {&b, b.input(0)}, x = {&b, b.input(1)};
  const Dim groups = (*b.shape(x))[1];
  if (Same(groups, (*b.shape(own))[1]) || groups.constant() == 1) return x;
  const Wire heads = AxisSize(own, 1);
  const Edge ones = b.AddInts({1, 1});
  const Edge times = b.Add(Concat{0}, {ones, heads / Max(AxisSize(x, 1), 1), ones});
  const Edge wide = b.Add(Expand{.two_way = true}, {b.Add(Unsqueeze(), {x, b.AddInt(2)}), times});
  const Edge shape = b.Add(Concat{0}, {AxisSize(x, 0), heads, b.Add(ShapeOf{.start = 2}, {x})});
  return b.Add(Reshape(), {wide, shape});
}

}  // namespace

void SplitHeads::Rules(Solver& s) const {
  const Fact x = s.input(0), bias = s.optional_input(1), y = s.output(0);
  s.Equal(y.dtype(), x.dtype());
  s.Equal(bias.dtype(), x.dtype());
  s.Equal(y.rank(), 4);
  s.Given(x.rank(), [&](int rank) {
    if (rank == 4) {
      if (heads) s.Equal(x.dim(1), *heads, "as many heads as it declares");
      s.Equal(y.shape(), x.shape());
    } else if (s.Require(rank == 3, "needs rank 3 or 4, but gets rank ", rank) &&
               s.Require(heads.value_or(0) >= 1, "needs 1 or more heads for rank 3, but has ",
                         heads.value_or(0))) {
      s.Require(x.dim(2) % *heads == 0, "cannot cut ", x.dim(2), " into ", *heads, " heads");
      s.Equal(bias.shape(), Dims{x.dim(2)});
      s.Equal(y.shape(), {x.dim(0), *heads, x.dim(1), x.dim(2) / *heads});
    }
  });
}

EdgesOr SplitHeads::Lower(Builder& b) const {
  Wire x = {&b, b.input(0)};
  if (!b.rank(x)) return NotSupported("needs to know its input's rank");
  if (b.rank(x) == 4) return Edges{x};
  if (b.input(1) != Edge::kNone) x = x + Wire{&b, b.input(1)};
  const Edge shape = b.AddInts({0, 0, heads.value_or(1), -1});
  return Edges{SwapHeadsAndLength(b, b.Add(Reshape{.zero_copies = true}, {x, shape}))};
}

void JoinHeads::Rules(Solver& s) const {
  const Fact x = s.input(0), y = s.output(0);
  s.Equal(y.dtype(), x.dtype());
  s.Equal(x.rank(), 4);
  s.has_input(1) ? s.Equal(y.rank(), s.input(1).rank()) : s.Equal(y.rank(), 3);
  s.Given(y.rank(), x.shape(), [&](int rank, const Dims& from) {
    s.Equal(y.shape(), rank == 4 ? from : Dims{from[0], from[2], from[1] * from[3]});
  });
}

EdgesOr JoinHeads::Lower(Builder& b) const {
  if (!b.rank(b.output(0))) return NotSupported("needs to know its input's rank");
  if (b.rank(b.output(0)) == 4) return Edges{b.input(0)};
  const Edge swapped = SwapHeadsAndLength(b, b.input(0));
  return Edges{b.Add(Reshape{.zero_copies = true}, {swapped, b.AddInts({0, 0, -1})})};
}

void AttentionScores::Rules(Solver& s) const {
  if (!GroupRules(s)) return;
  const Fact q = s.input(0), k = s.input(1);
  s.Equal(q.dim(3), k.dim(3), "queries and keys of one depth");
  s.Equal(s.output(0).shape(), {q.dim(0), q.dim(1), q.dim(2), k.dim(2)});
}

EdgesOr AttentionScores::Lower(Builder& b) const {
  const Wire q = {&b, b.input(0)};
  const std::optional<int64_t> depth = b.shape(q)->back().constant();
  const Wire factor = scale   ? Like(q, *scale)
                      : depth ? Like(q, 1 / std::sqrt(static_cast<double>(*depth)))
                              : Rsqrt(CastAs(q, AxisSize(q, 3)));
  return Edges{b.Add(MatMul{.transpose_b = true}, {q * factor, RepeatedHeads(b)})};
}

void AttentionMix::Rules(Solver& s) const {
  if (!GroupRules(s)) return;
  const Fact weights = s.input(0), v = s.input(1);
  s.Equal(weights.dim(3), v.dim(2), "as many values as keys");
  s.Equal(s.output(0).shape(), {weights.dim(0), weights.dim(1), weights.dim(2), v.dim(3)});
}

EdgesOr AttentionMix::Lower(Builder& b) const {
  return Edges{b.Add(MatMul(), {b.input(0), RepeatedHeads(b)})};
}

void ExtendCache::Rules(Solver& s) const {
  const Fact fresh = s.input(kFresh), past = s.optional_input(kPast), y = s.output(0);
  const Fact starts = s.input(kStarts), length = s.input(kLength);
  s.Require(fresh.dtype(), IsFloat, "floats");
  s.Equal(starts.dtype(), DType::kInt64);
  s.Require(length.dtype(), IsInteger, "an integer length");
  s.Equal(length.size(), 1, "one total length");
  for (const Fact each : {fresh, past, y}) {
    s.Equal(each.dtype(), fresh.dtype());
    s.Equal(each.rank(), 4);
  }
  s.Equal(starts.size(), fresh.dim(0), "a length for each sequence");
  for (const int axis : {0, 1, 3}) {
    if (past.present()) s.Equal(past.dim(axis), fresh.dim(axis), "equal sizes on axis ", axis);
  }
  const Dims listed = length.elements().value_or(Dims());
  const Dim least = listed.empty() ? Dim::Unknown() : listed[0];
  s.Require(least >= fresh.dim(2), "needs a total length of ", fresh.dim(2), " or more, but gets ",
            least);
  const Dim total = past.present() ? Max(least, past.dim(2)) : least;
  s.Equal(y.shape(), {fresh.dim(0), fresh.dim(1), total, fresh.dim(3)});
}

KernelOr ExtendCache::Bind(Binder& b) const {
  return Kernel::Running([bytes = ElementBytes(b.input_dtype(kFresh))](const Call& call) {
    const Shape& shape = call.output_shape(0);
    const int64_t heads = shape[1], total = shape[2], added = call.input_shape(kFresh)[2];
    const int64_t held = call.has_input(kPast) ? call.input_shape(kPast)[2] : 0;
    const int64_t* const starts = call.in<int64_t>(kStarts);
    for (int64_t i = 0; i < shape[0]; ++i) {
      if (starts[i] >= 0 && starts[i] <= std::min(held, total - added)) continue;
      return InvalidInput("cannot add ", added, " rows after ", starts[i], " to sequence ", i,
                          ", whose cache holds ", held, " and has room for ", total);
    }
    const size_t row = shape[3] * bytes;
    const auto extend = [&](int64_t begin, int64_t end) {
      for (int64_t i = begin; i < end; ++i) {
        const int64_t kept = starts[i / heads];
        std::byte* y = call.out<std::byte>(0) + i * total * row;
        y = std::copy_n(call.in<std::byte>(kPast) + i * held * row, kept * row, y);
        y = std::copy_n(call.in<std::byte>(kFresh) + i * added * row, added * row, y);
        std::memset(y, 0, (total - kept - added) * row);
      }
    };
    constexpr int64_t kGrain = 32768;
    call.workers().ForRanges(shape[0] * heads, DivideUp(kGrain, total * shape[3]), extend);
    return absl::OkStatus();
  });
}

Wire Scores(Wire q, Edge k, std::optional<double> scale) {
  return {q.emitter, q.emitter->Add(AttentionScores{scale}, {Widened(q), Widened({q.emitter, k})})};
}

Wire Mixed(Wire weights, Edge v) {
  const Wire wide = Widened(weights);
  return {wide.emitter, wide.emitter->Add(AttentionMix(), {wide, CastAs(wide, v)})};
}

Wire Capped(Wire scores, double cap) { return cap > 0 ? Tanh(scores / cap) * cap : scores; }

Wire Weights(Wire scores) { return {scores.emitter, scores.emitter->Add(Softmax(), {scores})}; }

Wire WeightsOrZeros(Wire scores) {
  Emitter& e = *scores.emitter;
  const Reduce highest = {.reducer = Reducer::kMax, .keep_dims = true};
  const Wire peak = {&e, e.Add(highest, {scores, e.AddInts({-1})})};
  return Where(Equal(peak, -std::numeric_limits<double>::infinity()), 0, Weights(scores));
}

Wire WeightsBeside(Wire scores, Edge sinks) {
  Emitter& e = *scores.emitter;
  const Edge each = e.Add(Reshape(), {CastAs(scores, sinks), e.AddInts({-1, 1, 1})});
  const Edge shape = e.Add(Concat{0}, {e.Add(ShapeOf{.end = 3}, {scores}), e.AddInts({1})});
  const Wire all = Weights({&e, e.Add(Concat{3}, {scores, e.Add(Expand(), {each, shape})})});
  return {&e, e.Add(Slice(), {all, e.AddInts({0}), AxisSize(scores, 3), e.AddInts({3})})};
}

Wire AxisSize(Wire x, int64_t axis) {
  const ShapeOf op = {.start = axis, .end = axis == -1 ? INT64_MAX : axis + 1};
  return {x.emitter, x.emitter->Add(op, {x})};
}

Wire AxisPositions(Wire x, int64_t axis) {
  Emitter& e = *x.emitter;
  return {&e, e.Add(Range(), {e.AddInt(0), AxisSize(x, axis), e.AddInt(1)})};
}

}  // namespace frieze

#include "ops/reduce.h"

#include <algorithm>
#include <set>
#include <vector>

#include "inference/binder.h"
#include "inference/builder.h"
#include "inference/solver.h"
#include "kernels/reduce.h"
#include "ops/backward.h"
#include "ops/expand.h"
#include "ops/reshape.h"
#include "ops/shape_of.h"
#include "ops/transpose.h"

namespace frieze {
namespace {

// Says of each axis whether it is folded. The listed axes are in range.
std::vector<bool> FoldedAxes(Ints listed, size_t rank, bool empty_means_all) {
  std::vector<bool> folded(rank, listed.empty() && empty_means_all);
  for (const int64_t axis : listed) folded[WrapAxis(axis, rank)] = true;
  return folded;
}

Dims KeptDims(const Dims& dims, const std::vector<bool>& folded, bool keep_dims) {
  Dims kept;
  for (size_t axis = 0; axis < dims.size(); ++axis) {
    if (!folded[axis] || keep_dims) kept.push_back(folded[axis] ? 1 : dims[axis]);
  }
  return kept;
}

// How many different axes are listed, as far as that is known without the rank.
Dim CountAxes(const Dims& listed) {
  if (listed.size() <= 1) return listed.size();
  const std::optional<std::vector<int64_t>> axes = Constants(listed);
  if (!axes) return Dim::Unknown();
  const std::set<int64_t> different(axes->begin(), axes->end());
  const bool counts_from_both_ends = *different.begin() < 0 && *different.rbegin() >= 0;
  return counts_from_both_ends ? Dim::Unknown() : different.size();
}

// The rule that the output has `count` axes fewer than the input.
void DropAxes(Solver& s, const Dim& count) {
  const Fact x = s.input(0), y = s.output(0);
  s.Given(x.rank(), [&](int rank) {
    s.Require(count <= rank, "gets more axes than the ", rank, " that its input has");
  });
  s.Equal(x.rank(), y.rank() + count);
}

Dim ReducePair(Reducer reducer, const Dim& a, const Dim& b) {
  switch (reducer) {
    case Reducer::kSum:
      return a + b;
    case Reducer::kProd:
      return a * b;
    case Reducer::kMax:
    case Reducer::kAny:
      return Max(a, b);
    case Reducer::kMin:
    case Reducer::kAll:
      return Min(a, b);
    default:
      return Dim::Unknown();
  }
}

// Folds the elements of a small tensor, which is how Prod(Shape(x)) comes to be N * H * W.
Dims FoldElements(Reducer reducer, Dims elements, Shape shape, const std::vector<bool>& folded) {
  for (int axis = 0; axis < shape.size(); ++axis) {
    if (!folded[axis]) continue;
    const AroundAxis around(shape, axis);
    Dims totals;
    for (int64_t i = 0; i < around.outer * around.inner; ++i) {
      const int64_t first = i / around.inner * around.size * around.inner + i % around.inner;
      Dim& total = totals.emplace_back(elements[first]);
      for (int64_t j = 1; j < around.size; ++j) {
        total = ReducePair(reducer, total, elements[first + j * around.inner]);
      }
    }
    elements = std::move(totals);
    shape[axis] = 1;
  }
  return elements;
}

void FollowElements(Solver& s, Reducer reducer, const std::vector<bool>& folded) {
  const Fact x = s.input(0), y = s.output(0);
  if (s.concrete()) return;
  s.Given(x.dtype(), x.shape(), [&](DType dtype, const Dims& dims) {
    // A uint64 may be above any Dim.
    if ((!IsInteger(dtype) && dtype != DType::kBool) || dtype == DType::kUInt64) return;
    s.Given(Constants(dims), x.elements(), [&](const Shape& shape, const Dims& elements) {
      if (!elements.empty()) s.SetElements(y, FoldElements(reducer, elements, shape, folded));
    });
  });
}

// `op` folds the transposed input along the same axes, wherever they have moved to.
std::optional<Edges> ReorderFold(Builder& b, Ints order, const Op& op, bool keep_dims,
                                 bool empty_means_all) {
  const Edge x = b.input(0);
  std::optional<std::vector<int64_t>> axes =
      b.input(1) == Edge::kNone ? std::vector<int64_t>() : b.ints(b.input(1));
  if (!axes || b.rank(x) != std::ssize(order)) return std::nullopt;

  const std::vector<bool> folded = FoldedAxes(*axes, order.size(), empty_means_all);
  std::vector<int64_t> kept_order;
  for (const int64_t axis : order) {
    const int64_t dropped_before = std::count(folded.begin(), folded.begin() + axis, true);
    if (keep_dims || !folded[axis]) kept_order.push_back(keep_dims ? axis : axis - dropped_before);
  }
  for (int64_t& axis : *axes) axis = MovedAxis(order, axis);
  const Edge y = b.Add(op, {Transposed(b, x, order), b.AddInts(*axes)});
  const bool in_order = std::is_sorted(kept_order.begin(), kept_order.end());
  return Edges{in_order ? y : Untransposed(b, y, kept_order)};
}

}  // namespace

std::string_view Reduce::name() const {
  constexpr std::string_view kNames[] = {"ReduceMax",  "ReduceMin", "ReduceSum", "ReduceProd",
                                         "ReduceMean", "ReduceAny", "ReduceAll"};
  return kNames[static_cast<int>(reducer)];
}

void Reduce::Rules(Solver& s) const {
  const Fact x = s.input(0), axes = s.optional_input(1), y = s.output(0);
  s.Equal(x.dtype(), dtype);
  s.Equal(y.dtype(), x.dtype());
  s.Equal(axes.dtype(), index_dtype);
  s.Require(axes.dtype(), IsInteger, "integer axes");
  s.Given(axes.rank(), [&](int rank) {
    s.Require(rank <= 1, "needs a scalar or a vector of axes, but gets rank ", rank);
  });

  s.Given(x.shape(), axes.ints(), [&](const Dims& dims, Ints listed) {
    for (const int64_t axis : listed) {
      if (!s.Axis(axis, static_cast<int>(dims.size()))) return;
    }
    const std::vector<bool> folded = FoldedAxes(listed, dims.size(), empty_means_all);
    // An equation: a size that is known of the output flows back to the input.
    s.Equal(y.shape(), KeptDims(dims, folded, keep_dims));
    FollowElements(s, reducer, folded);
  });

  // The ranks are tied even while the input's shape or the axes' values are not known.
  if (keep_dims) {
    s.Equal(y.rank(), x.rank());
    return;
  }
  s.Given(axes.elements(), [&](const Dims& listed) {
    if (listed.empty() && empty_means_all) {
      s.Equal(y.rank(), 0);
    } else if (const Dim count = CountAxes(listed); count.is_known()) {
      DropAxes(s, count);
    }
  });
}

KernelOr Reduce::Bind(Binder& b) const {
  FRIEZE_ASSIGN(const kernels::FoldLoops loops, kernels::FoldLoopsFor(reducer, b.input_dtype(0)));
  return Kernel{.prepare = [loops, all = empty_means_all](Setup& setup) -> RunnerOr {
    const Shape& shape = setup.input_shape(0);
    const kernels::Reduction reduction(loops, shape,
                                       FoldedAxes(setup.ReadInts(1), shape.size(), all));
    setup.NeedScratch(reduction.scratch_bytes());
    return [reduction](const Call& call) {
      reduction.Run(call.in<void>(0), call.out<void>(0), call.scratch(), call.workers());
      return absl::OkStatus();
    };
  }};
}

std::optional<Edges> Reduce::Reorder(Builder& b, Ints order) const {
  Reduce moved = *this;
  moved.index_dtype = DType::kInt64;
  return ReorderFold(b, order, moved, keep_dims, empty_means_all);
}

void ArgReduce::Rules(Solver& s) const {
  const Fact x = s.input(0), axis = s.input(1), y = s.output(0);
  s.Equal(x.dtype(), dtype);
  s.Equal(y.dtype(), output_dtype);
  s.Equal(axis.dtype(), index_dtype);
  s.Require(axis.dtype(), IsInteger, "an integer axis");
  s.Equal(axis.size(), 1, "a single axis");

  s.Given(x.shape(), axis.ints(), [&](const Dims& dims, Ints listed) {
    if (!s.Axis(listed[0], static_cast<int>(dims.size()))) return;
    const Dim size = x.dim(listed[0]);
    s.Require(size > 0, "needs an element to choose, but axis ", listed[0], " has size ", size);
    RequirePositionsFit(s, size, output_dtype);
    s.Equal(y.shape(), KeptDims(dims, FoldedAxes(listed, dims.size(), false), keep_dims));
  });
  DropAxes(s, keep_dims ? 0 : 1);
}

KernelOr ArgReduce::Bind(Binder& b) const {
  FRIEZE_ASSIGN(const kernels::ArgLoops loops,
                kernels::ArgLoopsFor(extreme, tie, b.input_dtype(0)));
  return Kernel{.prepare = [loops, positions = output_dtype](Setup& setup) -> RunnerOr {
    const Shape& shape = setup.input_shape(0);
    const AroundAxis around(shape, WrapAxis(setup.ReadInts(1)[0], shape.size()));
    const kernels::ArgReduction reduction(loops, around, positions, setup.workers());
    setup.NeedScratch(reduction.scratch_bytes());
    return [reduction](const Call& call) {
      reduction.Run(call.in<void>(0), call.out<void>(0), call.scratch(), call.workers());
      return absl::OkStatus();
    };
  }};
}

std::optional<Edges> ArgReduce::Reorder(Builder& b, Ints order) const {
  ArgReduce moved = *this;
  moved.index_dtype = DType::kInt64;
  return ReorderFold(b, order, moved, keep_dims, false);
}

void RequirePositionsFit(Solver& s, const Dim& size, DType dtype) {
  if (!s.Require(IsInteger(dtype), "cannot give positions as ", dtype)) return;
  const int bits = BitWidth(dtype) - IsSigned(dtype);
  // That a size fits in 32 bits would only clutter a contract, so it is left to the run.
  if (bits >= 63 || (bits >= 31 && !size.constant())) return;
  s.Require(size <= int64_t{1} << bits, "cannot give positions among ", size, " elements as ",
            dtype);
}

void Reduce::Gradient(Backward& g) const {
  const Wire x = g.x();
  const auto fold = [&](Reducer how, Wire terms) {
    return g.Make(Reduce{.reducer = how, .keep_dims = true, .empty_means_all = empty_means_all},
                  {terms, g.input(1)});
  };
  const auto count = [&](Wire marks) { return fold(Reducer::kSum, Where(marks, Like(x, 1), 0)); };
  const Wire kept = keep_dims ? g.y() : fold(reducer, x);
  const Wire dy = keep_dims ? g.dy() : g.Make(Reshape(), {g.dy(), g.Sizes(kept)});
  const auto spread = [&](Wire each) { return g.Make(Expand(), {each, g.Sizes(x)}); };

  if (reducer == Reducer::kSum) return g.Give(0, spread(dy));
  if (reducer == Reducer::kMean) {
    const Wire terms = g.Make(SizeOf(), {x}) / Max(g.Make(SizeOf(), {g.y()}), 1);
    const Wire share = 1.0 / CastTo(DType::kFloat64, terms);
    return g.Give(0, spread(dy * CastTo(*g.dtype(x), share)));
  }
  if (reducer == Reducer::kProd) {
    // The product of the other elements is that of those that are not 0, times that of those that
    // are. A lone 0 is kept as a term, so that the next gradient is right too.
    const Wire is_zero = Equal(x, 0), nonzero = Where(is_zero, 1, x), zero = Where(is_zero, x, 0);
    const Wire others = count(is_zero) - Where(is_zero, Like(x, 1), 0);
    const Wire of_zeros =
        Where(Equal(others, 0), 1, Where(Equal(others, 1), fold(Reducer::kSum, zero) - zero, 0));
    const Wire wide = CastTo(DType::kFloat64, nonzero);  // The whole may not fit where a part does.
    return g.Give(0, dy * CastTo(*g.dtype(x), fold(reducer, wide) / wide) * of_zeros);
  }
  // A NaN is the extreme of whatever it is among.
  const Wire is_extreme = Equal(x, kept) | Apply(UnaryFn::kIsNan, x);
  g.Give(0, Where(is_extreme, dy / count(is_extreme), 0));
}

}  // namespace frieze

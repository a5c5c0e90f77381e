#include "ops/gather.h"

#include "inference/binder.h"
#include "inference/builder.h"
#include "kernels/gather.h"
#include "ops/backward.h"
#include "ops/indexing.h"
#include "ops/segment.h"
#include "ops/transpose.h"

namespace frieze {
namespace {

// Tuples index the axes from `first` to `last` of input 0, anew for each position on the first
// `batch_dims` axes. `count` is the number of tuples in all.
Runner GatherTuples(Setup& setup, int batch_dims, int first, int last, int64_t count,
                    bool negative_indices) {
  const Ints shape = setup.input_shape(0);
  const Shape indexed(shape.begin() + first, shape.begin() + last);
  const int64_t batches = Product(shape.first(batch_dims));
  const kernels::GatherSizes sizes = {
      .batches = batches,
      .tables = Product(shape.first(first).subspan(batch_dims)),
      .rows = Product(indexed),
      .picks = count / batches,
      .width = Product(shape.subspan(last)),
  };
  setup.NeedScratch(count * sizeof(int64_t));
  return [=](const Call& call) -> absl::Status {
    auto* rows = call.scratch<int64_t>();
    FRIEZE_TRY(
        kernels::FindRows(call.input(1), count, indexed, negative_indices, rows, call.workers()));
    kernels::GatherRows(call.input(0).dtype(), sizes, call.in<void>(0), rows, call.out<void>(0),
                        call.workers());
    return absl::OkStatus();
  };
}

// A few indices that are known before the run, as in x[:, 0], tell how long the axis must be.
void RequireKnownIndicesInRange(Solver& s, Fact indices, const Dim& size, bool negative_indices) {
  constexpr int64_t kFew = 8;
  if (s.concrete() || indices.size().constant().value_or(INT64_MAX) > kFew) return;
  for (const Dim& index : indices.elements().value_or(Dims())) {
    if (index.is_known()) RequireIndexInRange(s, index, size, negative_indices);
  }
}

}  // namespace

void Gather::Rules(Solver& s) const {
  const Fact axis = s.optional_input(2);
  if (axis.present()) s.Equal(axis.size(), 1, "one axis");
  RulesAlong(s, axis.ints());
  s.Moves({0});
}

void Gather::RulesAlong(Solver& s, const std::optional<std::vector<int64_t>>& axis) const {
  const Fact x = s.input(0), indices = s.input(1), y = s.output(0);
  s.Equal(y.dtype(), x.dtype());
  s.Require(indices.dtype(), IsInteger, "integer indices");

  s.Given(indices.shape(), [&](const Dims& picks) {
    const int64_t batch = batch_dims < 0 ? batch_dims + std::ssize(picks) : batch_dims;
    if (!s.Require(batch >= 0 && batch <= std::ssize(picks), "gets batch_dims ", batch_dims,
                   " for indices of rank ", picks.size())) {
      return;
    }
    s.Equal(y.rank(), x.rank() + (std::ssize(picks) - batch - 1));
    s.Given(x.shape(), axis, [&](Dims dims, Ints named) {
      const std::optional<int> along = s.Axis(named.empty() ? 0 : named[0], std::ssize(dims));
      if (!along || !s.Require(*along >= batch, "gathers on axis ", *along, ", which is among its ",
                               batch, " batch axes")) {
        return;
      }
      for (int i = 0; i < batch; ++i) s.Equal(dims[i], picks[i], "equal sizes on batch axis ", i);
      RequireKnownIndicesInRange(s, indices, dims[*along], negative_indices);
      s.RequireIndices(indices, dims[*along], negative_indices);
      dims.insert(dims.erase(dims.begin() + *along), picks.begin() + batch, picks.end());
      s.Equal(y.shape(), dims);
    });
  });
}

KernelOr Gather::Bind(Binder& /*b*/) const {
  return Kernel{.prepare = [*this](Setup& setup) -> RunnerOr {
    const Shape& picks = setup.input_shape(1);
    const int axis =
        setup.has_input(2) ? WrapAxis(setup.ReadInts(2)[0], setup.input_shape(0).size()) : 0;
    return GatherTuples(setup, WrapAxis(batch_dims, picks.size()), axis, axis + 1, Product(picks),
                        negative_indices);
  }};
}

std::optional<Edges> Gather::Reorder(Builder& b, Ints order) const {
  const std::optional<Shape> axis = b.input(2) == Edge::kNone ? Shape{0} : b.ints(b.input(2));
  if (batch_dims != 0 || !axis || b.rank(b.input(1)) != 1) return std::nullopt;
  const Edge y = b.Add(*this, {Transposed(b, b.input(0), order), b.input(1),
                               b.AddInt(MovedAxis(order, axis->front()))});
  return Edges{Untransposed(b, y, order)};
}

void GatherElements::Rules(Solver& s) const {
  const Fact x = s.input(0), indices = s.input(1), y = s.output(0);
  s.Equal(y.dtype(), x.dtype());
  RequireIndicesFit(s, x, indices, axis);
  s.Equal(y.shape(), indices.shape());
  s.RequireIndices(indices, x.dim(axis), true);
  s.Moves({0});
}

KernelOr GatherElements::Bind(Binder& /*b*/) const {
  return Kernel{.prepare = [*this](Setup& setup) -> RunnerOr {
    const Shape& shape = setup.input_shape(0);
    const int along = WrapAxis(axis, shape.size());
    const kernels::GatherSizes sizes = {.rows = Product(shape),
                                        .picks = Product(setup.input_shape(1))};
    setup.NeedScratch(sizes.picks * sizeof(int64_t));
    return [along, sizes, strides = Strides(shape)](const Call& call) -> absl::Status {
      auto* rows = call.scratch<int64_t>();
      FRIEZE_TRY(kernels::FindElements(call.input(1), call.input_shape(0), strides, along, rows,
                                       call.workers()));
      kernels::GatherRows(call.input(0).dtype(), sizes, call.in<void>(0), rows, call.out<void>(0),
                          call.workers());
      return absl::OkStatus();
    };
  }};
}

void GatherNd::Rules(Solver& s) const {
  const Fact x = s.input(0), y = s.output(0);
  s.Equal(y.dtype(), x.dtype());
  s.Given(PickedByTuples(s, x, s.input(1), batch_dims),
          [&](const Dims& picked) { s.Equal(y.shape(), picked); });
  s.Moves({0});
}

KernelOr GatherNd::Bind(Binder& /*b*/) const {
  return Kernel{.prepare = [*this](Setup& setup) -> RunnerOr {
    const Ints tuples = setup.input_shape(1);
    const int batch = static_cast<int>(batch_dims);
    return GatherTuples(setup, batch, batch, batch + static_cast<int>(tuples.back()),
                        Product(tuples.first(tuples.size() - 1)), negative_indices);
  }};
}

void Gather::Gradient(Backward& g) const {
  const bool takes_rows = g.input(2) == Edge::kNone || g.ints(g.input(2)) == Shape{0};
  if (!takes_rows || batch_dims != 0) return g.GiveMoved();
  const Wire rows = g.Make(Gather(), {g.Sizes(g.x()), g.AddInt(0)});
  const Wire ids = CastTo(DType::kInt64, g.x(1));
  g.Give(0, g.Add(Segment(), {g.dy(), Where(ids < 0, ids + rows, ids), rows}));
}

void GatherElements::Gradient(Backward& g) const { g.GiveMoved(); }

void GatherNd::Gradient(Backward& g) const { g.GiveMoved(); }

Reading Gather::Reads(const Builder& b, int input, int axis) const {
  if (input != 0) return ApartIf(input == 1);
  return ApartIf(b.input(2) == Edge::kNone ? axis != 0 : !b.MayList(b.input(2), axis));
}

Reading GatherElements::Reads(const Builder& b, int input, int along) const {
  if (along == WrapAxis(axis, *b.rank(b.input(input)))) return ApartIf(input == 1);
  const std::optional<Dims> x = b.shape(b.input(0)), indices = b.shape(b.input(1));
  return ApartIf(x && indices && Same((*x)[along], (*indices)[along]));
}

}  // namespace frieze

#include "ops/concat.h"

#include <numeric>
#include <vector>

#include "inference/binder.h"
#include "inference/builder.h"
#include "inference/solver.h"
#include "kernels/columns.h"
#include "ops/backward.h"
#include "ops/gather.h"
#include "ops/reshape.h"
#include "ops/transpose.h"

namespace frieze {
namespace {

constexpr int kSplitAxisInput = 2;

// The axis, from the attribute or else from input `i`, as each phase sees it.
std::optional<int64_t> AxisOf(Solver& s, std::optional<int64_t> attribute, int i) {
  if (attribute) return attribute;
  const Fact axis = s.input(i);
  s.Require(axis.dtype(), IsInteger, "an integer axis");
  s.Require(axis.size() == 1, "needs one axis, but gets ", axis.size());
  const std::optional<std::vector<int64_t>> listed = axis.ints();
  return listed && listed->size() == 1 ? std::optional(listed->front()) : std::nullopt;
}
std::optional<int64_t> AxisOf(const Builder& b, std::optional<int64_t> attribute, int i) {
  if (attribute) return attribute;
  const std::optional<std::vector<int64_t>> listed = b.ints(b.input(i));
  return listed ? std::optional(listed->front()) : std::nullopt;
}
int AxisOf(Setup& setup, std::optional<int64_t> attribute, int i) {
  return WrapAxis(attribute ? *attribute : setup.ReadInts(i)[0], setup.input_shape(0).size());
}

Dims EqualPieces(Solver& s, const Dim& total, int count, bool uneven) {
  Dims sizes(count, uneven ? CeilDiv(total, count) : total / count);
  if (uneven) {
    sizes.back() = total - sizes[0] * (count - 1);
    s.Require(sizes.back() >= 0, "cannot cut ", total, " into ", count, " pieces of ", sizes[0]);
  } else {
    s.Require(total % count == 0, "cannot cut ", total, " into ", count, " equal pieces");
  }
  return sizes;
}

Dims ListedPieces(Solver& s, const Dim& total, const Dims& listed) {
  Dims sizes = listed;
  Dim* open = nullptr;
  Dim sum = 0;
  for (Dim& size : sizes) {
    if (size.constant() == -1 && open == nullptr) {
      open = &size;
      continue;
    }
    if (size.constant().value_or(0) < 0) {
      s.Require(false, "needs sizes of 0 or more and at most one -1, but gets ", listed);
    }
    if (!s.Assume(size >= 0)) size = Dim::Unknown();  // It may be the -1.
    sum += size;
  }
  if (open != nullptr) *open = total - sum;
  s.Require(open != nullptr ? sum <= total : sum == total, "cannot cut ", total, " into pieces of ",
            listed);
  return sizes;
}

}  // namespace

void Concat::Rules(Solver& s) const {
  const int count = s.input_count() - !axis;
  if (!s.Require(count >= 1, "has nothing to join")) return;
  const Fact y = s.output(0);
  for (int i = 0; i < count; ++i) {
    s.Equal(s.input(i).dtype(), s.input(0).dtype());
    s.Equal(s.input(i).dtype(), y.dtype());
    s.Equal(s.input(i).rank(), y.rank());
  }

  s.Given(s.input(0).shape(), AxisOf(s, axis, count), [&](Dims shape, int64_t listed) {
    const int rank = static_cast<int>(shape.size());
    const std::optional<int> along = s.Axis(listed, rank);
    if (!along) return;
    for (int i = 1; i < count; ++i) {
      const Fact x = s.input(i);
      shape[*along] += x.dim(*along);
      for (int a = 0; a < rank; ++a) {
        if (a != *along) s.Equal(shape[a], x.dim(a), "equal sizes on axis ", a);
      }
    }
    s.Equal(y.shape(), shape);
    std::vector<int> pieces(count);
    std::iota(pieces.begin(), pieces.end(), 0);
    s.Moves(pieces);
  });
}

KernelOr Concat::Bind(Binder& b) const {
  const auto prepare = [axis = axis, dtype = b.input_dtype(0)](Setup& setup) -> RunnerOr {
    const int count = setup.input_count() - !axis;
    const int along = AxisOf(setup, axis, count);
    const AroundAxis whole(setup.output_shape(0), along);
    std::vector<int64_t> widths(count);
    for (int i = 0; i < count; ++i) widths[i] = setup.input_shape(i)[along] * whole.inner;
    return [columns = kernels::Columns(dtype, whole.outer, widths),
            pieces = std::vector<const void*>(count)](const Call& call) mutable {
      for (int i = 0; i < std::ssize(pieces); ++i) pieces[i] = call.in<void>(i);
      columns.Join(pieces, call.out<void>(0), call.workers());
      return absl::OkStatus();
    };
  };
  return Kernel{.prepare = prepare, .joins_inputs = true};
}

std::optional<Edges> Concat::Reorder(Builder& b, Ints order) const {
  const int count = static_cast<int>(b.inputs().size()) - !axis;
  const std::optional<int64_t> along = AxisOf(b, axis, count);
  if (!along || b.rank(b.output(0)) != std::ssize(order)) return std::nullopt;
  Edges pieces;
  for (int i = 0; i < count; ++i) pieces.push_back(Transposed(b, b.input(i), order));
  return Edges{Untransposed(b, b.Add(Concat{.axis = MovedAxis(order, *along)}, pieces), order)};
}

void Split::Rules(Solver& s) const {
  const Fact x = s.input(0), listed = s.optional_input(1);
  const int count = s.output_count();
  if (!s.Require(count >= 1, "has no outputs")) return;
  for (int i = 0; i < count; ++i) {
    s.Equal(s.output(i).dtype(), x.dtype());
    s.Equal(s.output(i).rank(), x.rank());
  }
  if (listed.present()) {
    s.Require(listed.dtype(), IsInteger, "integer sizes");
    s.Equal(listed.size(), count, "as many sizes as outputs");
  }

  s.Given(x.shape(), AxisOf(s, axis, kSplitAxisInput), [&](Dims shape, int64_t given) {
    const std::optional<int> along = s.Axis(given, static_cast<int>(shape.size()));
    if (!along) return;
    const Dim total = shape[*along];
    const Dims sizes =
        listed.present()
            ? ListedPieces(s, total, listed.elements().value_or(Dims(count, Dim::Unknown())))
            : EqualPieces(s, total, count, uneven);
    for (int i = 0; i < count; ++i) {
      shape[*along] = sizes[i];
      s.Equal(s.output(i).shape(), shape);
    }
  });
  s.Moves({0});
}

KernelOr Split::Bind(Binder& b) const {
  std::vector<bool> wanted(b.output_count());
  for (int i = 0; i < b.output_count(); ++i) wanted[i] = b.wanted(i);
  const auto prepare = [axis = axis, dtype = b.input_dtype(0), wanted](Setup& setup) -> RunnerOr {
    const int along = AxisOf(setup, axis, kSplitAxisInput), count = setup.output_count();
    const AroundAxis whole(setup.input_shape(0), along);
    std::vector<int64_t> widths(count);
    for (int i = 0; i < count; ++i) widths[i] = setup.output_shape(i)[along] * whole.inner;
    return [&wanted, columns = kernels::Columns(dtype, whole.outer, widths),
            pieces = std::vector<void*>(count)](const Call& call) mutable {
      for (int i = 0; i < std::ssize(pieces); ++i) {
        pieces[i] = wanted[i] ? call.out<void>(i) : nullptr;
      }
      columns.Split(call.in<void>(0), pieces, call.workers());
      return absl::OkStatus();
    };
  };
  return Kernel{.prepare = prepare};
}

std::optional<Edges> Split::Reorder(Builder& b, Ints order) const {
  const std::optional<int64_t> along = AxisOf(b, axis, kSplitAxisInput);
  if (!along || b.rank(b.input(0)) != std::ssize(order)) return std::nullopt;
  Edges pieces = b.Add(Split{.axis = MovedAxis(order, *along), .uneven = uneven},
                       {Transposed(b, b.input(0), order), b.input(1)}, b.output_count());
  for (Edge& piece : pieces) piece = Untransposed(b, piece, order);
  return pieces;
}

void Concat::Gradient(Backward& g) const {
  const int count = std::ssize(g.inputs()) - (axis ? 0 : 1);
  const Edge along = axis ? g.AddInt(*axis) : g.input(count);
  const Edge position = g.Add(Reshape(), {along, g.AddInts({1})});
  Edges sizes;
  for (int i = 0; i < count; ++i) {
    sizes.push_back(g.Add(Gather{.negative_indices = true}, {g.Sizes(g.x(i)), position}));
  }
  const Edges parts =
      g.Add(Split{axis}, {g.dy(), g.Add(Concat{0}, sizes), axis ? Edge::kNone : along}, count);
  for (int i = 0; i < count; ++i) g.Give(i, parts[i]);
}

void Split::Gradient(Backward& g) const {
  Edges parts;
  for (int i = 0; i < g.output_count(); ++i) parts.push_back(g.dy(i));
  if (!axis) parts.push_back(g.input(2));
  g.Give(0, g.Add(Concat{axis}, parts));
}

}  // namespace frieze

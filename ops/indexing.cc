#include "ops/indexing.h"

#include <algorithm>
#include <numeric>

#include "core/dtypes.h"
#include "inference/builder.h"
#include "ops/transpose.h"

namespace frieze {

bool RequireIndexInRange(Solver& s, const Dim& index, const Dim& size, bool negative_indices) {
  const Dim least = negative_indices ? -size : 0;
  return s.Require(index >= least && index < size, "gets the index ", index,
                   ", but an axis of size ", size, " takes ", least, " to ", size - 1);
}

void KeepsType(Solver& s, Fact x, Fact y) {
  s.Equal(y.dtype(), x.dtype());
  s.Equal(y.shape(), x.shape());
}

void RequireBroadcastsTo(Solver& s, const Dims& from, const Dims& to, std::string_view what) {
  Condition fits = from.size() <= to.size();
  for (size_t back = 1; back <= std::min(from.size(), to.size()); ++back) {
    const Dim& size = from[from.size() - back];
    fits = fits && (size == to[to.size() - back] || size == 1);
  }
  s.Require(fits, "needs a ", what, " that broadcasts to ", to, ", but gets ", from);
}

void RequireIndicesFit(Solver& s, Fact x, Fact indices, int64_t axis) {
  s.Require(indices.dtype(), IsInteger, "integer indices");
  s.Equal(indices.rank(), x.rank());
  s.Given(x.rank(), [&](int rank) {
    const std::optional<int> along = s.Axis(axis, rank);
    for (int i = 0; along && i < rank; ++i) {
      if (i == *along) continue;
      s.Require(indices.dim(i) <= x.dim(i), "needs indices no longer than the data on axis ", i,
                ", but gets ", indices.dim(i), " and ", x.dim(i));
    }
  });
}

std::optional<Dims> PickedByTuples(Solver& s, Fact x, Fact indices, int64_t batch_dims) {
  s.Require(indices.dtype(), IsInteger, "integer indices");
  std::optional<Dims> picked;
  s.Given(x.shape(), indices.shape(), indices.dim(-1),
          [&](const Dims& data, const Dims& tuples, int64_t length) {
            if (!s.Require(batch_dims >= 0 && batch_dims < std::ssize(tuples), "gets batch_dims ",
                           batch_dims, " for indices of rank ", tuples.size()) ||
                !s.Require(length <= std::ssize(data) - batch_dims, "indexes ", length,
                           " axes from axis ", batch_dims, " of a tensor of rank ", data.size())) {
              return;
            }
            for (int i = 0; i < batch_dims; ++i) {
              s.Equal(data[i], tuples[i], "equal sizes on batch axis ", i);
            }
            picked.emplace(tuples.begin(), tuples.end() - 1);
            picked->insert(picked->end(), data.begin() + batch_dims + length, data.end());
          });
  return picked;
}

void RequireVector(Solver& s, Fact list, const Dim& length) {
  if (!list.present()) return;
  s.Require(list.dtype(), IsInteger, "a list of integers");
  s.Equal(list.rank(), 1);
  if (length.is_known()) s.Equal(list.dim(0), length, "lists whose lengths agree");
}

std::optional<std::vector<int>> DistinctAxes(Solver& s, Ints listed, size_t count, int64_t rank) {
  std::vector<int> axes;
  for (size_t i = 0; i < count; ++i) {
    const std::optional<int> axis =
        s.Axis(listed.empty() ? static_cast<int64_t>(i) : listed[i], static_cast<int>(rank));
    if (!axis || !s.Require(std::find(axes.begin(), axes.end(), *axis) == axes.end(), "gets axis ",
                            *axis, " twice in ", listed)) {
      return std::nullopt;
    }
    axes.push_back(*axis);
  }
  return axes;
}

std::optional<Edges> ReorderListedAxes(Builder& b, Ints order, std::optional<int64_t> count) {
  constexpr size_t kAxes = 3;
  Edges inputs = b.inputs();
  inputs.resize(std::max(inputs.size(), kAxes + 1), Edge::kNone);
  std::optional<std::vector<int64_t>> axes;
  if (inputs[kAxes] != Edge::kNone) {
    axes = b.ints(inputs[kAxes]);
  } else if (count) {
    axes.emplace(*count);
    std::iota(axes->begin(), axes->end(), 0);
  }
  if (!axes) return std::nullopt;
  for (int64_t& axis : *axes) axis = MovedAxis(order, axis);
  inputs[0] = Transposed(b, inputs[0], order);
  inputs[kAxes] = b.AddInts(*axes);
  return Edges{Untransposed(b, b.Add(b.node().op, inputs), order)};
}

}  // namespace frieze

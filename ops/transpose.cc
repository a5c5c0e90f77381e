#include "ops/transpose.h"

#include <algorithm>

#include "core/emitter.h"
#include "inference/binder.h"
#include "inference/solver.h"
#include "ops/axis_order.h"
#include "ops/backward.h"
#include "ops/copying.h"

namespace frieze {

void Transpose::Rules(Solver& s) const {
  const Fact x = s.input(0), given = s.optional_input(1), y = s.output(0);
  s.Equal(y.dtype(), x.dtype());
  if (given.present()) {
    s.Require(given.dtype(), IsInteger, "integer axes");
    s.Equal(given.rank(), 1);
    s.Equal(x.rank(), given.size());
  } else if (!order.empty()) {
    s.Equal(x.rank(), order.size());
  }
  s.Equal(y.rank(), x.rank());

  s.Given(x.shape(), given.present() ? given.ints() : order, [&](const Dims& shape, Ints listed) {
    const int rank = static_cast<int>(shape.size());
    for (const int64_t axis : listed) {
      if (!s.Axis(axis, rank)) return;
    }
    Dims moved;
    std::vector<bool> seen(rank);
    for (const int64_t axis : FullOrder(listed, rank)) {
      if (!s.Require(!seen[axis], "needs each axis once, but gets ", listed)) return;
      seen[axis] = true;
      moved.push_back(shape[axis]);
    }
    s.Equal(y.shape(), moved);
  });
  s.Moves({0});
  s.KeepsValues();
}

KernelOr Transpose::Bind(Binder& b) const {
  return CopyingKernel([dtype = b.input_dtype(0), order = order](Setup& setup) {
    const Shape& shape = setup.input_shape(0);
    return kernels::StridedCopy::Transposing(
        dtype, shape, FullOrder(setup.has_input(1) ? setup.ReadInts(1) : order, shape.size()));
  });
}

std::vector<int64_t> FullOrder(Ints order, size_t rank) {
  std::vector<int64_t> full(rank);
  for (size_t i = 0; i < rank; ++i)
    full[i] = order.empty() ? rank - 1 - i : WrapAxis(order[i], rank);
  return full;
}

Edge Transposed(Emitter& emitter, Edge x, Ints order) {
  return emitter.Add(Transpose{.order = {order.begin(), order.end()}}, {x});
}

Edge Untransposed(Emitter& emitter, Edge x, Ints order) {
  return Transposed(emitter, x, InverseOrder(order));
}

int MovedAxis(Ints order, int64_t axis) {
  const auto place = std::find(order.begin(), order.end(), WrapAxis(axis, order.size()));
  return static_cast<int>(place - order.begin());
}

void Transpose::Gradient(Backward& g) const {
  const std::optional<Shape> listed = g.input(1) == Edge::kNone ? order : g.ints(g.input(1));
  if (!listed) return g.GiveMoved();
  g.Give(0, Untransposed(g, g.dy(), FullOrder(*listed, *g.rank(g.x()))));
}

}  // namespace frieze

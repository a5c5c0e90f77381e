#include "ops/softmax.h"

#include <utility>

#include "inference/binder.h"
#include "inference/builder.h"
#include "inference/solver.h"
#include "kernels/normalize.h"
#include "ops/backward.h"
#include "ops/transpose.h"

namespace frieze {

void Softmax::Rules(Solver& s) const {
  const Fact x = s.input(0), y = s.output(0);
  s.Require(x.dtype(), IsFloat, "floats");
  s.Equal(y.dtype(), x.dtype());
  s.Equal(y.shape(), x.shape());
  s.Given(x.rank(), [&](int rank) { s.Axis(axis, rank); });
}

KernelOr Softmax::Bind(Binder& b) const {
  return Dispatch(kFloats, b.input_dtype(0), [&]<class T>() -> KernelOr {
    Kernel kernel = Kernel::Running([op = *this](const Call& call) {
      const Shape& shape = call.input_shape(0);
      AroundAxis around(shape, WrapAxis(op.axis, shape.size()));
      if (op.flatten) around.size *= std::exchange(around.inner, 1);
      kernels::Softmax(call.in<T>(0), around, op.log, call.out<T>(0), call.workers());
      return absl::OkStatus();
    });
    kernel.in_place = {0};
    return kernel;
  });
}

std::optional<Edges> Softmax::Reorder(Builder& b, Ints order) const {
  const Edge x = b.input(0);
  const int rank = static_cast<int>(order.size());
  if (b.rank(x) != rank || (flatten && WrapAxis(axis, rank) != rank - 1)) return std::nullopt;
  const Softmax moved = {.axis = MovedAxis(order, axis), .log = log};
  return Edges{Untransposed(b, b.Add(moved, {Transposed(b, x, order)}), order)};
}

void Softmax::Gradient(Backward& g) const {
  const std::vector<int64_t> axes = flatten ? g.AxesFrom(axis, g.x()) : std::vector{axis};
  const Wire y = g.y(), dy = g.dy();
  g.Give(0, log ? dy - Exp(y) * g.Sum(dy, axes) : y * (dy - g.Sum(dy * y, axes)));
}

Reading Softmax::Reads(const Builder& b, int /*input*/, int along) const {
  const int first = WrapAxis(axis, *b.rank(b.input(0)));
  return ApartIf(along < first || (along > first && !flatten));
}

}  // namespace frieze

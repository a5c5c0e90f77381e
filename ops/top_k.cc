#include "ops/top_k.h"

#include "inference/binder.h"
#include "inference/solver.h"
#include "kernels/top_k.h"
#include "ops/backward.h"
#include "ops/reduce.h"
#include "ops/scatter.h"

namespace frieze {

void TopK::Rules(Solver& s) const {
  const Fact x = s.input(0), count = s.input(1), values = s.output(0), indices = s.output(1);
  s.Equal(values.dtype(), x.dtype());
  s.Equal(indices.dtype(), index_dtype);
  s.Require(count.dtype(), IsInteger, "an integer k");
  s.Equal(count.size(), 1, "a single k");
  s.Equal(values.rank(), x.rank());

  s.Given(x.shape(), count.elements(), [&](Dims dims, const Dims& k) {
    const std::optional<int> along = s.Axis(axis, static_cast<int>(dims.size()));
    if (!along) return;
    Dim& size = dims[*along];
    s.Require(k[0] >= 0 && k[0] <= size, "needs k from 0 to the size ", size, " of axis ", *along,
              ", but gets ", k[0]);
    RequirePositionsFit(s, size, index_dtype);
    size = k[0];
    s.Equal(values.shape(), dims);
  });
  s.Equal(indices.shape(), values.shape());
}

KernelOr TopK::Bind(Binder& b) const {
  FRIEZE_ASSIGN(const kernels::TopKLoop loop, kernels::TopKLoopFor(b.input_dtype(0)));
  return Kernel{.prepare = [loop, op = *this](Setup& setup) -> RunnerOr {
    const Shape& shape = setup.input_shape(0);
    const int along = WrapAxis(op.axis, shape.size());
    const kernels::TopKTask task = {AroundAxis(shape, along), setup.output_shape(0)[along],
                                    op.extreme, op.index_dtype};
    setup.NeedScratch(task.scratch_bytes(setup.workers()));
    return [loop, task](const Call& call) {
      loop(task, call.in<void>(0), call.out<void>(0), call.out<void>(1), call.scratch(),
           call.workers());
      return absl::OkStatus();
    };
  }};
}

void TopK::Gradient(Backward& g) const {
  g.Give(0, g.Add(ScatterElements{axis}, {g.Zeros(g.x()), g.y(1), g.dy()}));
}

}  // namespace frieze

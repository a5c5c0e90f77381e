#include "ops/cumulate.h"

#include <algorithm>

#include "inference/binder.h"
#include "inference/builder.h"
#include "inference/solver.h"
#include "kernels/scan.h"
#include "ops/backward.h"
#include "ops/transpose.h"

namespace frieze {

std::string_view Cumulate::name() const {
  constexpr std::string_view kNames[] = {"CumSum", "CumProd", "CumLogSumExp"};
  return kNames[static_cast<int>(running)];
}

void Cumulate::Rules(Solver& s) const {
  const Fact x = s.input(0), axis = s.input(1), y = s.output(0);
  s.Equal(y.dtype(), x.dtype());
  s.Equal(y.shape(), x.shape());
  s.Require(axis.dtype(), IsInteger, "an integer axis");
  s.Equal(axis.size(), 1, "a single axis");
  s.Given(x.rank(), axis.ints(), [&](int rank, Ints listed) { s.Axis(listed[0], rank); });
}

KernelOr Cumulate::Bind(Binder& b) const {
  FRIEZE_ASSIGN(const kernels::ScanLoop loop, kernels::ScanLoopFor(running, b.input_dtype(0)));
  return Kernel{.prepare = [loop, op = *this](Setup& setup) -> RunnerOr {
    const Shape& shape = setup.input_shape(0);
    const AroundAxis around(shape, WrapAxis(setup.ReadInts(1)[0], shape.size()));
    return [loop, op, around](const Call& call) {
      loop({call.in<void>(0), call.out<void>(0), around, op.exclusive, op.reverse}, call.workers());
      return absl::OkStatus();
    };
  }};
}

void SlidingSum::Rules(Solver& s) const {
  const Fact x = s.input(0), y = s.output(0);
  s.Require(before >= 0 && after >= 0, "needs a radius of 0 or more, but has ",
            std::min(before, after));
  s.Equal(y.dtype(), x.dtype());
  s.Equal(y.shape(), x.shape());
  s.Given(x.rank(), [&](int rank) { s.Axis(axis, rank); });
}

KernelOr SlidingSum::Bind(Binder& b) const {
  return Dispatch(kFloats, b.input_dtype(0), [&]<class T>() -> KernelOr {
    return Kernel::Running([op = *this](const Call& call) {
      const Shape& shape = call.input_shape(0);
      kernels::SlidingSum(call.in<T>(0), AroundAxis(shape, WrapAxis(op.axis, shape.size())),
                          op.before, op.after, call.out<T>(0), call.workers());
      return absl::OkStatus();
    });
  });
}

std::optional<Edges> SlidingSum::Reorder(Builder& b, Ints order) const {
  if (b.rank(b.input(0)) != std::ssize(order)) return std::nullopt;
  const SlidingSum moved = {MovedAxis(order, axis), before, after};
  return Edges{Untransposed(b, b.Add(moved, {Transposed(b, b.input(0), order)}), order)};
}

void Cumulate::Gradient(Backward& g) const {
  const auto sum_back = [&](Wire terms) {
    return g.Make(Cumulate{Running::kSum, exclusive, !reverse}, {terms, g.x(1)});
  };
  if (running == Running::kSum) g.Give(0, sum_back(g.dy()));
  if (running != Running::kProd) return;
  // The first 0 takes the products that it would be in if it were 1, and what follows it takes
  // none.
  const Wire is_zero = Equal(g.x(), 0);
  const Wire zeros =
      g.Make(Cumulate{Running::kSum, false, reverse}, {CastTo(DType::kInt64, is_zero), g.x(1)});
  const Wire spared = g.Make(*this, {Where(is_zero & Equal(zeros, 1), 1, g.x()), g.x(1)});
  g.Give(0, Where(is_zero & Equal(zeros, 1), sum_back(g.dy() * spared),
                  sum_back(g.dy() * g.y()) / Where(is_zero, 1, g.x())));
}

void SlidingSum::Gradient(Backward& g) const {
  g.Give(0, g.Add(SlidingSum{axis, after, before}, {g.dy()}));
}

Reading Cumulate::Reads(const Builder& b, int input, int axis) const {
  return ApartIf(input == 0 && !b.MayList(b.input(1), axis));
}

Reading SlidingSum::Reads(const Builder& b, int /*input*/, int along) const {
  return ApartIf(along != WrapAxis(axis, *b.rank(b.input(0))));
}

}  // namespace frieze

#include "ops/select.h"

#include <array>

#include "inference/solver.h"
#include "ops/backward.h"
#include "ops/pointwise_kernel.h"

namespace frieze {

void Select::Rules(Solver& s) const {
  RequireAtMostInputs(s, 3);
  const Fact condition = s.input(0), a = s.input(1), b = s.input(2), y = s.output(0);
  s.Equal(condition.dtype(), DType::kBool);
  s.Equal(a.dtype(), b.dtype());
  s.Equal(y.dtype(), a.dtype());
  s.Broadcast(std::array{condition, a, b}, y);
  s.Map([](std::span<const Dim> in) { return IfElse(in[0] != 0, in[1], in[2]); });
}

KernelOr Select::Bind(Binder& b) const {
  return PointwiseKernel(b, kernels::SelectLoop(b.input_dtype(1)));
}

void Clip::Rules(Solver& s) const {
  RequireAtMostInputs(s, 3);
  const Fact x = s.input(0), low = s.optional_input(1), high = s.optional_input(2), y = s.output(0);
  s.Equal(x.dtype(), low.dtype());
  s.Equal(x.dtype(), high.dtype());
  s.Equal(y.dtype(), x.dtype());
  s.Broadcast(std::array{x, low, high}, y);
  s.Map([&](std::span<const Dim> in) {
    const Dim raised = low.present() ? Max(in[0], in[1]) : in[0];
    return high.present() ? Min(raised, in.back()) : raised;
  });
}

KernelOr Clip::Bind(Binder& b) const {
  const DType dtype = b.input_dtype(0);
  const bool has_low = b.has_input(1), has_high = b.has_input(2);
  if (has_low && has_high) return PointwiseKernel(b, kernels::ClipLoop(dtype));
  if (has_low) return PointwiseKernel(b, kernels::BinaryLoop(kernels::BinaryFn::kMax, dtype));
  if (has_high) return PointwiseKernel(b, kernels::BinaryLoop(kernels::BinaryFn::kMin, dtype));
  return Kernel::View();
}

void Select::Gradient(Backward& g) const {
  g.GiveBroadcast(1, Where(g.x(0), g.dy(), 0));
  g.GiveBroadcast(2, Where(g.x(0), 0, g.dy()));
}

void Clip::Gradient(Backward& g) const {
  const bool has_low = g.input(1) != Edge::kNone;
  Wire rest = g.dy();
  const auto divert = [&](int bound, Wire is_beyond) {
    g.GiveBroadcast(bound, Where(is_beyond, rest, 0));
    rest = Where(is_beyond, 0, rest);
  };
  if (g.input(2) != Edge::kNone) divert(2, (has_low ? Max(g.x(), g.x(1)) : g.x()) > g.x(2));
  if (has_low) divert(1, g.x() < g.x(1));
  g.GiveBroadcast(0, rest);
}

}  // namespace frieze

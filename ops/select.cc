#include "ops/select.h"

#include <array>
#include <limits>
#include <optional>

#include "inference/solver.h"
#include "ops/backward.h"
#include "ops/pointwise_kernel.h"

namespace frieze {
namespace {

// Of the dtypes that Clip takes and that have an infinity.
std::optional<double> LargestFinite(std::optional<DType> dtype) {
  if (dtype == DType::kFloat16) return 0x1.ffcp15;
  if (dtype == DType::kBFloat16) return 0x1.fep127;
  if (dtype == DType::kFloat32) return std::numeric_limits<float>::max();
  if (dtype == DType::kFloat64) return std::numeric_limits<double>::max();
  return std::nullopt;
}

}  // namespace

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

EdgesOr FiniteClip::Lower(Builder& b) const {
  const Wire x = {&b, b.input(0)};
  const std::optional<double> largest = LargestFinite(b.dtype(x));
  const auto bound = [&](int input, double sign) {
    const bool stands = b.input(input) != Edge::kNone || !largest;
    return stands ? b.input(input) : Like(x, sign * *largest).edge;
  };
  return Edges{b.Add(Clip(), {x, bound(1, -1), bound(2, 1)})};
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

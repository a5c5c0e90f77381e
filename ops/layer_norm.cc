#include "ops/layer_norm.h"

#include <algorithm>
#include <vector>

#include "inference/binder.h"
#include "inference/builder.h"
#include "inference/solver.h"
#include "kernels/normalize.h"
#include "kernels/pointwise.h"
#include "ops/backward.h"
#include "ops/indexing.h"
#include "ops/shape_of.h"

namespace frieze {
namespace {

constexpr int kScale = 1;
constexpr int kBias = 2;

// Whether a parameter has one element for each of those that are normalised together.
bool SpansRow(Ints parameter, Ints row) {
  return Product(parameter) == Product(row) &&
         Product(parameter.last(std::min(parameter.size(), row.size()))) == Product(row);
}

// A parameter that the row loop cannot apply, and that so takes a pass of its own.
struct ExtraPass {
  int input;
  kernels::Loop loop;
  kernels::Broadcast broadcast;
};

template <class T>
RunnerOr Prepare(const LayerNorm& op, Setup& setup) {
  const Ints shape = setup.input_shape(0);
  const int axis = WrapAxis(op.axis, shape.size());
  const Ints row = shape.subspan(axis);
  const auto spans_row = [&](int i) {
    return !setup.has_input(i) || SpansRow(setup.input_shape(i), row);
  };
  const bool in_rows = spans_row(kScale) && spans_row(kBias);

  std::vector<ExtraPass> passes;
  for (const int i : {kScale, kBias}) {
    if (in_rows || !setup.has_input(i)) continue;
    const kernels::Broadcast::Operand operands[] = {{DTypeOf<T>(), shape},
                                                    {DTypeOf<T>(), setup.input_shape(i)}};
    FRIEZE_ASSIGN(kernels::Loop loop, kernels::BinaryLoop(i == kScale ? kernels::BinaryFn::kMul
                                                                      : kernels::BinaryFn::kAdd,
                                                          DTypeOf<T>()));
    passes.push_back({i, std::move(loop), kernels::Broadcast(operands, operands[0])});
  }

  return [=, rows = Product(shape.first(axis)), length = Product(row)](const Call& call) {
    T* y = call.out<T>(0);
    kernels::LayerNorm(
        kernels::LayerNormTask<T>{
            .x = call.in<T>(0),
            .y = y,
            .rows = rows,
            .length = length,
            .epsilon = static_cast<T>(op.epsilon),
            .rms = op.rms,
            .scale = in_rows ? call.in<T>(kScale) : nullptr,
            .bias = in_rows ? call.in<T>(kBias) : nullptr,
            .means = call.output_count() > 1 ? call.out<T>(1) : nullptr,
            .inverse_deviations = call.output_count() > 2 ? call.out<T>(2) : nullptr},
        call.workers());
    for (const ExtraPass& pass : passes) {
      pass.broadcast.Run(pass.loop, {y, call.in<T>(pass.input)}, y, call.workers());
    }
    return absl::OkStatus();
  };
}

}  // namespace

void LayerNorm::Rules(Solver& s) const {
  const Fact x = s.input(0), scale = s.optional_input(kScale), bias = s.optional_input(kBias);
  const Fact y = s.output(0), mean = s.output(1), inverse_deviation = s.output(2);
  s.Require(x.dtype(), IsFloat, "floats");
  s.Require(scale.dtype(), IsFloat, "a scale of floats");
  s.Equal(y.dtype(), (scale.present() ? scale : x).dtype());
  s.Equal(bias.dtype(), y.dtype());
  s.Equal(y.shape(), x.shape());
  s.Given(x.dtype(), [&](DType dtype) {
    s.Equal(mean.dtype(), IsHalf(dtype) ? DType::kFloat32 : dtype);
    s.Equal(inverse_deviation.dtype(), IsHalf(dtype) ? DType::kFloat32 : dtype);
  });

  s.Given(x.shape(), [&](Dims dims) {
    const std::optional<int> first = s.Axis(axis, static_cast<int>(dims.size()));
    if (!first) return;
    for (const int i : {kScale, kBias}) {
      if (!s.has_input(i)) continue;
      s.Given(s.input(i).shape(), [&](const Dims& own) {
        RequireBroadcastsTo(s, own, dims, i == kScale ? "scale" : "bias");
      });
    }
    std::fill(dims.begin() + *first, dims.end(), 1);
    s.Equal(mean.shape(), dims);
    s.Equal(inverse_deviation.shape(), dims);
  });
}

KernelOr LayerNorm::Bind(Binder& b) const {
  if (b.output_dtype(0) != b.input_dtype(0)) {
    return NotSupported("cannot scale ", b.input_dtype(0), " by ", b.output_dtype(0));
  }
  // If x is its own scale or bias, an extra pass would read it after it was overwritten.
  const bool parameters_are_constant =
      (!b.has_input(kScale) || b.constant(kScale)) && (!b.has_input(kBias) || b.constant(kBias));
  return Dispatch(kFloats, b.input_dtype(0), [&]<class T>() -> KernelOr {
    return Kernel{.prepare = [op = *this](Setup& setup) { return Prepare<T>(op, setup); },
                  .in_place = parameters_are_constant ? std::vector{0} : std::vector<int>()};
  });
}

void LayerNorm::Gradient(Backward& g) const {
  const std::vector<int64_t> axes = g.AxesFrom(axis, g.x());
  const auto as_x = [&](Edge edge) { return g.Make(CastLike(), {edge, g.x()}); };
  const Edges plain = g.Add(*this, {g.x()}, 3);
  const Wire normal = {&g, plain[0]}, inverse_deviation = as_x(plain[2]);
  g.GiveBroadcast(kScale, g.dy() * g.Make(CastLike(), {normal, g.y()}));
  g.GiveBroadcast(kBias, g.dy());

  const Wire dn = as_x(g.input(kScale) == Edge::kNone ? g.dy() : g.dy() * g.x(kScale));
  const Wire centred = rms ? dn : dn - g.Mean(dn, axes);
  Wire dx = inverse_deviation * (centred - normal * g.Mean(dn * normal, axes));
  const Wire length = as_x(g.Make(SizeOf(), {g.x()}) / Max(g.Make(SizeOf(), {plain[2]}), 1));
  if (g.has_dy(1) && !rms) dx = dx + as_x(g.dy(1)) / length;
  if (g.has_dy(2)) dx = dx - normal * (as_x(g.dy(2)) * Square(inverse_deviation) / length);
  g.Give(0, dx);
}

Reading LayerNorm::Reads(const Builder& b, int input, int along) const {
  return ApartIf(input == 0 && along < WrapAxis(axis, *b.rank(b.input(0))));
}

}  // namespace frieze

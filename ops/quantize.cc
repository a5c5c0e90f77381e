#include "ops/quantize.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "inference/builder.h"
#include "inference/solver.h"
#include "kernels/quantize.h"
#include "ops/align.h"
#include "ops/compose.h"
#include "ops/gather.h"
#include "ops/generate.h"
#include "ops/pointwise_kernel.h"
#include "ops/reshape.h"
#include "ops/shape_of.h"
#include "ops/transpose.h"

namespace frieze {
namespace {

void GranularityRules(Solver& s, const Granularity& g) {
  const Fact x = s.input(0), scale = s.input(1);
  s.Equal(s.output(0).shape(), x.shape());
  if (!s.Require(g.block >= 0, "needs a block size of 0 or more, but gets ", g.block)) return;
  if (g.block > 0) s.Given(x.rank(), [&](int rank) { s.Axis(g.axis, rank); });
  if (s.has_input(2)) {
    const Fact zero = s.input(2);
    s.Equal(zero.size(), scale.size(), "a zero point for each scale");
    s.Given(zero.shape(), scale.shape(), [&](const Dims& zeros, const Dims& scales) {
      if (zeros.size() != scales.size()) {
        s.Require(scale.size() == 1, "has zero points of rank ", zeros.size(),
                  " for scales of rank ", scales.size());
        return;
      }
      for (size_t i = 0; i < zeros.size(); ++i) {
        s.Equal(zeros[i], scales[i], "a zero point for each scale on axis ", i);
      }
    });
  }
  s.Given(x.shape(), scale.shape(), [&](const Dims& sizes, const Dims& scales) {
    if (s.Knows(scale.size() == 1)) return;
    const int rank = static_cast<int>(sizes.size());
    if (g.block == 0 && scales.size() > 1) {
      s.Equal(x.shape(), s.Broadcast(sizes, scales));
      return;
    }
    const std::optional<int> axis = s.Axis(g.axis, rank);
    if (!axis) return;
    if (g.block == 0) {
      s.Require(scales[0] == 1 || scales[0] == sizes[*axis], "has ", scales[0],
                " scales for an axis of size ", sizes[*axis]);
      return;
    }
    Dims blocks = sizes;
    blocks[*axis] = CeilDiv(sizes[*axis], g.block);
    s.Equal(scale.shape(), blocks);
  });
}

// Input `i`, in a shape that broadcasts against input 0.
Wire Broadcastable(Builder& b, const Granularity& g, int i) {
  const Edge x = b.input(0), values = b.input(i);
  if (b.rank(values) == 0) return {&b, values};
  if (IsSingle(b, values)) return {&b, b.Add(Reshape(), {values, b.AddInts({})})};
  if (g.block == 0) {
    return {&b, b.rank(values) > 1 ? values : b.Add(AlignAt{g.axis}, {values, x})};
  }
  const std::optional<Dims> shape = b.shape(x);
  const std::optional<int64_t> known =
      shape ? (*shape)[WrapAxis(g.axis, shape->size())].constant() : std::nullopt;
  const Edge axis = b.AddInt(g.axis);
  const Edge size = known ? b.AddInt(*known)
                          : b.Add(Gather{.negative_indices = true}, {b.Add(ShapeOf(), {x}), axis});
  const Wire positions = {&b, b.Add(Range(), {b.AddInt(0), size, b.AddInt(1)})};
  return {&b, b.Add(Gather(), {values, positions / g.block, axis})};
}

bool HasByteKernel(const Builder& b, Edge floats, Edge bytes) {
  return b.dtype(floats) == DType::kFloat32 && IsByte(*b.dtype(bytes)) &&
         b.dtype(b.input(1)) == DType::kFloat32 && IsSingle(b, b.input(1)) &&
         (b.input(2) == Edge::kNone || IsSingle(b, b.input(2)));
}

Edges ByteInputs(Builder& b, DType dtype) {
  const Edge zero = b.input(2) == Edge::kNone ? b.AddConstant(IntegerTensor(dtype, Shape{0}, {}))
                                              : Broadcastable(b, {}, 2);
  return {b.input(0), Broadcastable(b, {}, 1), zero};
}

// Nothing for a float.
std::optional<std::pair<double, double>> IntegerRange(DType dtype) {
  const auto range = [](int bits, bool is_signed) {
    const double low = is_signed ? -std::exp2(bits - 1) : 0;
    return std::pair(low, low + std::exp2(bits) - 1);
  };
  if (IsInteger(dtype)) return range(BitWidth(dtype), IsSigned(dtype));
  if (dtype == DType::kInt4 || dtype == DType::kUInt4) return range(4, dtype == DType::kInt4);
  if (dtype == DType::kInt2 || dtype == DType::kUInt2) return range(2, dtype == DType::kInt2);
  return std::nullopt;
}

absl::Status CheckDTypesKnown(const Builder& b) {
  const bool known = b.dtype(b.input(0)) && b.dtype(b.input(1)) && b.dtype(b.output(0));
  return known ? absl::OkStatus() : NotSupported("needs to know its dtypes");
}

Wire As(const Builder& b, DType dtype, Wire x) {
  return b.dtype(x) == dtype ? x : CastTo(dtype, x);
}

void ByteRules(Solver& s, Fact floats, Fact bytes) {
  s.Equal(floats.dtype(), DType::kFloat32);
  s.Equal(bytes.dtype(), s.input(2).dtype());
  s.Equal(s.output(0).shape(), s.input(0).shape());
}

KernelOr BindDynamic() {
  constexpr int64_t kGrain = 16 << 10;
  return Kernel{.prepare = [](Setup& setup) -> RunnerOr {
    const int64_t size = Product(setup.input_shape(0));
    const int64_t parts = std::min<int64_t>(DivideUp(size, kGrain), 4 * setup.workers().count());
    return [size, parts, spans = std::vector<kernels::Span>(parts)](const Call& call) mutable {
      const float* const x = call.in<float>(0);
      const auto for_parts = [&](const auto& f) {
        call.workers().For(parts, [&](int64_t part, int /*worker*/) {
          const int64_t first = size * part / parts;
          f(spans[part], first, size * (part + 1) / parts - first);
        });
      };
      for_parts([&](kernels::Span& span, int64_t first, int64_t count) {
        span = kernels::SpanOf(x + first, count);
      });
      kernels::Span all;
      for (const kernels::Span& span : spans) {
        all = std::isnan(span.low)
                  ? span
                  : kernels::Span{std::min(all.low, span.low), std::max(all.high, span.high)};
      }
      kernels::Quantization q = {.scale = all.low == all.high ? 1 : (all.high - all.low) / 255};
      q.zero = static_cast<int32_t>(std::fmin(std::nearbyint(-all.low / q.scale), 255));
      *call.out<float>(1) = q.scale;
      *call.out<uint8_t>(2) = q.zero;
      for_parts([&](kernels::Span& /*span*/, int64_t first, int64_t count) {
        kernels::Quantize(x + first, count, q, call.out<uint8_t>(0) + first);
      });
      return absl::OkStatus();
    };
  }};
}

}  // namespace

bool IsSingle(const Builder& b, Edge edge) {
  const std::optional<Dims> shape = b.shape(edge);
  return shape && Product(*shape).constant() == 1;
}

void Quantize::Rules(Solver& s) const {
  const Fact y = s.output(0);
  if (s.has_input(2)) s.Equal(y.dtype(), s.input(2).dtype());
  s.Equal(y.dtype(), s.has_input(2) ? to : to.value_or(DType::kUInt8));
  GranularityRules(s, granularity);
}

EdgesOr Quantize::Lower(Builder& b) const {
  FRIEZE_TRY(CheckDTypesKnown(b));
  const DType result = *b.dtype(b.output(0)), scales = *b.dtype(b.input(1));
  const DType division = precision.value_or(IsFloat(scales) ? scales : DType::kFloat32);
  if (division == DType::kFloat32 && HasByteKernel(b, b.input(0), b.output(0))) {
    return Edges{b.Add(QuantizeBytes(), ByteInputs(b, result))};
  }
  const DType wide =
      BitWidth(result) > 16 || division == DType::kFloat64 ? DType::kFloat64 : DType::kFloat32;
  Wire q =
      As(b, wide,
         As(b, division, {&b, b.input(0)}) / As(b, division, Broadcastable(b, granularity, 1)));
  const auto range = IntegerRange(result);
  if (range) q = Apply(UnaryFn::kRound, q);
  if (b.input(2) != Edge::kNone) q = q + CastTo(wide, Broadcastable(b, granularity, 2));
  if (range) q = Min(Max(q, range->first), range->second);
  return Edges{b.Add(Cast{result, {.saturate = saturate}}, {q})};
}

void Dequantize::Rules(Solver& s) const {
  const Fact y = s.output(0);
  if (s.has_input(2)) s.Equal(s.input(0).dtype(), s.input(2).dtype());
  to ? s.Equal(y.dtype(), to) : s.Equal(y.dtype(), s.input(1).dtype());
  s.Require(y.dtype(), IsFloat, "a float output");
  GranularityRules(s, granularity);
}

EdgesOr Dequantize::Lower(Builder& b) const {
  FRIEZE_TRY(CheckDTypesKnown(b));
  if (HasByteKernel(b, b.output(0), b.input(0))) {
    return Edges{b.Add(DequantizeBytes(), ByteInputs(b, *b.dtype(b.input(0))))};
  }
  const DType result = *b.dtype(b.output(0));
  const DType wide = result == DType::kFloat64 ? result : DType::kFloat32;
  Wire x = As(b, wide, {&b, b.input(0)});
  if (b.input(2) != Edge::kNone) x = x - As(b, wide, Broadcastable(b, granularity, 2));
  return Edges{As(b, result, x * As(b, wide, Broadcastable(b, granularity, 1)))};
}

void QuantizeBytes::Rules(Solver& s) const { ByteRules(s, s.input(0), s.output(0)); }

KernelOr QuantizeBytes::Bind(Binder& b) const {
  return PointwiseKernel(b, kernels::QuantizeLoop(b.input_dtype(2)));
}

void DequantizeBytes::Rules(Solver& s) const { ByteRules(s, s.output(0), s.input(0)); }

KernelOr DequantizeBytes::Bind(Binder& b) const {
  return PointwiseKernel(b, kernels::DequantizeLoop(b.input_dtype(2)));
}

void DynamicQuantize::Rules(Solver& s) const {
  s.Equal(s.input(0).dtype(), DType::kFloat32);
  s.Equal(s.output(0).shape(), s.input(0).shape());
  for (const int i : {0, 1, 2}) {
    s.Equal(s.output(i).dtype(), i == 1 ? DType::kFloat32 : DType::kUInt8);
    if (i > 0) s.Equal(s.output(i).rank(), 0);
  }
}

KernelOr DynamicQuantize::Bind(Binder& /*b*/) const { return BindDynamic(); }

std::optional<Edges> DynamicQuantize::Reorder(Builder& b, Ints order) const {
  Edges outputs = b.Add(*this, {Transposed(b, b.input(0), order)}, 3);
  outputs[0] = Untransposed(b, outputs[0], order);
  return outputs;
}

void ScaleSums::Rules(Solver& s) const {
  s.Equal(s.output(0).dtype(), DType::kFloat32);
  s.Equal(s.output(0).shape(), s.input(0).shape());
}

EdgesOr ScaleSums::Lower(Builder& b) const {
  const Wire sums = {&b, b.input(0)}, scales = {&b, b.input(1)};
  const Wire y = CastTo(DType::kFloat32, sums) * scales;
  const std::optional<Dims> wanted = b.shape(sums), made = b.shape(y);
  if (wanted && made && Same(*wanted, *made)) return Edges{y};
  return Edges{b.Add(Reshape(), {y, b.Add(ShapeOf(), {sums})})};
}

}  // namespace frieze

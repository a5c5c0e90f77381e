#include "passes/fuse_quantization.h"

#include <algorithm>
#include <cmath>

#include "core/dtypes.h"
#include "ops/cast.h"
#include "ops/concat.h"
#include "ops/expand.h"
#include "ops/gather.h"
#include "ops/integer_product.h"
#include "ops/pool.h"
#include "ops/quantize.h"
#include "ops/reshape.h"
#include "ops/resize.h"
#include "ops/select.h"
#include "ops/slice.h"
#include "ops/transpose.h"
#include "passes/formula.h"
#include "passes/rewrite.h"

namespace frieze {
namespace {

using kernels::Activation;
using kernels::Quantization;
using Readers = std::vector<int>;

// Of a QuantizeBytes or a DequantizeBytes, if they are constants and the scale is an ordinary one.
template <class T>
std::optional<Quantization> ParametersOf(const Builder& b, const Formula& f) {
  if (!f.As<T>()) return std::nullopt;
  const std::optional<double> scale = f.input(1).number();
  const std::optional<Tensor> zero = b.tensor(f.input(2).edge());
  if (!scale || !zero || *scale < 1e-18 || *scale > 1e18) return std::nullopt;
  return Quantization::Of(IsSigned(zero->dtype()), *scale, zero->data());
}

// How many inputs, from the first, the node takes each of its output's elements from.
int PickedInputs(const Node& node) {
  const Op& op = node.op;
  if (const auto* concat = op.As<Concat>()) return std::ssize(node.inputs) - (concat->axis ? 0 : 1);
  if (const auto* pool = op.As<Pool>()) return pool->pooling == Pooling::kMax;
  if (const auto* resize = op.As<Resize>()) {
    return resize->sampling.interpolation == Interpolation::kNearest &&
           resize->sampling.alignment != Alignment::kRegion;
  }
  return op.As<Reshape>() || op.As<Flatten>() || op.As<Squeeze>() || op.As<Unsqueeze>() ||
         op.As<Transpose>() || op.As<Slice>() || op.As<Gather>() || op.As<Expand>();
}

std::optional<Edges> KeepBytes(Builder& b, const Readers& readers) {
  const Formula result(b, b.output(0)), picked = result.input(0);
  const std::optional<Quantization> q = ParametersOf<QuantizeBytes>(b, result);
  if (!q || picked.node() == nullptr) return std::nullopt;
  const auto is_undone = [&](Edge x) { return ParametersOf<DequantizeBytes>(b, {b, x}) == q; };
  if (is_undone(picked.edge())) return Edges{picked.input(0).edge()};

  Node node = *picked.node();
  const auto end = node.inputs.begin() + PickedInputs(node);
  if (readers[Index(picked.edge())] != 1 || std::none_of(node.inputs.begin(), end, is_undone)) {
    return std::nullopt;
  }
  for (auto input = node.inputs.begin(); input != end; ++input) {
    *input = b.Add(QuantizeBytes(), {*input, b.input(1), b.input(2)});
  }
  b.SetOrigin(node.origin);
  return Edges{b.Add(node.op, node.inputs)};
}

// An integer product that only one node reads, taken apart so that more can be put in it.
struct IntegerHost {
  static std::optional<IntegerHost> Of(const Formula& f, const Readers& readers) {
    if (!f.As<IntegerProduct>() || readers[Index(f.edge())] != 1) return std::nullopt;
    return IntegerHost{*f.As<IntegerProduct>(), f.node()->inputs, f.node()->origin};
  }

  bool Has(int input) const { return inputs[input] != Edge::kNone; }

  // Messages and profiles go on naming the product, which is where the work is.
  Edges AddTo(Builder& b) const {
    b.SetOrigin(origin);
    return {b.Add(op, inputs)};
  }

  IntegerProduct op;
  Edges inputs;
  std::shared_ptr<const Origin> origin;
};

std::optional<Edges> AbsorbScale(Builder& b, const Readers& readers) {
  const Formula result(b, b.output(0));
  if (!result.is_float()) return std::nullopt;
  if (std::optional<IntegerHost> host = IntegerHost::Of(result.input(0), readers);
      host && result.As<Cast>() && !host->op.scaled) {
    host->op.scaled = true;
    return host->AddTo(b);
  }
  for (const auto& [sums, factor] : result.EitherWay(BinaryFn::kMul)) {
    std::optional<IntegerHost> host = IntegerHost::Of(sums, readers);
    if (!host || host->Has(IntegerProduct::kInputScale) || !sums.rank()) continue;
    const auto is_scalar = [&, rank = sums.rank()](const Formula& f) {
      return !f.is_constant() && IsSingle(b, f.edge()) && f.rank() <= rank;
    };
    if (is_scalar(factor)) {
      host->inputs[IntegerProduct::kInputScale] = factor.edge();
      return host->AddTo(b);
    }
    // The weights' scale is then left as a constant factor, for FuseEpilogues.
    for (const auto& [own, weights] : factor.EitherWay(BinaryFn::kMul)) {
      if (!is_scalar(own) || !weights.is_constant()) continue;
      host->inputs[IntegerProduct::kInputScale] = own.edge();
      return Edges{b.Add(Binary{BinaryFn::kMul}, {host->AddTo(b)[0], weights.edge()})};
    }
  }
  return std::nullopt;
}

// Quantising a clamped value is clamping the byte.
Quantization Clamped(Quantization q, float low, float high) {
  const auto byte = [q](float x) {
    return static_cast<int32_t>(
        std::clamp<float>(std::nearbyint(x / q.scale) + q.zero, q.low, q.high));
  };
  q.low = byte(low);
  q.high = byte(high);
  return q;
}

// If `x` is a clamp, puts that in `q` and gives what it clamps.
Formula Unclamped(const Formula& x, Quantization& q) {
  if (x.Is(UnaryFn::kRelu)) {
    q = Clamped(q, 0, INFINITY);
    return x.input(0);
  }
  const std::optional<double> low = x.input(1).number(), high = x.input(2).number();
  if (!x.As<Clip>() || !low || !high || *low > *high || x.rank() != x.input(0).rank()) return x;
  q = Clamped(q, *low, *high);
  return x.input(0);
}

std::optional<Edges> AbsorbQuantize(Builder& b, const Readers& readers) {
  const Formula result(b, b.output(0)), x = result.input(0);
  std::optional<Quantization> q = ParametersOf<QuantizeBytes>(b, result);
  if (!q) return std::nullopt;
  if (std::optional<IntegerHost> host = IntegerHost::Of(x, readers)) {
    const Activation activation = std::exchange(host->op.activation, {});
    if (!host->Has(kScaleInput) || host->Has(kResidualInput) ||
        activation.kind > Activation::kClamp) {
      return std::nullopt;
    }
    if (activation.kind == Activation::kClamp) q = Clamped(*q, activation.alpha, activation.beta);
    host->op.bytes = {*q};
    return host->AddTo(b);
  }

  const Formula sum = Unclamped(x, *q);
  if (readers[Index(x.edge())] != 1 || readers[Index(sum.edge())] != 1) return std::nullopt;
  for (const auto& [term, other] : sum.EitherWay(BinaryFn::kAdd)) {
    std::optional<IntegerHost> host = IntegerHost::Of(term.input(0), readers);
    std::optional<Quantization> own = ParametersOf<DequantizeBytes>(b, term);
    const std::optional<Quantization> addend = ParametersOf<DequantizeBytes>(b, other);
    if (!host || !own || !addend || host->Has(kResidualInput) || readers[Index(term.edge())] != 1 ||
        !term.rank() || !other.Has(*b.shape(term.edge()))) {
      continue;
    }
    IntegerProduct::Bytes& bytes = *host->op.bytes;
    if (own->scale != bytes.product.scale || own->zero != bytes.product.zero) continue;
    bytes.addend = *addend;
    bytes.total = *q;
    host->inputs[kResidualInput] = other.input(0).edge();
    return host->AddTo(b);
  }
  return std::nullopt;
}

}  // namespace

void FuseScales(Graph& graph, Analysis& analysis) {
  RewriteCounting(graph, analysis, [](Builder& b, const Readers& readers) {
    const std::optional<Edges> bytes = KeepBytes(b, readers);
    return bytes ? bytes : AbsorbScale(b, readers);
  });
}

void FuseRequantization(Graph& graph, Analysis& analysis) {
  RewriteCounting(graph, analysis, AbsorbQuantize);
}

}  // namespace frieze

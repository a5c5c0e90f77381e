#include "passes/fuse_epilogues.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <variant>

#include "ops/block_quantized.h"
#include "ops/compose.h"
#include "ops/conv.h"
#include "ops/conv_transpose.h"
#include "ops/expand.h"
#include "ops/integer_product.h"
#include "ops/matmul.h"
#include "ops/reshape.h"
#include "passes/rewrite.h"
#include "passes/simplify.h"

namespace frieze {
namespace {

using kernels::Activation;

// A node with an epilogue, taken apart so that more can be put in it.
struct Host {
  std::variant<MatMul, Conv, ConvTranspose, IntegerProduct, BlockMatMul> op;
  Edges inputs;
  Dims shape;  // Of its output.
  int channel_axis;
  std::shared_ptr<const Origin> origin;

  Edge& bias() { return inputs[kBiasInput]; }
  Edge& scale() { return inputs[kScaleInput]; }
  Edge& residual() { return inputs[kResidualInput]; }
  Activation& activation() {
    return std::visit([](auto& held) -> Activation& { return held.activation; }, op);
  }
};

// The node that makes `edge`, if it has an epilogue.
std::optional<Host> HostOf(const Builder& b, Edge edge) {
  const Node* node = b.graph().producer(edge);
  const std::optional<Dims> shape = b.shape(edge);
  if (node == nullptr || !shape || b.dtype(edge) != DType::kFloat32) return std::nullopt;
  const int rank = static_cast<int>(shape->size());
  std::optional<Host> host;
  if (const auto* op = node->op.As<MatMul>(); op && b.rank(node->inputs[kWeightsInput]) >= 2) {
    host = {*op, node->inputs, *shape, rank - 1, node->origin};
  } else if (const auto* conv = node->op.As<Conv>()) {
    host = {*conv, node->inputs, *shape, ChannelAxis(conv->layout, rank), node->origin};
  } else if (const auto* up = node->op.As<ConvTranspose>()) {
    host = {*up, node->inputs, *shape, ChannelAxis(up->layout, rank), node->origin};
  } else if (const auto* bytes = node->op.As<IntegerProduct>();
             bytes && b.rank(node->inputs[kWeightsInput]) >= 2) {
    host = {*bytes, node->inputs, *shape, rank - 1, node->origin};
  } else if (const auto* blocks = node->op.As<BlockMatMul>()) {
    host = {*blocks, node->inputs, *shape, rank - 1, node->origin};
  }
  if (!host) return std::nullopt;
  if (host->inputs.size() < kProductInputs) host->inputs.resize(kProductInputs, Edge::kNone);
  return host;
}

// `edge` as a vector of one element for each channel, if it is a constant that varies along no
// other axis.
std::optional<Wire> PerChannel(Builder& b, const Host& host, Edge edge) {
  const Weight* weight = b.graph().weight(edge);
  const std::optional<int64_t> channels = host.shape[host.channel_axis].constant();
  if (!weight || !channels || weight->shape().size() > host.shape.size()) return std::nullopt;
  const size_t skipped = host.shape.size() - weight->shape().size();
  for (size_t axis = skipped; axis < host.shape.size(); ++axis) {
    const int64_t size = weight->shape()[axis - skipped];
    if (size != 1 && (axis != host.channel_axis || size != *channels)) return std::nullopt;
  }
  const Edge flat = b.Add(Reshape(), {edge, b.AddInts({weight->size()})});
  return Wire{&b, b.Add(Expand(), {flat, b.AddInts({*channels})})};
}

// (sum + bias) * factor becomes sum * factor + bias * factor. Where the sum all but cancels the
// bias, as in standardising, that leaves an error of a rounding of the second term, which must be
// small.
bool ScalesSafely(const Builder& b, Edge bias, Edge factor) {
  constexpr float kLargestShift = 256;
  if (bias == Edge::kNone) return true;
  const auto elements = [&](Edge edge) {
    const Weight* weight = b.graph().weight(edge);
    const bool is_vector =
        weight && std::count(weight->shape().begin(), weight->shape().end(), 1) + 1 >=
                      std::ssize(weight->shape());
    return is_vector ? weight->Load().value_or(Tensor()) : Tensor();
  };
  const Tensor shifts = elements(bias), factors = elements(factor);
  if (shifts.size() == 0 || factors.size() == 0) return false;
  for (int64_t i = 0; i < shifts.size(); ++i) {
    const float shift = Data<float>(shifts)[i] * Data<float>(factors)[i % factors.size()];
    if (!(std::abs(shift) <= kLargestShift)) return false;
  }
  return true;
}

bool AbsorbBinary(Builder& b, BinaryFn fn, Host& host, Edge other) {
  if (fn != BinaryFn::kAdd && fn != BinaryFn::kSub && fn != BinaryFn::kMul) return false;
  if (fn == BinaryFn::kMul && host.residual() != Edge::kNone) return false;
  if (fn == BinaryFn::kMul && !ScalesSafely(b, host.bias(), other)) return false;
  if (const std::optional<Wire> constant = PerChannel(b, host, other)) {
    const auto combined = [&](Edge edge) { return Apply(fn, Wire{&b, edge}, *constant); };
    if (fn == BinaryFn::kMul) {
      host.scale() = host.scale() == Edge::kNone ? *constant : combined(host.scale());
    }
    if (host.bias() != Edge::kNone) {
      host.bias() = combined(host.bias());
    } else if (fn != BinaryFn::kMul) {
      host.bias() = fn == BinaryFn::kSub ? -*constant : *constant;
    }
    return true;
  }
  const std::optional<Dims> shape = b.shape(other);
  if (fn != BinaryFn::kAdd || host.residual() != Edge::kNone || !shape ||
      !Same(*shape, host.shape)) {
    return false;
  }
  host.residual() = other;
  return true;
}

bool AbsorbSlopes(Builder& b, Host& host, Edge slopes) {
  const std::optional<Wire> constant = PerChannel(b, host, slopes);
  if (!constant) return false;
  host.inputs[kSlopeInput] = *constant;
  host.activation().kind = Activation::kLeakyRelu;
  return true;
}

std::optional<Activation> AsClamp(const Builder& b) {
  constexpr float kInfinity = std::numeric_limits<float>::infinity();
  const auto bound = [&](int i, float otherwise) -> std::optional<float> {
    if (b.input(i) == Edge::kNone) return otherwise;
    const std::optional<Tensor> tensor = b.tensor(b.input(i));
    if (!tensor || tensor->size() != 1 || tensor->rank() > b.rank(b.input(0))) return std::nullopt;
    return tensor->values<float>()[0];
  };
  const std::optional<float> low = bound(1, -kInfinity);
  const std::optional<float> high = bound(2, kInfinity);
  // This also turns away NaN.
  if (!low || !high || !(*low <= *high)) return std::nullopt;
  return Activation{Activation::kClamp, *low, *high};
}

// An activation ends an epilogue, but one clamp after another is still a clamp.
bool AbsorbActivation(Host& host, const Activation& next) {
  Activation& held = host.activation();
  if (held.kind == Activation::kNone) {
    held = next;
    return true;
  }
  if (held.kind != Activation::kClamp || next.kind != Activation::kClamp) return false;
  held.alpha = std::clamp(held.alpha, next.alpha, next.beta);
  held.beta = std::clamp(held.beta, next.alpha, next.beta);
  return true;
}

// Puts the builder's node into the host that makes its input `position`.
bool Absorb(Builder& b, Host& host, int position) {
  const Op& op = b.node().op;
  if (const auto* binary = op.As<Binary>()) {
    if (host.activation().kind != Activation::kNone) return false;
    if (binary->fn == BinaryFn::kPRelu) return position == 0 && AbsorbSlopes(b, host, b.input(1));
    return (position == 0 || binary->fn != BinaryFn::kSub) &&
           AbsorbBinary(b, binary->fn, host, b.input(1 - position));
  }
  std::optional<Activation> activation;
  if (const auto* unary = op.As<Unary>()) activation = AsActivation(*unary);
  if (op.As<Clip>() && position == 0) activation = AsClamp(b);
  return activation && AbsorbActivation(host, *activation);
}

}  // namespace

void FuseEpilogues(Graph& graph, Analysis& analysis) {
  std::vector<int> readers = CountReaders(graph);
  const int old_edges = graph.edge_count();
  Simplifier simplify(analysis);
  Rewrite(graph, analysis, [&](Builder& b) -> std::optional<Edges> {
    if (b.output_count() != 1) return std::nullopt;
    if (Index(b.output(0)) >= old_edges) return simplify(b);  // Folds the new scales and biases.
    if (!b.node().op.traits().pointwise) return std::nullopt;
    for (int position = std::min<int>(2, std::ssize(b.inputs())) - 1; position >= 0; --position) {
      const Edge edge = b.input(position);
      std::optional<Host> host = HostOf(b, edge);
      if (!host || readers[Index(edge)] != 1 || !Absorb(b, *host, position)) continue;
      // Messages and profiles go on naming the product, which is where the work is.
      b.SetOrigin(host->origin);
      const Edge fused = b.Add(std::visit([](auto& op) { return Op(op); }, host->op), host->inputs);
      readers.resize(graph.edge_count());
      readers[Index(fused)] = readers[Index(b.output(0))];
      return Edges{fused};
    }
    return std::nullopt;
  });
}

}  // namespace frieze

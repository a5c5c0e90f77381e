#include "passes/fuse_convolutions.h"

#include <algorithm>

#include "ops/fused/conv_chain.h"
#include "ops/pool.h"
#include "passes/likely_shape.h"
#include "passes/rewrite.h"

namespace frieze {
namespace {

// A smaller image is still in the second-level cache when the next convolution reads it.
constexpr int64_t kLeastImageFloats = int64_t{96} * 1024;
// Every stage's filter is read for each band, and threads both compute the rows where they meet.
constexpr size_t kMostStages = 6;
constexpr int64_t kMostWeights = int64_t{48} * 1024;

// Winograd's patches are left out: where a band cut them would change the rounding.
bool CanBeStage(const Builder& b, const Node& node) {
  const Conv* conv = node.op.As<Conv>();
  if (conv == nullptr || conv->layout != Layout::kChannelsLast || conv->winograd) return false;
  const Weight* weights = b.graph().weight(node.inputs[kWeightsInput]);
  return weights != nullptr && weights->dtype() == DType::kFloat32 && weights->shape().size() == 4;
}

// A max pool whose windows lie side by side with no padding.
const Pool* AsPatches(const Builder& b) {
  const Pool* pool = b.node().op.As<Pool>();
  if (pool == nullptr || pool->pooling != Pooling::kMax || pool->layout != Layout::kChannelsLast ||
      pool->sizes.size() != 2 || b.input(1) != Edge::kNone || b.input(2) != Edge::kNone) {
    return nullptr;
  }
  const Window& window = pool->window;
  bool tiles = window.padding == Padding::kExplicit && !window.ceil_mode;
  for (int axis = 0; axis < 2; ++axis) {
    tiles = tiles && window.stride(axis) == pool->sizes[axis] && window.dilation(axis) == 1 &&
            window.pad_before(axis) == 0 && window.pad_after(axis) == 0;
  }
  return tiles ? pool : nullptr;
}

// Makes the node the last stage of a chain with whatever gives its image.
std::optional<Edges> AddStage(Builder& b, const std::vector<int>& readers) {
  const Pool* pool = AsPatches(b);
  if ((pool == nullptr && !CanBeStage(b, b.node())) || readers[Index(b.input(0))] != 1)
    return std::nullopt;
  const Node* before = b.graph().producer(b.input(0));
  const std::optional<Shape> image = LikelyImage(b, b.input(0));
  if (before == nullptr || !image || Product(*image) < kLeastImageFloats) return std::nullopt;

  ConvChain chain;
  if (const auto* earlier = before->op.As<ConvChain>(); earlier && earlier->pool.empty()) {
    chain = *earlier;
  } else if (CanBeStage(b, *before)) {
    chain.stages = {*before->op.As<Conv>()};
  } else {
    return std::nullopt;
  }
  Edges inputs = before->inputs;
  inputs.resize(chain.stages.size() * kProductInputs, Edge::kNone);
  if (pool != nullptr) {
    chain.pool = pool->sizes;
    b.SetOrigin(before->origin);
  } else {
    inputs.push_back(Edge::kNone);
    inputs.insert(inputs.end(), b.inputs().begin() + 1, b.inputs().end());
    chain.stages.push_back(*b.node().op.As<Conv>());
  }

  int64_t weights = 0;
  for (size_t i = kWeightsInput; i < inputs.size(); i += kProductInputs) {
    weights += b.graph().weight(inputs[i])->size();
  }
  if (chain.stages.size() > kMostStages || weights > kMostWeights) return std::nullopt;
  return Edges{b.Add(std::move(chain), std::move(inputs))};
}

}  // namespace

void FuseConvolutions(Graph& graph, Analysis& analysis) {
  RewriteCounting(graph, analysis, AddStage);
}

}  // namespace frieze

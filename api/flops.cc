#include "api/flops.h"

#include <algorithm>

#include "ops/attention.h"
#include "ops/block_quantized.h"
#include "ops/conv.h"
#include "ops/conv_transpose.h"
#include "ops/einsum.h"
#include "ops/fused/attention.h"
#include "ops/fused/chain.h"
#include "ops/fused/conv_chain.h"
#include "ops/grouped_matmul.h"
#include "ops/integer_product.h"
#include "ops/linear_attention.h"
#include "ops/matmul.h"
#include "ops/pool.h"
#include "ops/recurrent.h"
#include "ops/reduce.h"

namespace frieze {
namespace {

// Ops by their names: those whose output is their first input's memory,
constexpr std::string_view kViews[] = {"AlignAt", "EnsureShape", "Flatten",  "Identity",
                                       "Reshape", "Squeeze",     "Unsqueeze"};
// and those that only copy, fill or check.
constexpr std::string_view kMovers[] = {
    "Assert",         "BatchToSpace", "BitCast",      "Cast",        "CastLike", "CenterCropPad",
    "Concat",         "DepthToSpace", "Expand",       "ExtendCache", "EyeLike",  "Gather",
    "GatherElements", "GatherNd",     "JoinHeads",    "OneHot",      "OnesLike", "Pad",
    "Range",          "Reverse",      "Roll",         "Slice",       "Split",    "SplitHeads",
    "SpaceToBatch",   "SpaceToDepth", "StridedSlice", "Tile",        "Toeplitz", "Transpose",
    "ZerosLike"};

bool IsAmong(const Op& op, std::span<const std::string_view> names) {
  return std::find(names.begin(), names.end(), op.name()) != names.end();
}

// The elements of one channel.
Dim Positions(Dims sizes, Layout layout) {
  if (sizes.size() < 2) return Dim::Unknown();
  sizes.erase(sizes.begin() + ChannelAxis(layout, static_cast<int>(sizes.size())));
  return Product(sizes);
}

// The products that make one element of an Einsum of two inputs, whose first has `sizes`.
Dim Contracted(std::string equation, const Dims& sizes) {
  std::erase(equation, ' ');
  const size_t comma = equation.find(','), arrow = equation.find("->");
  Dim count = 1;
  for (size_t i = 0; i < std::min(comma, equation.size()); ++i) {
    const char label = equation[i];
    if (label == '.' || equation.find(label) < i || equation.find(label, comma) >= arrow ||
        equation.find(label, arrow) != std::string::npos) {
      continue;
    }
    const size_t axis = equation.find('.') < i ? sizes.size() - (comma - i) : i;
    count *= axis < sizes.size() ? sizes[axis] : Dim::Unknown();
  }
  return count;
}

// A chain is met only in a profile, where every size is a number.
int64_t ChainProducts(const ConvChain& chain, std::span<const Dims> in) {
  const auto numbers = [](const Dims& dims) {
    Shape shape;
    for (const Dim& dim : dims) shape.push_back(dim.offset());
    return shape;
  };
  Shape image = numbers(in[0]);
  int64_t products = 0;
  for (size_t i = 0; i < chain.stages.size(); ++i) {
    const Shape filter = numbers(in[i * kProductInputs + kWeightsInput]);
    image = chain.stages[i].OutputShape(image, filter);
    products += Product(Ints(image).first(3)) * Product(filter);
  }
  return products;
}

// Of an op that is made of them; or else nothing.
std::optional<Dim> MultiplyAdds(const Op& any, std::span<const Dims> in, const Dims& out) {
  const auto of_form = [&](const ProductForm& form) {
    return std::visit([&](const auto& op) { return MultiplyAdds(op, in, out); }, form);
  };
  if (const auto* op = any.As<ProductLessZeros>()) return of_form(op->form);
  if (const auto* op = any.As<IntegerProduct>()) return of_form(op->form);
  if (const auto* op = any.As<BlockMatMul>()) return Product(out) * op->depth;
  if (const auto* op = any.As<MatMul>()) {
    const Dims& a = in[0];
    if (a.empty()) return Dim::Unknown();
    return Product(out) * a[a.size() - (op->transpose_a && a.size() > 1 ? 2 : 1)];
  }
  if (const auto* op = any.As<Einsum>(); op && in.size() > 1) {
    return in.size() > 2 ? Dim::Unknown() : Product(out) * Contracted(op->equation, in[0]);
  }
  if (const auto* op = any.As<FusedAttention>()) {
    const Dim& keys = in[1][op->orders[1][out.size() - 2]];
    const Dim& depth = in[0][op->orders[0][out.size() - 1]];
    return Positions(out, Layout::kChannelsLast) * keys * (depth + out.back());
  }
  if (any.As<AttentionScores>() || any.As<AttentionMix>() || any.As<GroupedMatMul>()) {
    return in[0].empty() ? Dim::Unknown() : Product(out) * in[0].back();
  }
  if (const auto* op = any.As<LinearAttention>(); op && !in[0].empty()) {
    // Each element of a state is written, and then read.
    return Product(out) * (in[0].back() / std::max<int64_t>(op->query_heads, 1)) * 2;
  }
  // These use each weight once at each position.
  if (const auto* op = any.As<Conv>()) return Positions(out, op->layout) * Product(in[1]);
  if (const auto* op = any.As<ConvChain>()) return ChainProducts(*op, in);
  if (const auto* op = any.As<ConvTranspose>())
    return Positions(in[0], op->layout) * Product(in[1]);
  if (any.As<Recurrent>()) {
    return Positions(in[0], Layout::kChannelsLast) * (Product(in[1]) + Product(in[2]));
  }
  return std::nullopt;
}

}  // namespace

bool IsView(const Op& op) { return IsAmong(op, kViews); }

Dim Flops(const Op& op, std::span<const Dims> inputs, const Dims& output) {
  if (IsView(op) || IsAmong(op, kMovers)) return 0;
  if (const std::optional<Dim> products = MultiplyAdds(op, inputs, output)) return 2 * *products;
  if (const auto* chain = op.As<Chain>()) return std::ssize(chain->links) * Product(output);
  const bool shrinks =
      op.As<Reduce>() || op.As<ArgReduce>() || op.As<Pool>() || op.As<GlobalPool>();
  return Product(shrinks ? inputs[0] : output);
}

}  // namespace frieze

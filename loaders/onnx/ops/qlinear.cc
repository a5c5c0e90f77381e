// Ops from bytes to bytes. Each is its float op, between Dequantize and Quantize, which is how
// other quantised models spell it, and what the passes look for.

#include "loaders/onnx/dequantized.h"
#include "loaders/onnx/entries.h"
#include "loaders/onnx/window.h"
#include "ops/concat.h"
#include "ops/conv.h"
#include "ops/expand.h"
#include "ops/matmul.h"
#include "ops/pool.h"
#include "ops/quantize.h"
#include "ops/reduce.h"
#include "ops/shape_of.h"
#include "ops/softmax.h"

namespace frieze::onnx {
namespace {

Wire Operand(NodeReader& node, int first, int64_t axis = 1) {
  return Dequantized(node, Quantized::At(node, first), axis);
}

// The scale is input `first`, and the zero point the next. Without one, the dtype is that of
// `like`.
absl::Status ReturnQuantized(NodeReader& node, Edge y, int first, int like = 0) {
  const Edge zero = node.input(first + 1);
  return node.Emit(Quantize(), {y, CastTo(DType::kFloat32, {&node, node.input(first)}),
                                zero != Edge::kNone ? zero : Like({&node, node.input(like)}, 0)});
}

// A bias counts in the product of the two operands' scales.
Wire Bias(NodeReader& node, int input) {
  const auto wide = [&](int i) { return CastTo(DType::kFloat32, {&node, node.input(i)}); };
  return wide(input) * (wide(1) * wide(4));
}

Layout ReadLayout(NodeReader& node) {
  return node.Bool("channels_last", false) ? Layout::kChannelsLast : Layout::kChannelsFirst;
}

// A filter may have one zero point and a scale for each channel, or the other way round.
Wire Filter(NodeReader& node) {
  Quantized w = Quantized::At(node, 3);
  if (w.zero != Edge::kNone) {
    w.zero = node.Add(Expand{.two_way = true}, {w.zero, node.Add(ShapeOf(), {w.scale})});
    w.scale = node.Add(Expand{.two_way = true}, {w.scale, node.Add(ShapeOf(), {w.zero})});
  }
  return Dequantized(node, w, 0);
}

absl::Status LoadQConv(NodeReader& node) {
  FRIEZE_ASSIGN(const Window window, ReadWindow(node));
  const Conv conv = {.window = window, .layout = ReadLayout(node), .filter = ReadFilter(node)};
  const Edge bias = node.has_input(8) ? Bias(node, 8) : node.input(8);
  return ReturnQuantized(node, node.Add(conv, {Operand(node, 0), Filter(node), bias}), 6);
}

absl::Status LoadQMatMul(NodeReader& node) {
  return ReturnQuantized(node, node.Add(MatMul(), {Operand(node, 0, -2), Operand(node, 3, -1)}), 6);
}

absl::Status LoadQGemm(NodeReader& node) {
  const MatMul op = {.transpose_a = node.Bool("transA", false),
                     .transpose_b = node.Bool("transB", false),
                     .ranks = MatMul::Ranks::kMatrices};
  Wire y = {&node, node.Add(op, {Operand(node, 0), Operand(node, 3, op.transpose_b ? 0 : 1)})};
  if (node.has_input(6)) y = y + Bias(node, 6);
  if (const float alpha = node.Float("alpha", 1); alpha != 1) y = y * alpha;
  node.input(8);
  return node.has_input(7) ? ReturnQuantized(node, y, 7) : node.Return(y);
}

template <BinaryFn kFn>
absl::Status LoadQBinary(NodeReader& node) {
  return ReturnQuantized(node, Apply(kFn, Operand(node, 0), Operand(node, 3)), 6);
}

absl::Status ReturnApplied(NodeReader& node, Op op) {
  return ReturnQuantized(node, node.Add(std::move(op), {Operand(node, 0)}), 3);
}

absl::Status LoadQSigmoid(NodeReader& node) {
  return ReturnApplied(node, Unary{UnaryFn::kSigmoid});
}

absl::Status LoadQLeakyRelu(NodeReader& node) {
  return ReturnApplied(node, Unary{UnaryFn::kLeakyRelu, node.Float("alpha", 0.01f)});
}

absl::Status LoadQSoftmax(NodeReader& node) {
  return ReturnApplied(node,
                       Softmax{.axis = node.Int("axis", -1), .flatten = node.Int("opset") < 13});
}

absl::Status LoadQAveragePool(NodeReader& node) {
  FRIEZE_ASSIGN(Window window, ReadWindow(node));
  window.ceil_mode = node.Bool("ceil_mode", false);
  const bool counts_padding = node.Bool("count_include_pad", false);
  return ReturnApplied(node, Pool{counts_padding ? Pooling::kMeanWithPadding : Pooling::kMean,
                                  node.Ints("kernel_shape"), window, ReadLayout(node)});
}

absl::Status LoadQGlobalAveragePool(NodeReader& node) {
  return ReturnApplied(node, GlobalPool{Pooling::kMean, ReadLayout(node)});
}

absl::Status LoadQReduceMean(NodeReader& node) {
  const Reduce mean = {
      .reducer = Reducer::kMean, .keep_dims = node.Bool("keepdims"), .empty_means_all = true};
  return ReturnQuantized(node, node.Add(mean, {Operand(node, 0), node.AddInts(node.Ints("axes"))}),
                         3);
}

absl::Status LoadQConcat(NodeReader& node) {
  Edges parts;
  for (int i = 2; i < node.input_count(); i += 3) parts.push_back(Operand(node, i));
  return ReturnQuantized(node, node.Add(Concat{node.Int("axis")}, parts), 0, 2);
}

absl::Status LoadQWhere(NodeReader& node) {
  const Wire y = Where({&node, node.input(0)}, Operand(node, 1), Operand(node, 4));
  return ReturnQuantized(node, y, 7, 1);
}

}  // namespace

Entries QLinearEntries() {
  return {
      {"QGemm", LoadQGemm, kMicrosoft},
      {"QLinearAdd", LoadQBinary<BinaryFn::kAdd>, kMicrosoft},
      {"QLinearAveragePool", LoadQAveragePool, kMicrosoft},
      {"QLinearConcat", LoadQConcat, kMicrosoft},
      {"QLinearConv", LoadQConv},
      {"QLinearConv", LoadQConv, kMicrosoft},
      {"QLinearGlobalAveragePool", LoadQGlobalAveragePool, kMicrosoft},
      {"QLinearLeakyRelu", LoadQLeakyRelu, kMicrosoft},
      {"QLinearMatMul", LoadQMatMul},
      {"QLinearMul", LoadQBinary<BinaryFn::kMul>, kMicrosoft},
      {"QLinearReduceMean", LoadQReduceMean, kMicrosoft},
      {"QLinearSigmoid", LoadQSigmoid, kMicrosoft},
      {"QLinearSoftmax", LoadQSoftmax, kMicrosoft},
      {"QLinearWhere", LoadQWhere, kMicrosoft},
  };
}

}  // namespace frieze::onnx

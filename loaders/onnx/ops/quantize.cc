// Quantisation itself, and the products that take integers and give wider numbers.

#include "ops/quantize.h"

#include "loaders/onnx/dequantized.h"
#include "loaders/onnx/entries.h"
#include "loaders/onnx/window.h"
#include "ops/attention.h"
#include "ops/checks.h"
#include "ops/gather.h"
#include "ops/generate.h"
#include "ops/integer_product.h"
#include "ops/layer_norm.h"
#include "ops/reduce.h"

namespace frieze::onnx {
namespace {

Granularity ReadGranularity(NodeReader& node) {
  return {node.Int("axis", 1), node.Int("block_size", 0)};
}

// These attributes spell their default as 0.
std::optional<DType> TypeUnlessZero(NodeReader& node, std::string_view name) {
  return node.Int(name, 0) == 0 ? std::nullopt : node.TypeIfAny(name);
}

absl::Status LoadQuantize(NodeReader& node) {
  return node.Emit(Quantize{.granularity = ReadGranularity(node),
                            .to = TypeUnlessZero(node, "output_dtype"),
                            .precision = TypeUnlessZero(node, "precision"),
                            .saturate = node.Bool("saturate", true)},
                   {node.input(0), node.input(1), node.input(2)});
}

absl::Status LoadDequantize(NodeReader& node) {
  return node.Emit(Dequantize{ReadGranularity(node), TypeUnlessZero(node, "output_dtype")},
                   {node.input(0), node.input(1), node.input(2)});
}

absl::Status LoadDynamicQuantize(NodeReader& node) {
  return node.Return(node.Add(DynamicQuantize(), {node.input(0)}, 3));
}

absl::Status EmitLessZeros(NodeReader& node, ProductForm form) {
  return node.Emit(ProductLessZeros{std::move(form)},
                   {node.input(0), node.input(1), node.input(2), node.input(3)});
}

absl::Status LoadMatMulInteger(NodeReader& node) { return EmitLessZeros(node, MatMul()); }

absl::Status LoadConvInteger(NodeReader& node) {
  FRIEZE_ASSIGN(const Window window, ReadWindow(node));
  return EmitLessZeros(node, Conv{.window = window, .filter = ReadFilter(node)});
}

absl::Status LoadMatMulInteger16(NodeReader& node) {
  const auto wide = [&](int i) { return CastTo(DType::kInt32, {&node, node.input(i)}); };
  return node.Emit(MatMul(), {wide(0), wide(1)});
}

absl::Status LoadMatMulIntegerToFloat(NodeReader& node) {
  const Wire product = ScaledProduct(node, {node.input(0), node.input(2), node.input(4)},
                                     {node.input(1), node.input(3), node.input(5)});
  const Wire y = {&node, node.Add(CastLike(), {product, node.input(2)})};
  const Wire bias = {&node, node.input(6)};
  return node.Return(node.has_input(6) ? y + bias : y);
}

absl::Status LoadDynamicQuantizeMatMul(NodeReader& node) {
  const Edges a = node.Add(DynamicQuantize(), {node.input(0)}, 3);
  const Wire y = ScaledProduct(node, {a[0], a[1], a[2]}, Quantized::At(node, 1));
  const Wire bias = {&node, node.input(4)};
  return node.Return(node.has_input(4) ? y + bias : y);
}

// Inputs 2 to 6 are bytes: three tables, and the norm's scale and bias. Their scales follow the
// mask, and then their zero points.
absl::Status LoadEmbedLayerNorm(NodeReader& node) {
  const auto floats = [&](int input, Edge bytes) {
    return Dequantized(node, {bytes, node.input(input + 6), node.input(input + 11)});
  };
  const auto rows = [&](int table, Edge ids) {
    return floats(table, node.Add(Gather(), {node.input(table), ids}));
  };
  const Wire ids = {&node, node.Add(EnsureShape{{-1, -1}}, {node.input(0)})};
  Wire sum = rows(2, ids) + rows(3, AxisPositions(ids, 1));
  if (node.has_input(1)) sum = sum + rows(4, node.input(1));
  const Edge y = node.Add(LayerNorm{.epsilon = node.Float("epsilon", 1e-12f)},
                          {sum, floats(5, node.input(5)), floats(6, node.input(6))});
  const Edge marks =
      node.has_input(7) ? Equal(Wire{&node, node.input(7)}, 1).edge : node.Add(FillLike(), {ids});
  return node.Return({y, node.Add(Reduce{Reducer::kSum},
                                  {CastTo(DType::kInt32, {&node, marks}), node.AddInt(1)})});
}

}  // namespace

Entries QuantizeEntries() {
  return {
      {"ConvInteger", LoadConvInteger},
      {"DequantizeLinear", LoadDequantize},
      {"DequantizeLinear", LoadDequantize, kMicrosoft},
      {"DynamicQuantizeLinear", LoadDynamicQuantize},
      {"DynamicQuantizeMatMul", LoadDynamicQuantizeMatMul, kMicrosoft},
      {"MatMulInteger", LoadMatMulInteger},
      {"MatMulInteger16", LoadMatMulInteger16, kMicrosoft},
      {"MatMulIntegerToFloat", LoadMatMulIntegerToFloat, kMicrosoft},
      {"QEmbedLayerNormalization", LoadEmbedLayerNorm, kMicrosoft},
      {"QuantizeLinear", LoadQuantize},
      {"QuantizeLinear", LoadQuantize, kMicrosoft},
  };
}

}  // namespace frieze::onnx

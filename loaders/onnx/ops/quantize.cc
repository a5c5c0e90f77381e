// Quantisation itself, and the products that take integers and give wider numbers.

#include "ops/quantize.h"

#include "loaders/onnx/dequantized.h"
#include "loaders/onnx/entries.h"
#include "loaders/onnx/window.h"
#include "ops/integer_product.h"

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
      {"QuantizeLinear", LoadQuantize},
      {"QuantizeLinear", LoadQuantize, kMicrosoft},
  };
}

}  // namespace frieze::onnx

#include "loaders/onnx/dequantized.h"

#include "ops/integer_product.h"
#include "ops/quantize.h"

namespace frieze::onnx {

Wire Dequantized(NodeReader& node, const Quantized& x, int64_t axis) {
  const Wire scale = CastTo(DType::kFloat32, {&node, x.scale});
  return {&node, node.Add(Dequantize{{.axis = axis}}, {x.values, scale, x.zero})};
}

Wire ScaledProduct(NodeReader& node, const Quantized& a, const Quantized& b) {
  const auto wide = [&](Edge x) { return CastTo(DType::kFloat32, {&node, x}); };
  const Edge sums = node.Add(ProductLessZeros{MatMul()}, {a.values, b.values, a.zero, b.zero});
  return {&node, node.Add(ScaleSums(), {sums, wide(a.scale) * wide(b.scale)})};
}

}  // namespace frieze::onnx

// The parts that quantised ops are written out with.

#ifndef FRIEZE_LOADERS_ONNX_DEQUANTIZED_H_
#define FRIEZE_LOADERS_ONNX_DEQUANTIZED_H_

#include "loaders/onnx/node_reader.h"
#include "ops/compose.h"

namespace frieze::onnx {

// A tensor, its scale, and its zero point, which may be absent.
struct Quantized {
  // The node's inputs from `first` on.
  static Quantized At(NodeReader& node, int first) {
    return {node.input(first), node.input(first + 1), node.input(first + 2)};
  }

  Edge values;
  Edge scale;
  Edge zero;
};

// In float32. A vector of scales goes along `axis`.
Wire Dequantized(NodeReader& node, const Quantized& x, int64_t axis = 1);

// The float32 matrix product. `a` has one scale, and `b` one, or one for each column.
Wire ScaledProduct(NodeReader& node, const Quantized& a, const Quantized& b);

}  // namespace frieze::onnx

#endif  // FRIEZE_LOADERS_ONNX_DEQUANTIZED_H_

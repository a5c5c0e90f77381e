#ifndef FRIEZE_LOADERS_ONNX_WINDOW_H_
#define FRIEZE_LOADERS_ONNX_WINDOW_H_

#include "loaders/onnx/node_reader.h"
#include "ops/conv_filter.h"
#include "ops/window.h"

namespace frieze::onnx {

// From the attributes `strides`, `dilations`, `pads` and `auto_pad`.
absl::StatusOr<Window> ReadWindow(NodeReader& node);

// From `group` and `kernel_shape`.
ConvFilter ReadFilter(NodeReader& node);

}  // namespace frieze::onnx

#endif  // FRIEZE_LOADERS_ONNX_WINDOW_H_

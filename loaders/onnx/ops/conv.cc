#include "ops/conv.h"

#include "loaders/onnx/entries.h"
#include "loaders/onnx/window.h"
#include "ops/conv_transpose.h"

namespace frieze::onnx {
namespace {

absl::Status LoadConv(NodeReader& node) {
  FRIEZE_ASSIGN(const Window window, ReadWindow(node));
  return node.Emit(Conv{.window = window, .filter = ReadFilter(node)},
                   {node.input(0), node.input(1), node.input(2)});
}

absl::Status LoadConvTranspose(NodeReader& node) {
  FRIEZE_ASSIGN(const Window window, ReadWindow(node));
  Edges inputs = {node.input(0), node.input(1), node.input(2)};
  if (const std::vector<int64_t> sizes = node.Ints("output_shape", {}); !sizes.empty()) {
    inputs.resize(ConvTranspose::kSizesInput, Edge::kNone);
    inputs.push_back(node.AddInts(sizes));
  }
  return node.Emit(ConvTranspose{.window = window,
                                 .filter = ReadFilter(node),
                                 .output_padding = node.Ints("output_padding", {})},
                   inputs);
}

}  // namespace

Entries ConvEntries() { return {{"Conv", LoadConv}, {"ConvTranspose", LoadConvTranspose}}; }

}  // namespace frieze::onnx

#include "ops/pool.h"

#include <algorithm>

#include "loaders/onnx/entries.h"
#include "loaders/onnx/window.h"
#include "ops/compose.h"
#include "ops/suppress.h"

namespace frieze::onnx {
namespace {

absl::StatusOr<Pool> ReadPool(NodeReader& node, Pooling pooling) {
  FRIEZE_ASSIGN(Window window, ReadWindow(node));
  window.ceil_mode = node.Bool("ceil_mode", false);
  return Pool{.pooling = pooling, .sizes = node.Ints("kernel_shape"), .window = window};
}

absl::Status LoadMaxPool(NodeReader& node) {
  FRIEZE_ASSIGN(const Pool pool, ReadPool(node, Pooling::kMax));
  Edges outputs = {node.Add(pool, {node.input(0)})};
  if (node.uses_output(1)) {
    const MaxPoolIndices indices = {.pool = pool,
                                    .column_major = node.Bool("storage_order", false)};
    outputs.push_back(node.Add(indices, {node.input(0)}));
  }
  return node.Return(outputs);
}

absl::Status LoadChannelsLastMaxPool(NodeReader& node) {
  FRIEZE_ASSIGN(Pool pool, ReadPool(node, Pooling::kMax));
  pool.layout = Layout::kChannelsLast;
  return node.Emit(pool, {node.input(0)});
}

absl::Status LoadAveragePool(NodeReader& node) {
  const bool counts_padding = node.Bool("count_include_pad", false);
  FRIEZE_ASSIGN(const Pool pool,
                ReadPool(node, counts_padding ? Pooling::kMeanWithPadding : Pooling::kMean));
  // ONNX's own test of this counts what ceil_mode adds as padding, and ONNX Runtime does not.
  // Without dilations the model is likely to come from PyTorch, which sides with ONNX Runtime.
  const std::vector<int64_t>& dilations = pool.window.dilations;
  if (counts_padding && pool.window.ceil_mode &&
      std::any_of(dilations.begin(), dilations.end(), [](int64_t d) { return d > 1; })) {
    return node.Lacks("dilations with both ceil_mode and count_include_pad");
  }
  return node.Emit(pool, {node.input(0)});
}

// The p-norm of the values that `sum` adds up.
absl::Status ReturnNorm(NodeReader& node, const Op& sum) {
  const double p = node.opset() == 1 ? node.Float("p", 2) : static_cast<double>(node.Int("p", 2));
  if (!(p > 0)) return node.Invalid("needs a p above 0, but gets ", p);
  const auto total = [&](Wire terms) { return Wire{&node, node.Add(sum, {terms})}; };
  const Wire x = {&node, node.input(0)};
  return node.Return(p == 2 ? Sqrt(total(Square(x))) : Pow(total(Pow(Abs(x), p)), 1 / p));
}

absl::Status LoadLpPool(NodeReader& node) {
  FRIEZE_ASSIGN(const Pool sum, ReadPool(node, Pooling::kSum));
  return ReturnNorm(node, sum);
}

absl::Status LoadGlobalLpPool(NodeReader& node) {
  return ReturnNorm(node, GlobalPool{Pooling::kSum});
}

template <Pooling kPooling>
absl::Status LoadGlobalPool(NodeReader& node) {
  return node.Emit(GlobalPool{kPooling}, {node.input(0)});
}

absl::Status LoadMaxUnpool(NodeReader& node) {
  FRIEZE_ASSIGN(const Window window, ReadWindow(node));
  return node.Emit(MaxUnpool{.sizes = node.Ints("kernel_shape"), .window = window},
                   {node.input(0), node.input(1), node.input(2)});
}

absl::Status LoadNonMaxSuppression(NodeReader& node) {
  const NonMaxSuppression op = {
      .form = node.Bool("center_point_box", false) ? BoxForm::kCentered : BoxForm::kCorners,
      .batched = true};
  const Edges inputs = {node.input(0), node.input(1), node.input(2), node.input(3), node.input(4)};
  return node.Return(node.Add(op, inputs, 3)[0]);
}

}  // namespace

Entries PoolEntries() {
  return {
      {"AveragePool", LoadAveragePool},
      {"GlobalAveragePool", LoadGlobalPool<Pooling::kMean>},
      {"GlobalLpPool", LoadGlobalLpPool},
      {"GlobalMaxPool", LoadGlobalPool<Pooling::kMax>},
      {"LpPool", LoadLpPool},
      {"MaxPool", LoadMaxPool},
      {"MaxUnpool", LoadMaxUnpool},
      {"NhwcMaxPool", LoadChannelsLastMaxPool, kMicrosoft},
      {"NonMaxSuppression", LoadNonMaxSuppression},
  };
}

}  // namespace frieze::onnx

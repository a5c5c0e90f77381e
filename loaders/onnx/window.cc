#include "loaders/onnx/window.h"

#include <optional>

namespace frieze::onnx {

absl::StatusOr<Window> ReadWindow(NodeReader& node) {
  Window window = {.strides = node.Ints("strides", {}), .dilations = node.Ints("dilations", {})};
  const auto automatic = node.Choice<std::optional<Padding>>("auto_pad",
                                                             {{"NOTSET", std::nullopt},
                                                              {"", std::nullopt},
                                                              {"VALID", Padding::kExplicit},
                                                              {"SAME_UPPER", Padding::kSameUpper},
                                                              {"SAME_LOWER", Padding::kSameLower}},
                                                             "NOTSET");
  if (automatic) {
    window.padding = *automatic;
    return window;
  }
  const std::vector<int64_t> pads = node.Ints("pads", {});
  if (pads.size() % 2 != 0) return node.Invalid("needs two pads for each axis, but has ", pads);
  const auto middle = pads.begin() + std::ssize(pads) / 2;
  window.pads_before.assign(pads.begin(), middle);
  window.pads_after.assign(middle, pads.end());
  return window;
}

ConvFilter ReadFilter(NodeReader& node) {
  return {.groups = node.Int("group", 1), .taps = node.Ints("kernel_shape", {})};
}

}  // namespace frieze::onnx

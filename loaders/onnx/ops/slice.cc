#include "ops/slice.h"

#include <algorithm>

#include "loaders/onnx/entries.h"
#include "ops/band.h"
#include "ops/pad.h"
#include "ops/reverse.h"

namespace frieze::onnx {
namespace {

absl::Status LoadSlice(NodeReader& node) {
  if (node.opset() >= 10) return node.Emit(Slice{});
  return node.Emit(
      Slice{}, {node.input(0), node.AddInts(node.Ints("starts")), node.AddInts(node.Ints("ends")),
                node.Has("axes") ? node.AddInts(node.Ints("axes")) : Edge::kNone});
}

// This and DynamicSlice were experimental, and ONNX Runtime still runs them.
absl::Status LoadCrop(NodeReader& node) {
  const std::vector<int64_t> border = node.Ints("border"), size = node.Ints("scale", {});
  const auto is_negative = [](int64_t n) { return n < 0; };
  if (border.size() != 4 || (!size.empty() && size.size() != 2) ||
      std::any_of(border.begin(), border.end(), is_negative) ||
      std::any_of(size.begin(), size.end(), is_negative)) {
    return node.Invalid("needs four borders and two sizes or none, but has ", border, " and ",
                        size);
  }
  const int64_t left = border[0], top = border[1], right = border[2], bottom = border[3];
  if (size.empty()) {
    return node.Emit(Pad{},
                     {node.input(0), node.AddInts({0, 0, -top, -left, 0, 0, -bottom, -right})});
  }
  return node.Emit(Slice{.by_size = true}, {node.input(0), node.AddInts({0, 0, top, left}),
                                            node.AddInts({-1, -1, size[0], size[1]})});
}

absl::Status LoadDynamicSlice(NodeReader& node) {
  return node.Emit(Slice{}, {node.input(0), node.input(1), node.input(2), node.input(3)});
}

absl::Status LoadReverseSequence(NodeReader& node) {
  return node.Emit(ReverseSequence{.batch_axis = node.Int("batch_axis", 1),
                                   .time_axis = node.Int("time_axis", 0)});
}

absl::Status LoadTrilu(NodeReader& node) {
  return node.Emit(Triangle{.upper = node.Bool("upper", true)});
}

}  // namespace

Entries SliceEntries() {
  return {
      {"Crop", LoadCrop},
      {"DynamicSlice", LoadDynamicSlice},
      {"ReverseSequence", LoadReverseSequence},
      {"Slice", LoadSlice},
      {"Trilu", LoadTrilu},
      {"Trilu", LoadTrilu, kMicrosoft},
  };
}

}  // namespace frieze::onnx

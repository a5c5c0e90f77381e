#include "ops/slice.h"

#include "loaders/tensorflow/entries.h"
#include "loaders/tensorflow/wires.h"
#include "ops/band.h"
#include "ops/expand.h"
#include "ops/pad.h"
#include "ops/reshape.h"
#include "ops/reverse.h"
#include "ops/scatter.h"
#include "ops/shape_of.h"

namespace frieze::tensorflow {
namespace {

absl::Status LoadSlice(NodeReader& node) {
  return node.Emit(Slice{.by_size = true}, {node.input(0), node.input(1), node.input(2)});
}

StridedSlice ReadMasks(NodeReader& node) {
  const auto mask = [&](std::string_view name) { return static_cast<uint32_t>(node.Int(name, 0)); };
  return {.begin_mask = mask("begin_mask"),
          .end_mask = mask("end_mask"),
          .ellipsis_mask = mask("ellipsis_mask"),
          .new_axis_mask = mask("new_axis_mask"),
          .shrink_axis_mask = mask("shrink_axis_mask")};
}

absl::Status LoadStridedSlice(NodeReader& node) { return node.Emit(ReadMasks(node)); }

absl::Status LoadStridedSliceUpdate(NodeReader& node) {
  const StridedSlice slice = ReadMasks(node);
  const Wire x = Input(node, 0);
  const Edge shape = Then(x, ShapeOf());
  const Wire offsets = Then(Iota(Then(x, SizeOf())), Reshape(), {shape});
  const Wire targets = Then(offsets, slice, {node.input(1), node.input(2), node.input(3)});
  const Wire values = Then(Input(node, 4), Expand(), {Then(targets, ShapeOf()).edge});
  return node.Emit(Reshape(),
                   {Then(WithShape(x, {-1}), ScatterNd(), {WithAxis(targets, -1), values}), shape});
}

absl::Status LoadReverseSequence(NodeReader& node) {
  return node.Emit(
      ReverseSequence{.batch_axis = node.Int("batch_dim", 0), .time_axis = node.Int("seq_dim")});
}

}  // namespace

Entries SliceEntries() {
  return {
      {"MatrixBandPart", [](NodeReader& node) { return node.Emit(Band{}); }},
      {"Reverse", [](NodeReader& node) { return node.Emit(Reverse{.by_mask = true}); }},
      {"ReverseSequence", LoadReverseSequence},
      {"ReverseV2", [](NodeReader& node) { return node.Emit(Reverse{}); }},
      {"Roll", [](NodeReader& node) { return node.Emit(Roll{}); }},
      {"Slice", LoadSlice},
      {"StridedSlice", LoadStridedSlice},
      {"TensorStridedSliceUpdate", LoadStridedSliceUpdate},
  };
}

}  // namespace frieze::tensorflow

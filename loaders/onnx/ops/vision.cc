#include "loaders/onnx/entries.h"
#include "loaders/onnx/window.h"
#include "ops/align.h"
#include "ops/codecs.h"
#include "ops/compose.h"
#include "ops/concat.h"
#include "ops/matmul.h"
#include "ops/norms.h"
#include "ops/patches.h"
#include "ops/regions.h"
#include "ops/reshape.h"
#include "ops/sample.h"
#include "ops/shape_of.h"

namespace frieze::onnx {
namespace {

absl::Status LoadAffineGrid(NodeReader& node) {
  return node.Emit(AffineGrid{node.Bool("align_corners", false)}, {node.input(0), node.input(1)});
}

absl::Status LoadGridSample(NodeReader& node) {
  // The names with `bi` are from before opset 20.
  const GridSample op = {
      .mode = node.Choice<GridSample::Mode>("mode",
                                            {{"linear", GridSample::kLinear},
                                             {"nearest", GridSample::kNearest},
                                             {"cubic", GridSample::kCubic},
                                             {"bilinear", GridSample::kLinear},
                                             {"bicubic", GridSample::kCubic}},
                                            "linear"),
      .outside = node.Choice<GridSample::Outside>("padding_mode",
                                                  {{"zeros", GridSample::kZeros},
                                                   {"border", GridSample::kBorder},
                                                   {"reflection", GridSample::kReflection}},
                                                  "zeros"),
      .align_corners = node.Bool("align_corners", false)};
  const Wire input = {&node, node.input(0)};
  const Wire x = Widened(input);
  return node.Return(CastAs(input, node.Add(op, {x, CastAs(x, node.input(1))})));
}

absl::Status LoadDeformConv(NodeReader& node) {
  FRIEZE_ASSIGN(const Window window, ReadWindow(node));
  if (window.padding != Padding::kExplicit) return node.Lacks("auto_pad");
  const DeformedPatches op = {.window = window,
                              .taps = node.Ints("kernel_shape", {}),
                              .groups = node.Int("group", 1),
                              .offset_groups = node.Int("offset_group", 1)};
  const auto wide = [&](int i) { return Widened({&node, node.input(i)}); };
  const auto sizes = [&](Edge of, int64_t start, int64_t end = INT64_MAX) {
    return node.Add(ShapeOf{.start = start, .end = end}, {of});
  };
  const auto reshaped = [&](Edge x, const Edges& pieces) {
    return Wire{&node, node.Add(Reshape(), {x, node.Add(Concat{.axis = 0}, pieces)})};
  };
  const Wire filter = wide(1), offsets = wide(2);
  Edge mask = node.input(4);
  if (node.has_input(4)) mask = wide(4);
  const Edge patches = node.Add(op, {wide(0), filter, offsets, mask});
  const Wire rows =
      reshaped(filter, {node.AddInts({op.groups, -1}), sizes(node.Add(Flatten{1}, {filter}), 1)});
  Wire y = reshaped(node.Add(MatMul(), {rows, patches}),
                    {sizes(offsets, 0, 1), sizes(filter, 0, 1), sizes(offsets, 2)});
  if (node.has_input(3)) y = y + Wire{&node, node.Add(AlignAt{1}, {wide(3), y})};
  return node.Return(CastAs({&node, node.input(0)}, y));
}

absl::Status LoadCol2Im(NodeReader& node) {
  FRIEZE_ASSIGN(const Window window, ReadWindow(node));
  return node.Emit(SumPatches{window}, {node.input(0), node.input(1), node.input(2)});
}

absl::Status LoadRoiAlign(NodeReader& node) {
  const RoiAlign op = {
      .rows = node.Int("output_height", 1),
      .columns = node.Int("output_width", 1),
      .scale = node.Float("spatial_scale", 1),
      .samples = node.Int("sampling_ratio", 0),
      .half_pixel = node.Choice<bool>("coordinate_transformation_mode",
                                      {{"half_pixel", true}, {"output_half_pixel", false}},
                                      node.opset() < 16 ? "output_half_pixel" : "half_pixel"),
      .max = node.Choice<bool>("mode", {{"avg", false}, {"max", true}}, "avg")};
  return node.Emit(op, {node.input(0), node.input(1), node.input(2)});
}

absl::Status LoadMaxRoiPool(NodeReader& node) {
  const std::vector<int64_t> bins = node.Ints("pooled_shape");
  if (bins.size() != 2) return node.Invalid("needs a pooled height and width, but has ", bins);
  return node.Emit(
      MaxRoiPool{.rows = bins[0], .columns = bins[1], .scale = node.Float("spatial_scale", 1)},
      {node.input(0), node.input(1)});
}

absl::Status LoadImageDecoder(NodeReader& node) {
  const auto format = node.Choice<DecodeBytes::Format>(
      "pixel_format",
      {{"RGB", DecodeBytes::kRgb}, {"BGR", DecodeBytes::kBgr}, {"Grayscale", DecodeBytes::kGrey}},
      "RGB");
  return node.Emit(DecodeBytes{format}, {node.input(0)});
}

}  // namespace

Entries VisionEntries() {
  return {
      {"AffineGrid", LoadAffineGrid},     {"Col2Im", LoadCol2Im},
      {"DeformConv", LoadDeformConv},     {"GridSample", LoadGridSample},
      {"ImageDecoder", LoadImageDecoder}, {"MaxRoiPool", LoadMaxRoiPool},
      {"RoiAlign", LoadRoiAlign},
  };
}

}  // namespace frieze::onnx

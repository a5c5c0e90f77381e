#include <limits>

#include "loaders/tensorflow/entries.h"
#include "loaders/tensorflow/window.h"
#include "ops/codecs.h"
#include "ops/compose.h"
#include "ops/paint.h"
#include "ops/patches.h"
#include "ops/reduce.h"
#include "ops/suppress.h"
#include "ops/warp.h"

namespace frieze::tensorflow {
namespace {

// Input `i`, whose dtype is the attribute `type`, as float32.
Edge AsFloat(NodeReader& node, int i, std::string_view type) {
  if (node.Type(type, DType::kFloat32) == DType::kFloat32) return node.input(i);
  return node.Add(Cast{DType::kFloat32}, {node.input(i)});
}

template <int kVersion>
absl::Status LoadNonMaxSuppression(NodeReader& node) {
  const char* threshold = kVersion == 5 ? "T" : "T_threshold";
  Edges inputs = {AsFloat(node, 0, "T"), AsFloat(node, 1, "T"), node.input(2)};
  inputs.push_back(kVersion == 1 ? node.AddConstant(ScalarTensor(node.Float("iou_threshold", 0.5F)))
                                 : AsFloat(node, 3, threshold));
  inputs.push_back(kVersion >= 3
                       ? AsFloat(node, 4, threshold)
                       : node.AddConstant(ScalarTensor(std::numeric_limits<float>::lowest())));
  if (kVersion == 5) inputs.push_back(AsFloat(node, 5, threshold));
  const Edges kept =
      node.Add(NonMaxSuppression{.padded = node.Bool("pad_to_max_output_size", false)}, inputs, 3);
  if (kVersion <= 3) return node.Return(kept[0]);
  if (kVersion == 4) return node.Return({kept[0], kept[2]});
  return node.Return(
      {kept[0], node.Add(Cast{node.Type("T", DType::kFloat32)}, {kept[1]}), kept[2]});
}

absl::Status LoadSuppressionWithOverlaps(NodeReader& node) {
  const NonMaxSuppression op = {.form = BoxForm::kOverlaps};
  return node.Return(node.Add(op, node.FirstInputs(5), 3)[0]);
}

absl::Status LoadCombinedSuppression(NodeReader& node) {
  return node.Emit(CombinedNonMaxSuppression{.pad_per_class = node.Bool("pad_per_class", false),
                                             .clip = node.Bool("clip_boxes", true)},
                   node.FirstInputs(6), 4);
}

absl::Status LoadCropAndResize(NodeReader& node) {
  const CropAndResize op = {
      .nearest = node.Choice<bool>("method", {{"bilinear", false}, {"nearest", true}}, "bilinear"),
      .outside = node.Float("extrapolation_value", 0)};
  return node.Emit(op, {AsFloat(node, 0, "T"), node.input(1), node.input(2), node.input(3)});
}

template <int kInputs>
absl::Status LoadProjectiveTransform(NodeReader& node) {
  const ProjectiveTransform op = {
      .nearest = node.Choice<bool>("interpolation", {{"BILINEAR", false}, {"NEAREST", true}}),
      .beyond = node.Choice<Beyond>("fill_mode",
                                    {{"CONSTANT", Beyond::kConstant},
                                     {"NEAREST", Beyond::kNearest},
                                     {"REFLECT", Beyond::kReflect},
                                     {"WRAP", Beyond::kWrap}},
                                    "CONSTANT")};
  return node.Emit(op, node.FirstInputs(kInputs));
}

absl::Status LoadAdjustContrast(NodeReader& node) {
  const Wire x = {&node, node.input(0)};
  const Wire factor = {&node, node.Add(CastLike(), {node.input(1), x})};
  const Wire mean = {&node, node.Add(Reduce{.reducer = Reducer::kMean, .keep_dims = true},
                                     {x, node.AddInts({-3, -2})})};
  return node.Return((x - mean) * factor + mean);
}

template <ColorMap kMap, int kInputs>
absl::Status LoadRecolor(NodeReader& node) {
  return node.Emit(Recolor{kMap}, node.FirstInputs(kInputs));
}

template <int kInputs>
absl::Status LoadDrawBoxes(NodeReader& node) {
  return node.Emit(DrawBoxes(), node.FirstInputs(kInputs));
}

// These ops call their dilations rates.
absl::StatusOr<Window> ReadRatedWindow(NodeReader& node, int axes) {
  FRIEZE_ASSIGN(Window window, ReadWindow(node, axes));
  if (node.Has("rates")) {
    FRIEZE_ASSIGN(window.dilations, ReadSpatial(node, "rates", axes));
  }
  return window;
}

template <int kAxes>
absl::Status LoadExtractPatches(NodeReader& node) {
  FRIEZE_ASSIGN(const std::vector<int64_t> sizes, ReadSpatial(node, "ksizes", kAxes));
  FRIEZE_ASSIGN(const Window window, ReadRatedWindow(node, kAxes));
  return node.Emit(ExtractPatches{sizes, window}, {node.input(0)});
}

absl::Status LoadDilation(NodeReader& node) {
  FRIEZE_ASSIGN(const Window window, ReadRatedWindow(node, 2));
  return node.Emit(Dilation{window}, node.FirstInputs(2));
}

// In TensorFlow each of these ops takes either format.
absl::Status LoadDecode(NodeReader& node) {
  const int64_t channels = node.Int("channels", 0), ratio = node.Int("ratio", 1);
  if (channels < 0 || channels == 2 || channels > 4) {
    return node.Invalid("needs 0, 1, 3 or 4 channels, but has ", channels);
  }
  if (ratio != 1 && ratio != 2 && ratio != 4 && ratio != 8) {
    return node.Invalid("needs a ratio of 1, 2, 4 or 8, but has ", ratio);
  }
  const Decoding decoding = {
      .channels = static_cast<int>(channels),
      .dtype = node.Type("dtype", DType::kUInt8),
      .shrink = static_cast<int>(ratio),
      .accurate_dct = node.Choice<bool>(
          "dct_method", {{"", false}, {"INTEGER_FAST", false}, {"INTEGER_ACCURATE", true}}, ""),
      .smooth_chroma = node.Bool("fancy_upscaling", true)};
  return node.Emit(DecodePicture{decoding}, {node.input(0)});
}

absl::Status LoadEncodePng(NodeReader& node) {
  const int64_t level = node.Int("compression", -1);
  if (level < -1 || level > 9) {
    return node.Invalid("needs a compression from -1 to 9, but has ", level);
  }
  return node.Emit(EncodePng{static_cast<int>(level)}, {node.input(0)});
}

}  // namespace

Entries ImageEntries() {
  return {
      {"AdjustContrastv2", LoadAdjustContrast},
      {"AdjustHue", LoadRecolor<ColorMap::kTurnHue, 2>},
      {"AdjustSaturation", LoadRecolor<ColorMap::kScaleSaturation, 2>},
      {"CombinedNonMaxSuppression", LoadCombinedSuppression},
      {"CropAndResize", LoadCropAndResize},
      {"DecodeImage", LoadDecode},
      {"DecodeJpeg", LoadDecode},
      {"DecodePng", LoadDecode},
      {"Dilation2D", LoadDilation},
      {"DrawBoundingBoxes", LoadDrawBoxes<2>},
      {"DrawBoundingBoxesV2", LoadDrawBoxes<3>},
      {"EncodePng", LoadEncodePng},
      {"ExtractImagePatches", LoadExtractPatches<2>},
      {"ExtractVolumePatches", LoadExtractPatches<3>},
      {"HSVToRGB", LoadRecolor<ColorMap::kHsvToRgb, 1>},
      {"ImageProjectiveTransformV2", LoadProjectiveTransform<3>},
      {"ImageProjectiveTransformV3", LoadProjectiveTransform<4>},
      {"NonMaxSuppression", LoadNonMaxSuppression<1>},
      {"NonMaxSuppressionV2", LoadNonMaxSuppression<2>},
      {"NonMaxSuppressionV3", LoadNonMaxSuppression<3>},
      {"NonMaxSuppressionV4", LoadNonMaxSuppression<4>},
      {"NonMaxSuppressionV5", LoadNonMaxSuppression<5>},
      {"NonMaxSuppressionWithOverlaps", LoadSuppressionWithOverlaps},
      {"RGBToHSV", LoadRecolor<ColorMap::kRgbToHsv, 1>},
  };
}

}  // namespace frieze::tensorflow

#include <numbers>

#include "loaders/onnx/entries.h"
#include "ops/compose.h"
#include "ops/fourier.h"
#include "ops/generate.h"
#include "ops/norms.h"
#include "ops/spectra.h"

namespace frieze::onnx {
namespace {

absl::Status LoadDft(NodeReader& node) {
  Edge axis = node.opset() < 20 ? node.AddInt(node.Int("axis", 1)) : node.input(2);
  if (axis == Edge::kNone) axis = node.AddInt(-2);
  return node.Emit(
      Dft{.inverse = node.Bool("inverse", false), .one_sided = node.Bool("onesided", false)},
      {node.input(0), node.input(1), axis});
}

absl::Status LoadStft(NodeReader& node) {
  const Wire signal = {&node, node.input(0)};
  Edge window = node.input(2);
  if (node.has_input(2)) window = Widened({&node, window});
  const Edge frames = node.Add(Frames(), {Widened(signal), node.input(1), window, node.input(3)});
  const Dft dft = {.one_sided = node.Bool("onesided", true)};
  return node.Return(CastAs(signal, node.Add(dft, {frames, Edge::kNone, node.AddInt(2)})));
}

absl::Status ReturnAsAsked(NodeReader& node, Edge x) {
  return node.Emit(Cast{node.Type("output_datatype", DType::kFloat32)}, {x});
}

// a - b cos(t) + c cos(2t), as t goes once round.
absl::Status ReturnWindow(NodeReader& node, double a, double b, double c = 0) {
  const Wire size = {&node, node.input(0)};
  const Edge counted = node.Add(Range{.must_approach = true}, {Like(size, 0), size, Like(size, 1)});
  const Wire period = CastTo(DType::kFloat64, size) - (node.Bool("periodic", true) ? 0 : 1);
  const Wire t = CastTo(DType::kFloat64, {&node, counted}) * (2 * std::numbers::pi) / period;
  const Wire window = a - b * Apply(UnaryFn::kCos, t);
  return ReturnAsAsked(node, c == 0 ? window : window + c * Apply(UnaryFn::kCos, 2 * t));
}

absl::Status LoadBlackmanWindow(NodeReader& node) { return ReturnWindow(node, 0.42, 0.5, 0.08); }

absl::Status LoadHammingWindow(NodeReader& node) {
  if (node.opset() < 29) return ReturnWindow(node, 25.0 / 46, 21.0 / 46);
  return ReturnWindow(node, node.Float("alpha", 0.54f), node.Float("beta", 0.46f));
}

absl::Status LoadHannWindow(NodeReader& node) { return ReturnWindow(node, 0.5, 0.5); }

absl::Status LoadMelWeightMatrix(NodeReader& node) {
  const auto hertz = [&](int i) { return CastTo(DType::kFloat64, {&node, node.input(i)}); };
  return ReturnAsAsked(node, node.Add(MelWeights(), {node.input(0), node.input(1), node.input(2),
                                                     hertz(3), hertz(4)}));
}

}  // namespace

Entries SignalEntries() {
  return {
      {"BlackmanWindow", LoadBlackmanWindow},   {"DFT", LoadDft},
      {"HammingWindow", LoadHammingWindow},     {"HannWindow", LoadHannWindow},
      {"MelWeightMatrix", LoadMelWeightMatrix}, {"STFT", LoadStft},
  };
}

}  // namespace frieze::onnx

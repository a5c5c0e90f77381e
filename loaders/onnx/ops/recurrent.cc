#include "ops/recurrent.h"

#include <algorithm>
#include <iterator>

#include "absl/strings/ascii.h"
#include "loaders/onnx/dequantized.h"
#include "loaders/onnx/entries.h"
#include "ops/reshape.h"
#include "ops/transpose.h"

namespace frieze::onnx {
namespace {

using Functions = std::vector<GateFunction>;

struct NamedFunction {
  std::string_view name;
  int parameters;  // How many of alpha and beta it takes.
  GateFunction defaults;
};

constexpr NamedFunction kFunctions[] = {
    {"affine", 2, {GateFunction::kAffine, 1, 0}},
    {"elu", 1, {GateFunction::kElu, 1}},
    {"hardsigmoid", 2, {GateFunction::kHardSigmoid, 0.2f, 0.5f}},
    {"leakyrelu", 1, {GateFunction::kLeakyRelu, 0.01f}},
    {"relu", 0, {GateFunction::kRelu}},
    {"scaledtanh", 2, {GateFunction::kScaledTanh, 1, 1}},
    {"sigmoid", 0, {GateFunction::kSigmoid}},
    {"softplus", 0, {GateFunction::kSoftplus}},
    {"softsign", 0, {GateFunction::kSoftsign}},
    {"tanh", 0, {GateFunction::kTanh}},
    {"thresholdedrelu", 1, {GateFunction::kThresholdedRelu, 1}},
};

absl::StatusOr<Functions> ReadFunctions(NodeReader& node, const RecurrentCell& cell) {
  const int each = cell.functions_per_direction();
  const int count = each * cell.directions();
  Functions functions;
  if (!node.Has("activations")) {
    for (int i = 0; i < count; ++i) {
      functions.push_back(
          {each > 1 && i % each == 0 ? GateFunction::kSigmoid : GateFunction::kTanh});
    }
    return functions;
  }

  // The parameters go in order to the functions that take them.
  const std::vector<float> alphas = node.Floats("activation_alpha", {});
  const std::vector<float> betas = node.Floats("activation_beta", {});
  auto alpha = alphas.begin(), beta = betas.begin();
  for (const std::string& name : node.Strings("activations")) {
    const std::string lower = absl::AsciiStrToLower(name);
    const auto* named = std::find_if(std::begin(kFunctions), std::end(kFunctions),
                                     [&](const NamedFunction& f) { return f.name == lower; });
    if (named == std::end(kFunctions)) return node.Lacks("activation ", Quoted{name});
    GateFunction& function = functions.emplace_back(named->defaults);
    if (named->parameters > 0 && alpha != alphas.end()) function.alpha = *alpha++;
    if (named->parameters > 1 && beta != betas.end()) function.beta = *beta++;
  }
  // An RNN's default lists two, whatever its direction, and exporters spell that out.
  if (count == 1 && functions.size() == 2) functions.pop_back();
  if (std::ssize(functions) != count) {
    return node.Invalid("needs ", Count(count, "activation"), ", but has ", functions.size());
  }
  return functions;
}

absl::Status ReturnRecurrent(NodeReader& node, RecurrentCell::Kind kind, Edge w, Edge r) {
  RecurrentCell cell = {
      .kind = kind,
      .direction = node.Choice<RecurrentCell::Direction>("direction",
                                                         {{"forward", RecurrentCell::kForward},
                                                          {"reverse", RecurrentCell::kReverse},
                                                          {"bidirectional", RecurrentCell::kBoth}},
                                                         "forward"),
      .batch_first = node.Bool("layout", false),
      .input_forget = node.Bool("input_forget", false),
      .linear_before_reset = node.Bool("linear_before_reset", false)};
  FRIEZE_ASSIGN(cell.functions, ReadFunctions(node, cell));
  if (node.Has("clip")) {
    const float clip = node.Float("clip");
    if (!(clip > 0)) return node.Invalid("needs a clip above 0, but has ", clip);
    cell.clip = clip;
  }
  Recurrent op = {.cell = cell};
  if (node.Has("hidden_size")) op.hidden = node.Int("hidden_size");

  Edges inputs = {node.input(0), w, r};
  for (int i = 3; i < (kind == RecurrentCell::kLstm ? 8 : 6); ++i) inputs.push_back(node.input(i));
  return node.Return(node.Add(op, inputs, op.output_count()));
}

template <RecurrentCell::Kind kKind>
absl::Status LoadRecurrent(NodeReader& node) {
  return ReturnRecurrent(node, kKind, node.input(1), node.input(2));
}

// The op defines only how its weights are stored, so the states stay in float32.
absl::Status LoadQuantizedLstm(NodeReader& node) {
  const auto by_direction = [&](int i) {
    if (!node.has_input(i)) return node.input(i);
    return node.Add(Reshape{.zero_copies = true}, {node.input(i), node.AddInts({0, 1, -1})});
  };
  const auto weights = [&](int i, int scale) {
    const Quantized stored = {node.input(i), by_direction(scale), by_direction(scale + 1)};
    return node.Add(Transpose{{0, 2, 1}}, {Dequantized(node, stored)});
  };
  return ReturnRecurrent(node, RecurrentCell::kLstm, weights(1, 8), weights(2, 10));
}

}  // namespace

Entries RecurrentEntries() {
  return {
      {"DynamicQuantizeLSTM", LoadQuantizedLstm, kMicrosoft},
      {"GRU", LoadRecurrent<RecurrentCell::kGru>},
      {"LSTM", LoadRecurrent<RecurrentCell::kLstm>},
      {"RNN", LoadRecurrent<RecurrentCell::kRnn>},
  };
}

}  // namespace frieze::onnx

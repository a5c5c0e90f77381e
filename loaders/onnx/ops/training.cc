// One step of an optimiser. The inputs are the learning rate and the steps taken so far; then all
// the tensors, all their gradients, and all of each kind of state. So are the outputs, less those
// first two and the gradients.

#include "absl/functional/function_ref.h"
#include "loaders/onnx/entries.h"
#include "ops/compose.h"
#include "ops/norms.h"

namespace frieze::onnx {
namespace {

constexpr std::string_view kTrainingDomain = "ai.onnx.preview.training";

Wire Rate(NodeReader& node) { return CastTo(DType::kFloat64, {&node, node.input(0)}); }
Wire Steps(NodeReader& node) { return CastTo(DType::kFloat64, {&node, node.input(1)}); }

// Takes a tensor, its regularised gradient and its state, and gives the new tensor and state.
using Update = absl::FunctionRef<Edges(Wire x, Wire gradient, const std::vector<Wire>& state)>;

absl::Status ReturnUpdated(NodeReader& node, int states, double regularization, Update update) {
  const int count = (node.input_count() - 2) / (states + 2);
  if (count < 1 || node.input_count() != 2 + count * (states + 2)) {
    return node.Invalid("needs 2 inputs and then ", states + 2, " for each tensor, but has ",
                        node.input_count());
  }
  Edges outputs(static_cast<size_t>(count) * (states + 1));
  for (int i = 0; i < count; ++i) {
    const auto input = [&](int kind) { return Wire{&node, node.input(2 + kind * count + i)}; };
    std::vector<Wire> state;
    state.reserve(states);
    for (int kind = 0; kind < states; ++kind) state.push_back(input(2 + kind));
    const Edges updated = update(input(0), regularization * input(0) + input(1), state);
    for (int kind = 0; kind <= states; ++kind) outputs[kind * count + i] = updated[kind];
  }
  return node.Return(outputs);
}

absl::Status LoadAdagrad(NodeReader& node) {
  const double epsilon = node.Float("epsilon", 1e-6f);
  const Wire rate = Rate(node) / (1 + Steps(node) * node.Float("decay_factor", 0));
  const auto update = [&](Wire x, Wire gradient, const std::vector<Wire>& state) {
    const Wire squares = state[0] + Square(gradient);
    return Edges{x - CastAs(x, rate) * gradient / (Sqrt(squares) + epsilon), squares};
  };
  return ReturnUpdated(node, 1, node.Float("norm_coefficient", 0), update);
}

absl::Status LoadAdam(NodeReader& node) {
  const double alpha = node.Float("alpha", 0.9f), beta = node.Float("beta", 0.999f);
  const double epsilon = node.Float("epsilon", 1e-6f);
  const double kept = 1.0 - node.Float("norm_coefficient_post", 0);
  const Wire steps = Steps(node);
  const Wire rate =
      Rate(node) * Where(steps > 0, Sqrt(1 - Pow(beta, steps)) / (1 - Pow(alpha, steps)), 1);
  const auto update = [&](Wire x, Wire gradient, const std::vector<Wire>& state) {
    const Wire mean = alpha * state[0] + (1 - alpha) * gradient;
    const Wire squares = beta * state[1] + (1 - beta) * Square(gradient);
    return Edges{kept * (x - CastAs(x, rate) * mean / (Sqrt(squares) + epsilon)), mean, squares};
  };
  return ReturnUpdated(node, 2, node.Float("norm_coefficient", 0), update);
}

absl::Status LoadMomentum(NodeReader& node) {
  const double alpha = node.Float("alpha");
  const bool nesterov = node.Choice<bool>("mode", {{"standard", false}, {"nesterov", true}});
  const Wire rate = Rate(node), beta = Where(Steps(node) > 0, node.Float("beta"), Like(rate, 1));
  const auto update = [&](Wire x, Wire gradient, const std::vector<Wire>& state) {
    const Wire speed = alpha * state[0] + CastAs(x, beta) * gradient;
    return Edges{x - CastAs(x, rate) * (nesterov ? gradient + alpha * speed : speed), speed};
  };
  return ReturnUpdated(node, 1, node.Float("norm_coefficient"), update);
}

}  // namespace

Entries TrainingEntries() {
  return {
      {"Adagrad", LoadAdagrad, kTrainingDomain},
      {"Adam", LoadAdam, kTrainingDomain},
      {"Momentum", LoadMomentum, kTrainingDomain},
  };
}

}  // namespace frieze::onnx

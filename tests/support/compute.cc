#include "core/emitter.h"
#include "inference/analysis.h"
#include "passes/lower.h"
#include "runtime/executor.h"
#include "tests/support/ops.h"

namespace frieze::test {
namespace {

Tensor TensorOf(const Operand& operand) {
  return operand.tensor ? *operand.tensor : ParseTensor(operand.text);
}

absl::StatusOr<std::vector<Tensor>> Execute(Graph graph, const OperandList& operands) {
  if (operands.size() != graph.inputs().size()) {
    return InvalidInput("the graph has ", Count(std::ssize(graph.inputs()), "input"));
  }
  std::vector<Value> values;
  for (const Operand& operand : operands) {
    const Tensor tensor = TensorOf(operand);
    Declared& type = graph.input_type(static_cast<int>(values.size()));
    if (!type.dtype) type.dtype = tensor.dtype();
    if (!type.shape) type.shape.emplace(tensor.rank());
    values.emplace_back(tensor);
  }
  std::vector<const Value*> inputs;
  for (const Value& value : values) inputs.push_back(&value);
  for (const Node& node : graph.nodes()) {
    if (const auto* lacking = node.op.As<Unsupported>())
      return NotSupported("lacks ", lacking->what);
  }

  Analysis analysis(graph, Stance::kStrict);
  FRIEZE_TRY(analysis.status());
  FRIEZE_TRY(Lower(graph, analysis));
  WeightStore store;
  const Workers workers(0);
  FRIEZE_ASSIGN(const auto plan, Plan::Make(graph, analysis, store, workers));
  Executor executor(*plan);
  // The second run uses what the first prepared.
  for (int run = 0; run < 2; ++run) FRIEZE_TRY(executor.Run(inputs, {workers}));
  std::vector<Tensor> tensors;
  FRIEZE_TRY(executor.TakeOutputs(
      [&](size_t /*index*/, const Value& output) { tensors.push_back(output.tensor()); }));
  return tensors;
}

// Inputs from `first_constant` on are constants.
Outcome ComputeNode(const Op& op, const OperandList& operands, int output_count,
                    size_t first_constant) {
  Graph graph;
  Emitter emitter(graph, std::make_shared<Origin>(Origin{"node", std::string(op.name())}));
  Edges inputs;
  OperandList fed;
  for (const Operand& operand : operands) {
    if (operand.text == "-") {
      inputs.push_back(Edge::kNone);
    } else if (inputs.size() >= first_constant) {
      inputs.push_back(emitter.AddConstant(TensorOf(operand)));
    } else {
      inputs.push_back(graph.AddInput(Cat("in", inputs.size()), {}));
      fed.push_back(operand);
    }
  }
  for (const Edge output : emitter.Add(op, inputs, output_count)) graph.AddOutput("out", output);
  return Compute(std::move(graph), fed);
}

}  // namespace

Outcome Compute(Graph graph, const OperandList& inputs) {
  absl::StatusOr<std::vector<Tensor>> tensors = Execute(std::move(graph), inputs);
  return tensors.ok() ? Outcome{.tensors = *std::move(tensors)} : Outcome{tensors.status()};
}

Outcome Compute(const Op& op, const OperandList& inputs, int output_count) {
  Outcome fed = ComputeNode(op, inputs, output_count, inputs.size());
  if (inputs.size() < 2) return fed;
  Outcome with_constants = ComputeNode(op, inputs, output_count, 1);
  if (fed.status.ok()) {
    EXPECT_THAT(with_constants, YieldsAll({fed.tensors.begin(), fed.tensors.end()}, 1e-4));
    return fed;
  }
  // A composition may need a constant in order to know a rank.
  if (op.is_composite() && CodeOf(fed.status) == ErrorCode::kUnsupported) return with_constants;
  EXPECT_FALSE(with_constants.status.ok()) << "with every input fed: " << fed;
  return fed;
}

}  // namespace frieze::test

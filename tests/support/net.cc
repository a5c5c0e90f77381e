#include "tests/support/net.h"

#include "ops/fused/chain.h"
#include "tests/support/spelling.h"

namespace frieze::test {

Wire Net::Input(std::string_view type) {
  return {&emitter_, graph_.AddInput(Cat("in", graph_.inputs().size()), ParseSpelling(type).type)};
}

Wire Net::Const(const Operand& value) {
  return {&emitter_, emitter_.AddConstant(value.tensor ? *value.tensor : ParseTensor(value.text))};
}

Wire Net::Random(const Shape& shape) { return Const(RandomTensor(shape, graph_.edge_count())); }

Wire Net::Add(const Op& op, const Edges& inputs) {
  const Origin origin = {Cat(op.name(), graph_.nodes().size()), std::string(op.name())};
  return {&emitter_, Emitter(graph_, std::make_shared<Origin>(origin)).Add(op, inputs)};
}

Outcome Net::Run(std::unique_ptr<const Program>& program, bool optimize,
                 const OperandList& inputs) {
  Outcome outcome;
  outcome.status = [&]() -> absl::Status {
    const Workers workers(0);
    if (!program) {
      FRIEZE_ASSIGN(program, Program::Compile(graph_, {.optimize = optimize}, workers));
    }
    std::vector<Value> values;
    values.reserve(inputs.size());
    std::vector<const Value*> pointers;
    for (const Operand& input : inputs) {
      pointers.push_back(
          &values.emplace_back(input.tensor ? *input.tensor : ParseTensor(input.text)));
    }
    FRIEZE_ASSIGN(const ExecutorPool* pool, program->Choose(pointers));
    last_plan_ = &pool->plan();
    return pool->Run(pointers, {workers}, [&](size_t /*index*/, const Value& output) {
      outcome.tensors.push_back(output.tensor());
    });
  }();
  return outcome;
}

std::string Net::Optimised(const OperandList& inputs) {
  const Outcome plain = RunPlain(inputs);
  if (!plain.status.ok()) return std::string(MessageOf(plain.status));
  EXPECT_THAT(RunOptimised(inputs), YieldsAll({plain.tensors.begin(), plain.tensors.end()}, 1e-4));
  std::string names;
  const auto list = [&](const Op& op) { names += Cat(names.empty() ? "" : " ", op.name()); };
  for (const Plan::Step& step : last_plan_->steps) {
    if (step.steady || step.kernel.is_view) continue;
    if (const auto* chain = step.op.As<Chain>()) {
      for (const Chain::Link& link : chain->links) list(link.op);
    } else {
      list(step.op);
    }
  }
  return names;
}

}  // namespace frieze::test

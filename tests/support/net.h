// Small graphs built in code, for tests of passes and of the runtime.

#ifndef FRIEZE_TESTS_SUPPORT_NET_H_
#define FRIEZE_TESTS_SUPPORT_NET_H_

#include <memory>
#include <string>
#include <string_view>

#include "api/program.h"
#include "core/emitter.h"
#include "ops/compose.h"
#include "tests/support/ops.h"

namespace frieze::test {

class Net {
 public:
  // Tensors are spelt as ops.h says.
  Wire Input(std::string_view type);
  Wire Const(const Operand& value);
  Wire Random(const Shape& shape);  // A constant, with new values on each call.
  // The node is named after its op and its place, as in "Relu3".
  Wire Add(const Op& op, const Edges& inputs);
  void Output(Edge edge) { graph_.AddOutput(Cat("out", graph_.outputs().size()), edge); }

  const Graph& graph() const { return graph_; }

  // Each compiles at its first use, and then keeps its executor from run to run.
  Outcome RunPlain(const OperandList& inputs) { return Run(plain_, false, inputs); }
  Outcome RunOptimised(const OperandList& inputs) { return Run(optimised_, true, inputs); }

  // Expects the two to agree, and returns the names of the ops that the optimised plan runs for
  // these inputs, leaving out views and shape arithmetic, and spelling out chains.
  std::string Optimised(const OperandList& inputs);

  const Plan& last_plan() const { return *last_plan_; }

 private:
  Outcome Run(std::unique_ptr<const Program>& program, bool optimize, const OperandList& inputs);

  Graph graph_;
  Emitter emitter_ = Emitter(graph_, std::make_shared<Origin>(Origin{"formula", "Formula"}));
  std::unique_ptr<const Program> plain_;
  std::unique_ptr<const Program> optimised_;
  const Plan* last_plan_ = nullptr;
};

}  // namespace frieze::test

#endif  // FRIEZE_TESTS_SUPPORT_NET_H_

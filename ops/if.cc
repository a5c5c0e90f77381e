#include "core/graph.h"
#include "inference/binder.h"
#include "inference/solver.h"
#include "ops/backward.h"
#include "ops/control.h"
#include "ops/generate.h"

namespace frieze {
namespace {

bool IsSelector(DType dtype) { return dtype == DType::kBool || IsInteger(dtype); }

// When each body runs.
std::vector<Condition> Conditions(Solver& s) {
  const Fact selector = s.input(0);
  std::vector<Condition> conditions(s.body_count(), Condition(Dim::Unknown()));
  s.Given(selector.dtype(), selector.elements(), [&](DType dtype, const Dims& elements) {
    const Dim index = dtype == DType::kBool ? 1 - elements[0] : elements[0];
    const int last = s.body_count() - 1;
    for (int i = 0; i < last; ++i) conditions[i] = index == i;
    conditions[last] = dtype == DType::kBool ? index != 0 : index < 0 || index >= last;
  });
  return conditions;
}

}  // namespace

absl::StatusOr<int> If::Pick(const Tensor& selector, int count) {
  if (selector.size() != 1) {
    return InvalidInput("needs one element to choose by, but gets shape ", selector.shape());
  }
  if (selector.dtype() == DType::kBool) return *Data<bool>(selector) ? 0 : count - 1;
  return Dispatch(kIntegers, selector.dtype(), [&]<class T>() -> absl::StatusOr<int> {
    const T index = *Data<T>(selector);
    return std::cmp_less(index, 0) || std::cmp_greater_equal(index, count)
               ? count - 1
               : static_cast<int>(index);
  });
}

void If::Rules(Solver& s) const {
  s.Require(s.input(0).dtype(), IsSelector, "a bool or an integer to choose by");
  s.Equal(s.input(0).size(), 1, "one element to choose by");
  if (s.concrete() || !s.Require(s.body_count() > 0, "has no branch")) return;

  std::vector<Summary> inputs;
  for (int i = 1; i < s.input_count(); ++i) inputs.push_back(s.Summarize(i));
  const std::vector<Condition> conditions = Conditions(s);
  std::optional<std::vector<Summary>> outputs;
  Condition some_branch_works = false;
  for (int i = s.body_count() - 1; i >= 0; --i) {
    if (s.Knows(!conditions[i])) continue;
    s.Require(s.body(i).outputs().size() == s.output_count(), "has ", s.output_count(),
              " outputs, but a branch with ", s.body(i).outputs().size());
    std::optional<std::vector<Summary>> own = s.TryBody(i, inputs, conditions[i]);
    // If it is the last hope, its conflict is the node's.
    some_branch_works =
        s.AdoptBody(i, !own && !outputs && i == 0 ? true : conditions[i]) || some_branch_works;
    if (!own) continue;
    for (int j = 0; outputs && j < s.output_count(); ++j) {
      const Summary& other = (*outputs)[j];
      Summary& mine = (*own)[j];
      if (mine.dtype && other.dtype) {
        s.Require(mine.dtype == other.dtype, "gives ", *mine.dtype, " as output ", j,
                  " in one branch, but ", *other.dtype, " in another");
      }
      mine = Either(mine, other, conditions[i]);
    }
    outputs = std::move(own);
  }
  if (!conditions[0].truth().is_known())
    s.Require(some_branch_works, "has no branch that takes these sizes");
  for (int j = 0; outputs && j < s.output_count(); ++j) s.Assign(j, (*outputs)[j]);
}

KernelOr If::Bind(Binder& b) const {
  const auto prepare = [bodies = b.bodies()](Setup& setup) -> RunnerOr {
    return [&bodies, runners = std::vector<BodyRunner>(bodies.size()),
            inputs = std::vector<Value>(setup.input_count() - 1),
            outputs = std::vector<Value>(setup.output_count())](const Call& call) mutable {
      FRIEZE_ASSIGN(const int picked, Pick(call.input(0), static_cast<int>(bodies.size())));
      if (!runners[picked]) runners[picked] = bodies[picked].start();
      for (int i = 1; i < call.input_count(); ++i) call.Take(i, inputs[i - 1]);
      FRIEZE_TRY(runners[picked](inputs, outputs, call));
      for (int i = 0; i < call.output_count(); ++i) call.Swap(i, outputs[i]);
      return absl::OkStatus();
    };
  };
  return Kernel{.prepare = prepare, .makes_outputs = true, .keeps_state = true};
}

// A branch that runs `body` again, and gives the gradients of the inputs that are wanted. It takes
// the node's inputs after the first, and then the gradients of its outputs.
static absl::StatusOr<Graph> BackwardBranch(Backward& g, const Graph& body) {
  Graph branch;
  Emitter emitter(branch, g.node().origin);
  const auto add_input = [&](Edge outer) {
    Declared type = {.dtype = g.dtype(outer)};
    if (const std::optional<Dims> shape = g.shape(outer)) {
      type.shape.emplace();
      for (const Dim& size : *shape) type.shape->push_back({size.constant()});
    }
    return branch.AddInput(Cat("input", branch.inputs().size()), type);
  };
  Edges arguments, wrt, of, seeds;
  for (int i = 1; i < std::ssize(g.inputs()); ++i) {
    arguments.push_back(add_input(g.input(i)));
    if (g.wants(i)) {
      wrt.push_back(arguments.back());
    } else if (const std::optional<Tensor> known = g.tensor(g.input(i))) {
      arguments.back() = emitter.AddConstant(*known);
    }
  }
  const Edges outputs = emitter.Inline(body, arguments);
  for (int i = 0; i < g.output_count(); ++i) {
    if (!g.has_dy(i)) continue;
    // Its sizes are those of whichever branch runs.
    seeds.push_back(add_input(g.dy(i)));
    auto& shape = branch.input_type(std::ssize(branch.inputs()) - 1).shape;
    if (shape) shape.emplace(shape->size());
    branch.AddOutput("", of.emplace_back(outputs[i]));
  }
  FRIEZE_ASSIGN(const Edges gradients, g.differentiate(branch, of, seeds, wrt));
  branch.ClearOutputs();
  for (size_t i = 0; i < wrt.size(); ++i) {
    branch.AddOutput(
        "", gradients[i] == Edge::kNone ? emitter.Add(FillLike(), {wrt[i]}) : gradients[i]);
  }
  // What was known of the sizes served to build it, and is no claim about the runs that skip it.
  for (int i = 0; i < std::ssize(branch.inputs()); ++i) branch.input_type(i) = {};
  branch.Tidy();
  return branch;
}

void If::Gradient(Backward& g) const {
  if (g.node().traits.random) return;
  Bodies branches;
  for (const auto& body : g.node().bodies) {
    absl::StatusOr<Graph> branch = BackwardBranch(g, *body);
    g.failure = branch.status();
    if (!branch.ok()) return;
    branches.push_back(std::make_shared<Graph>(*std::move(branch)));
  }
  Edges inputs = g.inputs();
  for (int i = 0; i < g.output_count(); ++i) {
    if (g.has_dy(i)) inputs.push_back(g.dy(i));
  }
  const int count = std::ssize(branches[0]->outputs());
  const Edges gradients = g.Add(If(), inputs, count, branches);
  for (int i = 1, next = 0; next < count; ++i) {
    if (g.wants(i)) g.Give(i, gradients[next++]);
  }
}

}  // namespace frieze

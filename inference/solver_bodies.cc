// Values of any kind, and the bodies of branches and loops.

#include "inference/analysis.h"
#include "inference/solver.h"

namespace frieze {

Summary Solver::Summarize(int input) {
  if (!has_input(input)) return {};
  return facts_.Summarize(inputs_[input], facts_.knowledge().symbol_count());
}

Summary Solver::Sequence(int input) {
  Summary summary = Summarize(input);
  if (!has_input(input)) Fail(Cat("lacks its input ", input));
  if (summary.kind.value_or(ValueKind::kSequence) != ValueKind::kSequence) {
    Fail(Cat("needs a sequence as input ", input, ", but gets a value of kind ",
             Name(*summary.kind)));
    summary = {};
  }
  summary.kind = ValueKind::kSequence;
  return summary;
}

void Solver::Assign(int output, const Summary& summary) {
  if (failed() || output >= output_count() || !summary.kind) return;
  const Edge edge = outputs_[output];
  if (facts_[edge].kind.value_or(*summary.kind) != summary.kind) {
    Fail(Cat("gives a value of kind ", Name(*summary.kind), " where kind ",
             Name(*facts_[edge].kind), " is needed"));
    return;
  }
  if (!Equal(DTypeTerm{edge}, summary.dtype)) return;
  if (summary.kind != ValueKind::kTensor) return facts_.SetContents(edge, summary);

  const Fact tensor = TensorFact(edge);
  if (summary.shape && !SetRank(edge, std::ssize(*summary.shape))) return;
  for (int axis = 0; summary.shape && axis < std::ssize(*summary.shape); ++axis) {
    if (!(*summary.shape)[axis].is_unknown()) SetDim(edge, axis, (*summary.shape)[axis]);
  }
  if (summary.elements) SetElements(tensor, *summary.elements);
  if (summary.weight && !facts_[edge].weight && !failed()) facts_.SetWeight(edge, *summary.weight);
}

bool Solver::gives_tensor(int output) const {
  return facts_[outputs_[output]].kind == ValueKind::kTensor;
}

const Graph& Solver::body(int i) const { return *bodies_[i]; }

int Solver::depth() const { return facts_.depth(); }

std::optional<std::vector<Summary>> Solver::TryBody(int i, const std::vector<Summary>& inputs,
                                                    const Condition& runs) {
  if (!Require(inputs.size() == body(i).inputs().size(), "passes ", inputs.size(),
               " values to a body that takes ", body(i).inputs().size())) {
    return std::nullopt;
  }
  // Rules run more than once, and solving anew each time would be exponential in the nesting.
  std::string question = Cat(runs);
  for (const Summary& input : inputs) question += Fingerprint(input);
  Facts::SolvedBody& solved = facts_.bodies[&body(i)];
  if (!solved.analysis || solved.question != question) {
    solved = {bodies_[i], question, std::make_shared<Analysis>(body(i), facts_, inputs, runs),
              facts_.knowledge().symbol_count()};
  }
  if (!solved.analysis->conflicts().empty()) return std::nullopt;
  std::vector<Summary> outputs;
  for (const Port& output : body(i).outputs()) {
    outputs.push_back(solved.analysis->facts().Summarize(output.edge, solved.outer_symbols));
  }
  return outputs;
}

Condition Solver::AdoptBody(int i, const Condition& runs) {
  if (failed()) return false;
  Analysis& inner = *facts_.bodies.at(&body(i)).analysis;
  if (!inner.conflicts().empty()) {
    Require(!runs, "fails inside: ", MessageOf(inner.status()));
    return false;
  }
  for (const Requirement& assumption : inner.facts().assumptions) {
    if (Knows(assumption.condition)) continue;
    facts_.knowledge().Learn(Condition(facts_.knowledge().Simplify(assumption.condition.truth())));
    facts_.assumptions.push_back({assumption.condition, origin_});
  }
  Condition needs = true;
  for (const Requirement& requirement : inner.facts().contract) {
    needs = needs && requirement.condition;
    Require(!runs || requirement.condition, "needs ", requirement.condition, " for ",
            *requirement.origin);
  }
  unchecked_ |= !inner.unchecked().empty();
  return needs;
}

std::optional<DType> Solver::BodyDType(int i, int output) const {
  if (failed()) return std::nullopt;
  return facts_.bodies.at(&body(i)).analysis->facts()[body(i).outputs()[output].edge].dtype;
}

}  // namespace frieze

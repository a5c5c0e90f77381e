#include "inference/size_formula.h"

#include <algorithm>

#include "inference/facts.h"
#include "inference/polynomial.h"

namespace frieze {

std::optional<SizeFormula> SizeFormula::Of(const Graph& graph, const Facts& facts, Edge edge) {
  if (facts.depth() > 0 || !facts[edge].elements) return std::nullopt;
  SizeFormula formula;
  formula.elements_ = facts.knowledge().Simplify(*facts[edge].elements);
  const auto locate = [&](int symbol) {
    for (const Port& port : graph.inputs()) {
      for (int axis = 0; axis < facts[port.edge].rank.value_or(0); ++axis) {
        const Atom* declared = AsAtom(facts.declared(port.edge, axis));
        if (declared == nullptr || declared->symbol != symbol) continue;
        formula.sources_.push_back({symbol, static_cast<int>(formula.inputs_.size()), axis});
        formula.inputs_.push_back(port.edge);
        return true;
      }
    }
    return false;
  };
  bool is_whole = true;
  for (const Dim& element : formula.elements_) {
    if (!element.is_known()) return std::nullopt;
    ForEachSymbol(element, [&](const AtomPtr& atom) {
      is_whole &= formula.Find(atom->symbol) != nullptr || locate(atom->symbol);
    });
  }
  return is_whole ? std::optional(std::move(formula)) : std::nullopt;
}

const SizeFormula::Source* SizeFormula::Find(int symbol) const {
  const auto found = std::find_if(sources_.begin(), sources_.end(),
                                  [&](const Source& source) { return source.symbol == symbol; });
  return found == sources_.end() ? nullptr : &*found;
}

std::optional<std::vector<int64_t>> SizeFormula::Evaluate(const Operands& operands) const {
  const auto size = [&](const Atom& atom) {
    const Source* source = Find(atom.symbol);
    return Dim(operands.input_shape(source->input)[source->axis]);
  };
  Dims values = elements_;
  for (Dim& value : values) value = Substitute(value, size);
  return Constants(values);
}

}  // namespace frieze

#include "api/nearest.h"

#include <algorithm>
#include <cstdlib>

#include "api/model_state.h"
#include "api/tooling.h"
#include "inference/analysis.h"
#include "inference/search.h"
#include "inference/size_set.h"

namespace frieze::tooling {
namespace {

// Settles the input sizes one by one, so that the contract can always still be met.
class Chooser {
 public:
  Chooser(const Facts& facts, Rounding rounding) : rounding_(rounding) {
    for (const Requirement& requirement : facts.contract) {
      conditions_.push_back(requirement.condition);
    }
  }

  // `size` is a number or a symbol. One that is settled already stays as it is.
  std::optional<int64_t> Choose(const Dim& size, int64_t wanted) {
    if (const std::optional<int64_t> settled = Assigned(size, chosen_).constant()) return settled;
    wanted = std::min(wanted, SizeSet::kLargest);
    std::optional<int64_t> best = Within(size, wanted, 0);
    if (!best) best = Within(size, wanted, SizeSet::kLargest);
    if (!best) return std::nullopt;
    for (int64_t too_near = 0; too_near + 1 < std::abs(*best - wanted);) {
      const int64_t distance = (too_near + std::abs(*best - wanted)) / 2;
      const std::optional<int64_t> nearer = Within(size, wanted, distance);
      if (nearer) best = nearer;
      if (!nearer) too_near = distance;
    }
    if (rounding_ == Rounding::kNearest && *best < wanted) {
      best = Within(size, 2 * wanted - *best, 0).value_or(*best);
    }
    chosen_[AsAtom(size)->symbol] = *best;
    for (Condition& condition : conditions_) condition = Assigned(condition.truth(), chosen_) != 0;
    return best;
  }

 private:
  // Any value for `symbol` that is at most `distance` from `wanted`. No size shrinks to 0.
  std::optional<int64_t> Within(const Dim& symbol, int64_t wanted, int64_t distance) const {
    const int64_t below = std::max(wanted - distance, std::min<int64_t>(wanted, 1));
    const int64_t least = rounding_ == Rounding::kUp ? wanted : below;
    const int64_t most = rounding_ == Rounding::kDown ? wanted : wanted + distance;
    std::vector<Condition> conditions = conditions_;
    conditions.push_back(symbol >= least);
    conditions.push_back(symbol <= most);
    const Search search = FindSizes(conditions);
    if (search.outcome != Search::kFound) return std::nullopt;
    return Assigned(symbol, search.values).constant().value_or(wanted);
  }

  Rounding rounding_;
  std::vector<Condition> conditions_;
  Assignment chosen_;
};

}  // namespace

std::optional<std::map<std::string, Shape>> NearestShapes(const Model& model,
                                                          std::map<std::string, Shape> shapes,
                                                          Rounding rounding) {
  std::map<std::string, std::vector<Size>> ranks;
  for (const auto& [name, shape] : shapes) ranks[name].resize(shape.size());
  const Model ranked = model.WithShapes(ranks);
  const Graph& graph = ModelAccess::state(ranked).graph();
  const Analysis analysis = Analysis::Of(graph);
  if (!analysis.status().ok()) return std::nullopt;

  // Each size that is given, and what the model has there.
  std::vector<std::pair<int64_t*, Dim>> sizes;
  for (const Port& input : graph.inputs()) {
    for (auto& [name, shape] : shapes) {
      if (CanonicalName(model, name) != input.name) continue;
      for (int axis = 0; axis < analysis.facts()[input.edge].rank; ++axis) {
        sizes.emplace_back(&shape.at(axis), analysis.facts().declared(input.edge, axis));
      }
    }
  }

  // A symbol that was given two values starts from the one that suits both.
  const auto goes_back = [rounding](int64_t from, int64_t to) {
    return rounding == Rounding::kUp ? to < from : rounding == Rounding::kDown && to > from;
  };
  Chooser chooser(analysis.facts(), rounding);
  for (const auto& [given, size] : sizes) {
    int64_t wanted = *given;
    for (const auto& [also_given, other] : sizes) {
      if (Cat(other) == Cat(size) && goes_back(*also_given, wanted)) wanted = *also_given;
    }
    const std::optional<int64_t> chosen = chooser.Choose(size, wanted);
    if (!chosen || goes_back(*given, *chosen)) return std::nullopt;
    *given = *chosen;
  }
  return shapes;
}

}  // namespace frieze::tooling

#include "inference/search.h"

#include <algorithm>
#include <set>
#include <utility>

#include "inference/knowledge.h"
#include "inference/size_set.h"

namespace frieze {
namespace {

using Conditions = std::vector<Condition>;

// Splits conjunctions, and drops what is true. Nothing if something is false.
std::optional<Conditions> Parts(const Conditions& conditions, const Assignment& values) {
  Conditions parts;
  for (const Condition& condition : conditions) {
    const Dim truth = Assigned(condition.truth(), values);
    if (truth.constant() == 0 || truth.is_undefined()) return std::nullopt;
    const Atom* atom = AsAtom(truth);
    for (const Dim& part : atom && atom->kind == Atom::kAnd ? atom->args : Dims{truth}) {
      if (!part.constant()) parts.emplace_back(part);
    }
  }
  return parts;
}

bool IsContradictory(Conditions conditions) {
  int symbols = 0;
  for (const Condition& condition : conditions) {
    ForEachSymbol(condition.truth(),
                  [&](const AtomPtr& s) { symbols = std::max(symbols, s->symbol + 1); });
  }
  // Each order of learning proves things that the other misses.
  for (int order = 0; order < 2; ++order) {
    Knowledge knowledge;
    while (knowledge.symbol_count() < symbols)
      knowledge.NewSymbol("", kInputSize, SizeSet::kLargest);
    for (const Condition& condition : conditions) {
      if (!knowledge.Learn(Condition(knowledge.Simplify(condition.truth())))) return true;
    }
    std::stable_partition(conditions.begin(), conditions.end(),
                          [](const Condition& c) { return OnlySymbol(c.truth()).has_value(); });
  }
  return false;
}

std::vector<int64_t> Candidates(const SizeSet& set) {
  std::vector<int64_t> candidates;
  const auto add = [&](std::optional<int64_t> size) {
    if (size && std::find(candidates.begin(), candidates.end(), size) == candidates.end()) {
      candidates.push_back(*size);
    }
  };
  for (const int64_t size : {1, 2, 3, 16, 1024}) add(set.AtLeast(size));
  add(set.AtMost(SizeSet::kLargest));
  add(set.AtLeast(0));
  return candidates;
}

class Searcher {
 public:
  Search Find(const Conditions& conditions, Assignment values) {
    const std::optional<Conditions> parts = Parts(conditions, values);
    if (!parts) return {Search::kNone};
    if (parts->empty()) return {Search::kFound, std::move(values)};
    if (--trials_ < 0) return {};

    std::map<int, Conditions> own;
    std::set<int> coupled;
    for (const Condition& part : *parts) {
      if (!part.truth().is_known()) return {};
      if (const std::optional<int> symbol = OnlySymbol(part.truth())) {
        own[*symbol].push_back(part);
        continue;
      }
      ForEachSymbol(part.truth(), [&](const AtomPtr& symbol) { coupled.insert(symbol->symbol); });
    }
    if (!coupled.empty()) own.try_emplace(*coupled.begin());
    std::map<int, SizeSet> sets;
    for (const auto& [symbol, its] : own) {
      std::optional<SizeSet> set = SizeSet::Of(its, effort_);
      if (!set) return {};
      if (!set->AtLeast(0)) return {Search::kNone};
      if (!coupled.contains(symbol)) values[symbol] = Candidates(*set)[0];
      sets.emplace(symbol, *std::move(set));
    }
    if (coupled.empty()) return {Search::kFound, std::move(values)};
    if (IsContradictory(*parts)) return {Search::kNone};

    const int symbol = *coupled.begin();
    const SizeSet& set = sets.at(symbol);
    const std::vector<int64_t> candidates = Candidates(set);
    bool refuted = true;
    for (const int64_t candidate : candidates) {
      values[symbol] = candidate;
      Search search = Find(*parts, values);
      if (search.outcome == Search::kFound) return search;
      const std::optional<int64_t> next = set.AtLeast(candidate + 1);
      refuted &=
          search.outcome == Search::kNone &&
          (!next || std::find(candidates.begin(), candidates.end(), next) != candidates.end());
    }
    return {refuted ? Search::kNone : Search::kUnknown};
  }

 private:
  int trials_ = 500;
  int64_t effort_ = SizeSet::kEffort;  // For all the trials together.
};

}  // namespace

Dim Assigned(const Dim& dim, const Assignment& values) {
  return Substitute(dim, [&](const Atom& symbol) {
    const auto found = values.find(symbol.symbol);
    return found == values.end() ? std::nullopt : std::optional<Dim>(found->second);
  });
}

Search FindSizes(const Conditions& conditions) {
  Search search = Searcher().Find(conditions, {});
  // A symbol can drop out once others have values, and then any value will do.
  for (const Condition& condition : conditions) {
    ForEachSymbol(condition.truth(),
                  [&](const AtomPtr& symbol) { search.values.emplace(symbol->symbol, 1); });
  }
  return search;
}

}  // namespace frieze

#include "inference/contract.h"

#include <algorithm>

#include "absl/strings/str_join.h"

namespace frieze {
namespace {

using Clause = Contract::Clause;
using Sizes = std::vector<int64_t>;

constexpr size_t kMostListed = 16;

void AddClause(std::vector<Clause>& clauses, const std::string& condition,
               const std::vector<const Origin*>& origins, std::optional<int> symbol = {}) {
  auto clause = std::find_if(clauses.begin(), clauses.end(),
                             [&](const Clause& other) { return other.condition == condition; });
  if (clause == clauses.end()) clause = clauses.insert(clause, {condition, {}, symbol});
  for (const Origin* origin : origins) {
    if (std::find(clause->origins.begin(), clause->origins.end(), origin) ==
        clause->origins.end()) {
      clause->origins.push_back(origin);
    }
  }
}

Dim SymbolIn(const Dim& dim) {
  Dim found;
  ForEachSymbol(dim, [&](const AtomPtr& symbol) { found = AsDim(symbol); });
  return found;
}

std::string OneOf(std::string_view what, const Sizes& sizes) {
  if (sizes.size() == 1) return Cat(what, " == ", sizes[0]);
  return Cat(what, " in (", absl::StrJoin(sizes, ", "), ")");
}

// The members from `first` to `last`, if they are few enough to list.
std::optional<Sizes> Members(const SizeSet& set, int64_t first, int64_t last) {
  Sizes members;
  for (auto size = set.AtLeast(first); size && *size <= last; size = set.AtLeast(*size + 1)) {
    if (members.size() == kMostListed) return std::nullopt;
    members.push_back(*size);
  }
  return members;
}

// The regular part of a set: the sizes from `least` to `most` that leave one of `residues`.
struct Pattern {
  explicit Pattern(const SizeSet& set) : most(*set.AtMost(SizeSet::kLargest)) {
    const int64_t from = set.RegularFrom();
    const int64_t top = std::max(from, most - set.period() + 1);
    const auto repeats_every = [&](int64_t step) {
      for (int64_t size = top; size + step <= most; ++size) {
        if (set.Contains(size) != set.Contains(size + step)) return false;
      }
      return true;
    };
    while (set.period() % modulus != 0 || !repeats_every(modulus)) ++modulus;
    for (int64_t size = std::max(top, most - modulus + 1); size <= most; ++size) {
      if (set.Contains(size)) residues.push_back(size % modulus);
    }
    std::sort(residues.begin(), residues.end());
    least = from;
    for (int64_t steps = 0; steps < set.period() && least > 0; ++steps, --least) {
      if (set.Contains(least - 1) != Fits(least - 1)) break;
    }
    least = *set.AtLeast(least);
    is_bounded = most <= SizeSet::kLargest - set.period();
  }

  bool Fits(int64_t size) const {
    return std::binary_search(residues.begin(), residues.end(), size % modulus);
  }
  // The nearest size that fits, going from `size` in steps of 1 or -1.
  int64_t Next(int64_t size, int step) const {
    do {
      size += step;
    } while (size >= 0 && !Fits(size));
    return size;
  }

  std::string ResidueText(const std::string& name) const {
    const std::string remainder = Cat(name, " % ", modulus);
    const auto count = std::ssize(residues);
    Sizes starts;  // Of the runs of residues, taken round the circle.
    for (const int64_t residue : residues) {
      if (!Fits(residue + modulus - 1)) starts.push_back(residue);
    }
    if (count <= 4 || starts.size() > 1) return OneOf(remainder, residues);
    if (starts[0] + count == modulus) return Cat(remainder, " >= ", starts[0]);
    if (starts[0] == 0) return Cat(remainder, " <= ", count - 1);
    return Cat("(", name, " + ", modulus - starts[0], ") % ", modulus, " <= ", count - 1);
  }

  int64_t least = 0;
  int64_t most;
  bool is_bounded = false;
  int64_t modulus = 1;
  Sizes residues;
};

// The members below the regular part, as a condition; empty if there are none.
std::optional<std::string> Exceptions(const SizeSet& set, const std::string& name, int64_t below) {
  const std::optional<int64_t> last = set.AtMost(below - 1);
  if (!last) return "";
  const int64_t first = *set.AtLeast(0);
  bool is_run = *last - first > 1 && *last - first < 65536;
  for (int64_t size = first; is_run && size < *last; ++size) is_run = set.Contains(size);
  if (is_run) return Cat(first > 1 ? Cat(first, " <= ") : "", name, " <= ", *last);
  const std::optional<Sizes> members = Members(set, 0, *last);
  return members ? std::optional(OneOf(name, *members)) : std::nullopt;
}

}  // namespace

Contract::Contract(const Facts& facts) {
  for (const Requirement& assumption : facts.assumptions) {
    AddClause(assumptions_, Cat(assumption.condition), {assumption.origin});
    premises_.push_back(assumption.condition);
  }
  std::map<int, std::vector<Requirement>> by_symbol;
  for (const Requirement& requirement : facts.contract) {
    const std::optional<int> symbol = OnlySymbol(requirement.condition.truth());
    (symbol ? by_symbol[*symbol] : others_).push_back(requirement);
  }
  for (const auto& [symbol, requirements] : by_symbol) {
    if (!AddDomain(symbol, requirements)) {
      others_.insert(others_.end(), requirements.begin(), requirements.end());
    }
  }
  for (const Requirement& other : others_)
    AddClause(clauses_, Cat(other.condition), {other.origin});
}

bool Contract::AddDomain(int symbol, const std::vector<Requirement>& requirements) {
  std::vector<Condition> conditions;
  for (const Requirement& requirement : requirements) conditions.push_back(requirement.condition);
  int64_t effort = SizeSet::kEffort;
  const std::optional<SizeSet> set = SizeSet::Of(conditions, effort);
  if (!set || !set->AtLeast(0)) return false;
  const Dim variable = SymbolIn(conditions[0].truth());
  const std::string name = Cat(variable);
  const Pattern pattern(*set);

  // The nodes that turn away any of these sizes.
  const auto refusing = [&](int64_t first, int64_t last) {
    std::vector<const Origin*> origins;
    for (const Requirement& requirement : requirements) {
      for (int64_t size = first; size <= last; ++size) {
        if (Assigned(requirement.condition.truth(), {{symbol, size}}).constant() == 1) continue;
        origins.push_back(requirement.origin);
        break;
      }
    }
    return origins;
  };
  std::vector<const Origin*> all;
  for (const Requirement& requirement : requirements) all.push_back(requirement.origin);

  Domain domain = {name, *set};
  std::vector<Clause> lines;
  std::vector<std::string> words;
  const std::optional<Sizes> few = Members(*set, 0, SizeSet::kLargest);
  const std::optional<std::string> exceptions = Exceptions(*set, name, pattern.least);
  const bool is_listed =
      few && (few->size() <= 2 || few->back() - few->front() >= std::ssize(*few));
  if (is_listed) {
    lines.push_back({OneOf(name, *few), all});
    words.push_back(Cat(few->size() == 1 ? "" : "one of ", absl::StrJoin(*few, ", ")));
  } else if (!exceptions) {
    return false;
  } else {
    if (pattern.modulus > 1) {
      lines.push_back(
          {pattern.ResidueText(name), refusing(pattern.most - pattern.modulus, pattern.most)});
      if (pattern.residues == Sizes{0}) words.push_back(Cat("a multiple of ", pattern.modulus));
    }
    if (const int64_t below = pattern.Next(pattern.least, -1); below > 0) {
      lines.push_back({Cat(name, " >= ", pattern.least), refusing(below, below)});
      words.push_back(Cat("at least ", pattern.least));
    }
    if (const int64_t above = pattern.Next(pattern.most, 1); pattern.is_bounded) {
      lines.push_back({Cat(name, " <= ", pattern.most), refusing(above, above)});
      words.push_back(Cat("at most ", pattern.most));
    }
    const bool reads_as_taking_zero =
        exceptions->empty() ? pattern.Next(pattern.least, -1) == 0 : set->Contains(1);
    if (reads_as_taking_zero && !set->Contains(0)) {
      AddClause(assumptions_, Cat(name, " >= 1"), {refusing(0, 0).at(0)});
      premises_.push_back(variable >= 1);
    }
    if (exceptions->empty() && pattern.residues.size() == 1) {
      domain.modulus = pattern.modulus;
      domain.residue = pattern.residues[0];
    }
  }

  for (const Clause& line : lines)
    domain.condition += Cat(domain.condition.empty() ? "" : " and ", line.condition);
  if (!is_listed && !exceptions->empty()) {
    domain.condition = Cat(*exceptions, " or ", domain.condition);
    lines = {{domain.condition, all}};
    words.clear();
  }
  domain.words = words.size() == lines.size() ? Cat("be ", absl::StrJoin(words, " and "))
                                              : Cat("meet ", domain.condition);
  for (const Clause& line : lines) AddClause(clauses_, line.condition, line.origins, symbol);
  domains_.emplace(symbol, std::move(domain));
  return true;
}

Dim Contract::Tidied(const Dim& size) const {
  if (domains_.empty() || !size.polynomial()) return size;
  Dim sum = size.offset();
  for (const Term& term : Terms(size)) {
    int64_t coefficient = term.coefficient;
    Dim product = 1;
    for (const AtomPtr& atom : term.factors) {
      // (H + a) // q, where the contract fixes H's remainder by q.
      const Atom* symbol =
          atom->kind == Atom::kFloorDiv ? AsAtom(Dim(0, atom->args[0].polynomial())) : nullptr;
      const auto domain =
          symbol && symbol->kind == Atom::kSymbol ? domains_.find(symbol->symbol) : domains_.end();
      const int64_t q = domain == domains_.end() ? 0 : atom->args[1].constant().value_or(0);
      if (q == 0 || domain->second.modulus % q != 0) {
        product *= AsDim(atom);
        continue;
      }
      const Dim bare(0, atom->args[0].polynomial());
      const int64_t remainder = domain->second.residue % q;
      const int64_t carry = (remainder + atom->args[0].offset()) / q;
      if (coefficient % q == 0) {
        coefficient /= q;
        product *= bare - remainder + carry * q;
      } else {
        product *= bare / q + carry;
      }
    }
    sum += product * coefficient;
  }
  return sum.is_known() ? sum : size;
}

std::optional<int64_t> Contract::Forced(int symbol) const {
  const auto domain = domains_.find(symbol);
  if (domain == domains_.end()) return std::nullopt;
  const SizeSet& set = domain->second.set;
  return set.AtLeast(1) == set.AtMost(SizeSet::kLargest) ? set.AtLeast(1) : std::nullopt;
}

std::vector<Contract::Breach> Contract::Breaches(const Assignment& values) const {
  std::vector<Breach> breaches;
  for (const auto& [symbol, domain] : domains_) {
    const auto value = values.find(symbol);
    if (value == values.end() || domain.set.Contains(value->second)) continue;
    if (value->second == 0) {
      breaches.push_back({Cat(domain.name, " >= 1"), Cat(domain.name, " must not be 0")});
      continue;
    }
    const int64_t below = domain.set.AtMost(value->second).value_or(0);
    const std::optional<int64_t> above = domain.set.AtLeast(value->second);
    const std::string nearest = below > 0 && above ? Cat("are ", below, " and ", *above)
                                                   : Cat("is ", above.value_or(below));
    breaches.push_back({domain.condition, Cat(domain.name, " must ", domain.words,
                                              Forced(symbol) ? "" : "; the nearest " + nearest)});
  }
  for (const Requirement& other : others_) {
    if (Assigned(other.condition.truth(), values).constant() != 0) continue;
    breaches.push_back({Cat(other.condition), Cat("the sizes must meet ", other.condition)});
  }
  return breaches;
}

}  // namespace frieze

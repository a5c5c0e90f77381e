// The ring of polynomials: order, sums, products and substitution.

#include "inference/polynomial.h"

#include <algorithm>
#include <climits>
#include <iterator>
#include <numeric>
#include <utility>

namespace frieze {
namespace {

// An expression with a larger tree becomes Unknown. That bounds the cost, and the depth of
// recursion, of everything done with one.
constexpr int kMostWeight = 400;

uint64_t Mix(uint64_t hash, uint64_t value) {
  hash = (hash ^ value) * 0x9E3779B97F4A7C15ULL + 0x632BE59BD9B4E019ULL;
  return hash ^ (hash >> 29);
}

template <class T>
int Order(const T& a, const T& b) {
  return a < b ? -1 : b < a;
}

int CompareAtoms(const Atom& a, const Atom& b) {
  if (&a == &b) return 0;
  const auto key = [](const Atom& x) {
    return std::tuple(x.symbol, x.weight, x.kind, x.hash, x.args.size());
  };
  int order = Order(key(a), key(b));
  for (size_t i = 0; order == 0 && i < a.args.size(); ++i) order = Compare(a.args[i], b.args[i]);
  return order;
}

bool AtomBefore(const AtomPtr& a, const AtomPtr& b) { return CompareAtoms(*a, *b) < 0; }

// Graded lexicographic order, which multiplication preserves, as long division needs.
int CompareFactors(const Term& a, const Term& b) {
  int order = Order(b.factors.size(), a.factors.size());
  for (size_t i = 0; order == 0 && i < a.factors.size(); ++i) {
    order = CompareAtoms(*a.factors[i], *b.factors[i]);
  }
  return order;
}

int WeightOf(const Dim& dim) { return dim.polynomial() ? dim.polynomial()->weight : 0; }

// The terms with the offset among them, as a term with no factors.
std::vector<Term> AllTerms(const Dim& dim) {
  std::vector<Term> terms(Terms(dim).begin(), Terms(dim).end());
  if (dim.offset() != 0) terms.push_back({.coefficient = dim.offset()});
  return terms;
}

Dim Add(const Dim& a, const Dim& b) {
  int64_t offset = 0;
  if (__builtin_add_overflow(a.offset(), b.offset(), &offset)) return Dim::Undefined();
  if (!b.polynomial()) return {offset, a.polynomial()};
  if (!a.polynomial()) return {offset, b.polynomial()};
  std::vector<Term> terms = a.polynomial()->terms;
  terms.insert(terms.end(), Terms(b).begin(), Terms(b).end());
  return Sum(offset, std::move(terms));
}

Dim Multiply(const Dim& a, const Dim& b) {
  if (a.constant() == 1) return b;
  if (b.constant() == 1) return a;
  if (!a.polynomial() && !b.polynomial()) {
    int64_t product = 0;
    return __builtin_mul_overflow(a.offset(), b.offset(), &product) ? Dim::Undefined() : product;
  }
  if (Terms(a).size() * Terms(b).size() > kMostWeight) return Dim::Unknown();
  std::vector<Term> terms;
  const std::vector<Term> rights = AllTerms(b);
  for (const Term& left : AllTerms(a)) {
    for (const Term& right : rights) {
      Term& term = terms.emplace_back();
      if (__builtin_mul_overflow(left.coefficient, right.coefficient, &term.coefficient)) {
        return Dim::Unknown();  // Not Undefined: the factors may be 0.
      }
      std::merge(left.factors.begin(), left.factors.end(), right.factors.begin(),
                 right.factors.end(), std::back_inserter(term.factors), AtomBefore);
    }
  }
  return Sum(0, std::move(terms));
}

// What every arithmetic operator shares: the absorbing states, and the source.
Dim Combine(const Dim& a, const Dim& b, Dim (*operation)(const Dim&, const Dim&)) {
  if (a.is_undefined() || b.is_undefined()) return Dim::Undefined();
  if (a.is_unknown() || b.is_unknown()) return Dim::Unknown();
  const Dim result = operation(a, b);
  // With symbols in it, a part that overflows says nothing of the whole.
  if (result.is_undefined() && (a.polynomial() || b.polynomial())) return Dim::Unknown();
  return result.From(a.source() >= 0 ? a.source() : b.source());
}

}  // namespace

Dim AsDim(const AtomPtr& atom) { return Sum(0, {{.factors = {atom}}}); }

Dim MakeSymbol(int number, std::string name, SymbolKind kind) {
  return AsDim(std::make_shared<Atom>(
      Atom{.symbol = number, .name = std::move(name), .mentions = kind, .hash = Mix(0, number)}));
}

Dim MakeAtom(Atom::Kind kind, Dims args) {
  Atom atom = {.kind = kind, .symbol = INT_MAX, .hash = kind};
  for (const Dim& arg : args) {
    if (!arg.is_known()) return arg;
    for (const Term& term : Terms(arg))
      atom.symbol = std::min(atom.symbol, term.factors[0]->symbol);
    atom.mentions |= Mentions(arg);
    atom.weight += WeightOf(arg);
    atom.hash = Mix(atom.hash, Hash(arg));
  }
  atom.args = std::move(args);
  return AsDim(std::make_shared<Atom>(std::move(atom)));
}

Dim Sum(int64_t offset, std::vector<Term> terms) {
  std::sort(terms.begin(), terms.end(),
            [](const Term& a, const Term& b) { return CompareFactors(a, b) < 0; });
  Polynomial sum;
  for (Term& term : terms) {
    int64_t* like = term.factors.empty() ? &offset : nullptr;
    if (!sum.terms.empty() && CompareFactors(sum.terms.back(), term) == 0) {
      like = &sum.terms.back().coefficient;
    }
    if (like == nullptr) {
      sum.terms.push_back(std::move(term));
    } else if (__builtin_add_overflow(*like, term.coefficient, like)) {
      return Dim::Unknown();
    }
  }
  std::erase_if(sum.terms, [](const Term& term) { return term.coefficient == 0; });
  if (sum.terms.empty()) return offset;
  for (const Term& term : sum.terms) {
    if (term.coefficient == INT64_MIN) return Dim::Unknown();  // So that each can be negated.
    sum.hash = Mix(sum.hash, term.coefficient);
    for (const AtomPtr& factor : term.factors) {
      sum.mentions |= factor->mentions;
      sum.weight += factor->weight;
      sum.hash = Mix(sum.hash, factor->hash);
    }
  }
  if (sum.weight > kMostWeight) return Dim::Unknown();
  return {offset, std::make_shared<Polynomial>(std::move(sum))};
}

std::span<const Term> Terms(const Dim& dim) {
  return dim.polynomial() ? dim.polynomial()->terms : std::span<const Term>();
}

const Atom* AsAtom(const Dim& dim) {
  const std::span<const Term> terms = Terms(dim);
  const bool bare = dim.offset() == 0 && terms.size() == 1 && terms[0].coefficient == 1 &&
                    terms[0].factors.size() == 1;
  return bare ? terms[0].factors[0].get() : nullptr;
}

uint8_t Mentions(const Dim& dim) { return dim.polynomial() ? dim.polynomial()->mentions : 0; }

uint64_t Hash(const Dim& dim) {
  return Mix(dim.polynomial() ? dim.polynomial()->hash : 0, dim.offset());
}

int Compare(const Dim& a, const Dim& b) {
  if (a.polynomial() != b.polynomial()) {
    const std::span<const Term> left = Terms(a);
    const std::span<const Term> right = Terms(b);
    if (left.empty() != right.empty()) return left.empty() ? 1 : -1;  // Constants go last.
    int order = Order(left.size(), right.size());
    for (size_t i = 0; order == 0 && i < left.size(); ++i) {
      order = CompareFactors(left[i], right[i]);
      if (order == 0) order = Order(left[i].coefficient, right[i].coefficient);
    }
    if (order != 0) return order;
  }
  return Order(a.offset(), b.offset());
}

int64_t CommonFactor(const Dim& dim) {
  int64_t factor = 0;
  for (const Term& term : Terms(dim)) factor = std::gcd(factor, term.coefficient);
  return factor;
}

std::optional<Dim> DivideExactly(const Dim& dividend, const Dim& divisor) {
  const Term& lead = Terms(divisor)[0];
  Dim quotient = 0;
  Dim rest = dividend;
  while (rest.polynomial() && quotient.is_known()) {
    const Term& top = Terms(rest)[0];
    Term step = {.coefficient = top.coefficient / lead.coefficient};
    std::set_difference(top.factors.begin(), top.factors.end(), lead.factors.begin(),
                        lead.factors.end(), std::back_inserter(step.factors), AtomBefore);
    if (top.coefficient % lead.coefficient != 0 ||
        step.factors.size() + lead.factors.size() != top.factors.size()) {
      return std::nullopt;
    }
    const Dim part = Sum(0, {std::move(step)});
    quotient += part;
    rest = rest - part * divisor;
  }
  return rest.constant() == 0 && quotient.is_known() ? std::optional(quotient) : std::nullopt;
}

Dim ReplaceAtoms(const Dim& dim, absl::FunctionRef<std::optional<Dim>(const AtomPtr&)> replace) {
  absl::InlinedVector<std::optional<Dim>, 4> replacements;
  bool changed = false;
  for (const Term& term : Terms(dim)) {
    for (const AtomPtr& factor : term.factors) {
      changed |= replacements.emplace_back(replace(factor)).has_value();
    }
  }
  if (!changed) return dim;
  Dim sum = dim.offset();
  const auto* replacement = replacements.begin();
  for (const Term& term : Terms(dim)) {
    Dim product = term.coefficient;
    for (const AtomPtr& factor : term.factors) {
      product *= *replacement ? **replacement : AsDim(factor);
      ++replacement;
    }
    sum += product;
  }
  return sum.From(dim.source());
}

Dim Substitute(const Dim& dim, absl::FunctionRef<std::optional<Dim>(const Atom&)> replace) {
  return ReplaceAtoms(dim, [&](const AtomPtr& atom) -> std::optional<Dim> {
    if (atom->kind == Atom::kSymbol) return replace(*atom);
    Dims args;
    args.reserve(atom->args.size());
    for (const Dim& arg : atom->args) args.push_back(Substitute(arg, replace));
    if (Same(args, atom->args)) return std::nullopt;
    return Apply(atom->kind, std::move(args));
  });
}

void ForEachSymbol(const Dim& dim, absl::FunctionRef<void(const AtomPtr&)> visit) {
  for (const Term& term : Terms(dim)) {
    for (const AtomPtr& factor : term.factors) {
      if (factor->kind == Atom::kSymbol) visit(factor);
      for (const Dim& arg : factor->args) ForEachSymbol(arg, visit);
    }
  }
}

std::optional<int> OnlySymbol(const Dim& dim) {
  std::optional<int> first;
  bool several = false;
  ForEachSymbol(dim, [&](const AtomPtr& symbol) {
    several |= first && *first != symbol->symbol;
    first = symbol->symbol;
  });
  return several ? std::nullopt : first;
}

bool Same(const Dim& a, const Dim& b) {
  return a.is_known() && b.is_known() && Hash(a) == Hash(b) && Compare(a, b) == 0;
}

bool Same(std::span<const Dim> a, std::span<const Dim> b) {
  return std::equal(a.begin(), a.end(), b.begin(), b.end(),
                    [](const Dim& x, const Dim& y) { return Same(x, y); });
}

Dim operator+(const Dim& a, const Dim& b) { return Combine(a, b, Add); }
Dim operator*(const Dim& a, const Dim& b) { return Combine(a, b, Multiply); }
Dim operator-(const Dim& a) { return a * -1; }
Dim operator-(const Dim& a, const Dim& b) {
  return Combine(a, b, [](const Dim& x, const Dim& y) {
    int64_t offset = 0;
    if (__builtin_sub_overflow(x.offset(), y.offset(), &offset)) return Dim::Undefined();
    if (x.polynomial() == y.polynomial()) return Dim(offset);
    return Dim(offset, x.polynomial()) + Dim(0, y.polynomial()) * -1;
  });
}

}  // namespace frieze

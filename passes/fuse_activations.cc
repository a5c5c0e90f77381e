#include "passes/fuse_activations.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <numbers>
#include <utility>

#include "core/half.h"
#include "core/tensors.h"
#include "ops/select.h"
#include "passes/formula.h"
#include "passes/rewrite.h"
#include "passes/simplify.h"

namespace frieze {
namespace {

// ---- Gated activations.
//
// Each is a polynomial in x and a *gate*, which is a function of another polynomial in x. GELU is
// x/2 + x g/2 with g = erf(x/√2). Multiplying the arithmetic out makes its spelling irrelevant.

// The coefficient for each power of x and power of the gate.
using Expansion = std::map<std::pair<int, int>, double>;

constexpr int kDepth = 6;  // Of the arithmetic on either side of a gate.

Expansion Times(const Expansion& a, const Expansion& b) {
  Expansion product;
  for (const auto& [i, left] : a) {
    for (const auto& [j, right] : b) {
      product[{i.first + j.first, i.second + j.second}] += left * right;
    }
  }
  return product;
}

Expansion Number(double value) { return {{{0, 0}, value}}; }

// Like terms are not collected: where they cancel, the rounding may be the point.
std::optional<Expansion> Plus(Expansion a, Expansion b) {
  a.merge(b);
  return b.empty() ? std::optional(std::move(a)) : std::nullopt;
}

std::optional<Expansion> Expanded(Formula term, Formula x, Formula gate, int depth = kDepth) {
  constexpr size_t kMostTerms = 2;
  if (term == x) return Expansion{{{1, 0}, 1}};
  if (term == gate) return Expansion{{{0, 1}, 1}};
  if (const std::optional<double> number = term.number()) return Number(*number);
  if (depth == 0 || !(term.As<Unary>() || term.As<Binary>())) return std::nullopt;

  double factor = 1;
  const Formula unscaled = term.Unscaled(factor);
  const auto a = Expanded(unscaled ? unscaled : term.input(0), x, gate, depth - 1);
  if (!a || a->size() > kMostTerms) return std::nullopt;
  if (unscaled) return Times(*a, Number(factor));
  const std::optional<double> exponent =
      term.Is(BinaryFn::kPow) ? term.input(1).number() : std::nullopt;
  if (term.Is(UnaryFn::kSquare) || exponent == 2) return Times(*a, *a);
  if (exponent == 3) return Times(*a, Times(*a, *a));

  const auto b = Expanded(term.input(1), x, gate, depth - 1);
  if (!b) return std::nullopt;
  if (term.Is(BinaryFn::kAdd)) return Plus(*a, *b);
  if (term.Is(BinaryFn::kSub)) return Plus(*a, Times(*b, Number(-1)));
  // Unscaled has taken every product with a number that is safe.
  const bool has_number = term.input(0).number() || term.input(1).number();
  return term.Is(BinaryFn::kMul) && !has_number ? std::optional(Times(*a, *b)) : std::nullopt;
}

// Equal but for the rounding of constants to six or seven digits.
bool Matches(const Expansion& a, const Expansion& b) {
  return std::equal(a.begin(), a.end(), b.begin(), b.end(), [](const auto& p, const auto& q) {
    return p.first == q.first && std::abs(p.second - q.second) <= 3e-6 * std::abs(q.second);
  });
}

bool IsArithmetic(Formula term) {
  using enum BinaryFn;
  return term.Is(kAdd) || term.Is(kSub) || term.Is(kMul) || term.Is(kDiv) || term.Is(kPow) ||
         term.Is(UnaryFn::kNeg) || term.Is(UnaryFn::kSquare);
}

// `term`, and the terms that arithmetic makes it from, nearest first.
std::vector<Formula> Ingredients(Formula term) {
  constexpr size_t kMost = 12;
  std::vector<Formula> found = {term};
  for (size_t i = 0; i < found.size() && found.size() < kMost; ++i) {
    if (!IsArithmetic(found[i])) continue;
    for (const Formula part : {found[i].input(0), found[i].input(1)}) {
      if (part && !part.is_constant() && std::count(found.begin(), found.end(), part) == 0) {
        found.push_back(part);
      }
    }
  }
  return found;
}

// The operand of a Max or Min with a number, which is put in `bound`.
Formula Bounded(Formula term, BinaryFn fn, double& bound) {
  if (fn == BinaryFn::kMax && term.Is(UnaryFn::kRelu)) {
    bound = 0;
    return term.input(0);
  }
  for (const auto& [operand, other] : term.EitherWay(fn)) {
    if (const std::optional<double> number = other.number()) {
      bound = *number;
      return operand;
    }
  }
  return {};
}

// height * fn(slope * argument + offset), where kHardSigmoid stands for clamping to [0, 1].
struct Gate {
  UnaryFn fn;
  Formula argument;
  double height = 1;
  double slope = 1;
  double offset = 0;
};

std::optional<Gate> AsGate(Formula term) {
  using enum UnaryFn;
  const auto clamp = [](Formula argument, double low, double high) -> std::optional<Gate> {
    if (!argument || low != 0 || high <= 0) return std::nullopt;
    return Gate{kHardSigmoid, argument, high, 1 / high};
  };
  if (const auto* op = term.As<Unary>()) {
    if (op->fn == kErf || op->fn == kErfc || op->fn == kTanh || op->fn == kSigmoid)
      return Gate{op->fn, term.input(0)};
    if (op->fn == kHardSigmoid) return Gate{op->fn, term.input(0), 1, op->alpha, op->beta};
    if (op->fn == kRelu6) return clamp(term.input(0), 0, 6);
  }
  if (term.As<Clip>()) {
    return clamp(term.input(0), term.input(1).number().value_or(-1),
                 term.input(2).number().value_or(-1));
  }
  double low = 0, high = 0;
  Formula argument = Bounded(Bounded(term, BinaryFn::kMin, high), BinaryFn::kMax, low);
  if (!argument) argument = Bounded(Bounded(term, BinaryFn::kMax, low), BinaryFn::kMin, high);
  return clamp(argument, low, high);
}

// A constant as a float16 model has it.
double Halved(double number) {
  auto wide = static_cast<float>(number);
  uint16_t half = 0;
  NarrowToHalves(DType::kFloat16, &wide, 1, &half);
  WidenHalves(DType::kFloat16, &half, 1, &wide);
  return wide;
}

// The activation that is `outer`, where the gate is `fn` of `inner`.
std::optional<Unary> Identify(const Expansion& outer, UnaryFn fn, const Expansion& inner) {
  using enum UnaryFn;
  constexpr std::pair kOne = {0, 0}, kX = {1, 0}, kCube = {3, 0}, kGate = {0, 1}, kGated = {1, 1};
  constexpr double kRoot = std::numbers::sqrt2, kBend = 0.044715;
  constexpr double kTanhSlope = kRoot * std::numbers::inv_sqrtpi;
  const bool is_gelu = Matches(outer, {{kX, 0.5}, {kGated, 0.5}});
  const bool is_gated = Matches(outer, {{kGated, 1}});
  for (const double slope : {1 / kRoot, Halved(1 / kRoot), 1 / Halved(kRoot)}) {
    if (fn == kErf && is_gelu && Matches(inner, {{kX, slope}})) return Unary{kGelu};
    if (fn == kErfc && Matches(outer, {{kGated, 0.5}}) && Matches(inner, {{kX, -slope}})) {
      return Unary{kGelu};
    }
  }
  const auto is_cubic = [&](double slope, double bend) {
    return Matches(inner, {{kX, slope}, {kCube, slope * bend}});
  };
  if (fn == kTanh && is_gelu &&
      (is_cubic(kTanhSlope, kBend) || is_cubic(Halved(kTanhSlope), Halved(kBend)))) {
    return Unary{kGeluTanh};
  }
  if (fn == kSigmoid && is_gated && Matches(inner, {{kX, 1}})) return Unary{kSilu};
  if (fn == kHardSigmoid && inner.contains(kX) &&
      Matches(inner, {{kOne, 0.5}, {kX, inner.at(kX)}})) {
    if (is_gated) return Unary{kHardSwish, inner.at(kX), 0.5};
    if (Matches(outer, {{kGate, 1}})) return Unary{kHardSigmoid, inner.at(kX), 0.5};
  }
  return std::nullopt;
}

std::optional<Edges> FuseGated(Builder& b, Formula root) {
  for (const Formula term : Ingredients(root)) {
    const std::optional<Gate> gate = AsGate(term);
    if (!gate) continue;
    // Farthest first, so that the activation takes in all that it can.
    std::vector<Formula> candidates = Ingredients(gate->argument);
    std::reverse(candidates.begin(), candidates.end());
    for (const Formula x : candidates) {
      std::optional<Expansion> outer = Expanded(root, x, term);
      std::optional<Expansion> inner = Expanded(gate->argument, x, Formula());
      if (!outer || !inner || x.rank() != root.rank()) continue;
      for (auto& [powers, factor] : *outer) factor *= std::pow(gate->height, powers.second);
      inner = Times(*inner, Number(gate->slope));
      if (gate->offset != 0) inner = Plus(*inner, Number(gate->offset));
      if (!inner) continue;
      if (const auto op = Identify(*outer, gate->fn, *inner)) {
        return Edges{b.Add(*op, {x.edge()})};
      }
    }
  }
  return std::nullopt;
}

// ---- Rectifiers that leak.

// The operand of a Max or Min with 0.
Formula Rectified(Formula term, BinaryFn fn) {
  double bound = 0;
  const Formula operand = Bounded(term, fn, bound);
  return bound == 0 ? operand : Formula();
}

// What multiplies a negative x: a number, and perhaps a constant tensor.
struct Leak {
  double factor = 1;
  Formula slopes = {};
};

// The number by which a formula is a multiple of some function of x, if it is one.
using Multiple = std::optional<double> (*)(Formula term, Formula x);

std::optional<double> OfItself(Formula term, Formula x) {
  return term == x ? std::optional(1.0) : std::nullopt;
}

// Of min(x, 0).
std::optional<double> OfNegativePart(Formula term, Formula x) {
  if (Rectified(term, BinaryFn::kMin) == x) return 1;
  if (double by = 1; Rectified(term, BinaryFn::kMax).Unscaled(by) == x && by < 0) return by;
  if (term.Is(BinaryFn::kSub) && term.input(0) == x && term.input(1).Inside(UnaryFn::kAbs) == x) {
    return 2;
  }
  return std::nullopt;
}

// The rectifier whose negative side is `term` times `leak`.
std::optional<Edges> Leaking(Builder& b, Formula x, Formula term, Multiple multiple, Leak leak) {
  if (!x || x.rank() != b.rank(b.output(0))) return std::nullopt;
  for (int depth = 0; depth < kDepth && term; ++depth) {
    if (const std::optional<double> by = multiple(term, x)) {
      leak.factor *= *by;
      if (!leak.slopes) return Edges{b.Add(Unary{UnaryFn::kLeakyRelu, leak.factor}, {x.edge()})};
      const Edge factor = b.AddConstant(ScalarTensor(static_cast<float>(leak.factor)));
      const Edge slopes = b.Add(Binary{BinaryFn::kMul}, {leak.slopes.edge(), factor});
      return Edges{b.Add(Binary{BinaryFn::kPRelu}, {x.edge(), slopes})};
    }
    Formula rest = term.Unscaled(leak.factor);
    for (const auto& [other, slopes] : term.EitherWay(BinaryFn::kMul)) {
      if (rest || leak.slopes || !slopes.is_constant()) continue;
      rest = other;
      leak.slopes = slopes;
    }
    term = rest;
  }
  return std::nullopt;
}

// x > 0 ? x : slope * x, with the comparison either way round.
std::optional<Edges> FuseChoice(Builder& b, Formula root) {
  const Formula test = root.input(0);
  const bool greater = test.Is(BinaryFn::kGreater) || test.Is(BinaryFn::kGreaterEqual);
  if (!greater && !test.Is(BinaryFn::kLess) && !test.Is(BinaryFn::kLessEqual)) return std::nullopt;
  const int zero = test.input(1).number() == 0 ? 1 : 0;
  const int positive = greater == (zero == 1) ? 1 : 2;
  const Formula x = test.input(1 - zero);
  if (test.input(zero).number() != 0 || root.input(positive) != x) return std::nullopt;
  return Leaking(b, x, root.input(3 - positive), OfItself, {});
}

std::optional<Edges> FuseLeaky(Builder& b, Formula root) {
  if (root.As<Select>()) return FuseChoice(b, root);
  for (const auto& [x, scaled] : root.EitherWay(BinaryFn::kMax)) {
    if (double slope = 1; scaled.Unscaled(slope) == x && slope > 0 && slope < 1) {
      return Edges{b.Add(Unary{UnaryFn::kLeakyRelu, slope}, {x.edge()})};
    }
  }
  const bool subtracts = root.Is(BinaryFn::kSub);
  std::vector<std::array<Formula, 2>> sums = root.EitherWay(BinaryFn::kAdd);
  if (subtracts) sums.push_back({root.input(0), root.input(1)});
  for (const auto& [positive, negative] : sums) {
    const Formula x = Rectified(positive, BinaryFn::kMax);
    const Leak sign = {.factor = subtracts ? -1.0 : 1.0};
    if (std::optional<Edges> fused = Leaking(b, x, negative, OfNegativePart, sign)) return fused;
  }
  return std::nullopt;
}

}  // namespace

void FuseActivations(Graph& graph, Analysis& analysis) {
  const int old_edges = graph.edge_count();
  Simplifier simplify(analysis);
  Rewrite(graph, analysis, [&](Builder& b) -> std::optional<Edges> {
    if (b.output_count() != 1 || !b.node().op.traits().pointwise) return std::nullopt;
    if (Index(b.output(0)) >= old_edges) return simplify(b);  // Folds the new slopes.
    const Formula root(b, b.output(0));
    if (!root.is_float() || !root.rank()) return std::nullopt;
    if (std::optional<Edges> fused = FuseGated(b, root)) return fused;
    return FuseLeaky(b, root);
  });
}

}  // namespace frieze

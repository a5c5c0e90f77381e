#include "passes/fuse_norms.h"

#include <algorithm>

#include "ops/align.h"
#include "ops/expand.h"
#include "ops/layer_norm.h"
#include "ops/reduce.h"
#include "passes/formula.h"
#include "passes/rewrite.h"

namespace frieze {
namespace {

using enum BinaryFn;

// The mean of `of` over `axis` and all after it, which stay at size 1.
struct Mean {
  Formula of = {};
  int axis = 0;

  bool operator==(const Mean&) const = default;
};

Mean AsMean(const Builder& b, Formula term) {
  const auto* op = term.As<Reduce>();
  if (op == nullptr || op->reducer != Reducer::kMean || !op->keep_dims) return {};
  const std::optional<int> rank = term.input(0).rank();
  std::optional<std::vector<int64_t>> axes = b.ints(term.input(1).edge());
  if (!rank || !axes || axes->empty()) return {};
  for (int64_t& axis : *axes) axis = WrapAxis(axis, *rank);
  std::sort(axes->begin(), axes->end());
  const int first = *rank - static_cast<int>(axes->size());
  for (int axis = first; axis < *rank; ++axis) {
    if ((*axes)[axis - first] != axis) return {};
  }
  return {term.input(0), first};
}

// The mean of x, if `term` is `fn` of x and that mean.
Mean AsCentred(const Builder& b, Formula term, BinaryFn fn) {
  const Mean mean = term.Is(fn) ? AsMean(b, term.input(1)) : Mean();
  return mean.of == term.input(0) ? mean : Mean();
}

Formula Base(Formula term, double exponent) {
  return term.Is(kPow) && term.input(1).number() == exponent ? term.input(0) : Formula();
}

Formula UnderSquare(Formula term) {
  if (term.Is(kMul) && term.input(0) == term.input(1)) return term.input(0);
  return term.Is(UnaryFn::kSquare) ? term.input(0) : Base(term, 2);
}

Formula UnderRoot(Formula term) {
  return term.Is(UnaryFn::kSqrt) ? term.input(0) : Base(term, 0.5);
}

Formula UnderInverseRoot(Formula term) {
  if (term.Is(UnaryFn::kReciprocal)) return UnderRoot(term.input(0));
  if (term.Is(kDiv) && term.input(0).number() == 1) return UnderRoot(term.input(1));
  return term.Is(UnaryFn::kRsqrt) ? term.input(0) : Base(term, -0.5);
}

// A norm of mean.of, as told by what is under its root.
struct Norm {
  Mean mean;
  LayerNorm op;
};

// The mean of x, if `term` is the variance of x as mean(y²) - mean(y)², where y is x or is x less
// that mean. It may be kept from falling below 0.
Mean AsDifferenceOfMoments(const Builder& b, Formula term) {
  for (const auto& [difference, least] : term.EitherWay(kMax)) {
    if (least.number() == 0) term = difference;
  }
  if (term.Is(UnaryFn::kRelu)) term = term.input(0);
  if (!term.Is(kSub)) return {};
  const Mean squares = AsMean(b, term.input(0)), mean = AsMean(b, UnderSquare(term.input(1)));
  if (Mean{UnderSquare(squares.of), squares.axis} != mean) return {};
  const Mean inner = AsCentred(b, mean.of, kSub);
  return inner.of && inner.axis == mean.axis ? inner : mean;
}

std::optional<Norm> NormWithRadicand(const Builder& b, Formula radicand) {
  for (const auto& [variance, addend] : radicand.EitherWay(kAdd)) {
    const std::optional<double> epsilon = addend.number();
    if (const Mean mean = AsDifferenceOfMoments(b, variance);
        epsilon && mean.of && mean.of.rank() == radicand.rank()) {
      return Norm{mean, {.axis = mean.axis, .epsilon = *epsilon}};
    }
    const Mean squares = AsMean(b, variance);
    if (!epsilon || !squares.of) continue;
    const Formula deviation = UnderSquare(squares.of);
    const Mean mean =
        deviation ? AsCentred(b, deviation, kSub) : AsCentred(b, squares.of, kSquaredDifference);
    const bool rms = !mean.of || mean.axis != squares.axis;
    const Formula x = rms ? deviation : mean.of;
    if (!x || x.rank() != radicand.rank()) continue;
    return Norm{{x, squares.axis}, {.axis = squares.axis, .epsilon = *epsilon, .rms = rms}};
  }
  return std::nullopt;
}

// Whether `term` is a constant with one element for each of those that are normalised together.
bool IsParameter(const Builder& b, Formula term, Formula x, int64_t axis) {
  const std::optional<Dims> shape = b.shape(x.edge());
  if (!term.is_constant() || !shape) return false;
  Dims own = ToDims(b.graph().weight(term.edge())->shape());
  if (own.size() > shape->size()) return false;
  own.insert(own.begin(), shape->size() - own.size(), Dim(1));
  Dims row = *shape;
  std::fill_n(row.begin(), WrapAxis(axis, row.size()), Dim(1));
  return Same(own, row);
}

// A numerator over the root of a radicand, perhaps times a scale.
struct Quotient {
  Formula numerator;
  Formula radicand;
  Formula scale = {};
};

// The ways in which `root` might be one. The scale may be on either part.
std::vector<Quotient> AsQuotients(Formula root) {
  std::vector<Quotient> quotients;
  const auto add = [&](Formula numerator, Formula radicand) {
    quotients.push_back({numerator, radicand});
    for (const auto& [rest, scale] : numerator.EitherWay(kMul)) {
      quotients.push_back({rest, radicand, scale});
    }
  };
  if (root.Is(kDiv)) add(root.input(0), UnderRoot(root.input(1)));
  for (const auto& [numerator, gain] : root.EitherWay(kMul)) {
    add(numerator, UnderInverseRoot(gain));
    for (const auto& [inverse, scale] : gain.EitherWay(kMul)) {
      quotients.push_back({numerator, UnderInverseRoot(inverse), scale});
    }
  }
  return quotients;
}

// (x - mean) / root, or x / root.
std::optional<Edges> FuseQuotient(Builder& b, Formula root) {
  for (const auto& [numerator, radicand, scale] : AsQuotients(root)) {
    const std::optional<Norm> norm = NormWithRadicand(b, radicand);
    if (!norm || norm->mean.of.rank() != root.rank()) continue;
    const Formula x = norm->mean.of;
    if ((norm->op.rms ? numerator == x : AsCentred(b, numerator, kSub) == norm->mean) &&
        (!scale || IsParameter(b, scale, x, norm->op.axis))) {
      return Edges{b.Add(norm->op, {x.edge(), scale.edge()})};
    }
  }
  return std::nullopt;
}

// The other factor, if `product` has `factor` as one of its two.
Formula Cofactor(Formula product, Formula factor) {
  for (const auto& [one, other] : product.EitherWay(kMul)) {
    if (one == factor) return other;
  }
  return {};
}

// x * gain + (bias - mean * gain), with gain = scale / root, as TensorFlow has it.
std::optional<Edges> FuseDistributed(Builder& b, Formula product, Formula shift) {
  if (!shift.Is(kSub)) return std::nullopt;
  const Formula bias = shift.input(0);
  for (const auto& [x, gain] : product.EitherWay(kMul)) {
    for (const auto& [inverse, scale] : gain.EitherWay(kMul)) {
      const std::optional<Norm> norm = NormWithRadicand(b, UnderInverseRoot(inverse));
      if (norm && !norm->op.rms && norm->mean.of == x && x.rank() == product.rank() &&
          AsMean(b, Cofactor(shift.input(1), gain)) == norm->mean &&
          IsParameter(b, scale, x, norm->op.axis) && IsParameter(b, bias, x, norm->op.axis)) {
        return Edges{b.Add(norm->op, {x.edge(), scale.edge(), bias.edge()})};
      }
    }
  }
  return std::nullopt;
}

// A batch norm in training, of [1, rows, length, 1] with the rows as its channels, a scale of 1 and
// a bias of 0. That is Keras 2's spelling.
std::optional<Edges> FuseBatchNorm(Builder& b, Formula product, Formula aligned_shift) {
  const auto per_row = [](Formula term) {
    // AlignAt has been lowered to a view of the same name, which appends axes of size 1.
    const bool is_aligned = term.node() && term.node()->op.name() == AlignAt{}.name();
    return is_aligned && term.rank() == 3 && term.input(0).rank() == 1 ? term.input(0) : Formula();
  };
  const auto is_all = [&](Formula term, double number) {
    if (term.As<Expand>()) return term.input(0).number() == number;
    const Tensor values = term.is_constant() && term.is_float()
                              ? b.graph().weight(term.edge())->Load().value_or(Tensor())
                              : Tensor();
    const std::span<const float> all = values.values<float>();
    return !all.empty() && std::count(all.begin(), all.end(), number) == std::ssize(all);
  };
  const auto under_mean = [&](Formula term, bool keep_dims) {
    const auto* op = term.As<Reduce>();
    const bool is_mean = op && op->reducer == Reducer::kMean && op->keep_dims == keep_dims &&
                         b.ints(term.input(1).edge()) == Shape{0, 2, 3};
    return is_mean ? term.input(0) : Formula();
  };
  const Formula x = product.input(0), gain = per_row(product.input(1));
  const Formula shift = per_row(aligned_shift), radicand = UnderInverseRoot(gain.input(0));
  const Formula centred = UnderSquare(under_mean(radicand.input(0), false));
  const Formula mean = centred.input(1);
  const std::optional<double> epsilon = radicand.input(1).number();
  if (!product.Is(kMul) || !gain.Is(kMul) || !shift.Is(kSub) || !radicand.Is(kAdd) || !epsilon ||
      !centred.Is(kSub) || centred.input(0) != x || under_mean(mean, true) != x ||
      under_mean(Cofactor(shift.input(1), gain), false) != mean || x.rank() != 4) {
    return std::nullopt;
  }
  const Dims shape = *b.shape(x.edge());
  if (!Same(shape[0], 1) || !Formula(b, b.output(0)).Has(shape) || !is_all(gain.input(1), 1) ||
      !is_all(shift.input(0), 0)) {
    return std::nullopt;
  }
  return Edges{b.Add(LayerNorm{.axis = 2, .epsilon = *epsilon}, {x.edge()})};
}

std::optional<Edges> FuseStatistics(Builder& b) {
  if (!b.node().op.As<Binary>()) return std::nullopt;
  const Formula root(b, b.output(0));
  if (!root.is_float()) return std::nullopt;
  for (const auto& [product, shift] : root.EitherWay(kAdd)) {
    if (std::optional<Edges> fused = FuseDistributed(b, product, shift)) return fused;
    if (std::optional<Edges> fused = FuseBatchNorm(b, product, shift)) return fused;
  }
  return FuseQuotient(b, root);
}

// Puts a Mul or an Add into the LayerNorm before it.
std::optional<Edges> AbsorbParameter(Builder& b, const std::vector<int>& readers) {
  const Formula root(b, b.output(0));
  const bool scales = root.Is(kMul);
  for (const auto& [norm, parameter] : root.EitherWay(scales ? kMul : kAdd)) {
    const auto* op = norm.As<LayerNorm>();
    if (op == nullptr || norm.node()->outputs.size() != 1 || readers[Index(norm.edge())] != 1) {
      continue;
    }
    const Formula x = norm.input(0), scale = norm.input(1), bias = norm.input(2);
    if (!x.is_float() || !root.is_float() || bias || (scales && scale) ||
        !IsParameter(b, parameter, x, op->axis)) {
      continue;
    }
    b.SetOrigin(norm.node()->origin);
    return Edges{b.Add(*op, scales ? Edges{x.edge(), parameter.edge()}
                                   : Edges{x.edge(), scale.edge(), parameter.edge()})};
  }
  return std::nullopt;
}

}  // namespace

void FuseNorms(Graph& graph, Analysis& analysis) {
  Rewrite(graph, analysis, FuseStatistics);
  RewriteCounting(graph, analysis, AbsorbParameter);
}

}  // namespace frieze

#include "passes/fuse_rotary.h"

#include <algorithm>

#include "ops/concat.h"
#include "ops/fused/attention.h"
#include "ops/slice.h"
#include "passes/formula.h"
#include "passes/rewrite.h"
#include "passes/simplify.h"

namespace frieze {
namespace {

bool AreUnitSteps(const Builder& b, Formula steps) {
  const std::optional<Shape> listed = steps ? b.ints(steps.edge()) : Shape();
  return listed && std::count(listed->begin(), listed->end(), 1) == std::ssize(*listed);
}

// The index on the last axis where `part` starts. It has the whole of every other axis of its
// input, and `half` of that one.
std::optional<int64_t> StartOfHalf(const Builder& b, Formula part, int64_t half) {
  if (part.As<Split>() && part.node()->outputs.size() == 2) {
    return part.node()->outputs[0] == part.edge() ? 0 : half;
  }
  const std::optional<Shape> starts = b.ints(part.input(1).edge());
  if (!starts || starts->empty()) return std::nullopt;
  const int rank = *part.rank();
  if (part.As<Slice>() && AreUnitSteps(b, part.input(4))) {
    const std::optional<Shape> axes = part.input(3) ? b.ints(part.input(3).edge()) : Unmoved(rank);
    for (size_t i = 0; axes && i < starts->size(); ++i) {
      if (WrapAxis((*axes)[i], rank) == rank - 1) return (*starts)[i];
    }
  }
  // The last axis is cut, so the last entry speaks of it unless that is an ellipsis.
  const auto* op = part.As<StridedSlice>();
  const size_t last = starts->size() - 1;
  if (op == nullptr || !AreUnitSteps(b, part.input(3)) || last >= 32 ||
      (op->new_axis_mask | op->shrink_axis_mask | op->ellipsis_mask >> last) != 0) {
    return std::nullopt;
  }
  return (op->begin_mask >> last & 1) != 0 ? 0 : starts->back();
}

// x, if `term` is concat(-second half of x, first half of x).
Formula Unrotated(const Builder& b, Formula term) {
  const auto* op = term.As<Concat>();
  if (op == nullptr || term.node()->inputs.size() != (op->axis ? 2 : 3)) return {};
  const Formula second = term.input(0).Inside(UnaryFn::kNeg), first = term.input(1);
  const Formula x = first.input(0);
  if (second.input(0) != x || !x.is_float() || x.rank() < 1) return {};
  Dims shape = *b.shape(x.edge());
  const int64_t length = shape.back().constant().value_or(0), half = length / 2;
  if (half == 0 || length % 2 != 0 || !term.Has(shape)) return {};
  shape.back() = half;
  if (!first.Has(shape) || !second.Has(shape) || StartOfHalf(b, first, half) != 0) return {};
  const std::optional<int64_t> start = StartOfHalf(b, second, half);
  return start == half || start == -half ? x : Formula();
}

std::optional<Edges> Fuse(Builder& b, Formula x, Formula cos, Formula sin) {
  const auto is_as_long = [&](Formula table) {
    return table.rank() >= 1 && table.rank() <= x.rank() &&
           Same(b.shape(table.edge())->back(), b.shape(x.edge())->back());
  };
  if (!is_as_long(cos) || !is_as_long(sin)) return std::nullopt;
  const std::optional<Shape> order = TransposeOrder(b, x.node());
  const bool absorbs = order && order->back() == *x.rank() - 1;
  return Edges{b.Add(Rotary{absorbs ? *order : Unmoved(*x.rank())},
                     {(absorbs ? x.input(0) : x).edge(), cos.edge(), sin.edge()})};
}

}  // namespace

void FuseRotary(Graph& graph, Analysis& analysis) {
  Rewrite(graph, analysis, [](Builder& b) -> std::optional<Edges> {
    if (!b.node().op.As<Binary>()) return std::nullopt;
    for (const auto& [straight, turned] : Formula(b, b.output(0)).EitherWay(BinaryFn::kAdd)) {
      for (const auto& [rotated, sin] : turned.EitherWay(BinaryFn::kMul)) {
        const Formula x = Unrotated(b, rotated);
        for (const auto& [own, cos] : straight.EitherWay(BinaryFn::kMul)) {
          if (own == x) return Fuse(b, x, cos, sin);
        }
      }
    }
    return std::nullopt;
  });
}

}  // namespace frieze

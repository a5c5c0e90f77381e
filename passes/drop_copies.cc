#include "passes/drop_copies.h"

#include <algorithm>
#include <vector>

#include "ops/axis_order.h"
#include "ops/cast.h"
#include "ops/positions.h"
#include "ops/reshape.h"
#include "ops/slice.h"
#include "ops/transpose.h"
#include "passes/formula.h"
#include "passes/rewrite.h"
#include "passes/simplify.h"

namespace frieze {
namespace {

using Order = std::vector<int64_t>;

bool TakesEverything(const Builder& b) {
  const bool is_strided = b.node().op.As<StridedSlice>() != nullptr;
  if (!is_strided && !b.node().op.As<Slice>()) return false;
  const Edge listed = b.input(is_strided ? 3 : 4);
  const std::optional<Order> steps = listed == Edge::kNone ? Order() : b.ints(listed);
  const std::optional<Dims> before = b.shape(b.input(0)), after = b.shape(b.output(0));
  return steps && before && after && Same(*before, *after) &&
         std::all_of(steps->begin(), steps->end(), [](int64_t step) { return step > 0; });
}

std::optional<Edges> CastOneHot(Builder& b, const std::vector<int>& readers) {
  const Formula hot(b, b.input(0));
  if (!b.node().op.As<Cast>() || !hot.As<OneHot>() || readers[Index(hot.edge())] != 1) {
    return std::nullopt;
  }
  const OneHot op = *hot.As<OneHot>();
  Edges inputs = hot.node()->inputs;
  for (const int value : {2, 3}) inputs[value] = b.Add(b.node().op, {inputs[value]});
  return Edges{b.Add(op, inputs)};
}

std::optional<Edges> TransposeAsView(Builder& b) {
  const std::optional<Order> order = TransposeOrder(b, &b.node());
  const std::optional<Dims> shape = b.shape(b.input(0));
  if (!order || !shape) return std::nullopt;
  Order kept, from, to;
  for (int64_t axis = 0; axis < std::ssize(*order); ++axis) {
    const bool is_unit = (*shape)[(*order)[axis]].constant() == 1;
    (is_unit ? from : kept).push_back((*order)[axis]);
    if (is_unit) to.push_back(axis);
  }
  if (!std::is_sorted(kept.begin(), kept.end())) return std::nullopt;
  if (from.empty()) return Edges{b.input(0)};
  const Edge squeezed = b.Add(Squeeze(), {b.input(0), b.AddInts(from)});
  return Edges{b.Add(Unsqueeze(), {squeezed, b.AddInts(to)})};
}

// For each axis of `coarse`, the consecutive axes of `fine` that make it up.
std::optional<std::vector<Order>> Factors(const Dims& coarse, const Dims& fine) {
  std::vector<Order> factors;
  int64_t next = 0;
  for (const Dim& size : coarse) {
    Order& axes = factors.emplace_back();
    for (Dim product = 1; axes.empty() || !Same(product, size); product = product * fine[next++]) {
      if (next == std::ssize(fine)) return std::nullopt;
      axes.push_back(next);
    }
  }
  return next == std::ssize(fine) ? std::optional(factors) : std::nullopt;
}

// The axes that make up each of those in `order`.
Order Spread(const std::vector<Order>& factors, Ints order) {
  Order spread;
  for (const int64_t axis : order) {
    spread.insert(spread.end(), factors[axis].begin(), factors[axis].end());
  }
  return spread;
}

// What a Reshape that copies zeros must list, if each size is a number or stays where it is.
std::optional<Order> ListSizes(const Dims& before, const Dims& after) {
  Order sizes;
  for (size_t axis = 0; axis < after.size(); ++axis) {
    const bool stays = axis < before.size() && Same(before[axis], after[axis]);
    if (!stays && after[axis].constant().value_or(0) <= 0) return std::nullopt;
    sizes.push_back(stays ? 0 : *after[axis].constant());
  }
  return sizes;
}

// A Reshape that only splits axes can go before the first Transpose, and one that only merges them
// after the second. A shuffle of channels between two channels-last ops has one of each.
std::optional<Edges> MergeAcrossReshape(Builder& b, const std::vector<int>& readers) {
  const Formula reshaped(b, b.input(0)), moved = reshaped.input(0), x = moved.input(0);
  const std::optional<Order> first = TransposeOrder(b, moved.node());
  const std::optional<Order> second = TransposeOrder(b, &b.node());
  if (!first || !second || !reshaped.As<Reshape>() || readers[Index(reshaped.edge())] != 1 ||
      readers[Index(moved.edge())] != 1) {
    return std::nullopt;
  }
  const std::optional<Dims> start = b.shape(x.edge()), after = b.shape(reshaped.edge());
  if (!start || !after) return std::nullopt;
  const Dims before = Permuted(*start, *first);
  const Reshape reshape = {.zero_copies = true};

  if (const std::optional<std::vector<Order>> factors = Factors(before, *after)) {
    const Order places = Spread(*factors, InverseOrder(*first));
    const std::optional<Order> sizes = ListSizes(*start, Permuted(*after, places));
    if (!sizes) return std::nullopt;
    const Edge split = b.Add(reshape, {x.edge(), b.AddInts(*sizes)});
    return Edges{Transposed(b, split, Permuted(InverseOrder(places), *second))};
  }
  if (const std::optional<std::vector<Order>> factors = Factors(*after, before)) {
    const Order order = Permuted(*first, Spread(*factors, *second));
    const std::optional<Order> sizes =
        ListSizes(Permuted(*start, order), Permuted(*after, *second));
    if (!sizes) return std::nullopt;
    return Edges{b.Add(reshape, {Transposed(b, x.edge(), order), b.AddInts(*sizes)})};
  }
  return std::nullopt;
}

}  // namespace

void DropNeedlessCopies(Graph& graph, Analysis& analysis) {
  RewriteCounting(graph, analysis, [&](Builder& b, const std::vector<int>& readers) {
    // A size that was inferred backwards may owe its value to the very node that would go.
    const bool goes = !analysis.facts().inferred_backwards && TakesEverything(b);
    return goes ? Edges{b.input(0)} : CastOneHot(b, readers);
  });
}

void DropNeedlessTransposes(Graph& graph, Analysis& analysis) {
  if (analysis.facts().inferred_backwards) return;
  RewriteCounting(graph, analysis, MergeAcrossReshape);
  Rewrite(graph, analysis, TransposeAsView);
}

}  // namespace frieze

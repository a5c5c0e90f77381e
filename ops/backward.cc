#include "ops/backward.h"

#include <numeric>

#include "ops/generate.h"
#include "ops/reduce.h"
#include "ops/reshape.h"
#include "ops/segment.h"
#include "ops/shape_of.h"

namespace frieze {

void Backward::Give(int i, Edge gradient) {
  if (!wants(i)) return;
  const std::optional<Dims> own = shape(gradient), wanted = shape(input(i));
  if (gradient != Edge::kNone && !(own && wanted && Same(*own, *wanted))) {
    gradient = Add(Reshape(), {gradient, Sizes(input(i))});
  }
  dx_[i] = gradient;
}

void Backward::GiveBroadcast(int i, Wire gradient) {
  if (!wants(i)) return;
  const std::optional<Dims> whole = shape(gradient);
  if (!whole) return;  // The pass reports that there is no gradient.
  const Dims own = *shape(input(i));
  const int64_t skipped = std::ssize(*whole) - std::ssize(own);
  std::vector<int64_t> axes;
  bool is_settled = true;
  for (int64_t axis = 0; axis < std::ssize(*whole); ++axis) {
    if (axis >= skipped && Same(own[axis - skipped], (*whole)[axis])) continue;
    axes.push_back(axis);
    is_settled &= axis < skipped || own[axis - skipped].constant() == 1;
  }
  if (is_settled) return Give(i, axes.empty() ? gradient : Sum(gradient, axes));

  // Each axis is listed if the input has size 1 there. If not, a spare axis is listed in its place.
  axes.resize(std::max<int64_t>(skipped, 0));
  const Wire rest = {this, AddInts(AxesFrom(skipped, gradient))};
  const Edge spare =
      Add(Unsqueeze(), {axes.empty() ? gradient : Sum(gradient, axes), AddInts({-1})});
  Give(i, Add(Reduce{.reducer = Reducer::kSum, .keep_dims = true},
              {spare, Where(Equal(Sizes(input(i)), 1), rest, -1)}));
}

void Backward::GiveMoved(Edges inputs) {
  if (!wants(0)) return;
  const Wire count = Make(SizeOf(), {x()});
  inputs[0] = Add(Reshape(), {Add(Range(), {AddInt(1), count + 1, AddInt(1)}), Sizes(x())});
  const Wire numbers = Make(node().op, std::move(inputs));
  Give(0, Collect(dy(), numbers - 1, x()));
}

Wire Backward::Sizes(Edge x) { return Make(ShapeOf(), {x}); }

Wire Backward::Zeros(Edge like) { return Make(FillLike(), {like}); }

Wire Backward::Sum(Edge x, const std::vector<int64_t>& axes) {
  return Make(Reduce{.reducer = Reducer::kSum, .keep_dims = true}, {x, AddInts(axes)});
}

Wire Backward::Mean(Edge x, const std::vector<int64_t>& axes) {
  return Make(Reduce{.reducer = Reducer::kMean, .keep_dims = true}, {x, AddInts(axes)});
}

Wire Backward::Collect(Edge values, Edge places, Edge like) {
  return Make(Segment{.ids = Segment::Ids::kNegativeDropped},
              {values, places, Add(SizeOf(), {like})});
}

std::vector<int64_t> Backward::AxesFrom(int64_t axis, Edge x) const {
  const int first = WrapAxis(axis, *rank(x));
  std::vector<int64_t> axes(*rank(x) - first);
  std::iota(axes.begin(), axes.end(), first);
  return axes;
}

}  // namespace frieze

#include "ops/expand.h"

#include <algorithm>

#include "inference/binder.h"
#include "inference/solver.h"
#include "ops/backward.h"
#include "ops/copying.h"

namespace frieze {
namespace {

// The elements of an input that lists sizes or counts.
std::optional<Dims> ListedSizes(Solver& s, const Fact& list) {
  s.Require(list.dtype(), IsInteger, "integer sizes");
  s.Given(list.shape(), [&](const Dims& shape) {
    s.Require(shape.size() <= 1, "needs a vector of sizes, but gets shape ", shape);
  });
  std::optional<Dims> sizes = list.elements();
  for (const Dim& size : sizes.value_or(Dims())) {
    s.Require(size >= 0, "needs sizes of 0 or more, but gets ", *sizes);
  }
  return sizes;
}

}  // namespace

void Expand::Rules(Solver& s) const {
  const Fact x = s.input(0), target = s.input(1), y = s.output(0);
  s.Equal(y.dtype(), x.dtype());
  const std::optional<Dims> listed = ListedSizes(s, target);
  if (two_way) {
    s.Given(x.shape(), listed,
            [&](const Dims& from, const Dims& to) { s.Equal(y.shape(), s.Broadcast(from, to)); });
  } else {
    s.Equal(y.rank(), target.size());
    s.Given(listed, [&](const Dims& to) { s.Equal(y.shape(), to); });
    s.Given(x.shape(), y.shape(), [&](const Dims& from, const Dims& to) {
      if (!s.Require(from.size() <= to.size(), "cannot broadcast ", from, " to ", to)) return;
      for (auto a = from.rbegin(), b = to.rbegin(); a != from.rend(); ++a, ++b) {
        s.Require(*a == 1 || *a == *b, "cannot broadcast ", from, " to ", to);
      }
    });
  }
  s.Moves({0});
  s.KeepsValues();
}

KernelOr Expand::Bind(Binder& b) const {
  return CopyingKernel([dtype = b.input_dtype(0)](Setup& setup) {
    const Shape& from = setup.input_shape(0);
    const Shape& to = setup.output_shape(0);
    std::vector<int64_t> strides = Strides(from);
    for (size_t axis = 0; axis < from.size(); ++axis) {
      if (from[axis] == 1) strides[axis] = 0;
    }
    strides.insert(strides.begin(), to.size() - from.size(), 0);
    return kernels::StridedCopy(dtype, to, {strides});
  });
}

void Tile::Rules(Solver& s) const {
  const Fact x = s.input(0), repeats = s.input(1), y = s.output(0);
  s.Equal(y.dtype(), x.dtype());
  s.Equal(x.rank(), repeats.size());
  s.Equal(y.rank(), x.rank());
  s.Given(x.shape(), ListedSizes(s, repeats), [&](Dims shape, const Dims& counts) {
    for (size_t axis = 0; axis < shape.size(); ++axis) shape[axis] *= counts[axis];
    s.Equal(y.shape(), shape);
  });
  s.Moves({0});
  s.KeepsValues();
}

KernelOr Tile::Bind(Binder& b) const {
  return CopyingKernel([dtype = b.input_dtype(0)](Setup& setup) {
    const Shape& from = setup.input_shape(0);
    const std::vector<int64_t> strides = Strides(from);
    Shape shape;
    kernels::View view;
    for (size_t axis = 0; axis < from.size(); ++axis) {
      shape.insert(shape.end(), {setup.output_shape(0)[axis] / from[axis], from[axis]});
      view.strides.insert(view.strides.end(), {0, strides[axis]});
    }
    return kernels::StridedCopy(dtype, shape, view);
  });
}

void BroadcastShapes::Rules(Solver& s) const {
  const Fact a = s.input(0), b = s.input(1), y = s.output(0);
  s.Equal(a.dtype(), b.dtype());
  s.Equal(y.dtype(), a.dtype());
  s.Equal(y.shape(), Dims{Max(a.size(), b.size())});
  s.Given(ListedSizes(s, a), ListedSizes(s, b), [&](const Dims& first, const Dims& second) {
    s.SetElements(y, s.Broadcast(first, second));
  });
}

KernelOr BroadcastShapes::Bind(Binder& b) const {
  return Kernel{.prepare = [dtype = b.output_dtype(0)](Setup& setup) -> RunnerOr {
    Shape sizes(setup.output_shape(0)[0], 1);
    for (const int i : {0, 1}) {
      const Shape listed = setup.ReadInts(i);
      std::transform(listed.rbegin(), listed.rend(), sizes.rbegin(), sizes.rbegin(),
                     [](int64_t size, int64_t other) { return size == 1 ? other : size; });
    }
    return Giving(IntegerTensor(dtype, sizes, setup.output_shape(0)));
  }};
}

void Expand::Gradient(Backward& g) const { g.GiveBroadcast(0, g.dy()); }

void Tile::Gradient(Backward& g) const { g.GiveMoved(); }

}  // namespace frieze

#include "ops/pool.h"

#include <algorithm>
#include <limits>
#include <numeric>

#include "inference/binder.h"
#include "inference/builder.h"
#include "inference/solver.h"
#include "kernels/locate_maxima.h"
#include "ops/backward.h"
#include "ops/reduce.h"
#include "ops/separable_kernel.h"
#include "ops/spread.h"
#include "ops/transpose.h"

namespace frieze {
namespace {

using kernels::AxisTaps;

// The same pooling, with what inputs 1 and 2 hold as its attributes.
Pool WithWindow(Pool op, Ints sizes, Ints strides) {
  const auto spatial = [&](Ints all) {
    const Ints part = all.subspan(FirstSpatialAxis(op.layout), all.size() - 2);
    return std::vector<int64_t>(part.begin(), part.end());
  };
  op.sizes = spatial(sizes);
  op.window.strides = spatial(strides);
  return op;
}

// Relates the rank, the batch and the channels of two pictures.
void SamePictures(Solver& s, Fact x, Fact y, Layout layout) {
  s.Equal(y.rank(), x.rank());
  s.Given(x.rank(), [&](int rank) {
    if (!s.Require(rank >= 2, "needs a batch and channels, but gets rank ", rank)) return;
    s.Equal(y.dim(0), x.dim(0), "one batch size");
    const int channels = ChannelAxis(layout, rank);
    s.Equal(y.dim(channels), x.dim(channels), "one number of channels");
  });
}

void SlideWindow(Solver& s, const Pool& op, Fact x, Fact y) {
  const int axes = static_cast<int>(op.sizes.size());
  if (!s.Equal(x.rank(), axes + 2) || !op.window.Check(s, axes)) return;
  for (int i = 0; i < axes; ++i) {
    const int axis = FirstSpatialAxis(op.layout) + i;
    s.Equal(y.dim(axis), op.window.Positions(s, i, x.dim(axis), op.sizes[i]),
            "an output for each position of the window");
  }
}

void PooledShape(Solver& s, const Pool& op) {
  const Fact x = s.input(0), y = s.output(0);
  if (!s.has_input(1)) SlideWindow(s, op, x, y);
  SamePictures(s, x, y, op.layout);
  if (!s.has_input(1)) return;
  s.Given(x.rank(), s.input(1).ints(), s.input(2).ints(), [&](int rank, Ints sizes, Ints strides) {
    const auto is_spatial = [&](Ints all) {
      return all.size() == rank && all[0] == 1 && all[ChannelAxis(op.layout, rank)] == 1;
    };
    if (s.Require(is_spatial(sizes) && is_spatial(strides), "needs ", rank,
                  " sizes and strides, which are 1 for the batch and the channels, but gets ",
                  sizes, " and ", strides)) {
      SlideWindow(s, WithWindow(op, sizes, strides), x, y);
    }
  });
}

AxisTaps WindowTaps(const Pool& op, int axis, int64_t in_size, int64_t out_size) {
  const int64_t size = op.sizes[axis], step = op.window.dilation(axis);
  const Window::Pads pads = op.window.PadsFor(axis, in_size, size);
  AxisTaps table = {.in_size = in_size, .step = step, .weight_step = 0};
  if (size == 1 && op.window.stride(axis) == 1 && in_size == out_size) return table;

  for (int64_t i = 0; i < out_size; ++i) {
    const int64_t start = i * op.window.stride(axis) - pads.before;
    const auto taps_before = [&](int64_t end) {
      return std::min(DivideUp(std::max<int64_t>(end - start, 0), step), size);
    };
    const int64_t count = taps_before(in_size) - taps_before(0);
    table.outputs.push_back({start + taps_before(0) * step, count, i});
    int64_t divisor = 1;
    if (op.pooling == Pooling::kMean) divisor = count;
    if (op.pooling == Pooling::kMeanWithPadding) divisor = taps_before(in_size + pads.after);
    table.weights.push_back(count == 0 ? 0 : 1 / static_cast<double>(divisor));
  }
  return table;
}

std::vector<AxisTaps> PoolTaps(Pool op, Setup& setup) {
  if (setup.has_input(1)) op = WithWindow(op, setup.ReadInts(1), setup.ReadInts(2));
  const Shape &in = setup.input_shape(0), &out = setup.output_shape(0);
  std::vector<AxisTaps> axes;
  for (const int64_t size : in) axes.push_back({.in_size = size});
  for (int i = 0; i < op.sizes.size(); ++i) {
    const int axis = FirstSpatialAxis(op.layout) + i;
    axes[axis] = WindowTaps(op, i, in[axis], out[axis]);
  }
  return axes;
}

// What a step along each axis adds to an index.
std::vector<int64_t> Numbering(const MaxPoolIndices& op, Ints shape) {
  std::vector<int64_t> steps = Strides(shape);
  if (!op.counts_batch) steps[0] = 0;
  if (op.column_major && shape.size() > 2) {
    const int first = FirstSpatialAxis(op.pool.layout);
    const int end = first + static_cast<int>(shape.size()) - 2;
    steps[first] = steps[end - 1];
    for (int axis = first + 1; axis < end; ++axis) steps[axis] = steps[axis - 1] * shape[axis - 1];
  }
  return steps;
}

template <class T>
absl::Status Unpool(const Call& call) {
  const T* x = call.in<T>(0);
  const auto* indices = call.in<int64_t>(1);
  T* y = call.out<T>(0);
  const int64_t size = call.output(0).size();
  std::fill_n(y, size, T());
  for (int64_t i = 0; i < call.input(0).size(); ++i) {
    if (indices[i] < 0 || indices[i] >= size) {
      return InvalidInput("has the index ", indices[i], ", but its output has ",
                          Count(size, "element"));
    }
    y[indices[i]] = x[i];
  }
  return absl::OkStatus();
}

}  // namespace

std::string_view Pool::name() const {
  if (pooling == Pooling::kMax) return "MaxPool";
  return pooling == Pooling::kSum ? "SumPool" : "AveragePool";
}

void Pool::Rules(Solver& s) const {
  s.Equal(s.output(0).dtype(), s.input(0).dtype());
  if (pooling != Pooling::kMax) s.Require(s.input(0).dtype(), IsFloat, "floats");
  PooledShape(s, *this);
}

KernelOr Pool::Bind(Binder& b) const {
  const bool is_max = pooling == Pooling::kMax;
  return SeparableKernel(is_max ? kernels::Blend::kMax : kernels::Blend::kSum, b.input_dtype(0),
                         is_max ? -std::numeric_limits<double>::infinity() : 0,
                         [op = *this](Setup& setup) { return PoolTaps(op, setup); });
}

std::optional<Edges> Pool::Reorder(Builder& b, Ints order) const {
  const std::vector<int64_t> wanted = ChannelsLastOrder(static_cast<int>(order.size()));
  if (layout == Layout::kChannelsLast || !std::equal(order.begin(), order.end(), wanted.begin())) {
    return std::nullopt;
  }
  Pool op = *this;
  if (b.input(1) != Edge::kNone) {
    const auto fed_sizes = b.ints(b.input(1)), fed_strides = b.ints(b.input(2));
    if (!fed_sizes || !fed_strides) return std::nullopt;
    op = WithWindow(op, *fed_sizes, *fed_strides);
  }
  op.layout = Layout::kChannelsLast;
  return Edges{Untransposed(b, b.Add(op, {Transposed(b, b.input(0), order)}), order)};
}

void MaxPoolIndices::Rules(Solver& s) const {
  s.Equal(s.output(0).dtype(), DType::kInt64);
  PooledShape(s, pool);
}

KernelOr MaxPoolIndices::Bind(Binder& b) const {
  FRIEZE_ASSIGN(const kernels::MaximaLocator locate, kernels::MaximaLocatorFor(b.input_dtype(0)));
  return Kernel{.prepare = [op = *this, locate](Setup& setup) -> RunnerOr {
    return [locate, axes = PoolTaps(op.pool, setup),
            numbering = Numbering(op, setup.input_shape(0))](const Call& call) {
      const std::span<int64_t> out(call.out<int64_t>(0), call.output(0).size());
      locate(axes, numbering, call.in<void>(0), out, call.workers());
      return absl::OkStatus();
    };
  }};
}

void MaxUnpool::Rules(Solver& s) const {
  const Fact x = s.input(0), indices = s.input(1), y = s.output(0);
  const int axes = static_cast<int>(sizes.size());
  s.Equal(y.dtype(), x.dtype());
  s.Equal(indices.dtype(), DType::kInt64);
  s.Equal(indices.shape(), x.shape());
  s.Equal(x.rank(), axes + 2);
  s.Equal(y.rank(), x.rank());
  if (s.has_input(2)) {
    s.Given(s.input(2).elements(), [&](const Dims& shape) { s.Equal(y.shape(), shape); });
    return;
  }
  SamePictures(s, x, y, Layout::kChannelsFirst);
  if (!window.Check(s, axes)) return;
  for (int i = 0; i < axes; ++i) {
    s.Require(sizes[i] >= 1, "needs a window with sizes above 0, but gets ", sizes);
    const Dim covered = (x.dim(i + 2) - 1) * window.stride(i) + sizes[i];
    s.Equal(y.dim(i + 2), covered - window.pad_before(i) - window.pad_after(i),
            "an output that its windows cover");
  }
}

KernelOr MaxUnpool::Bind(Binder& b) const {
  return DispatchByWidth(b.input_dtype(0), []<class T>() { return Kernel::Running(Unpool<T>); });
}

void GlobalPool::Rules(Solver& s) const {
  const Fact x = s.input(0), y = s.output(0);
  s.Equal(y.dtype(), x.dtype());
  SamePictures(s, x, y, layout);
  s.Given(x.rank(), [&](int rank) {
    for (int i = 0; i + 2 < rank; ++i) {
      s.Equal(y.dim(FirstSpatialAxis(layout) + i), 1, "a pooled size of 1");
    }
  });
}

EdgesOr GlobalPool::Lower(Builder& b) const {
  const std::optional<int> rank = b.rank(b.input(0));
  if (!rank) return NotSupported("needs an input whose rank is known");
  std::vector<int64_t> axes(*rank - 2);
  std::iota(axes.begin(), axes.end(), FirstSpatialAxis(layout));
  Reducer reducer = Reducer::kMean;
  if (pooling == Pooling::kMax) reducer = Reducer::kMax;
  if (pooling == Pooling::kSum) reducer = Reducer::kSum;
  return Edges{b.Add(Reduce{.reducer = reducer, .keep_dims = true}, {b.input(0), b.AddInts(axes)})};
}

void Pool::Gradient(Backward& g) const {
  if (pooling == Pooling::kMax) {
    return g.Give(0, g.Collect(g.dy(), g.Add(MaxPoolIndices{*this}, g.inputs()), g.x()));
  }
  Spread{*this, [op = *this](Setup& setup) { return PoolTaps(op, setup); }}.GiveAsGradient(g);
}

}  // namespace frieze

#include "ops/conv_transpose.h"

#include <algorithm>

#include "inference/binder.h"
#include "inference/solver.h"
#include "ops/backward.h"
#include "ops/concat.h"
#include "ops/conv_gradients.h"
#include "ops/convolution.h"
#include "ops/pad.h"
#include "ops/products.h"
#include "ops/shape_of.h"

namespace frieze {
namespace {

// The size of the output along a spatial axis, before any padding is cut from it.
Dim UncutSize(const ConvTranspose& op, int axis, const Dim& size, const Dim& taps) {
  return (size - 1) * op.window.stride(axis) + (taps - 1) * op.window.dilation(axis) + 1 +
         (op.output_padding.empty() ? 0 : op.output_padding[axis]);
}

int64_t PadBefore(const ConvTranspose& op, bool has_sizes, int index,
                  const kernels::ConvAxis& axis) {
  const Window& window = op.window;
  if (has_sizes && op.sizes_invert_conv)
    return window.PadsFor(index, axis.output, axis.taps).before;
  if (!has_sizes && window.padding == Padding::kExplicit) return window.pad_before(index);
  // Stated sizes that are too large add positions at the end alone, and SAME adds them all round.
  Dim total = UncutSize(op, index, axis.input, axis.taps) - axis.output;
  if (has_sizes) total = Max(total, 0);
  return (window.padding == Padding::kSameUpper ? total / 2 : total - total / 2).offset();
}

bool CheckOutputPadding(Solver& s, const ConvTranspose& op, int axes) {
  const std::vector<int64_t>& extra = op.output_padding;
  bool fits = extra.empty() || extra.size() == axes;
  for (int i = 0; fits && i < extra.size(); ++i) {
    fits = extra[i] >= 0 && extra[i] < std::max(op.window.stride(i), op.window.dilation(i));
  }
  return s.Require(fits, "needs an output padding for each of ", axes,
                   " spatial axes, from 0 to below the stride or dilation, but gets ", extra);
}

// The output as its sizes input states it. What that leaves out is empty.
struct Stated {
  Dims spatial = {};
  std::optional<Dim> channels = {};
};

Stated StatedSizes(Solver& s, const ConvTranspose& op, int axes) {
  const Fact sizes = s.input(ConvTranspose::kSizesInput);
  s.Require(sizes.dtype(), IsInteger, "integer output sizes");
  s.Equal(sizes.rank(), 1);
  Stated stated = {Dims(axes, Dim::Unknown()), Dim::Unknown()};
  s.Given(sizes.elements(), [&](const Dims& listed) {
    if (listed.size() == axes) {
      stated = {.spatial = listed};
    } else if (s.Require(listed.size() == axes + 2, "needs ", axes, " or ", axes + 2,
                         " output sizes, but gets ", listed)) {
      std::copy_n(listed.begin() + FirstSpatialAxis(op.sizes_layout), axes, stated.spatial.begin());
      stated.channels.reset();
      if (!op.sizes_invert_conv) return;
      s.Equal(listed[0], s.input(0).dim(0), "output sizes with the batch of its input");
      stated.channels = listed[ChannelAxis(op.sizes_layout, axes + 2)];
    }
  });
  return stated;
}

Dim SpatialSize(Solver& s, const ConvTranspose& op, int axis, const Dim& size, const Dim& taps,
                const Dim* stated) {
  const Window& window = op.window;
  if (stated != nullptr && op.sizes_invert_conv) {
    s.Equal(window.Positions(s, axis, *stated, taps), size, "an output size (", *stated,
            ") that the convolution takes to the size of its input on spatial axis ", axis);
    return *stated;
  }
  const Dim uncut = UncutSize(op, axis, size, taps);
  s.Require(taps >= 1 && uncut <= INT64_MAX / 4 && taps * window.dilation(axis) <= INT64_MAX / 4,
            "cannot spread ", size, " positions with a window of size ", taps);
  if (stated != nullptr) {
    s.Require(*stated < uncut + window.stride(axis), "is asked for the size ", *stated,
              " on spatial axis ", axis, ", but its input reaches only ", uncut);
    return *stated;
  }
  if (window.padding != Padding::kExplicit) return size * window.stride(axis);
  return uncut - window.pad_before(axis) - window.pad_after(axis);
}

}  // namespace

void ConvTranspose::Rules(Solver& s) const {
  const Fact x = s.input(0), y = s.output(0);
  const std::optional<FilterSizes> w = FilterRules(s, window, filter);
  const int axes = w ? static_cast<int>(w->taps.size()) : 0;
  Dim channels = Dim::Unknown();
  if (w && CheckOutputPadding(s, *this, axes)) {
    s.Equal(x.dim(ChannelAxis(layout, axes + 2)), w->outputs, "as many channels as its filter has");
    const Stated stated = s.has_input(kSizesInput) ? StatedSizes(s, *this, axes) : Stated();
    channels = w->inputs_per_group * w->groups.value_or(1);
    if (stated.channels) {
      FilterTakes(s, *w, *stated.channels);
      if (!w->groups) channels = *stated.channels;
    }
    Dims spatial;
    for (int i = 0; i < axes; ++i) {
      spatial.push_back(SpatialSize(s, *this, i, x.dim(FirstSpatialAxis(layout) + i), w->taps[i],
                                    stated.spatial.empty() ? nullptr : &stated.spatial[i]));
    }
    s.Equal(y.shape(), ImageShape(layout, x.dim(0), channels, spatial));
  }
  ProductRules(s, channels);
}

KernelOr ConvTranspose::Bind(Binder& b) const {
  const auto pad_before = [op = *this, has_sizes = b.has_input(kSizesInput)](
                              int index, const kernels::ConvAxis& axis) {
    return PadBefore(op, has_sizes, index, axis);
  };
  return BindConvolution({window, layout, filter, activation, true, pad_before}, b);
}

std::optional<Edges> ConvTranspose::Reorder(Builder& b, Ints order) const {
  ConvTranspose op = *this;
  op.layout = Layout::kChannelsLast;
  return ReorderConvolution(op, layout, b, order);
}

// The gradient of the output, with what was cut from it put back as zeros, and what was added cut.
static Edge UncutGradient(const ConvTranspose& op, Backward& g) {
  const bool has_sizes = g.input(ConvTranspose::kSizesInput) != Edge::kNone;
  const auto size = [&](Edge x, int64_t axis) {
    return g.Make(ShapeOf{.start = axis, .end = axis + 1}, {x});
  };
  Edges before, after;
  std::vector<int64_t> axes;
  for (int i = 0; i + 2 < *g.rank(g.x()); ++i) {
    const int64_t axis = axes.emplace_back(FirstSpatialAxis(op.layout) + i);
    const Wire taps = size(g.x(1), i + (op.filter.order == ConvFilter::kTapsLast ? 2 : 0));
    const Wire excess = (size(g.x(), axis) - 1) * op.window.stride(i) +
                        (taps - 1) * op.window.dilation(i) + 1 - size(g.y(), axis);
    // As in PadBefore.
    Wire total = excess + (op.output_padding.empty() ? 0 : op.output_padding[i]);
    if (has_sizes) total = Max(total, 0);
    const Wire half = Apply(BinaryFn::kFloorDiv, total, 2);
    Wire cut = op.window.padding == Padding::kSameUpper ? half : total - half;
    if (!has_sizes && op.window.padding == Padding::kExplicit) {
      cut = {&g, g.AddInts({op.window.pad_before(i)})};
    }
    before.push_back(cut);
    after.push_back(excess - cut);
  }
  before.insert(before.end(), after.begin(), after.end());
  return g.Add(Pad(), {g.dy(), g.Add(Concat{0}, before), Edge::kNone, g.AddInts(axes)});
}

void ConvTranspose::Gradient(Backward& g) const {
  const Window unpadded = {.strides = window.strides, .dilations = window.dilations};
  const Conv conv = {
      .window = sizes_invert_conv ? window : unpadded, .layout = layout, .filter = filter};
  const Edge dy = sizes_invert_conv ? g.dy() : UncutGradient(*this, g);
  if (g.wants(0)) g.Give(0, g.Add(conv, {dy, g.x(1)}));
  if (g.wants(1)) g.Give(1, FilterGradient(g, conv, dy, g.x(1), g.x(0)));
  GiveBiasGradient(g, layout);
}

}  // namespace frieze

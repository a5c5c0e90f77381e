#include "ops/conv_gradients.h"

#include <numeric>

#include "inference/binder.h"
#include "inference/solver.h"
#include "kernels/filter_gradient.h"
#include "ops/conv_transpose.h"
#include "ops/convolution.h"
#include "ops/reverse.h"
#include "ops/transpose.h"

namespace frieze {
namespace {

// The inputs are those of a channels-last Conv, and the gradient of its output.
struct ConvFilterGradient {
  Conv conv;

  std::string_view name() const { return "ConvFilterGradient"; }

  void Rules(Solver& s) const {
    const Fact x = s.input(0), w = s.input(1), dy = s.input(2), dw = s.output(0);
    s.Equal(dy.dtype(), x.dtype());
    s.Equal(dw.dtype(), x.dtype());
    s.Equal(dw.shape(), w.shape());
    s.Equal(x.rank(), w.rank());
    s.Given(x.shape(), w.shape(), [&](const Dims& image, const Dims& weights) {
      if (const auto filter = SizesOfFilter(s, conv.window, conv.filter, weights)) {
        s.Equal(dy.shape(), ConvolvedShape(s, conv.window, conv.layout, image, *filter));
      }
    });
  }

  KernelOr Bind(Binder& b) const {
    return Dispatch(kFloats, b.input_dtype(0), [&]<class T>() -> KernelOr {
      return Kernel{.prepare = [c = conv.AsConvolution()](Setup& setup) -> RunnerOr {
        const Shape &x = setup.input_shape(0), &w = setup.input_shape(1);
        if (x.size() > kernels::kMaxConvAxes + 2) return NotSupported("has too many spatial axes");
        return [regions = kernels::ConvRegions(c.Geometry(x, w, setup.input_shape(2))),
                filter = c.FilterLayout(w, x.back())](const Call& call) {
          kernels::FilterGradient(regions, filter, call.in<T>(0), call.in<T>(2), call.out<T>(0),
                                  call.workers());
          return absl::OkStatus();
        };
      }};
    });
  }

  void Gradient(Backward& g) const {
    g.Give(0, InputGradient(g, conv, g.x(0), g.dy(), g.x(2)));
    g.Stop(1);
    g.Give(2, g.Make(conv, {g.x(0), g.dy()}));
  }
};

// With a stride of 1, the gradient is a Conv with the filter turned round, which is the quicker op.
std::optional<Wire> ByFlippedFilter(Backward& g, Conv conv, Edge x, Edge w, Edge dy) {
  const std::optional<Shape> shape = Constants(*g.shape(w));
  if (!shape || conv.filter.order == ConvFilter::kDepthwise) return std::nullopt;
  const bool taps_last = conv.filter.order == ConvFilter::kTapsLast;
  const Dim channels = (*g.shape(x))[ChannelAxis(conv.layout, *g.rank(x))];
  const bool takes_every_channel =
      channels.constant() == (*shape)[taps_last ? 1 : shape->size() - 2];
  if (conv.filter.groups != 1 && !takes_every_channel) return std::nullopt;
  Window window = {.dilations = conv.window.dilations};
  std::vector<int64_t> axes;
  for (int i = 0; i + 2 < shape->size(); ++i) {
    const int64_t taps = (*shape)[axes.emplace_back(i + (taps_last ? 2 : 0))];
    const int64_t reach = (taps - 1) * conv.window.dilation(i);
    const Window::Pads pads = conv.window.PadsFor(i, 1, taps);
    if (conv.window.stride(i) != 1 || pads.before > reach || pads.after > reach)
      return std::nullopt;
    window.pads_before.push_back(reach - pads.before);
    window.pads_after.push_back(reach - pads.after);
  }
  conv.window = window;
  std::vector<int64_t> order = g.AxesFrom(0, w);
  const size_t first = taps_last ? 0 : order.size() - 2;
  std::swap(order[first], order[first + 1]);
  return g.Make(conv, {dy, Transposed(g, g.Make(Reverse(), {w, g.AddInts(axes)}), order)});
}

}  // namespace

Wire InputGradient(Backward& g, const Conv& conv, Edge x, Edge w, Edge dy) {
  if (const std::optional<Wire> flipped = ByFlippedFilter(g, conv, x, w, dy)) return *flipped;
  Edges inputs = {dy, w};
  inputs.resize(ConvTranspose::kSizesInput, Edge::kNone);
  inputs.push_back(g.Sizes(x));
  return g.Make(ConvTranspose{.window = conv.window,
                              .layout = conv.layout,
                              .filter = conv.filter,
                              .sizes_layout = conv.layout,
                              .sizes_invert_conv = true},
                inputs);
}

Wire FilterGradient(Backward& g, const Conv& conv, Edge x, Edge w, Edge dy) {
  ConvFilterGradient op = {conv};
  if (std::exchange(op.conv.layout, Layout::kChannelsLast) == Layout::kChannelsFirst) {
    const std::vector<int64_t> order = ChannelsLastOrder(*g.rank(w));
    x = Transposed(g, x, order);
    dy = Transposed(g, dy, order);
  }
  return g.Make(op, {x, w, dy});
}

void GiveBiasGradient(Backward& g, Layout layout) {
  if (!g.wants(kBiasInput)) return;
  std::vector<int64_t> others = g.AxesFrom(0, g.y());
  std::erase(others, ChannelAxis(layout, *g.rank(g.y())));
  g.Give(kBiasInput, g.Sum(g.dy(), others));
}

}  // namespace frieze

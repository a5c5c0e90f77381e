#include "ops/conv.h"

#include "inference/binder.h"
#include "inference/solver.h"
#include "kernels/winograd.h"
#include "ops/backward.h"
#include "ops/conv_gradients.h"
#include "ops/convolution.h"
#include "ops/products.h"

namespace frieze {

std::optional<kernels::WinogradForm> Conv::BestWinograd(Ints x, Ints w, Ints y) const {
  const Convolution c = AsConvolution();
  const kernels::WeightLayout weights = c.FilterLayout(w);
  if (weights.groups != 1) return std::nullopt;
  return kernels::ChooseWinograd(c.Geometry(x, w, y), weights.depth, weights.columns);
}

Shape Conv::OutputShape(Ints x, Ints w) const {
  const Convolution c = AsConvolution();
  const kernels::WeightLayout weights = c.FilterLayout(w, x.back());
  Shape y = {x[0]};
  for (int i = 0; i + 2 < x.size(); ++i) y.push_back(window.Count(i, x[i + 1], c.Taps(w)[i]));
  y.push_back(weights.groups * weights.columns);
  return y;
}

Convolution Conv::AsConvolution() const {
  const auto pad_before = [window = window](int index, const kernels::ConvAxis& axis) {
    return window.PadsFor(index, axis.input, axis.taps).before;
  };
  return {window, layout, filter, activation, false, pad_before, winograd};
}

Dim Conv::ShapeRules(Solver& s) const {
  const std::optional<FilterSizes> w = FilterRules(s, window, filter);
  if (w) {
    Dims x;
    for (int axis = 0; axis < std::ssize(w->taps) + 2; ++axis) x.push_back(s.input(0).dim(axis));
    s.Equal(s.output(0).shape(), ConvolvedShape(s, window, layout, x, *w));
  }
  return w ? w->outputs : Dim::Unknown();
}

void Conv::Rules(Solver& s) const { ProductRules(s, ShapeRules(s)); }

KernelOr Conv::Bind(Binder& b) const { return BindConvolution(AsConvolution(), b); }

std::optional<Edges> Conv::Reorder(Builder& b, Ints order) const {
  Conv op = *this;
  op.layout = Layout::kChannelsLast;
  return ReorderConvolution(op, layout, b, order);
}

void Conv::Gradient(Backward& g) const {
  if (g.wants(0)) g.Give(0, InputGradient(g, *this, g.x(0), g.x(1), g.dy()));
  if (g.wants(1)) g.Give(1, FilterGradient(g, *this, g.x(0), g.x(1), g.dy()));
  GiveBiasGradient(g, layout);
}

}  // namespace frieze

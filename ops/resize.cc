#include "ops/resize.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "inference/binder.h"
#include "inference/builder.h"
#include "inference/solver.h"
#include "ops/backward.h"
#include "ops/separable_kernel.h"
#include "ops/spread.h"
#include "ops/transpose.h"

namespace frieze {
namespace {

std::vector<int64_t> ListedAxes(const Resize& op, size_t rank) {
  if (!op.axes.empty()) return op.axes;
  std::vector<int64_t> all(rank);
  std::iota(all.begin(), all.end(), 0);
  return all;
}

Dim Length(Fact vector) { return vector.present() ? vector.size() : 0; }

// Each of these two gives the output's sizes on the resized axes, from the input's.

Dims SizesByScales(Solver& s, const Dims& in, Fact scales) {
  Dims out(in.size(), Dim::Unknown());
  s.Require(scales.dtype(), IsFloat, "floats as its scales");
  s.Given(scales.tensor(), [&](const Tensor& tensor) {
    const std::vector<double> values = *ToDoubles(tensor);
    for (size_t i = 0; i < in.size(); ++i) {
      const auto scale = static_cast<float>(values[i]);
      if (!s.Require(scale > 0 && std::isfinite(scale), "needs scales above 0, but gets ", scale)) {
        return;
      }
      out[i] = Scaled(in[i], scale);
    }
  });
  return out;
}

Dims SizesByFit(Solver& s, const Dims& in, Fact sizes, Fit fit) {
  Dims out(in.size(), Dim::Unknown());
  s.Given(sizes.elements(), [&](const Dims& wanted) {
    out = wanted;
    if (fit == Fit::kStretch) return;
    for (size_t i = 0; i < in.size(); ++i) {
      for (size_t j = 0; j < in.size(); ++j) {
        if (j == i) continue;
        const Dim at_scale_j = (2 * in[i] * wanted[j] + in[j]) / (2 * in[j]);  // Halves round up.
        out[i] = fit == Fit::kWithin ? Min(out[i], at_scale_j) : Max(out[i], at_scale_j);
      }
    }
  });
  return out;
}

void ResizeAxes(Solver& s, const Resize& op, const std::vector<int>& axes) {
  const Fact x = s.input(0), y = s.output(0);
  const Fact scales = s.optional_input(Resize::kScales), sizes = s.optional_input(Resize::kSizes);
  const auto count = static_cast<int64_t>(axes.size());
  if (op.sampling.alignment == Alignment::kRegion) {
    const Fact region = s.input(Resize::kRegion);
    s.Require(region.dtype(), IsFloat, "floats as its region");
    s.Equal(region.size(), 2 * count, "a region with two ends for each resized axis");
  }
  s.Given(Length(scales), Length(sizes), [&](int64_t scale_count, int64_t size_count) {
    if (!s.Require(std::min(scale_count, size_count) == 0 && scale_count + size_count == count,
                   "needs either scales or sizes for ", count, " axes, but gets ",
                   Count(scale_count, "scale"), " and ", Count(size_count, "size"))) {
      return;
    }
    Dims in;
    for (const int axis : axes) in.push_back(x.dim(axis));
    const Dims out =
        scale_count > 0 ? SizesByScales(s, in, scales) : SizesByFit(s, in, sizes, op.fit);
    for (size_t i = 0; i < axes.size(); ++i) {
      s.Equal(y.dim(axes[i]), out[i], "the size that it was asked for on axis ", axes[i]);
      if (scale_count > 0 || Same(in[i], out[i])) continue;
      s.Require(in[i] > 0 || out[i] == 0, "cannot resize the empty axis ", axes[i], " to ", out[i]);
    }
  });
}

std::vector<double> ReadReals(Setup& setup, int input) {
  return setup.has_input(input) && setup.Read(input).size() > 0 ? *ToDoubles(setup.Read(input))
                                                                : std::vector<double>();
}

std::vector<kernels::AxisTaps> ResizeTaps(const Resize& op, Setup& setup) {
  const Shape &in = setup.input_shape(0), &out = setup.output_shape(0);
  std::vector<int64_t> axes = ListedAxes(op, in.size());
  for (int64_t& axis : axes) axis = WrapAxis(axis, in.size());

  std::vector<double> scales = ReadReals(setup, Resize::kScales);
  if (scales.empty()) {
    scales = ReadReals(setup, Resize::kSizes);
    for (size_t i = 0; i < axes.size(); ++i) scales[i] /= static_cast<double>(in[axes[i]]);
    if (op.fit != Fit::kStretch && !axes.empty()) {
      const auto [least, most] = std::minmax_element(scales.begin(), scales.end());
      const double shared = op.fit == Fit::kWithin ? *least : *most;
      scales.assign(axes.size(), shared);
    }
  }

  std::vector<double> region(2 * axes.size(), 1);
  std::fill_n(region.begin(), axes.size(), 0);
  if (op.sampling.alignment == Alignment::kRegion) region = ReadReals(setup, Resize::kRegion);

  std::vector<kernels::AxisTaps> tables;
  for (const int64_t size : in) tables.push_back({.in_size = size});
  for (size_t i = 0; i < axes.size(); ++i) {
    tables[axes[i]] = kernels::SamplingTaps(op.sampling, {.in_size = in[axes[i]],
                                                          .out_size = out[axes[i]],
                                                          .scale = static_cast<float>(scales[i]),
                                                          .region_begin = region[i],
                                                          .region_end = region[axes.size() + i]});
  }
  return tables;
}

}  // namespace

void Resize::Rules(Solver& s) const {
  const Fact x = s.input(0), y = s.output(0);
  s.Equal(y.dtype(), x.dtype());
  if (rank) s.Equal(x.rank(), *rank);
  s.Equal(y.rank(), x.rank());
  if (const Dim count = Length(s.optional_input(kScales)) + Length(s.optional_input(kSizes));
      axes.empty() && !s.concrete() && count.constant().value_or(0) > 0) {
    s.Equal(x.rank(), count);
  }
  s.Given(x.rank(), [&](int axis_count) {
    std::vector<int> resized;
    const auto is_resized = [&](int axis) {
      return std::find(resized.begin(), resized.end(), axis) != resized.end();
    };
    for (const int64_t listed : ListedAxes(*this, axis_count)) {
      const std::optional<int> axis = s.Axis(listed, axis_count);
      if (!axis || !s.Require(!is_resized(*axis), "repeats an axis in ", axes)) return;
      resized.push_back(*axis);
    }
    for (int axis = 0; axis < axis_count; ++axis) {
      if (!is_resized(axis)) s.Equal(y.dim(axis), x.dim(axis), "axis ", axis, " to keep its size");
    }
    ResizeAxes(s, *this, resized);
  });
}

KernelOr Resize::Bind(Binder& b) const {
  kernels::Blend blend = kernels::Blend::kSum;
  if (sampling.interpolation == Interpolation::kNearest) {
    // The largest of one tap is a copy too, but allows for outputs that have none.
    blend = sampling.alignment == Alignment::kRegion ? kernels::Blend::kMax : kernels::Blend::kCopy;
  }
  return SeparableKernel(blend, b.input_dtype(0), outside,
                         [op = *this](Setup& setup) { return ResizeTaps(op, setup); });
}

std::optional<Edges> Resize::Reorder(Builder& b, Ints order) const {
  Resize op = *this;
  op.axes = ListedAxes(op, order.size());
  for (int64_t& axis : op.axes) axis = MovedAxis(order, axis);
  Edges inputs = b.inputs();
  inputs[0] = Transposed(b, inputs[0], order);
  return Edges{Untransposed(b, b.Add(op, inputs), order)};
}

void Resize::Gradient(Backward& g) const {
  Resize op = *this;
  op.outside = 0;
  Spread{op, [op](Setup& setup) { return ResizeTaps(op, setup); }}.GiveAsGradient(g);
}

Reading Resize::Reads(const Builder& b, int input, int axis) const {
  if (input == kSizes && fit == Fit::kStretch) return Reading::kSizes;
  const bool shifts = sampling.alignment == Alignment::kRegion ||
                      sampling.alignment == Alignment::kCentersUnshifted;
  const bool is_resized =
      axes.empty() || std::count(axes.begin(), axes.end(), 0) +
                              std::count(axes.begin(), axes.end(), -*b.rank(b.input(0))) >
                          0;
  return ApartIf(input == 0 && axis == 0 && !(shifts && is_resized));
}

}  // namespace frieze

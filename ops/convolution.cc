#include "ops/convolution.h"

#include <utility>

#include "core/memory.h"
#include "inference/binder.h"
#include "inference/builder.h"
#include "inference/solver.h"
#include "kernels/conv.h"
#include "kernels/strided_copy.h"
#include "kernels/winograd.h"
#include "ops/products.h"
#include "ops/transpose.h"

namespace frieze {
namespace {

using kernels::WeightLayout;

int FirstTapAxis(const ConvFilter& filter) { return filter.order == ConvFilter::kTapsLast ? 2 : 0; }

kernels::ConvGeometry GeometryOf(const Convolution& c, const Setup& setup) {
  return c.Geometry(setup.input_shape(0), setup.input_shape(kWeightsInput), setup.output_shape(0));
}

WeightLayout LayoutOf(const Convolution& c, const Setup& setup) {
  const Shape& image = c.transposed ? setup.output_shape(0) : setup.input_shape(0);
  return c.FilterLayout(setup.input_shape(kWeightsInput),
                        image[ChannelAxis(c.layout, static_cast<int>(image.size()))]);
}

// The kernels are channels-last, so channels-first images go through the start of the scratch.
class ChannelsLast {
 public:
  ChannelsLast(Layout layout, DType dtype, const Setup& setup) {
    if (layout == Layout::kChannelsLast) return;
    const auto flat = [](Ints image) {
      return Shape{image[0], image[1], Product(image.subspan(2))};
    };
    const auto swap = [&](const Shape& shape) {
      return kernels::StridedCopy::Transposing(dtype, shape, Shape{0, 2, 1});
    };
    const Shape x = flat(setup.input_shape(0)), y = flat(setup.output_shape(0));
    copies_ = {swap(x), swap(y), swap({y[0], y[2], y[1]})};
    x_bytes_ = RoundUp(Product(x) * ElementBytes(dtype), kAlignment);
    y_bytes_ = RoundUp(Product(y) * ElementBytes(dtype), kAlignment);
  }

  bool is_copied() const { return copies_.has_value(); }
  size_t scratch_bytes() const { return x_bytes_ + y_bytes_; }

  // Calls `run(x, residual, y)` with all three channels-last.
  void Run(const Call& call, absl::FunctionRef<void(const void*, const void*, void*)> run) const {
    const void* residual = call.in<void>(kResidualInput);
    if (!copies_) return run(call.in<void>(0), residual, call.out<void>(0));
    void* y = call.scratch() + x_bytes_;
    copies_->x.Run(call.in<void>(0), call.scratch(), call.workers());
    if (residual != nullptr) copies_->residual.Run(residual, y, call.workers());
    run(call.scratch(), residual != nullptr ? y : nullptr, y);
    copies_->y.Run(y, call.out<void>(0), call.workers());
  }

 private:
  struct Copies {
    kernels::StridedCopy x, residual, y;
  };

  std::optional<Copies> copies_;
  size_t x_bytes_ = 0;
  size_t y_bytes_ = 0;
};

absl::Status CheckAxes(const Setup& setup) {
  const size_t axes = setup.input_shape(0).size() - 2;
  if (axes <= kernels::kMaxConvAxes) return absl::OkStatus();
  return NotSupported("has ", axes, " spatial axes, above the limit of ", kernels::kMaxConvAxes);
}

template <class Plan>
void RunFloat(const Plan& plan, const ChannelsLast& images, const Call& call, const float* packed,
              kernels::Epilogue epilogue, std::byte* scratch) {
  images.Run(call, [&](const void* x, const void* residual, void* y) {
    epilogue.y = static_cast<float*>(y);
    if (!images.is_copied()) epilogue.y_stride = call.output_stride();
    epilogue.residual = static_cast<const float*>(residual);
    plan.Run(static_cast<const float*>(x), packed, epilogue, scratch);
  });
}

RunnerOr PrepareFloat(const Convolution& c, const PackedWeights* bound, Setup& setup) {
  FRIEZE_TRY(CheckAxes(setup));
  const WeightLayout filter = LayoutOf(c, setup);
  const WeightLayout packing = kernels::FilterPacking(filter);
  std::optional<PackedWeights> constant;
  if (bound != nullptr) {
    FRIEZE_ASSIGN(constant, Regrouped(*bound, packing, setup.input_shape(kWeightsInput)));
  }
  const ChannelsLast images(c.layout, DType::kFloat32, setup);
  kernels::ConvPlan plan(GeometryOf(c, setup), filter, setup.workers());
  const size_t filter_bytes =
      constant ? 0 : RoundUp(kernels::PackedSize(packing) * sizeof(float), kAlignment);
  setup.NeedScratch(images.scratch_bytes() + filter_bytes + plan.scratch_bytes());

  return [=, activation = c.activation, plan = std::move(plan)](const Call& call) {
    std::byte* scratch = call.scratch() + images.scratch_bytes();
    auto* fresh = reinterpret_cast<float*>(scratch);
    if (!constant) {
      kernels::PackWeights(packing, call.in<float>(kWeightsInput), fresh, call.workers());
    }
    RunFloat(plan, images, call, constant ? constant->data() : fresh,
             EpilogueOf(call, activation, filter.groups * filter.columns), scratch + filter_bytes);
    return absl::OkStatus();
  };
}

RunnerOr PrepareWinograd(const Convolution& c, const PackedWeights& packed, Setup& setup) {
  const WeightLayout filter = LayoutOf(c, setup);
  const ChannelsLast images(c.layout, DType::kFloat32, setup);
  kernels::WinogradPlan plan(*c.winograd, GeometryOf(c, setup), filter, setup.workers());
  setup.NeedScratch(images.scratch_bytes() + plan.scratch_bytes());
  return [=, activation = c.activation, plan = std::move(plan)](const Call& call) {
    RunFloat(plan, images, call, packed.data(),
             EpilogueOf(call, activation, filter.groups * filter.columns),
             call.scratch() + images.scratch_bytes());
    return absl::OkStatus();
  };
}

KernelOr BindWinograd(const Convolution& c, Binder& b) {
  const WeightLayout filter = c.FilterLayout(b.constant(kWeightsInput)->shape());
  const auto pack = [&](const Tensor& weights) -> absl::StatusOr<PackedWeights> {
    FRIEZE_ASSIGN(std::shared_ptr<void> memory,
                  b.Allocate(kernels::WinogradSize(*c.winograd, filter) * sizeof(float)));
    kernels::PackWinograd(*c.winograd, filter, Data<float>(weights),
                          static_cast<float*>(memory.get()));
    return PackedWeights{filter, std::move(memory)};
  };
  const std::string packing = Cat("winograd ", c.winograd->patch, " ", filter.tap_stride);
  FRIEZE_ASSIGN(const auto packed, b.Pack<PackedWeights>(kWeightsInput, packing, pack));
  return Kernel{.prepare = [c, packed](Setup& setup) { return PrepareWinograd(c, *packed, setup); },
                .in_place = {kResidualInput},
                .writes_strided = c.layout == Layout::kChannelsLast};
}

RunnerOr PreparePlain(const Convolution& c, const kernels::PlainProduct& product, DType dtype,
                      Setup& setup) {
  FRIEZE_TRY(CheckAxes(setup));
  const ChannelsLast images(c.layout, dtype, setup);
  setup.NeedScratch(images.scratch_bytes());
  return [product, images, filter = LayoutOf(c, setup),
          regions = kernels::ConvRegions(GeometryOf(c, setup))](const Call& call) {
    kernels::PlainProduct::Buffers buffers = BuffersOf(call);
    images.Run(call, [&](const void* x, const void* /*residual*/, void* y) {
      buffers.x = x;
      buffers.y = y;
      product.Conv(regions, filter, buffers, call.workers());
    });
    return absl::OkStatus();
  };
}

}  // namespace

std::optional<FilterSizes> FilterRules(Solver& s, const Window& window, const ConvFilter& filter) {
  const Fact x = s.input(0), w = s.input(kWeightsInput), y = s.output(0);
  if (!window.strides.empty()) s.Equal(x.rank(), window.strides.size() + 2);
  s.Equal(w.rank(), x.rank());
  s.Equal(y.rank(), x.rank());

  std::optional<FilterSizes> result;
  s.Given(w.shape(), [&](const Dims& shape) { result = SizesOfFilter(s, window, filter, shape); });
  return result;
}

std::optional<FilterSizes> SizesOfFilter(Solver& s, const Window& window, const ConvFilter& filter,
                                         const Dims& shape) {
  const int axes = static_cast<int>(shape.size()) - 2;
  if (!s.Require(axes >= 1, "needs a filter of rank 3 or more, but gets ", shape) ||
      !window.Check(s, axes) ||
      !s.Require(filter.taps.empty() || filter.taps.size() == axes, "declares the kernel shape ",
                 filter.taps, ", but gets the filter ", shape) ||
      !s.Require(filter.groups.value_or(1) >= 1, "needs at least one group, but gets ",
                 filter.groups.value_or(1))) {
    return std::nullopt;
  }
  const auto first_tap = shape.begin() + FirstTapAxis(filter);
  FilterSizes sizes = {.taps = Dims(first_tap, first_tap + axes)};
  for (size_t i = 0; i < filter.taps.size(); ++i) {
    s.Equal(sizes.taps[i], filter.taps[i], "a filter of its declared kernel shape ", filter.taps);
  }
  if (filter.order == ConvFilter::kDepthwise) {
    sizes.inputs_per_group = 1;
    sizes.groups = shape[axes];
    sizes.outputs = shape[axes] * shape[axes + 1];
  } else {
    const bool taps_last = filter.order == ConvFilter::kTapsLast;
    sizes.inputs_per_group = shape[taps_last ? 1 : axes];
    sizes.outputs = shape[taps_last ? 0 : axes + 1];
    sizes.groups = filter.groups;
    s.Require(sizes.outputs % filter.groups.value_or(1) == 0, "cannot split ", sizes.outputs,
              " channels into ", filter.groups.value_or(1), " groups");
  }
  return s.failed() ? std::nullopt : std::optional(std::move(sizes));
}

void FilterTakes(Solver& s, const FilterSizes& filter, const Dim& inputs) {
  const Dim& each = filter.inputs_per_group;
  if (filter.groups) {
    s.Equal(inputs, each * *filter.groups, "as many channels as its filter has (", each,
            " for each group, of which there are ", *filter.groups, ")");
  } else if (!s.Knows(inputs == each) &&
             s.Require(each >= 1 && inputs >= each && inputs % Max(each, 1) == 0, "gets ", inputs,
                       " channels, but its filter takes them in groups of ", each)) {
    s.Require(filter.outputs % (inputs / each) == 0, "cannot split ", filter.outputs,
              " channels into ", inputs / each, " groups");
    s.Suppose(inputs == each);
  }
}

Dims ImageShape(Layout layout, const Dim& batch, const Dim& channels, const Dims& spatial) {
  Dims shape = {batch};
  shape.insert(shape.end(), spatial.begin(), spatial.end());
  shape.insert(layout == Layout::kChannelsFirst ? shape.begin() + 1 : shape.end(), channels);
  return shape;
}

Dims ConvolvedShape(Solver& s, const Window& window, Layout layout, const Dims& x,
                    const FilterSizes& filter) {
  const int axes = static_cast<int>(filter.taps.size());
  FilterTakes(s, filter, x[ChannelAxis(layout, axes + 2)]);
  Dims spatial;
  for (int i = 0; i < axes; ++i) {
    spatial.push_back(window.Positions(s, i, x[FirstSpatialAxis(layout) + i], filter.taps[i]));
  }
  return ImageShape(layout, x[0], filter.outputs, spatial);
}

Ints Convolution::Taps(Ints shape) const {
  return shape.subspan(FirstTapAxis(filter), shape.size() - 2);
}

WeightLayout Convolution::FilterLayout(Ints shape, std::optional<int64_t> inputs) const {
  const bool taps_last = filter.order == ConvFilter::kTapsLast;
  const Ints channels = taps_last ? shape.first(2) : shape.last(2);
  WeightLayout w = {.taps = Product(Taps(shape))};
  if (filter.order == ConvFilter::kDepthwise) {
    w.groups = channels[0];
    w.depth = 1;
    w.columns = channels[1];
  } else {
    w.depth = channels[taps_last ? 1 : 0];
    w.groups = filter.groups.value_or(inputs && w.depth > 0 ? *inputs / w.depth : 1);
    w.columns = channels[taps_last ? 0 : 1] / w.groups;
  }
  w.tap_stride = taps_last ? 1 : Product(channels);
  w.depth_stride = taps_last ? w.taps : channels[1];
  w.column_stride = taps_last ? w.depth * w.taps : 1;
  w.group_stride = w.columns * w.column_stride;
  if (transposed) {
    std::swap(w.depth, w.columns);
    std::swap(w.depth_stride, w.column_stride);
  }
  return w;
}

kernels::ConvGeometry Convolution::Geometry(Ints x, Ints w, Ints y) const {
  kernels::ConvGeometry geometry = {.batch = x[0], .transposed = transposed};
  for (int i = 0; i + 2 < x.size(); ++i) {
    const int at = FirstSpatialAxis(layout) + i;
    kernels::ConvAxis axis = {x[at], y[at], Taps(w)[i], window.stride(i), window.dilation(i)};
    axis.pad = pad_before(i, axis);
    geometry.axes.push_back(axis);
  }
  return geometry;
}

KernelOr BindConvolution(const Convolution& convolution, Binder& b) {
  const DType dtype = b.input_dtype(0);
  if (dtype != DType::kFloat32) {
    if (!Types<double, int32_t>::Has(dtype)) return UnsupportedDType(dtype);
    FRIEZE_ASSIGN(const kernels::PlainProduct product, BindPlainProduct(b, convolution.activation));
    return Kernel{.prepare = [convolution, product, dtype](Setup& setup) {
      return PreparePlain(convolution, product, dtype, setup);
    }};
  }
  if (convolution.winograd) return BindWinograd(convolution, b);
  std::shared_ptr<const PackedWeights> packed;
  if (const Weight* weight = b.constant(kWeightsInput)) {
    const WeightLayout filter = convolution.FilterLayout(weight->shape());
    FRIEZE_ASSIGN(packed, PackConstant(b, kernels::FilterPacking(filter)));
  }
  return Kernel{
      .prepare = [convolution,
                  packed](Setup& setup) { return PrepareFloat(convolution, packed.get(), setup); },
      .in_place = {kResidualInput},
      .writes_strided = convolution.layout == Layout::kChannelsLast};
}

std::optional<Edges> ReorderConvolution(Op channels_last, Layout layout, Builder& b, Ints order) {
  const int rank = static_cast<int>(order.size());
  if (layout != Layout::kChannelsFirst ||
      Shape(order.begin(), order.end()) != ChannelsLastOrder(rank)) {
    return std::nullopt;
  }
  Edges inputs = b.inputs();
  for (const int i : {0, kResidualInput}) {
    if (b.input(i) != Edge::kNone) inputs[i] = Transposed(b, inputs[i], order);
  }
  return Edges{Untransposed(b, b.Add(std::move(channels_last), std::move(inputs)), order)};
}

}  // namespace frieze

// The parts of their rules and kernels that Conv and ConvTranspose have in common.

#ifndef FRIEZE_OPS_CONVOLUTION_H_
#define FRIEZE_OPS_CONVOLUTION_H_

#include <functional>
#include <optional>

#include "core/op.h"
#include "inference/dim.h"
#include "kernels/activation.h"
#include "kernels/conv_regions.h"
#include "kernels/gemm.h"
#include "kernels/winograd_form.h"
#include "ops/conv_filter.h"
#include "ops/window.h"

namespace frieze {

// A filter's sizes, under the names that ConvFilter gives them.
struct FilterSizes {
  Dims taps = {};
  Dim inputs_per_group = 0;
  Dim outputs = 0;
  std::optional<Dim> groups = {};
};

// Equates the ranks of the input, filter and output. Once they are known, checks the window and the
// filter and gives the filter's sizes.
std::optional<FilterSizes> FilterRules(Solver& s, const Window& window, const ConvFilter& filter);

// The second half of that.
std::optional<FilterSizes> SizesOfFilter(Solver& s, const Window& window, const ConvFilter& filter,
                                         const Dims& shape);

// Requires that the filter takes this many inputs.
void FilterTakes(Solver& s, const FilterSizes& filter, const Dim& inputs);

Dims ImageShape(Layout layout, const Dim& batch, const Dim& channels, const Dims& spatial);

// The shape that a Conv makes of `x`, which it requires to suit the filter and the window.
Dims ConvolvedShape(Solver& s, const Window& window, Layout layout, const Dims& x,
                    const FilterSizes& filter);

struct Convolution {
  Window window = {};
  Layout layout = Layout::kChannelsFirst;
  ConvFilter filter = {};
  kernels::Activation activation = {};
  bool transposed = false;
  // The padding at the start of a spatial axis, whose other fields are filled in.
  std::function<int64_t(int index, const kernels::ConvAxis& axis)> pad_before = {};
  // If set, the filter is a constant that suits it.
  std::optional<kernels::WinogradForm> winograd = {};

  // These take the filter's shape. `inputs` settles the groups where the attributes leave them
  // open.
  Ints Taps(Ints shape) const;
  kernels::WeightLayout FilterLayout(Ints shape, std::optional<int64_t> inputs = {}) const;
  kernels::ConvGeometry Geometry(Ints x, Ints w, Ints y) const;
};
KernelOr BindConvolution(const Convolution& convolution, Binder& b);

// Adds `channels_last` in place of the builder's node, if that is channels-first and `order` is the
// one that moves its channels last.
std::optional<Edges> ReorderConvolution(Op channels_last, Layout layout, Builder& b, Ints order);

}  // namespace frieze

#endif  // FRIEZE_OPS_CONVOLUTION_H_

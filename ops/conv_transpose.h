#ifndef FRIEZE_OPS_CONV_TRANSPOSE_H_
#define FRIEZE_OPS_CONV_TRANSPOSE_H_

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "core/op.h"
#include "kernels/activation.h"
#include "ops/conv_filter.h"
#include "ops/epilogue.h"
#include "ops/window.h"

namespace frieze {

// The transpose of a Conv with this window and filter, which is its gradient with respect to its
// input: each pixel of input 0 adds a multiple of the filter on input 1 to the output. The padding
// is cut from the result. SAME cuts it to the input's size times the stride.
//
// ops/epilogue.h has inputs 2 to 5.
struct ConvTranspose {
  static constexpr Traits kTraits = {.spatial = true};

  // Optional, and after the epilogue: the output's spatial sizes, or its whole shape.
  static constexpr int kSizesInput = kProductInputs;

  Window window = {};
  Layout layout = Layout::kChannelsFirst;
  ConvFilter filter = {};
  kernels::Activation activation = {};

  // More positions at the end of each spatial axis, before the padding is cut. May be empty.
  std::vector<int64_t> output_padding = {};

  // The layout of a whole shape in the sizes, which Reorder leaves as it is.
  Layout sizes_layout = Layout::kChannelsFirst;
  // If set, the window's padding stands, and the Conv must take the sizes to input 0's. If not, the
  // sizes decide the padding, and an odd element is cut from the start unless it is kSameUpper.
  bool sizes_invert_conv = false;

  std::string_view name() const { return "ConvTranspose"; }
  void Rules(Solver& s) const;
  KernelOr Bind(Binder& b) const;
  Reading Reads(const Builder& /*b*/, int input, int axis) const {
    return input == kSizesInput ? Reading::kSizes : ApartIf(input == 0 && axis == 0);
  }
  void Gradient(Backward& g) const;
  std::optional<Edges> Reorder(Builder& b, Ints order) const;
};

}  // namespace frieze

#endif  // FRIEZE_OPS_CONV_TRANSPOSE_H_

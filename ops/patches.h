// Ops that slide a window over a tensor, and neither convolve nor pool. Channels are last, unless
// an op says otherwise.

#ifndef FRIEZE_OPS_PATCHES_H_
#define FRIEZE_OPS_PATCHES_H_

#include <cstdint>
#include <string_view>
#include <vector>

#include "core/op.h"
#include "ops/window.h"

namespace frieze {

// The channels at each position are all that lies under the window there. Padding is zero.
struct ExtractPatches {
  std::vector<int64_t> sizes;  // Of the window, on each of two or three spatial axes.
  Window window = {};

  std::string_view name() const { return "ExtractPatches"; }
  void Rules(Solver& s) const;
  KernelOr Bind(Binder& b) const;
  void Gradient(Backward& g) const;
};

// Adds patches [batch, channels * taps, positions] into pictures [batch, channels, spatial...]
// where the window puts them. Inputs 1 and 2 list the spatial sizes of a picture and of the window.
struct SumPatches {
  Window window = {};

  std::string_view name() const { return "SumPatches"; }
  void Rules(Solver& s) const;
  KernelOr Bind(Binder& b) const;
};

// The largest sum of a pixel and its tap in input 1, [height, width, channels]: a depthwise
// convolution in which + stands for * and max for +.
struct Dilation {
  Window window = {};

  std::string_view name() const { return "Dilation"; }
  void Rules(Solver& s) const;
  KernelOr Bind(Binder& b) const;
};

}  // namespace frieze

#endif  // FRIEZE_OPS_PATCHES_H_

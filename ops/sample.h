// Ops that read pictures [batch, channels, spatial...] between their pixels, at given points.

#ifndef FRIEZE_OPS_SAMPLE_H_
#define FRIEZE_OPS_SAMPLE_H_

#include <cstdint>
#include <string_view>
#include <vector>

#include "core/op.h"
#include "ops/window.h"

namespace frieze {

// Input 1 is [batch, points..., coordinates], with the last spatial axis's coordinate first. They
// run from -1 to 1 across the picture. A point that is NaN gives NaN.
struct GridSample {
  enum Mode : uint8_t { kNearest = 1, kLinear = 2, kCubic = 4 };  // The pixels read on an axis.
  enum Outside : uint8_t { kZeros, kBorder, kReflection };

  Mode mode = kLinear;
  Outside outside = kZeros;
  bool align_corners = false;  // -1 and 1 are the centres of the end pixels, and not their edges.

  std::string_view name() const { return "GridSample"; }
  void Rules(Solver& s) const;
  KernelOr Bind(Binder& b) const;
};

// The points for a GridSample that moves each picture by its matrix in input 0, [batch, 2, 3] or
// [batch, 3, 4]. Input 1 is the shape of the pictures to be made.
struct AffineGrid {
  bool align_corners = false;

  std::string_view name() const { return "AffineGrid"; }
  void Rules(Solver& s) const;
  KernelOr Bind(Binder& b) const;
};

// What a deformable convolution multiplies its filter by: [batch, groups, channels / groups * taps,
// positions]. Of the filter on input 1 only the shape is read. Input 2 moves each tap at each
// position along each axis, and input 3, if present, scales it.
struct DeformedPatches {
  Window window = {};
  std::vector<int64_t> taps = {};  // The window's sizes, if the file states them.
  int64_t groups = 1;
  int64_t offset_groups = 1;  // The channels of each move together.

  std::string_view name() const { return "DeformedPatches"; }
  void Rules(Solver& s) const;
  KernelOr Bind(Binder& b) const;
};

}  // namespace frieze

#endif  // FRIEZE_OPS_SAMPLE_H_

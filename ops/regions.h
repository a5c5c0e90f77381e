// Ops that pool boxes in pictures [batch, channels, height, width] down to a fixed grid of bins,
// and give [boxes, channels, rows, columns]. A box is its left, top, right and bottom, which
// `scale` turns into pixels.

#ifndef FRIEZE_OPS_REGIONS_H_
#define FRIEZE_OPS_REGIONS_H_

#include <cstdint>
#include <string_view>

#include "core/op.h"

namespace frieze {

// Takes pictures, boxes [n, 4], and the picture [n] that each is in. A bin is the mean of bilinear
// samples that are spread evenly over it.
struct RoiAlign {
  int64_t rows = 1;
  int64_t columns = 1;
  float scale = 1;
  int64_t samples = 0;     // Along each side of a bin; or 0 for one in each pixel.
  bool half_pixel = true;  // Pixel i has its centre at i + 0.5. If not, a box is at least 1 wide.
  // A bin is instead the largest term, a pixel times its weight, of any sample. That is how ONNX's
  // reference and ONNX Runtime both have it.
  bool max = false;

  std::string_view name() const { return "RoiAlign"; }
  void Rules(Solver& s) const;
  KernelOr Bind(Binder& b) const;
};

// Takes pictures, and boxes [n, 5] that each start with their picture. A bin is the largest of the
// pixels that it touches, or 0 if there are none.
struct MaxRoiPool {
  int64_t rows = 1;
  int64_t columns = 1;
  float scale = 1;

  std::string_view name() const { return "MaxRoiPool"; }
  void Rules(Solver& s) const;
  KernelOr Bind(Binder& b) const;
};

}  // namespace frieze

#endif  // FRIEZE_OPS_REGIONS_H_

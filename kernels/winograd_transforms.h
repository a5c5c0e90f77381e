// The three transforms of kernels/winograd.h. Each works on many channels at once. Points, pixels
// and taps are in row-major order.

#ifndef FRIEZE_KERNELS_WINOGRAD_TRANSFORMS_H_
#define FRIEZE_KERNELS_WINOGRAD_TRANSFORMS_H_

#include <cstdint>

#include "kernels/tiles.h"
#include "kernels/winograd_form.h"

namespace frieze::kernels {

// For each tap, a matrix of `rows` by `width`, a whole number of vectors; and room for a dense one
// for each point.
struct FilterPanel {
  const float* taps = nullptr;
  int64_t tap_stride = 0;
  int64_t row_stride = 0;
  int64_t rows = 0;
  int64_t width = 0;
  float* points = nullptr;
  int64_t point_stride = 0;
};

// The sums at each point, and for each pixel of the patch its row in the epilogue, or -1.
struct OutputPatch {
  const float* points = nullptr;
  int64_t point_stride = 0;
  int64_t channels = 0;
  const int64_t* places = nullptr;
  Epilogue epilogue = {};
};

struct WinogradTransforms {
  void (*filter)(const FilterPanel& panel);
  // From the pixels under a patch to its points, each of which is written up to a whole vector.
  void (*input)(const float* const* pixels, int64_t channels, float* points, int64_t point_stride);
  // An activation that tiles do not apply in registers is left to the caller.
  void (*output)(const OutputPatch& output);
};

// For the instruction set in use.
WinogradTransforms TransformsOf(WinogradForm form);

}  // namespace frieze::kernels

#endif  // FRIEZE_KERNELS_WINOGRAD_TRANSFORMS_H_

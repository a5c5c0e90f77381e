// Depthwise convolution by a sliding window: each input is loaded once for a whole row of taps.

#ifndef FRIEZE_KERNELS_DEPTHWISE_H_
#define FRIEZE_KERNELS_DEPTHWISE_H_

#include <cstdint>

#include "core/workers.h"
#include "kernels/conv_regions.h"
#include "kernels/tiles.h"

namespace frieze::kernels {

// Whether it is a forward convolution in two dimensions, with 3, 5 or 7 adjacent taps and a stride
// of 1 or 2 along the last.
bool CanSlide(const ConvGeometry& geometry);

// If `rows` is not 0, the input is one image whose row i is stored as row (first + i) % rows.
struct RowRing {
  int64_t rows = 0;
  int64_t first = 0;
};

// `x` is dense, and `packed` is a matrix of taps by channels. The epilogue's rows are pixels.
void SlideDepthwise(const ConvGeometry& geometry, int64_t channels, const float* x,
                    const float* packed, const Epilogue& epilogue, RowRing ring,
                    const Workers& workers);

}  // namespace frieze::kernels

#endif  // FRIEZE_KERNELS_DEPTHWISE_H_

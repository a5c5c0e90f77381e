#ifndef FRIEZE_KERNELS_MAX_PATCHES_H_
#define FRIEZE_KERNELS_MAX_PATCHES_H_

#include <cstdint>

#include "kernels/conv_regions.h"

namespace frieze::kernels {

// One row of a channels-last max pool whose windows lie side by side with no padding. `x` has the
// `height` rows under it. A maximum is NaN if any value is.
void MaxPatches(const float* x, int64_t height, const ConvAxis& across, int64_t channels, float* y,
                int64_t y_stride);

}  // namespace frieze::kernels

#endif  // FRIEZE_KERNELS_MAX_PATCHES_H_

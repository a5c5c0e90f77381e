#include "kernels/max_patches.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/max_patches.cc"
#include <hwy/foreach_target.h>  // Must come before highway.h.
#include <hwy/highway.h>

#include "kernels/tiles-inl.h"

HWY_BEFORE_NAMESPACE();
namespace frieze::kernels::HWY_NAMESPACE {
namespace {

HWY_INLINE void MaxRow(const float* x, int64_t height, int64_t width, const ConvAxis across,
                       int64_t channels, float* y, int64_t y_stride) {
  const auto blend = [&](int64_t n, int64_t count) HWY_ATTR {
    Vector most = LoadUpTo(x + n, count);
    for (int64_t i = 0; i < height; ++i) {
      for (int64_t j = i == 0 ? 1 : 0; j < width; ++j) {
        most = MaxOrNaN(most, LoadUpTo(x + (i * across.input + j) * channels + n, count));
      }
    }
    StoreUpTo(most, y + n, count);
  };
  for (int64_t pixel = 0; pixel < across.output; ++pixel, x += width * channels, y += y_stride) {
    int64_t n = 0;
    for (; n + kLanes <= channels; n += kLanes) blend(n, kLanes);
    if (n < channels) blend(n, channels % kLanes);
  }
}

HWY_FLATTEN void MaxPatches(const float* x, int64_t height, const ConvAxis& across,
                            int64_t channels, float* y, int64_t y_stride) {
  // Nearly every such window is 2x2, which is worth having unrolled.
  if (height == 2 && across.taps == 2) return MaxRow(x, 2, 2, across, channels, y, y_stride);
  MaxRow(x, height, across.taps, across, channels, y, y_stride);
}

}  // namespace
}  // namespace frieze::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace frieze::kernels {

HWY_EXPORT(MaxPatches);

void MaxPatches(const float* x, int64_t height, const ConvAxis& across, int64_t channels, float* y,
                int64_t y_stride) {
  HWY_DYNAMIC_DISPATCH(MaxPatches)(x, height, across, channels, y, y_stride);
}

}  // namespace frieze::kernels
#endif  // HWY_ONCE

#include "kernels/depthwise.h"

#include <algorithm>
#include <cstdint>

#include "kernels/gemm.h"
#include "kernels/prefetch.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/depthwise.cc"
#include <hwy/foreach_target.h>  // Must come before highway.h.
#include <hwy/highway.h>

#include "kernels/tiles-inl.h"

HWY_BEFORE_NAMESPACE();
namespace frieze::kernels::HWY_NAMESPACE {
namespace {

// With up to seven taps and one input, this many sums fit in sixteen registers.
constexpr int kStripPixels = 7;

// Some adjacent pixels of one row of the output, and the part of the input under their windows. If
// it has no padding, more strips like it may follow.
struct Strip {
  const float* x = nullptr;
  int64_t channels = 0;
  int64_t padded_channels = 0;
  int64_t corner = 0;      // In x, of the first column of the first row that is not padding.
  int64_t row_stride = 0;  // In x, from one row of taps to the next.
  int64_t wrap_row = 0;    // The row of taps that is back at the start of a ring,
  int64_t ring_size = 0;   // of this many floats.
  int64_t first_tap_row = 0;
  int64_t end_tap_row = 0;
  uint32_t inside = 0;  // A bit for each column that is not padding.
  const float* packed = nullptr;
  int64_t taps = 0;
  int64_t pixels = 0;  // Of them all.
  Epilogue epilogue = {};
};

// A stride of two reads four times the input for the same products, and would wait for it. So each
// vector fetches its share of the next strip: of its output, and of the two rows that are new to
// it.
template <int kTaps>
HWY_INLINE void FetchNextStrip(const Strip& strip, int64_t n) {
  constexpr int64_t kColumns = int64_t{2} * kStripPixels;
  const int64_t next = strip.corner + (kColumns + kTaps - 2) * strip.channels + n * kColumns;
  const int64_t rows = strip.end_tap_row - strip.first_tap_row;
  Prefetch(strip.x, next + (rows - 1) * strip.row_stride, kColumns * kLanes);
  Prefetch(strip.x, next + (rows - 2) * strip.row_stride, kColumns * kLanes);
  Prefetch(strip.epilogue.y, (strip.channels + n) * kStripPixels, int64_t{kStripPixels} * kLanes);
}

// For a strip whose padding may be anywhere.
constexpr int kAnywhere = -1;

// The `count` channels from `n`. The first kBefore and the last kAfter columns are padding.
template <int kTaps, int kStride, int kBefore, int kAfter>
HWY_INLINE void SlideVector(const Strip& strip, int64_t n, int64_t count) {
  constexpr int kReach = (kStripPixels - 1) * kStride + kTaps;
  constexpr bool kTested = kBefore == kAnywhere;
  constexpr int kFirst = kTested ? 0 : kBefore;
  const int64_t channels = strip.channels;
  const int64_t panel = n & -kPanelWidth;
  const int64_t width = std::min<int64_t>(kPanelWidth, strip.padded_channels - panel);
  const float* weights =
      strip.packed + panel * strip.taps + strip.first_tap_row * kTaps * width + (n - panel);
  Vector sums[kStripPixels][1];
  FRIEZE_UNROLL for (auto& sum : sums) sum[0] = hn::Zero(kTag);
  int64_t start = strip.corner + n;
  for (int64_t row = strip.first_tap_row; row < strip.end_tap_row; ++row) {
    Vector w[kTaps];
    FRIEZE_UNROLL for (int t = 0; t < kTaps; ++t) w[t] = hn::LoadU(kTag, weights + t * width);
    const float* base = kTested ? nullptr : strip.x + (start + kFirst * channels);
    FRIEZE_UNROLL for (int j = kFirst; j < kReach - kAfter; ++j) {
      if (kTested && (strip.inside >> j & 1) == 0) continue;
      if (!kTested && (j - kFirst) % 3 == 0)
        base = Opaque(j == kFirst ? base : base + 3 * channels);
      const Vector x = LoadUpTo(
          kTested ? strip.x + (start + j * channels) : base + (j - kFirst) % 3 * channels, count);
      FRIEZE_UNROLL for (int i = 0; i < kStripPixels; ++i) {
        const int t = j - i * kStride;
        if (t >= 0 && t < kTaps) Accumulate(sums[i][0], x, w[t]);
      }
    }
    weights += kTaps * width;
    start += strip.row_stride - (row + 1 == strip.wrap_row ? strip.ring_size : 0);
  }
  Finish(
      sums, strip.epilogue, n, count, [&](int i) { return !kTested || i < strip.pixels; },
      [](int i) { return i; });
}

template <int kStride>
HWY_INLINE void Advance(Strip& strip) {
  strip.pixels -= kStripPixels;
  strip.corner += strip.channels * kStripPixels * kStride;
  strip.epilogue = strip.epilogue.From(kStripPixels, 0);
}

// The whole vectors. By value, so that the compiler knows that no store changes the strip.
template <int kTaps, int kStride, int kBefore, int kAfter>
HWY_NOINLINE HWY_FLATTEN void SlideVectors(Strip strip) {
  for (; strip.pixels > 0; Advance<kStride>(strip)) {
    for (int64_t n = 0; n + kLanes <= strip.channels; n += kLanes) {
      // A ring is in the cache already, and so is most of what its chain writes.
      if (kStride == 2 && strip.ring_size == 0) FetchNextStrip<kTaps>(strip, n);
      SlideVector<kTaps, kStride, kBefore, kAfter>(strip, n, kLanes);
    }
  }
}

template <int kTaps, int kStride>
HWY_FLATTEN void SlideStrip(const Strip& strip) {
  constexpr uint32_t kAll = (1U << ((kStripPixels - 1) * kStride + kTaps)) - 1;
  constexpr int kHalf = kTaps / 2;  // The usual padding has loops of its own, with no tests.
  constexpr uint32_t kAtLeft = kAll << kHalf & kAll, kAtRight = kAll >> kHalf;
  switch (strip.pixels >= kStripPixels ? strip.inside : 0) {
    case kAll:
      SlideVectors<kTaps, kStride, 0, 0>(strip);
      break;
    case kAtLeft:
      SlideVectors<kTaps, kStride, kHalf, 0>(strip);
      break;
    case kAtRight:
      SlideVectors<kTaps, kStride, 0, kHalf>(strip);
      break;
    case kAtLeft& kAtRight:
      SlideVectors<kTaps, kStride, kHalf, kHalf>(strip);
      break;
    default:
      SlideVectors<kTaps, kStride, kAnywhere, 0>(strip);
  }
  const int64_t rest = strip.channels % kLanes;
  if (rest == 0) return;
  for (Strip each = strip; each.pixels > 0; Advance<kStride>(each)) {
    SlideVector<kTaps, kStride, kAnywhere, 0>(each, strip.channels - rest, rest);
  }
}

// The output's rows [begin, end), which are numbered over the whole batch.
void SlideRows(const ConvGeometry& geometry, int64_t channels, const float* x, const float* packed,
               const Epilogue& epilogue, RowRing ring, int64_t begin, int64_t end) {
  static constexpr void (*kSlides[3][2])(const Strip&) = {{SlideStrip<3, 1>, SlideStrip<3, 2>},
                                                          {SlideStrip<5, 1>, SlideStrip<5, 2>},
                                                          {SlideStrip<7, 1>, SlideStrip<7, 2>}};
  const ConvAxis &down = geometry.axes[0], &across = geometry.axes[1];
  const auto slide = kSlides[across.taps / 2 - 1][across.stride - 1];
  const int64_t reach = (kStripPixels - 1) * across.stride + across.taps;
  const auto columns_below = [&](int64_t j) {
    return (1U << std::clamp<int64_t>(j, 0, reach)) - 1;
  };

  // Strips that are to be activated are taken a few at a time, while they are in the first cache.
  const int64_t most_strips = epilogue.IsLeftToActivate() ? 256 / channels + 1 : across.output;

  Strip strip = {.x = x,
                 .channels = channels,
                 .padded_channels = Padded(channels),
                 .row_stride = across.input * channels,
                 .ring_size = ring.rows * across.input * channels,
                 .packed = packed,
                 .taps = down.taps * across.taps};
  for (int64_t row = begin; row < end; ++row) {
    const int64_t top = row % down.output * down.stride - down.pad;
    strip.first_tap_row = std::clamp<int64_t>(-top, 0, down.taps);
    strip.end_tap_row = std::clamp<int64_t>(down.input - top, 0, down.taps);
    int64_t input_row = row / down.output * down.input + std::clamp<int64_t>(top, 0, down.input);
    if (ring.rows > 0) input_row = (ring.first + input_row) % ring.rows;
    strip.wrap_row = strip.first_tap_row + ring.rows - input_row;
    for (int64_t column = 0; column < across.output; column += strip.pixels) {
      const int64_t left = std::clamp(column * across.stride - across.pad, -reach, across.input);
      strip.corner = (input_row * across.input + left) * channels;
      strip.inside = columns_below(across.input - left) & ~columns_below(-left);
      strip.pixels = std::min<int64_t>(kStripPixels, across.output - column);
      if (strip.inside == columns_below(reach) && strip.pixels == kStripPixels) {
        const int64_t inside = (across.input - left - reach) / (kStripPixels * across.stride) + 1;
        strip.pixels *= std::min({inside, (across.output - column) / kStripPixels, most_strips});
      }
      strip.epilogue = epilogue.From(row * across.output + column, 0);
      slide(strip);
      if (epilogue.IsLeftToActivate()) {
        Activate(epilogue.activation, strip.epilogue.y, strip.pixels, channels, epilogue.y_stride);
      }
    }
  }
}

}  // namespace
}  // namespace frieze::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace frieze::kernels {

HWY_EXPORT(SlideRows);

bool CanSlide(const ConvGeometry& geometry) {
  if (geometry.transposed || geometry.axes.size() != 2) return false;
  const ConvAxis &down = geometry.axes[0], &across = geometry.axes[1];
  return down.dilation == 1 && across.dilation == 1 && across.stride <= 2 &&
         (across.taps == 3 || across.taps == 5 || across.taps == 7);
}

void SlideDepthwise(const ConvGeometry& geometry, int64_t channels, const float* x,
                    const float* packed, const Epilogue& epilogue, RowRing ring,
                    const Workers& workers) {
  const ConvAxis &down = geometry.axes[0], &across = geometry.axes[1];
  if (geometry.OutputPixels() == 0 || channels == 0) return;
  // The step before mostly leaves each worker's rows in its own cache, so even a small image is
  // better shared.
  constexpr int64_t kLeastProducts = kLeastProductsToShare / 3;
  const int64_t grain =
      kLeastProducts / std::max<int64_t>(down.taps, 1) / across.taps / across.output / channels + 1;
  workers.ForRanges(geometry.batch * down.output, grain, [&](int64_t begin, int64_t end) {
    HWY_DYNAMIC_DISPATCH(SlideRows)(geometry, channels, x, packed, epilogue, ring, begin, end);
  });
}

}  // namespace frieze::kernels
#endif  // HWY_ONCE

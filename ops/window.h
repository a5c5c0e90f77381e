// The sliding window that convolution and pooling share.

#ifndef FRIEZE_OPS_WINDOW_H_
#define FRIEZE_OPS_WINDOW_H_

#include <cstdint>
#include <vector>

#include "core/shapes.h"

namespace frieze {

class Dim;
class Solver;

// Where a spatial op finds its channels: [N, C, spatial...] or [N, spatial..., C].
enum class Layout : uint8_t { kChannelsFirst, kChannelsLast };

constexpr int ChannelAxis(Layout layout, int rank) {
  return layout == Layout::kChannelsFirst ? 1 : rank - 1;
}
constexpr int FirstSpatialAxis(Layout layout) { return layout == Layout::kChannelsFirst ? 2 : 1; }

// The order of axes that takes channels-first to channels-last: {0, 2, 3, 1} for rank 4.
std::vector<int64_t> ChannelsLastOrder(int rank);

enum class Padding : uint8_t {
  kExplicit,   // As `pads` says, which with none is VALID.
  kSameUpper,  // Enough for ceil(size / stride) positions; an odd element goes at the end,
  kSameLower,  // or at the start.
};

// Each list has an entry for each spatial axis, or is empty for the default.
struct Window {
  std::vector<int64_t> strides = {};
  std::vector<int64_t> dilations = {};
  std::vector<int64_t> pads_before = {};
  std::vector<int64_t> pads_after = {};
  Padding padding = Padding::kExplicit;
  // Adds a last position that runs over the end, unless it would start past the input.
  bool ceil_mode = false;

  int64_t stride(int axis) const { return strides.empty() ? 1 : strides[axis]; }
  int64_t dilation(int axis) const { return dilations.empty() ? 1 : dilations[axis]; }
  int64_t pad_before(int axis) const { return pads_before.empty() ? 0 : pads_before[axis]; }
  int64_t pad_after(int axis) const { return pads_after.empty() ? 0 : pads_after[axis]; }

  // For rules. Requires the lists to suit `axes` spatial axes, and their entries to be sensible.
  bool Check(Solver& s, int axes) const;
  // The positions along one spatial axis of a window of `taps` taps. Requires that it fits.
  Dim Positions(Solver& s, int axis, const Dim& size, const Dim& taps) const;

  // For kernels: the padding along one spatial axis, with SAME worked out.
  struct Pads {
    int64_t before;
    int64_t after;
  };
  Pads PadsFor(int axis, int64_t size, int64_t taps) const;
  // What Positions gives, for sizes that it has accepted.
  int64_t Count(int axis, int64_t size, int64_t taps) const;
};

}  // namespace frieze

#endif  // FRIEZE_OPS_WINDOW_H_

#ifndef FRIEZE_OPS_RESIZE_H_
#define FRIEZE_OPS_RESIZE_H_

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "core/op.h"
#include "kernels/sampling.h"

namespace frieze {

// What the sizes given to a Resize mean.
enum class Fit : uint8_t {
  kStretch,  // They are the output's.
  kWithin,   // One scale serves all axes: the largest that exceeds no size,
  kCover,    // or the least that reaches every size.
};

// Resamples input 0 along `axes`. The other inputs are vectors with an entry for each of those, and
// one that is empty counts as absent. Exactly one of the last two is given.
struct Resize {
  // For Alignment::kRegion alone: where it begins on each axis, and then where it ends.
  static constexpr int kRegion = 1;
  static constexpr int kScales = 2;
  static constexpr int kSizes = 3;

  Sampling sampling = {};
  std::vector<int64_t> axes = {};  // Empty for all.
  Fit fit = Fit::kStretch;
  float outside = 0;             // The value where a region leaves the input.
  std::optional<int> rank = {};  // TensorFlow declares it.

  std::string_view name() const { return "Resize"; }
  void Rules(Solver& s) const;
  KernelOr Bind(Binder& b) const;
  Reading Reads(const Builder& b, int input, int axis) const;
  void Gradient(Backward& g) const;
  std::optional<Edges> Reorder(Builder& b, Ints order) const;
};

}  // namespace frieze

#endif  // FRIEZE_OPS_RESIZE_H_

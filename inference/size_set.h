#ifndef FRIEZE_INFERENCE_SIZE_SET_H_
#define FRIEZE_INFERENCE_SIZE_SET_H_

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "inference/dim.h"

namespace frieze {

// Exactly the values of one symbol, up to kLargest, that meet some conditions on it alone.
//
// Floor divisions make a condition periodic, but within one residue of the period they vanish: at
// H = 2k + 1, `2 * (H // 2) == H` is plainly false. What is left changes its truth at only a few
// points, which bisection finds. So the set is a few runs of k for each residue.
class SizeSet {
 public:
  static constexpr int64_t kLargest = INT32_MAX;
  // The work that one question may take, counted in the atoms that are simplified. A count of
  // steps would not do, as one step on a long chain of `%` costs what hundreds of others do.
  static constexpr int64_t kEffort = 4'000'000;

  // Takes the work that it does from `effort`. Nothing if the conditions are too irregular to work
  // out, or if that runs out.
  static std::optional<SizeSet> Of(std::span<const Condition> conditions, int64_t& effort);

  bool Contains(int64_t size) const;
  // The nearest member on one side, which may be `size` itself.
  std::optional<int64_t> AtLeast(int64_t size) const;
  std::optional<int64_t> AtMost(int64_t size) const;

  int64_t period() const { return static_cast<int64_t>(runs_.size()); }
  // The least size from which membership repeats with the period, up to the greatest member.
  int64_t RegularFrom() const;

 private:
  struct Run {
    int64_t first;
    int64_t last;
  };
  class Bisector;

  std::vector<std::vector<Run>> runs_;  // By residue, in order. They hold sizes, and not k.
};

}  // namespace frieze

#endif  // FRIEZE_INFERENCE_SIZE_SET_H_

// Channels-last convolution in float32: grouped, depthwise, strided, dilated or transposed.

#ifndef FRIEZE_KERNELS_CONV_H_
#define FRIEZE_KERNELS_CONV_H_

#include <cstddef>
#include <cstdint>
#include <vector>

#include "core/workers.h"
#include "kernels/conv_regions.h"
#include "kernels/depthwise.h"
#include "kernels/gemm.h"

namespace frieze::kernels {

// How PackWeights must see a filter, whose `depth` and `columns` are each group's input and output
// channels. It is the filter itself, unless that is depthwise: then the groups are side by side.
WeightLayout FilterPacking(const WeightLayout& filter);

// A convolution at one size of input. Immutable.
class ConvPlan {
 public:
  ConvPlan(const ConvGeometry& geometry, const WeightLayout& filter, const Workers& workers);

  size_t scratch_bytes() const { return segment_bytes_ + copy_bytes_ + padded_bytes_; }

  // `x` is dense, and `packed` is the filter under FilterPacking. The epilogue's rows are pixels.
  void Run(const float* x, const float* packed, const Epilogue& epilogue, std::byte* scratch,
           RowRing ring = {}) const;

  // Whether plans for any rows of this convolution take a ring.
  static bool TakesRing(const ConvGeometry& geometry, const WeightLayout& filter);

 private:
  const float* StorePadding(const float* x, float* padded) const;
  const float* RepeatChannels(const float* x, float* repeated) const;
  void RunTask(const GemmTask& task, const float* x, const Epilogue& epilogue,
               Segment* segments) const;

  WeightLayout filter_;
  WeightLayout packing_;
  bool depthwise_;
  bool narrow_;
  ConvAxis line_;          // The first axis as it was given,
  ConvGeometry geometry_;  // and all of them once any padding is stored.
  Workers workers_;
  std::vector<ConvRegion> regions_;
  std::vector<int64_t> first_tiles_;  // Of each region, and then the number of tiles.
  size_t segment_bytes_ = 0;
  size_t copy_bytes_ = 0;  // Of a narrow filter, or of a depthwise one's repeated input.
  size_t padded_bytes_ = 0;
};

}  // namespace frieze::kernels

#endif  // FRIEZE_KERNELS_CONV_H_

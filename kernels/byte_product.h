// Convolutions and matrix products of 8-bit integers. A matrix product is the convolution of a line
// of rows with a filter of one tap.

#ifndef FRIEZE_KERNELS_BYTE_PRODUCT_H_
#define FRIEZE_KERNELS_BYTE_PRODUCT_H_

#include <cstddef>
#include <cstdint>
#include <vector>

#include "absl/functional/function_ref.h"
#include "core/workers.h"
#include "kernels/byte_weights.h"
#include "kernels/conv_regions.h"

namespace frieze::kernels {

// A product at one size, of a channels-last input. Immutable.
class ByteProductPlan {
 public:
  static absl::StatusOr<ByteProductPlan> Make(const ConvGeometry& geometry,
                                              const WeightLayout& filter, bool is_signed,
                                              const Workers& workers);

  size_t scratch_bytes() const { return scratch_bytes_; }

  // Gives `finish` each block of Σ (x - zero) * weights, on any worker. Its rows are output pixels.
  void Run(const void* x, int32_t zero, const ByteWeights& weights, std::byte* scratch,
           absl::FunctionRef<void(SumBlock&)> finish) const;

 private:
  void Copy(const uint8_t* x, uint8_t fill, uint8_t* copy) const;

  WeightLayout filter_;
  Workers workers_;
  // The kernel reads a copy of the input if that needs padding, or has the wrong signedness, or if
  // the last quad would reach past its end.
  size_t scratch_bytes_ = 0;
  bool is_padded_ = false;
  int32_t shift_ = 0;  // What changing their signedness adds to the inputs.
  int64_t line_bytes_ = 0;
  std::vector<int64_t> line_offsets_;  // Where each line of the input lies in the copy.

  std::vector<int64_t> row_offsets_;
  std::vector<int64_t> quad_offsets_;
};

}  // namespace frieze::kernels

#endif  // FRIEZE_KERNELS_BYTE_PRODUCT_H_

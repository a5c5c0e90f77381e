// Winograd's convolution, of stride one, channels-last, in float32.
//
// The output is cut into patches. The input under a patch and the filter are each taken to a form
// in which they meet point by point, which leaves one matrix product for each point. A 3x3 filter
// and a 4x4 patch have 36 points, where the direct way has 144 products. The filter grows from its
// taps to as many points, and rounding errors are a few times larger. A NaN or an infinity in the
// input may make NaN of every patch that reads it.

#ifndef FRIEZE_KERNELS_WINOGRAD_H_
#define FRIEZE_KERNELS_WINOGRAD_H_

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "core/workers.h"
#include "kernels/conv_regions.h"
#include "kernels/gemm.h"
#include "kernels/winograd_form.h"
#include "kernels/winograd_transforms.h"

namespace frieze::kernels {

// The form that should be quickest, or none if the direct way should. Sizes may be guesses; the
// form then suits any others, if less well.
std::optional<WinogradForm> ChooseWinograd(const ConvGeometry& geometry, int64_t inputs,
                                           int64_t outputs);

// `filter` is dense and one group, with its taps first or last. `packed` has WinogradSize floats,
// and is good only for the instruction set now in use.
int64_t WinogradSize(WinogradForm form, const WeightLayout& filter);
void PackWinograd(WinogradForm form, const WeightLayout& filter, const float* weights,
                  float* packed);

// A convolution at one size of input, with one or two axes. Immutable.
class WinogradPlan {
 public:
  // `filter` may split the columns that were packed into groups.
  WinogradPlan(WinogradForm form, ConvGeometry geometry, const WeightLayout& filter,
               const Workers& workers);

  size_t scratch_bytes() const { return workers_.count() * bytes_each_; }

  // `x` is dense. The epilogue's rows are pixels.
  void Run(const float* x, const float* packed, const Epilogue& epilogue, std::byte* scratch) const;

 private:
  // An axis, and the patches along it. A patch's outputs are as far apart as the taps.
  struct Axis : ConvAxis {
    Axis(const ConvAxis& axis, WinogradForm form);

    int64_t patch;
    int64_t points;
    std::vector<int64_t> starts;
  };
  struct Block;

  void Locate(int64_t first_patch, Block& block) const;
  void TransformInputs(const float* x, const Block& block, float* inputs) const;
  void Multiply(const float* inputs, int64_t patches, const float* slab, int64_t columns,
                const float* end, float* sums) const;
  void TransformOutputs(const float* sums, int64_t columns, const Block& block,
                        const Epilogue& epilogue) const;

  WinogradForm form_;
  WinogradTransforms transforms_;
  int64_t batch_;
  Axis down_;
  Axis across_;
  WeightLayout filter_;
  Workers workers_;
  int64_t padded_depth_;
  // The floats from one point to the next, in a worker's inputs and in its sums.
  int64_t input_stride_;
  int64_t sum_stride_;
  size_t bytes_each_;
  std::vector<float> zeros_;  // A pixel of padding.
};

}  // namespace frieze::kernels

#endif  // FRIEZE_KERNELS_WINOGRAD_H_

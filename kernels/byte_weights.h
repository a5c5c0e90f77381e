// Weights of 8 bits, less their zero points, packed as kernels/byte_tiles.h describes.

#ifndef FRIEZE_KERNELS_BYTE_WEIGHTS_H_
#define FRIEZE_KERNELS_BYTE_WEIGHTS_H_

#include <cstdint>
#include <memory>
#include <vector>

#include "absl/functional/function_ref.h"
#include "core/memory.h"
#include "core/shapes.h"
#include "kernels/byte_tiles.h"
#include "kernels/gemm.h"

namespace frieze::kernels {

// The weights as a file has them.
struct ByteMatrix {
  WeightLayout layout = {};
  const void* bytes = nullptr;
  bool is_signed = true;
  Ints zeros = {};  // None, one for all, or one for each column of each group.
};

// Each group makes one channel from one.
bool IsOneToOne(const WeightLayout& layout);

class ByteWeights {
 public:
  using Allocator = absl::FunctionRef<absl::StatusOr<std::shared_ptr<void>>(size_t bytes)>;

  static absl::StatusOr<ByteWeights> Pack(const ByteMatrix& matrix,
                                          ByteMethod method = ByteMethod::Best(),
                                          Allocator allocate = AllocateBytes);

  // Fills a block, all of whose columns are in one group, or are one-to-one. Each tap has
  // DivideUp(depth, kQuad) quads. `zero` is the inputs' zero point.
  void Multiply(const ByteRows& rows, int32_t zero, SumBlock& block) const;

  const ByteMethod& method() const { return method_; }

 private:
  friend class BytePacker;

  struct PanelStart {
    int64_t step = 0;
    int64_t run = 0;
  };

  WeightLayout layout_;
  ByteMethod method_;
  int64_t width_ = 0;
  std::vector<uint32_t> column_sums_;  // These wrap, as the products' sums do.

  std::shared_ptr<void> steps_;
  std::vector<int32_t> quads_;
  std::vector<int32_t> runs_;
  std::vector<PanelStart> panels_;  // And the end of the last.

  std::vector<int16_t> one_to_one_;  // [tap][group], in place of panels.
};

}  // namespace frieze::kernels

#endif  // FRIEZE_KERNELS_BYTE_WEIGHTS_H_

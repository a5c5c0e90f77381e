#ifndef FRIEZE_OPS_PACKED_MATRIX_H_
#define FRIEZE_OPS_PACKED_MATRIX_H_

#include <cstdint>
#include <memory>

#include "core/op.h"
#include "core/weight.h"
#include "kernels/gemm.h"
#include "kernels/matmul.h"

namespace frieze {

// The constant right operand of a float32 MatMul. A large matrix whose every weight is a bfloat16,
// or a float16, is held as such, without loss.
class PackedMatrix {
 public:
  // Of the binder's constant input `i`.
  static absl::StatusOr<std::shared_ptr<const PackedMatrix>> Of(Binder& b, int i, bool transposed);

  kernels::RightForm form() const { return form_; }
  const void* data() const { return memory_.get(); }

  // The rest is for a single matrix.

  void ReadColumn(int64_t column, float* out) const;

  // Whether `columns` has the same bits as `count` columns from `first`, a multiple of
  // PanelWidth(). Unless they are the last, `count` is such a multiple too.
  bool HasColumns(int64_t first, int64_t count, const float* columns) const;

 private:
  size_t PackedBytes(const kernels::WeightLayout& layout) const;
  // Fails if the piece does not fit the form.
  bool Pack(const kernels::WeightLayout& layout, int64_t first, int64_t count, const float* piece,
            void* packed) const;
  absl::Status Read(const Binder& b, const Weight& weight, bool may_narrow);

  kernels::WeightLayout layout_;
  kernels::RightForm form_ = kernels::RightForm::kPacked;
  std::shared_ptr<void> memory_;
};

}  // namespace frieze

#endif  // FRIEZE_OPS_PACKED_MATRIX_H_

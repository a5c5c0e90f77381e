#include "ops/packed_matrix.h"

#include <algorithm>
#include <cstring>
#include <vector>

#include "inference/binder.h"
#include "kernels/half_gemm.h"

namespace frieze {
namespace {

using kernels::RightForm;
using kernels::WeightLayout;

// A smaller matrix stays in cache, where there is nothing to gain.
constexpr int64_t kLeastWeightsToNarrow = int64_t{64} * 1024;

}  // namespace

absl::StatusOr<std::shared_ptr<const PackedMatrix>> PackedMatrix::Of(Binder& b, int i,
                                                                     bool transposed) {
  const auto pack = [&](const Weight& weight) -> absl::StatusOr<PackedMatrix> {
    PackedMatrix matrix;
    const WeightLayout& layout = matrix.layout_ = kernels::RightOperand(weight.shape(), transposed);
    FRIEZE_TRY(matrix.Read(b, weight,
                           layout.groups == 1 && weight.size() >= kLeastWeightsToNarrow &&
                               std::min(layout.depth, layout.columns) >= kernels::PanelWidth()));
    return matrix;
  };
  return b.Pack<PackedMatrix>(i, transposed ? "transposed matrices" : "matrices", pack);
}

size_t PackedMatrix::PackedBytes(const WeightLayout& layout) const {
  return HalfOf(form_) ? kernels::HalfWords(layout) * sizeof(uint32_t)
                       : kernels::PackedSize(layout) * sizeof(float);
}

bool PackedMatrix::Pack(const WeightLayout& layout, int64_t first, int64_t count,
                        const float* piece, void* packed) const {
  const std::optional<DType> half = HalfOf(form_);
  if (!half) {
    kernels::PackPiece(layout, first, count, piece, static_cast<float*>(packed));
    return true;
  }
  if (!kernels::AreHalves(*half, piece, count)) return false;
  kernels::PackHalfPiece(*half, layout, first, count, piece, static_cast<uint32_t*>(packed));
  return true;
}

// The first piece picks the form, and the weights are read again only if a later one refutes it.
absl::Status PackedMatrix::Read(const Binder& b, const Weight& weight, bool may_narrow) {
  absl::StatusOr<std::shared_ptr<void>> memory = std::shared_ptr<void>();
  bool fits = true;
  const auto visit = [&](int64_t first, int64_t count, const void* elements) {
    const auto* piece = static_cast<const float*>(elements);
    if (first == 0) {
      const auto suits = [&](RightForm form) {
        return may_narrow && kernels::AreHalves(*HalfOf(form), piece, count);
      };
      form_ = suits(RightForm::kBfloats)    ? RightForm::kBfloats
              : suits(RightForm::kFloat16s) ? RightForm::kFloat16s
                                            : RightForm::kPacked;
      memory = b.Allocate(PackedBytes(layout_));
    }
    fits = fits && memory.ok() && Pack(layout_, first, count, piece, memory->get());
  };
  FRIEZE_TRY(weight.Stream(kernels::PackingUnit(layout_), visit));
  FRIEZE_ASSIGN(memory_, std::move(memory));
  return fits ? absl::OkStatus() : Read(b, weight, /*may_narrow=*/false);
}

void PackedMatrix::ReadColumn(int64_t column, float* out) const {
  const int64_t depth = layout_.depth;
  if (const std::optional<DType> half = HalfOf(form_)) {
    return kernels::UnpackHalfColumn(*half, static_cast<const uint32_t*>(data()), depth, column,
                                     out);
  }
  const int64_t first = column - column % kernels::PanelWidth();
  const int64_t width =
      kernels::PaddedColumns(std::min(kernels::PanelWidth(), layout_.columns - first));
  const float* from = static_cast<const float*>(data()) + first * depth + (column - first);
  for (int64_t k = 0; k < depth; ++k) out[k] = from[k * width];
}

bool PackedMatrix::HasColumns(int64_t first, int64_t count, const float* columns) const {
  const int64_t depth = layout_.depth, width = kernels::PanelWidth();
  const size_t panel_bytes = PackedBytes(WeightLayout::Matrices(1, depth, width, true));
  std::vector<std::byte> packed(panel_bytes);
  for (int64_t n = 0; n < count; n += width) {
    const WeightLayout panel = WeightLayout::Matrices(1, depth, std::min(width, count - n), true);
    const auto* own = static_cast<const std::byte*>(data()) + (first + n) / width * panel_bytes;
    if (!Pack(panel, 0, depth * panel.columns, columns + n * depth, packed.data()) ||
        std::memcmp(packed.data(), own, PackedBytes(panel)) != 0) {
      return false;
    }
  }
  return true;
}

}  // namespace frieze

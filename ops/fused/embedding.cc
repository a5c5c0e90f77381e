#include "ops/fused/embedding.h"

#include <algorithm>
#include <optional>

#include "inference/binder.h"
#include "inference/solver.h"
#include "kernels/gather.h"
#include "ops/packed_matrix.h"

namespace frieze {
namespace {

constexpr int kMatrix = 2;

using OwnTable = std::optional<Tensor>;

// Nothing, if the table's rows are the matrix's columns. It is read only once either way.
absl::StatusOr<OwnTable> TableUnlessTied(const Weight& table, const PackedMatrix& matrix) {
  const int64_t depth = table.shape()[1];
  std::optional<absl::StatusOr<Tensor>> own;
  const auto visit = [&](int64_t first, int64_t count, const void* elements) {
    const auto* piece = static_cast<const float*>(elements);
    if (!own && matrix.HasColumns(first / depth, count / depth, piece)) return;
    const bool is_new = !own;
    if (is_new) own = AllocateTensor(DType::kFloat32, table.shape());
    if (!own->ok()) return;
    auto* const rows = MutableData<float>(**own);
    for (int64_t i = 0; is_new && i < first; i += depth) matrix.ReadColumn(i / depth, rows + i);
    std::copy_n(piece, count, rows + first);
  };
  FRIEZE_TRY(table.Stream(kernels::PanelWidth() * depth, visit));
  if (!own) return OwnTable();
  FRIEZE_TRY(own->status());
  return OwnTable(**own);
}

}  // namespace

void Embedding::Rules(Solver& s) const { gather.RulesAlong(s, Shape{0}); }

KernelOr Embedding::Bind(Binder& b) const {
  FRIEZE_ASSIGN(const auto matrix, PackedMatrix::Of(b, kMatrix, transposed));
  const std::string packing = Cat("unless at ", reinterpret_cast<uintptr_t>(matrix.get()));
  FRIEZE_ASSIGN(const auto own, b.Pack<OwnTable>(0, packing, [&](const Weight& table) {
    return TableUnlessTied(table, *matrix);
  }));
  return Kernel{.prepare = [matrix, own, gather = gather](Setup& setup) -> RunnerOr {
    const kernels::GatherSizes sizes = {.rows = setup.input_shape(0)[0],
                                        .picks = Product(setup.input_shape(1)),
                                        .width = setup.input_shape(0)[1]};
    setup.NeedScratch(sizes.picks * sizeof(int64_t));
    return [=](const Call& call) -> absl::Status {
      auto* const rows = call.scratch<int64_t>();
      auto* const y = call.out<float>(0);
      FRIEZE_TRY(kernels::FindRows(call.input(1), sizes.picks, Ints(&sizes.rows, 1),
                                   gather.negative_indices, rows, call.workers()));
      if (*own) {
        kernels::GatherRows(DType::kFloat32, sizes, (*own)->data(), rows, y, call.workers());
        return absl::OkStatus();
      }
      call.workers().For(sizes.picks, [&](int64_t i, int /*worker*/) {
        matrix->ReadColumn(rows[i], y + i * sizes.width);
      });
      return absl::OkStatus();
    };
  }};
}

}  // namespace frieze

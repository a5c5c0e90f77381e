#include "core/weight.h"

#include <algorithm>
#include <utility>

#include "core/dtypes.h"
#include "core/memory.h"
#include "core/shapes.h"

namespace frieze {

Weight::Weight(Tensor tensor)
    : state_(std::make_shared<State>(State{tensor.dtype(), tensor.shape(), std::move(tensor)})) {}

Weight::Weight(DType dtype, Shape shape, Reader read, RangeReader read_range, int cost)
    : state_(std::make_shared<State>(
          State{dtype, std::move(shape), {}, std::move(read), std::move(read_range), cost})) {}

int64_t Weight::size() const { return Product(shape()); }

size_t Weight::byte_size() const { return (size() * BitWidth(dtype()) + 7) / 8; }

absl::StatusOr<Tensor> Weight::Load() const {
  if (state_->tensor) return *state_->tensor;
  return state_->read();
}

absl::Status Weight::Stream(int64_t unit, Visitor visit) const {
  constexpr int64_t kPieceBytes = int64_t{192} << 10;
  const int64_t total = size();
  if (total == 0) return absl::OkStatus();
  if (!state_->read_range) {
    FRIEZE_ASSIGN(const Tensor tensor, Load());
    visit(0, total, tensor.data());
    return absl::OkStatus();
  }
  const auto width = static_cast<int64_t>(ElementBytes(dtype()));
  const int64_t piece = std::min(total, RoundUp(kPieceBytes / width, unit));
  FRIEZE_ASSIGN(const std::shared_ptr<void> buffer, AllocateBytes(piece * width));
  for (int64_t first = 0; first < total; first += piece) {
    const int64_t count = std::min(piece, total - first);
    FRIEZE_TRY(state_->read_range(first * width, count * width, buffer.get()));
    visit(first, count, buffer.get());
  }
  return absl::OkStatus();
}

}  // namespace frieze

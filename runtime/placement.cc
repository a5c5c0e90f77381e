// Where an Executor puts each value in its arena.

#include <algorithm>

#include "core/dtypes.h"
#include "core/memory.h"
#include "runtime/executor.h"

namespace frieze {

// `lodgings` is by slot, or else empty.
absl::Status Executor::PlaceMemory(int index, std::span<const Lodging> lodgings) {
  const Plan::Step& step = plan_.steps[index];
  Prepared& prepared = prepared_[index];
  prepared.output_stride = 0;
  int donor = -1;
  for (const int slot : step.outputs) {
    if (plan_.slots[slot].storage != Plan::Storage::kArena) continue;
    Arena::Block& block = blocks_[slot];
    if (!needed_[index]) {
      block = {};
      continue;
    }
    if (!lodgings.empty() && lodgings[slot].host >= 0) {
      const Lodging& lodging = lodgings[slot];
      Arena::Block& host = blocks_[lodging.host];
      if (host.data == nullptr) {
        FRIEZE_ASSIGN(host, arena_.Take(tensor(lodging.host).byte_size()));
      }
      TensorAccess::Point(tensor(slot), host.data + lodging.offset);
      if (slot == step.outputs[0]) prepared.output_stride = lodging.stride;
      continue;
    }
    const auto fit = std::find_if(step.donors.begin(), step.donors.end(), [&](int input) {
      return slot == step.outputs[0] && shape(input) == shape(slot);
    });
    if (fit != step.donors.end()) {
      donor = plan_.slots[*fit].root;
      block = blocks_[donor];
    } else if (lodgings.empty() || block.data == nullptr) {  // A host has been placed already.
      FRIEZE_ASSIGN(block, arena_.Take(tensor(slot).byte_size()));
    }
    TensorAccess::Point(tensor(slot), block.data);
  }

  // Nothing else is placed before the step has run, so all that it frees can be given back now.
  FRIEZE_ASSIGN(const Arena::Block scratch,
                arena_.Take(needed_[index] ? prepared.scratch_bytes : 0));
  prepared.scratch = scratch.data;
  arena_.Give(scratch);
  for (const int slot : step.expiring) {
    if (slot != donor) arena_.Give(blocks_[slot]);
  }
  return absl::OkStatus();
}

// Fills `lodgings_` for the sizes of the last run, and says whether there are any.
bool Executor::FindLodgings() {
  lodgings_.assign(plan_.slots.size(), {});
  bool found = false;
  // A size may change at this step. No piece waits across it, since its host might then not fit.
  int last_unsure = -1;
  for (int index = 0; index < std::ssize(plan_.steps); ++index) {
    const Plan::Step& step = plan_.steps[index];
    if (!needed_[index]) continue;
    if (prepared_[index].volatile_inputs || (step.kernel.makes_outputs && !step.steady)) {
      last_unsure = index;
    }
    int counted = 0;
    int64_t before = 0;  // The elements of the first `counted` inputs.
    for (const Plan::Piece& piece : step.pieces) {
      while (counted < piece.input) before += tensor(step.inputs[counted++]).size();
      const Tensor& whole = tensor(step.outputs[0]);
      const Tensor& part = tensor(step.inputs[piece.input]);
      const int root = plan_.slots[step.inputs[piece.input]].root;
      if (plan_.slots[root].first_step <= last_unsure || part.rank() != whole.rank() ||
          part.size() == 0 || part.size() >= whole.size()) {
        continue;
      }
      // They differ only on the Concat's axis.
      const auto axis = static_cast<int>(
          std::mismatch(part.shape().begin(), part.shape().end(), whole.shape().begin()).first -
          part.shape().begin());
      const AroundAxis around(whole.shape(), axis);
      const size_t offset = before / around.outer * ElementBytes(whole.dtype());
      if (around.outer == 1 ? offset % kAlignment == 0
                            : piece.may_be_strided && axis == whole.rank() - 1) {
        lodgings_[root] = {step.outputs[0], offset, around.outer == 1 ? 0 : around.size};
        found = true;
      }
    }
  }
  return found;
}

absl::Status Executor::Settle() {
  if (FindLodgings()) {
    adapting_ = true;  // For the next run, should this one fail.
    arena_.Reset();
    std::fill(blocks_.begin(), blocks_.end(), Arena::Block());
    for (int index = 0; index < std::ssize(plan_.steps); ++index) {
      const Plan::Step& step = plan_.steps[index];
      FRIEZE_TRY(PlaceMemory(index, lodgings_));
      if (step.kernel.is_view && needed_[index]) {
        TensorAccess::Point(tensor(step.outputs[0]), tensor(step.inputs[0]).data());
      }
    }
    adapting_ = false;
  }
  settled_ = true;
  return absl::OkStatus();
}

}  // namespace frieze

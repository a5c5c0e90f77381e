#include "runtime/arena.h"

#include <algorithm>
#include <functional>

#include "core/memory.h"
#include "core/run_context.h"
#include "core/shapes.h"

namespace frieze {
namespace {

// The first gap that starts after `data`.
auto GapAfter(std::vector<Arena::Block>& gaps, const std::byte* data) {
  return std::upper_bound(gaps.begin(), gaps.end(), data,
                          [](const std::byte* address, const Arena::Block& gap) {
                            return std::less<>()(address, gap.data);
                          });
}

}  // namespace

absl::StatusOr<Arena::Block> Arena::Take(size_t bytes) {
  constexpr size_t kLeastChunk = size_t{1} << 14;
  constexpr size_t kMostGenerous = size_t{1} << 28;
  constexpr size_t kRoom = 32;
  if (bytes == 0) return Block();
  FRIEZE_TRY(CheckFitsInMemory(bytes));
  bytes = RoundUp(static_cast<int64_t>(bytes), kAlignment);
  const Block* best = nullptr;
  for (const Block& gap : gaps_) {
    if (gap.bytes >= bytes && (!best || gap.bytes < best->bytes)) best = &gap;
  }
  Block block = {best ? best->data : nullptr, bytes};
  if (!best) {
    FRIEZE_TRY(Charge().Add(bytes));  // So that what will be refused is not even asked for.
    // A block that must start a chunk of its own leaves the gaps in the others idle, so leave
    // plenty of room.
    const size_t generous = std::min(kRoom * std::max(bytes, kLeastChunk), kMostGenerous);
    FRIEZE_ASSIGN(block.data, AddChunk(WithRoom(bytes, generous)));
  }
  FRIEZE_TRY(ChargeFor(block));
  Claim(block);
  return block;
}

absl::Status Arena::ChargeFor(Block block) {
  for (Chunk& chunk : chunks_) {
    const size_t offset =
        reinterpret_cast<uintptr_t>(block.data) - reinterpret_cast<uintptr_t>(chunk.memory.get());
    if (offset >= chunk.bytes || offset + block.bytes <= chunk.reached) continue;
    FRIEZE_TRY(chunk.charge.Add(offset + block.bytes - chunk.reached));
    chunk.reached = offset + block.bytes;
  }
  return absl::OkStatus();
}

absl::StatusOr<std::byte*> Arena::AddChunk(size_t bytes) {
  const RunContext::Scope uncharged(nullptr);
  // AllocateBytes leaves slack after each chunk, so gaps of two chunks never touch.
  FRIEZE_ASSIGN(std::shared_ptr<void> memory, AllocateBytes(bytes));
  auto* const data = static_cast<std::byte*>(memory.get());
  chunks_.push_back({std::move(memory), bytes});
  Give({data, bytes});
  return data;
}

void Arena::Give(Block block) {
  if (block.bytes == 0) return;
  auto next = GapAfter(gaps_, block.data);
  if (next != gaps_.end() && block.data + block.bytes == next->data) {
    block.bytes += next->bytes;
    next = gaps_.erase(next);
  }
  if (next != gaps_.begin() && next[-1].data + next[-1].bytes == block.data) {
    next[-1].bytes += block.bytes;
  } else {
    gaps_.insert(next, block);
  }
}

void Arena::Reset() {
  gaps_.clear();
  for (const Chunk& chunk : chunks_) {
    Give({static_cast<std::byte*>(chunk.memory.get()), chunk.bytes});
  }
}

void Arena::Claim(Block block) {
  if (block.bytes == 0) return;
  const auto found = GapAfter(gaps_, block.data) - 1;
  const Block gap = *found;
  gaps_.erase(found);
  const size_t before = block.data - gap.data;
  Give({gap.data, before});
  Give({block.data + block.bytes, gap.bytes - before - block.bytes});
}

absl::Status Arena::Gather() {
  size_t total = 0;
  for (const Chunk& chunk : chunks_) total += chunk.bytes;
  chunks_.clear();
  gaps_.clear();
  return AddChunk(WithRoom(0, total)).status();
}

}  // namespace frieze

#ifndef FRIEZE_RUNTIME_ARENA_H_
#define FRIEZE_RUNTIME_ARENA_H_

#include <cstddef>
#include <memory>
#include <vector>

#include "core/budget.h"
#include "core/status.h"

namespace frieze {

// The memory for one run's intermediate tensors. Blocks are taken and given back as a run meets new
// sizes; a run with the same sizes as the last keeps its blocks, and never comes here.
class Arena {
 public:
  struct Block {
    std::byte* data = nullptr;
    size_t bytes = 0;
  };

  // The smallest gap that fits, or else a new chunk.
  absl::StatusOr<Block> Take(size_t bytes);
  void Give(Block block);

  // Makes everything free; `Claim` then takes back particular blocks.
  void Reset();
  void Claim(Block block);

  // A block cannot span chunks, so several are a poor fit for the next sizes. This trades them for
  // one as large as all of them, where the machine allows, and invalidates every block.
  bool is_scattered() const { return chunks_.size() > 1; }
  absl::Status Gather();

 private:
  struct Chunk {
    std::shared_ptr<void> memory;
    size_t bytes;
    // A budget is charged only for as much of the chunk as has ever been taken.
    size_t reached = 0;
    Charge charge = {};
  };

  absl::StatusOr<std::byte*> AddChunk(size_t bytes);
  absl::Status ChargeFor(Block block);

  std::vector<Chunk> chunks_;
  std::vector<Block> gaps_;  // By address.
};

}  // namespace frieze

#endif  // FRIEZE_RUNTIME_ARENA_H_

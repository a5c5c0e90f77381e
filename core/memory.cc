#include "core/memory.h"

#include <sys/mman.h>

#include <algorithm>
#include <cstdlib>
#include <utility>

#include "core/budget.h"
#include "core/machine.h"

namespace frieze {
namespace {

// A huge page is several times quicker to touch first than its 512 small ones. The start of a block
// is left out, so that one of which little is used stays cheap.
void PreferHugePages(void* block, size_t bytes) {
  constexpr size_t kHugePage = size_t{2} << 20;
  if (bytes < 2 * kHugePage) return;
  void* start = static_cast<std::byte*>(block) + kHugePage / 2;
  bytes -= kHugePage / 2;
  if (std::align(kHugePage, kHugePage, start, bytes)) {
    madvise(start, bytes / kHugePage * kHugePage, MADV_HUGEPAGE);
  }
}

}  // namespace

absl::Status CheckFitsInMemory(size_t bytes) {
  if (bytes <= AvailableMemory()) return absl::OkStatus();
  return OutOfMemory("needs ", bytes >> 20, " MiB of memory, but the machine has ",
                     AvailableMemory() >> 20, " MiB for this process");
}

size_t WithRoom(size_t needed, size_t wished) {
  return std::max(needed, std::min(wished, AvailableMemory() / 2));
}

absl::StatusOr<std::shared_ptr<void>> AllocateBytes(size_t bytes) {
  FRIEZE_TRY(CheckFitsInMemory(bytes));
  Charge charge;
  FRIEZE_TRY(charge.Add(bytes));
  // Aligned by hand, because glibc's aligned allocation is slow and cannot reuse a freed block for
  // the next request of the same size.
  size_t space = bytes + kAlignment;
  void* start = std::malloc(space);
  if (start == nullptr) return OutOfMemory("could not allocate ", bytes >> 20, " MiB");
  PreferHugePages(start, space);
  std::shared_ptr<void> block(start, ChargedDeleter{std::free, std::move(charge)});
  return std::shared_ptr<void>(block, std::align(kAlignment, bytes, start, space));
}

}  // namespace frieze

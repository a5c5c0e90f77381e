#include "ops/work_tables.h"

#include <algorithm>

#include "core/memory.h"

namespace frieze {

absl::Status ChargeForTable(int64_t entries, size_t entry_bytes, Charge& charge) {
  constexpr size_t kLeastCounted = size_t{64} << 20;
  size_t bytes = 0;
  if (__builtin_mul_overflow(entries, entry_bytes, &bytes)) bytes = SIZE_MAX;
  if (bytes < kLeastCounted) return absl::OkStatus();
  FRIEZE_TRY(CheckFitsInMemory(bytes));
  return charge.Add(bytes);
}

absl::Status CheckTableFits(int64_t entries, size_t entry_bytes) {
  Charge charge;
  return ChargeForTable(entries, entry_bytes, charge);
}

// A growing string may double.
absl::Status CheckTextFits(double bytes) { return CheckTableFits(std::min(bytes, 0x1p62), 2); }

}  // namespace frieze

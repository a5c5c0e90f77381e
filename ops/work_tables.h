// The memory of tables that a kernel builds in standard containers, where no limit would see it.

#ifndef FRIEZE_OPS_WORK_TABLES_H_
#define FRIEZE_OPS_WORK_TABLES_H_

#include <cstddef>
#include <cstdint>

#include "core/budget.h"
#include "core/status.h"

namespace frieze {

// Call this before building a table whose length is the model's to choose. A large one is added to
// `charge`, or refused; a small one is not counted.
absl::Status ChargeForTable(int64_t entries, size_t entry_bytes, Charge& charge);

// Refuses likewise, but holds no charge.
absl::Status CheckTableFits(int64_t entries, size_t entry_bytes);

// For an op whose strings may be far longer than those it was given.
absl::Status CheckTextFits(double bytes);

}  // namespace frieze

#endif  // FRIEZE_OPS_WORK_TABLES_H_

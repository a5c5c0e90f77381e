// The caller's memory that the outputs of one run go to.

#ifndef FRIEZE_API_OUTPUT_BUFFERS_H_
#define FRIEZE_API_OUTPUT_BUFFERS_H_

#include <cstddef>
#include <span>
#include <vector>

#include "core/status.h"
#include "frieze/session.h"
#include "runtime/executor.h"

namespace frieze {

class OutputBuffers {
 public:
  // `buffer` outlives this, and is for the output at `place` among those of the run.
  absl::Status Add(const OutputBuffer& buffer, size_t place, const ValueInfo& output,
                   std::span<const Value* const> inputs);

  // Those that may be written while the run goes on, since no input lies in them.
  std::span<const RunControl::Offer> offers() const { return offers_; }

  // Moves each output that is not in its buffer yet, and makes it a view of that.
  absl::Status Fill(std::vector<NamedValue>& outputs) const;

 private:
  struct Entry {
    const OutputBuffer* buffer;
    size_t place;
  };

  std::vector<Entry> entries_;
  std::vector<RunControl::Offer> offers_;
};

}  // namespace frieze

#endif  // FRIEZE_API_OUTPUT_BUFFERS_H_

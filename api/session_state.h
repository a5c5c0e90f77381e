#ifndef FRIEZE_API_SESSION_STATE_H_
#define FRIEZE_API_SESSION_STATE_H_

#include <atomic>
#include <memory>
#include <string>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/inlined_vector.h"
#include "api/program.h"
#include "core/run_context.h"
#include "frieze/session.h"
#include "loaders/model_file.h"

namespace frieze {

class Session::State {
 public:
  State(const Model& model, const SessionOptions& options);

  const Program& program() const { return *program_; }
  const Workers& workers() const { return workers_; }

  // Among the program's inputs; -1 for an input that the outputs do not need.
  std::optional<int> Position(const std::string& name) const;
  // The feeds in the order of the program's inputs.
  using Feeds = absl::InlinedVector<const Value*, 16>;
  absl::StatusOr<Feeds> Arrange(const std::vector<NamedValue>& feeds) const;
  absl::StatusOr<size_t> FindOutput(const std::string& name) const;

  Outputs Run(const std::vector<NamedValue>& inputs, const RunOptions& options) const;
  MemoryEstimate EstimateMemory(const std::map<std::string, Shape>& input_shapes) const;

 private:
  RunContext NextContext(const RunOptions& options) const;

  NameSpelling canonical_;
  Workers workers_;
  bool flushes_subnormals_;
  std::shared_ptr<Budget> budget_;
  std::optional<uint64_t> seed_;
  mutable std::atomic<uint64_t> seeded_runs_ = 0;
  std::unique_ptr<const Program> program_;
  absl::flat_hash_map<std::string, int> positions_;
  std::map<size_t, Value> defaults_;  // By position.
};

struct SessionAccess {
  static const Session::State& state(const Session& session) { return *session.state_; }
};

}  // namespace frieze

#endif  // FRIEZE_API_SESSION_STATE_H_

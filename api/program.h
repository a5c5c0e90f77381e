#ifndef FRIEZE_API_PROGRAM_H_
#define FRIEZE_API_PROGRAM_H_

#include <memory>
#include <mutex>
#include <optional>
#include <span>

#include "core/graph.h"
#include "frieze/session.h"
#include "inference/guard.h"
#include "runtime/executor_pool.h"

namespace frieze {

// The pipeline from a graph to plans, and the choice among those for each run.
//
// The optimised plan rests on the contract and on assumptions, which a guard tests. Inputs that
// break the contract are refused with an explanation; those that break only an assumption run on
// the plain plan. The two are made together, so that they share their packed weights and the file
// is never read again.
class Program {
 public:
  static absl::StatusOr<std::unique_ptr<const Program>> Compile(Graph graph,
                                                                const SessionOptions& options,
                                                                const Workers& workers);

  // With the dtypes that the rules gave them.
  const std::vector<Port>& inputs() const { return graph_.inputs(); }
  const std::vector<Port>& outputs() const { return graph_.outputs(); }

  // Their kinds and dtypes as the rules found them, and their shapes as they are declared.
  const std::vector<ValueInfo>& input_infos() const { return input_infos_; }
  const std::vector<ValueInfo>& output_infos() const { return output_infos_; }

  // The plan for these inputs, which are in order; or why the model cannot take them.
  absl::StatusOr<const ExecutorPool*> Choose(std::span<const Value* const> values) const;

  // Frees what earlier runs have left for the next.
  void Trim() const;

 private:
  absl::Status Explain(std::span<const Shape* const> shapes) const;

  Graph graph_;  // Before any pass that rests on facts, and without its large weights.
  std::vector<ValueInfo> input_infos_;
  std::vector<ValueInfo> output_infos_;
  std::optional<Guard> guard_;
  std::optional<ExecutorPool> optimised_;
  std::optional<ExecutorPool> plain_;

  // The last sizes that were accepted, and their plan, so as not to test or solve for them again.
  // No run waits for the lock, which a forked child may find held for ever.
  mutable std::mutex mutex_;
  mutable std::vector<Shape> last_shapes_;
  mutable const ExecutorPool* last_pool_ = nullptr;
};

}  // namespace frieze

#endif  // FRIEZE_API_PROGRAM_H_

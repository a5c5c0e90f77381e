#ifndef FRIEZE_RUNTIME_EXECUTOR_H_
#define FRIEZE_RUNTIME_EXECUTOR_H_

#include <array>
#include <chrono>
#include <span>
#include <string>
#include <vector>

#include "core/run_context.h"
#include "runtime/arena.h"
#include "runtime/plan.h"

namespace frieze {

// What an executor is told of one run, besides its RunContext.
struct RunControl {
  // Memory that an output may be computed in, if it fits.
  struct Offer {
    size_t place;  // Among the wanted outputs.
    void* data;
    size_t bytes;
  };

  Workers workers = {};
  // If not null, has an entry for each step, to which the step's time is added.
  std::vector<std::chrono::nanoseconds>* profile = nullptr;
  // The outputs that will be taken; if it is empty, all. Steps that they do not need are skipped.
  std::span<const size_t> wanted = {};
  std::span<const Offer> offers = {};
};

// Runs a plan, one run at a time, and keeps between runs whatever depends only on sizes: each
// step's output shapes and prepared kernel, the layout of the arena, and the results of shape
// arithmetic. So a run with the sizes of the last one only calls kernels. From the first step at
// which a size differs, it goes on *adapting*: rules are run and memory is placed as it goes.
// The first run that needs no adapting knows every size beforehand, and so *settles*: it places
// memory again, with the inputs of each Concat inside its output.
class Executor {
 public:
  explicit Executor(const Plan& plan);

  // `inputs` are in the plan's order and have its dtypes.
  absl::Status Run(std::span<const Value* const> inputs, const RunControl& control);

  // After a run: gives each wanted output and its place among them. It owns its memory, unless
  // that was offered.
  using Receiver = absl::FunctionRef<void(size_t index, Value output)>;
  absl::Status TakeOutputs(Receiver receive);

  // The same for a body, as a BodyRunner does.
  absl::Status RunAsBody(std::span<Value> inputs, std::span<Value> outputs,
                         const RunControl& control);

  // The most memory that runs would hold, on inputs that have shapes and no elements. It is not
  // complete if it leaves out steps whose sizes depend on the data.
  struct Needs {
    size_t bytes = 0;
    bool complete = true;
  };
  absl::StatusOr<Needs> Rehearse(std::span<const Value* const> inputs, const Workers& workers) &&;

  // As of the last run.
  const Shape& shape(int slot) const { return ValueAccess::tensor(values_[slot]).shape(); }

 private:
  // What a step was last prepared for, and with what result.
  struct Prepared {
    std::vector<Value*> inputs;
    std::vector<Value*> outputs;
    bool valid = false;
    std::vector<int64_t> sizes;    // Each input's rank, then its shape.
    std::vector<int> watched;      // The inputs whose elements were read,
    std::string elements;          // and their bytes.
    bool volatile_inputs = false;  // Some of those can change while no size does.
    Runner run;                    // Empty if there is nothing to compute.
    size_t scratch_bytes = 0;
    void* scratch = nullptr;
    int64_t output_stride = 0;  // 0 unless output 0 is some columns of a Concat's.
    bool renews = false;        // Some output is not in the arena.
  };

  // Where a slot lies inside the output of a Concat.
  struct Lodging {
    int host = -1;
    size_t offset = 0;   // In bytes.
    int64_t stride = 0;  // In elements; 0 if its rows are adjacent.
  };

  Tensor& tensor(int slot) { return ValueAccess::tensor(values_[slot]); }

  // Memory that an output had on its last two runs, to be used again once it has been let go. A
  // loop or a caller holds one, as the next input, while the other is filled.
  using Spares = std::array<Tensor, 2>;

  void Borrow(int slot, const Tensor& input, std::shared_ptr<void> owner);
  absl::Status RunSteps(const RunControl& control);
  absl::Status RunStep(int index, const RunControl& control);
  absl::Status RunStoppableStep(int index, const RunControl& control, const RunContext& context);
  absl::StatusOr<bool> RehearseStep(int index, const Workers& workers);
  size_t CopiedOutputBytes();
  int OutputSlot(size_t place) const {
    return plan_.outputs[wanted_.empty() ? place : wanted_[place]];
  }
  void ListRecurringSteps();
  absl::Status Renew(int slot);
  void StartAdapting(int index);
  absl::Status Prepare(int index, const Workers& workers);
  absl::Status PlaceMemory(int index, std::span<const Lodging> lodgings = {});
  bool FindLodgings();
  absl::Status Settle();
  absl::Status TakeGivenOutputs(int index);
  absl::StatusOr<Value> TakeOutput(int slot);
  void Release(int slot);

  const Plan& plan_;
  std::vector<Value> values_;         // By slot.
  std::vector<Arena::Block> blocks_;  // By slot, for those in the arena.
  std::vector<Shape> given_shapes_;   // By slot, for those that kernels make.
  std::vector<Prepared> prepared_;    // By step.
  std::vector<Spares> spares_;        // By slot.
  std::vector<Lodging> lodgings_;     // By slot.
  std::vector<size_t> wanted_;        // As of the last run,
  std::vector<bool> needed_;          // and the steps that it took.
  std::vector<int> recurring_;        // The steps that have work while no size changes.
  std::span<const RunControl::Offer> offers_;
  Arena arena_;
  bool is_body_ = false;
  bool adapting_ = true;
  bool settled_ = false;
};

}  // namespace frieze

#endif  // FRIEZE_RUNTIME_EXECUTOR_H_

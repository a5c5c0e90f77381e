#ifndef FRIEZE_RUNTIME_PLAN_H_
#define FRIEZE_RUNTIME_PLAN_H_

#include <memory>
#include <span>
#include <vector>

#include "core/graph.h"
#include "core/kernel.h"
#include "core/workers.h"
#include "inference/analysis.h"
#include "inference/weight_store.h"

namespace frieze {

// A graph made ready to run: its kernels bound and its weights loaded, and for each value, where it
// lives and until when. Immutable, and independent of sizes; an Executor runs it.
struct Plan {
  // Where a value's elements are.
  enum class Storage : uint8_t {
    kOutside,  // An input or a constant, which is never written.
    kView,     // Those of another slot, its `root`.
    kArena,
    kKept,   // Its own, from run to run, because it depends only on the input sizes.
    kFresh,  // Its own, anew on each run: it leaves with the caller, or holds strings.
    kGiven,  // Whatever its kernel makes.
  };

  // One value.
  struct Slot {
    Storage storage = Storage::kOutside;
    DType dtype = DType::kFloat32;
    ValueKind kind = ValueKind::kTensor;
    int root = 0;         // The slot that holds its elements: itself, unless it is a view.
    int first_step = -1;  // The step that makes it.
    int last_step = -1;   // The last that reads it or, for a root, any view of it.
    bool steady = false;  // Its value is settled by the input sizes.
    Value constant = {};  // Its shape alone, if every reader has packed it.

    // Whether it holds memory that is made on each run.
    bool is_transient() const {
      return !steady && (storage == Storage::kFresh || storage == Storage::kGiven);
    }
  };

  struct Piece {
    int input;
    bool may_be_strided;  // Its maker can leave gaps between rows, and nothing else reads it.
  };

  struct Step {
    Op op;
    std::shared_ptr<const Origin> origin;
    Kernel kernel = {};
    std::vector<int> inputs = {};  // Slots; -1 for an absent input.
    std::vector<int> outputs = {};
    bool steady = false;  // It need run only when the input sizes have changed.
    // Inputs whose memory output 0 may take, if their shapes turn out equal.
    std::vector<int> donors = {};
    // For each input, whether its value may be moved away.
    std::vector<bool> spare = {};
    // The roots that nothing reads after this step.
    std::vector<int> expiring = {};
    // Those among them that hold memory made for this run.
    std::vector<int> released = {};
    // Of a Concat: the inputs that could be made inside its output.
    std::vector<Piece> pieces = {};
    bool root = false;  // It runs whichever outputs are wanted.
  };

  // The graph is tidy and lowered, and `analysis` has a dtype for each of its edges.
  static absl::StatusOr<std::unique_ptr<const Plan>> Make(const Graph& graph,
                                                          const Analysis& analysis,
                                                          WeightStore& store,
                                                          const Workers& workers);

  // For each step, whether these outputs need it.
  std::vector<bool> StepsFor(std::span<const size_t> wanted) const;

  std::vector<Slot> slots;
  std::vector<Step> steps;
  std::vector<int> inputs;
  std::vector<int> outputs;
};

}  // namespace frieze

#endif  // FRIEZE_RUNTIME_PLAN_H_

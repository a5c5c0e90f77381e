#include "runtime/plan.h"

#include <algorithm>
#include <optional>
#include <set>

#include "absl/container/flat_hash_map.h"
#include "inference/binder.h"
#include "runtime/body.h"

namespace frieze {
namespace {

using Storage = Plan::Storage;

absl::Status FirstFailure(const std::vector<absl::Status>& statuses) {
  const auto failed = std::find_if(statuses.begin(), statuses.end(),
                                   [](const absl::Status& status) { return !status.ok(); });
  return failed == statuses.end() ? absl::OkStatus() : *failed;
}

class Planner {
 public:
  Planner(const Graph& graph, const Analysis& analysis, WeightStore& store, const Workers& workers)
      : graph_(graph),
        analysis_(analysis),
        facts_(analysis.facts()),
        store_(store),
        workers_(workers) {}

  absl::StatusOr<std::unique_ptr<const Plan>> Make() && {
    FRIEZE_TRY(ListSteps());
    FRIEZE_TRY(BindKernels());
    FRIEZE_TRY(LoadConstants());
    AssignStorage();
    FindExpiries();
    FindPieces();
    return std::make_unique<const Plan>(std::move(plan_));
  }

 private:
  int AddSlot(Edge edge) {
    const int slot = static_cast<int>(plan_.slots.size());
    plan_.slots.push_back({.dtype = facts_[edge].dtype.value_or(DType::kFloat32),
                           .kind = facts_[edge].kind.value_or(ValueKind::kTensor),
                           .root = slot});
    weights_.push_back(graph_.weight(edge));
    return slot_of_[Index(edge)] = slot;
  }

  absl::Status ListSteps() {
    slot_of_.resize(graph_.edge_count());
    for (const Port& input : graph_.inputs()) plan_.inputs.push_back(AddSlot(input.edge));
    for (const Node& node : graph_.nodes()) {
      if (node.op.As<Constant>()) {
        plan_.slots[AddSlot(node.outputs[0])].steady = true;
        continue;
      }
      const int index = static_cast<int>(plan_.steps.size());
      Plan::Step& step = plan_.steps.emplace_back(Plan::Step{node.op, node.origin});
      step.root = node.traits.root;
      nodes_.push_back(&node);
      std::vector<Body>& bodies = bodies_.emplace_back();
      for (const auto& body : node.bodies) {
        FRIEZE_ASSIGN(bodies.emplace_back(),
                      PlanBody(*body, analysis_.OfBody(*body), store_, workers_));
      }
      for (const Edge edge : node.inputs) {
        step.inputs.push_back(edge == Edge::kNone ? -1 : slot_of_[Index(edge)]);
        if (edge == Edge::kNone) continue;
        if (!facts_[edge].dtype &&
            facts_[edge].kind.value_or(ValueKind::kTensor) == ValueKind::kTensor) {
          return InvalidInput(*node.origin, " reads ", Quoted{graph_.name(edge)},
                              ", whose dtype the model does not give");
        }
        plan_.slots[step.inputs.back()].last_step = index;
      }
      for (const Edge edge : node.outputs) {
        step.outputs.push_back(AddSlot(edge));
        plan_.slots.back().first_step = index;
      }
    }
    for (const Port& output : graph_.outputs()) {
      plan_.outputs.push_back(slot_of_[Index(output.edge)]);
      plan_.slots[plan_.outputs.back()].last_step = step_count();
    }
    return absl::OkStatus();
  }

  // In parallel, since this is where weights are read and packed.
  absl::Status BindKernels() {
    std::vector<absl::Status> statuses(plan_.steps.size());
    unpacked_.resize(plan_.steps.size());
    workers_.For(step_count(), [&](int64_t index, int /*worker*/) {
      Plan::Step& step = plan_.steps[index];
      std::vector<Binder::Operand> inputs;
      std::vector<Binder::Operand> outputs;
      for (const int slot : step.inputs) {
        inputs.push_back(slot < 0 ? Binder::Operand{.present = false}
                                  : Binder::Operand{true, plan_.slots[slot].dtype, weights_[slot],
                                                    plan_.slots[slot].kind});
      }
      for (const int slot : step.outputs) {
        outputs.push_back({plan_.slots[slot].last_step >= 0, plan_.slots[slot].dtype});
      }
      Binder binder(std::move(inputs), std::move(outputs), &store_, std::move(bodies_[index]));
      KernelOr kernel = binder.Bind(step.op);
      statuses[index] = kernel.status();
      if (!kernel.ok()) return;
      step.kernel = *std::move(kernel);
      for (int i = 0; i < binder.input_count() && !step.kernel.reads_only_shapes; ++i) {
        if (binder.constant(i) && !binder.packed(i)) unpacked_[index].push_back(step.inputs[i]);
      }
    });
    return AllRefusals(statuses);
  }

  // The first failure; but if that is something unsupported, all such, each once for an op type.
  absl::Status AllRefusals(const std::vector<absl::Status>& statuses) const {
    std::set<std::string> seen;
    std::string list;
    for (int index = 0; index < step_count(); ++index) {
      const absl::Status& status = statuses[index];
      if (status.ok()) continue;
      const Origin& origin = *plan_.steps[index].origin;
      if (CodeOf(status) != ErrorCode::kUnsupported) {
        if (list.empty()) return Prefixed(status, origin, " ");
      } else if (seen.insert(Cat(origin.op_type, " ", MessageOf(status))).second) {
        list += Cat(list.empty() ? "" : "; ", origin, " ", MessageOf(status));
      }
    }
    return list.empty() ? absl::OkStatus() : NotSupported(list);
  }

  absl::Status LoadConstants() {
    std::vector<bool> needed(plan_.slots.size());
    for (const std::vector<int>& slots : unpacked_) {
      for (const int slot : slots) needed[slot] = true;
    }
    for (const int slot : plan_.outputs) needed[slot] = true;

    std::vector<absl::Status> statuses(plan_.slots.size());
    workers_.For(std::ssize(plan_.slots), [&](int64_t slot, int /*worker*/) {
      const Weight* weight = weights_[slot];
      if (weight == nullptr) return;
      Tensor& constant = ValueAccess::tensor(plan_.slots[slot].constant);
      TensorAccess::Describe(constant, weight->dtype(), weight->shape());
      if (!needed[slot] && weight->size() > Facts::kSmall) return;
      absl::StatusOr<Tensor> loaded = store_.Load(*weight);
      statuses[slot] = loaded.status();
      if (loaded.ok()) constant = *std::move(loaded);
    });
    return FirstFailure(statuses);
  }

  void AssignStorage() {
    std::vector<Plan::Slot>& slots = plan_.slots;
    for (int index = 0; index < step_count(); ++index) {
      Plan::Step& step = plan_.steps[index];
      step.steady = !nodes_[index]->traits.random &&
                    (step.kernel.reads_only_shapes ||
                     std::all_of(step.inputs.begin(), step.inputs.end(),
                                 [&](int slot) { return slot < 0 || slots[slot].steady; }));
      for (const int output : step.outputs) {
        Plan::Slot& slot = slots[output];
        slot.steady = step.steady;
        slot.last_step = std::max(slot.last_step, slot.first_step);
        if (step.kernel.is_view) {
          slot.storage = Storage::kView;
          slot.root = slots[step.inputs[0]].root;
          slots[slot.root].last_step = std::max(slots[slot.root].last_step, slot.last_step);
        } else if (step.kernel.makes_outputs) {
          slot.storage = Storage::kGiven;
        } else if (step.steady) {
          slot.storage = Storage::kKept;
        } else {
          slot.storage = slot.dtype == DType::kString ? Storage::kFresh : Storage::kArena;
        }
      }
    }
    // A value that only passes between steady steps in a row is never needed without them.
    int stretch_end = step_count();
    for (int index = step_count() - 1; index >= 0; --index) {
      if (!plan_.steps[index].steady) stretch_end = index;
      for (const int output : plan_.steps[index].outputs) {
        Plan::Slot& slot = slots[output];
        if (slot.storage == Storage::kKept && slot.last_step < stretch_end &&
            slot.dtype != DType::kString) {
          slot.storage = Storage::kArena;
        }
      }
    }
    for (const int output : plan_.outputs) {
      Plan::Slot& root = slots[slots[output].root];
      if (root.storage == Storage::kArena) root.storage = Storage::kFresh;
    }
  }

  void FindExpiries() {
    const std::vector<Plan::Slot>& slots = plan_.slots;
    for (int slot = 0; slot < std::ssize(slots); ++slot) {
      if (slots[slot].root == slot && slots[slot].first_step >= 0 &&
          (!slots[slot].steady || slots[slot].storage == Storage::kArena) &&
          slots[slot].last_step < step_count()) {
        Plan::Step& last = plan_.steps[slots[slot].last_step];
        last.expiring.push_back(slot);
        if (slots[slot].is_transient()) last.released.push_back(slot);
      }
    }
    for (int index = 0; index < step_count(); ++index) {
      Plan::Step& step = plan_.steps[index];
      for (const int slot : step.inputs) {
        step.spare.push_back(slot >= 0 && slots[slot].kind != ValueKind::kTensor &&
                             !slots[slot].steady && slots[slot].last_step == index &&
                             std::count(step.inputs.begin(), step.inputs.end(), slot) == 1);
      }
      for (const int i : step.kernel.in_place) {
        if (i >= std::ssize(step.inputs) || step.inputs[i] < 0) continue;
        const int root = slots[step.inputs[i]].root;
        const auto shares = [&](int slot) { return slot >= 0 && slots[slot].root == root; };
        if (slots[root].storage == Storage::kArena && slots[root].last_step == index &&
            slots[root].dtype == slots[step.outputs[0]].dtype &&
            std::count_if(step.inputs.begin(), step.inputs.end(), shares) == 1) {
          step.donors.push_back(step.inputs[i]);
        }
      }
    }
  }

  void FindPieces() {
    const std::vector<Plan::Slot>& slots = plan_.slots;
    std::vector<int> readers(slots.size());  // By root.
    for (const Plan::Step& step : plan_.steps) {
      for (const int slot : step.inputs) {
        if (slot >= 0) ++readers[slots[slot].root];
      }
    }
    const auto is_movable = [&](int slot) {
      return slots[slot].storage == Storage::kArena && !slots[slot].steady;
    };
    for (int index = 0; index < step_count(); ++index) {
      Plan::Step& step = plan_.steps[index];
      if (!step.kernel.joins_inputs || !is_movable(step.outputs[0])) continue;
      absl::flat_hash_map<int, int> times_joined;  // By root.
      for (const int slot : step.inputs) ++times_joined[slots[slot].root];
      for (int i = 0; i < std::ssize(step.inputs); ++i) {
        const int root = slots[step.inputs[i]].root;
        if (!is_movable(root) || slots[root].last_step != index || times_joined[root] != 1)
          continue;
        const Plan::Step& maker = plan_.steps[slots[root].first_step];
        if (!maker.pieces.empty()) continue;
        step.pieces.push_back({i, maker.kernel.writes_strided &&
                                      maker.outputs[0] == step.inputs[i] && readers[root] == 1});
      }
    }
  }

  int step_count() const { return static_cast<int>(plan_.steps.size()); }

  const Graph& graph_;
  const Analysis& analysis_;
  const Facts& facts_;
  WeightStore& store_;
  Workers workers_;

  Plan plan_;
  std::vector<int> slot_of_;                // By edge.
  std::vector<const Weight*> weights_;      // By slot.
  std::vector<const Node*> nodes_;          // By step.
  std::vector<std::vector<Body>> bodies_;   // By step.
  std::vector<std::vector<int>> unpacked_;  // By step: the constants whose elements it reads.
};

}  // namespace

absl::StatusOr<std::unique_ptr<const Plan>> Plan::Make(const Graph& graph, const Analysis& analysis,
                                                       WeightStore& store, const Workers& workers) {
  return Planner(graph, analysis, store, workers).Make();
}

std::vector<bool> Plan::StepsFor(std::span<const size_t> wanted) const {
  std::vector<bool> needed(steps.size());
  const auto need = [&](int slot) {
    if (slot >= 0 && slots[slot].first_step >= 0) needed[slots[slot].first_step] = true;
  };
  for (const size_t output : wanted) need(outputs[output]);
  for (size_t index = steps.size(); index-- > 0;) {
    if (steps[index].root) needed[index] = true;
    if (needed[index]) std::for_each(steps[index].inputs.begin(), steps[index].inputs.end(), need);
  }
  return needed;
}

}  // namespace frieze

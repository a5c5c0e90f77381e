#include "runtime/executor.h"

#include <algorithm>

#include "core/budget.h"
#include "inference/evaluate.h"

namespace frieze {
namespace {

using Clock = std::chrono::steady_clock;
using Storage = Plan::Storage;

bool SizesMatch(std::span<Value* const> inputs, Ints sizes) {
  for (const Value* input : inputs) {
    if (input == nullptr) continue;
    const Shape& shape = ValueAccess::tensor(*input).shape();
    if (sizes[0] != std::ssize(shape) ||
        !std::equal(shape.begin(), shape.end(), sizes.begin() + 1)) {
      return false;
    }
    sizes = sizes.subspan(shape.size() + 1);
  }
  return true;
}

// Calls `see` with the elements of the watched inputs, as runs of bytes.
template <class See>
void ForElements(std::span<Value* const> inputs, const std::vector<int>& watched, const See& see) {
  for (const int i : watched) {
    const Tensor& tensor = ValueAccess::tensor(*inputs[i]);
    if (tensor.dtype() == DType::kString) {
      for (const std::string& text : tensor.values<std::string>()) see(Cat(text.size(), ":", text));
    } else if (tensor.data() != nullptr) {
      see(std::string_view(Data<char>(tensor), tensor.byte_size()));
    }
  }
}

bool ElementsMatch(std::span<Value* const> inputs, const std::vector<int>& watched,
                   std::string_view elements) {
  bool match = true;
  ForElements(inputs, watched, [&](std::string_view bytes) {
    match = match && elements.starts_with(bytes);
    if (match) elements.remove_prefix(bytes.size());
  });
  return match && elements.empty();
}

// Drops a value's memory. A tensor keeps its shape.
void LetGo(Value& value) {
  if (value.kind() == ValueKind::kTensor) {
    TensorAccess::Point(ValueAccess::tensor(value), nullptr);
  } else {
    ValueAccess::DropItems(value);
  }
}

bool IsBudgeted() { return RunContext::Current() && RunContext::Current()->budget; }

// Points `tensor` at a spare that no one else holds, or at new memory that then becomes a spare.
absl::Status Recycle(Tensor& tensor, std::array<Tensor, 2>& spares) {
  for (const Tensor& spare : spares) {
    if (TensorAccess::owner(spare).use_count() != 1 || spare.size() != tensor.size()) continue;
    TensorAccess::Point(tensor, spare.data(), TensorAccess::owner(spare));
    return absl::OkStatus();
  }
  for (Tensor& spare : spares) {
    if (spare.size() != tensor.size()) spare = Tensor();
  }
  FRIEZE_TRY(Reallocate(tensor));
  std::swap(spares[0], spares[1]);
  spares[0] = tensor;
  return absl::OkStatus();
}

// A copy that shares no memory with anything.
absl::StatusOr<Value> Cloned(Value value) {
  if (value.kind() == ValueKind::kTensor) return CloneTensor(value.tensor());
  for (Value& item : ValueAccess::mutable_items(value)) {
    FRIEZE_ASSIGN(item, Cloned(std::move(item)));
  }
  return value;
}

}  // namespace

Executor::Executor(const Plan& plan)
    : plan_(plan),
      blocks_(plan.slots.size()),
      given_shapes_(plan.slots.size()),
      prepared_(plan.steps.size()),
      spares_(plan.slots.size()),
      needed_(plan.steps.size(), true) {
  values_.reserve(plan.slots.size());
  for (const Plan::Slot& slot : plan.slots) values_.push_back(slot.constant);
  for (size_t index = 0; index < prepared_.size(); ++index) {
    for (const int slot : plan.steps[index].inputs) {
      prepared_[index].inputs.push_back(slot < 0 ? nullptr : &values_[slot]);
    }
    for (const int slot : plan.steps[index].outputs) {
      prepared_[index].outputs.push_back(&values_[slot]);
      prepared_[index].renews |= plan.slots[slot].storage != Storage::kArena;
    }
  }
}

absl::Status Executor::Run(std::span<const Value* const> inputs, const RunControl& control) {
  if (!std::equal(wanted_.begin(), wanted_.end(), control.wanted.begin(), control.wanted.end())) {
    wanted_.assign(control.wanted.begin(), control.wanted.end());
    needed_ = wanted_.empty() ? std::vector(needed_.size(), true) : plan_.StepsFor(wanted_);
    adapting_ = true;
  }
  offers_ = control.offers;
  for (size_t i = 0; i < inputs.size(); ++i) {
    if (inputs[i]->kind() == ValueKind::kTensor) {
      Borrow(plan_.inputs[i], inputs[i]->tensor(), nullptr);
    } else {
      values_[plan_.inputs[i]] = *inputs[i];
    }
  }
  return RunSteps(control);
}

absl::Status Executor::RunAsBody(std::span<Value> inputs, std::span<Value> outputs,
                                 const RunControl& control) {
  is_body_ = true;
  for (size_t i = 0; i < inputs.size(); ++i) {
    if (inputs[i].kind() == ValueKind::kTensor) {
      Borrow(plan_.inputs[i], inputs[i].tensor(), TensorAccess::owner(inputs[i].tensor()));
    } else {
      values_[plan_.inputs[i]] = inputs[i];
      LetGo(inputs[i]);
    }
  }
  for (Value& output : outputs) LetGo(output);
  if (const RunContext* const context = RunContext::Stoppable()) FRIEZE_TRY(context->Check());
  FRIEZE_TRY(RunSteps({control.workers}));

  for (size_t i = 0; i < outputs.size(); ++i) {
    const int slot = plan_.outputs[i];
    outputs[i] = values_[slot];
    if (outputs[i].kind() != ValueKind::kTensor) continue;
    Tensor& output = ValueAccess::tensor(outputs[i]);
    const std::shared_ptr<void>& owner = TensorAccess::owner(tensor(plan_.slots[slot].root));
    TensorAccess::Point(output, output.data(), owner);
    if (owner) continue;
    FRIEZE_TRY(Recycle(output, spares_[slot]));
    CopyElements(output.dtype(), tensor(slot).data(), output.size(), MutableData(output));
  }
  for (const int slot : plan_.outputs) Release(plan_.slots[slot].root);
  for (const int slot : plan_.inputs) LetGo(values_[slot]);
  return absl::OkStatus();
}

void Executor::Borrow(int slot, const Tensor& input, std::shared_ptr<void> owner) {
  if (values_[slot].kind() != ValueKind::kTensor) values_[slot] = Value();
  if (input.shape() != shape(slot) || input.dtype() != tensor(slot).dtype()) {
    adapting_ |= input.shape() != shape(slot);
    TensorAccess::Describe(tensor(slot), input.dtype(), input.shape());
  }
  TensorAccess::Point(tensor(slot), input.data(), std::move(owner));
}

absl::Status Executor::RunSteps(const RunControl& control) {
  if (adapting_) {
    if (arena_.is_scattered()) FRIEZE_TRY(arena_.Gather());
    StartAdapting(0);
  } else if (!settled_) {
    FRIEZE_TRY(Settle());
  }

  const RunContext* const stoppable = RunContext::Stoppable();
  const int count = static_cast<int>(plan_.steps.size());
  auto recurring = recurring_.begin();
  for (int index = adapting_ ? 0 : *recurring; index < count;
       index = adapting_ ? index + 1 : *++recurring) {
    const Plan::Step& step = plan_.steps[index];
    const Clock::time_point start = control.profile ? Clock::now() : Clock::time_point();
    absl::Status status =
        stoppable ? RunStoppableStep(index, control, *stoppable) : RunStep(index, control);
    if (!status.ok()) {
      adapting_ = true;
      for (int slot = 0; slot < std::ssize(values_); ++slot) Release(slot);
      if (CodeOf(status) == ErrorCode::kDeadline) return status;
      return Prefixed(status, *step.origin, " ");
    }
    if (control.profile) (*control.profile)[index] += Clock::now() - start;
    for (const int slot : step.released) LetGo(values_[slot]);
  }
  if (adapting_) ListRecurringSteps();
  adapting_ = false;
  return absl::OkStatus();
}

absl::Status Executor::RunStoppableStep(int index, const RunControl& control,
                                        const RunContext& context) {
  FRIEZE_TRY(context.Check());
  try {
    return RunStep(index, control);
  } catch (const Interruption& interruption) {
    return interruption.status;
  }
}

// The list ends with the number of steps.
void Executor::ListRecurringSteps() {
  recurring_.clear();
  for (int index = 0; index < std::ssize(plan_.steps); ++index) {
    const Plan::Step& step = plan_.steps[index];
    const bool stays_put =
        step.kernel.is_view && !prepared_[index].volatile_inputs &&
        plan_.slots[plan_.slots[step.outputs[0]].root].storage == Storage::kArena;
    if ((needed_[index] && !step.steady && !stays_put) || !step.released.empty()) {
      recurring_.push_back(index);
    }
  }
  recurring_.push_back(static_cast<int>(plan_.steps.size()));
}

// Gives an output that is not in the arena memory that no one else holds.
absl::Status Executor::Renew(int slot) {
  const Storage storage = plan_.slots[slot].storage;
  if (storage == Storage::kKept && TensorAccess::owner(tensor(slot)).use_count() > 1) {
    return Reallocate(tensor(slot));
  }
  if (storage != Storage::kFresh) return absl::OkStatus();
  // The system takes a large block back when it is freed, and its pages would fault on every run.
  constexpr size_t kLeastBytesToKeep = size_t{64} << 10;
  Tensor& output = tensor(slot);
  for (const RunControl::Offer& offer : offers_) {
    const int wanted = OutputSlot(offer.place);
    if (plan_.slots[wanted].root == slot && plan_.slots[wanted].dtype == output.dtype() &&
        output.byte_size() <= offer.bytes) {
      TensorAccess::Point(output, offer.data);
      return absl::OkStatus();
    }
  }
  // A budget could not tell when a spare has come back from the caller.
  const bool is_worth_keeping =
      output.dtype() != DType::kString && output.byte_size() >= kLeastBytesToKeep && !IsBudgeted();
  return is_body_ || is_worth_keeping ? Recycle(output, spares_[slot]) : Reallocate(output);
}

absl::Status Executor::RunStep(int index, const RunControl& control) {
  const Workers& workers = control.workers;
  const Plan::Step& step = plan_.steps[index];
  Prepared& prepared = prepared_[index];
  if (!needed_[index]) return adapting_ ? PlaceMemory(index) : absl::OkStatus();
  if (step.steady && !adapting_) return absl::OkStatus();
  if (adapting_ || prepared.volatile_inputs) {
    if (!prepared.valid || !SizesMatch(prepared.inputs, prepared.sizes) ||
        !ElementsMatch(prepared.inputs, prepared.watched, prepared.elements)) {
      if (!adapting_) StartAdapting(index);
      FRIEZE_TRY(Prepare(index, workers));
    }
    if (adapting_) FRIEZE_TRY(PlaceMemory(index));
  }

  if (step.kernel.is_view) {
    TensorAccess::Point(tensor(step.outputs[0]), tensor(step.inputs[0]).data());
    return absl::OkStatus();
  }
  if (prepared.renews) {
    for (const int slot : step.outputs) FRIEZE_TRY(Renew(slot));
  }
  if (prepared.run) {
    FRIEZE_TRY(prepared.run(Call({prepared.inputs, prepared.outputs}, workers, prepared.scratch,
                                 &control, &step.spare, prepared.output_stride)));
  }
  return step.kernel.makes_outputs ? TakeGivenOutputs(index) : absl::OkStatus();
}

// Puts the arena as it is just before step `index`.
void Executor::StartAdapting(int index) {
  adapting_ = true;
  settled_ = false;
  arena_.Reset();
  for (size_t slot = 0; index > 0 && slot < plan_.slots.size(); ++slot) {
    const Plan::Slot& planned = plan_.slots[slot];
    if (planned.storage == Storage::kArena && planned.first_step < index &&
        planned.last_step >= index) {
      arena_.Claim(blocks_[slot]);
    }
  }
}

absl::Status Executor::Prepare(int index, const Workers& workers) {
  const Plan::Step& step = plan_.steps[index];
  Prepared& prepared = prepared_[index];
  prepared.valid = false;
  if (!step.kernel.keeps_state) prepared.run = nullptr;
  prepared.scratch_bytes = 0;

  FRIEZE_ASSIGN(Sizing sizing, SizeOutputs(step.op, prepared.inputs, std::ssize(step.outputs)));
  for (size_t i = 0; i < step.outputs.size(); ++i) {
    const Plan::Slot& planned = plan_.slots[step.outputs[i]];
    const std::optional<Shape>& shape = sizing.outputs[i].shape;
    if (!shape && planned.storage != Storage::kGiven)
      return Internal("has rules that size no output");
    Tensor& output = tensor(step.outputs[i]);
    TensorAccess::Describe(output, planned.dtype, shape.value_or(Shape{0}));
    if (planned.storage == Storage::kKept) FRIEZE_TRY(Reallocate(output));
    if (planned.storage == Storage::kView && output.size() != tensor(step.inputs[0]).size()) {
      return Internal("changes the size of a view");
    }
  }

  prepared.watched = std::move(sizing.inputs_read);
  const Operands operands(prepared.inputs, prepared.outputs);
  if (!prepared.run &&
      (step.kernel.makes_outputs || (!step.kernel.is_view && !operands.outputs_are_empty()))) {
    Setup setup(operands, workers);
    FRIEZE_ASSIGN(prepared.run, step.kernel.prepare(setup));
    prepared.scratch_bytes = setup.scratch_bytes();
    prepared.watched.insert(prepared.watched.end(), setup.inputs_read().begin(),
                            setup.inputs_read().end());
  }

  std::erase_if(prepared.watched, [&](int i) {
    const Plan::Slot& planned = plan_.slots[step.inputs[i]];
    return planned.steady && planned.first_step < 0;  // A constant.
  });
  prepared.volatile_inputs =
      std::any_of(prepared.watched.begin(), prepared.watched.end(),
                  [&](int i) { return !plan_.slots[step.inputs[i]].steady; });
  prepared.elements.clear();
  ForElements(prepared.inputs, prepared.watched,
              [&](std::string_view bytes) { prepared.elements += bytes; });
  prepared.sizes.clear();
  for (const int slot : step.inputs) {
    if (slot < 0) continue;
    prepared.sizes.push_back(tensor(slot).rank());
    prepared.sizes.insert(prepared.sizes.end(), shape(slot).begin(), shape(slot).end());
  }
  prepared.valid = true;
  return absl::OkStatus();
}

absl::Status Executor::TakeGivenOutputs(int index) {
  for (const int slot : plan_.steps[index].outputs) {
    if (values_[slot].kind() == ValueKind::kTensor &&
        tensor(slot).dtype() != plan_.slots[slot].dtype) {
      return Internal("gives ", tensor(slot).dtype(), " and not ", plan_.slots[slot].dtype);
    }
    if (shape(slot) == given_shapes_[slot]) continue;
    given_shapes_[slot] = shape(slot);
    if (!adapting_) StartAdapting(index + 1);
  }
  return absl::OkStatus();
}

absl::Status Executor::TakeOutputs(Receiver receive) {
  const size_t count = wanted_.empty() ? plan_.outputs.size() : wanted_.size();
  for (size_t i = 0; i < count; ++i) {
    const int slot = OutputSlot(i);
    const bool is_in_offer = std::any_of(offers_.begin(), offers_.end(), [&](const auto& offer) {
      return offer.place == i && offer.data == tensor(slot).data();
    });
    absl::StatusOr<Value> output = is_in_offer ? values_[slot] : TakeOutput(slot);
    FRIEZE_TRY(output.status());
    if (IsBudgeted()) Discharge(*output);
    receive(i, *std::move(output));
  }
  for (const int slot : plan_.outputs) Release(plan_.slots[slot].root);
  for (const int slot : plan_.inputs) ValueAccess::DropItems(values_[slot]);
  return absl::OkStatus();
}

// Memory made for this run leaves with the first output that is in it; all else is copied.
absl::StatusOr<Value> Executor::TakeOutput(int slot) {
  if (values_[slot].kind() != ValueKind::kTensor) return Cloned(values_[slot]);
  const int root = plan_.slots[slot].root;
  const std::shared_ptr<void>& owner = TensorAccess::owner(tensor(root));
  const bool is_spare =
      std::any_of(spares_[root].begin(), spares_[root].end(),
                  [&](const Tensor& spare) { return TensorAccess::owner(spare) == owner; });
  const bool leaves =
      plan_.slots[root].is_transient() && owner && owner.use_count() == 1 + is_spare;
  Tensor output = tensor(slot);
  if (leaves) {
    TensorAccess::Point(output, output.data(), owner);
  } else {
    FRIEZE_TRY(Reallocate(output));
    CopyElements(output.dtype(), tensor(slot).data(), output.size(), MutableData(output));
  }
  return Value(std::move(output));
}

// Lets go of memory that was made for this run, keeping the shape.
void Executor::Release(int slot) {
  if (plan_.slots[slot].is_transient()) LetGo(values_[slot]);
}

}  // namespace frieze

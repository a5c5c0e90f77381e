#include "core/kernel.h"

#include <algorithm>

namespace frieze {

bool Operands::outputs_are_empty() const {
  return !outputs_.empty() &&
         std::all_of(outputs_.begin(), outputs_.end(),
                     [](const Value* output) { return ValueAccess::tensor(*output).size() == 0; });
}

const Tensor& Setup::Read(int i) {
  inputs_read_.push_back(i);
  const Tensor& tensor = ValueAccess::tensor(*inputs_[i]);
  // As in a rehearsal, which knows only sizes.
  if (tensor.data() == nullptr && tensor.size() != 0) OrThrow(Internal("an input has no elements"));
  return tensor;
}

std::vector<int64_t> Setup::ReadInts(int i) {
  if (!has_input(i)) return {};
  return OrThrow(ToInts(Read(i)));
}

void Call::Take(int i, Value& value) const {
  if (!has_input(i)) return;
  value = *inputs_[i];
  if (spare_ && (*spare_)[i]) ValueAccess::DropItems(*inputs_[i]);
}

Kernel Kernel::Running(Runner run) {
  return {.prepare = [run = std::move(run)](Setup&) -> RunnerOr { return run; }};
}

Kernel Kernel::Making(Runner run) {
  return {.prepare = Running(std::move(run)).prepare, .makes_outputs = true};
}

}  // namespace frieze

#include "ops/containers.h"

#include <array>

#include "inference/binder.h"
#include "inference/solver.h"

namespace frieze {
namespace {

constexpr int64_t kNoLength = -1;
constexpr int64_t kMostEntries = int64_t{1} << 40;

Summary SummaryOf(const Declared& type) {
  Summary summary = {type.kind, type.dtype};
  if (type.kind != ValueKind::kTensor || !type.shape) return summary;
  summary.shape.emplace();
  for (const DeclaredSize& size : *type.shape) {
    summary.shape->push_back(size.value ? Dim(*size.value) : Dim::Unknown());
  }
  return summary;
}

Summary OnlyInput(Solver& s) {
  s.Require(s.has_input(0), "lacks its input 0");
  return s.Summarize(0);
}

// Input 0, in a form that outlives the call.
absl::StatusOr<Value> Taken(const Call& call) {
  Value value;
  call.Take(0, value);
  if (value.kind() == ValueKind::kTensor) return Owned(std::move(value));
  return value;
}

}  // namespace

bool HoldsTensor(const Summary& optional) {
  return optional.kind == ValueKind::kOptional && optional.length.constant() == kNoLength;
}

void MakeOptional::Rules(Solver& s) const {
  Summary held = element.kind ? SummaryOf(element) : OnlyInput(s);
  if (!held.kind) return;
  if (held.kind == ValueKind::kTensor) held.length = kNoLength;
  held.vacant |= !s.has_input(0);
  held.kind = ValueKind::kOptional;
  s.Assign(0, held);
}

KernelOr MakeOptional::Bind(Binder& /*b*/) const {
  return Kernel::Making([kind = element.kind](const Call& call) -> absl::Status {
    Value value = Value::None();
    if (call.has_input(0)) {
      FRIEZE_ASSIGN(value, Taken(call));
    }
    if (value.kind() != ValueKind::kOptional) value = Value::Optional(std::move(value));
    if (kind && !value.items().empty() && value.items()[0].kind() != kind) {
      return InvalidInput("needs an optional ", Name(*kind), ", but gets an optional ",
                          Name(value.items()[0].kind()));
    }
    call.Give(0, std::move(value));
    return absl::OkStatus();
  });
}

void OptionalHasElement::Rules(Solver& s) const {
  const Summary value = OnlyInput(s);
  s.Assign(0, {ValueKind::kTensor, DType::kBool, Dims()});
  if (value.kind && value.kind != ValueKind::kOptional) s.SetElements(s.output(0), {1});
}

KernelOr OptionalHasElement::Bind(Binder& /*b*/) const {
  return Kernel::Making([](const Call& call) {
    const Value& value = call.input_value(0);
    call.Give(0, ScalarTensor(value.kind() != ValueKind::kOptional || !value.items().empty()));
    return absl::OkStatus();
  });
}

void OptionalElement::Rules(Solver& s) const {
  Summary value = OnlyInput(s);
  if (value.kind == ValueKind::kOptional) {
    if (s.concrete()) return;
    value.kind = HoldsTensor(value) ? ValueKind::kTensor : ValueKind::kSequence;
  }
  s.Assign(0, value);
}

KernelOr OptionalElement::Bind(Binder& /*b*/) const {
  return Kernel::Making([](const Call& call) -> absl::Status {
    FRIEZE_ASSIGN(Value value, Taken(call));
    if (value.kind() == ValueKind::kOptional) {
      if (value.items().empty()) return InvalidInput("gets an optional that holds nothing");
      value = Value(value.items()[0]);
    }
    if (value.kind() == ValueKind::kTensor) {
      FRIEZE_ASSIGN(value, Owned(std::move(value)));
    }
    call.Give(0, std::move(value));
    return absl::OkStatus();
  });
}

void MapEntries::Rules(Solver& s) const {
  const Summary map = OnlyInput(s);
  if (map.kind) {
    s.Require(map.kind == ValueKind::kMap, "needs a map, but gets a value of kind ",
              Name(*map.kind));
  }
  const Dims count = {s.DataDependent(kMostEntries)};
  s.Equal(s.output(0).dtype(), key_dtype);
  s.Equal(s.output(1).dtype(), map.dtype);
  for (int i = 0; i < 2; ++i) s.Equal(s.output(i).shape(), count);
}

KernelOr MapEntries::Bind(Binder& b) const {
  return Kernel::Making(
      [dtypes = std::array{key_dtype, b.output_dtype(1)}](const Call& call) -> absl::Status {
        for (int i = 0; i < 2; ++i) {
          // An empty map has whatever dtypes its maker guessed.
          const Tensor& given = call.input_value(0).items()[i].tensor();
          FRIEZE_ASSIGN(Tensor tensor,
                        given.size() == 0 ? AllocateTensor(dtypes[i], Shape{0}) : Owned(given));
          if (tensor.dtype() != dtypes[i]) {
            return InvalidInput("needs a map with ", dtypes[i], i == 0 ? " keys" : " values",
                                ", but they are ", tensor.dtype());
          }
          call.Give(i, std::move(tensor));
        }
        return absl::OkStatus();
      });
}

}  // namespace frieze

#include <algorithm>
#include <numeric>

#include "core/emitter.h"
#include "core/graph.h"
#include "inference/binder.h"
#include "inference/solver.h"
#include "ops/containers.h"
#include "ops/control.h"
#include "ops/reshape.h"

namespace frieze {
namespace {

// The one element of input `i`, or `otherwise` if it is absent.
Dim OnlyElement(Solver& s, int i, const Dim& otherwise) {
  if (!s.has_input(i)) return otherwise;
  s.Equal(s.input(i).size(), 1, "one element as its ", i == 0 ? "limit" : "condition");
  if (s.concrete()) return Dim::Unknown();
  const std::optional<Dims> elements = s.input(i).elements();
  return elements && elements->size() == 1 ? (*elements)[0] : Dim::Unknown();
}

// What holds of the carried values at the top of every iteration: what is known of them at the
// start, less whatever the body is then found to change. Returns the body's outputs.
std::optional<std::vector<Summary>> FindInvariant(Solver& s, int carried,
                                                  std::vector<Summary>& inputs,
                                                  const Condition& runs) {
  // Each try solves every loop within again, so deep or slow searches go straight to the end.
  const int most_tries = s.depth() < 3 ? 6 : 0;
  for (int tries = 0;; ++tries) {
    for (int i = 1; tries == most_tries && i <= carried; ++i) {
      const bool keeps_length = HoldsTensor(inputs[i]);
      inputs[i] = {inputs[i].kind, inputs[i].dtype, std::nullopt,
                   keeps_length ? inputs[i].length : Dim::Unknown()};
    }
    std::optional<std::vector<Summary>> outputs = s.TryBody(0, inputs, runs);
    bool stable = true;
    for (int i = 1; outputs && i <= carried; ++i) {
      const Summary& next = (*outputs)[i];
      if (inputs[i].dtype && next.dtype) {
        s.Require(inputs[i].dtype == next.dtype, "carries ", *inputs[i].dtype,
                  " into an iteration, but ", *next.dtype, " out of it");
      }
      const Summary widened = Either(inputs[i], next);
      stable &= Fingerprint(widened) == Fingerprint(inputs[i]);
      inputs[i] = widened;
    }
    if (stable || tries == most_tries) return outputs;
  }
}

// The values of one output from every iteration so far, end to end.
class Stack {
 public:
  absl::Status Put(int64_t iteration, const Value& value) {
    if (value.kind() != ValueKind::kTensor) return InvalidInput("can stack only tensors");
    const Tensor& item = value.tensor();
    if (iteration == 0) shape_ = item.shape();
    if (item.shape() != shape_) {
      return InvalidInput("stacks a tensor of shape ", shape_, ", but in iteration ", iteration,
                          " it has shape ", item.shape());
    }
    const int64_t used = iteration * item.size();
    if (used + item.size() > buffer_.size()) {
      FRIEZE_ASSIGN(Tensor larger, AllocateTensor(item.dtype(), Shape{2 * used + item.size()}));
      CopyElements(item.dtype(), buffer_.data(), used, MutableData(larger));
      buffer_ = std::move(larger);
    }
    CopyElements(item.dtype(), item.data(), item.size(),
                 MutableData<std::byte>(buffer_) + used * ElementBytes(item.dtype()));
    return absl::OkStatus();
  }

  absl::StatusOr<Tensor> Result(int64_t iterations, DType dtype, const Shape& if_none) const {
    Shape shape = iterations > 0 ? shape_ : if_none;
    shape.insert(shape.begin(), iterations);
    FRIEZE_ASSIGN(Tensor result, AllocateTensor(dtype, shape));
    CopyElements(dtype, buffer_.data(), result.size(), MutableData(result));
    return result;
  }

 private:
  Shape shape_;
  Tensor buffer_;
};

absl::StatusOr<bool> Holds(const Value& condition) {
  const Tensor& tensor = ValueAccess::tensor(condition);
  if (tensor.dtype() == DType::kBool && tensor.size() == 1) return *Data<bool>(tensor);
  return InvalidInput("needs one bool as its condition, but gets ", tensor.dtype(), tensor.shape());
}

class LoopRunner {
 public:
  LoopRunner(const Body& body, int carried, const Setup& setup)
      : body_(&body),
        run_(body.start()),
        carried_(carried),
        inputs_(setup.input_count() - 1),
        outputs_(setup.output_count() + 1),
        stacks_(setup.output_count() - carried) {
    TensorAccess::Describe(ValueAccess::tensor(inputs_[0]), DType::kInt64, {});
  }

  absl::Status operator()(const Call& call) {
    int64_t limit = INT64_MAX;
    bool go_on = true;
    if (call.has_input(0)) {
      FRIEZE_ASSIGN(const std::vector<int64_t> limits, ToInts(call.input(0)));
      limit = limits[0];
    }
    if (call.has_input(1)) {
      FRIEZE_ASSIGN(go_on, Holds(call.input_value(1)));
    }
    int64_t iteration = 0;
    TensorAccess::Point(ValueAccess::tensor(inputs_[0]), &iteration);
    for (int i = 1; i <= carried_; ++i) call.Take(i + 1, inputs_[i]);

    for (; go_on && iteration < limit; ++iteration) {
      for (int i = carried_ + 2; i < call.input_count(); ++i) {
        if (call.has_input(i)) inputs_[i - 1] = call.input_value(i);
      }
      FRIEZE_TRY(run_(inputs_, outputs_, call));
      FRIEZE_ASSIGN(go_on, Holds(outputs_[0]));
      for (int i = 1; i <= carried_; ++i) std::swap(inputs_[i], outputs_[i]);
      for (size_t i = 0; i < stacks_.size(); ++i) {
        FRIEZE_TRY(stacks_[i].Put(iteration, outputs_[1 + carried_ + i]));
      }
    }

    for (int i = 0; i < carried_; ++i) {
      if (inputs_[i + 1].kind() == ValueKind::kTensor) {
        FRIEZE_ASSIGN(inputs_[i + 1], Owned(std::move(inputs_[i + 1])));
      }
      call.Swap(i, inputs_[i + 1]);
    }
    for (int i = carried_; i < call.output_count(); ++i) {
      const Body::Output& known = body_->outputs[i + 1];
      FRIEZE_ASSIGN(Tensor stacked,
                    stacks_[i - carried_].Result(iteration, known.dtype, known.shape));
      call.Give(i, std::move(stacked));
    }
    return absl::OkStatus();
  }

 private:
  const Body* body_;
  BodyRunner run_;
  int carried_;
  std::vector<Value> inputs_;   // The body's.
  std::vector<Value> outputs_;  // Likewise.
  std::vector<Stack> stacks_;
};

bool PassesOn(const Graph& body, int carried_index) {
  Edge edge = body.Current(body.outputs()[1 + carried_index].edge);
  for (const Node* node = body.producer(edge);
       node && node->op.As<Identity>() && !node->inputs.empty(); node = body.producer(edge)) {
    edge = body.Current(node->inputs[0]);
  }
  return edge == body.inputs()[1 + carried_index].edge;
}

}  // namespace

void Loop::Rules(Solver& s) const {
  s.Require(s.optional_input(0).dtype(), IsInteger, "an integer limit");
  s.Equal(s.optional_input(1).dtype(), DType::kBool);
  const Dim limit = OnlyElement(s, 0, INT64_MAX);
  const Condition starts = OnlyElement(s, 1, 1) != 0;
  if (s.concrete()) return;

  std::vector<Summary> inputs = {{ValueKind::kTensor, DType::kInt64, Dims()}};
  for (int i = kFirstCarried; i < s.input_count(); ++i) inputs.push_back(s.Summarize(i));
  const Condition runs = starts && limit > 0;
  const std::optional<std::vector<Summary>> outputs = FindInvariant(s, carried, inputs, runs);
  s.AdoptBody(0, runs);
  for (int i = 0; i < carried; ++i) s.Assign(i, inputs[1 + i]);
  if (!outputs) {
    // The body cannot run, so nothing is stacked.
    for (int i = carried; i < s.output_count(); ++i) {
      s.Assign(i, {ValueKind::kTensor, s.BodyDType(0, 1 + i)});
    }
    return;
  }

  const std::optional<Dims>& goes_on = (*outputs)[0].elements;
  const bool counted = s.has_input(0) && goes_on && goes_on->size() == 1 &&
                       s.Knows(starts && (*goes_on)[0] != 0) && limit.is_known();
  const Dim count =
      counted ? Max(limit, 0) : s.DataDependent(s.has_input(0) ? Max(limit, 0) : Dim::Unknown());
  for (int i = carried; i < s.output_count(); ++i) {
    Summary stacked = {ValueKind::kTensor, (*outputs)[1 + i].dtype, (*outputs)[1 + i].shape};
    if (!stacked.shape) {
      s.Assign(i, stacked);
      continue;
    }
    // With no iteration to go by, the kernel can give only the sizes that are fixed.
    for (Dim& size : *stacked.shape) {
      if (!size.constant() && !s.Assume(runs)) size = Dim::Unknown();
    }
    stacked.shape->insert(stacked.shape->begin(), count);
    s.Assign(i, stacked);
  }
}

KernelOr Loop::Bind(Binder& b) const {
  const auto prepare = [body = b.bodies()[0], carried = carried](Setup& setup) -> RunnerOr {
    return Runner(LoopRunner(body, carried, setup));
  };
  return Kernel{.prepare = prepare, .makes_outputs = true, .keeps_state = true};
}

EdgesOr AddLoop(Emitter& emitter, int carried, Edges inputs, const Graph& body) {
  if (carried < 0 || std::ssize(inputs) < Loop::kFirstCarried + carried ||
      body.inputs().size() + 1 != inputs.size() || std::ssize(body.outputs()) <= carried) {
    return InvalidModel("has a body with ", Count(std::ssize(body.inputs()), "input"), " and ",
                        Count(std::ssize(body.outputs()), "output"),
                        ", which do not match its own");
  }
  // The body's inputs in their new order, in which those that change come first.
  std::vector<int> order(body.inputs().size());
  std::iota(order.begin(), order.end(), 0);
  const auto changes = [&](int i) { return i <= carried && !PassesOn(body, i - 1); };
  const int changing = static_cast<int>(
      std::stable_partition(order.begin() + 1, order.end(), changes) - order.begin() - 1);

  auto inner = std::make_shared<Graph>();
  Edges arguments(order.size());
  Edges outer = {inputs[0], inputs[1]};
  for (const int i : order) {
    arguments[i] = inner->AddInput(body.inputs()[i].name, body.inputs()[i].type);
    if (i > 0) outer.push_back(inputs[i + 1]);
  }
  const Edges results = Emitter(*inner, nullptr).Inline(body, arguments);
  std::vector<int> kept(order.begin(), order.begin() + 1 + changing);
  for (int i = 1 + carried; i < std::ssize(results); ++i) kept.push_back(i);
  for (const int i : kept) inner->AddOutput(body.outputs()[i].name, results[i]);
  inner->Tidy();

  const Edges made = emitter.Add(Loop{changing}, outer, std::ssize(kept) - 1, {inner});
  Edges outputs(inputs.begin() + Loop::kFirstCarried,
                inputs.begin() + Loop::kFirstCarried + carried);
  outputs.resize(results.size() - 1);
  for (size_t i = 0; i < made.size(); ++i) outputs[kept[i + 1] - 1] = made[i];
  return outputs;
}

}  // namespace frieze

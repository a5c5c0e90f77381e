#include "frieze/session.h"

#include <malloc.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <new>

#include "api/model_state.h"
#include "api/output_buffers.h"
#include "api/session_state.h"
#include "core/budget.h"
#include "core/machine.h"
#include "core/presence.h"
#include "core/subnormals.h"

namespace frieze {
namespace {

// Tensors fail to be allocated with a status. This is for everything else.
template <class F>
auto CatchingExhaustion(const F& f) {
  try {
    return f();
  } catch (const std::bad_alloc&) {
    throw Error(ErrorCode::kOutOfMemory, "ran out of memory");
  }
}

// Whether the graph has a number that is subnormal as a float. Such a number is there on purpose,
// as the 1e-38 of log(x + 1e-38) is, and must not be taken as 0.
bool HasSubnormalNumber(const Graph& graph) {
  bool found = false;
  ForEachNode(graph, [&](const Graph& /*owner*/, const Node& node) {
    const auto* constant = node.op.As<Constant>();
    if (constant == nullptr || constant->weight.size() != 1) return;
    const DType dtype = constant->weight.dtype();
    if (dtype != DType::kFloat32 && dtype != DType::kFloat64) return;
    const Tensor tensor = OrThrow(constant->weight.Load());
    const double number =
        dtype == DType::kFloat32 ? tensor.values<float>()[0] : tensor.values<double>()[0];
    found |= number != 0 && std::abs(number) < std::numeric_limits<float>::min();
  });
  return found;
}

// A tensor that has a shape, and no elements.
Value Hollow(const Shape& shape, DType dtype = DType::kFloat32) {
  OrThrow(CheckedSize(shape));
  Tensor tensor;
  TensorAccess::Describe(tensor, dtype, shape);
  return tensor;
}

// What stands for an input whose shape the caller need not give, or cannot.
std::optional<Value> OnlyPossible(const ValueInfo& input) {
  if (input.kind == ValueKind::kSequence) return Value::Sequence({});
  if (input.kind == ValueKind::kOptional) return Value::None();
  if (input.kind == ValueKind::kMap) return Value::Map({}, {});
  if (!input.shape) return std::nullopt;
  Shape shape;
  for (const Size& size : *input.shape) {
    if (!size.value) return std::nullopt;
    shape.push_back(*size.value);
  }
  return Hollow(shape);
}

}  // namespace

const Value& Outputs::operator[](std::string_view name) const& {
  for (const NamedValue& output : values_) {
    if (output.name == name) return output.value;
  }
  std::vector<std::string> names;
  for (const NamedValue& output : values_) names.push_back(output.name);
  throw Error(ErrorCode::kInvalidInput,
              Cat("there is no output ", Quoted{name}, Suggestion(name, names)));
}

const Value& Outputs::at(size_t index) const& {
  if (index >= size()) {
    OrThrow(InvalidInput("there is no output ", index, " among ",
                         Count(std::ssize(values_), "output")));
  }
  return values_[index].value;
}

Session::State::State(const Model& model, const SessionOptions& options)
    : canonical_(ModelAccess::state(model).recipe().file->spelling()),
      workers_(options.threads),
      flushes_subnormals_(options.optimize &&
                          !HasSubnormalNumber(ModelAccess::state(model).graph())),
      budget_(std::make_shared<Budget>(options.memory_limit ? options.memory_limit
                                                            : AvailableMemory())),
      seed_(options.seed) {
  if (options.threads < 0) OrThrow(InvalidInput("threads cannot be ", options.threads));
  const Model::State& source = ModelAccess::state(model);
  program_ = OrThrow(Program::Compile(source.graph(), options, workers_));
  for (const std::string& name : source.recipe().file->InputNames()) positions_[name] = -1;
  for (const std::string& name : source.recipe().cut.inputs) positions_[canonical_(name)] = -1;
  for (const auto& [name, weight] : source.recipe().frozen) positions_.erase(name);
  for (int i = 0; i < std::ssize(program_->inputs()); ++i) {
    const std::string& name = program_->inputs()[i].name;
    positions_[name] = i;
    const auto stored = source.recipe().defaults.find(name);
    if (stored != source.recipe().defaults.end()) defaults_[i] = OrThrow(stored->second.Load());
  }
}

std::optional<int> Session::State::Position(const std::string& name) const {
  auto found = positions_.find(name);
  if (found == positions_.end()) found = positions_.find(canonical_(name));
  return found == positions_.end() ? std::nullopt : std::optional(found->second);
}

absl::StatusOr<Session::State::Feeds> Session::State::Arrange(
    const std::vector<NamedValue>& feeds) const {
  const std::vector<Port>& ports = program_->inputs();
  Feeds values(ports.size());
  for (const NamedValue& feed : feeds) {
    const std::optional<int> position = Position(feed.name);
    if (!position) {
      const std::string hint = Suggestion(feed.name, Names(ports));
      return InvalidInput("the session has no input ", Quoted{feed.name},
                          hint.empty() ? "; to feed another tensor, select it first "
                                         "(Model::Select, or in Python model.select)"
                                       : hint);
    }
    if (*position < 0) continue;
    if (values[*position]) return InvalidInput("input ", Quoted{feed.name}, " is given twice");
    values[*position] = &feed.value;
  }
  for (const auto& [position, value] : defaults_) {
    if (!values[position]) values[position] = &value;
  }
  std::string missing;
  for (size_t i = 0; i < ports.size(); ++i) {
    if (!values[i]) missing += Cat(missing.empty() ? "" : ", ", Quoted{ports[i].name});
  }
  if (!missing.empty()) return InvalidInput("no value is given for input ", missing);
  return values;
}

absl::StatusOr<size_t> Session::State::FindOutput(const std::string& name) const {
  const std::vector<Port>& ports = program_->outputs();
  for (size_t i = 0; i < ports.size(); ++i) {
    if (ports[i].name == name) return i;
  }
  for (size_t i = 0; i < ports.size(); ++i) {
    if (canonical_(ports[i].name) == canonical_(name)) return i;
  }
  const std::string hint = Suggestion(name, Names(ports));
  return InvalidInput(
      "the session has no output ", Quoted{name},
      hint.empty()
          ? "; to fetch another tensor, select it first (Model::Select, or in Python model.select)"
          : hint);
}

RunContext Session::State::NextContext(const RunOptions& options) const {
  // Each of a session's runs has this many streams to itself.
  constexpr uint64_t kStreamsOfARun = uint64_t{1} << 32;
  RunContext context = {options.deadline, options.stop_token, budget_};
  if (options.seed) {
    context.seed = {*options.seed};
  } else if (seed_) {
    context.seed = {*seed_, seeded_runs_++ * kStreamsOfARun};
  }
  return context;
}

Outputs Session::State::Run(const std::vector<NamedValue>& inputs,
                            const RunOptions& options) const {
  const Presence presence;
  const SubnormalMode mode(flushes_subnormals_);
  absl::InlinedVector<size_t, 16> picked;
  for (const std::string& name : options.outputs) picked.push_back(OrThrow(FindOutput(name)));
  const Feeds values = OrThrow(Arrange(inputs));
  const ExecutorPool* pool = OrThrow(program_->Choose(values));

  OutputBuffers buffers;
  for (const OutputBuffer& buffer : options.buffers) {
    const size_t output = OrThrow(FindOutput(buffer.name));
    const auto* const found = std::find(picked.begin(), picked.end(), output);
    if (!picked.empty() && found == picked.end()) {
      OrThrow(InvalidInput("output ", Quoted{buffer.name}, " has a buffer, but is not asked for"));
    }
    OrThrow(buffers.Add(buffer, picked.empty() ? output : found - picked.begin(),
                        program_->output_infos()[output], values));
  }

  const std::vector<Port>& ports = program_->outputs();
  std::vector<NamedValue> outputs;
  outputs.reserve(picked.empty() ? ports.size() : picked.size());
  const auto attempt = [&](RunContext context) {
    const RunContext::Scope scope(&context);
    outputs.clear();
    return pool->Run(values, {.workers = workers_, .wanted = picked, .offers = buffers.offers()},
                     [&](size_t i, Value output) {
                       outputs.push_back({picked.empty() ? ports[i].name : options.outputs[i],
                                          std::move(output)});
                     });
  };
  const RunContext context = NextContext(options);
  const bool starts_with_less = budget_->held() != 0;
  absl::Status status = attempt(context);
  // What earlier runs have kept must not be the reason that this one is refused.
  if (starts_with_less && !status.ok() && CodeOf(status) == ErrorCode::kOutOfMemory) {
    program_->Trim();
    status = attempt(context);
  }
  OrThrow(status);
  OrThrow(buffers.Fill(outputs));
  return Outputs(std::move(outputs));
}

MemoryEstimate Session::State::EstimateMemory(
    const std::map<std::string, Shape>& input_shapes) const {
  std::vector<NamedValue> feeds;
  for (const auto& [name, shape] : input_shapes) feeds.push_back({name, Hollow(shape)});
  for (const ValueInfo& input : program_->input_infos()) {
    const bool is_given = std::any_of(feeds.begin(), feeds.end(), [&](const NamedValue& feed) {
      return feed.name == input.name || canonical_(feed.name) == input.name;
    });
    if (const std::optional<Value> value = OnlyPossible(input); value && !is_given) {
      feeds.push_back({input.name, *value});
    }
  }
  Feeds values = OrThrow(Arrange(feeds));
  std::vector<Value> typed(values.size());
  for (size_t i = 0; i < values.size(); ++i) {
    const std::optional<DType> dtype = program_->input_infos()[i].dtype;
    const bool is_tensor = values[i]->kind() == ValueKind::kTensor;
    typed[i] = is_tensor && dtype ? Hollow(values[i]->tensor().shape(), *dtype) : *values[i];
    values[i] = &typed[i];
  }
  const Plan& plan = OrThrow(program_->Choose(values))->plan();
  const Executor::Needs needs = OrThrow(Executor(plan).Rehearse(values, workers_));
  return {needs.bytes, needs.complete};
}

Session::Session(const Model& model, const SessionOptions& options)
    : state_(CatchingExhaustion([&] { return std::make_shared<State>(model, options); })) {}

Outputs Session::Run(const std::vector<NamedValue>& inputs, const RunOptions& options) const {
  return CatchingExhaustion([&] { return state_->Run(inputs, options); });
}

MemoryEstimate Session::EstimateMemory(const std::map<std::string, Shape>& input_shapes) const {
  return CatchingExhaustion([&] { return state_->EstimateMemory(input_shapes); });
}

void Session::Trim() const {
  state_->program().Trim();
#ifdef __GLIBC__
  malloc_trim(0);  // Or else the C library would keep much of it.
#endif
}

std::vector<ValueInfo> Session::inputs() const { return state_->program().input_infos(); }

std::vector<ValueInfo> Session::outputs() const { return state_->program().output_infos(); }

}  // namespace frieze

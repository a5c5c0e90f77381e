#include "frieze/session.h"

#include <cmath>
#include <limits>
#include <new>

#include "api/model_state.h"
#include "api/session_state.h"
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
    : file_(ModelAccess::state(model).recipe().file),
      workers_(options.threads),
      flushes_subnormals_(options.optimize &&
                          !HasSubnormalNumber(ModelAccess::state(model).graph())) {
  if (options.threads < 0) OrThrow(InvalidInput("threads cannot be ", options.threads));
  const Model::State& source = ModelAccess::state(model);
  program_ = OrThrow(Program::Compile(source.graph(), options, workers_));
  for (const std::string& name : file_->InputNames()) positions_[name] = -1;
  for (const std::string& name : source.recipe().cut.inputs)
    positions_[file_->Canonical(name)] = -1;
  for (int i = 0; i < std::ssize(program_->inputs()); ++i)
    positions_[program_->inputs()[i].name] = i;
}

absl::StatusOr<Session::State::Feeds> Session::State::Arrange(
    const std::vector<NamedValue>& feeds) const {
  const std::vector<Port>& ports = program_->inputs();
  Feeds values(ports.size());
  for (const NamedValue& feed : feeds) {
    auto found = positions_.find(feed.name);
    if (found == positions_.end()) found = positions_.find(file_->Canonical(feed.name));
    if (found == positions_.end()) {
      const std::string hint = Suggestion(feed.name, Names(ports));
      return InvalidInput(
          "the session has no input ", Quoted{feed.name},
          hint.empty() ? "; to feed another tensor, name it in Model::Select" : hint);
    }
    if (found->second < 0) continue;
    if (values[found->second]) return InvalidInput("input ", Quoted{feed.name}, " is given twice");
    values[found->second] = &feed.value;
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
    if (file_->Canonical(ports[i].name) == file_->Canonical(name)) return i;
  }
  const std::string hint = Suggestion(name, Names(ports));
  return InvalidInput("the session has no output ", Quoted{name},
                      hint.empty() ? "; to fetch another tensor, name it in Model::Select" : hint);
}

Session::Session(const Model& model, const SessionOptions& options)
    : state_(CatchingExhaustion([&] { return std::make_shared<State>(model, options); })) {}

Outputs Session::Run(const std::vector<NamedValue>& inputs, const RunOptions& options) const {
  const SubnormalMode mode(state_->flushes_subnormals());
  return CatchingExhaustion([&] {
    absl::InlinedVector<size_t, 16> picked;
    for (const std::string& name : options.outputs)
      picked.push_back(OrThrow(state_->FindOutput(name)));
    const State::Feeds values = OrThrow(state_->Arrange(inputs));
    const ExecutorPool* pool = OrThrow(state_->program().Choose(values));

    const std::vector<Port>& ports = state_->program().outputs();
    std::vector<NamedValue> outputs;
    outputs.reserve(picked.empty() ? ports.size() : picked.size());
    const RunControl control = {.workers = state_->workers(),
                                .deadline = options.deadline,
                                .stop_token = options.stop_token,
                                .wanted = picked};
    OrThrow(pool->Run(values, control, [&](size_t i, Value output) {
      outputs.push_back({picked.empty() ? ports[i].name : options.outputs[i], std::move(output)});
    }));
    return Outputs(std::move(outputs));
  });
}

}  // namespace frieze

#include "api/tooling.h"

#include "absl/container/flat_hash_map.h"
#include "api/flops.h"
#include "api/model_state.h"
#include "api/report.h"
#include "api/session_state.h"
#include "core/budget.h"
#include "core/machine.h"
#include "inference/evaluate.h"
#include "kernels/isa.h"
#include "loaders/directory.h"
#include "loaders/tensor_files.h"
#include "ops/cast.h"

namespace frieze::tooling {
namespace {

int64_t FlopsOf(const Plan::Step& step, const Executor& executor) {
  if (step.outputs.empty() || step.op.name() == "If" || step.op.name() == "Loop") return 0;
  const auto sizes = [&](int slot) {
    return slot < 0 ? Dims() : Dims(executor.shape(slot).begin(), executor.shape(slot).end());
  };
  std::vector<Dims> inputs;
  for (const int slot : step.inputs) inputs.push_back(sizes(slot));
  return Flops(step.op, inputs, sizes(step.outputs[0])).constant().value_or(0);
}

}  // namespace

Summary Summarize(const Model& model) {
  const Model::State& state = ModelAccess::state(model);
  Summary summary = {.format = state.recipe().file->format(),
                     .unsupported = ListUnsupported(state.graph())};
  for (const Signature& signature : state.recipe().file->signatures()) {
    summary.signatures.push_back({signature.key, signature.inputs, signature.outputs});
  }
  // Null for a node that computes: the constants of a composition are not the file's.
  absl::flat_hash_map<const Origin*, const Constant*> stored;
  ForEachNode(state.graph(), [&](const Graph& /*owner*/, const Node& node) {
    const Constant* constant = node.op.As<Constant>();
    const auto [entry, is_new] = stored.emplace(node.origin.get(), constant);
    if (!is_new && constant == nullptr) entry->second = nullptr;
  });
  for (const auto& [origin, constant] : stored) {
    ++summary.op_counts[origin->op_type];
    if (constant == nullptr) continue;
    summary.parameters += constant->weight.size();
    summary.parameter_bytes += static_cast<int64_t>(constant->weight.byte_size());
  }
  return summary;
}

std::vector<std::string> SignatureKeys(const Model& model) {
  std::vector<std::string> keys;
  for (const Signature& signature : ModelAccess::state(model).recipe().file->signatures()) {
    keys.push_back(signature.key);
  }
  return keys;
}

std::vector<SourceFile> SourceFiles(const Model& model) {
  const ModelFile& source = *ModelAccess::state(model).recipe().file;
  const auto whole = [](const File& file) { return OrThrow(file.Read(0, file.size())); };
  const File& own = *source.file();
  std::vector<SourceFile> files;
  files.push_back({std::filesystem::path(own.name()).filename().string(), whole(own)});
  source.OpenCompanions();
  for (const auto& [path, file] : own.directory().files()) files.push_back({path, whole(*file)});
  return files;
}

Model FromSourceFiles(std::vector<SourceFile> files) {
  if (files.empty()) OrThrow(InvalidInput("a model needs at least one file"));
  Directory::Files companions;
  for (SourceFile& file : std::span(files).subspan(1)) {
    companions[file.path] = File::Holding(file.path, std::move(file.bytes));
  }
  return ModelAccess::Of(
      OrThrow(OpenModel(File::Holding(files[0].path, std::move(files[0].bytes),
                                      std::make_shared<Directory>(std::move(companions))))));
}

std::vector<std::string> SupportedOps(std::string_view format) {
  return frieze::SupportedOps(format);
}

std::string CanonicalName(const Model& model, std::string_view tensor_name) {
  return ModelAccess::state(model).recipe().file->Canonical(tensor_name);
}

Model FittedTo(const Model& model, const std::vector<NamedValue>& feeds) {
  const Model::State& state = ModelAccess::state(model);
  Model::State::Recipe recipe = state.recipe();
  bool changed = false;
  for (const Port& input : state.graph().inputs()) {
    if (input.type.dtype && input.type.shape) continue;
    for (const NamedValue& feed : feeds) {
      if (CanonicalName(model, feed.name) != input.name) continue;
      Declared& type = recipe.input_types[input.name] = input.type;
      if (!type.dtype) type.dtype = feed.value.tensor().dtype();
      if (!type.shape) type.shape.emplace(feed.value.tensor().rank());
      changed = true;
    }
  }
  return changed ? ModelAccess::Make(std::move(recipe)) : model;
}

int ThreadCount(const Session& session) { return SessionAccess::state(session).workers().count(); }

int ProcessorCount() { return AvailableProcessors(); }

bool Takes(const Session& session, const std::string& input) {
  return SessionAccess::state(session).Position(input).has_value();
}

std::string_view Isa() { return OrThrow(kernels::SettleIsa()); }

std::vector<NodeTime> Profile(const Session& session, const std::vector<NamedValue>& inputs,
                              int runs) {
  const Session::State& state = SessionAccess::state(session);
  const Session::State::Feeds values = OrThrow(state.Arrange(inputs));
  const Plan& plan = OrThrow(state.program().Choose(values))->plan();
  Executor executor(plan);
  OrThrow(executor.Run(values, {state.workers()}));  // The first run finds the sizes.
  std::vector<std::chrono::nanoseconds> totals(plan.steps.size());
  for (int run = 0; run < runs; ++run) {
    OrThrow(executor.Run(values, {.workers = state.workers(), .profile = &totals}));
  }

  std::vector<NodeTime> times;
  for (size_t i = 0; i < totals.size(); ++i) {
    const Plan::Step& step = plan.steps[i];
    if (totals[i].count() == 0) continue;
    times.push_back({step.origin->name, step.origin->op_type, std::string(step.op.name()),
                     step.outputs.empty() ? Shape() : executor.shape(step.outputs[0]),
                     std::chrono::duration<double, std::milli>(totals[i]).count() / runs,
                     FlopsOf(step, executor)});
  }
  return times;
}

MemoryScope::MemoryScope(size_t limit) {
  struct State {
    RunContext context;
    RunContext::Scope scope{&context};
  };
  const auto state = std::make_shared<State>();
  state->context.budget = std::make_shared<Budget>(limit != 0 ? limit : AvailableMemory());
  state_ = state;
}

Tensor ReadTensor(const std::filesystem::path& path) { return OrThrow(frieze::ReadTensor(path)); }

std::vector<NamedValue> ReadNpz(const std::filesystem::path& path) {
  std::vector<NamedValue> values;
  for (auto& [name, tensor] : OrThrow(frieze::ReadNpz(path))) {
    values.push_back({std::move(name), std::move(tensor)});
  }
  return values;
}

void WriteNpy(const std::filesystem::path& path, const Tensor& tensor) {
  OrThrow(frieze::WriteNpy(path, tensor));
}

void WriteNpz(const std::filesystem::path& path, const std::vector<NamedValue>& tensors) {
  NamedTensors named;
  for (const NamedValue& tensor : tensors) named.emplace_back(tensor.name, tensor.value.tensor());
  OrThrow(frieze::WriteNpz(path, named));
}

Tensor Converted(const Tensor& tensor, DType dtype) {
  const std::optional<Value> input = tensor;
  const Cast cast = {dtype, {.saturate = false, .to_power = kernels::Narrowing::kNearest}};
  const std::vector<Value> outputs = OrThrow(Evaluate(cast, {&input, 1}, 1));
  return outputs[0].tensor();
}

}  // namespace frieze::tooling

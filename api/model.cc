#include "frieze/model.h"

#include <algorithm>
#include <system_error>

#include "api/custom_op.h"
#include "api/model_state.h"
#include "api/report.h"
#include "core/emitter.h"
#include "inference/analysis.h"
#include "kernels/isa.h"
#include "loaders/directory.h"
#include "loaders/graph_file.h"
#include "ops/checks.h"
#include "passes/fold_graph.h"

namespace frieze {
namespace {

using Recipe = Model::State::Recipe;

// A tensor fed in the middle of a graph has the dtype and the rank that the nodes before it would
// have given it.
void CompleteFedTypes(const Recipe& recipe, Graph& graph) {
  Cut uncut = {.signature = recipe.cut.signature};
  std::vector<int> positions;
  for (int i = 0; i < std::ssize(graph.inputs()); ++i) {
    const Port& input = graph.inputs()[i];
    if (input.type.dtype && (input.type.shape || recipe.cut.inputs.empty())) continue;
    uncut.outputs.push_back(input.name);
    positions.push_back(i);
  }
  if (positions.empty()) return;
  const absl::StatusOr<Graph> before = recipe.file->Import(uncut);
  if (!before.ok()) return;
  const Analysis analysis(*before, Stance::kStrict);
  for (size_t i = 0; i < positions.size(); ++i) {
    const Facts::Entry& known = analysis.facts()[before->outputs()[i].edge];
    Declared& type = graph.input_type(positions[i]);
    if (!type.dtype) type.dtype = known.dtype;
    if (!type.shape && known.rank) type.shape.emplace(*known.rank);
  }
}

void FreezeInputs(const Recipe& recipe, Graph& graph) {
  for (int i = std::ssize(graph.inputs()) - 1; i >= 0; --i) {
    const Port input = graph.inputs()[i];
    const auto found = recipe.frozen.find(input.name);
    if (found == recipe.frozen.end()) continue;
    Emitter emitter(graph, std::make_shared<Origin>(Origin{input.name, "Constant"}));
    const Edge weight = emitter.AddConstant(found->second);
    graph.SetName(weight, input.name);
    graph.Replace(input.edge, weight);
    graph.RemoveInput(i);
  }
  graph.Tidy();
}

bool IsOnlyAnOutput(const Model::State& state, const std::string& name) {
  const ModelFile& file = *state.recipe().file;
  const auto is_among = [&](const std::vector<Port>& ports) {
    return std::any_of(ports.begin(), ports.end(), [&](const Port& port) {
      return file.Canonical(port.name) == file.Canonical(name);
    });
  };
  return is_among(state.graph().outputs()) && !is_among(state.graph().inputs());
}

// `own` with the sizes that `wanted` fixes or names. Notes in `renamed` what became of its names.
std::vector<DeclaredSize> Narrowed(const Port& input, const std::vector<Size>& wanted,
                                   std::map<std::string, DeclaredSize>& renamed) {
  std::vector<DeclaredSize> asked;
  for (const Size& size : wanted) asked.push_back({size.value, size.expression});
  OrThrow(CheckedSize(Shape(asked.size())));
  std::vector<DeclaredSize> shape =
      input.type.shape.value_or(std::vector<DeclaredSize>(asked.size()));
  const auto agree = [](const DeclaredSize& a, const DeclaredSize& b) {
    return !a.value || !b.value || a.value == b.value;
  };
  if (!std::equal(shape.begin(), shape.end(), asked.begin(), asked.end(), agree)) {
    OrThrow(InvalidInput("input ", Quoted{input.name}, " cannot have shape ", ShapeText(asked),
                         ", since the model declares ", ShapeText(shape)));
  }
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    if (shape[axis].value || (!asked[axis].value && asked[axis].symbol.empty())) continue;
    // A number keeps the name that it stands for, so that advice can use it.
    if (asked[axis].value) asked[axis] = {asked[axis].value, shape[axis].symbol, true};
    if (!shape[axis].symbol.empty()) renamed.emplace(shape[axis].symbol, asked[axis]);
    shape[axis] = asked[axis];
  }
  return shape;
}

}  // namespace

absl::StatusOr<Graph> Import(const Recipe& recipe, absl::FunctionRef<void(Graph&)> prepare) {
  FRIEZE_ASSIGN(Graph graph, recipe.file->Import(recipe.cut));
  for (int i = 0; i < std::ssize(graph.inputs()); ++i) {
    const auto found = recipe.input_types.find(graph.inputs()[i].name);
    if (found != recipe.input_types.end()) graph.input_type(i) = found->second;
  }
  for (int i = 0; i < std::ssize(graph.outputs()); ++i) {
    const Port output = graph.outputs()[i];
    const auto found = recipe.output_shapes.find(recipe.file->Canonical(output.name));
    if (found == recipe.output_shapes.end()) continue;
    Emitter emitter(graph, std::make_shared<Origin>(Origin{output.name, "the shape asked for"}));
    graph.SetOutputEdge(i, emitter.Add(EnsureShape{found->second}, {output.edge}));
  }
  if (!recipe.frozen.empty()) FreezeInputs(recipe, graph);
  prepare(graph);
  FoldBranches(graph);
  CompleteFedTypes(recipe, graph);
  return graph;
}

const Port& FindInput(const Model::State& state, const std::string& name) {
  const std::vector<Port>& inputs = state.graph().inputs();
  const std::string canonical = state.recipe().file->Canonical(name);
  const auto found = std::find_if(inputs.begin(), inputs.end(),
                                  [&](const Port& input) { return input.name == canonical; });
  if (found == inputs.end()) {
    OrThrow(InvalidInput("the model has no input ", Quoted{name}, Suggestion(name, Names(inputs))));
  }
  return *found;
}

std::vector<std::string> Names(const std::vector<Port>& ports) {
  std::vector<std::string> names;
  names.reserve(ports.size());
  for (const Port& port : ports) names.push_back(port.name);
  return names;
}

std::string ShapeText(const std::vector<DeclaredSize>& shape) {
  std::string text;
  for (const DeclaredSize& size : shape) {
    text += text.empty() ? "" : ", ";
    text += size.value ? Cat(*size.value) : size.symbol.empty() ? "?" : size.symbol;
  }
  return Cat("[", text, "]");
}

const Graph& Model::State::graph() const {
  std::call_once(imported_, [this] { graph_ = Import(recipe_, [](Graph& /*graph*/) {}); });
  OrThrow(graph_.status());
  return *graph_;
}

const Report& Model::State::report() const {
  const Graph& imported = graph();
  std::call_once(checked_, [&] {
    report_ = MakeReport(imported);
    for (const Diagnostic& warning : recipe_.warnings) report_.diagnostics.push_back(warning);
  });
  return report_;
}

Model ModelAccess::Of(std::shared_ptr<const ModelFile> file) {
  OrThrow(kernels::SettleIsa());  // Every use of a kernel starts from a model.
  return Make({.file = std::move(file)});
}

Model Model::Load(const std::filesystem::path& path) {
  return ModelAccess::Of(OrThrow(OpenModel(path)));
}

Model Model::FromBytes(std::string bytes, const std::filesystem::path& base_folder) {
  std::error_code ignored;  // An empty path stays empty.
  auto directory = std::make_shared<Directory>(absolute(base_folder, ignored));
  return ModelAccess::Of(
      OrThrow(OpenModel(File::Holding("the buffer", std::move(bytes), std::move(directory)))));
}

Model Model::Select(const Selection& selection) const {
  Recipe recipe = state_->recipe();
  if (!selection.signature.empty()) recipe.cut = {.signature = selection.signature};
  if (!selection.inputs.empty()) recipe.cut.inputs = selection.inputs;
  for (const auto& [name, weight] : recipe.defaults) {
    if (!selection.inputs.empty()) recipe.cut.inputs.push_back(name);
  }
  if (!selection.outputs.empty()) recipe.cut.outputs = selection.outputs;
  Model selected = ModelAccess::Make(std::move(recipe));
  selected.state_->graph();  // A wrong name is an error here, and not later.
  return selected;
}

Model Model::WithShapes(const std::map<std::string, std::vector<Size>>& shapes) const {
  Recipe recipe = state_->recipe();
  std::map<std::string, DeclaredSize> renamed;
  std::map<std::string, Declared> given;
  for (const auto& [name, shape] : shapes) {
    if (IsOnlyAnOutput(*state_, name)) {
      Shape& sizes = recipe.output_shapes[recipe.file->Canonical(name)] = {};
      for (const Size& size : shape) sizes.push_back(size.value.value_or(-1));
      continue;
    }
    const Port& input = FindInput(*state_, name);
    given[input.name] = {input.type.kind, input.type.dtype, Narrowed(input, shape, renamed)};
  }
  for (const Port& input : state_->graph().inputs()) {
    const auto [entry, is_other] = given.emplace(input.name, input.type);
    if (!is_other || !entry->second.shape) continue;
    for (DeclaredSize& size : *entry->second.shape) {
      if (const auto found = renamed.find(size.symbol); found != renamed.end() && !size.value)
        size = found->second;
    }
  }
  given.merge(recipe.input_types);
  recipe.input_types = std::move(given);
  return ModelAccess::Make(std::move(recipe));
}

Model Model::WithSizes(const std::map<std::string, int64_t>& sizes) const {
  if (sizes.empty()) return *this;
  const std::vector<Port>& ports = state_->graph().inputs();
  const std::vector<ValueInfo> infos = inputs();
  std::map<std::string, std::vector<Size>> shapes;
  for (const auto& [symbol, value] : sizes) {
    if (value < 0) OrThrow(InvalidInput("size ", Quoted{symbol}, " cannot be ", value));
    std::vector<std::string> symbols;
    bool found = false;
    for (size_t i = 0; i < infos.size(); ++i) {
      for (size_t axis = 0; infos[i].shape && axis < infos[i].shape->size(); ++axis) {
        const std::string& shown = symbols.emplace_back((*infos[i].shape)[axis].expression);
        const std::string declared = ports[i].type.shape ? (*ports[i].type.shape)[axis].symbol : "";
        if (symbol.empty() || (symbol != shown && symbol != declared)) continue;
        shapes.try_emplace(infos[i].name, infos[i].shape->size()).first->second[axis] = value;
        found = true;
      }
    }
    if (!found) {
      OrThrow(
          InvalidInput("no input has a size named ", Quoted{symbol}, Suggestion(symbol, symbols)));
    }
  }
  return WithShapes(shapes);
}

Model Model::WithOps(std::vector<CustomOp> ops) const {
  Recipe recipe = state_->recipe();
  if (dynamic_cast<const GraphFile*>(recipe.file.get())) {
    OrThrow(InvalidInput("ops are added before a gradient is taken"));
  }
  CustomEntries entries = recipe.file->custom();
  for (CustomOp& op : ops) entries.push_back(OrThrow(EntryOf(std::move(op))));
  // The file is parsed again, since TensorFlow's functions are wired by the names of ops' outputs.
  recipe.file = OrThrow(OpenModel(recipe.file->file(), entries));
  return ModelAccess::Make(std::move(recipe));
}

Report Model::Check() const { return state_->report(); }

std::vector<ValueInfo> Model::inputs() const { return state_->report().inputs; }

std::vector<ValueInfo> Model::outputs() const { return state_->report().outputs; }

std::map<std::string, std::string> Model::metadata() const {
  const auto entries = state_->recipe().file->metadata();
  return {entries.begin(), entries.end()};
}

}  // namespace frieze

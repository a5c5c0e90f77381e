// The parts of Model that serve to take gradients, and to fit weights with them.

#include "passes/gradient.h"

#include <algorithm>

#include "api/model_state.h"
#include "core/dtypes.h"
#include "core/emitter.h"
#include "inference/analysis.h"
#include "loaders/graph_file.h"
#include "ops/generate.h"

namespace frieze {
namespace {

using Recipe = Model::State::Recipe;

// A graph whose outputs are `of`, and then each of `wrt`.
class Differentiated {
 public:
  Differentiated(Recipe recipe, const std::string& of, const std::vector<std::string>& wrt) {
    recipe.cut.outputs = {of};
    recipe.cut.outputs.insert(recipe.cut.outputs.end(), wrt.begin(), wrt.end());
    graph_ = OrThrow(Import(recipe, [](Graph& graph) {
      for (size_t i = 1; i < graph.outputs().size(); ++i) Watch(graph, graph.outputs()[i].edge);
    }));
    named_ = graph_.outputs();
    const Analysis analysis(graph_, Stance::kStrict);
    for (const Port& port : named_) {
      const Facts::Entry& known = analysis.facts()[port.edge];
      if (&port == named_.data()) seed_type_.dtype = known.dtype;
      if (!known.dtype || IsFloat(*known.dtype)) continue;
      OrThrow(
          InvalidInput("a gradient needs floats, but ", Quoted{port.name}, " is ", *known.dtype));
    }
    if (const std::optional<int> rank = analysis.facts()[named_[0].edge].rank) {
      seed_type_.shape.emplace(*rank);
    }
  }

  void AddFirstOrder(const std::string& seed_name) {
    const std::vector<std::string> taken = Names(graph_.inputs());
    if (std::count(taken.begin(), taken.end(), seed_name) > 0) {
      OrThrow(InvalidInput("the seed needs a new name, but ", Quoted{seed_name}, " is an input"));
    }
    const Edge seed = seed_name.empty() ? Edge::kNone : graph_.AddInput(seed_name, seed_type_);
    Edges wrt;
    for (size_t i = 1; i < named_.size(); ++i) wrt.push_back(named_[i].edge);
    const Edges gradients = OrThrow(Differentiate(graph_, {named_[0].edge}, {seed}, wrt));
    for (size_t i = 0; i < wrt.size(); ++i) {
      const Port& port = named_[i + 1];
      Give("grad/", port, gradients[i]);
      if (gradients[i] != Edge::kNone) continue;
      warnings_.push_back({.severity = Diagnostic::Severity::kWarning,
                           .code = "zero-gradient",
                           .node = port.name,
                           .message = Cat("no gradient passes from ", Quoted{named_[0].name},
                                          " to ", Quoted{port.name}, ", so it is zero")});
    }
  }

  void AddSecondOrder() {
    for (size_t i = 1; i < named_.size(); ++i) {
      const Edges second =
          OrThrow(Differentiate(graph_, {results_[i - 1].edge}, {Edge::kNone}, {named_[i].edge}));
      Give("grad2/", named_[i], second[0]);
    }
  }

  Recipe Finish(const Recipe& source) && {
    graph_.ClearOutputs();
    for (const std::vector<Port>* ports : {&results_, &named_}) {
      for (const Port& port : *ports) graph_.AddOutput(port.name, port.edge);
    }
    Unwatch(graph_);
    std::map<std::string, Weight> defaults = source.defaults;
    for (const auto& [name, weight] : source.frozen) defaults.erase(name);
    return {.file = std::make_shared<GraphFile>(source.file, std::move(graph_), results_.size()),
            .defaults = std::move(defaults),
            .warnings = std::move(warnings_)};
  }

 private:
  void Give(std::string_view prefix, const Port& wrt, Edge gradient) {
    const std::string name = Cat(prefix, wrt.name);
    if (gradient == Edge::kNone) {
      gradient = Emitter(graph_, std::make_shared<Origin>(Origin{name, "zeros"}))
                     .Add(FillLike(), {wrt.edge});
    }
    graph_.AddOutput(name, gradient);
    results_.push_back({name, gradient});
  }

  Graph graph_;
  Declared seed_type_;
  std::vector<Port> named_;
  std::vector<Port> results_;
  std::vector<Diagnostic> warnings_;
};

}  // namespace

Model Model::Gradient(const std::string& of, const std::vector<std::string>& wrt,
                      const GradientOptions& options) const {
  if (wrt.empty()) OrThrow(InvalidInput("a gradient needs a tensor to be with respect to"));
  if (options.order != 1 && options.order != 2) {
    OrThrow(InvalidInput("a gradient's order is 1 or 2, not ", options.order));
  }
  Differentiated work(state_->recipe(), of, wrt);
  work.AddFirstOrder(options.seed);
  if (options.order == 2) work.AddSecondOrder();
  return ModelAccess::Make(std::move(work).Finish(state_->recipe()));
}

Model Model::Unfreeze(const std::vector<std::string>& names) const {
  Recipe recipe = state_->recipe();
  for (const std::string& spelling : names) {
    const std::string name = recipe.file->Canonical(spelling);
    if (recipe.defaults.contains(name) && !recipe.frozen.contains(name)) continue;
    const Model alone = Select({.outputs = {name}});
    const Graph& graph = alone.state_->graph();
    const Weight* weight = graph.weight(graph.outputs()[0].edge);
    if (weight == nullptr) OrThrow(InvalidInput(Quoted{spelling}, " is not a weight"));
    Declared& type = recipe.input_types[name] = {ValueKind::kTensor, weight->dtype()};
    type.shape.emplace();
    for (const int64_t size : weight->shape()) type.shape->push_back({size});
    recipe.defaults.insert_or_assign(name, *weight);
    if (recipe.frozen.erase(name) == 0) recipe.cut.inputs.push_back(name);
  }
  return ModelAccess::Make(std::move(recipe));
}

Model Model::Freeze(const std::map<std::string, Tensor>& values) const {
  Recipe recipe = state_->recipe();
  for (const auto& [name, value] : values) {
    const Port& input = FindInput(*state_, name);
    OrThrow(CheckInput(input, value));
    recipe.frozen.insert_or_assign(input.name, Weight(value.Clone()));
  }
  return ModelAccess::Make(std::move(recipe));
}

}  // namespace frieze

#include "api/draft.h"

#include "absl/strings/ascii.h"
#include "api/model_state.h"
#include "api/report.h"
#include "api/save.h"
#include "core/dtypes.h"
#include "kernels/isa.h"
#include "ops/generate.h"
#include "passes/gradient.h"

namespace frieze::graph {

Edge Draft::EdgeOf(const Expr& x) const {
  if (x.draft_.get() != this) OrThrow(InvalidInput("the tensors are from different graphs"));
  return graph_.outputs()[x.index_].edge;
}

Expr Draft::Keep(Edge edge) {
  graph_.AddOutput("", edge);
  return {shared_from_this(), static_cast<int>(graph_.outputs().size()) - 1};
}

void Draft::Claim(const std::string& name) {
  if (name.empty()) OrThrow(InvalidInput("an input or a variable needs a name"));
  if (!names_.insert(name).second) OrThrow(InvalidInput("the graph already has ", Quoted{name}));
}

Analysis& Draft::analysis() {
  if (!analysis_) analysis_.emplace(Analysis::Of(graph_));
  return *analysis_;
}

Expr Draft::AddInput(const std::string& name, Declared type) {
  Claim(name);
  analysis_.reset();
  return Keep(graph_.AddInput(name, std::move(type)));
}

Expr Draft::AddConstant(const Tensor& value) {
  return Add(frieze::Constant{Weight(value.Clone())}, {});
}

Expr Draft::AddVariable(const std::string& name, const Tensor& value) {
  Expr variable = AddConstant(value);
  Claim(name);
  graph_.SetName(EdgeOf(variable), name);
  return variable;
}

Expr Draft::Add(const Op& op, const std::vector<Expr>& inputs, int output_count) {
  Edges edges;
  for (const Expr& input : inputs) edges.push_back(EdgeOf(input));
  const std::string type(op.name());
  const Origin origin = {Cat(absl::AsciiStrToLower(type), "_", graph_.outputs().size()), type};
  Analysis& known = analysis();
  const Node& node = graph_.AddNode(op, edges, output_count, std::make_shared<Origin>(origin));
  const Edge result = node.outputs.back();
  known.Extend(graph_, node);
  if (!known.conflicts().empty()) analysis_.reset();  // It may be only an assumption that fails.
  if (const absl::Status status = analysis().status(); !status.ok()) {
    graph_.Tidy();
    analysis_.reset();
    OrThrow(InvalidInput(MessageOf(status)));
  }
  return Keep(result);
}

Expr Draft::AddGradient(const Expr& of, const Expr& wrt) {
  for (const Expr& x : {of, wrt}) {
    const DType dtype = *Describe(x).dtype;
    if (!IsFloat(dtype)) OrThrow(InvalidInput("a gradient needs floats, but gets ", dtype));
  }
  if (graph_.weight(EdgeOf(wrt)) && graph_.name(EdgeOf(wrt)).empty()) {
    OrThrow(InvalidInput("a gradient cannot be with respect to a constant; make it a variable"));
  }
  Graph grown = graph_;
  const Edge gradient =
      OrThrow(Differentiate(grown, {EdgeOf(of)}, {Edge::kNone}, {EdgeOf(wrt)}))[0];
  if (gradient == Edge::kNone) {
    Expr zeros = Add(FillLike(), {wrt});
    const std::string& node = graph_.producer(EdgeOf(zeros))->origin->name;
    warnings_.push_back({.severity = Diagnostic::Severity::kWarning,
                         .code = "zero-gradient",
                         .node = node,
                         .message = Cat("no gradient reaches ", node, ", so it is zero")});
    return zeros;
  }
  graph_ = std::move(grown);
  analysis_.reset();
  Expr result = Keep(gradient);
  graph_.Tidy();
  return result;
}

ValueInfo Draft::Describe(const Expr& x) {
  return frieze::Describe(analysis().facts(), "", EdgeOf(x));
}

// The model is read from the bytes of an ONNX file, so that it is what Save gives other engines.
Model Draft::Build(const std::vector<std::pair<std::string, Expr>>& outputs) const {
  if (outputs.empty()) OrThrow(InvalidInput("a model needs an output"));
  Graph graph = graph_;
  graph.ClearOutputs();
  std::set<std::string> taken;
  for (const auto& [name, x] : outputs) {
    if (name.empty()) OrThrow(InvalidInput("an output needs a name"));
    if (!taken.insert(name).second || (names_.contains(name) && graph.name(EdgeOf(x)) != name)) {
      OrThrow(InvalidInput("the graph already has ", Quoted{name}));
    }
    graph.AddOutput(name, EdgeOf(x));
  }
  graph.Tidy();
  std::vector<std::string> variables;
  for (const Node& node : graph_.nodes()) {
    const std::string& name = graph_.name(node.outputs[0]);
    if (!node.op.As<frieze::Constant>() || name.empty()) continue;
    if (graph.producer(node.outputs[0])) {
      variables.push_back(name);
    } else {  // Like any input that is not needed, it may be fed all the same.
      graph.AddInput(name, {.dtype = graph_.weight(node.outputs[0])->dtype()});
    }
  }
  const Model model = Model::FromBytes(OrThrow(AsOnnx(std::move(graph)))).Unfreeze(variables);
  Model::State::Recipe recipe = ModelAccess::state(model).recipe();
  recipe.warnings = warnings_;
  return ModelAccess::Make(std::move(recipe));
}

DType Expr::dtype() const { return *draft_->Describe(*this).dtype; }

std::vector<Size> Expr::shape() const { return *draft_->Describe(*this).shape; }

Builder::Builder() : draft_(std::make_shared<Draft>()) { OrThrow(kernels::SettleIsa()); }

Expr Builder::Input(const std::string& name, DType dtype, const std::vector<Size>& shape) {
  std::vector<DeclaredSize> sizes;
  Shape fixed;
  for (const Size& size : shape) {
    sizes.push_back({size.value, size.expression});
    fixed.push_back(size.value.value_or(1));
  }
  if (const absl::Status status = CheckedSize(fixed).status(); !status.ok()) {
    OrThrow(Prefixed(status, "input ", Quoted{name}, " "));
  }
  return draft_->AddInput(name, {ValueKind::kTensor, dtype, std::move(sizes)});
}

Expr Builder::Constant(const Tensor& value) { return draft_->AddConstant(value); }

Expr Builder::Variable(const std::string& name, const Tensor& value) {
  return draft_->AddVariable(name, value);
}

Model Builder::Build(const std::vector<std::pair<std::string, Expr>>& outputs) const {
  return draft_->Build(outputs);
}

}  // namespace frieze::graph

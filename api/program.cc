#include "api/program.h"

#include "absl/container/inlined_vector.h"
#include "api/model_state.h"
#include "api/report.h"
#include "inference/analysis.h"
#include "passes/choose_winograd.h"
#include "passes/drop_weights.h"
#include "passes/fold_graph.h"
#include "passes/lower.h"
#include "passes/optimize.h"
#include "passes/tie_embeddings.h"
#include "passes/use_blocks.h"
#include "passes/use_integers.h"
#include "passes/widen_float16.h"

namespace frieze {
namespace {

// Before there are inputs, a conflict is the model's own fault.
absl::Status AsModelFault(const absl::Status& status) {
  if (status.ok() || CodeOf(status) != ErrorCode::kInvalidInput) return status;
  return InvalidModel(MessageOf(status));
}

// The tensors within a value, at any depth. Those of a map are its values.
absl::Status CheckItems(const Port& port, const Value& value) {
  if (value.kind() == ValueKind::kTensor) {
    if (value.tensor().dtype() == port.type.dtype) return absl::OkStatus();
    return InvalidInput("input ", Quoted{port.name}, " holds a tensor of dtype ",
                        value.tensor().dtype(), ", but the model wants ", *port.type.dtype,
                        "; convert it first");
  }
  if (value.kind() == ValueKind::kMap) {
    const Value& values = value.items()[1];
    return values.tensor().size() == 0 ? absl::OkStatus() : CheckItems(port, values);
  }
  for (const Value& item : value.items()) FRIEZE_TRY(CheckItems(port, item));
  return absl::OkStatus();
}

std::vector<ValueInfo> Infos(const std::vector<Port>& ports, const Facts& facts) {
  std::vector<ValueInfo> infos;
  for (const Port& port : ports) {
    const Facts::Entry& known = facts[port.edge];
    ValueInfo& info = infos.emplace_back(ValueInfo{
        port.name, known.kind.value_or(port.type.kind.value_or(ValueKind::kTensor)), known.dtype});
    if (!port.type.shape) continue;
    info.shape.emplace();
    for (const DeclaredSize& size : *port.type.shape) {
      info.shape->push_back(size.value ? Size(*size.value) : Size(size.symbol));
    }
  }
  return infos;
}

}  // namespace

absl::Status CheckInput(const Port& port, const Value& value) {
  const Declared& type = port.type;
  if (const ValueKind kind = type.kind.value_or(ValueKind::kTensor); value.kind() != kind) {
    return InvalidInput("input ", Quoted{port.name}, " is of kind ", Name(value.kind()),
                        ", but the model wants kind ", Name(kind));
  }
  const bool is_boxed = value.kind() == ValueKind::kOptional && !value.items().empty();
  const Value& element = is_boxed ? value.items()[0] : value;
  if (element.kind() != ValueKind::kTensor) {
    return type.dtype ? CheckItems(port, element) : absl::OkStatus();
  }
  const Tensor& tensor = element.tensor();
  if (type.dtype && tensor.dtype() != type.dtype) {
    return InvalidInput("input ", Quoted{port.name}, " has dtype ", tensor.dtype(),
                        ", but the model wants ", *type.dtype, "; convert it first");
  }
  const auto fits = [](const DeclaredSize& declared, int64_t size) {
    return declared.value.value_or(size) == size;
  };
  if (type.shape && !std::equal(type.shape->begin(), type.shape->end(), tensor.shape().begin(),
                                tensor.shape().end(), fits)) {
    return InvalidInput("input ", Quoted{port.name}, " has shape ", tensor.shape(),
                        ", but the model wants ", ShapeText(*type.shape));
  }
  return absl::OkStatus();
}

absl::StatusOr<std::unique_ptr<const Program>> Program::Compile(Graph graph,
                                                                const SessionOptions& options,
                                                                const Workers& workers) {
  FRIEZE_TRY(RefuseUnsupported(graph));
  if (options.optimize) FoldConstants(graph);
  if (options.optimize) TieEmbeddings(graph);
  Analysis analysis = Analysis::Of(graph);
  FRIEZE_TRY(AsModelFault(ExplainedStatus(graph, analysis)));
  for (int i = 0; i < std::ssize(graph.inputs()); ++i) {
    graph.input_type(i).dtype = analysis.facts()[graph.inputs()[i].edge].dtype;
  }

  auto program = std::make_unique<Program>();
  program->graph_ = graph;
  DropWeights(program->graph_);
  program->input_infos_ = Infos(graph.inputs(), analysis.facts());
  program->output_infos_ = Infos(graph.outputs(), analysis.facts());
  if (options.optimize) {
    for (const auto pass : {WidenFloat16, UseBlocks, UseIntegers})
      FRIEZE_TRY(pass(graph, analysis));
  }
  if (options.optimize && options.winograd) FRIEZE_TRY(ChooseWinograd(graph, analysis));
  WeightStore store;
  if (options.optimize) {
    Graph optimised = graph;
    FRIEZE_TRY(AsModelFault(Lower(optimised, analysis)));
    FRIEZE_TRY(Optimize(optimised, analysis));
    FRIEZE_ASSIGN(auto plan, Plan::Make(optimised, analysis, store, workers));
    program->optimised_.emplace(std::move(plan));
  }
  program->guard_.emplace(graph, analysis.facts());
  if (!options.optimize || !program->guard_->always_holds()) {
    Analysis strict(graph, Stance::kStrict);
    FRIEZE_TRY(AsModelFault(Lower(graph, strict)));
    FRIEZE_ASSIGN(auto plan, Plan::Make(graph, strict, store, workers));
    program->plain_.emplace(std::move(plan));
  }
  return program;
}

absl::StatusOr<const ExecutorPool*> Program::Choose(std::span<const Value* const> values) const {
  absl::InlinedVector<const Shape*, 16> shapes;
  for (size_t i = 0; i < values.size(); ++i) {
    FRIEZE_TRY(CheckInput(inputs()[i], *values[i]));
    shapes.push_back(&ValueAccess::tensor(*values[i]).shape());
  }
  const ExecutorPool* pool = optimised_ ? &*optimised_ : &*plain_;
  if (guard_->always_holds()) return pool;

  const auto same = [](const Shape* shape, const Shape& last) { return *shape == last; };
  if (const std::unique_lock lock(mutex_, std::try_to_lock);
      lock && last_pool_ && std::equal(shapes.begin(), shapes.end(), last_shapes_.begin(), same)) {
    return last_pool_;
  }
  if (!guard_->Holds(shapes)) {
    FRIEZE_TRY(Explain(shapes));
    pool = &*plain_;
  }
  const std::unique_lock lock(mutex_, std::try_to_lock);
  if (!lock) return pool;
  last_pool_ = nullptr;
  last_shapes_.resize(shapes.size());
  for (size_t i = 0; i < shapes.size(); ++i) last_shapes_[i] = *shapes[i];
  return last_pool_ = pool;
}

void Program::Trim() const {
  if (optimised_) optimised_->Trim();
  if (plain_) plain_->Trim();
}

// Solves the graph again for these very sizes, so that a conflict is told in numbers.
absl::Status Program::Explain(std::span<const Shape* const> shapes) const {
  Graph sized = graph_;
  std::vector<std::string> open;
  for (int i = 0; i < std::ssize(shapes); ++i) {
    Declared& type = sized.input_type(i);
    if (type.kind.value_or(ValueKind::kTensor) != ValueKind::kTensor) continue;
    bool is_open = !type.shape;
    if (!type.shape) type.shape.emplace(shapes[i]->size());
    for (size_t axis = 0; axis < shapes[i]->size(); ++axis) {
      DeclaredSize& size = (*type.shape)[axis];
      if (size.value) continue;
      size = {(*shapes[i])[axis], size.symbol, true};
      is_open = true;
    }
    if (is_open)
      open.push_back(Cat("input ", Quoted{inputs()[i].name}, " has shape ", *shapes[i], ", "));
  }
  const Analysis analysis(sized, Stance::kStrict);
  if (analysis.status().ok()) return absl::OkStatus();

  constexpr size_t kMostNamed = 4;
  std::string message;
  for (size_t i = 0; i < std::min(open.size(), kMostNamed); ++i) message += open[i];
  const std::vector<Contract::Breach> breaches = ChosenBreaches(sized);
  message += breaches.empty() ? "which the model cannot take"
                              : "but the model requires " + breaches[0].condition;
  return Prefixed(ExplainedStatus(sized, analysis), message, ":\n");
}

}  // namespace frieze

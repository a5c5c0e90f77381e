#include "loaders/onnx/nodes.h"

#include <algorithm>
#include <utility>
#include <variant>

#include "absl/container/flat_hash_map.h"
#include "frieze/onnx.pb.h"
#include "loaders/limits.h"
#include "loaders/onnx/attributes.h"
#include "loaders/onnx/entries.h"
#include "loaders/onnx/scopes.h"
#include "loaders/onnx/signatures.h"
#include "loaders/onnx/tensor_proto.h"
#include "ops/containers.h"

namespace frieze::onnx {
namespace {

// Exporters leave a size open as 0, as -1 and as "?", besides leaving it out.
DeclaredSize DecodeSize(const TensorShapeProto::Dimension& dim) {
  if (dim.dim_value() > 0) return {.value = dim.dim_value()};
  return {.symbol = dim.dim_param() == "?" ? "" : dim.dim_param()};
}

absl::StatusOr<Declared> DecodeDeclared(const TypeProto& type) {
  Declared declared;
  if (type.has_sparse_tensor_type()) return NotSupported("a sparse tensor");
  if (type.has_map_type()) {
    FRIEZE_ASSIGN(declared, DecodeDeclared(type.map_type().value_type()));
    return Declared{.kind = ValueKind::kMap, .dtype = declared.dtype};
  }
  if (type.has_sequence_type() || type.has_optional_type()) {
    const auto& container = type.has_sequence_type() ? type.sequence_type() : type.optional_type();
    FRIEZE_ASSIGN(declared, DecodeDeclared(container.elem_type()));
    declared.kind = type.has_sequence_type() ? ValueKind::kSequence : ValueKind::kOptional;
  }
  if (!type.has_tensor_type()) return declared;

  const TypeProto::Tensor& tensor = type.tensor_type();
  declared.kind = ValueKind::kTensor;
  if (tensor.elem_type() != TensorProto::UNDEFINED) {
    FRIEZE_ASSIGN(declared.dtype, DecodeType(tensor.elem_type()));
  }
  if (tensor.has_shape()) {
    declared.shape.emplace();
    for (const auto& dim : tensor.shape().dim()) declared.shape->push_back(DecodeSize(dim));
  }
  return declared;
}

// Translates a node into `graph` by its entry. What that lacks is named with its domain and opset.
EdgesOr LoadEntry(const NodeProto& node, NodeReader& reader, const Graph& graph) {
  const std::string_view domain = ShortDomain(node.domain());
  const auto place = [&] {
    return Cat("domain ", domain.empty() ? "ai.onnx" : domain, ", opset ", reader.opset());
  };
  const auto lacking = [&](std::string_view what) {
    return reader.Add(Unsupported{Cat(what, " in ", place())}, reader.inputs(), node.output_size());
  };
  const Loader* load = FindLoader(domain, node.op_type());
  if (load == nullptr) return reader.Finish(reader.Lacks(place()));

  const size_t first_node = graph.nodes().size();
  const absl::Status known = CheckSignature(node, domain, reader.opset());
  EdgesOr outputs = reader.Finish(known.ok() ? (*load)(reader) : known);
  if (!outputs.ok()) {
    // What no known opset allows, such as a new word for a mode, a later one may.
    if (domain == kMicrosoft || !MayBeNewer(domain, reader.opset()) ||
        CodeOf(outputs.status()) != ErrorCode::kInvalidModel) {
      return outputs;
    }
    return lacking(Cat(node.op_type(), " (", MessageOf(outputs.status()), ")"));
  }
  if (graph.nodes().size() == first_node) return outputs;
  const Unsupported* last = graph.nodes().back().op.As<Unsupported>();
  if (last == nullptr) return outputs;
  // Only some outputs may be lacking, and the others are then still good.
  const Edges unnamed = graph.nodes().back().outputs, named = lacking(last->what);
  for (size_t i = 0; i < named.size(); ++i) {
    if (std::count(unnamed.begin(), unnamed.end(), (*outputs)[i]) != 0) (*outputs)[i] = named[i];
  }
  return outputs;
}

// The inputs, initializers and nodes of one GraphProto, which outlives this.
class Nodes final : public FileGraph {
 public:
  Nodes(const GraphProto& graph, Context context) : graph_(graph), context_(std::move(context)) {}

  // `captured` are names from the graphs around this one, which it takes as further inputs.
  absl::Status Wire(const Names& captured) {
    for (const auto* infos : {&graph_.value_info(), &graph_.output(), &graph_.input()}) {
      for (const ValueInfoProto& info : *infos) types_[info.name()] = &info.type();
    }
    for (const ValueInfoProto& input : graph_.input()) FRIEZE_TRY(AddValue(input.name(), {}));
    for (const TensorProto& tensor : graph_.initializer()) {
      FRIEZE_TRY(AddValue(tensor.name(), &tensor));
    }
    for (const SparseTensorProto& tensor : graph_.sparse_initializer()) {
      FRIEZE_TRY(AddValue(tensor.values().name(), &tensor));
    }
    for (const std::string_view name : captured) FRIEZE_TRY(AddValue(name, {}));
    for (const NodeProto& node : graph_.node()) FRIEZE_TRY(AddNode(node));
    for (int i = 0; i < graph_.node_size(); ++i) {
      Wiring& wires = wiring_[values_.size() + i];
      Names names(graph_.node(i).input().begin(), graph_.node(i).input().end());
      for (const std::string_view name : CapturedBy(graph_.node(i))) names.push_back(name);
      for (const std::string_view name : names) {
        const std::optional<Source> source = name.empty() ? Source() : Find(name);
        if (!source) wires.fault.Update(Missing("reads ", name));
        wires.inputs.push_back(source.value_or(Source()));
      }
    }
    return absl::OkStatus();
  }

  const std::vector<Wiring>& wiring() const override { return wiring_; }

  Origin OriginOf(int index) const override {
    const NodeProto* node = NodeAt(index);
    if (node == nullptr) {
      return {NameOf({index, 0}), wiring_[index].is_input ? "Input" : "Initializer"};
    }
    return {node->name().empty() ? NameOf({index, 0}) : node->name(), node->op_type()};
  }

  std::optional<Source> Find(std::string_view tensor_name) const override {
    const auto found = by_name_.find(tensor_name);
    if (found == by_name_.end()) return std::nullopt;
    return found->second;
  }

  std::string NameOf(Source tensor) const override {
    const NodeProto* node = NodeAt(tensor.node);
    if (node == nullptr) return std::string(values_[tensor.node].name);
    return tensor.output < node->output_size() ? node->output(tensor.output) : "";
  }

  absl::StatusOr<std::vector<std::string>> DefaultOutputs() const override {
    if (graph_.output().empty()) return InvalidModel("the graph has no outputs");
    std::vector<std::string> names;
    for (const ValueInfoProto& output : graph_.output()) {
      if (!Find(output.name())) return Missing("the graph has the output ", output.name());
      names.push_back(output.name());
    }
    return names;
  }

  absl::StatusOr<Declared> TypeOf(Source tensor) const override {
    const auto found = types_.find(NameOf(tensor));
    if (found == types_.end()) return Declared();
    absl::StatusOr<Declared> type = DecodeDeclared(*found->second);
    return context_.depth == 0 || type.ok() ? type : Declared();
  }

  EdgesOr Translate(int index, NodeSite site) const override {
    const NodeProto* node = NodeAt(index);
    if (node == nullptr) {
      NodeReader reader(std::move(site), NodeProto::default_instance(), 0, context_.file);
      return reader.Finish(LoadInitializer(values_[index].initializer, reader));
    }
    DeclareElements(index, site);
    const std::string_view domain = ShortDomain(node->domain());
    const auto imported = context_.opsets.find(domain);
    const int64_t opset = imported == context_.opsets.end() ? 1 : imported->second;
    Scope scope = {{site.inputs.begin() + node->input_size(), site.inputs.end()},
                   [&](const GraphProto& inner) { return ImportBody(inner, CapturedBy(*node)); }};
    site.inputs.resize(node->input_size());
    const Graph& graph = site.graph;
    NodeReader reader(std::move(site), *node, static_cast<int>(std::min<int64_t>(opset, INT32_MAX)),
                      context_.file, std::move(scope));
    if (const CustomEntry* custom = FindCustom(*context_.custom, node->op_type(), domain)) {
      return reader.Finish(LoadCustom(*custom, *node, reader));
    }
    const auto function = context_.functions->find({domain, node->op_type(), node->overload()});
    if (function != context_.functions->end()) {
      return reader.Finish(InlineCall(*node, *function->second, reader));
    }
    return LoadEntry(*node, reader, graph);
  }

 private:
  using Arguments = absl::flat_hash_map<std::string_view, Edge>;
  using Initializer = std::variant<std::monostate, const TensorProto*, const SparseTensorProto*>;

  // An input or an initializer. These are numbered before the nodes.
  struct NamedValue {
    std::string_view name;
    Initializer initializer;
  };

  static absl::Status Missing(std::string_view use, std::string_view name) {
    return InvalidModel(use, Quoted{name}, ", which no node, input or initializer makes");
  }

  const NodeProto* NodeAt(int index) const {
    const int value_count = static_cast<int>(values_.size());
    return index < value_count ? nullptr : &graph_.node(index - value_count);
  }

  // A port does not say whether an optional holds a tensor or a sequence, so a node that reads one
  // from the caller gets it through an op that does.
  void DeclareElements(int index, NodeSite& site) const {
    for (size_t i = 0; context_.depth == 0 && i < site.inputs.size(); ++i) {
      Edge& edge = site.inputs[i];
      if (edge == Edge::kNone || site.graph.producer(edge) != nullptr) continue;
      const auto type = types_.find(NameOf(wiring_[index].inputs[i]));
      if (type == types_.end() || !type->second->has_optional_type()) continue;
      const MakeOptional op = {
          DecodeDeclared(type->second->optional_type().elem_type()).value_or(Declared())};
      edge = site.graph.AddNode(op, {edge}, 1, site.origin).outputs[0];
    }
  }

  // Names an output of the next node.
  absl::Status Define(std::string_view name, int output) {
    const Source source = {static_cast<int>(wiring_.size()), output};
    if (by_name_.emplace(name, source).second) return absl::OkStatus();
    return InvalidModel("two tensors are named ", Quoted{name});
  }

  absl::Status AddValue(std::string_view name, Initializer initializer) {
    const bool is_input = std::holds_alternative<std::monostate>(initializer);
    const std::optional<Source> listed = Find(name);
    if (listed && !is_input && wiring_[listed->node].is_input) {
      // An input with an initializer is a constant unless it is fed.
      values_[listed->node].initializer = initializer;
      wiring_[listed->node].is_input = false;
      return absl::OkStatus();
    }
    FRIEZE_TRY(Define(name, 0));
    values_.push_back({name, initializer});
    wiring_.push_back({.output_count = 1, .is_input = is_input});
    return absl::OkStatus();
  }

  absl::Status AddNode(const NodeProto& node) {
    for (int i = 0; i < node.output_size(); ++i) {
      if (!node.output(i).empty()) FRIEZE_TRY(Define(node.output(i), i));
    }
    wiring_.push_back({.output_count = node.output_size()});
    return absl::OkStatus();
  }

  absl::Status LoadInitializer(const Initializer& initializer, NodeReader& reader) const {
    const auto* dense = std::get_if<const TensorProto*>(&initializer);
    FRIEZE_ASSIGN(
        Weight weight,
        dense ? DecodeTensor(**dense, context_.file)
              : DecodeTensor(*std::get<const SparseTensorProto*>(initializer), context_.file));
    return reader.Return(reader.AddConstant(std::move(weight)));
  }

  absl::Status LoadCustom(const CustomEntry& entry, const NodeProto& node,
                          NodeReader& reader) const {
    FRIEZE_ASSIGN(CustomAttributes attributes, AllAttributes(node, context_.file));
    return entry.Load(reader, std::move(attributes), node.output_size());
  }

  // Adds the nodes of an inner graph that its `outputs` need, and returns those.
  EdgesOr Inline(const Arguments& arguments, std::vector<std::string> outputs,
                 Emitter& emitter) const {
    FRIEZE_TRY(CheckNesting(context_.depth));
    FRIEZE_ASSIGN(const Graph graph, ImportCut(*this, {.outputs = std::move(outputs)}));
    Edges inputs;
    for (const Port& input : graph.inputs()) inputs.push_back(arguments.at(input.name));
    return emitter.Inline(graph, inputs);
  }

  absl::StatusOr<Graph> ImportBody(const GraphProto& proto, const Names& captured) const {
    Nodes inner(proto, context_);
    ++inner.context_.depth;
    FRIEZE_TRY(inner.Wire(CapturedBy(proto)));

    Graph body;
    Arguments arguments;
    for (int i = 0; i < proto.input_size(); ++i) {
      if (!inner.wiring_[i].is_input) continue;
      const std::string& name = proto.input(i).name();
      arguments[name] = body.AddInput(name, *inner.TypeOf({i, 0}));
    }
    // Another body of the node may capture a name that this one has a use of its own for.
    for (const std::string_view name : captured) {
      arguments.emplace(name, body.AddInput(std::string(name), {}));
    }
    Emitter emitter(body, nullptr);
    FRIEZE_ASSIGN(const Edges outputs, inner.Inline(arguments, {}, emitter));
    for (int i = 0; i < proto.output_size(); ++i) {
      const Declared type = DecodeDeclared(proto.output(i).type()).value_or(Declared());
      body.AddOutput(proto.output(i).name(), outputs[i], {.kind = type.kind});
    }
    return body;
  }

  absl::Status InlineCall(const NodeProto& call, const FunctionProto& function,
                          NodeReader& reader) const {
    Context context = context_;
    ++context.depth;
    if (std::count(context.calls.begin(), context.calls.end(), &function) != 0) {
      return InvalidModel("the function ", Quoted{function.name()}, " calls itself");
    }
    context.calls.push_back(&function);
    for (const OperatorSetIdProto& opset : function.opset_import()) {
      context.opsets[ShortDomain(opset.domain())] = opset.version();
    }
    FRIEZE_ASSIGN(const GraphProto graph, Instantiate(function, call));
    Arguments arguments;
    for (int i = 0; i < function.input_size(); ++i) arguments[function.input(i)] = reader.input(i);
    std::vector<std::string> used;
    for (int i = 0; i < call.output_size(); ++i) {
      if (reader.uses_output(i)) used.push_back(function.output(i));
    }
    Nodes inner(graph, std::move(context));
    FRIEZE_TRY(inner.Wire({}));
    FRIEZE_TRY(inner.DefaultOutputs().status());
    FRIEZE_ASSIGN(const Edges made, inner.Inline(arguments, std::move(used), reader));
    Edges outputs(call.output_size(), Edge::kNone);
    for (int i = 0, next = 0; i < call.output_size(); ++i) {
      if (reader.uses_output(i)) outputs[i] = made[next++];
    }
    return reader.Return(outputs);
  }

  const GraphProto& graph_;
  Context context_;
  std::vector<NamedValue> values_;
  std::vector<Wiring> wiring_;
  absl::flat_hash_map<std::string_view, Source> by_name_;
  absl::flat_hash_map<std::string_view, const TypeProto*> types_;
};

}  // namespace

std::string_view ShortDomain(std::string_view domain) { return domain == "ai.onnx" ? "" : domain; }

absl::StatusOr<std::unique_ptr<const FileGraph>> WireNodes(const GraphProto& graph,
                                                           Context context) {
  auto nodes = std::make_unique<Nodes>(graph, std::move(context));
  FRIEZE_TRY(nodes->Wire({}));
  return nodes;
}

}  // namespace frieze::onnx

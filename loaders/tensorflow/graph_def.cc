#include "loaders/tensorflow/graph_def.h"

#include <algorithm>
#include <utility>

#include "absl/container/flat_hash_set.h"
#include "loaders/limits.h"
#include "loaders/tensorflow/called.h"
#include "loaders/tensorflow/net_graph.h"
#include "loaders/tensorflow/node_def.h"
#include "loaders/tensorflow/tables.h"
#include "loaders/tensorflow/tensor_proto.h"

namespace frieze::tensorflow {
namespace {

// Whether a node that nothing consumes is worth fetching.
bool IsResult(const NodeDef& node) {
  for (const char* family : {"Placeholder", "Variable", "Assign", "Save", "Restore",
                             "InitializeTable", "LookupTableImport"}) {
    if (node.op().starts_with(family)) return false;
  }
  return !IsOneOf(node, {"Const", "HostConst", "NoOp", "Assert", "VarHandleOp", "ReadVariableOp",
                         "VarIsInitializedOp", "IsVariableInitialized", "MergeV2Checkpoints"});
}

// An Identity that only reads a variable, or marks the end of a save or the start of a body.
bool IsBookkeeping(const Net& net, int node) {
  const Wiring& wires = net.wiring[node];
  if (!net.Is(node, {"Identity"}) || wires.inputs.size() != 1) return false;
  const int maker = wires.inputs[0].node;
  const std::vector<Source>& behind = net.wiring[maker].inputs;
  if (net.IsSwitch(maker) && behind.size() == 2) {
    return behind[0] == behind[1] || net.Is(behind[1].node, {"LoopCond"});
  }
  return net.Is(maker, {"Variable", "VariableV2"}) ||
         std::any_of(wires.controls.begin(), wires.controls.end(), [&](int control) {
           return net.Is(control, {"Save", "SaveV2", "SaveSlices", "MergeV2Checkpoints"});
         });
}

// The outermost graph, whose tensors a caller may name.
class MainGraph final : public NetGraph {
 public:
  // The first `own_count` nodes are the file's own, and the rest come from its functions.
  MainGraph(const Net& net, Context& context, const NetNames& names, int own_count, int version)
      : NetGraph(net, context), names_(names), own_count_(own_count), version_(version) {}

  std::optional<Source> Find(std::string_view tensor_name) const override {
    return names_.Find(tensor_name);
  }

  absl::StatusOr<std::vector<std::string>> DefaultOutputs() const override {
    absl::flat_hash_set<const NodeDef*> consumed;
    for (int i = 0; i < std::ssize(net_.steps); ++i) {
      std::vector<Source> needs = net_.Needs(i);
      for (const int node : net_.wiring[i].feedback) needs.push_back({node});
      for (const Source need : needs) {
        const NodeDef* maker = net_.steps[need.node].def;
        if (maker != net_.steps[i].def) consumed.insert(maker);
      }
    }
    std::vector<std::string> names;
    for (int i = 0; i < own_count_; ++i) {
      const NodeDef& node = *net_.steps[i].def;
      if (!consumed.contains(&node) && IsResult(node) && !IsBookkeeping(net_, i)) {
        names.push_back(node.name());
      }
    }
    if (names.empty()) names = ResultsHeldByCycles();
    if (!names.empty()) return names;
    return InvalidInput("no node of the graph stands out as a result; name the outputs");
  }

  absl::StatusOr<Declared> TypeOf(Source tensor) const override {
    const NodeDef& node = *net_.steps[tensor.node].def;
    const int output = net_.steps[tensor.node].first_output + tensor.output;
    Declared type;
    const AttrValue* shapes = FindAttribute(node, "_output_shapes");
    if (shapes != nullptr && output < shapes->list().shape_size()) {
      type.shape = DeclaredShape(shapes->list().shape(output));
    }
    if (!node.op().starts_with("Placeholder")) return type;

    const AttrValue* dtype = FindAttribute(node, "dtype");
    if (dtype == nullptr) return InvalidModel("lacks the attribute \"dtype\"");
    type.kind = ValueKind::kTensor;
    FRIEZE_ASSIGN(type.dtype, DecodeType(dtype->type()));
    const AttrValue* shape = FindAttribute(node, "shape");
    if (shape == nullptr || !shape->has_shape() || shape->shape().unknown_rank()) return type;
    // Up to version 21, a Placeholder had no other way to leave its shape open.
    const bool means_unknown =
        shape->shape().dim().empty() && node.op() == "Placeholder" && version_ <= 21;
    if (!means_unknown) type.shape = DeclaredShape(shape->shape());
    return type;
  }

 private:
  // The nodes that are on a cycle, or that one needs. To import them is to be told of the cycle.
  std::vector<std::string> ResultsHeldByCycles() const {
    std::vector<int> readers(net_.steps.size()), unread;
    for (int i = 0; i < std::ssize(readers); ++i) {
      for (const Source need : net_.Needs(i)) ++readers[need.node];
    }
    for (int i = 0; i < std::ssize(readers); ++i) {
      if (readers[i] == 0) unread.push_back(i);
    }
    for (size_t next = 0; next < unread.size(); ++next) {
      for (const Source need : net_.Needs(unread[next])) {
        if (--readers[need.node] == 0) unread.push_back(need.node);
      }
    }
    std::vector<std::string> names;
    for (int i = 0; i < own_count_; ++i) {
      const NodeDef& node = *net_.steps[i].def;
      if (readers[i] > 0 && IsResult(node)) names.push_back(node.name());
    }
    return names;
  }

  const NetNames& names_;
  int own_count_;
  int version_;
};

class GraphDefFile final : public ModelFile {
 public:
  GraphDefFile(GraphDef graph, std::shared_ptr<const File> file, const CustomEntries& custom)
      : ModelFile(std::move(file), custom),
        graph_(std::move(graph)),
        own_count_(graph_.node_size()) {}

  absl::Status Wire(const File& file) {
    if (graph_.node().empty()) return InvalidModel(file.name(), " is not a graph: it has no nodes");
    FRIEZE_TRY(CheckNodeCount(own_count_));
    Library library(graph_.library(), custom());
    library.InlineCalls(graph_);
    FillTables(graph_, file.directory());
    return Prefixed(WireNet(graph_, library, net_, names_), file.name(), ": ");
  }

  std::string format() const override { return "tensorflow"; }

  std::vector<std::pair<std::string, std::string>> metadata() const override {
    if (graph_.versions().producer() == 0) return {};
    return {{"graph_def_version", Cat(graph_.versions().producer())}};
  }

  absl::StatusOr<Graph> Import(const Cut& cut) const override {
    Context context = {Library(graph_.library(), custom()), file()};
    const MainGraph whole = View(net_, context);
    if (!net_.HasFlow()) return ImportCut(whole, cut);

    Cut named = cut;
    if (named.outputs.empty()) {
      FRIEZE_ASSIGN(named.outputs, whole.DefaultOutputs());
    }
    FRIEZE_ASSIGN(const Ends ends, EndsOf(whole, named));
    // What could not be fetched cannot be fed. Any other fault behind a feed does not matter.
    for (const Source feed : ends.inputs) {
      if (net_.Needs(feed.node).empty()) continue;
      const absl::Status fetched = Gathered(net_, {.outputs = {feed}}, context).status();
      if (!fetched.ok() && CodeOf(fetched) == ErrorCode::kInvalidInput) return fetched;
    }
    FRIEZE_ASSIGN(const Net gathered, Gathered(net_, ends, context));
    return ImportCut(View(gathered, context), named);
  }

  std::vector<std::string> InputNames() const override {
    Context context = {Library(FunctionDefLibrary::default_instance(), custom()), file()};
    return InputNamesOf(View(net_, context));
  }

  NameSpelling spelling() const override { return Plain; }

 private:
  MainGraph View(const Net& net, Context& context) const {
    return {net, context, names_, own_count_, graph_.versions().producer()};
  }

  GraphDef graph_;
  int own_count_;
  Net net_;
  NetNames names_;
};

}  // namespace

std::string Plain(std::string_view tensor_name) {
  const auto [node, output] = SplitName(tensor_name);
  return JoinName(node, output);
}

std::optional<std::vector<DeclaredSize>> DeclaredShape(const TensorShapeProto& shape) {
  if (shape.unknown_rank()) return std::nullopt;
  std::vector<DeclaredSize> sizes(shape.dim_size());
  for (int i = 0; i < shape.dim_size(); ++i) {
    if (shape.dim(i).size() >= 0) sizes[i].value = shape.dim(i).size();
  }
  return sizes;
}

absl::StatusOr<std::shared_ptr<const ModelFile>> OpenGraphDef(
    const std::shared_ptr<const File>& file, Encoding encoding, const CustomEntries& custom) {
  GraphDef graph;
  FRIEZE_TRY(ParseProto(*file, encoding, graph));
  FRIEZE_TRY(ParseCalledFunctions(*file, graph));
  return OpenGraphDef(std::move(graph), file, custom);
}

absl::StatusOr<std::shared_ptr<const ModelFile>> OpenGraphDef(
    GraphDef graph, const std::shared_ptr<const File>& file, const CustomEntries& custom) {
  auto model = std::make_shared<GraphDefFile>(std::move(graph), file, custom);
  FRIEZE_TRY(model->Wire(*file));
  return model;
}

}  // namespace frieze::tensorflow

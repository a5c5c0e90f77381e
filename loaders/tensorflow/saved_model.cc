// A SavedModel is rewritten once into a GraphDef with no calls, whose tables are filled and whose
// variables are Placeholders. Each cut of that is imported as any GraphDef is, and then has its
// inputs renamed to the signature's keys, or replaced by the checkpoint's weights.

#include "loaders/tensorflow/saved_model.h"

#include <algorithm>
#include <map>
#include <optional>
#include <utility>

#include "absl/strings/str_join.h"
#include "frieze/saved_model.pb.h"
#include "loaders/tensorflow/called.h"
#include "loaders/tensorflow/checkpoint.h"
#include "loaders/tensorflow/graph_def.h"
#include "loaders/tensorflow/inline.h"
#include "loaders/tensorflow/node_map.h"
#include "loaders/tensorflow/tables.h"
#include "loaders/tensorflow/tensor_proto.h"
#include "loaders/tensorflow/variables.h"
#include "ops/checks.h"

namespace frieze::tensorflow {
namespace {

constexpr std::string_view kDefaultSignature = "serving_default";
constexpr std::string_view kInitSignature = "__saved_model_init_op";

// ---- The MetaGraph.

std::string TagsOf(const MetaGraphDef& meta) {
  return absl::StrJoin(meta.meta_info_def().tags(), ",");
}

// The one that is tagged for serving and has the fewest other tags, such as "gpu"; or the only one.
absl::StatusOr<MetaGraphDef*> ChooseMetaGraph(SavedModel& model) {
  MetaGraphDef* best = nullptr;
  std::vector<std::string> all_tags;
  for (MetaGraphDef& meta : *model.mutable_meta_graphs()) {
    const auto& tags = meta.meta_info_def().tags();
    all_tags.push_back(Cat(Quoted{TagsOf(meta)}));
    if (model.meta_graphs_size() > 1 && std::count(tags.begin(), tags.end(), "serve") == 0)
      continue;
    if (best == nullptr || tags.size() < best->meta_info_def().tags_size()) best = &meta;
  }
  if (best != nullptr) return best;
  if (all_tags.empty()) return InvalidModel("has no graph");
  return InvalidModel("has no graph tagged \"serve\", only ", absl::StrJoin(all_tags, ", "));
}

const CollectionDef& Collection(const MetaGraphDef& meta, std::string_view key) {
  for (const auto& collection : meta.collection_def()) {
    if (collection.key() == key) return collection.value();
  }
  return CollectionDef::default_instance();
}

// The node that runs once after the variables are restored. Empty if there is none.
std::string InitOp(const MetaGraphDef& meta) {
  for (const auto& signature : meta.signature_def()) {
    const auto& outputs = signature.value().outputs();
    if (signature.key() == kInitSignature && !outputs.empty()) return outputs[0].value().name();
  }
  for (const char* key : {"saved_model_main_op", "legacy_init_op"}) {
    const auto& nodes = Collection(meta, key).node_list().value();
    if (!nodes.empty()) return nodes[0];
  }
  return "";
}

// Makes each tensor that stands for an asset a constant, which holds the asset's path.
void PlaceAssets(const MetaGraphDef& meta, const std::filesystem::path& folder, GraphDef& graph) {
  std::vector<AssetFileDef> assets(meta.asset_file_def().begin(), meta.asset_file_def().end());
  for (const auto& packed : Collection(meta, "saved_model_assets").any_list().value()) {
    if (!assets.emplace_back().ParseFromString(packed.value())) assets.pop_back();
  }
  if (assets.empty()) return;
  const NodeMap map(graph);
  for (const AssetFileDef& asset : assets) {
    const int maker = map.Maker(asset.tensor_info().name());
    if (maker < 0) continue;
    NodeDef& node = *graph.mutable_node(maker);
    node.clear_attr();
    Remake(node, "Const");
    TensorProto& path = *SetAttribute(node, "value").mutable_tensor();
    path.set_dtype(DT_STRING);
    path.add_string_val((folder / "assets" / asset.filename()).string());
  }
}

// ---- Signatures.

using Tensors = std::map<std::string, TensorInfo, std::less<>>;  // By key.

struct Keys {
  Tensors inputs;
  Tensors outputs;
};

using Signatures = std::map<std::string, Keys, std::less<>>;

std::vector<std::string> KeysOf(const Tensors& tensors) {
  std::vector<std::string> keys;
  for (const auto& [key, tensor] : tensors) keys.push_back(key);
  return keys;
}

const Tensors::value_type* EntryFor(const Tensors& tensors, std::string_view plain_name) {
  for (const auto& entry : tensors) {
    if (Plain(entry.second.name()) == plain_name) return &entry;
  }
  return nullptr;
}

// A tensor that a signature takes is spelt as its key, in the default signature if it is there.
std::string Spelt(std::string_view name, const Signatures& signatures) {
  const auto is_key = [&](std::string_view key) {
    return std::any_of(signatures.begin(), signatures.end(), [&](const auto& signature) {
      return signature.second.inputs.contains(key);
    });
  };
  if (is_key(name)) return std::string(name);
  const std::string plain = Plain(name);
  std::string spelling = is_key(plain) ? plain + ":0" : plain;
  for (const auto& [key, keys] : signatures) {
    const auto* entry = EntryFor(keys.inputs, plain);
    if (entry != nullptr) spelling = entry->first;
    if (entry != nullptr && key == kDefaultSignature) break;
  }
  return spelling;
}

// The tensor that a key names, in `first` or else in `second`; or else `name` itself.
absl::StatusOr<std::string> TensorNamed(const std::string& name, const Tensors& first,
                                        const Tensors& second) {
  for (const Tensors* tensors : {&first, &second}) {
    const auto found = tensors->find(name);
    if (found == tensors->end()) continue;
    if (!found->second.name().empty()) return Plain(found->second.name());
    return NotSupported(Quoted{name}, " is a sparse or ragged tensor, which a signature may not ",
                        "take or give; name the dense tensors that it is made of");
  }
  return Plain(name);
}

// What the graph declares of an input, or else what the signature does.
Declared Completed(Declared type, const TensorInfo& info) {
  const absl::StatusOr<DType> dtype = DecodeType(info.dtype());
  if (!type.dtype && dtype.ok()) type.dtype = *dtype;
  if (!type.shape && info.has_tensor_shape()) type.shape = DeclaredShape(info.tensor_shape());
  return type;
}

// ---- The imported graph.

absl::Status CheckFit(const Weight& weight, const Declared& type) {
  const auto agree = [](int64_t size, const DeclaredSize& declared) {
    return declared.value.value_or(size) == size;
  };
  const Shape& shape = weight.shape();
  if (type.dtype == weight.dtype() &&
      (!type.shape ||
       std::equal(shape.begin(), shape.end(), type.shape->begin(), type.shape->end(), agree))) {
    return absl::OkStatus();
  }
  return InvalidModel("was saved as ", weight.dtype(), shape,
                      ", which is not what the graph declares; the variables may belong to ",
                      "another model");
}

// Adds the nodes of `from` to `to`, with their names. `edges` has the counterpart of each edge.
void CopyNodes(const Graph& from, Edges& edges, Graph& to) {
  for (const Node& node : from.nodes()) {
    Edges inputs = node.inputs;
    for (Edge& input : inputs) {
      if (input != Edge::kNone) input = edges[Index(input)];
    }
    const Edges made =
        to.AddNode(node.op, std::move(inputs), std::ssize(node.outputs), node.origin, node.bodies)
            .outputs;
    for (size_t i = 0; i < made.size(); ++i) {
      edges[Index(node.outputs[i])] = made[i];
      to.SetName(made[i], from.name(node.outputs[i]));
    }
  }
}

// Nothing reads a write, so it takes a root to keep it in the graph.
void Refuse(const StrayWrite& write, Graph& graph) {
  const auto origin = std::make_shared<const Origin>(write.origin);
  Edges unsupported = graph.AddNode(Unsupported{write.what}, {}, 1, origin).outputs;
  graph.AddNode(Assert{}, std::move(unsupported), 0, origin);
}

class SavedModelFile final : public ModelFile {
 public:
  SavedModelFile(MetaGraphDef& meta, const std::shared_ptr<const File>& file,
                 const CustomEntries& custom)
      : ModelFile(file, custom),
        metadata_({{"tags", TagsOf(meta)},
                   {"tensorflow_version", meta.meta_info_def().tensorflow_version()}}),
        graph_(std::move(*meta.mutable_graph_def())) {
    std::erase_if(metadata_, [](const auto& entry) { return entry.second.empty(); });
    for (const auto& signature : meta.signature_def()) {
      if (signature.key().starts_with("__saved_model_")) continue;
      Keys& keys = signatures_[signature.key()];
      for (const auto& input : signature.value().inputs()) keys.inputs[input.key()] = input.value();
      for (const auto& output : signature.value().outputs()) {
        keys.outputs[output.key()] = output.value();
      }
    }

    checkpoint_ = Checkpoint::Open(file->directory(), "variables/variables");
    Library(graph_.library(), custom).InlineCalls(graph_);
    PlaceAssets(meta, file->directory().path(), graph_);
    saved_ = Restore(graph_, meta.saver_def().restore_op_name(), file);
    const std::string init_op = InitOp(meta);
    Initialize(graph_, init_op);
    FillTables(graph_, file->directory());
    map_.emplace(graph_);
    stray_in_init_ = StrayWrites(graph_, *map_, {init_op});
  }

  std::string format() const override { return "tensorflow"; }

  std::vector<std::pair<std::string, std::string>> metadata() const override { return metadata_; }

  std::vector<Signature> signatures() const override {
    std::vector<Signature> listed;
    for (const auto& [key, keys] : signatures_) {
      listed.push_back({key, KeysOf(keys.inputs), KeysOf(keys.outputs)});
    }
    return listed;
  }

  std::vector<std::string> InputNames() const override {
    std::vector<std::string> names;
    for (const Signature& signature : signatures()) {
      names.insert(names.end(), signature.inputs.begin(), signature.inputs.end());
    }
    return names;
  }

  NameSpelling spelling() const override {
    return [signatures = signatures_](std::string_view name) { return Spelt(name, signatures); };
  }

  absl::StatusOr<Graph> Import(const Cut& cut) const override {
    FRIEZE_ASSIGN(const Keys keys, ChooseSignature(cut));
    FRIEZE_ASSIGN(Request request, Resolve(cut, keys));

    std::vector<std::string> needed = request.roots;
    needed.insert(needed.end(), request.cut.inputs.begin(), request.cut.inputs.end());
    GraphDef pruned = Pruned(graph_, *map_, needed);
    for (const std::string& variable : ExposeState(pruned, request.roots)) {
      request.input_names.try_emplace(variable, Canonical(variable));
      if (!cut.outputs.empty()) continue;
      request.cut.outputs.push_back(request.output_names.emplace_back(Cat(variable, kNext)));
    }
    const std::vector<StrayWrite> stray = StrayWrites(pruned, NodeMap(pruned), request.roots);

    FRIEZE_ASSIGN(const auto part, OpenGraphDef(std::move(pruned), file(), custom()));
    FRIEZE_ASSIGN(const Graph imported, part->Import(request.cut));
    FRIEZE_ASSIGN(Graph graph, Dress(imported, request, keys));
    for (const StrayWrite& write : stray_in_init_) Refuse(write, graph);
    for (const StrayWrite& write : stray) Refuse(write, graph);
    return graph;
  }

 private:
  // A cut in the graph's own names, and the names by which the caller knows them.
  struct Request {
    Cut cut;
    std::vector<std::string> roots;  // What must run.
    std::map<std::string, std::string> input_names;
    std::vector<std::string> output_names;
  };

  absl::StatusOr<Keys> ChooseSignature(const Cut& cut) const {
    const bool is_default = cut.signature.empty();
    const std::string wanted = is_default ? std::string(kDefaultSignature) : cut.signature;
    const auto found = signatures_.find(wanted);
    if (found != signatures_.end()) return found->second;
    if (is_default && signatures_.size() == 1) return signatures_.begin()->second;
    if (is_default && !cut.outputs.empty()) return Keys();
    if (signatures_.empty()) return InvalidInput("the model has no signatures; name the outputs");
    std::vector<std::string> real;
    for (const auto& [key, keys] : signatures_) real.push_back(Cat(Quoted{key}));
    return InvalidInput("the model has no signature ", Quoted{wanted}, "; choose among ",
                        absl::StrJoin(real, ", "));
  }

  absl::Status NoTensor(const std::string& name, const Tensors& tensors,
                        std::string_view kind) const {
    std::vector<std::string> names = KeysOf(tensors);
    const std::string keys = absl::StrJoin(names, ", ");
    for (const NodeDef& node : graph_.node()) names.push_back(node.name());
    std::string hint = Suggestion(name, names);
    if (hint.empty() && !keys.empty()) hint = Cat("; the signature's ", kind, " are ", keys);
    return InvalidInput("the model has no tensor ", Quoted{name}, hint);
  }

  absl::StatusOr<Request> Resolve(const Cut& cut, const Keys& keys) const {
    Request request;
    for (const std::string& name : cut.inputs) {
      // An output's key does not hide a node, since a variable may well have the same name.
      const bool is_node = map_->Maker(name) >= 0;
      FRIEZE_ASSIGN(const std::string tensor,
                    TensorNamed(name, keys.inputs, is_node ? keys.inputs : keys.outputs));
      if (map_->Maker(tensor) < 0) return NoTensor(name, keys.inputs, "inputs");
      request.input_names.try_emplace(tensor, Canonical(name));
    }
    for (const std::string& key : KeysOf(keys.inputs)) {
      const absl::StatusOr<std::string> tensor = TensorNamed(key, keys.inputs, keys.inputs);
      if (tensor.ok()) request.input_names.try_emplace(*tensor, key);
    }
    for (const auto& [tensor, name] : request.input_names) request.cut.inputs.push_back(tensor);

    request.output_names = cut.outputs.empty() ? KeysOf(keys.outputs) : cut.outputs;
    if (request.output_names.empty()) return InvalidInput("the signature has no outputs");
    for (const std::string& name : request.output_names) {
      FRIEZE_ASSIGN(const std::string tensor, TensorNamed(name, keys.outputs, keys.inputs));
      request.cut.outputs.push_back(tensor);
      if (map_->Maker(tensor) >= 0) {
        request.roots.push_back(tensor);
      } else if (tensor.ends_with(kNext) || tensor.ends_with(kSaved)) {
        for (const auto& [key, output] : keys.outputs) request.roots.push_back(output.name());
      } else {
        return NoTensor(name, keys.outputs, "outputs");
      }
    }
    return request;
  }

  // Nothing if the input is not one of the checkpoint's.
  absl::StatusOr<std::optional<Weight>> SavedValue(const Port& input) const {
    std::string name = input.name;
    if (!saved_.contains(name) && name.ends_with(kSaved)) name.resize(name.size() - kSaved.size());
    const auto saved = saved_.find(name);
    if (saved == saved_.end()) return std::nullopt;
    FRIEZE_TRY(checkpoint_.status());
    FRIEZE_ASSIGN(Weight weight, checkpoint_->Find(saved->second));
    FRIEZE_TRY(CheckFit(weight, input.type));
    return weight;
  }

  // The same graph under the caller's names, and with its weights.
  absl::StatusOr<Graph> Dress(const Graph& bare, const Request& request, const Keys& keys) const {
    Graph graph;
    Edges edges(bare.edge_count(), Edge::kNone);
    for (const Port& input : bare.inputs()) {
      Edge& edge = edges[Index(input.edge)];
      if (const auto fed = request.input_names.find(input.name); fed != request.input_names.end()) {
        const auto* entry = EntryFor(keys.inputs, input.name);
        edge =
            graph.AddInput(fed->second, entry ? Completed(input.type, entry->second) : input.type);
        continue;
      }
      const absl::StatusOr<std::optional<Weight>> weight = SavedValue(input);
      FRIEZE_TRY(Prefixed(weight.status(), "variable ", Quoted{input.name}, ": "));
      if (!weight->has_value()) {
        edge = graph.AddInput(Canonical(input.name), input.type);
        continue;
      }
      const auto origin = std::make_shared<const Origin>(Origin{input.name, "Variable"});
      edge = graph.AddNode(Constant{**weight}, {}, 1, origin).outputs[0];
      graph.SetName(edge, input.name);
    }
    CopyNodes(bare, edges, graph);
    for (size_t i = 0; i < bare.outputs().size(); ++i) {
      const Port& output = bare.outputs()[i];
      graph.AddOutput(request.output_names[i], edges[Index(output.edge)], output.type);
    }
    return graph;
  }

  std::vector<std::pair<std::string, std::string>> metadata_;
  GraphDef graph_;
  std::optional<NodeMap> map_;
  Signatures signatures_;
  absl::StatusOr<Checkpoint> checkpoint_;  // A failure matters only to a cut that has variables.
  std::map<std::string, SavedTensor> saved_;
  std::vector<StrayWrite> stray_in_init_;
};

}  // namespace

absl::StatusOr<std::shared_ptr<const ModelFile>> OpenSavedModel(
    const std::shared_ptr<const File>& file, Encoding encoding, const CustomEntries& custom) {
  SavedModel model;
  FRIEZE_TRY(ParseProto(*file, encoding, model));
  const absl::StatusOr<MetaGraphDef*> meta = ChooseMetaGraph(model);
  FRIEZE_TRY(Prefixed(meta.status(), file->name(), " is a SavedModel that "));
  FRIEZE_TRY(ParseCalledFunctions(*file, *(*meta)->mutable_graph_def()));
  return std::make_shared<SavedModelFile>(**meta, file, custom);
}

}  // namespace frieze::tensorflow

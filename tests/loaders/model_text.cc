#include "tests/loaders/model_text.h"

#include <unistd.h>

#include <array>
#include <cstdlib>
#include <fstream>
#include <vector>

#include "core/dtypes.h"
#include "core/tensors.h"

namespace frieze {
namespace {

struct ScratchFolder {
  ScratchFolder() { create_directories(path); }
  ~ScratchFolder() { remove_all(path); }

  std::filesystem::path path = std::filesystem::temp_directory_path() / Cat("frieze-", getpid());
};

std::string SpellType(const Declared& type) {
  std::string text = type.dtype ? Cat(*type.dtype) : "?";
  if (type.shape) {
    std::string sizes;
    for (const DeclaredSize& size : *type.shape) {
      const std::string open = size.symbol.empty() ? "?" : size.symbol;
      sizes += Cat(sizes.empty() ? "" : ",", size.value ? Cat(*size.value) : open);
    }
    text += Cat("[", sizes, "]");
  }
  const bool is_tensor = !type.kind || type.kind == ValueKind::kTensor;
  return is_tensor ? text : Cat(Name(*type.kind), " of ", text);
}

std::string SpellEdges(const Graph& graph, const Edges& edges) {
  std::string text;
  for (const Edge edge : edges) {
    const bool is_named = edge != Edge::kNone && !graph.name(edge).empty();
    text += Cat(text.empty() ? "" : ", ", is_named ? graph.name(edge) : "_");
  }
  return text;
}

std::string SpellNode(const Graph& graph, const Node& node) {
  if (const auto* constant = node.op.As<Constant>()) {
    const absl::StatusOr<Tensor> tensor = constant->weight.Load();
    return tensor.ok() ? Spell(*tensor) : Outcome(tensor.status());
  }
  const auto* lacking = node.op.As<Unsupported>();
  return Cat(lacking ? "?" + lacking->what : node.op.name(), "(", SpellEdges(graph, node.inputs),
             ")");
}

}  // namespace

std::filesystem::path ScratchPath(std::string_view name) {
  static const ScratchFolder kFolder;
  return kFolder.path / name;
}

std::filesystem::path WriteScratchFile(std::string_view name, std::string_view bytes) {
  std::filesystem::path path = ScratchPath(name);
  create_directories(path.parent_path());
  remove(path);  // A model that holds the old file keeps it.
  std::ofstream(path, std::ios::binary) << bytes;
  if (const char* kept = std::getenv("FRIEZE_KEEP_FILES")) {  // To seed the fuzzers.
    static int count = 0;
    const std::filesystem::path copy = std::filesystem::path(kept) / Cat(count++) / name;
    create_directories(copy.parent_path());
    copy_file(path, copy);
  }
  return path;
}

std::string OnnxText(std::string_view graph, int opset) {
  return Cat("ir_version: 8 opset_import { version: ", opset, " } graph { ", graph, " }");
}

std::string OnnxAttr(std::string_view name, std::string_view field, std::string_view values) {
  return Cat(" attribute { name: '", name, "' ", field, ": ", values, " } ");
}

std::string TfAttr(std::string_view key, std::string_view value) {
  return Cat(" attr { key: '", key, "' value { ", value, " } } ");
}

absl::StatusOr<std::shared_ptr<const ModelFile>> OpenContent(std::string_view content) {
  return OpenModel(WriteScratchFile("model", content));
}

absl::StatusOr<Graph> ImportContent(std::string_view content, const Cut& cut) {
  FRIEZE_ASSIGN(const std::shared_ptr<const ModelFile> model, OpenContent(content));
  return model->Import(cut);
}

std::string Outcome(const absl::Status& status) {
  // In the order of ErrorCode.
  constexpr std::array kCodes = {"invalid model", "invalid input", "unsupported",
                                 "deadline",      "out of memory", "internal"};
  if (status.ok()) return "ok";
  return Cat(kCodes[static_cast<int>(CodeOf(status))], ": ", MessageOf(status));
}

std::string Spell(const Tensor& tensor) {
  std::string text = Cat(tensor.dtype(), tensor.shape());
  if (tensor.dtype() == DType::kString) {
    for (const std::string& element : tensor.values<std::string>()) {
      text += Cat(" ", Quoted{element});
    }
    return text;
  }
  const DType part = tensor.dtype() == DType::kComplex64 ? DType::kFloat32 : DType::kFloat64;
  const Tensor reals =
      IsComplex(tensor.dtype())
          ? Tensor::View(part, tensor.data(), 2 * tensor.size(), {tensor.size(), 2})
          : tensor;
  for (const double element : OrThrow(ToDoubles(reals))) text += Cat(" ", element);
  return text;
}

std::string Outline(const absl::StatusOr<Graph>& graph) {
  if (!graph.ok()) return Outcome(graph.status());
  std::string text;
  for (const Port& input : graph->inputs())
    text += Cat(input.name, ": ", SpellType(input.type), "; ");
  for (const Node& node : graph->nodes()) {
    text += Cat(SpellEdges(*graph, node.outputs), " = ", SpellNode(*graph, node), "; ");
  }
  text += "->";
  for (const Port& output : graph->outputs()) text += Cat(" ", output.name);
  return text;
}

}  // namespace frieze

#include "loaders/model_file.h"

#include <system_error>

#include "loaders/content.h"
#include "loaders/file.h"
#include "loaders/onnx/entries.h"
#include "loaders/onnx/model.h"
#include "loaders/tensorflow/entries.h"
#include "loaders/tensorflow/graph_def.h"
#include "loaders/tensorflow/saved_model.h"

namespace frieze {
namespace {

absl::Status NoModel(const std::filesystem::path& path, const Content& content) {
  return InvalidModel(path.string(), " is ", content.what,
                      ", not an ONNX model or a TensorFlow graph.",
                      content.advice.empty() ? "" : " ", content.advice);
}

// The file that holds the graph, if `path` is the folder of a SavedModel; or else `path`.
std::filesystem::path GraphPath(const std::filesystem::path& path) {
  for (const char* name : {"saved_model.pb", "saved_model.pbtxt"}) {
    std::error_code ignored;
    if (!path.empty() && exists(path / name, ignored)) return path / name;
  }
  return path;
}

}  // namespace

absl::StatusOr<std::shared_ptr<const ModelFile>> OpenModel(const std::filesystem::path& path) {
  const std::filesystem::path graph = GraphPath(path);
  if (const std::optional<Content> content = IdentifyByName(graph)) return NoModel(path, *content);
  FRIEZE_ASSIGN(const std::shared_ptr<const File> file, File::Open(graph));
  return OpenModel(file);
}

absl::StatusOr<std::shared_ptr<const ModelFile>> OpenModel(const std::shared_ptr<const File>& file,
                                                           const CustomEntries& custom) {
  FRIEZE_ASSIGN(const Content content, Identify(*file));
  switch (content.format) {
    case Format::kGraphDef:
      return tensorflow::OpenGraphDef(file, content.encoding, custom);
    case Format::kOnnx:
      return onnx::OpenModelProto(file, content.encoding, custom);
    case Format::kSavedModel:
      return tensorflow::OpenSavedModel(file, content.encoding, custom);
    default:
      return NoModel(file->name(), content);
  }
}

std::vector<std::string> SupportedOps(std::string_view format) {
  if (format == "onnx") return onnx::SupportedOps();
  if (format == "tensorflow") return tensorflow::SupportedOps();
  return {};
}

}  // namespace frieze

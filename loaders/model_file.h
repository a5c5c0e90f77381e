// A model's file, parsed but for its large weights, from which graphs are cut.

#ifndef FRIEZE_LOADERS_MODEL_FILE_H_
#define FRIEZE_LOADERS_MODEL_FILE_H_

#include <filesystem>
#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "core/graph.h"
#include "core/status.h"
#include "loaders/custom.h"

namespace frieze {

class File;

// The part of a model that is wanted.
struct Cut {
  std::string signature = {};
  std::vector<std::string> inputs = {};  // Tensors that will be fed, besides the file's own inputs.
  std::vector<std::string> outputs = {};  // If empty, the model's default outputs.
};

// One of the ways to call a SavedModel, with the keys that name its inputs and outputs.
struct Signature {
  std::string key;
  std::vector<std::string> inputs = {};
  std::vector<std::string> outputs = {};
};

// Gives the one spelling of a tensor's name: in TensorFlow, "x" for "x:0".
using NameSpelling = std::function<std::string(std::string_view tensor_name)>;

// Immutable, and safe on any thread.
class ModelFile {
 public:
  ModelFile(std::shared_ptr<const File> file, CustomEntries custom)
      : file_(std::move(file)), custom_(std::move(custom)) {}
  virtual ~ModelFile() = default;

  const std::shared_ptr<const File>& file() const { return file_; }
  const CustomEntries& custom() const { return custom_; }
  // Makes the file's directory open all that any cut could need. One that cannot be opened is left
  // to fail the cuts that do need it.
  virtual void OpenCompanions() const {}

  // "onnx" or "tensorflow".
  virtual std::string format() const = 0;
  virtual std::vector<std::pair<std::string, std::string>> metadata() const = 0;
  virtual std::vector<Signature> signatures() const { return {}; }

  // The nodes that the cut's outputs need, and the inputs that they need in turn. The inputs are in
  // the file's order, under canonical names; the outputs are as the cut spells them. The graph's
  // weights keep the file open, so it may outlive this object.
  virtual absl::StatusOr<Graph> Import(const Cut& cut) const = 0;

  // All of the file's own inputs, needed or not.
  virtual std::vector<std::string> InputNames() const = 0;

  // It does not keep the file alive.
  virtual NameSpelling spelling() const = 0;
  std::string Canonical(std::string_view tensor_name) const { return spelling()(tensor_name); }

 private:
  std::shared_ptr<const File> file_;
  CustomEntries custom_;
};

// Tells the format by the content. A SavedModel may be given by its folder.
absl::StatusOr<std::shared_ptr<const ModelFile>> OpenModel(const std::filesystem::path& path);
absl::StatusOr<std::shared_ptr<const ModelFile>> OpenModel(const std::shared_ptr<const File>& file,
                                                           const CustomEntries& custom = {});

// The op types that load from a format, as ModelFile::format names it. Sorted.
std::vector<std::string> SupportedOps(std::string_view format);

}  // namespace frieze

#endif  // FRIEZE_LOADERS_MODEL_FILE_H_

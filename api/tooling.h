// What Frieze's own front ends need beyond the public API. It is not installed and not promised.
// Like the public API, it throws frieze::Error.

#ifndef FRIEZE_API_TOOLING_H_
#define FRIEZE_API_TOOLING_H_

#include <cstdint>
#include <filesystem>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "frieze/frieze.h"

namespace frieze::tooling {

// ---- Models.

struct Summary {
  struct Lacking {
    std::string what;
    int64_t nodes = 0;
    std::string first_node;
  };

  struct Signature {
    std::string key;
    std::vector<std::string> inputs;
    std::vector<std::string> outputs;
  };

  std::string format;
  std::map<std::string, int64_t> op_counts;  // By the file's op types, of the nodes needed.
  int64_t parameters = 0;                    // The elements of all constants,
  int64_t parameter_bytes = 0;               // and their size.
  std::vector<Lacking> unsupported;
  std::vector<Signature> signatures = {};  // Of a SavedModel.
};
Summary Summarize(const Model& model);
// Unlike Summarize, it needs no signature to have been chosen.
std::vector<std::string> SignatureKeys(const Model& model);

struct SourceFile {
  std::string path;  // Relative to the model's folder.
  std::string bytes;
};
// All that it takes to load the model elsewhere: its own file first, and then its external data, or
// its variables and assets. Throws if one has changed since the model first looked at it.
std::vector<SourceFile> SourceFiles(const Model& model);
// The whole model again, with no selection, shapes or custom ops. Reads nothing from disk.
Model FromSourceFiles(std::vector<SourceFile> files);

// For "onnx" or "tensorflow".
std::vector<std::string> SupportedOps(std::string_view format);

// The name under which Model::inputs lists a tensor: in TensorFlow, "x" for "x:0".
std::string CanonicalName(const Model& model, std::string_view tensor_name);

// The model, with the dtype and rank of each feed wherever its input declares none.
Model FittedTo(const Model& model, const std::vector<NamedValue>& feeds);

// A shape for each input that is not in `given`: as small as the contract allows, with no size 0.
std::map<std::string, Shape> PickShapes(const Model& model, const std::vector<NamedValue>& given);

// ---- Gates for a build. Both throw kInvalidModel for a model that has a conflict.

using Example = std::map<std::string, int64_t>;  // Sizes by their names.

struct Acceptance {
  enum Verdict { kProved, kRefuted, kUnknown };

  Verdict verdict = kProved;
  std::string condition = {};  // The one that is broken, or may be,
  std::string node = {};       // and the node that requires it.
  Example example = {};
};
// Whether all sizes that meet these Python conditions meet the model's contract.
Acceptance Accepts(const Model& model, const std::vector<std::string>& conditions);

struct Difference {
  std::string code;  // "signature", "accepts-less", "output-shape" or "unknown".
  std::string message;
  Example example;
};
// Empty only if it is proved that `after` takes all that `before` took, and answers in the same
// dtypes and shapes. Inputs and outputs are matched by name, and sizes by input and axis.
std::vector<Difference> Diff(const Model& before, const Model& after);

// ---- Sessions.

int ThreadCount(const Session& session);
int ProcessorCount();  // Those that this process may use.

// Whether Run takes an input of this name, if only to ignore it.
bool Takes(const Session& session, const std::string& input);

// The kernels' instruction set: "avx512", "avx2", "neon" or "portable".
std::string_view Isa();

struct NodeTime {
  std::string node;     // The file's name for the node that it came from,
  std::string op_type;  // and the file's op type.
  std::string op;       // What runs.
  Shape output_shape;
  double milliseconds = 0;  // The mean over the runs.
  int64_t flops = 0;        // As api/flops.h counts them; 0 for a loop or a branch.
};
// In the order of execution, leaving out what does not run when the sizes repeat.
std::vector<NodeTime> Profile(const Session& session, const std::vector<NamedValue>& inputs,
                              int runs);

// ---- Tensors. loaders/tensor_files.h says what the files may hold.

// While it lives, the tensors that this thread reads or makes are together held to a limit. That
// of 0 is the machine's.
class MemoryScope {
 public:
  explicit MemoryScope(size_t limit);

 private:
  std::shared_ptr<void> state_;
};

Tensor ReadTensor(const std::filesystem::path& path);
std::vector<NamedValue> ReadNpz(const std::filesystem::path& path);
void WriteNpy(const std::filesystem::path& path, const Tensor& tensor);
void WriteNpz(const std::filesystem::path& path, const std::vector<NamedValue>& tensors);

// As the Cast op converts.
Tensor Converted(const Tensor& tensor, DType dtype);

// ---- Pictures. docs/command-line.md has the rules.

// A sample from 0 to 255 becomes (sample * scale - mean) / deviation. Each list is empty, or has
// one number, or has one for each channel in the order that the model gets them.
struct PictureOptions {
  std::optional<int64_t> width = {}, height = {};  // By default the input's, or else the file's.
  std::vector<float> scale = {}, mean = {}, deviation = {};
  bool bgr = false;

  bool operator==(const PictureOptions&) const = default;
};

// Whether there is a file here that starts as a JPEG or a PNG does.
bool IsPicture(const std::filesystem::path& path);
// Upright, in the layout and dtype of `input`. For a string, it is the file's bytes.
Tensor ReadPicture(const std::filesystem::path& path, const ValueInfo& input,
                   const PictureOptions& options);
// A picture, a label map or class scores, as a PNG. Leaves the whole new file, or else the old one.
void WritePicture(const std::filesystem::path& path, const NamedValue& output);

}  // namespace frieze::tooling

#endif  // FRIEZE_API_TOOLING_H_

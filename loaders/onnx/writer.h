// Writing a model as an ONNX file.

#ifndef FRIEZE_LOADERS_ONNX_WRITER_H_
#define FRIEZE_LOADERS_ONNX_WRITER_H_

#include <filesystem>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "core/graph.h"
#include "core/status.h"
#include "loaders/file.h"

namespace frieze::onnx {

// What the file is to show of itself.
struct Face {
  std::vector<Port> inputs = {};
  std::vector<Port> outputs = {};
  // The stored values of inputs, and of tensors that are inputs no longer.
  std::map<std::string, Weight> weights = {};
};

// From the typed ops of a lowered graph, whose edges have these types. It knows the ops of a graph
// that is built in code, and those of their gradients.
absl::StatusOr<std::string> Written(const Graph& graph, const std::vector<Declared>& types,
                                    const Face& face);

// From the nodes of an ONNX file that lie between the inputs and the outputs, whatever their ops.
// External data stays where it is if a file at `target` would find it, and is otherwise taken in.
absl::StatusOr<std::string> Revised(const std::shared_ptr<const File>& source, const Face& face,
                                    const std::filesystem::path& target);

}  // namespace frieze::onnx

#endif  // FRIEZE_LOADERS_ONNX_WRITER_H_

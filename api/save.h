#ifndef FRIEZE_API_SAVE_H_
#define FRIEZE_API_SAVE_H_

#include <map>
#include <string>

#include "core/graph.h"

namespace frieze {

// The graph as an ONNX file. `defaults` are the stored values of some of its inputs.
absl::StatusOr<std::string> AsOnnx(Graph graph, const std::map<std::string, Weight>& defaults = {});

}  // namespace frieze

#endif  // FRIEZE_API_SAVE_H_

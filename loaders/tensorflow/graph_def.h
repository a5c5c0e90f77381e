#ifndef FRIEZE_LOADERS_TENSORFLOW_GRAPH_DEF_H_
#define FRIEZE_LOADERS_TENSORFLOW_GRAPH_DEF_H_

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "loaders/file.h"
#include "loaders/model_file.h"
#include "loaders/proto_file.h"

namespace frieze::tensorflow {

class GraphDef;
class TensorShapeProto;

// "x" for "x:0".
std::string Plain(std::string_view tensor_name);

// Nothing if the rank is unknown.
std::optional<std::vector<DeclaredSize>> DeclaredShape(const TensorShapeProto& shape);

absl::StatusOr<std::shared_ptr<const ModelFile>> OpenGraphDef(
    const std::shared_ptr<const File>& file, Encoding encoding, const CustomEntries& custom);

// `file` is the one that the graph was parsed from, and still holds its large tensors.
absl::StatusOr<std::shared_ptr<const ModelFile>> OpenGraphDef(
    GraphDef graph, const std::shared_ptr<const File>& file, const CustomEntries& custom);

}  // namespace frieze::tensorflow

#endif  // FRIEZE_LOADERS_TENSORFLOW_GRAPH_DEF_H_

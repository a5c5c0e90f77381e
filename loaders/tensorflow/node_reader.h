#ifndef FRIEZE_LOADERS_TENSORFLOW_NODE_READER_H_
#define FRIEZE_LOADERS_TENSORFLOW_NODE_READER_H_

#include <cstdint>
#include <memory>
#include <optional>
#include <string_view>
#include <vector>

#include "loaders/node_reader.h"

namespace frieze {
class File;
}

namespace frieze::tensorflow {

class NodeDef;

// One NodeDef. Its inputs are its data inputs; control edges are the importer's business. Files
// may omit any attribute that has a default, so an entry gives every default as a fallback.
// Quantised types read as the integers that hold them.
class NodeReader final : public NodeReaderBase {
 public:
  NodeReader(NodeSite site, const NodeDef& node, std::shared_ptr<const File> file);

  // Its first `count` inputs. Any more that the entry does not ask for are an error.
  Edges FirstInputs(int count);

  // An attribute of type `shape`: nothing for an unknown rank, and -1 for an unknown size.
  std::optional<std::vector<int64_t>> ShapeOf(std::string_view name);

 private:
  Attribute Find(std::string_view name) const override;
  absl::StatusOr<DType> ReadType(std::string_view name) override;
  absl::StatusOr<Weight> ReadWeight(std::string_view name) const override;

  const NodeDef& node_;
  std::shared_ptr<const File> file_;
};

}  // namespace frieze::tensorflow

#endif  // FRIEZE_LOADERS_TENSORFLOW_NODE_READER_H_

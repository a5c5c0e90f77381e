#ifndef FRIEZE_LOADERS_GRAPH_FILE_H_
#define FRIEZE_LOADERS_GRAPH_FILE_H_

#include <memory>
#include <string>
#include <vector>

#include "loaders/model_file.h"

namespace frieze {

// A graph that was made from a part of another model, and can be cut in its turn.
class GraphFile final : public ModelFile {
 public:
  // The default outputs are the graph's first `shown`. The rest only give names to tensors.
  GraphFile(std::shared_ptr<const ModelFile> source, Graph graph, size_t shown)
      : ModelFile(source->file(), source->custom()),
        source_(std::move(source)),
        graph_(std::move(graph)),
        shown_(shown) {}

  void OpenCompanions() const override { source_->OpenCompanions(); }
  std::string format() const override { return source_->format(); }
  std::vector<std::pair<std::string, std::string>> metadata() const override {
    return source_->metadata();
  }
  NameSpelling spelling() const override { return source_->spelling(); }

  absl::StatusOr<Graph> Import(const Cut& cut) const override;
  std::vector<std::string> InputNames() const override;

 private:
  absl::StatusOr<Edge> Find(const std::string& name) const;

  std::shared_ptr<const ModelFile> source_;
  Graph graph_;
  size_t shown_;
};

}  // namespace frieze

#endif  // FRIEZE_LOADERS_GRAPH_FILE_H_

// A Net as the importer sees it, with its branches and loops turned into If and Loop.

#ifndef FRIEZE_LOADERS_TENSORFLOW_NET_GRAPH_H_
#define FRIEZE_LOADERS_TENSORFLOW_NET_GRAPH_H_

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "loaders/file.h"
#include "loaders/import.h"
#include "loaders/tensorflow/net.h"

namespace frieze::tensorflow {

// What all the graphs of one import share.
struct Context {
  Library library;
  std::shared_ptr<const File> file;
  std::vector<std::string> open = {};  // The `function` of each body that is being imported.
  int64_t repeated_nodes = 0;  // Those of loops' conditions, each of which is written out twice.
};

// As it stands it serves a body, whose tensors have no names to be found by and no declared types.
class NetGraph : public FileGraph {
 public:
  NetGraph(const Net& net, Context& context) : net_(net), context_(context) {}

  const std::vector<Wiring>& wiring() const override { return net_.wiring; }
  Origin OriginOf(int node) const override { return net_.OriginOf(node); }
  std::optional<Source> Find(std::string_view /*tensor_name*/) const override { return {}; }
  std::string NameOf(Source tensor) const override { return net_.NameOf(tensor); }
  absl::StatusOr<std::vector<std::string>> DefaultOutputs() const override {
    return std::vector<std::string>();
  }
  absl::StatusOr<Declared> TypeOf(Source /*tensor*/) const override { return Declared(); }
  EdgesOr Translate(int node, NodeSite site) const override;

 protected:
  const Net& net_;

 private:
  Context& context_;
};

// The net with the loops and branches of TensorFlow 1 that lie between `ends` gathered into nodes.
absl::StatusOr<Net> Gathered(Net net, const Ends& ends, Context& context);

}  // namespace frieze::tensorflow

#endif  // FRIEZE_LOADERS_TENSORFLOW_NET_GRAPH_H_

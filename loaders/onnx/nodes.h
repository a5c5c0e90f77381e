// A GraphProto as the importer sees it, with the subgraphs and the functions that its nodes use.

#ifndef FRIEZE_LOADERS_ONNX_NODES_H_
#define FRIEZE_LOADERS_ONNX_NODES_H_

#include <array>
#include <cstdint>
#include <map>
#include <memory>
#include <string_view>
#include <vector>

#include "loaders/file.h"
#include "loaders/import.h"

namespace frieze::onnx {

class FunctionProto;
class GraphProto;

// The version of each domain.
using Opsets = std::map<std::string_view, int64_t>;
// By domain, name and overload.
using Functions = std::map<std::array<std::string_view, 3>, const FunctionProto*>;

// Empty for the standard domain.
std::string_view ShortDomain(std::string_view domain);

struct Context {
  std::shared_ptr<const File> file;
  Opsets opsets;
  const Functions* functions;
  const CustomEntries* custom;

  int depth = 0;                                 // How many subgraphs and calls this is inside.
  std::vector<const FunctionProto*> calls = {};  // Which calls.
};

// `graph`, and whatever `context` points to, must outlive the result.
absl::StatusOr<std::unique_ptr<const FileGraph>> WireNodes(const GraphProto& graph,
                                                           Context context);

}  // namespace frieze::onnx

#endif  // FRIEZE_LOADERS_ONNX_NODES_H_

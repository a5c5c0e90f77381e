#include "loaders/onnx/entries.h"
#include "ops/cast.h"
#include "ops/concat.h"

namespace frieze::onnx {
namespace {

absl::Status LoadConcat(NodeReader& node) {
  return node.Emit(Concat{.axis = node.opset() < 4 ? node.Int("axis", 1) : node.Int("axis")});
}

absl::Status LoadSplit(NodeReader& node) {
  const int count = node.output_count();
  if (const int64_t stated = node.Int("num_outputs", count); stated != count) {
    return node.Invalid("has ", Count(count, "output"), ", but num_outputs is ", stated);
  }
  const std::vector<int64_t> listed = node.Ints("split", {});
  Edge sizes = listed.empty() ? node.input(1) : node.AddInts(listed);
  // At first the sizes had the dtype of the data.
  if (node.opset() < 2 && node.has_input(1)) sizes = node.Add(Cast{DType::kInt64}, {sizes});
  return node.Emit(Split{.axis = node.Int("axis", 0), .uneven = node.Has("num_outputs")},
                   {node.input(0), sizes}, count);
}

}  // namespace

Entries JoinEntries() { return {{"Concat", LoadConcat}, {"Split", LoadSplit}}; }

}  // namespace frieze::onnx

#include "core/tensors.h"
#include "loaders/onnx/entries.h"
#include "ops/containers.h"

namespace frieze::onnx {
namespace {

absl::Status LoadOptional(NodeReader& node) {
  if (node.has_input(0)) return node.Emit(MakeOptional{}, {node.input(0)});
  const DType dtype = node.Type("type");
  const bool is_tensor = node.String("type") == Name(ValueKind::kTensor);
  return node.Emit(MakeOptional{{is_tensor ? ValueKind::kTensor : ValueKind::kSequence, dtype}},
                   {});
}

absl::Status LoadHasElement(NodeReader& node) {
  if (!node.has_input(0)) return node.Return(node.AddConstant(ScalarTensor(false)));
  return node.Emit(OptionalHasElement{}, {node.input(0)});
}

absl::Status LoadGetElement(NodeReader& node) {
  return node.Emit(OptionalElement{}, {node.input(0)});
}

}  // namespace

Entries OptionalEntries() {
  return {{"Optional", LoadOptional},
          {"OptionalGetElement", LoadGetElement},
          {"OptionalHasElement", LoadHasElement}};
}

}  // namespace frieze::onnx

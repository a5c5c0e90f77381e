#include "ops/sequence.h"

#include "loaders/onnx/entries.h"

namespace frieze::onnx {
namespace {

absl::Status LoadSequenceEmpty(NodeReader& node) {
  return node.Emit(MakeSequence{node.Type("dtype", DType::kFloat32)}, {});
}

absl::Status LoadSequenceConstruct(NodeReader& node) {
  if (node.input_count() == 0) return node.Invalid("has no inputs");
  Edge sequence = node.Add(MakeSequence{}, {});
  for (const Edge item : node.inputs()) sequence = node.Add(SequenceInsert{}, {sequence, item});
  return node.Return(sequence);
}

absl::Status LoadSequenceInsert(NodeReader& node) {
  return node.Emit(SequenceInsert{}, {node.input(0), node.input(1), node.input(2)});
}

absl::Status LoadSequenceAt(NodeReader& node) {
  return node.Emit(SequenceAt{.negative_positions = true}, {node.input(0), node.input(1)});
}

absl::Status LoadSequenceErase(NodeReader& node) {
  return node.Emit(SequenceErase{}, {node.input(0), node.input(1)});
}

absl::Status LoadSequenceLength(NodeReader& node) {
  return node.Emit(SequenceLength{}, {node.input(0)});
}

absl::Status LoadSequenceSplit(NodeReader& node) {
  return node.Emit(
      SplitToSequence{.axis = node.Int("axis", 0), .keep_dims = node.Bool("keepdims", true)},
      {node.input(0), node.input(1)});
}

absl::Status LoadSequenceConcat(NodeReader& node) {
  return node.Emit(JoinSequence{.axis = node.Int("axis"), .new_axis = node.Bool("new_axis", false)},
                   {node.input(0)});
}

}  // namespace

Entries SequenceEntries() {
  return {
      {"ConcatFromSequence", LoadSequenceConcat},   {"SequenceAt", LoadSequenceAt},
      {"SequenceConstruct", LoadSequenceConstruct}, {"SequenceEmpty", LoadSequenceEmpty},
      {"SequenceErase", LoadSequenceErase},         {"SequenceInsert", LoadSequenceInsert},
      {"SequenceLength", LoadSequenceLength},       {"SplitToSequence", LoadSequenceSplit},
  };
}

}  // namespace frieze::onnx

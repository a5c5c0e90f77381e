// TensorArray and TensorList. A TensorArray's flow is the sequence itself, and its handle is a
// constant that says whether it may grow.

#include "ops/sequence.h"

#include "core/tensors.h"
#include "loaders/tensorflow/entries.h"
#include "ops/checks.h"
#include "ops/compose.h"

namespace frieze::tensorflow {
namespace {

constexpr Edge kNone = Edge::kNone;

Edge Flag(NodeReader& node, bool value) { return node.AddConstant(ScalarTensor(value)); }

// The pattern in an attribute, after `open_axes` sizes that it does not list.
Edge PatternOf(NodeReader& node, std::string_view name, int open_axes = 0) {
  std::optional<Shape> shape = node.Has(name) ? node.ShapeOf(name) : std::nullopt;
  if (!shape) return kNone;
  shape->insert(shape->begin(), open_axes, -1);
  return node.AddInts(*shape);
}

absl::Status EmitConcat(NodeReader& node, std::string_view dtype, Edge sequence, Edge pattern) {
  return node.Emit(JoinSequence{.dtype = node.TypeIfAny(dtype), .new_axis = false},
                   {sequence, kNone, pattern}, 2);
}

absl::Status EmitScatter(NodeReader& node, Edge sequence, Edge rows, Edge positions, Edge grows) {
  return node.Emit(SequenceWrite{.many = true},
                   {sequence, node.Add(SplitToSequence{}, {rows}), positions, grows});
}

absl::Status LoadArray(NodeReader& node) {
  const Edge flow =
      node.Add(MakeSequence{node.Type("dtype")}, {node.input(0), PatternOf(node, "element_shape")});
  return node.Return({Flag(node, node.Bool("dynamic_size", false)), flow});
}

absl::Status LoadArraySize(NodeReader& node) {
  return node.Emit(SequenceLength{DType::kInt32}, {node.input(1)});
}

absl::Status LoadArrayRead(NodeReader& node) {
  return node.Emit(SequenceAt{node.TypeIfAny("dtype")}, {node.input(2), node.input(1)});
}

absl::Status LoadArrayWrite(NodeReader& node) {
  return node.Emit(SequenceWrite{}, {node.input(3), node.input(2), node.input(1), node.input(0)});
}

absl::Status LoadArrayGather(NodeReader& node) {
  return node.Emit(JoinSequence{node.TypeIfAny("dtype")},
                   {node.input(2), node.input(1), PatternOf(node, "element_shape")});
}

absl::Status LoadArrayScatter(NodeReader& node) {
  return EmitScatter(node, node.input(3), node.input(2), node.input(1), node.input(0));
}

absl::Status LoadArrayConcat(NodeReader& node) {
  return EmitConcat(node, "dtype", node.input(1), PatternOf(node, "element_shape_except0", 1));
}

absl::Status LoadArraySplit(NodeReader& node) {
  const Edge pieces = node.Add(SplitToSequence{}, {node.input(1), node.input(2)});
  return node.Emit(SequenceWrite{.many = true}, {node.input(3), pieces, kNone, node.input(0)});
}

absl::Status LoadArrayClose(NodeReader& node) {
  node.input(0);
  return node.Return(Edges());
}

Edge NewList(NodeReader& node, Edge length, Edge pattern) {
  return node.Add(MakeSequence{node.Type("element_dtype")}, {length, pattern});
}

absl::Status LoadEmptyList(NodeReader& node) {
  node.input(1);  // A limit on the length, which serves compilers that need static sizes.
  return node.Return(NewList(node, kNone, node.input(0)));
}

absl::Status LoadListReserve(NodeReader& node) {
  return node.Return(NewList(node, node.input(1), node.input(0)));
}

absl::Status LoadListFromTensor(NodeReader& node) {
  return node.Emit(SplitToSequence{}, {node.input(0), kNone, node.input(1)});
}

absl::Status LoadListSplit(NodeReader& node) {
  return node.Emit(SplitToSequence{}, {node.input(0), node.input(2), node.input(1)});
}

absl::Status LoadListLength(NodeReader& node) {
  return node.Emit(SequenceLength{DType::kInt32}, {node.input(0)});
}

absl::Status LoadListElementShape(NodeReader& node) {
  const Wire pattern = {&node, node.Add(SequencePattern{}, {node.input(0)})};
  return node.Return(CastTo(node.Type("shape_type"), pattern));
}

absl::Status LoadListGetItem(NodeReader& node) {
  return node.Emit(SequenceAt{node.TypeIfAny("element_dtype")},
                   {node.input(0), node.input(1), node.input(2)});
}

absl::Status LoadListSetItem(NodeReader& node) {
  const Edge grows = Flag(node, node.Bool("resize_if_index_out_of_bounds", false));
  return node.Emit(SequenceWrite{}, {node.input(0), node.input(2), node.input(1), grows});
}

absl::Status LoadListPushBack(NodeReader& node) {
  return node.Emit(SequenceInsert{}, {node.input(0), node.input(1)});
}

absl::Status LoadListPopBack(NodeReader& node) {
  const Edge last =
      node.Add(SequenceAt{.dtype = node.TypeIfAny("element_dtype"), .negative_positions = true},
               {node.input(0), node.AddInt(-1), node.input(1)});
  return node.Return({node.Add(SequenceErase{}, {node.input(0)}), last});
}

absl::Status LoadListResize(NodeReader& node) {
  return node.Emit(SequenceResize{}, {node.input(0), node.input(1)});
}

absl::Status LoadListStack(NodeReader& node) {
  const Edge stacked = node.Add(JoinSequence{node.TypeIfAny("element_dtype")},
                                {node.input(0), kNone, node.input(1)});
  if (const int64_t promised = node.Int("num_elements", -1); promised >= 0) {
    const Wire length = {&node, node.Add(SequenceLength{}, {node.input(0)})};
    const Edge message =
        node.AddConstant(ScalarTensor(Cat("the list's length is not ", promised, " but")));
    node.Add(Assert{}, {Equal(length, promised), message, length}, 0);
  }
  return node.Return(stacked);
}

absl::Status LoadListGather(NodeReader& node) {
  return node.Emit(JoinSequence{node.TypeIfAny("element_dtype")},
                   {node.input(0), node.input(1), node.input(2)});
}

// Only the second version has a length, which is -1 to leave it to the positions.
absl::Status LoadListScatter(NodeReader& node) {
  const Edge length = node.has_input(3) ? Max(Wire{&node, node.input(3)}, 0).edge : kNone;
  return EmitScatter(node, NewList(node, length, node.input(2)), node.input(0), node.input(1),
                     Flag(node, true));
}

absl::Status LoadListScatterInto(NodeReader& node) {
  return EmitScatter(node, node.input(0), node.input(1), node.input(2), Flag(node, true));
}

absl::Status LoadListConcat(NodeReader& node) {
  return EmitConcat(node, "element_dtype", node.input(0), PatternOf(node, "element_shape"));
}

absl::Status LoadListConcatV2(NodeReader& node) {
  node.input(2);  // The lengths of blank items, which only gradients give.
  return EmitConcat(node, "element_dtype", node.input(0), node.input(1));
}

}  // namespace

Entries SequenceEntries() {
  return {
      {"EmptyTensorList", LoadEmptyList},
      {"TensorArrayCloseV3", LoadArrayClose},
      {"TensorArrayConcatV3", LoadArrayConcat},
      {"TensorArrayGatherV3", LoadArrayGather},
      {"TensorArrayReadV3", LoadArrayRead},
      {"TensorArrayScatterV3", LoadArrayScatter},
      {"TensorArraySizeV3", LoadArraySize},
      {"TensorArraySplitV3", LoadArraySplit},
      {"TensorArrayV3", LoadArray},
      {"TensorArrayWriteV3", LoadArrayWrite},
      {"TensorListConcat", LoadListConcat},
      {"TensorListConcatV2", LoadListConcatV2},
      {"TensorListElementShape", LoadListElementShape},
      {"TensorListFromTensor", LoadListFromTensor},
      {"TensorListGather", LoadListGather},
      {"TensorListGetItem", LoadListGetItem},
      {"TensorListLength", LoadListLength},
      {"TensorListPopBack", LoadListPopBack},
      {"TensorListPushBack", LoadListPushBack},
      {"TensorListReserve", LoadListReserve},
      {"TensorListResize", LoadListResize},
      {"TensorListScatter", LoadListScatter},
      {"TensorListScatterIntoExistingList", LoadListScatterInto},
      {"TensorListScatterV2", LoadListScatter},
      {"TensorListSetItem", LoadListSetItem},
      {"TensorListSplit", LoadListSplit},
      {"TensorListStack", LoadListStack},
  };
}

}  // namespace frieze::tensorflow

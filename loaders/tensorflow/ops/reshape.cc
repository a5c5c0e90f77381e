#include "ops/reshape.h"

#include "loaders/tensorflow/entries.h"
#include "loaders/tensorflow/window.h"
#include "ops/blocks.h"
#include "ops/checks.h"
#include "ops/generate.h"
#include "ops/shape_of.h"
#include "ops/transpose.h"

namespace frieze::tensorflow {
namespace {

// For an op that has no attributes.
template <class T, int kInputs>
absl::Status LoadPlain(NodeReader& node) {
  return node.Emit(T{}, node.FirstInputs(kInputs));
}

absl::Status ReturnEach(NodeReader& node, const Op& op) {
  Edges outputs;
  for (const Edge input : node.inputs()) outputs.push_back(node.Add(op, {input}));
  return node.Return(outputs);
}

// The attribute T is not read, since it may be that of a list or a handle, which is no dtype.
absl::Status LoadIdentity(NodeReader& node) { return node.Emit(Identity{}, {node.input(0)}); }

template <Identity::OnGradient kWay>
absl::Status LoadBarrier(NodeReader& node) {
  return node.Emit(Identity{.on_gradient = kWay}, {node.input(0)});
}

absl::Status LoadIdentityN(NodeReader& node) { return ReturnEach(node, Identity{}); }

absl::Status LoadEnsureShape(NodeReader& node) {
  const std::optional<Shape> shape = node.ShapeOf("shape");
  return shape ? node.Emit(EnsureShape{.shape = *shape}, {node.input(0)}) : LoadIdentity(node);
}

absl::Status LoadCheckNumerics(NodeReader& node) {
  node.Add(CheckFinite{.message = node.String("message", "")}, {node.input(0)}, 0);
  return LoadIdentity(node);
}

absl::Status LoadAssert(NodeReader& node) {
  return node.Emit(Assert{.most_shown = node.Int("summarize", 3)}, node.inputs(), 0);
}

absl::Status LoadSqueeze(NodeReader& node) {
  const std::vector<int64_t> axes = node.Ints("squeeze_dims", {});
  return node.Emit(Squeeze{}, {node.input(0), axes.empty() ? Edge::kNone : node.AddInts(axes)});
}

DType SizeType(NodeReader& node) { return node.Type("out_type", DType::kInt32); }

absl::Status LoadShape(NodeReader& node) {
  return node.Emit(ShapeOf{.dtype = SizeType(node)}, {node.input(0)});
}

absl::Status LoadShapeN(NodeReader& node) {
  return ReturnEach(node, ShapeOf{.dtype = SizeType(node)});
}

absl::Status LoadSize(NodeReader& node) {
  return node.Emit(SizeOf{.dtype = SizeType(node)}, {node.input(0)});
}

absl::Status LoadRank(NodeReader& node) {
  return node.Emit(SizeOf{.dtype = DType::kInt32}, {node.Add(ShapeOf{}, {node.input(0)})});
}

template <class DepthOp>
absl::Status LoadDepthOp(NodeReader& node) {
  if (node.String("data_format", "NHWC") == "NCHW_VECT_C") return node.Lacks("NCHW_VECT_C");
  const DepthBlocks blocks = {.size = node.Int("block_size"), .layout = ReadLayout(node, 2)};
  return node.Emit(DepthOp{blocks}, {node.input(0)});
}

// The older forms, for square blocks of a picture.
template <class BatchOp>
absl::Status LoadSquareBatchOp(NodeReader& node) {
  const int64_t size = node.Int("block_size");
  return node.Emit(BatchOp{}, {node.input(0), node.AddInts({size, size}), node.input(1)});
}

}  // namespace

Entries ReshapeEntries() {
  return {
      {"Assert", LoadAssert},
      {"BatchToSpace", LoadSquareBatchOp<BatchToSpace>},
      {"BatchToSpaceND", LoadPlain<BatchToSpace, 3>},
      {"CheckNumerics", LoadCheckNumerics},
      {"CheckNumericsV2", LoadCheckNumerics},
      {"DeepCopy", LoadIdentity},
      {"DepthToSpace", LoadDepthOp<DepthToSpace>},
      {"EnsureShape", LoadEnsureShape},
      {"ExpandDims", LoadPlain<Unsqueeze, 2>},
      {"Identity", LoadIdentity},
      {"IdentityN", LoadIdentityN},
      {"InvertPermutation", LoadPlain<InvertPermutation, 1>},
      {"PreventGradient", LoadBarrier<Identity::kRefuse>},
      {"Rank", LoadRank},
      {"RefIdentity", LoadIdentity},
      {"Reshape", LoadPlain<Reshape, 2>},
      {"Shape", LoadShape},
      {"ShapeN", LoadShapeN},
      {"Size", LoadSize},
      {"Snapshot", LoadIdentity},
      {"SpaceToBatch", LoadSquareBatchOp<SpaceToBatch>},
      {"SpaceToBatchND", LoadPlain<SpaceToBatch, 3>},
      {"SpaceToDepth", LoadDepthOp<SpaceToDepth>},
      {"Squeeze", LoadSqueeze},
      {"StopGradient", LoadBarrier<Identity::kStop>},
      {"Transpose", LoadPlain<Transpose, 2>},
  };
}

}  // namespace frieze::tensorflow

// ONNX Runtime's ops on weights that are quantised a block at a time.

#include <vector>

#include "loaders/onnx/entries.h"
#include "ops/block_quantized.h"
#include "ops/compose.h"
#include "ops/expand.h"
#include "ops/gather.h"
#include "ops/matmul.h"
#include "ops/reshape.h"
#include "ops/slice.h"

namespace frieze::onnx {
namespace {

// Of a matrix.
absl::Status CheckSizes(NodeReader& node, int64_t depth, int64_t columns, int64_t block) {
  for (const int64_t size : {depth, columns, block}) {
    if (size > 0 && size <= INT32_MAX) continue;
    return node.Invalid("needs K, N and block_size from 1 to ", INT32_MAX, ", but has ", depth,
                        ", ", columns, " and ", block);
  }
  if (block % kLeastBlock == 0) return absl::OkStatus();
  return node.Invalid("needs a block_size that is a multiple of 16, but has ", block);
}

bool IsField(int64_t bits) { return bits == 2 || bits == 4 || bits == 8; }

Edge WidenedEdge(NodeReader& node, Edge edge) {
  return edge == Edge::kNone ? edge : node.Add(Cast{DType::kFloat32}, {edge});
}

absl::Status LoadMatMulNBits(NodeReader& node) {
  constexpr int64_t kInt8Accuracy = 4;
  const BlockMatMul op = {.depth = node.Int("K"),
                          .columns = node.Int("N"),
                          .block = node.Int("block_size"),
                          .bits = node.Int("bits", 4),
                          .rounds_rows = node.Int("accuracy_level", 0) == kInt8Accuracy};
  if (!IsField(op.bits)) return node.Lacks(op.bits, " bits");
  if (node.input(4) != Edge::kNone) return node.Lacks("g_idx");
  if (node.Int("weight_prepacked", 0) != 0) return node.Lacks("weight_prepacked");
  FRIEZE_TRY(CheckSizes(node, op.depth, op.columns, op.block));
  Edges inputs(BlockMatMul::kInputs, Edge::kNone);
  inputs[0] = WidenedEdge(node, node.input(0));
  inputs[kWeightsInput] = node.input(1);
  inputs[BlockMatMul::kScales] = node.input(2);
  inputs[BlockMatMul::kZeros] = node.input(3);
  inputs[kBiasInput] = WidenedEdge(node, node.input(5));
  return node.Emit(CastLike(), {node.Add(op, inputs), node.input(2)});
}

absl::Status LoadGatherBlockQuantized(NodeReader& node) {
  const BlockGather op = {.axis = node.Int("gather_axis", 0),
                          .block_axis = node.Int("quantize_axis", 1),
                          .block = node.Int("block_size", 128),
                          .uint8_bits = node.Int("bits", 4),
                          .zero_outside = true};
  if (!IsField(op.uint8_bits)) return node.Lacks(op.uint8_bits, " bits");
  if (op.block < 0 || op.block > INT32_MAX) return node.Invalid("has a block_size of ", op.block);
  const Edge rows = node.Add(op, {node.input(0), node.input(1), node.input(2), node.input(3)});
  return node.Emit(CastLike(), {rows, node.input(2)});
}

// The two numbers that each byte stands for, its high nibble's first. They are those of
// bitsandbytes' 4-bit float, or of the NormalFloat in Dettmers et al., "QLoRA", appendix E.
Tensor CodePairs(bool normal) {
  // clang-format off
  constexpr float kMagnitudes[8] = {0, 0.0625f, 8, 12, 4, 6, 2, 3};
  constexpr float kNormal[16] = {
      -1, -0.6961928009986877f, -0.5250730514526367f, -0.39491748809814453f,
      -0.28444138169288635f, -0.18477343022823334f, -0.09105003625154495f, 0,
      0.07958029955625534f, 0.16093020141124725f, 0.24611230194568634f, 0.33791524171829224f,
      0.44070982933044434f, 0.5626170039176941f, 0.7229568362236023f, 1};
  // clang-format on
  std::vector<float> pairs;
  for (int byte = 0; byte < 256; ++byte) {
    for (const int code : {byte >> 4, byte & 0xF}) {
      pairs.push_back(normal ? kNormal[code] : kMagnitudes[code % 8] / (code < 8 ? 12.0f : -12.0f));
    }
  }
  return Reshaped(VectorTensor(pairs), Shape{256, 2});
}

// Its codes are not evenly spaced, so its weights become floats.
absl::Status LoadMatMulBnb4(NodeReader& node) {
  const int64_t depth = node.Int("K"), columns = node.Int("N"), block = node.Int("block_size");
  const int64_t type = node.Int("quant_type");
  if (type != 0 && type != 1) return node.Lacks("quant_type ", type);
  FRIEZE_TRY(CheckSizes(node, depth, columns, block));
  const int64_t size = depth * columns, blocks = DivideUp(size, block);
  const auto reshaped = [&](Edge edge, const Shape& shape) {
    return node.Add(Reshape(), {edge, node.AddInts(shape)});
  };
  const auto as_matrix = [&](Edge edge, int64_t count) {
    const Edge flat = reshaped(edge, {count});
    const Edge used = node.Add(Slice(), {flat, node.AddInts({0}), node.AddInts({size})});
    return Wire{&node, reshaped(used, {columns, depth})};
  };
  const Edge pairs = node.Add(CastLike(), {node.AddConstant(CodePairs(type == 1)), node.input(2)});
  const Edge codes = node.Add(Gather(), {pairs, node.Add(Cast{DType::kInt32}, {node.input(1)})});
  const Edge scales =
      node.Add(Expand(), {reshaped(node.input(2), {blocks, 1}), node.AddInts({blocks, block})});
  const Wire weights = as_matrix(codes, RoundUp(size, 2)) * as_matrix(scales, blocks * block);
  return node.Emit(MatMul{.transpose_b = node.Bool("transB", true)}, {node.input(0), weights});
}

}  // namespace

Entries BlockQuantizeEntries() {
  return {{"GatherBlockQuantized", LoadGatherBlockQuantized, kMicrosoft},
          {"MatMulBnb4", LoadMatMulBnb4, kMicrosoft},
          {"MatMulNBits", LoadMatMulNBits, kMicrosoft}};
}

}  // namespace frieze::onnx

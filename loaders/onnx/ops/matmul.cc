#include "ops/matmul.h"

#include "loaders/onnx/entries.h"
#include "ops/checks.h"
#include "ops/compose.h"
#include "ops/einsum.h"
#include "ops/gather.h"
#include "ops/linalg.h"
#include "ops/transpose.h"

namespace frieze::onnx {
namespace {

absl::Status LoadMatMul(NodeReader& node) {
  return node.Emit(MatMul(), {node.input(0), node.input(1)});
}

absl::Status LoadGemm(NodeReader& node) {
  const MatMul op = {
      .transpose_a = node.Bool("transA", false),
      .transpose_b = node.Bool("transB", false),
      .ranks = node.opset() < 29 ? MatMul::Ranks::kMatrices : MatMul::Ranks::kRightMatrix};
  const auto scaled = [](Wire x, double factor) { return factor == 1 ? x : x * factor; };
  const Wire product =
      scaled({&node, node.Add(op, {node.input(0), node.input(1)})}, node.Float("alpha", 1));
  const Wire c = {&node, node.input(2)};
  const float beta = node.Float("beta", 1);
  return node.Return(node.has_input(2) && beta != 0 ? product + scaled(c, beta) : product);
}

// Every row is multiplied by every group, whose weights are then read where they lie. Gathering the
// weights instead would copy a matrix for each row.
absl::Status LoadGroupedMatMul(NodeReader& node) {
  const auto of_rank = [&](int i, size_t rank) {
    return node.Add(EnsureShape{Shape(rank, -1)}, {node.input(i)});
  };
  const Edge by_group =
      node.Add(MatMul{.transpose_b = node.Bool("transB", false)}, {of_rank(0, 2), of_rank(1, 3)});
  Wire by_row = {&node, node.Add(Transpose{.order = {1, 0, 2}}, {by_group})};
  if (node.input(3) != Edge::kNone) by_row = by_row + Wire{&node, of_rank(3, 2)};
  return node.Emit(Gather{.batch_dims = 1}, {by_row, of_rank(2, 2), node.AddInt(1)});
}

absl::Status LoadDet(NodeReader& node) {
  return node.Emit(LinearAlgebra{{MatrixFunction::Kind::kDeterminant}}, {node.input(0)});
}

absl::Status LoadEinsum(NodeReader& node) { return node.Emit(Einsum{node.String("equation")}); }

}  // namespace

Entries MatMulEntries() {
  return {{"Det", LoadDet},
          {"Einsum", LoadEinsum},
          {"Gemm", LoadGemm},
          {"GroupedMatMul", LoadGroupedMatMul},
          {"MatMul", LoadMatMul}};
}

}  // namespace frieze::onnx

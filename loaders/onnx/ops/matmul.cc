#include "ops/matmul.h"

#include "loaders/onnx/entries.h"
#include "ops/compose.h"
#include "ops/einsum.h"
#include "ops/linalg.h"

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

absl::Status LoadDet(NodeReader& node) {
  return node.Emit(LinearAlgebra{{MatrixFunction::Kind::kDeterminant}}, {node.input(0)});
}

absl::Status LoadEinsum(NodeReader& node) { return node.Emit(Einsum{node.String("equation")}); }

}  // namespace

Entries MatMulEntries() {
  return {{"Det", LoadDet}, {"Einsum", LoadEinsum}, {"Gemm", LoadGemm}, {"MatMul", LoadMatMul}};
}

}  // namespace frieze::onnx

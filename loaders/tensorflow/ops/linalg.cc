#include "ops/linalg.h"

#include "loaders/tensorflow/entries.h"
#include "loaders/tensorflow/wires.h"
#include "ops/diagonals.h"
#include "ops/einsum.h"
#include "ops/reduce.h"
#include "ops/reshape.h"
#include "ops/shape_of.h"

namespace frieze::tensorflow {
namespace {

using MatrixKind = MatrixFunction::Kind;

template <MatrixKind kKind, int kInputs = 1>
absl::Status LoadMatrixFunction(NodeReader& node) {
  const LinearAlgebra op = {
      .function = {.kind = kKind,
                   .transpose = node.Bool("adjoint", false),
                   .lower = node.Bool("lower", true),
                   .vectors =
                       node.Bool(kKind == MatrixKind::kSvd ? "compute_uv" : "compute_v", true),
                   .full = node.Bool("full_matrices", false),
                   .fast = node.Bool("fast", true)},
      .index_dtype = node.Type("output_idx_type", DType::kInt32)};
  return node.Emit(op, node.FirstInputs(kInputs), op.output_count());
}

template <int kVersion>
DiagonalAlignment AlignmentOf(NodeReader& node) {
  if (kVersion < 3) return {};
  return node.Choice<DiagonalAlignment>("align",
                                        {{"LEFT_LEFT", {false, false}},
                                         {"LEFT_RIGHT", {false, true}},
                                         {"RIGHT_LEFT", {true, false}},
                                         {"RIGHT_RIGHT", {true, true}}},
                                        "RIGHT_LEFT");
}

Wire DiagonalMatrices(Wire x) {
  const Edge least = x.emitter->AddInt(-1);
  return Then(x, FromDiagonals(), {x.emitter->AddInt(0), least, least, Like(x, 0)});
}

Wire MainDiagonals(Wire x) { return Then(x, GetDiagonals(), {x.emitter->AddInt(0), Like(x, 0)}); }

template <int kVersion>
absl::Status LoadMatrixDiag(NodeReader& node) {
  if (kVersion == 1) return node.Return(DiagonalMatrices(Input(node, 0)));
  return node.Emit(FromDiagonals{AlignmentOf<kVersion>(node)});
}

template <int kVersion>
absl::Status LoadMatrixDiagPart(NodeReader& node) {
  if (kVersion == 1) return node.Return(MainDiagonals(Input(node, 0)));
  return node.Emit(GetDiagonals{AlignmentOf<kVersion>(node)});
}

template <int kVersion>
absl::Status LoadMatrixSetDiag(NodeReader& node) {
  const Edge k = kVersion == 1 ? node.AddInt(0) : node.input(2);
  return node.Emit(SetDiagonals{AlignmentOf<kVersion>(node)}, {node.input(0), k, node.input(1)});
}

absl::Status LoadDiag(NodeReader& node) {
  const Wire x = Input(node, 0);
  const Wire shape = Then(x, ShapeOf());
  return node.Emit(Reshape(), {DiagonalMatrices(WithShape(x, {-1})), Join(shape, {shape.edge})});
}

absl::Status LoadDiagPart(NodeReader& node) {
  const Wire x = Input(node, 0);
  const Wire halves = WithShape(Then(x, ShapeOf()), {2, -1});
  const Wire shape = Pick(halves, 0);
  Check(Equal(shape, Pick(halves, 1)), "both halves of the shape must be the same", halves);
  const Wire size =
      Then(shape, Reduce{.reducer = Reducer::kProd, .keep_dims = true}, {node.AddInt(0)});
  return node.Emit(Reshape(),
                   {MainDiagonals(Then(x, Reshape(), {Join(size, {size.edge}).edge})), shape});
}

absl::Status LoadCross(NodeReader& node) {
  const Wire a = Input(node, 0), b = Input(node, 1);
  const Wire shape = Then(a, ShapeOf());
  Check(Equal(shape, Then(b, ShapeOf())) & Equal(Then(a, ShapeOf{.start = -1}), 3),
        "both inputs must have one shape, which ends in 3", shape);
  const Edge next = node.AddInts({1, 2, 0}), last = node.AddInts({2, 0, 1});
  return node.Return(Pick(a, next, -1) * Pick(b, last, -1) - Pick(a, last, -1) * Pick(b, next, -1));
}

absl::Status LoadEinsum(NodeReader& node) { return node.Emit(Einsum{node.String("equation")}); }

}  // namespace

Entries LinalgEntries() {
  return {
      {"BatchCholesky", LoadMatrixFunction<MatrixKind::kCholesky>},
      {"BatchMatrixDeterminant", LoadMatrixFunction<MatrixKind::kDeterminant>},
      {"BatchMatrixDiag", LoadMatrixDiag<1>},
      {"BatchMatrixDiagPart", LoadMatrixDiagPart<1>},
      {"BatchMatrixInverse", LoadMatrixFunction<MatrixKind::kInverse>},
      {"BatchMatrixSetDiag", LoadMatrixSetDiag<1>},
      {"BatchMatrixSolve", LoadMatrixFunction<MatrixKind::kSolve, 2>},
      {"BatchMatrixSolveLs", LoadMatrixFunction<MatrixKind::kLeastSquares, 3>},
      {"BatchMatrixTriangularSolve", LoadMatrixFunction<MatrixKind::kTriangularSolve, 2>},
      {"BatchSelfAdjointEigV2", LoadMatrixFunction<MatrixKind::kEigen>},
      {"BatchSvd", LoadMatrixFunction<MatrixKind::kSvd>},
      {"Cholesky", LoadMatrixFunction<MatrixKind::kCholesky>},
      {"Cross", LoadCross},
      {"Diag", LoadDiag},
      {"DiagPart", LoadDiagPart},
      {"Einsum", LoadEinsum},
      {"LogMatrixDeterminant", LoadMatrixFunction<MatrixKind::kLogDeterminant>},
      {"Lu", LoadMatrixFunction<MatrixKind::kLu>},
      {"MatrixDeterminant", LoadMatrixFunction<MatrixKind::kDeterminant>},
      {"MatrixDiag", LoadMatrixDiag<1>},
      {"MatrixDiagPart", LoadMatrixDiagPart<1>},
      {"MatrixDiagPartV2", LoadMatrixDiagPart<2>},
      {"MatrixDiagPartV3", LoadMatrixDiagPart<3>},
      {"MatrixDiagV2", LoadMatrixDiag<2>},
      {"MatrixDiagV3", LoadMatrixDiag<3>},
      {"MatrixInverse", LoadMatrixFunction<MatrixKind::kInverse>},
      {"MatrixSetDiag", LoadMatrixSetDiag<1>},
      {"MatrixSetDiagV2", LoadMatrixSetDiag<2>},
      {"MatrixSetDiagV3", LoadMatrixSetDiag<3>},
      {"MatrixSolve", LoadMatrixFunction<MatrixKind::kSolve, 2>},
      {"MatrixSolveLs", LoadMatrixFunction<MatrixKind::kLeastSquares, 3>},
      {"MatrixTriangularSolve", LoadMatrixFunction<MatrixKind::kTriangularSolve, 2>},
      {"Qr", LoadMatrixFunction<MatrixKind::kQr>},
      {"SelfAdjointEigV2", LoadMatrixFunction<MatrixKind::kEigen>},
      {"Svd", LoadMatrixFunction<MatrixKind::kSvd>},
  };
}

}  // namespace frieze::tensorflow

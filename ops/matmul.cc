#include "ops/matmul.h"

#include <algorithm>

#include "inference/binder.h"
#include "inference/solver.h"
#include "kernels/matmul.h"
#include "ops/backward.h"
#include "ops/packed_matrix.h"
#include "ops/products.h"
#include "ops/reshape.h"

namespace frieze {
namespace {

Dims BatchOf(const Dims& shape) {
  return {shape.begin(), shape.end() - std::min<int>(2, static_cast<int>(shape.size()))};
}

absl::StatusOr<kernels::MatMulShape> ProductShape(const MatMul& op, const Setup& setup) {
  FRIEZE_TRY(CheckPairsFit(setup));
  return kernels::MatMulShape(setup.input_shape(0), setup.input_shape(1), op.transpose_a,
                              op.transpose_b);
}

KernelOr BindFloat(const MatMul& op, Binder& b) {
  std::shared_ptr<const PackedMatrix> packed;
  if (b.constant(kWeightsInput)) {
    FRIEZE_ASSIGN(packed, PackedMatrix::Of(b, kWeightsInput, op.transpose_b));
  }
  const auto prepare = [op, packed](Setup& setup) -> RunnerOr {
    FRIEZE_ASSIGN(kernels::MatMulShape shape, ProductShape(op, setup));
    const int64_t columns = shape.b.columns;
    kernels::MatMulPlan plan(std::move(shape), packed ? packed->form() : kernels::RightForm::kPlain,
                             setup.workers());
    setup.NeedScratch(plan.scratch_bytes());
    return [op, packed, columns, plan = std::move(plan)](const Call& call) {
      plan.Run(call.in<float>(0), packed ? packed->data() : call.in<void>(1),
               EpilogueOf(call, op.activation, columns), call.scratch<float>());
      return absl::OkStatus();
    };
  };
  return Kernel{.prepare = prepare, .in_place = {kResidualInput}};
}

}  // namespace

Dim MatMul::ShapeRules(Solver& s) const {
  const Fact a = s.input(0), b = s.input(1), y = s.output(0);
  if (ranks == Ranks::kMatrices) s.Equal(a.rank(), 2);
  if (ranks == Ranks::kMatrices || ranks == Ranks::kRightMatrix) s.Equal(b.rank(), 2);
  const int least_rank = ranks == Ranks::kBatches ? 2 : 1;
  for (const Fact& operand : {a, b}) {
    s.Given(operand.rank(), [&](int rank) {
      s.Require(rank >= least_rank, "needs operands of rank ", least_rank,
                " or more, but gets rank ", rank);
    });
  }

  Dim columns = Dim::Unknown();
  s.Given(b.rank(), [&](int rank) {
    columns = rank == 1 ? Dim(1) : b.dim(transpose_b ? -2 : -1);
    if (rank == 2) s.Equal(y.rank(), a.rank());
  });
  s.Given(a.shape(), b.shape(), [&](const Dims& left, const Dims& right) {
    const bool a_is_matrix = left.size() > 1, b_is_matrix = right.size() > 1;
    s.Equal(a.dim(a_is_matrix && transpose_a ? -2 : -1),
            b.dim(b_is_matrix && !transpose_b ? -2 : -1), "equal inner sizes to multiply ", left,
            " by ", right);
    Dims shape = s.Broadcast(BatchOf(left), BatchOf(right));
    if (a_is_matrix) shape.push_back(a.dim(transpose_a ? -1 : -2));
    if (b_is_matrix) shape.push_back(columns);
    s.Equal(y.shape(), shape);
  });
  return columns;
}

void MatMul::Rules(Solver& s) const { ProductRules(s, ShapeRules(s)); }

KernelOr MatMul::Bind(Binder& b) const {
  if (b.input_dtype(0) == DType::kFloat32) return BindFloat(*this, b);
  FRIEZE_ASSIGN(const kernels::PlainProduct product, BindPlainProduct(b, activation));
  return Kernel{.prepare = [op = *this, product](Setup& setup) -> RunnerOr {
    FRIEZE_ASSIGN(const kernels::MatMulShape shape, ProductShape(op, setup));
    return [product, shape](const Call& call) {
      product.MatMul(shape, BuffersOf(call), call.workers());
      return absl::OkStatus();
    };
  }};
}

void MatMul::Gradient(Backward& g) const {
  Wire a = g.x(0), b = g.x(1), dy = g.dy();
  const bool a_is_vector = g.rank(a) == 1, b_is_vector = g.rank(b) == 1;
  const auto insert_axis = [&](Wire& operand, int64_t axis) {
    for (Wire* each : {&operand, &dy}) *each = g.Make(Unsqueeze(), {*each, g.AddInts({axis})});
  };
  if (b_is_vector) insert_axis(b, -1);
  if (a_is_vector) insert_axis(a, -2);
  const bool ta = transpose_a && !a_is_vector, tb = transpose_b && !b_is_vector;
  if (g.wants(0)) {
    g.GiveBroadcast(0,
                    ta ? g.Make(MatMul{tb, true}, {b, dy}) : g.Make(MatMul{false, !tb}, {dy, b}));
  }
  if (g.wants(1)) {
    const bool by_rows = tb || b_is_vector;
    g.GiveBroadcast(1, by_rows ? g.Make(MatMul{true, ta}, {dy, a}) : g.Make(MatMul{!ta}, {a, dy}));
  }
  g.GiveBroadcast(kBiasInput, dy);
}

}  // namespace frieze

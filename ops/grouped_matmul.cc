#include "ops/grouped_matmul.h"

#include <algorithm>
#include <numeric>
#include <utility>
#include <vector>

#include "core/memory.h"
#include "inference/binder.h"
#include "inference/solver.h"
#include "kernels/gather.h"
#include "kernels/matmul.h"
#include "kernels/plain_products.h"

namespace frieze {
namespace {

constexpr int kWeights = 1, kPicks = 2, kBiases = 3;

absl::Status Multiply(kernels::MatMulShape shape, const float* x, const float* weights,
                      const float* bias, float* y, const Workers& workers) {
  const kernels::Epilogue epilogue = {.y = y, .y_stride = shape.b.columns, .bias = bias};
  const kernels::MatMulPlan plan(std::move(shape), kernels::RightForm::kPlain, workers);
  FRIEZE_ASSIGN(const std::shared_ptr<void> scratch, AllocateBytes(plan.scratch_bytes()));
  plan.Run(x, weights, epilogue, static_cast<float*>(scratch.get()));
  return absl::OkStatus();
}

absl::Status Multiply(const kernels::MatMulShape& shape, const double* x, const double* weights,
                      const double* bias, double* y, const Workers& workers) {
  FRIEZE_ASSIGN(const kernels::PlainProduct product, kernels::PlainProduct::Of(DType::kFloat64));
  product.MatMul(shape, {x, weights, bias, y}, workers);
  return absl::OkStatus();
}

// The rows that pick one matrix are brought together, so that it is read once.
template <class T>
RunnerOr Prepare(bool transpose_b, Setup& setup) {
  const int64_t picks = Product(setup.input_shape(kPicks)), each = setup.input_shape(kPicks)[1];
  const int64_t depth = setup.input_shape(0)[1], columns = setup.output_shape(0)[2];
  FRIEZE_ASSIGN(const int64_t size, CheckedSize(Shape{picks, depth + columns, sizeof(T)}));
  setup.NeedScratch(size);
  return [=, groups = Shape(picks), order = Shape(picks)](const Call& call) mutable {
    const Ints weights = call.input_shape(kWeights);
    absl::Status status = kernels::FindRows(call.input(kPicks), picks, weights.first(1), false,
                                            groups.data(), call.workers());
    std::iota(order.begin(), order.end(), 0);
    std::sort(order.begin(), order.end(), [&](int64_t a, int64_t b) {
      return std::pair(groups[a], a) < std::pair(groups[b], b);
    });
    T* const x = call.scratch<T>();
    T* const y = x + picks * depth;
    for (int64_t first = 0, rows = 0; first < picks && status.ok(); first += rows) {
      const int64_t group = groups[order[first]];
      for (rows = 0; first + rows < picks && groups[order[first + rows]] == group; ++rows) {
        std::copy_n(call.in<T>(0) + order[first + rows] / each * depth, depth, x + rows * depth);
      }
      const T* const bias =
          call.has_input(kBiases) ? call.in<T>(kBiases) + group * columns : nullptr;
      status = Multiply({Shape{rows, depth}, weights.last(2), false, transpose_b}, x,
                        call.in<T>(kWeights) + group * depth * columns, bias, y, call.workers());
      for (int64_t i = 0; i < rows; ++i) {
        std::copy_n(y + i * columns, columns, call.out<T>(0) + order[first + i] * columns);
      }
    }
    return status;
  };
}

}  // namespace

void GroupedMatMul::Rules(Solver& s) const {
  const Fact x = s.input(0), weights = s.input(kWeights), picks = s.input(kPicks);
  const Fact bias = s.optional_input(kBiases), y = s.output(0);
  s.Require(x.dtype(), IsFloat, "floats");
  s.Require(picks.dtype(), IsInteger, "integer indices");
  for (const Fact each : {weights, bias, y}) s.Equal(each.dtype(), x.dtype());
  s.Equal(x.rank(), 2);
  s.Equal(weights.rank(), 3);
  s.Equal(picks.rank(), 2);
  s.Equal(x.dim(1), weights.dim(transpose_b ? 2 : 1), "equal inner sizes");
  s.Equal(picks.dim(0), x.dim(0), "indices for each row");
  s.RequireIndices(picks, weights.dim(0), /*from_end=*/false);
  const Dim columns = weights.dim(transpose_b ? 1 : 2);
  s.Equal(bias.shape(), {weights.dim(0), columns});
  s.Equal(y.shape(), {x.dim(0), picks.dim(1), columns});
}

KernelOr GroupedMatMul::Bind(Binder& b) const {
  return Dispatch(kFloats, b.input_dtype(0), [&]<class T>() -> KernelOr {
    return Kernel{
        .prepare = [op = *this](Setup& setup) { return Prepare<T>(op.transpose_b, setup); }};
  });
}

}  // namespace frieze

#include "ops/linalg.h"

#include <limits>

#include "inference/binder.h"
#include "inference/solver.h"
#include "kernels/linalg.h"
#include "kernels/pointwise.h"

namespace frieze {
namespace {

using Kind = MatrixFunction::Kind;

bool IsSolver(Kind kind) {
  return kind == Kind::kSolve || kind == Kind::kTriangularSolve || kind == Kind::kLeastSquares;
}

// The shape of each result for one matrix of [m, n], whose right-hand side has `sides` columns.
std::vector<Dims> ResultShapes(const MatrixFunction& function, const Dim& m, const Dim& n,
                               const Dim& sides) {
  const Dim k = Min(m, n);
  const Dim left = function.full ? m : k, right = function.full ? n : k;
  switch (function.kind) {
    case Kind::kCholesky:
    case Kind::kInverse:
      return {Dims{n, n}};
    case Kind::kDeterminant:
      return {Dims()};
    case Kind::kLogDeterminant:
      return {Dims(), Dims()};
    case Kind::kEigen:
      return {Dims{n}, Dims{n, n}};
    case Kind::kLu:
      return {Dims{n, n}, Dims{n}};
    case Kind::kQr:
      return {Dims{m, left}, Dims{left, n}};
    case Kind::kSvd:
      return {Dims{k}, Dims{m, left}, Dims{n, right}};
    default:
      return {Dims{n, sides}};
  }
}

// One operand as a stack of matrices, each of which passes through float64 in the scratch.
struct MatrixStack {
  MatrixStack(DType dtype, Ints shape, size_t own_rank, kernels::Loop cast)
      : batch(shape.begin(), shape.end() - static_cast<int>(own_rank)),
        rows(own_rank == 2 ? shape[shape.size() - 2] : 1),
        columns(own_rank > 0 ? shape.back() : 1),
        element_bytes(ElementBytes(dtype)),
        convert(std::move(cast)) {}

  int64_t size() const { return rows * columns; }

  // Where the matrix starts, in bytes, that serves position `index` of the whole batch.
  size_t Offset(Ints whole, int64_t index) const {
    int64_t offset = 0, stride = size();
    for (size_t i = 1; i <= batch.size(); ++i) {
      const int64_t own = batch[batch.size() - i], all = whole[whole.size() - i];
      offset += index % all % own * stride;
      index /= all;
      stride *= own;
    }
    return offset * element_bytes;
  }

  void Convert(const void* from, void* to) const {
    convert({.in = {from}, .step = {1}, .out = to, .count = size()});
  }

  Shape batch;
  int64_t rows;
  int64_t columns;
  size_t element_bytes;
  kernels::Loop convert;
};

kernels::MatrixViews PlaceViews(const std::vector<MatrixStack>& stacks, double*& scratch) {
  kernels::MatrixViews views = {};
  for (size_t i = 0; i < stacks.size(); ++i) {
    views[i] = {scratch, stacks[i].rows, stacks[i].columns};
    scratch += stacks[i].size();
  }
  return views;
}

RunnerOr Prepare(const MatrixFunction& function, const std::vector<DType>& input_dtypes,
                 const std::vector<DType>& output_dtypes, Setup& setup) {
  std::vector<MatrixStack> inputs, outputs;
  int64_t scratch = 0;
  for (int i = 0; i < std::ssize(input_dtypes); ++i) {
    FRIEZE_ASSIGN(kernels::Loop cast, kernels::CastLoop(input_dtypes[i], DType::kFloat64));
    inputs.emplace_back(input_dtypes[i], setup.input_shape(i), i < 2 ? 2 : 0, std::move(cast));
    scratch += inputs.back().size();
  }
  const std::vector<Dims> results = ResultShapes(function, 0, 0, 0);
  for (int i = 0; i < (function.vectors ? std::ssize(results) : 1); ++i) {
    FRIEZE_ASSIGN(kernels::Loop cast, kernels::CastLoop(DType::kFloat64, output_dtypes[i]));
    outputs.emplace_back(output_dtypes[i], setup.output_shape(i), results[i].size(),
                         std::move(cast));
    scratch += outputs.back().size();
  }
  setup.NeedScratch(scratch * sizeof(double));
  const double epsilon = input_dtypes[0] == DType::kFloat32
                             ? static_cast<double>(std::numeric_limits<float>::epsilon())
                             : std::numeric_limits<double>::epsilon();
  return [=](const Call& call) -> absl::Status {
    auto* place = call.scratch<double>();
    const kernels::MatrixViews in = PlaceViews(inputs, place);
    const kernels::MatrixViews out = PlaceViews(outputs, place);
    const Shape& batch = outputs[0].batch;
    for (int64_t index = 0; index < Product(batch); ++index) {
      for (int i = 0; i < std::ssize(inputs); ++i) {
        inputs[i].Convert(call.in<std::byte>(i) + inputs[i].Offset(batch, index), in[i].data);
      }
      FRIEZE_TRY(kernels::Evaluate(function, in, out, epsilon));
      for (int i = 0; i < std::ssize(outputs); ++i) {
        outputs[i].Convert(out[i].data, call.out<std::byte>(i) + outputs[i].Offset(batch, index));
      }
    }
    return absl::OkStatus();
  };
}

}  // namespace

int LinearAlgebra::output_count() const {
  return static_cast<int>(ResultShapes(function, 0, 0, 0).size());
}

std::string_view LinearAlgebra::name() const {
  static constexpr std::string_view kNames[] = {
      "Cholesky", "Determinant", "Eigen", "Inverse", "LeastSquares",   "LogDeterminant",
      "Lu",       "Qr",          "Solve", "Svd",     "TriangularSolve"};
  return kNames[static_cast<int>(function.kind)];
}

void LinearAlgebra::Rules(Solver& s) const {
  const Kind kind = function.kind;
  const Fact a = s.input(0), b = IsSolver(kind) ? s.input(1) : a;
  s.Equal(b.dtype(), a.dtype());
  if (kind == Kind::kLeastSquares) s.Equal(s.input(2).rank(), 0);
  for (int i = 0; i < output_count(); ++i) {
    if (kind == Kind::kLu && i == 1) {
      s.Equal(s.output(i).dtype(), index_dtype);
    } else {
      s.Equal(s.output(i).dtype(), a.dtype());
    }
  }
  s.Given(a.shape(), b.shape(), [&](const Dims& left, const Dims& right) {
    if (!s.Require(left.size() >= 2, "needs matrices, but gets ", left)) return;
    if (!s.Require(right.size() >= 2, "needs matrices, but gets ", right)) return;
    if (kind != Kind::kLeastSquares && kind != Kind::kQr && kind != Kind::kSvd) {
      s.Equal(a.dim(-2), a.dim(-1), "as many rows as columns");
    }
    Dims batch(left.begin(), left.end() - 2);
    if (IsSolver(kind)) {
      s.Equal(a.dim(-2), b.dim(-2), "as many rows on both sides");
      batch = s.Broadcast(batch, Dims(right.begin(), right.end() - 2));
    }
    std::vector<Dims> results = ResultShapes(function, a.dim(-2), a.dim(-1), b.dim(-1));
    for (int i = 0; i < std::ssize(results); ++i) {
      results[i].insert(results[i].begin(), batch.begin(), batch.end());
      s.Equal(s.output(i).shape(), i == 0 || function.vectors ? results[i] : Dims{0});
    }
  });
}

KernelOr LinearAlgebra::Bind(Binder& b) const {
  if (!kFloats.Has(b.input_dtype(0))) return UnsupportedDType(b.input_dtype(0));
  const int input_count = 1 + IsSolver(function.kind) + (function.kind == Kind::kLeastSquares);
  std::vector<DType> inputs(input_count), outputs(output_count());
  for (int i = 0; i < input_count; ++i) inputs[i] = b.input_dtype(i);
  for (int i = 0; i < output_count(); ++i) outputs[i] = b.output_dtype(i);
  return Kernel{
      .prepare = [=, *this](Setup& setup) { return Prepare(function, inputs, outputs, setup); }};
}

}  // namespace frieze

#include "kernels/matmul.h"

#include <algorithm>
#include <utility>

#include "kernels/buffers.h"
#include "kernels/half_gemm.h"
#include "kernels/unpacked.h"

namespace frieze::kernels {
namespace {

Ints BatchOf(Ints shape) { return shape.first(std::max<size_t>(shape.size(), 2) - 2); }

std::vector<MatMulShape::Pair> BroadcastPairs(Ints a, Ints b) {
  std::vector<MatMulShape::Pair> pairs(1);
  for (size_t from_end = std::max(a.size(), b.size()); from_end > 0; --from_end) {
    const int64_t a_size = from_end <= a.size() ? a[a.size() - from_end] : 1;
    const int64_t b_size = from_end <= b.size() ? b[b.size() - from_end] : 1;
    std::vector<MatMulShape::Pair> finer;
    for (const MatMulShape::Pair& outer : pairs) {
      for (int64_t i = 0; i < (a_size == 1 ? b_size : a_size); ++i) {
        finer.push_back({outer.a * a_size + i % a_size, outer.b * b_size + i % b_size});
      }
    }
    pairs = std::move(finer);
  }
  return pairs;
}

}  // namespace

WeightLayout RightOperand(Ints shape, bool transposed) {
  if (shape.size() == 1) return WeightLayout::Matrices(1, shape[0], 1, false);
  const Ints sizes = shape.last(2);
  return WeightLayout::Matrices(Product(BatchOf(shape)), sizes[transposed ? 1 : 0],
                                sizes[transposed ? 0 : 1], transposed);
}

MatMulShape::MatMulShape(Ints a_shape, Ints b_shape, bool transpose_a, bool transpose_b)
    : a_count(Product(BatchOf(a_shape))),
      rows(a_shape.size() == 1 ? 1 : a_shape.last(2)[transpose_a ? 1 : 0]),
      a_transposed(transpose_a && rows > 1),
      b(RightOperand(b_shape, transpose_b)),
      pairs(BroadcastPairs(BatchOf(a_shape), BatchOf(b_shape))) {}

MatMulPlan::MatMulPlan(MatMulShape shape, RightForm form, const Workers& workers)
    : shape_(std::move(shape)), form_(form), workers_(workers), rows_each_(shape_.rows) {
  if (shape_.b.groups == 1) {  // Then A's matrices are as good as one tall one.
    rows_each_ *= shape_.a_count;
    shape_.pairs = {MatMulShape::Pair()};
  }
  const auto count = static_cast<int64_t>(shape_.pairs.size());
  const int64_t outputs = count * rows_each_ * shape_.b.columns;
  shares_batch_ = (count % workers.count() == 0 || count > int64_t{4} * workers.count()) &&
                  outputs > kLeastProductsToShare / (shape_.b.depth + 1);
  if (shape_.a_transposed) {
    const Shape stored = {shape_.a_count, shape_.b.depth, shape_.rows};
    transpose_a_ = StridedCopy::Transposing(DType::kFloat32, stored, Shape{0, 2, 1});
    a_floats_ = AlignedFloats(Product(stored));
  }
  if (form == RightForm::kPlain && rows_each_ > kFewRows) {
    b_floats_ = AlignedFloats(shape_.b.depth * PaddedColumns(shape_.b.columns));
    b_copies_ = shares_batch_ ? workers.count() : 1;
  } else if (const std::optional<DType> half = HalfOf(form)) {
    b_floats_ = HalfScratchFloats(*half, rows_each_, shape_.b.depth, workers);
    b_copies_ = 1;
  }
}

void MatMulPlan::Run(const float* a, const void* b, const Epilogue& epilogue,
                     float* scratch) const {
  WeightLayout matrix = shape_.b;
  matrix.groups = 1;
  if (transpose_a_) {
    transpose_a_->Run(a, scratch, workers_);
    a = scratch;
  }
  if (const std::optional<DType> half = HalfOf(form_)) {
    return HalfGemm(*half, a, rows_each_, static_cast<const uint32_t*>(b), matrix.depth,
                    matrix.columns, epilogue, scratch + a_floats_, workers_);
  }
  const int64_t b_stride = form_ == RightForm::kPacked ? PackedSize(matrix) : matrix.group_stride;
  const Workers outer = shares_batch_ ? workers_ : Workers();
  const Workers inner = shares_batch_ ? Workers() : workers_;
  outer.For(static_cast<int64_t>(shape_.pairs.size()), [&](int64_t index, int worker) {
    const MatMulShape::Pair pair = shape_.pairs[index];
    const float* weights = static_cast<const float*>(b) + pair.b * b_stride;
    const float* rows = a + pair.a * rows_each_ * matrix.depth;
    const Epilogue part = epilogue.From(index * rows_each_, 0);
    if (form_ == RightForm::kPlain) {
      if (rows_each_ <= kFewRows)
        return UnpackedGemm(rows, rows_each_, weights, matrix, part, inner);
      float* packed = scratch + a_floats_ + worker * b_floats_;
      PackWeights(matrix, weights, packed, inner);
      weights = packed;
    }
    Gemm(rows, rows_each_, matrix.depth, weights, matrix.depth, matrix.columns, part, inner);
  });
}

}  // namespace frieze::kernels

#include "ops/integer_product.h"

#include <algorithm>
#include <utility>

#include "absl/strings/str_join.h"
#include "inference/binder.h"
#include "inference/builder.h"
#include "inference/solver.h"
#include "kernels/byte_product.h"
#include "kernels/matmul.h"
#include "kernels/quantize.h"
#include "ops/compose.h"
#include "ops/convolution.h"
#include "ops/indexing.h"
#include "ops/products.h"
#include "ops/quantize.h"
#include "ops/reshape.h"
#include "ops/transpose.h"

namespace frieze {
namespace {

using kernels::ByteWeights;
using kernels::SumBlock;
using kernels::WeightLayout;
using Packed = std::shared_ptr<const ByteWeights>;

// Returns the number of channels.
Dim OperandRules(Solver& s, const ProductForm& form, int first_zero) {
  for (const int i : {0, 1}) {
    s.Require(s.input(i).dtype(), IsByte, "8-bit integers");
    s.Equal(s.optional_input(first_zero + i).dtype(), s.input(i).dtype());
  }
  return std::visit([&](const auto& op) { return op.ShapeRules(s); }, form);
}

// A MatMul's groups are its matrices.
WeightLayout LayoutOf(const ProductForm& form, Ints shape) {
  if (const auto* conv = std::get_if<Conv>(&form)) return conv->AsConvolution().FilterLayout(shape);
  return kernels::RightOperand(shape, std::get<MatMul>(form).transpose_b);
}

// Null if the weights must be packed on each run.
absl::StatusOr<Packed> PackIfConstant(const ProductForm& form, Binder& b) {
  const Weight* weights = b.constant(kWeightsInput);
  if (weights == nullptr || weights->size() == 0) return nullptr;
  const WeightLayout w = LayoutOf(form, weights->shape());
  if (std::holds_alternative<MatMul>(form) && w.groups != 1) return nullptr;
  std::vector<int64_t> zeros;
  if (b.has_input(IntegerProduct::kWeightsZero)) {
    const Weight* constant = b.constant(IntegerProduct::kWeightsZero);
    if (constant == nullptr) return nullptr;
    FRIEZE_ASSIGN(const Tensor tensor, constant->Load());
    FRIEZE_ASSIGN(zeros, ToInts(tensor));
  }
  const auto pack = [&](const Tensor& bytes) {
    return ByteWeights::Pack({w, bytes.data(), IsSigned(bytes.dtype()), zeros},
                             kernels::ByteMethod::Best(),
                             [&](size_t size) { return b.Allocate(size); });
  };
  const int64_t fields[] = {w.groups, w.taps, w.depth, w.tap_stride, w.depth_stride};
  return b.Pack<ByteWeights>(kWeightsInput, Cat("steps ", Ints(fields), absl::StrJoin(zeros, " ")),
                             pack);
}

// Takes a block to the output, whose rows have `channels`.
void Finish(const IntegerProduct& op, const Call& call, int64_t channels, const SumBlock& block) {
  const float* const input_scale = call.in<float>(IntegerProduct::kInputScale);
  const float factor = input_scale ? *input_scale : 1;
  if (op.bytes) {
    kernels::FinishBytes(block, {.y = call.out<void>(0),
                                 .stride = channels,
                                 .factor = factor,
                                 .scale = call.in<float>(kScaleInput),
                                 .bias = call.in<float>(kBiasInput),
                                 .product = op.bytes->product,
                                 .residual = call.in<void>(kResidualInput),
                                 .addend = op.bytes->addend,
                                 .total = op.bytes->total});
  } else if (op.scaled) {
    kernels::FinishFloats(block, factor, EpilogueOf(call, op.activation, channels));
  } else {
    for (int64_t row = 0; row < block.rows; ++row) {
      std::copy_n(block.sums[row], block.columns,
                  call.out<int32_t>(0) + (block.first_row + row) * channels + block.first_column);
    }
  }
}

// The op as products of one shape. There are several if a MatMul's right operand is a batch.
struct Products {
  Products(const ProductForm& form, const Setup& setup)
      : filter(LayoutOf(form, setup.input_shape(kWeightsInput))) {
    const Shape &x = setup.input_shape(0), &w = setup.input_shape(kWeightsInput);
    if (const auto* conv = std::get_if<Conv>(&form)) {
      geometry = conv->AsConvolution().Geometry(x, w, setup.output_shape(0));
      if (filter.depth == 0) {
        // Every sum is 0, and an empty filter may claim more taps than could be listed.
        const int64_t pixels = geometry.OutputPixels();
        geometry = {.axes = {{.input = pixels, .output = pixels}}};
        filter.taps = 1;
      }
      return;
    }
    kernels::MatMulShape shape(x, w, false, std::get<MatMul>(form).transpose_b);
    const int64_t rows = shape.rows * (filter.groups == 1 ? shape.a_count : 1);
    geometry.axes = {{.input = rows, .output = rows}};
    if (filter.groups != 1) pairs = std::move(shape.pairs);
    filter.groups = 1;
  }

  WeightLayout filter;
  kernels::ConvGeometry geometry;
  std::vector<kernels::MatMulShape::Pair> pairs = {{}};
};

RunnerOr Prepare(const IntegerProduct& op, const Packed& packed, bool is_signed, Setup& setup) {
  if (std::holds_alternative<MatMul>(op.form)) FRIEZE_TRY(CheckPairsFit(setup));
  Products products(op.form, setup);
  FRIEZE_ASSIGN(auto plan, kernels::ByteProductPlan::Make(products.geometry, products.filter,
                                                          is_signed, setup.workers()));
  setup.NeedScratch(plan.scratch_bytes());
  std::vector<int64_t> zeros;
  if (!packed) zeros = setup.ReadInts(IntegerProduct::kWeightsZero);

  return [=, products = std::move(products),
          plan = std::move(plan)](const Call& call) -> absl::Status {
    const WeightLayout& w = products.filter;
    const int64_t rows = products.geometry.OutputPixels();
    const int32_t zero =
        kernels::Quantization::Of(is_signed, 1, call.in<void>(IntegerProduct::kInputZero)).zero;
    for (int64_t i = 0; i < std::ssize(products.pairs); ++i) {
      const auto [left, right] = products.pairs[i];
      ByteWeights fresh;
      if (!packed) {
        FRIEZE_ASSIGN(
            fresh, ByteWeights::Pack({w, call.in<uint8_t>(kWeightsInput) + right * w.group_stride,
                                      IsSigned(call.input(kWeightsInput).dtype()), zeros}));
      }
      plan.Run(call.in<uint8_t>(0) + left * rows * w.depth, zero, packed ? *packed : fresh,
               call.scratch(), [&](SumBlock& block) {
                 block.first_row += i * rows;
                 Finish(op, call, w.groups * w.columns, block);
               });
    }
    return absl::OkStatus();
  };
}

}  // namespace

void ProductLessZeros::Rules(Solver& s) const {
  s.Equal(s.output(0).dtype(), DType::kInt32);
  OperandRules(s, form, 2);
  if (!std::holds_alternative<MatMul>(form)) return;
  for (const int i : {0, 1}) {
    if (!s.has_input(2 + i)) continue;
    s.Given(s.input(2 + i).shape(), s.input(i).shape(), [&](Dims zeros, const Dims& operand) {
      if (Product(zeros).constant() == 1) return;
      if (i == 0 && zeros.size() == 1) zeros.resize(2, 1);
      RequireBroadcastsTo(s, zeros, operand, "zero point");
    });
  }
}

EdgesOr ProductLessZeros::Lower(Builder& b) const {
  const Edge x_zero = b.input(2), w_zero = b.input(3);
  const auto* matmul = std::get_if<MatMul>(&form);
  if (!matmul && !b.rank(b.input(0))) return NotSupported("needs an input whose rank is known");
  const bool has_one_zero = x_zero == Edge::kNone || IsSingle(b, x_zero);
  if (!matmul ||
      (has_one_zero && (w_zero == Edge::kNone || IsSingle(b, w_zero) || b.rank(w_zero) == 1))) {
    Edges inputs(IntegerProduct::kInputs, Edge::kNone);
    std::copy_n(b.inputs().begin(), 2, inputs.begin());
    inputs[IntegerProduct::kInputZero] = x_zero;
    inputs[IntegerProduct::kWeightsZero] = w_zero;
    return Edges{IntegerProduct{form}.AddTo(b, inputs)};
  }
  const auto centred = [&](Edge bytes, Edge zero) {
    const Wire wide = CastTo(DType::kInt32, {&b, bytes});
    if (zero == Edge::kNone) return wide;
    if (IsSingle(b, zero)) zero = b.Add(Reshape(), {zero, b.AddInts({})});
    return wide - CastTo(DType::kInt32, {&b, zero});
  };
  const Edge by_rows =
      !has_one_zero && b.rank(x_zero) == 1 ? b.Add(Unsqueeze(), {x_zero, b.AddInts({1})}) : x_zero;
  return Edges{b.Add(*matmul, {centred(b.input(0), by_rows), centred(b.input(1), w_zero)})};
}

Edge IntegerProduct::AddTo(Builder& b, Edges inputs) const {
  const auto* conv = std::get_if<Conv>(&form);
  if (!conv || conv->layout == Layout::kChannelsLast) return b.Add(*this, std::move(inputs));
  IntegerProduct op = *this;
  std::get<Conv>(op.form).layout = Layout::kChannelsLast;
  const std::vector<int64_t> order = ChannelsLastOrder(*b.rank(inputs[0]));
  inputs[0] = Transposed(b, inputs[0], order);
  return Untransposed(b, b.Add(op, std::move(inputs)), order);
}

void IntegerProduct::Rules(Solver& s) const {
  const Fact y = s.output(0);
  const Dim channels = OperandRules(s, form, kInputZero);
  DType dtype = scaled ? DType::kFloat32 : DType::kInt32;
  if (bytes) {
    const bool is_signed = (s.has_input(kResidualInput) ? bytes->total : bytes->product).is_signed;
    dtype = is_signed ? DType::kInt8 : DType::kUInt8;
  }
  s.Equal(y.dtype(), dtype);
  if (s.has_input(kInputZero))
    s.Equal(s.input(kInputZero).size(), 1, "one zero point for its input");
  if (s.has_input(kWeightsZero)) {
    const Dim count = s.input(kWeightsZero).size();
    s.Require(count == 1 || count == channels, "has ", count, " zero points for ", channels,
              " channels");
  }
  for (const int i : {kBiasInput, kScaleInput, kSlopeInput}) {
    if (!s.has_input(i)) continue;
    s.Equal(s.input(i).size(), channels, i == kBiasInput ? "a bias" : "a factor",
            " of as many elements as it has output channels");
  }
  if (s.has_input(kResidualInput)) s.Equal(y.shape(), s.input(kResidualInput).shape());
}

KernelOr IntegerProduct::Bind(Binder& b) const {
  FRIEZE_ASSIGN(const Packed packed, PackIfConstant(form, b));
  return Kernel{.prepare = [op = *this, packed, is_signed = IsSigned(b.input_dtype(0))](
                               Setup& setup) { return Prepare(op, packed, is_signed, setup); },
                .in_place = {kResidualInput}};
}

}  // namespace frieze

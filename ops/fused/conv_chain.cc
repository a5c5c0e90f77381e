#include "ops/fused/conv_chain.h"

#include <utility>

#include "inference/binder.h"
#include "inference/solver.h"
#include "kernels/conv_bands.h"
#include "ops/convolution.h"
#include "ops/products.h"

namespace frieze {
namespace {

int FirstInput(size_t stage) { return static_cast<int>(stage) * kProductInputs; }

RunnerOr Prepare(const ConvChain& chain, std::vector<PackedWeights> filters, Setup& setup) {
  const std::vector<Conv>& convs = chain.stages;
  std::vector<kernels::ConvBands::Stage> stages;
  Shape x = setup.input_shape(0);
  for (size_t i = 0; i < convs.size(); ++i) {
    const Convolution c = convs[i].AsConvolution();
    const Shape& w = setup.input_shape(FirstInput(i) + kWeightsInput);
    const kernels::WeightLayout filter = c.FilterLayout(w, x.back());
    Shape y = convs[i].OutputShape(x, w);
    FRIEZE_TRY(CheckedSize(y).status());
    FRIEZE_ASSIGN(filters[i], Regrouped(filters[i], kernels::FilterPacking(filter), w));
    stages.push_back({c.Geometry(x, w, y), filter});
    x = std::move(y);
  }
  if (const std::vector<int64_t>& pool = chain.pool; !pool.empty()) {
    const Shape& y = setup.output_shape(0);
    stages.push_back({{x[0], {{x[1], y[1], pool[0], pool[0]}, {x[2], y[2], pool[1], pool[1]}}},
                      {.groups = x[3], .depth = 1, .columns = 1},
                      /*is_pool=*/true});
  }
  std::vector<kernels::ConvBands::Operands> operands(stages.size());
  const auto plan = std::make_shared<kernels::ConvBands>(stages, setup.workers());
  setup.NeedScratch(plan->scratch_bytes());
  return [&convs, plan, filters = std::move(filters), stages = std::move(stages),
          operands = std::move(operands)](const Call& call) mutable {
    for (size_t i = 0; i < convs.size(); ++i) {
      const int64_t channels = stages[i].filter.groups * stages[i].filter.columns;
      operands[i] = {filters[i].data(),
                     EpilogueOf(call, convs[i].activation, channels, FirstInput(i))};
    }
    operands.back().epilogue.y = call.out<float>(0);
    operands.back().epilogue.y_stride = call.output_stride();
    plan->Run(call.in<float>(0), operands, call.scratch());
    return absl::OkStatus();
  };
}

}  // namespace

void ConvChain::Rules(Solver& s) const {
  const Fact x = s.input(0), y = s.output(0);
  s.Equal(x.dtype(), DType::kFloat32);
  s.Equal(y.dtype(), DType::kFloat32);
  s.Equal(x.rank(), 4);
  s.Equal(y.rank(), 4);
  s.Given(x.shape(), [&](Dims shape) {
    for (size_t i = 0; i < stages.size(); ++i) {
      const Conv& conv = stages[i];
      std::optional<FilterSizes> w;
      s.Given(s.input(FirstInput(i) + kWeightsInput).shape(),
              [&](const Dims& filter) { w = SizesOfFilter(s, conv.window, conv.filter, filter); });
      if (!w) return;
      shape = ConvolvedShape(s, conv.window, conv.layout, shape, *w);
      EpilogueRules(s, FirstInput(i), w->outputs);
      const int residual = FirstInput(i) + kResidualInput;
      if (s.has_input(residual)) s.Equal(s.input(residual).shape(), shape);
    }
    for (int axis = 0; axis < std::ssize(pool); ++axis) {
      shape[axis + 1] = Window{.strides = pool}.Positions(s, axis, shape[axis + 1], pool[axis]);
    }
    s.Equal(y.shape(), shape);
  });
}

KernelOr ConvChain::Bind(Binder& b) const {
  std::vector<PackedWeights> filters;
  for (size_t i = 0; i < stages.size(); ++i) {
    const int input = FirstInput(i) + kWeightsInput;
    const kernels::WeightLayout filter =
        stages[i].AsConvolution().FilterLayout(b.constant(input)->shape());
    FRIEZE_ASSIGN(const auto packed, PackConstant(b, kernels::FilterPacking(filter), input));
    filters.push_back(*packed);
  }
  return Kernel{
      .prepare = [op = *this, filters](Setup& setup) { return Prepare(op, filters, setup); },
      .in_place = {FirstInput(stages.size() - 1) + kResidualInput},
      .writes_strided = true};
}

}  // namespace frieze

#include "kernels/conv_bands.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <random>
#include <vector>

#include "core/memory.h"
#include "tests/kernels/every_target.h"
#include "tests/kernels/product_check.h"

namespace frieze::kernels {
namespace {

using Stages = std::vector<ConvBands::Stage>;

// Against one ConvPlan after another, to the bit. Every stage has a bias and a residual.
void Check(const Stages& stages) {
  const WeightLayout& first = stages[0].filter;
  const std::vector<float> x =
      WholeNumbers(stages[0].geometry.InputPixels() * first.groups * first.depth, 1);
  OnEveryTarget([&] {
    std::vector<std::vector<float>> held;
    std::vector<ConvBands::Operands> operands;
    std::vector<float> image = x;
    for (const auto& [geometry, filter, is_pool] : stages) {
      const int64_t channels = filter.groups * filter.columns;
      std::vector<float> y(geometry.OutputPixels() * channels);
      const float* packed = held.emplace_back(Packed(FilterPacking(filter),
                                                     WholeNumbers(filter.rows() * channels, 2)))
                                .data();
      const Epilogue epilogue = {
          .y = y.data(),
          .y_stride = channels,
          .bias = held.emplace_back(WholeNumbers(channels, 3)).data(),
          .residual = held.emplace_back(WholeNumbers(std::ssize(y), 4)).data(),
          .residual_stride = channels,
          .activation = {Activation::kLeakyRelu, 0.3f}};
      const ConvPlan plan(geometry, filter, Workers());
      std::vector<std::byte> scratch(plan.scratch_bytes());
      plan.Run(image.data(), packed, epilogue, scratch.data());
      operands.push_back({packed, epilogue});
      image = std::move(y);
    }
    for (const int threads : {1, 2}) {
      const ConvBands bands(stages, Workers(threads));
      const std::shared_ptr<void> scratch = *AllocateBytes(bands.scratch_bytes());
      std::vector<float> y(image.size());
      operands.back().epilogue.y = y.data();
      bands.Run(x.data(), operands, static_cast<std::byte*>(scratch.get()));
      ASSERT_EQ(y, image) << threads << " threads";
    }
  });
}

// Rows are wide, so that an image takes several bands. Padding may pass the window, and a stride
// may skip rows.
TEST(ConvBands, GiveWhatWholeImagesGive) {
  std::minstd_rand random(1);
  const auto between = [&](int64_t low, int64_t high) {
    return low + static_cast<int64_t>(random() % (high - low + 1));
  };
  for (int trial = 0; trial < 40; ++trial) {
    SCOPED_TRACE(trial);
    Stages stages;
    const int64_t batch = trial % 4 == 0 ? 3 : 1;
    int64_t height = between(1, 40), width = trial % 5 == 0 ? 3 : 500, channels = 2;
    for (int64_t left = between(2, 4); left > 0; --left) {
      ConvAxis down = {height,       0, between(1, 3), between(1, 5) / 2 + 1, between(1, 5) / 5 + 1,
                       between(0, 4)};
      const int64_t slack = height + down.pad + between(0, 4) - (down.taps - 1) * down.dilation - 1;
      height = down.output = std::max<int64_t>(slack, 0) / down.stride + 1;
      const bool is_wide = channels > 4;
      const bool slides = is_wide && between(0, 1) == 1;
      const ConvAxis across = {width, width, slides ? 3 : 1, 1, 1, slides ? 1 : 0};
      const int64_t taps = down.taps * across.taps, outputs = slides ? channels : is_wide ? 2 : 35;
      stages.push_back(
          {{batch, {down, across}},
           slides ? WeightLayout{channels, taps, 1, 1, 1, channels, 1, 1}
                  : WeightLayout{1, taps, channels, outputs, 0, channels * outputs, outputs, 1}});
      channels = outputs;
    }
    Check(stages);
  }
}

}  // namespace
}  // namespace frieze::kernels

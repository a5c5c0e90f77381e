#include "kernels/attention.h"

#include <gmock/gmock.h>

#include <cmath>
#include <limits>
#include <random>

#include "core/memory.h"
#include "kernels/attention_loops.h"
#include "tests/kernels/every_target.h"

namespace frieze::kernels {
namespace {

std::vector<float> Noise(int64_t count, int seed) {
  std::mt19937 random(seed);
  std::vector<float> values(count);
  for (float& value : values) value = std::uniform_real_distribution<float>(-2, 2)(random);
  return values;
}

// Two heads, with keys and values interleaved. Each query is hidden from the keys before its own
// number, so that some meet nothing but -inf for a whole stretch, and some for ever.
void Check(int64_t queries, int64_t keys, int64_t depth, int64_t width, bool shared) {
  SCOPED_TRACE(Cat(queries, " by ", keys, " by ", depth, " by ", width));
  const auto q = Noise(2 * queries * depth, 1), k = Noise(keys * 2 * depth, 2);
  const auto v = Noise(keys * 2 * width, 3);
  auto mask = Noise(queries * keys, 4);
  for (int64_t i = 0; i < queries; ++i) {
    std::fill_n(&mask[i * keys], std::min(i, keys), -std::numeric_limits<float>::infinity());
  }
  const int64_t apart = shared ? 0 : 1;
  AttentionPlan plan({.shape = {2, queries, width},
                      .keys = keys,
                      .depth = depth,
                      .q = {queries * depth, depth, 1},
                      .k = {apart * depth, 2 * depth, 1},
                      .v = {apart * width, 2 * width, 1},
                      .y = {queries * width, width, 1},
                      .masks = {{{0, keys, 1}}}},
                     0.25f, ZeroedRows::kNan, Workers(0));
  std::vector<float> y(2 * queries * width);
  const std::shared_ptr<void> scratch = *AllocateBytes(plan.scratch_bytes());
  plan.Run({q.data(), k.data(), v.data(), {mask.data()}, y.data()},
           static_cast<float*>(scratch.get()));

  for (int64_t row = 0; row < 2 * queries; ++row) {
    std::vector<double> mixed(width);
    double total = 0;
    for (int64_t j = 0; j < keys; ++j) {
      const int64_t key = 2 * j + row / queries * apart;
      double score = 0;
      for (int64_t d = 0; d < depth; ++d) score += q[row * depth + d] * k[key * depth + d];
      const double weight = std::exp(score / 4 + mask[row % queries * keys + j]);
      total += weight;
      for (int64_t n = 0; n < width; ++n) mixed[n] += weight * v[key * width + n];
    }
    for (int64_t n = 0; n < width; ++n) {
      ASSERT_NEAR(y[row * width + n], total == 0 ? 0 : mixed[n] / total, 1e-5) << row << " " << n;
    }
  }
}

TEST(Attention, AgreesWithTheFormula) {
  const int64_t sizes[][4] = {{1, 1, 1, 1},   {1, 133, 64, 64}, {2, 7, 0, 80},   {3, 40, 9, 136},
                              {9, 5, 16, 17}, {47, 31, 4, 7},   {49, 50, 3, 32}, {150, 270, 8, 16}};
  OnEveryTarget([&] {
    for (const auto& [queries, keys, depth, width] : sizes) {
      for (const bool shared : {false, true}) Check(queries, keys, depth, width, shared);
    }
  });
}

// One query of 1 meets 300 keys of 0, of which only the first two are shown, with values 1 and 3.
TEST(Attention, PassesOverHiddenKeysOnlyIfTheyAreHarmless) {
  constexpr int64_t kKeys = 300;
  constexpr float kNan = std::numeric_limits<float>::quiet_NaN();
  constexpr float kLowest = std::numeric_limits<float>::lowest();
  const struct {
    float shown, last_mask, last_key, last_value, expected;
  } cases[] = {{0, kLowest, 0, 8, 2},        {0, 0, 0, 8, 4},
               {0, kLowest, kNan, 8, kNan},  {0, kLowest, 0, kNan, kNan},
               {0, kLowest, -kLowest, 8, 4}, {kLowest, kLowest, 0, 296, 1}};
  OnEveryTarget([&] {
    for (const auto& each : cases) {
      std::vector<float> k(kKeys), v(kKeys), mask(kKeys, kLowest);
      mask[0] = mask[1] = each.shown;
      v[0] = 1;
      v[1] = 3;
      mask.back() = each.last_mask;
      k.back() = each.last_key;
      v.back() = each.last_value;
      const Shape dense = {1, 1};
      AttentionPlan plan({dense, kKeys, 1, dense, dense, dense, dense, {{dense}}}, 1,
                         ZeroedRows::kNone, Workers());
      const std::shared_ptr<void> scratch = *AllocateBytes(plan.scratch_bytes());
      const float q = 1;
      float y = 0;
      plan.Run({&q, k.data(), v.data(), {mask.data()}, &y}, static_cast<float*>(scratch.get()));
      EXPECT_THAT(y, testing::NanSensitiveFloatNear(each.expected, 1e-6));
    }
  });
}

TEST(Attention, RotatesHalves) {
  OnEveryTarget([] {
    for (const int64_t half : {1, 7, 16, 17}) {
      const auto x = Noise(2 * half, 1), cos = Noise(2 * half, 2), sin = Noise(2 * half, 3);
      std::vector<float> y(2 * half);
      RotateHalves(x.data(), cos.data(), sin.data(), half, y.data());
      for (int64_t i = 0; i < 2 * half; ++i) {
        EXPECT_NEAR(y[i], x[i] * cos[i] + (i < half ? -x[i + half] : x[i - half]) * sin[i], 1e-6);
      }
    }
  });
}

}  // namespace
}  // namespace frieze::kernels

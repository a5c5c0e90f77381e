#include "bench/limits.h"

#include <benchmark/benchmark.h>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "bench/limits.cc"
#include <hwy/foreach_target.h>  // Before any other header of Highway's.
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace frieze::bench::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;
using Tag = hn::ScalableTag<float>;
constexpr Tag kTag;
constexpr int64_t kLanes = hn::MaxLanes(kTag);

template <int kCount>
HWY_INLINE void Keep(const hn::Vec<Tag> (&sums)[kCount]) {
  auto total = hn::Zero(kTag);
#pragma GCC unroll 24
  for (int i = 0; i < kCount; ++i) total = hn::Add(total, sums[i]);
  benchmark::DoNotOptimize(hn::GetLane(hn::SumOfLanes(kTag, total)));
}

int64_t MultiplyAdd() {
  // Enough independent sums to hide the latency on every pipe, and few enough for the registers.
  constexpr int kSums = HWY_TARGET == HWY_NEON ? 24 : 12;
  constexpr int kSteps = 400'000;
  volatile float unknown = 1e-6f;  // So small that the sums never decay to subnormals.
  const auto a = hn::Set(kTag, unknown);
  hn::Vec<Tag> sums[kSums];
#pragma GCC unroll 24
  for (int i = 0; i < kSums; ++i) sums[i] = hn::Set(kTag, unknown);
  for (int step = 0; step < kSteps; ++step) {
#pragma GCC unroll 24
    for (int i = 0; i < kSums; ++i) sums[i] = hn::NegMulAdd(sums[i], a, sums[i]);
  }
  Keep(sums);
  return 2 * kLanes * kSums * kSteps;
}

void Read(std::span<const float> values) {
  // Memory serves several streams faster than one.
  constexpr int kStreams = 4, kSums = 2 * kStreams;
  const int64_t length = std::ssize(values) / kStreams;
  hn::Vec<Tag> sums[kSums] = {};
  for (int64_t at = 0; at < length; at += 2 * kLanes) {
#pragma GCC unroll 8
    for (int i = 0; i < kSums; ++i) {
      sums[i] = hn::Add(sums[i], hn::LoadU(kTag, &values[i / 2 * length + at + i % 2 * kLanes]));
    }
  }
  Keep(sums);
}

}  // namespace frieze::bench::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace frieze::bench {

HWY_EXPORT(MultiplyAdd);
HWY_EXPORT(Read);

int64_t MultiplyAddInRegisters() { return HWY_DYNAMIC_DISPATCH(MultiplyAdd)(); }
void ReadThrough(std::span<const float> values) { HWY_DYNAMIC_DISPATCH(Read)(values); }

}  // namespace frieze::bench
#endif

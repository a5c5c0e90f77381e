#include "kernels/tree_sweep.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/tree_sweep.cc"
#include <hwy/foreach_target.h>  // Must come before highway.h.
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace frieze::kernels::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

void SweepRows(std::span<const Branch> branches, int64_t root, const int64_t* keys,
               int64_t* leaves) {
  constexpr hn::ScalableTag<int64_t> d;
  constexpr int64_t kLanes = hn::MaxLanes(d), kVectors = kSweptRows / kLanes;
  hn::Vec<hn::ScalableTag<int64_t>> places[kVectors];
  for (auto& place : places) place = hn::Set(d, root);
  for (const Branch& branch : branches) {
    const auto node = hn::Set(d, branch.node), bound = hn::Set(d, branch.bound);
    const auto if_above = hn::Set(d, branch.if_above), otherwise = hn::Set(d, branch.otherwise);
#pragma GCC unroll 8
    for (int64_t v = 0; v < kVectors; ++v) {
      const auto above = hn::Gt(hn::LoadU(d, keys + branch.key + v * kLanes), bound);
      places[v] = hn::IfThenElse(hn::Eq(places[v], node),
                                 hn::IfThenElse(above, if_above, otherwise), places[v]);
    }
  }
  for (int64_t v = 0; v < kVectors; ++v) hn::StoreU(places[v], d, leaves + v * kLanes);
}

}  // namespace frieze::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace frieze::kernels {

HWY_EXPORT(SweepRows);

void SweepTree(std::span<const Branch> branches, int64_t root, const int64_t* keys,
               int64_t* leaves) {
  HWY_DYNAMIC_DISPATCH(SweepRows)(branches, root, keys, leaves);
}

}  // namespace frieze::kernels
#endif  // HWY_ONCE

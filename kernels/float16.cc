#include "kernels/float16.h"

#include "core/half.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/float16.cc"
#include <hwy/foreach_target.h>  // Must come before highway.h.
#include <hwy/highway.h>

#include "kernels/float16-inl.h"

HWY_BEFORE_NAMESPACE();
namespace frieze::kernels::HWY_NAMESPACE {
namespace {

int64_t InVectors(DType dtype, int64_t count) {
  return kHasFloat16 && dtype == DType::kFloat16 ? count - count % kLanes : 0;
}

void WidenHalvesFast(DType dtype, const void* halves, int64_t count, float* out) {
  const int64_t end = InVectors(dtype, count);
  for (int64_t i = 0; i < end; i += kLanes) hn::StoreU(LoadFloat16s(halves, i), kTag, out + i);
  WidenHalves(dtype, static_cast<const uint16_t*>(halves) + end, count - end, out + end);
}

void NarrowToHalvesFast(DType dtype, const float* floats, int64_t count, void* out) {
  const int64_t end = InVectors(dtype, count);
  for (int64_t i = 0; i < end; i += kLanes) StoreFloat16s(hn::LoadU(kTag, floats + i), out, i);
  NarrowToHalves(dtype, floats + end, count - end, static_cast<uint16_t*>(out) + end);
}

}  // namespace
}  // namespace frieze::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace frieze::kernels {

HWY_EXPORT(NarrowToHalvesFast);
HWY_EXPORT(WidenHalvesFast);

void WidenHalvesFast(DType dtype, const void* halves, int64_t count, float* out) {
  HWY_DYNAMIC_DISPATCH(WidenHalvesFast)(dtype, halves, count, out);
}

void NarrowToHalvesFast(DType dtype, const float* floats, int64_t count, void* out) {
  HWY_DYNAMIC_DISPATCH(NarrowToHalvesFast)(dtype, floats, count, out);
}

}  // namespace frieze::kernels
#endif  // HWY_ONCE

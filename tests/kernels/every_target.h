#ifndef FRIEZE_TESTS_KERNELS_EVERY_TARGET_H_
#define FRIEZE_TESTS_KERNELS_EVERY_TARGET_H_

#include <gtest/gtest.h>
#include <hwy/targets.h>

#include <cstdint>

namespace frieze::kernels {

// Calls `test()` once for each instruction set that was compiled and that this machine has, the
// widest first. Highway misses NEON where there is no AES, but the static target is always there.
template <class Test>
void OnEveryTarget(const Test& test) {
  const int64_t targets = (hwy::SupportedTargets() & HWY_TARGETS) | HWY_STATIC_TARGET;
  for (int64_t rest = targets; rest != 0; rest &= rest - 1) {
    const int64_t target = rest & -rest;
    SCOPED_TRACE(hwy::TargetName(target));
    hwy::SetSupportedTargetsForTest(target);
    test();
  }
  hwy::SetSupportedTargetsForTest(0);
}

}  // namespace frieze::kernels

#endif  // FRIEZE_TESTS_KERNELS_EVERY_TARGET_H_

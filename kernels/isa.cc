#include "kernels/isa.h"

#include <hwy/targets.h>

#include <algorithm>
#include <cstdlib>

namespace frieze::kernels {
namespace {

struct Isa {
  std::string_view name;
  int64_t targets;
};

// Every target that CMakeLists.txt keeps.
constexpr Isa kWidestFirst[] = {{"avx512", HWY_AVX3},
                                {"avx2", HWY_AVX2},
                                {"neon", HWY_NEON | 2 * HWY_NEON},
                                {"portable", HWY_EMU128 | HWY_SCALAR}};

absl::StatusOr<std::string_view> ApplyCap(const char* variable) {
  const std::string_view cap = variable && *variable ? variable : kWidestFirst[0].name;
  const Isa* const end = std::end(kWidestFirst);
  const Isa* isa = std::find_if(kWidestFirst, end, [&](const Isa& i) { return i.name == cap; });
  if (isa == end) {
    return InvalidInput("FRIEZE_MAX_ISA is ", Quoted{cap},
                        ", but must be avx512, avx2, neon or portable");
  }
  int64_t too_wide = 0;
  for (const Isa* wider = kWidestFirst; wider != isa; ++wider) too_wide |= wider->targets;
  // What the compiler may assume everywhere is there, whatever Highway detects.
  const int64_t usable = (hwy::SupportedTargets() & HWY_TARGETS) | HWY_STATIC_TARGET;
  isa = std::find_if(isa, end, [&](const Isa& i) { return (i.targets & usable) != 0; });
  if (isa == end) {
    return InvalidInput("FRIEZE_MAX_ISA is ", Quoted{cap},
                        ", but this build has no kernels narrower than ",
                        hwy::TargetName(HWY_STATIC_TARGET));
  }
  if (too_wide != 0) hwy::DisableTargets(too_wide);
  return isa->name;
}

}  // namespace

absl::StatusOr<std::string_view> SettleIsa() {
  static const auto* const settled = new auto(ApplyCap(std::getenv("FRIEZE_MAX_ISA")));
  return *settled;
}

}  // namespace frieze::kernels

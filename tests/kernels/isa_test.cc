#include "kernels/isa.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <map>
#include <vector>

#include "kernels/tiles.h"
#include "tests/kernels/every_target.h"

namespace frieze::kernels {
namespace {

// Holds every test of this program to FRIEZE_MAX_ISA, under which CTest runs them all again.
class Capped : public testing::Environment {
  void SetUp() override { ASSERT_EQ(SettleIsa().status(), absl::OkStatus()); }
};
const testing::Environment* const kCapped = testing::AddGlobalTestEnvironment(new Capped);

// One column is padded to one vector.
TEST(Isa, NamesTheKernelsThatRun) {
  const std::map<std::string_view, int64_t> lanes = {
      {"avx512", 16}, {"avx2", 8}, {"neon", 4}, {"portable", HWY_BROKEN_EMU128 ? 1 : 4}};
  EXPECT_EQ(PaddedColumns(1), lanes.at(*SettleIsa()));
  if (HWY_ARCH_ARM_A64) {
    EXPECT_EQ(*SettleIsa(), "neon");
  }
}

TEST(Isa, EveryTargetStartsFromTheOneInUse) {
  std::vector<int64_t> lanes;
  OnEveryTarget([&] { lanes.push_back(PaddedColumns(1)); });
  ASSERT_FALSE(lanes.empty());
  EXPECT_EQ(lanes[0], PaddedColumns(1));
  EXPECT_EQ(std::adjacent_find(lanes.begin(), lanes.end(), std::less_equal<>()), lanes.end());
}

}  // namespace
}  // namespace frieze::kernels

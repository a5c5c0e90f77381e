#include "kernels/float16.h"

#include <numeric>
#include <vector>

#include "core/half.h"
#include "tests/kernels/every_target.h"

namespace frieze::kernels {
namespace {

constexpr DType kHalf = DType::kFloat16;

// Every float16 from 0 to infinity, and every tie between two.
TEST(Float16, ConvertsAsTheScalarCodeDoes) {
  std::vector<uint16_t> halves(0x7C01);
  std::iota(halves.begin(), halves.end(), uint16_t{0});
  const int64_t count = std::ssize(halves);
  std::vector<float> floats(count), ties(count, 65520);
  WidenHalves(kHalf, halves.data(), count, floats.data());
  for (int64_t i = 0; i + 2 < count; ++i) ties[i] = -(floats[i] + floats[i + 1]) / 2;
  std::vector<uint16_t> rounded(count);
  NarrowToHalves(kHalf, ties.data(), count, rounded.data());
  OnEveryTarget([&] {
    std::vector<float> wide(count);
    WidenHalvesFast(kHalf, halves.data(), count, wide.data());
    EXPECT_EQ(wide, floats);
    std::vector<uint16_t> narrow(count);
    NarrowToHalvesFast(kHalf, ties.data(), count, narrow.data());
    EXPECT_EQ(narrow, rounded);
  });
}

}  // namespace
}  // namespace frieze::kernels

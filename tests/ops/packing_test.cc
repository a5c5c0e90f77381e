#include "ops/packing.h"

#include <gtest/gtest.h>

#include "tests/support/ops.h"

namespace frieze::test {
namespace {

// The examples are those of ONNX's specification.
TEST(Packing, GoesBothWays) {
  const struct {
    CodeLayout layout;
    const char* codes;
    const char* count;
    const char* words;
  } cases[] = {
      {{8}, "u8[8]", "i64 8", "u8 [136,198,250]"},
      {{32}, "u8 [[1,2,3],[31,0,16]]", "i64 3", "u8 [[65,12],[31,64]]"},
      {{32, 1, 0}, "u8 [[1,31],[2,0],[3,16]]", "i64 3", "u8 [[65,31],[12,64]]"},
      {{32}, "u8 [1,2,3]", "i64 3", "u32 [3137]"},
      {{3, 5}, "u8 [0,1,2,0,1,1,2]", "i64 7", "u8 [102,7]"},
      {{3, 5}, "u8[2,0]", "i64 0", "u8[2,0]"},
  };
  for (const auto& c : cases) {
    EXPECT_THAT(Compute(PackCodes{c.layout, ParseTensor(c.words).dtype()}, {c.codes}),
                Yields(c.words));
    EXPECT_THAT(Compute(UnpackCodes{c.layout}, {c.words, c.count}), Yields(c.codes));
  }
}

TEST(Packing, InfersSizes) {
  EXPECT_THAT(Infer(PackCodes{{8}}, {"u8[N,9]"}), Gives("u8[N,4]"));
  EXPECT_THAT(Infer(UnpackCodes{{8}}, {"u8[N,4]", "i64 9"}), Gives("u8[N,9]"));
}

TEST(Packing, RefusesWhatDoesNotFit) {
  EXPECT_THAT(Compute(PackCodes{{4}}, {"u8 [4]"}), Fails("needs codes below 4, but gets 4"));
  EXPECT_THAT(Compute(PackCodes{{256, 8}}, {"u8 [4]"}), Fails("groups that fit int64"));
  EXPECT_THAT(Compute(UnpackCodes{{3, 5}}, {"u8 [243]", "i64 5"}), Fails("groups below 243"));
  EXPECT_THAT(Compute(UnpackCodes{{8}}, {"u8[3]", "i64 9"}), Fails("words that hold 9 codes"));
}

TEST(DecodeGguf, DecodesABlock) {
  // The scale is 0.5. The low nibbles count from 0 to 15, and the high ones are 0.
  EXPECT_THAT(
      Compute(DecodeGguf{"q4_0", {32}}, {"u8 [0,56,0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15]"}),
      Yields("f32 [-4,-3.5,-3,-2.5,-2,-1.5,-1,-0.5,0,0.5,1,1.5,2,2.5,3,3.5,"
             "-4,-4,-4,-4,-4,-4,-4,-4,-4,-4,-4,-4,-4,-4,-4,-4]"));
  EXPECT_THAT(Infer(DecodeGguf{"q4_0", {2, 32}}, {"u8[18]"}), Fails("just the bytes of [2, 32]"));
  EXPECT_THAT(Infer(DecodeGguf{"q4_0", {2, 16}}, {"u8[18]"}), Fails("whole blocks of 32"));
}

}  // namespace
}  // namespace frieze::test

#include "ops/cast.h"

#include <gtest/gtest.h>

#include "ops/unary.h"
#include "tests/support/ops.h"

namespace frieze::test {
namespace {

using enum DType;
using kernels::Narrowing;

// Through `op` and back to float32.
Outcome RoundTrip(const Cast& op, const char* x) {
  Outcome there = Compute(op, {x});
  return there.status.ok() ? Compute(Cast{kFloat32}, {there.tensors[0]}) : there;
}

// The rows are the tables of ONNX's specification of Cast.
TEST(NarrowCast, TreatsWhatIsOutOfRangeAsTheStandardSays) {
  const struct {
    Cast op;
    const char* expected;
  } cases[] = {
      {{kFloat8E4M3FN}, "f32 [nan,448,-448,448]"},
      {{kFloat8E4M3FNUZ}, "f32 [nan,240,-240,240]"},
      {{kFloat8E5M2}, "f32 [nan,57344,-57344,57344]"},
      {{kFloat8E5M2FNUZ}, "f32 [nan,57344,-57344,57344]"},
      {{kFloat8E4M3FN, {false}}, "f32 [nan,nan,nan,nan]"},
      {{kFloat8E4M3FNUZ, {false}}, "f32 [nan,nan,nan,nan]"},
      {{kFloat8E5M2, {false}}, "f32 [nan,inf,-inf,inf]"},
      {{kFloat8E5M2FNUZ, {false}}, "f32 [nan,nan,nan,nan]"},
      {{kFloat4E2M1, {false}}, "f32 [6,6,-6,6]"},
  };
  for (const auto& c : cases) {
    EXPECT_THAT(RoundTrip(c.op, "f32 [nan,inf,-inf,1e6]"), Yields(c.expected));
  }
  EXPECT_THAT(Compute(Cast{kFloat8E4M3FN}, {"f32 [-0,-1e-9]"}), Yields("f8e4m3 [-0,-0]"));
  EXPECT_THAT(Compute(Cast{kFloat8E4M3FNUZ}, {"f32 [-0,-1e-9]"}), Yields("f8e4m3uz [0,0]"));
}

TEST(NarrowCast, RoundsOnceAndToEven) {
  EXPECT_THAT(Compute(Cast{kFloat4E2M1}, {"f32 [0.25,0.26,0.75,1.25,2.5,3.5,5]"}),
              Yields("f4e2m1 [0,0.5,1,1,2,4,4]"));
  EXPECT_THAT(Compute(Cast{kFloat4E2M1}, {"f64 [2.500000000001]"}), Yields("f4e2m1 [3]"));
  EXPECT_THAT(RoundTrip({kFloat8E4M3FN, {false}}, "f32 [464,465]"), Yields("f32 [448,nan]"));
  EXPECT_THAT(Compute(Cast{kFloat6E3M2}, {"f16 [0.07,9,99]"}), Yields("f6e3m2 [0.0625,8,28]"));
}

TEST(NarrowCast, RoundsToAPowerOfTwo) {
  const char* x = "f32 [1,1.25,1.5,inf]";
  EXPECT_THAT(RoundTrip({kFloat8E8M0}, x), Yields("f32 [1,2,2,0x1p127]"));
  EXPECT_THAT(RoundTrip({kFloat8E8M0, {true, Narrowing::kDown}}, x), Yields("f32 [1,1,1,0x1p127]"));
  EXPECT_THAT(RoundTrip({kFloat8E8M0, {false, Narrowing::kNearest}}, x), Yields("f32 [1,1,2,nan]"));
}

TEST(NarrowCast, WrapsIntegers) {
  EXPECT_THAT(Compute(Cast{kInt4}, {"i32 [-9,-1,7,8]"}), Yields("i4 [7,-1,7,-8]"));
  EXPECT_THAT(Compute(Cast{kInt4}, {"f32 [-9,-8.5,7.9,8,nan]"}), Yields("i4 [0,-8,7,0,0]"));
  EXPECT_THAT(Compute(Cast{kUInt2}, {"i4 [-1,5]"}), Yields("u2 [3,1]"));
  EXPECT_THAT(Compute(Cast{kUInt8}, {"i2 [-2,1]"}), Yields("u8 [254,1]"));
}

TEST(NarrowCast, IsKeptByCastLike) {
  EXPECT_THAT(Compute(CastLike{{false}}, {"f32 [1e6]", "f8e5m2 [0]"}), Yields("f8e5m2 [inf]"));
}

TEST(NarrowDTypes, CanBeTestedAndReadAsBits) {
  EXPECT_THAT(Compute(Unary{UnaryFn::kIsNan}, {"f8e5m2uz [nan,0]"}), Yields("bool [1,0]"));
  EXPECT_THAT(Compute(Unary{UnaryFn::kIsInf}, {"f8e5m2 [-inf,nan]"}), Yields("bool [1,0]"));
  EXPECT_THAT(Compute(Unary{UnaryFn::kRelu}, {"i4 [1]"}), Fails("does not support int4"));
  EXPECT_THAT(Compute(BitCast{kUInt4}, {"i4 [-1]"}), Yields("u4 [15]"));
  EXPECT_THAT(Compute(BitCast{kUInt4}, {"u8 [1]"}), Fails("cannot read the bits of uint8 as"));
}

// Numbers are written as ONNX Runtime writes them.
TEST(StringCast, WritesAndReadsNumbers) {
  EXPECT_THAT(Compute(Cast{kString}, {"f32 [0.1,2,1e10,nan,-inf]"}),
              Yields("str [0.1,2,1e+10,NaN,-INF]"));
  EXPECT_THAT(Compute(Cast{kString}, {"i64 [-9007199254740993]"}),
              Yields("str [-9007199254740993]"));
  EXPECT_THAT(Compute(Cast{kString}, {"bool [1,0]"}), Yields("str [1,0]"));
  EXPECT_THAT(Compute(Cast{kFloat16}, {"str [1E2,+inf,-INF,nAn]"}),
              Yields("f16 [100,inf,-inf,nan]"));
  EXPECT_THAT(Compute(Cast{kInt64}, {"str [100.5,9007199254740993]"}),
              Yields("i64 [100,9007199254740993]"));
  EXPECT_THAT(Compute(Cast{kFloat32}, {"str [one]"}), Fails(R"(cannot read "one" as float32)"));
}

}  // namespace
}  // namespace frieze::test

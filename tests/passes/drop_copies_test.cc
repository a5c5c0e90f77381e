#include "ops/positions.h"
#include "ops/reshape.h"
#include "ops/slice.h"
#include "ops/transpose.h"
#include "tests/support/net.h"

namespace frieze::test {
namespace {

class DropCopies : public testing::Test, protected Net {
 protected:
  Wire Moved(Wire x, const std::vector<int64_t>& order) { return Add(Transpose{order}, {x}); }
  Wire Shaped(Wire x, const char* sizes) {
    return Add(Reshape{.zero_copies = true}, {x, Const(sizes)});
  }
  Wire Cut(Wire x, const char* start, const char* end, const char* step) {
    return Add(Slice(), {x, Const(start), Const(end), Const("i64 [1]"), Const(step)});
  }
};

TEST_F(DropCopies, OfSlicesThatTakeEverything) {
  Output(Cut(Input("f32[N,3]"), "i64 [0]", "i64 [9]", "i64 [1]"));
  EXPECT_EQ(Optimised({RandomTensor({2, 3})}), "");
}

TEST_F(DropCopies, NotOfSlicesThatReverseOrLeaveSomeOut) {
  const Wire x = Input("f32[N,3]");
  Output(Cut(x, "i64 [-1]", "i64 [-9]", "i64 [-1]"));
  Output(Cut(x, "i64 [0]", "i64 [2]", "i64 [1]"));
  EXPECT_EQ(Optimised({RandomTensor({2, 3})}), "Slice Slice");
}

TEST_F(DropCopies, OfACastOfAOneHot) {
  const Wire hot =
      Add(OneHot(), {Input("i64[N]"), Const("i64 3"), Const("i64 5"), Const("i64 -1")});
  Output(CastTo(DType::kFloat32, hot));
  EXPECT_EQ(Optimised({"i64 [2,0,7]"}), "OneHot");
}

TEST_F(DropCopies, OfTransposesThatMoveOnlyAxesOfOne) {
  const Wire x = Input("f32[N,1,H,1]");
  Output(Moved(x, {1, 0, 3, 2}));
  Output(Moved(x, {2, 1, 0, 3}));
  EXPECT_EQ(Optimised({RandomTensor({2, 1, 3, 1})}), "Transpose");
}

TEST_F(DropCopies, InAShuffleOfChannels) {
  const Wire first = Moved(Input("f32[N,4,5,6]"), {0, 3, 1, 2});
  const Wire shuffled = Moved(Shaped(first, "i64 [0,2,3,4,5]"), {0, 2, 1, 3, 4});
  Output(Moved(Shaped(shuffled, "i64 [0,6,4,5]"), {0, 2, 3, 1}));
  EXPECT_EQ(Optimised({RandomTensor({2, 4, 5, 6})}), "Transpose");
}

TEST_F(DropCopies, NotAcrossAReshapeThatCutsAxesAnew) {
  Output(Moved(Shaped(Moved(Input("f32[4,6]"), {1, 0}), "i64 [8,3]"), {1, 0}));
  EXPECT_EQ(Optimised({RandomTensor({4, 6})}), "Transpose Transpose");
}

}  // namespace
}  // namespace frieze::test

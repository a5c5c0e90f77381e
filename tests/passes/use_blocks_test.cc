#include <random>

#include "core/tensors.h"
#include "ops/gather.h"
#include "ops/matmul.h"
#include "ops/quantize.h"
#include "ops/transpose.h"
#include "tests/support/net.h"

namespace frieze::test {
namespace {

class Blocks : public Net {
 public:
  struct Form {
    DType dtype;
    int bits;
    Granularity granularity;
    Shape scales;
    bool has_zeros;
  };

  // Of 40 by 6.
  Wire Weights(const Form& form) {
    const auto codes = [&](const Shape& shape) {
      Tensor tensor = *AllocateTensor(form.dtype, shape);
      for (int64_t i = 0; i < tensor.size(); ++i) {
        MutableData<uint8_t>(tensor)[i] = (random_() >> 8) % (1 << form.bits);
      }
      return Const(tensor).edge;
    };
    const Edge zeros = form.has_zeros ? codes(form.scales) : Edge::kNone;
    return Add(Dequantize{form.granularity}, {codes({40, 6}), Random(form.scales), zeros});
  }

 private:
  std::minstd_rand random_;
};

std::vector<Blocks::Form> Forms() {
  return {{DType::kInt4, 4, {0, 16}, {3, 6}, false}, {DType::kUInt4, 4, {-2, 32}, {2, 6}, false},
          {DType::kInt2, 2, {0, 16}, {3, 6}, true},  {DType::kUInt2, 2, {0, 128}, {1, 6}, true},
          {DType::kInt8, 8, {0, 16}, {3, 6}, true},  {DType::kInt4, 4, {1, 0}, {6}, true},
          {DType::kUInt4, 4, {}, {}, true}};
}

TEST(UseBlocks, InAProductWithItsEpilogue) {
  for (const Blocks::Form& form : Forms()) {
    Blocks net;
    const Wire x = net.Input("f32[N,40]"), w = net.Weights(form);
    net.Output(Max(net.Add(MatMul(), {x, w}) + net.Random({6}), 0.5));
    net.Output(net.Add(MatMul{.transpose_b = true}, {x, net.Add(Transpose(), {w})}));
    EXPECT_EQ(net.Optimised({RandomTensor({3, 40})}), "BlockMatMul Max BlockMatMul");
  }
}

TEST(UseBlocks, InAGather) {
  for (const Blocks::Form& form : Forms()) {
    Blocks net;
    const Wire indices = net.Input("i64[N]"), w = net.Weights(form);
    const Gather gather = {.negative_indices = true};
    net.Output(net.Add(gather, {w, indices}));
    net.Output(net.Add(gather, {w, indices, net.Const("i64 1")}));
    EXPECT_EQ(net.Optimised({"i64 [5,0,-1]"}), "BlockGather BlockGather");
    EXPECT_THAT(net.RunOptimised({"i64 [40]"}), Fails("40"));
  }
}

TEST(UseBlocks, NotWhereTheBlocksAreShortOrLieAcross) {
  Blocks net;
  const Wire x = net.Input("f32[N,40]");
  net.Output(net.Add(MatMul(), {x, net.Weights({DType::kInt4, 4, {0, 8}, {5, 6}, true})}));
  net.Output(net.Add(MatMul(), {x, net.Weights({DType::kInt4, 4, {1, 16}, {40, 1}, true})}));
  EXPECT_EQ(net.Optimised({RandomTensor({3, 40})}), "MatMul MatMul");
}

}  // namespace
}  // namespace frieze::test

#include <algorithm>
#include <cstring>

#include "ops/attention.h"
#include "ops/attention_masks.h"
#include "ops/concat.h"
#include "ops/expand.h"
#include "ops/gather.h"
#include "ops/matmul.h"
#include "ops/norms.h"
#include "ops/reshape.h"
#include "ops/rotary_embedding.h"
#include "ops/shape_of.h"
#include "ops/slice.h"
#include "ops/softmax.h"
#include "ops/transpose.h"
#include "tests/support/net.h"

namespace frieze::test {
namespace {

using testing::HasSubstr;
using testing::Not;

class Transformers : public testing::Test, protected Net {
 protected:
  Wire List(const Shape& values) { return Const(VectorTensor(values)); }
  Wire Dot(Wire a, Wire b) { return Add(MatMul(), {a, b}); }
  Wire Scores(Wire q, Wire k) { return Add(MatMul{.transpose_b = true}, {q, k}); }
  Wire Mix(Wire scores, Wire v) { return Dot(Add(Softmax(), {scores}), v); }
  Wire Swapped(Wire x) { return Add(Transpose{{0, 2, 1, 3}}, {x}); }
  Wire Size(Wire x, int64_t axis) { return Add(ShapeOf{.start = axis, .end = axis + 1}, {x}); }
  Wire Joined(const Edges& parts, int64_t axis = 0) { return Add(Concat{axis}, parts); }
  Wire Cut(Wire x, int64_t start, int64_t end, int64_t axis = -1, int64_t step = 1) {
    return Add(Slice(), {x, List({start}), List({end}), List({axis}), List({step})});
  }

  // [B, 2, K, 8] to [B, 6, K, 8]. On axis 2 each head is repeated, and on axis 1 all of them are.
  Wire Repeated(Wire x, int64_t axis) {
    Shape times(5, 1);
    times[axis] = 3;
    const Wire wide =
        Add(Expand{.two_way = true}, {Add(Unsqueeze(), {x, List({axis})}), List(times)});
    return Add(Reshape(), {wide, Joined({Size(wide, 0), List({6}), Size(wide, 3), List({8})})});
  }
};

TEST_F(Transformers, GroupedHeadsShareACache) {
  const Wire q = Input("f32[B,Q,6,8]"), fresh = Input("f32[B,2,Q,8]"), past = Input("f32[B,2,P,8]");
  const Wire k = Joined({past, fresh}, 2), v = Joined({fresh, past}, 2);
  const Wire scores = Scores(Swapped(q), Repeated(k, 2) * 0.5) + Input("f32[B,6,Q,1]");
  Output(Swapped(Mix(scores, Repeated(v, 2))));
  Output(k);
  for (const auto& [queries, cached] : {std::pair(1, 5), {1, 6}, {19, 0}, {50, 140}}) {
    EXPECT_EQ(Optimised({RandomTensor({2, queries, 6, 8}), RandomTensor({2, 2, queries, 8}, 2),
                         RandomTensor({2, 2, cached, 8}, 3), RandomTensor({2, 6, queries, 1})}),
              "Concat Concat Attention");
  }
}

TEST_F(Transformers, AttentionFromAFileHoldsNeitherScoresNorItsWindow) {
  const Wire q = Add(SplitHeads{4}, {Input("f32[B,Q,32]")}), k = Input("f32[B,2,K,8]");
  const Wire biased = Masked(frieze::Scores(q, k, {}), Input("f32[B,1,1,K]"));
  // The first queries of the second sequence see nothing.
  const Edge window = Diagonals{.before = 20, .after = 0}.Of(q, k, Input("i64[B]"));
  Output(Add(JoinHeads(), {Mixed(WeightsOrZeros(Masked(biased, window)), Input("f32[B,2,K,8]"))}));
  for (const auto& [queries, keys] : {std::pair(1, 5), {7, 7}, {150, 400}}) {
    const std::string ops =
        Optimised({RandomTensor({2, queries, 32}), RandomTensor({2, 2, keys, 8}, 1),
                   RandomTensor({2, 1, 1, keys}, 2), Cat("i64 [", keys - queries, ",-2]"),
                   RandomTensor({2, 2, keys, 8}, 3)});
    EXPECT_THAT(ops, testing::EndsWith("Select Attention"));
    for (const char* gone : {"Toeplitz", "Transpose", "Expand"}) {
      EXPECT_THAT(ops, Not(HasSubstr(gone)));
    }
  }
}

TEST_F(Transformers, RotaryEmbeddingFromAFileIsFused) {
  Output(Add(RotaryEmbedding{.heads = 2},
             {Input("f32[B,S,16]"), Random({9, 4}), Random({9, 4}), Input("i64[B,S]")}));
  EXPECT_EQ(Optimised({RandomTensor({1, 3, 16}), "i64 [[8,0,4]]"}),
            "Gather Concat Gather Concat Rotary");
}

TEST_F(Transformers, QueriesKeysAndValuesAreReadFromOneTensor) {
  const Wire all = Add(Transpose{{2, 0, 3, 1, 4}}, {Input("f32[B,S,3,2,8]")});
  const auto picked = [&](const char* index) { return Add(Gather(), {all, Const(index)}); };
  Output(Mix(Scores(picked("i64 0") * 0.5, picked("i64 1")), picked("i64 2")));
  const Edges slices = all.emitter->Add(Split{.axis = 0}, {all}, 3);
  const auto slice = [&](int i) { return Add(Squeeze(), {slices[i], List({0})}); };
  Output(Mix(Scores(slice(2), slice(0)), slice(1)));
  EXPECT_EQ(Optimised({RandomTensor({2, 7, 3, 2, 8})}), "Attention Attention");
}

TEST_F(Transformers, OtherPicksStay) {
  const Wire x = Input("f32[3,2,5,8]");
  const Wire last = Add(Gather{.negative_indices = true}, {x, Const("i64 -1")});
  const Edges uneven = x.emitter->Add(Split{.axis = 0}, {x, List({0, 1, 2})}, 3);
  Output(Mix(Scores(last, Add(Squeeze(), {uneven[1], List({0})})), last));
  EXPECT_EQ(Optimised({RandomTensor({3, 2, 5, 8})}), "Gather Split Attention");
}

TEST_F(Transformers, OtherRepeatsStay) {
  const Wire q = Input("f32[B,6,Q,8]"), k = Input("f32[B,2,K,8]");
  Output(Mix(Scores(q, Repeated(k, 1)), Repeated(k, 2)));
  EXPECT_EQ(Optimised({RandomTensor({2, 6, 3, 8}), RandomTensor({2, 2, 5, 8})}),
            "Expand Expand Attention");
}

TEST_F(Transformers, MasksAreAddedOrChosenInTurn) {
  const Wire x = Input("f32[2,3,4]"), keep = Input("bool[3,3]"), bias = Random({2, 1, 3});
  Output(Mix(Where(keep, Scores(x, x) / 2, Const("f32 -inf")) + bias, x));
  Output(Mix(Where(keep, -3, Scores(x, x) + bias), x));
  Output(Mix(Random({3, 3}) + (Scores(x, x) + bias), x));
  EXPECT_EQ(Optimised({RandomTensor({2, 3, 4}), "bool [[1,0,0],[1,1,0],[0,0,0]]"}),
            "Select Attention Select Attention Attention");
}

TEST_F(Transformers, HeadsInTheBatchAreMaskedApart) {
  const Wire heads = Input("f32[B,3,S,4]"), mask = Input("f32[B,1,1,S]");
  const Wire length = Size(heads, 2);
  const Wire x = Add(Reshape(), {heads, Joined({List({-1}), length, List({4})})});
  const auto masked = [&](Wire scores, Wire by) {
    const Wire apart =
        Add(Reshape(), {scores, Joined({Size(heads, 0), List({3}), length, length})});
    return Add(Reshape(), {apart + by, Joined({List({-1}), length, length})});
  };
  Output(Mix(masked(masked(Scores(x, x), mask), Random({3, 1, 1})), x));
  EXPECT_EQ(Optimised({RandomTensor({2, 3, 5, 4}), RandomTensor({2, 1, 1, 5})}),
            "Expand Attention");
}

TEST_F(Transformers, OtherChoicesAreNoMasks) {
  const Wire x = Input("f32[2,3,4]"), keep = Input("bool[3,3]");
  Output(Mix(Where(keep, Scores(x, x), 0), x));
  Output(Mix(Where(keep, Scores(x, x), Random({3})), x));
  Output(Mix(Where(keep, Scores(x, x), -5) * 2, x));
  EXPECT_THAT(Optimised({RandomTensor({2, 3, 4}), "bool [[1,0,0],[1,1,0],[0,0,0]]"}),
              Not(HasSubstr("Attention")));
}

TEST_F(Transformers, RotationInAnySpelling) {
  const Wire x = Swapped(Input("f32[B,S,3,18]")), cos = Input("f32[B,1,S,18]"), sin = Random({18});
  Output(x * cos + Joined({-Cut(x, 9, INT64_MAX), Cut(x, 0, 9)}, -1) * sin);
  const Edges halves = x.emitter->Add(Split{.axis = 3}, {x}, 2);
  Output(sin * Joined({-Wire{x.emitter, halves[1]}, halves[0]}, 3) + cos * x);
  const Wire ones = List({1, 1});
  const Wire first =
      Add(StridedSlice{.begin_mask = 2, .ellipsis_mask = 1}, {x, List({0, 5}), List({0, 9}), ones});
  const Wire second =
      Add(StridedSlice{.end_mask = 2, .ellipsis_mask = 1}, {x, List({0, -9}), List({0, 0}), ones});
  Output(x * cos + Add(Concat(), {-second, first, Const("i32 -1")}) * sin);
  EXPECT_EQ(Optimised({RandomTensor({2, 5, 3, 18}), RandomTensor({2, 1, 5, 18})}),
            "Rotary Rotary Rotary");
}

TEST_F(Transformers, NearRotationsStay) {
  const Wire x = Input("f32[4,4]"), cos = Random({4}), sin = Random({4});
  const Wire first = Cut(x, 0, 2), second = Cut(x, 2, 4);
  Output(x * cos + Joined({-first, second}, 1) * sin);
  Output(x * cos + Joined({second, -first}, 1) * sin);
  Output(x * cos + Joined({-Cut(x, 1, 3), first}, 1) * sin);
  Output(x * cos + Joined({-second, Cut(x, 0, 4, 1, 2)}, 1) * sin);
  Output(x * cos + Joined({-Cut(x, 2, 4, 0), Cut(x, 0, 2, 0)}, 0) * sin);
  Output(x * Random({4, 1}) + Joined({-second, first}, 1) * sin);
  Output(Exp(x) * cos + Joined({-second, first}, 1) * sin);
  EXPECT_THAT(Optimised({RandomTensor({4, 4})}), Not(HasSubstr("Rotary")));
}

TEST_F(Transformers, OnlyAPlainBatchNormOfRowsIsALayerNorm) {
  const auto norm = [&](Wire x, const char* gamma, const char* beta) {
    const Edges moments = x.emitter->Add(ChannelMoments{1}, {x}, 2);
    const auto filled = [&](const char* number) {
      return Add(Expand(), {Const(number), Size(x, 1)});
    };
    return BatchNorm{.axis = 1,
                     .epsilon = 0.01,
                     .gamma = filled(gamma),
                     .beta = filled(beta),
                     .mean = moments[0],
                     .variance = moments[1]}
        .Of(x);
  };
  const Wire x = Input("f32[1,R,9,1]");
  Output(norm(x, "f32 2", "f32 0"));
  Output(norm(x, "f32 1", "f32 1"));
  Output(norm(Input("f32[2,R,9,1]"), "f32 1", "f32 0"));
  Output(norm(x, "f32 1", "f32 0"));
  const std::string ops = Optimised({RandomTensor({1, 5, 9, 1}), RandomTensor({2, 5, 9, 1})});
  EXPECT_EQ(ops.substr(std::min(ops.find("LayerNorm"), ops.size())), "LayerNorm");
}

TEST_F(Transformers, AFlattenedProductKeepsItsEpilogue) {
  const Wire x = Input("f32[B,S,4]");
  const Wire y = Dot(Add(Reshape(), {x, List({-1, 4})}), Random({4, 4})) + Random({4});
  Output(Tanh(Add(Reshape(), {y, Joined({Size(x, 0), Size(x, 1), Size(y, 1)})}) + x));
  EXPECT_EQ(Optimised({RandomTensor({2, 3, 4})}), "MatMul");
  EXPECT_EQ(Optimised({RandomTensor({3, 1, 4})}), "MatMul");
}

TEST_F(Transformers, AProductOfOtherRowsStaysFlat) {
  const Wire x = Input("f32[2,3,4]");
  const Wire y = Dot(Add(Reshape(), {x, List({3, 8})}), Random({8, 8}));
  Output(Tanh(Add(Reshape(), {y, List({2, 3, 4})})));
  EXPECT_EQ(Optimised({RandomTensor({2, 3, 4})}), "MatMul Tanh");
}

TEST_F(Transformers, SizesComeFromTheInputs) {
  const Wire a = Input("f32[N,2]"), b = Input("f32[M,2]");
  const Wire both = Exp(Joined({a, b}));
  Output(Joined({Size(both, 0) * Size(a, 0), Size(b, 0) / 2}));
  EXPECT_EQ(Optimised({RandomTensor({3, 2}), RandomTensor({5, 2})}), "");
  EXPECT_THAT(RunOptimised({RandomTensor({2, 2}), RandomTensor({7, 2})}), Yields("i64 [18,3]"));
}

TEST_F(Transformers, OnlyEqualMasksAreMadeOnce) {
  const Wire keep = Input("bool[N]");
  const auto mask = [&](const char* fill) {
    return Where(Cut(keep, 0, 2), Const("f32 0"), Const(fill));
  };
  Output(mask("f32 -inf"));
  Output(mask("f32 -inf"));
  Output(mask("f32 -1"));
  EXPECT_EQ(Optimised({"bool [1,0,1]"}), "Slice Select Select");
}

// The table's rows are the output's columns, but for perhaps one weight. Most of the file's
// weights, or all, may be bfloats.
TEST(TiedEmbeddings, AreTrustedOnlyAsFarAsTheyAgree) {
  constexpr int64_t kWords = 4099, kWidth = 65, kCount = kWords * kWidth;
  // Weights that are read a piece at a time, as from a file.
  const auto streamed = [](const Tensor& tensor) {
    const auto read = [tensor](int64_t offset, int64_t size, void* out) {
      std::memcpy(out, Data<char>(tensor) + offset, size);
      return absl::OkStatus();
    };
    return Weight(
        DType::kFloat32, tensor.shape(), [tensor] { return tensor; }, read);
  };
  const float cases[][3] = {{1, 0, 0}, {0.1f, 0, 0}, {1, 1, 0}, {0.1f, 1, 0}, {1, 0.1f, 0.1f}};
  for (const auto& [unit, last_of_table, last_of_matrix] : cases) {
    std::vector<float> table(kCount), matrix(kCount);
    for (int64_t i = 0; i < kCount; ++i) {
      table[i] = matrix[i % kWidth * kWords + i / kWidth] = unit * static_cast<float>(i % 23 - 11);
    }
    table.back() = last_of_table;
    matrix.back() = last_of_matrix;
    Net net;
    const Wire words = net.Input("i64[N]");
    const auto constant = [&](const std::vector<float>& values, const Shape& shape) {
      return words.emitter->AddConstant(streamed(Reshaped(VectorTensor(values), shape)));
    };
    const Wire rows =
        net.Add(Gather{.negative_indices = true}, {constant(table, {kWords, kWidth}), words});
    net.Output(rows);
    net.Output(net.Add(MatMul(), {rows, constant(matrix, {kWidth, kWords})}));
    EXPECT_EQ(net.Optimised({"i64 [0,9,2000,-1]"}), "Embedding MatMul");

    double square = 0;
    for (int64_t k = 0; k < kWidth; ++k) {
      square += table[kCount - kWidth + k] * matrix[(k + 1) * kWords - 1];
    }
    EXPECT_NEAR(net.RunOptimised({"i64 [-1]"}).tensors[1].values<float>().back(), square, 1e-3);
    EXPECT_FALSE(net.RunOptimised({"i64 [4099]"}).status.ok());
  }
}

}  // namespace
}  // namespace frieze::test

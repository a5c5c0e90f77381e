#include "ops/forest.h"

#include <random>

#include "core/tensors.h"
#include "tests/support/ops.h"

namespace frieze::test {
namespace {

constexpr int64_t kFeatures = 5;

// Appends a random tree of this many branches, and returns its root.
int64_t Grow(Forest& forest, int64_t branches, std::minstd_rand& random) {
  const auto below = [&](int64_t end) { return static_cast<int64_t>(random() % end); };
  Forest::Node node = {.votes = {{0, static_cast<double>(below(100))}}};
  if (branches > 0) {
    const int64_t left = below(branches);
    node = {.test = Forest::Test::kAtMost,
            .feature = below(kFeatures),
            .values = {static_cast<double>(below(200) - 100) / 100},
            .if_true = Grow(forest, left, random),
            .if_false = Grow(forest, branches - 1 - left, random)};
  }
  forest.nodes.push_back(node);
  return std::ssize(forest.nodes) - 1;
}

TEST(TreeEnsemble, MatchesAPlainWalkAtAnySize) {
  std::minstd_rand random(1);
  for (const int64_t branches : {0, 1, 7, 64, 65}) {
    Forest forest;
    for (int tree = 0; tree < 11; ++tree) forest.roots.push_back(Grow(forest, branches, random));
    for (const int64_t rows : {1, 5, 32, 70}) {
      const Tensor x = RandomTensor({rows, kFeatures});
      std::vector<float> sums(rows);
      for (int64_t row = 0; row < rows; ++row) {
        for (const int64_t root : forest.roots) {
          const Forest::Node* node = &forest.nodes[root];
          while (node->votes.empty()) {
            const bool holds =
                x.values<float>()[row * kFeatures + node->feature] <= node->values[0];
            node = &forest.nodes[holds ? node->if_true : node->if_false];
          }
          sums[row] += static_cast<float>(node->votes[0].weight);
        }
      }
      EXPECT_THAT(Compute(*TreeEnsemble::Of(forest, {}), {x}),
                  Yields(Reshaped(VectorTensor(sums), Shape{rows, 1})));
    }
  }
}

}  // namespace
}  // namespace frieze::test

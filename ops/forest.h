// Ensembles of decision trees, and the maps in which classifiers give their scores.

#ifndef FRIEZE_OPS_FOREST_H_
#define FRIEZE_OPS_FOREST_H_

#include <cstdint>
#include <memory>
#include <optional>
#include <string_view>
#include <vector>

#include "core/op.h"

namespace frieze {

struct Forest {
  // The first seven are numbered as in ONNX.
  enum class Test : uint8_t { kAtMost, kLess, kAtLeast, kGreater, kEqual, kUnequal, kAmong, kLeaf };
  enum class Aggregate : uint8_t { kAverage, kSum, kMin, kMax };

  struct Vote {
    int64_t target;
    double weight;
  };

  struct Node {
    Test test = Test::kLeaf;
    // Of a branch.
    int64_t feature = 0;
    std::vector<double> values = {};  // What the feature is compared with: one, or any for kAmong.
    bool nan_is_true = false;
    int64_t if_true = 0;
    int64_t if_false = 0;
    // Of a leaf.
    std::vector<Vote> votes = {};
  };

  std::vector<Node> nodes = {};
  std::vector<int64_t> roots = {};
  int64_t targets = 1;
  Aggregate aggregate = Aggregate::kSum;
  std::vector<double> base = {};  // Added to each target's score, unless it is empty.
};

// Scores the rows of [N, features] as [N, targets]. A vector is one row. A target that gets no vote
// has its base as its score.
class TreeEnsemble {
 public:
  // Fails on a forest that has a cycle or an index out of range. The scores have `dtype`, or else
  // that of the input.
  static absl::StatusOr<TreeEnsemble> Of(const Forest& forest, std::optional<DType> dtype);

  std::string_view name() const { return "TreeEnsemble"; }
  void Rules(Solver& s) const;
  KernelOr Bind(Binder& b) const;
  Reading Reads(const Builder& /*b*/, int /*input*/, int axis) const { return ApartIf(axis == 0); }

 private:
  class Packed;

  std::shared_ptr<const Packed> packed_;
  std::optional<DType> dtype_;
};

// A sequence with a map for each row of input 0, from the keys in input 1 to the row's elements.
struct ZipMap {
  std::string_view name() const { return "ZipMap"; }
  void Rules(Solver& s) const;
  KernelOr Bind(Binder& b) const;
};

}  // namespace frieze

#endif  // FRIEZE_OPS_FOREST_H_

#include <algorithm>
#include <array>
#include <cmath>
#include <map>

#include "core/tensors.h"
#include "loaders/onnx/entries.h"
#include "loaders/onnx/ml.h"
#include "ops/compose.h"
#include "ops/concat.h"
#include "ops/forest.h"
#include "ops/gather.h"
#include "ops/reduce.h"

namespace frieze::onnx {
namespace {

using Test = Forest::Test;
using Aggregate = Forest::Aggregate;
using Doubles = std::vector<double>;
using IntList = std::vector<int64_t>;

absl::StatusOr<Doubles> TensorNumbers(NodeReader& node, std::string_view name) {
  if (!node.Has(name)) return Doubles();
  return ToDoubles(node.TensorOf(name));
}

// A list of floats, or the tensor that may stand in its place.
absl::StatusOr<Doubles> Numbers(NodeReader& node, std::string_view name) {
  const std::vector<float> floats = node.Floats(name, {});
  if (floats.empty()) return TensorNumbers(node, Cat(name, "_as_tensor"));
  return Doubles(floats.begin(), floats.end());
}

absl::Status OneLength(std::string_view prefix, std::initializer_list<size_t> lengths) {
  if (std::min(lengths) == std::max(lengths)) return absl::OkStatus();
  return InvalidModel("needs one length in its ", prefix, "* attributes, but has from ",
                      std::min(lengths), " to ", std::max(lengths));
}

// The attributes that every version gives its branches.
struct Branches {
  explicit Branches(NodeReader& node)
      : features(node.Ints("nodes_featureids")),
        if_true(node.Ints("nodes_truenodeids")),
        if_false(node.Ints("nodes_falsenodeids")),
        nan_is_true(node.Ints("nodes_missing_value_tracks_true", {})) {
    if (nan_is_true.empty()) nan_is_true.resize(features.size());
  }

  absl::Status Check(size_t count) const {
    return OneLength("nodes_",
                     {count, features.size(), if_true.size(), if_false.size(), nan_is_true.size()});
  }
  Forest::Node At(size_t i, Test test, double value) const {
    return {test, features[i], {value}, nan_is_true[i] != 0, if_true[i], if_false[i]};
  }

  IntList features, if_true, if_false, nan_is_true;
};

// The trees of a classifier or a regressor, where a node is named by its tree and its own number,
// and the first that a tree lists is its root. The votes' attributes start with `prefix`.
absl::StatusOr<Forest> ReadNamedTrees(NodeReader& node, std::string_view prefix) {
  constexpr std::array<std::string_view, 8> kModes = {"BRANCH_LEQ",    "BRANCH_LT", "BRANCH_GTE",
                                                      "BRANCH_GT",     "BRANCH_EQ", "BRANCH_NEQ",
                                                      "BRANCH_MEMBER", "LEAF"};
  const Branches branches(node);
  const IntList trees = node.Ints("nodes_treeids"), ids = node.Ints("nodes_nodeids");
  const std::vector<std::string> modes = node.Strings("nodes_modes");
  FRIEZE_ASSIGN(const Doubles values, Numbers(node, "nodes_values"));
  FRIEZE_TRY(OneLength("nodes_", {trees.size(), ids.size(), modes.size(), values.size()}));
  FRIEZE_TRY(branches.Check(trees.size()));

  Forest forest;
  std::map<int64_t, std::map<int64_t, int64_t>> places;
  for (int64_t i = 0; i < std::ssize(trees); ++i) {
    const auto* mode = std::find(kModes.begin(), kModes.end(), modes[i]);
    if (mode == kModes.end()) return node.Invalid("has a node of mode ", Quoted{modes[i]});
    if (!places.contains(trees[i])) forest.roots.push_back(i);
    if (!places[trees[i]].emplace(ids[i], i).second) {
      return node.Invalid("has two nodes numbered ", ids[i], " in tree ", trees[i]);
    }
    forest.nodes.push_back(branches.At(i, static_cast<Test>(mode - kModes.begin()), values[i]));
  }
  const auto find = [&](int64_t tree, int64_t id) -> absl::StatusOr<int64_t> {
    if (places[tree].contains(id)) return places[tree][id];
    return node.Invalid("refers to node ", id, " of tree ", tree, ", which it lacks");
  };
  for (size_t i = 0; i < trees.size(); ++i) {
    if (forest.nodes[i].test == Test::kLeaf) continue;
    FRIEZE_ASSIGN(forest.nodes[i].if_true, find(trees[i], branches.if_true[i]));
    FRIEZE_ASSIGN(forest.nodes[i].if_false, find(trees[i], branches.if_false[i]));
  }

  const IntList vote_trees = node.Ints(Cat(prefix, "treeids"));
  const IntList leaves = node.Ints(Cat(prefix, "nodeids")), targets = node.Ints(Cat(prefix, "ids"));
  FRIEZE_ASSIGN(const Doubles weights, Numbers(node, Cat(prefix, "weights")));
  FRIEZE_TRY(OneLength(prefix, {vote_trees.size(), leaves.size(), targets.size(), weights.size()}));
  for (size_t i = 0; i < leaves.size(); ++i) {
    FRIEZE_ASSIGN(const int64_t leaf, find(vote_trees[i], leaves[i]));
    forest.nodes[leaf].votes.push_back({targets[i], weights[i]});
  }
  FRIEZE_ASSIGN(forest.base, Numbers(node, "base_values"));
  return forest;
}

absl::StatusOr<Wire> Scores(NodeReader& node, const Forest& forest, std::optional<DType> dtype) {
  FRIEZE_ASSIGN(const TreeEnsemble op, TreeEnsemble::Of(forest, dtype));
  return Wire{&node, node.Add(op, {node.input(0)})};
}

Tensor LabelsOf(NodeReader& node) {
  return IntsOrStrings(node, "classlabels_int64s", "classlabels_strings");
}

absl::Status LoadRegressor(NodeReader& node) {
  FRIEZE_ASSIGN(Forest forest, ReadNamedTrees(node, "target_"));
  forest.targets = node.Int("n_targets", 1);
  forest.aggregate = node.Choice<Aggregate>("aggregate_function",
                                            {{"AVERAGE", Aggregate::kAverage},
                                             {"SUM", Aggregate::kSum},
                                             {"MIN", Aggregate::kMin},
                                             {"MAX", Aggregate::kMax}},
                                            "SUM");
  FRIEZE_ASSIGN(const Wire scores, Scores(node, forest, DType::kFloat32));
  return node.Return(Transformed(scores, TransformOf(node)));
}

// With two classes, exporters often give votes to only one. As in ONNX Runtime, their sum then
// speaks for the second class: as a probability if no vote is negative, and otherwise as a margin.
absl::Status LoadClassifier(NodeReader& node) {
  FRIEZE_ASSIGN(Forest forest, ReadNamedTrees(node, "class_"));
  const Tensor labels = LabelsOf(node);
  const Transform transform = TransformOf(node);
  const IntList voted = node.Ints("class_ids");
  const bool one_sided = labels.size() == 2 && !voted.empty() &&
                         std::equal(voted.begin() + 1, voted.end(), voted.begin());
  const bool one_score = one_sided && voted[0] == 0 && forest.base.size() < 2;
  forest.targets = one_score ? 1 : labels.size();
  if (labels.size() == 2 && forest.base.size() == 1) forest.base.resize(forest.targets);
  FRIEZE_ASSIGN(const Wire scores, Scores(node, forest, DType::kFloat32));

  bool is_margin = false;
  for (const Forest::Node& leaf : forest.nodes) {
    for (const Forest::Vote& vote : leaf.votes) is_margin |= vote.weight < 0;
  }
  const Edge one = node.AddInt(1);
  Edge winner = node.Add(ArgReduce{Extreme::kLargest}, {scores, one});
  if (one_sided) {
    const Wire score = {&node, node.Add(Gather{}, {scores, node.AddInt(voted[0]), one})};
    winner = CastTo(DType::kInt64, score > (is_margin ? 0.0 : 0.5));
  }
  Wire shown = scores;
  if (one_score) {
    const bool mirrored = is_margin || transform == Transform::kLogistic;
    shown.edge = node.Add(Concat{1}, {mirrored ? -scores : 1 - scores, scores});
  }
  if (!one_score || transform == Transform::kLogistic || transform == Transform::kProbit) {
    shown = Transformed(shown, transform);
  }
  return node.Return({node.Add(Gather{}, {node.AddConstant(labels), winner}), shown});
}

// Here branches and leaves are numbered apart. The leaves are put after the branches.
absl::Status LoadEnsemble(NodeReader& node) {
  const Branches branches(node);
  const IntList true_leaves = node.Ints("nodes_trueleafs");
  const IntList false_leaves = node.Ints("nodes_falseleafs");
  const IntList targets = node.Ints("leaf_targetids");
  FRIEZE_ASSIGN(const Doubles modes, TensorNumbers(node, "nodes_modes"));
  FRIEZE_ASSIGN(const Doubles splits, TensorNumbers(node, "nodes_splits"));
  FRIEZE_ASSIGN(const Doubles members, TensorNumbers(node, "membership_values"));
  FRIEZE_ASSIGN(const Doubles weights, TensorNumbers(node, "leaf_weights"));
  const size_t count = modes.size();
  FRIEZE_TRY(OneLength("nodes_", {count, splits.size(), true_leaves.size(), false_leaves.size()}));
  FRIEZE_TRY(branches.Check(count));
  FRIEZE_TRY(OneLength("leaf_", {targets.size(), weights.size()}));
  const int64_t aggregate = node.Int("aggregate_function", 1);
  const int64_t transform = node.Int("post_transform", 0);
  if (aggregate < 0 || aggregate > 3) return node.Invalid("has aggregate_function ", aggregate);
  if (transform < 0 || transform > 4) return node.Invalid("has post_transform ", transform);

  const auto place = [&](int64_t index, int64_t is_leaf) -> absl::StatusOr<int64_t> {
    if (index >= 0 && std::cmp_less(index, is_leaf != 0 ? targets.size() : count)) {
      return index + (is_leaf != 0 ? std::ssize(modes) : 0);
    }
    return node.Invalid("refers to ", is_leaf != 0 ? "leaf " : "node ", index, ", which it lacks");
  };
  Forest forest = {.targets = node.Int("n_targets"),
                   .aggregate = static_cast<Aggregate>(aggregate)};
  for (const int64_t root : node.Ints("tree_roots")) {
    FRIEZE_ASSIGN(forest.roots.emplace_back(), place(root, 0));
  }
  auto member = members.begin();
  for (size_t i = 0; i < count; ++i) {
    if (!(modes[i] >= 0 && modes[i] <= 6)) return node.Invalid("has a node of mode ", modes[i]);
    Forest::Node branch = branches.At(i, static_cast<Test>(static_cast<int>(modes[i])), splits[i]);
    FRIEZE_ASSIGN(branch.if_true, place(branch.if_true, true_leaves[i]));
    FRIEZE_ASSIGN(branch.if_false, place(branch.if_false, false_leaves[i]));
    if (branch.test == Test::kAmong) {
      if (member == members.end()) return node.Invalid("lacks the members of node ", i);
      const auto end = std::find_if(member, members.end(), [](double x) { return std::isnan(x); });
      branch.values.assign(member, end);
      member = end == members.end() ? end : end + 1;
    }
    forest.nodes.push_back(std::move(branch));
  }
  for (size_t i = 0; i < targets.size(); ++i) {
    forest.nodes.push_back({.votes = {{targets[i], weights[i]}}});
  }
  FRIEZE_ASSIGN(const Wire scores, Scores(node, forest, std::nullopt));
  return node.Return(Transformed(scores, static_cast<Transform>(transform)));
}

absl::Status LoadZipMap(NodeReader& node) {
  return node.Emit(ZipMap{}, {node.input(0), node.AddConstant(LabelsOf(node))});
}

}  // namespace

Entries MlEntries() {
  return {
      {"TreeEnsemble", LoadEnsemble, kMl},
      {"TreeEnsembleClassifier", LoadClassifier, kMl},
      {"TreeEnsembleRegressor", LoadRegressor, kMl},
      {"ZipMap", LoadZipMap, kMl},
  };
}

}  // namespace frieze::onnx

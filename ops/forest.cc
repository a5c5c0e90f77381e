// Every test is packed as one or more of the form `key <= bound`, so that a walk has no branch to
// mispredict, and several trees can be walked at once to hide the latency of their loads.
//
// A key is an integer that is ordered as the feature is, and above every bound for a NaN. Each
// feature has a second key, that of its negation. A NaN fails a test of either, so the choice of
// key decides which way it goes: x <= 3 is also not (-x < -3), and only the latter holds of a NaN.

#include "ops/forest.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <map>

#include "inference/binder.h"
#include "inference/solver.h"
#include "kernels/tree_sweep.h"

namespace frieze {
namespace {

using Test = Forest::Test;
using Aggregate = Forest::Aggregate;

constexpr int64_t kMostTargets = 1 << 20;
constexpr int kLanes = 8;  // Trees walked at once.
// Rows that walk those trees in turn, while they are in the cache. Their keys lie side by side.
constexpr int kRows = kernels::kSweptRows;
// A sweep costs by the branch and a walk by the row. Where no tree has more branches than this,
// a sweep pays if there are this few for each row.
constexpr size_t kMostSweptBranches = 64;
constexpr size_t kSweptBranchesPerRow = 2;

int64_t KeyOf(double x) {
  if (std::isnan(x)) return INT64_MAX;
  const int64_t bits = std::bit_cast<int64_t>(x);
  return bits < 0 ? -(bits & INT64_MAX) : bits;
}

absl::Status CheckIndex(int64_t index, int64_t count, std::string_view what) {
  if (index >= 0 && index < count) return absl::OkStatus();
  return InvalidModel("refers to ", what, " ", index, ", which is not in [0, ", count, ")");
}

absl::Status Check(const Forest& forest) {
  if (forest.targets < 1 || forest.targets > kMostTargets) {
    return InvalidModel("has ", forest.targets, " targets, but needs from 1 to ", kMostTargets);
  }
  if (!forest.base.empty() && std::ssize(forest.base) != forest.targets) {
    return InvalidModel("has ", Count(std::ssize(forest.base), "base value"), " for ",
                        Count(forest.targets, "target"));
  }
  const int64_t count = std::ssize(forest.nodes);
  for (const int64_t root : forest.roots) FRIEZE_TRY(CheckIndex(root, count, "node"));
  std::vector<int64_t> parents(count);
  for (const Forest::Node& node : forest.nodes) {
    for (const Forest::Vote& vote : node.votes) {
      FRIEZE_TRY(CheckIndex(vote.target, forest.targets, "target"));
    }
    if (node.test == Test::kLeaf) continue;
    FRIEZE_TRY(CheckIndex(node.feature, INT32_MAX, "feature"));
    for (const int64_t child : {node.if_true, node.if_false}) {
      FRIEZE_TRY(CheckIndex(child, count, "node"));
      ++parents[child];
    }
  }

  // Taking away the nodes that have no parent left takes them all, unless there is a cycle.
  std::vector<int64_t> taken;
  for (int64_t i = 0; i < count; ++i) {
    if (parents[i] == 0) taken.push_back(i);
  }
  for (size_t i = 0; i < taken.size(); ++i) {
    const Forest::Node& node = forest.nodes[taken[i]];
    if (node.test == Test::kLeaf) continue;
    for (const int64_t child : {node.if_true, node.if_false}) {
      if (--parents[child] == 0) taken.push_back(child);
    }
  }
  return std::ssize(taken) == count ? absl::OkStatus() : InvalidModel("has a tree with a cycle");
}

template <class T>
void MakeKeys(const Tensor& x, int64_t row, Ints features, int64_t* keys) {
  const T* values = Data<T>(x) + row * x.shape().back();
  for (const int64_t feature : features) {
    const int64_t key = KeyOf(static_cast<double>(values[feature]));
    keys[0] = key;
    keys[kRows] = key == INT64_MAX ? key : -key;
    keys += int64_t{2} * kRows;
  }
}

}  // namespace

class TreeEnsemble::Packed {
 public:
  using KeyMaker = void (*)(const Tensor& x, int64_t row, Ints features, int64_t* keys);

  // The forest's nodes keep their numbers, and the further steps of their tests come after them.
  explicit Packed(const Forest& forest)
      : steps_(forest.nodes.size()),
        roots_(forest.roots.begin(), forest.roots.end()),
        aggregate_(forest.aggregate),
        base_(forest.base) {
    base_.resize(forest.targets);
    std::map<int64_t, uint32_t> first_keys;
    for (uint32_t i = 0; i < forest.nodes.size(); ++i) {
      const Forest::Node& node = forest.nodes[i];
      first_votes_.push_back(votes_.size());
      votes_.insert(votes_.end(), node.votes.begin(), node.votes.end());
      Step step = {0, 0, {i, i}};
      if (node.test != Test::kLeaf) {
        const auto [first_key, is_new] = first_keys.emplace(node.feature, 2 * features_.size());
        if (is_new) features_.push_back(node.feature);
        step = Pack(node, first_key->second);
      }
      steps_[i] = step;
    }
    first_votes_.push_back(votes_.size());
    width_ = first_keys.empty() ? 0 : first_keys.rbegin()->first + 1;
    ListBranches();
  }

  int64_t targets() const { return std::ssize(base_); }
  int64_t width() const { return width_; }  // The least that a row may have.
  int64_t key_count() const { return std::max<int64_t>(2 * std::ssize(features_), 1); }

  // For up to kRows rows.
  void Score(const Tensor& x, KeyMaker make_keys, int64_t first_row, int64_t rows, int64_t* keys,
             double* scores) const {
    const bool sweeps =
        !branches_.empty() && branch_count_ <= kSweptBranchesPerRow * rows * roots_.size();
    // Leaves read the first key, even where nothing has a feature. A sweep reads every row.
    std::fill_n(keys, sweeps && rows < kRows ? key_count() * kRows : kRows, 0);
    for (int64_t row = 0; row < rows; ++row) make_keys(x, first_row + row, features_, keys + row);
    const bool adds = aggregate_ == Aggregate::kSum || aggregate_ == Aggregate::kAverage;
    std::fill_n(scores, rows * targets(), adds ? 0 : NAN);
    sweeps ? SweepTrees(rows, keys, adds, scores) : WalkTrees(rows, keys, adds, scores);
    const size_t shares =
        aggregate_ == Aggregate::kAverage ? std::max<size_t>(roots_.size(), 1) : 1;
    for (int64_t row = 0; row < rows; ++row) {
      for (const double base : base_) {
        *scores = base + (!adds && std::isnan(*scores) ? 0 : *scores / static_cast<double>(shares));
        ++scores;
      }
    }
  }

 private:
  using Lanes = std::array<uint32_t, kLanes>;

  // A leaf is a step that leads to itself.
  struct Step {
    int64_t bound = 0;
    uint32_t key = 0;
    std::array<uint32_t, 2> next = {};  // If the key is above the bound, and if it is not.
  };

  uint32_t Append(const Step& step) {
    steps_.push_back(step);
    return static_cast<uint32_t>(steps_.size() - 1);
  }

  // Returns the first step of a branch's test.
  Step Pack(const Forest::Node& node, uint32_t key) {
    uint32_t yes = static_cast<uint32_t>(node.if_true), no = static_cast<uint32_t>(node.if_false);
    const uint32_t if_nan = node.nan_is_true || node.test == Test::kUnequal ? yes : no;
    if (node.test == Test::kUnequal) std::swap(yes, no);

    if (node.test < Test::kEqual && !std::isnan(node.values[0])) {
      const bool upward = node.test == Test::kAtLeast || node.test == Test::kGreater;
      const bool strict = node.test == Test::kLess || node.test == Test::kGreater;
      const int64_t bound = KeyOf(upward ? -node.values[0] : node.values[0]) - strict;
      if (node.nan_is_true) return {-bound - 1, key + !upward, {yes, no}};
      return {bound, key + upward, {no, yes}};
    }
    // Only equality is left, since a comparison with a NaN is like equality to nothing.
    Step step = {INT64_MAX - 1, key, {if_nan, no}};
    for (const double value : node.values) {
      if (std::isnan(value)) continue;
      const uint32_t otherwise = Append(step);
      step = {KeyOf(value), key, {otherwise, Append({-KeyOf(value), key + 1, {otherwise, yes}})}};
    }
    return step;
  }

  // Leaves `branches_` empty if some tree is too large.
  void ListBranches() {
    for (const uint32_t root : roots_) {
      std::vector<kernels::Branch>& branches = branches_.emplace_back();
      std::vector<uint32_t> reached = {root};
      while (!reached.empty()) {
        const uint32_t node = reached.back();
        reached.pop_back();
        const Step& step = steps_[node];
        if (step.next[0] == node) continue;
        if (branches.size() == kMostSweptBranches) return branches_.clear();
        // A node that several lead to is listed after each.
        branches.push_back(
            {node, int64_t{step.key} * kRows, step.bound, step.next[0], step.next[1]});
        reached.insert(reached.end(), step.next.begin(), step.next.end());
      }
      branch_count_ += branches.size();
    }
  }

  void SweepTrees(int64_t rows, const int64_t* keys, bool adds, double* scores) const {
    std::array<int64_t, kRows> leaves;
    const int64_t stride = targets();
    for (size_t tree = 0; tree < roots_.size(); ++tree) {
      kernels::SweepTree(branches_[tree], roots_[tree], keys, leaves.data());
      for (int64_t row = 0; row < rows; ++row) Tally(leaves[row], adds, scores + row * stride);
    }
  }

  void WalkTrees(int64_t rows, const int64_t* keys, bool adds, double* scores) const {
    for (size_t tree = 0; tree < roots_.size(); tree += kLanes) {
      const size_t lanes = std::min<size_t>(kLanes, roots_.size() - tree);
      Lanes roots;
      for (size_t lane = 0; lane < kLanes; ++lane) roots[lane] = roots_[tree + lane % lanes];
      for (int64_t row = 0; row < rows; ++row) {
        const Lanes leaves = Walk(roots, keys + row);
        for (size_t lane = 0; lane < lanes; ++lane) {
          Tally(leaves[lane], adds, scores + row * targets());
        }
      }
    }
  }

  Lanes Walk(Lanes at, const int64_t* keys) const {
    for (uint32_t moved = 1; moved != 0;) {
      moved = 0;
#pragma GCC unroll 8
      for (uint32_t& place : at) {
        const Step& step = steps_[place];
        const uint32_t next = step.next[keys[size_t{step.key} * kRows] <= step.bound];
        moved |= next ^ place;
        place = next;
      }
    }
    return at;
  }

  void Tally(size_t leaf, bool adds, double* scores) const {
    for (size_t i = first_votes_[leaf]; i < first_votes_[leaf + 1]; ++i) {
      double& score = scores[votes_[i].target];
      const double weight = votes_[i].weight;
      if (adds) {
        score += weight;
      } else {
        score = aggregate_ == Aggregate::kMin ? std::fmin(score, weight) : std::fmax(score, weight);
      }
    }
  }

  std::vector<Step> steps_;
  std::vector<uint32_t> roots_;
  std::vector<std::vector<kernels::Branch>> branches_;  // By tree.
  size_t branch_count_ = 0;
  std::vector<int64_t> features_;    // Those that are tested, in the order of their keys.
  std::vector<size_t> first_votes_;  // By node.
  std::vector<Forest::Vote> votes_;
  Aggregate aggregate_;
  std::vector<double> base_;
  int64_t width_ = 0;
};

absl::StatusOr<TreeEnsemble> TreeEnsemble::Of(const Forest& forest, std::optional<DType> dtype) {
  FRIEZE_TRY(Check(forest));
  TreeEnsemble op;
  op.packed_ = std::make_shared<const Packed>(forest);
  op.dtype_ = dtype;
  return op;
}

namespace {

// The number of rows in input 0, once its rank is known.
Dim RowsOf(Solver& s) {
  const Fact x = s.input(0);
  Dim rows = Dim::Unknown();
  s.Given(x.shape(), [&](const Dims& shape) {
    if (!s.Require(shape.size() == 1 || shape.size() == 2,
                   "needs a vector or a matrix, but gets shape ", shape)) {
      return;
    }
    rows = shape.size() == 1 ? 1 : shape[0];
  });
  return rows;
}

}  // namespace

void TreeEnsemble::Rules(Solver& s) const {
  const Fact x = s.input(0), y = s.output(0);
  if (dtype_) {
    s.Equal(y.dtype(), dtype_);
  } else {
    s.Equal(y.dtype(), x.dtype());
  }
  s.Require(y.dtype(), IsFloat, "floats");
  s.Equal(y.shape(), {RowsOf(s), packed_->targets()});
  s.Require(x.dim(-1) >= packed_->width(), "needs at least ", packed_->width(),
            " features, but gets ", x.dim(-1));
}

KernelOr TreeEnsemble::Bind(Binder& b) const {
  FRIEZE_ASSIGN(
      const Packed::KeyMaker make_keys,
      Dispatch(kNumbers, b.input_dtype(0),
               []<class T>() -> absl::StatusOr<Packed::KeyMaker> { return &MakeKeys<T>; }));
  const auto prepare = [forest = packed_, make_keys](Setup& setup) -> RunnerOr {
    const int64_t rows = setup.output_shape(0)[0];
    const int64_t key_room = kRows * forest->key_count(), score_room = kRows * forest->targets();
    const size_t bytes_each = key_room * sizeof(int64_t) + score_room * sizeof(double);
    setup.NeedScratch(bytes_each * setup.workers().count());
    return [=](const Call& call) {
      call.workers().For(DivideUp(rows, kRows), [&](int64_t block, int worker) {
        auto* keys = reinterpret_cast<int64_t*>(call.scratch() + worker * bytes_each);
        auto* scores = reinterpret_cast<double*>(keys + key_room);
        const int64_t first = block * kRows, count = std::min<int64_t>(kRows, rows - first);
        forest->Score(call.input(0), make_keys, first, count, keys, scores);
        const int64_t targets = forest->targets();
        if (call.output(0).dtype() == DType::kFloat64) {
          std::copy_n(scores, count * targets, call.out<double>(0) + first * targets);
        } else {
          std::copy_n(scores, count * targets, call.out<float>(0) + first * targets);
        }
      });
      return absl::OkStatus();
    };
  };
  return Kernel{.prepare = prepare};
}

void ZipMap::Rules(Solver& s) const {
  s.Assign(0, {.kind = ValueKind::kSequence, .dtype = s.Summarize(0).dtype, .length = RowsOf(s)});
  s.Equal(s.input(1).rank(), 1);
  s.Equal(s.input(0).dim(-1), s.input(1).size(), "a score for each key");
}

KernelOr ZipMap::Bind(Binder& /*b*/) const {
  return Kernel::Making([](const Call& call) -> absl::Status {
    FRIEZE_ASSIGN(const Tensor x, Owned(call.input(0)));
    FRIEZE_ASSIGN(const Tensor keys, Owned(call.input(1)));
    if (keys.size() == 0) return InvalidInput("has no keys");
    Tensor row = Reshaped(x, keys.shape());
    std::vector<Value> maps;
    maps.reserve(x.size() / keys.size());
    for (size_t offset = 0; offset < x.byte_size(); offset += row.byte_size()) {
      TensorAccess::Point(row, Data<std::byte>(x) + offset, TensorAccess::owner(x));
      maps.push_back(Value::Map(keys, row));
    }
    call.Give(0, Value::Sequence(std::move(maps)));
    return absl::OkStatus();
  });
}

}  // namespace frieze

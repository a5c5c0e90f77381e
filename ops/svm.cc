#include "ops/svm.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <span>

#include "inference/binder.h"
#include "inference/solver.h"

namespace frieze {
namespace {

int64_t PairsOf(int64_t classes) { return classes * (classes - 1) / 2; }

// The rows that are worth a task, if each takes `work` operations.
int64_t Grain(int64_t work) { return 1 + 8192 / (work + 1); }

template <class T>
void DistancesFrom(std::span<const T> point, const T* __restrict columns, int64_t count,
                   T* __restrict sums) {
  std::fill_n(sums, count, 0);
  for (const T coordinate : point) {
    for (int64_t i = 0; i < count; ++i) {
      sums[i] += (coordinate - columns[i]) * (coordinate - columns[i]);
    }
    columns += count;
  }
}

// Minimises p'Qp over the p that sum to 1, a coordinate at a time.
class Coupling {
 public:
  explicit Coupling(size_t classes) : k_(classes), q_(k_ * k_), p_(k_), qp_(k_) {}

  void Solve(const float* firsts, float* probabilities) {
    constexpr int kMostSweeps = 100;
    constexpr double kTolerance = 0.005;
    std::fill(q_.begin(), q_.end(), 0);
    for (size_t i = 0; i < k_; ++i) {
      for (size_t j = i + 1; j < k_; ++j) {
        const double first = *firsts++, second = 1 - first;
        q_[i * k_ + i] += second * second;
        q_[j * k_ + j] += first * first;
        q_[i * k_ + j] = q_[j * k_ + i] = -first * second;
      }
    }
    std::fill(p_.begin(), p_.end(), 1 / static_cast<double>(k_));
    for (int sweep = 0; sweep < kMostSweeps; ++sweep) {
      for (size_t i = 0; i < k_; ++i) {
        qp_[i] = std::inner_product(p_.begin(), p_.end(), &q_[i * k_], 0.0);
      }
      const auto is_settled = [cost = Cost(), this](double slope) {
        return std::abs(slope - cost) < kTolerance / static_cast<double>(k_);
      };
      if (std::all_of(qp_.begin(), qp_.end(), is_settled)) break;
      for (size_t i = 0; i < k_; ++i) Improve(i);
    }
    std::copy(p_.begin(), p_.end(), probabilities);
  }

 private:
  double Cost() const { return std::inner_product(p_.begin(), p_.end(), qp_.begin(), 0.0); }

  void Improve(size_t i) {
    const double step = (Cost() - qp_[i]) / q_[i * k_ + i];
    p_[i] += step;
    for (size_t j = 0; j < k_; ++j) {
      qp_[j] = (qp_[j] + step * q_[i * k_ + j]) / (1 + step);
      p_[j] /= 1 + step;
    }
  }

  size_t k_;
  std::vector<double> q_, p_, qp_;
};

}  // namespace

void SquaredDistances::Rules(Solver& s) const {
  const Fact a = s.input(0), b = s.input(1), y = s.output(0);
  s.Require(a.dtype(), IsFloat, "floats");
  s.Equal(b.dtype(), a.dtype());
  s.Equal(y.dtype(), a.dtype());
  if (!s.Equal(a.rank(), 2) || !s.Equal(b.rank(), 2)) return;
  s.Equal(a.dim(1), b.dim(0), "one number of features");
  s.Equal(y.shape(), {a.dim(0), b.dim(1)});
}

KernelOr SquaredDistances::Bind(Binder& b) const {
  return Dispatch(kFloats, b.input_dtype(0), []<class T>() -> KernelOr {
    return Kernel::Running([](const Call& call) {
      const int64_t features = call.input_shape(1)[0], count = call.input_shape(1)[1];
      const auto task = [&](int64_t begin, int64_t end) {
        for (int64_t row = begin; row < end; ++row) {
          DistancesFrom(std::span<const T>(call.in<T>(0) + row * features, features), call.in<T>(1),
                        count, call.out<T>(0) + row * count);
        }
      };
      call.workers().ForRanges(call.input_shape(0)[0], Grain(features * count), task);
      return absl::OkStatus();
    });
  });
}

void VoteByPairs::Rules(Solver& s) const {
  const Fact x = s.input(0), scores = s.output(0), winners = s.output(1);
  const int64_t classes = std::ssize(bounds) - 1;
  for (const Fact& numbers : {x, s.input(1), s.input(2), scores}) {
    s.Equal(numbers.dtype(), DType::kFloat32);
  }
  s.Equal(winners.dtype(), DType::kInt64);
  if (!s.Equal(x.rank(), 2)) return;
  s.Equal(x.dim(1), bounds.back(), "a value for each support vector");
  s.Equal(s.input(1).size(), (classes - 1) * bounds.back(),
          "a coefficient for each support vector and other class");
  s.Equal(s.input(2).size(), PairsOf(classes), "an offset for each pair of classes");
  s.Equal(scores.shape(), {x.dim(0), PairsOf(classes)});
  s.Equal(winners.shape(), Dims{x.dim(0)});
}

KernelOr VoteByPairs::Bind(Binder& /*b*/) const {
  return Kernel::Running([*this](const Call& call) {
    const int64_t classes = std::ssize(bounds) - 1, vectors = bounds.back();
    const auto task = [&](int64_t begin, int64_t end) {
      std::vector<int> votes;
      for (int64_t row = begin; row < end; ++row) {
        const float* const values = call.in<float>(0) + row * vectors;
        // A class has no row of coefficients against itself.
        const auto share = [&](int64_t own, int64_t other) {
          const float* const weights = call.in<float>(1) + (other - (other > own)) * vectors;
          return std::inner_product(values + bounds[own], values + bounds[own + 1],
                                    weights + bounds[own], 0.0);
        };
        votes.assign(classes, 0);
        for (int64_t i = 0, pair = 0; i < classes; ++i) {
          for (int64_t j = i + 1; j < classes; ++j, ++pair) {
            const double score = share(i, j) + share(j, i) + call.in<float>(2)[pair];
            call.out<float>(0)[row * PairsOf(classes) + pair] = static_cast<float>(score);
            ++votes[score > 0 ? i : j];
          }
        }
        call.out<int64_t>(1)[row] = std::max_element(votes.begin(), votes.end()) - votes.begin();
      }
    };
    call.workers().ForRanges(call.input_shape(0)[0], Grain(classes * vectors), task);
    return absl::OkStatus();
  });
}

void CouplePairs::Rules(Solver& s) const {
  const Fact x = s.input(0), y = s.output(0);
  s.Equal(x.dtype(), DType::kFloat32);
  s.Equal(y.dtype(), DType::kFloat32);
  if (!s.Equal(x.rank(), 2)) return;
  s.Equal(x.dim(1), PairsOf(classes), "a probability for each pair of classes");
  s.Equal(y.shape(), {x.dim(0), classes});
}

KernelOr CouplePairs::Bind(Binder& /*b*/) const {
  return Kernel::Running([*this](const Call& call) {
    const auto task = [&](int64_t begin, int64_t end) {
      Coupling coupling(classes);
      for (int64_t row = begin; row < end; ++row) {
        coupling.Solve(call.in<float>(0) + row * PairsOf(classes),
                       call.out<float>(0) + row * classes);
      }
    };
    call.workers().ForRanges(call.input_shape(0)[0], Grain(16 * classes * classes), task);
    return absl::OkStatus();
  });
}

}  // namespace frieze

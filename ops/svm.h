// The parts of a support vector machine that are no matrix product. A classifier has a machine for
// each pair of classes, in the order (0, 1), (0, 2), ... (1, 2), ...

#ifndef FRIEZE_OPS_SVM_H_
#define FRIEZE_OPS_SVM_H_

#include <cstdint>
#include <string_view>
#include <vector>

#include "core/op.h"

namespace frieze {

// From each row of [N, K] to each column of [K, M], as [N, M]. It subtracts before it squares,
// since a matrix product would lose the distance between close points that are far from the origin.
struct SquaredDistances {
  std::string_view name() const { return "SquaredDistances"; }
  void Rules(Solver& s) const;
  KernelOr Bind(Binder& b) const;
  Reading Reads(const Builder& /*b*/, int input, int axis) const {
    return ApartIf(input == 0 && axis == 0);
  }
};

// The inputs are the kernel's values [N, vectors], the coefficients [classes - 1, vectors] and the
// offsets [pairs]. The outputs are the scores [N, pairs], where one above 0 is a vote for the first
// of the pair, and the class with the most votes [N].
struct VoteByPairs {
  std::vector<int64_t> bounds;  // Where each class's vectors start, and then their total.

  std::string_view name() const { return "VoteByPairs"; }
  void Rules(Solver& s) const;
  KernelOr Bind(Binder& b) const;
  Reading Reads(const Builder& /*b*/, int input, int axis) const {
    return ApartIf(input == 0 && axis == 0);
  }
};

// The probabilities [N, classes] that best fit those of the first of each pair, [N, pairs], by the
// second method of Wu, Lin and Weng (2004). It stops where LIBSVM does, which is early enough to
// show.
struct CouplePairs {
  int64_t classes;

  std::string_view name() const { return "CouplePairs"; }
  void Rules(Solver& s) const;
  KernelOr Bind(Binder& b) const;
  Reading Reads(const Builder& /*b*/, int input, int axis) const {
    return ApartIf(input == 0 && axis == 0);
  }
};

}  // namespace frieze

#endif  // FRIEZE_OPS_SVM_H_

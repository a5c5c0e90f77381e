#ifndef FRIEZE_KERNELS_TREE_SWEEP_H_
#define FRIEZE_KERNELS_TREE_SWEEP_H_

#include <cstdint>
#include <span>

namespace frieze::kernels {

inline constexpr int kSweptRows = 32;

// A node of a decision tree, which sends a row on by whether one of its keys is above a bound.
struct Branch {
  int64_t node;
  int64_t key;  // Where the rows' keys start.
  int64_t bound;
  int64_t if_above;
  int64_t otherwise;
};

// Finds the leaves that kSweptRows rows reach from `root`. Each branch is put to all the rows at
// once, so this suits small trees. A branch comes before those that it leads to.
void SweepTree(std::span<const Branch> branches, int64_t root, const int64_t* keys,
               int64_t* leaves);

}  // namespace frieze::kernels

#endif  // FRIEZE_KERNELS_TREE_SWEEP_H_

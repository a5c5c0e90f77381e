// Ops that sum up each channel over a sliding window, or over a whole picture.

#ifndef FRIEZE_OPS_POOL_H_
#define FRIEZE_OPS_POOL_H_

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "core/op.h"
#include "ops/window.h"

namespace frieze {

// Padding has no values. A window that holds nothing else gives -inf or the least integer as its
// maximum, and otherwise 0.
enum class Pooling : uint8_t {
  kMax,  // NaN if any value is.
  kSum,
  kMean,
  kMeanWithPadding,  // Divides by a count that takes in the padding, but not what ceil_mode adds.
};

// Pools input 0. Inputs 1 and 2, if present, stand for `sizes` and the window's strides, and have
// entries for the batch and the channels too, which must be 1.
struct Pool {
  static constexpr Traits kTraits = {.spatial = true};

  Pooling pooling;
  std::vector<int64_t> sizes = {};  // Of the window, along each spatial axis.
  Window window = {};
  Layout layout = Layout::kChannelsFirst;

  std::string_view name() const;
  void Rules(Solver& s) const;
  KernelOr Bind(Binder& b) const;
  Reading Reads(const Builder& /*b*/, int input, int axis) const {
    return ApartIf(input == 0 && axis == 0);
  }
  void Gradient(Backward& g) const;
  std::optional<Edges> Reorder(Builder& b, Ints order) const;
};

// Where in input 0 each maximum that `pool` finds lies, as an int64 index among all the elements.
// The first of equals wins, and a window of nothing but padding gives -1.
struct MaxPoolIndices {
  Pool pool;
  bool counts_batch = true;   // Otherwise the indices start again in each picture.
  bool column_major = false;  // The first spatial axis varies fastest.

  std::string_view name() const { return "MaxPoolIndices"; }
  void Rules(Solver& s) const;
  KernelOr Bind(Binder& b) const;
};

// Zeros, but for each element of input 0 at its index in input 1. Input 2 is the output's shape,
// which without it is the least that such a window pools to input 0's. Channels come first.
struct MaxUnpool {
  std::vector<int64_t> sizes;
  Window window = {};

  std::string_view name() const { return "MaxUnpool"; }
  void Rules(Solver& s) const;
  KernelOr Bind(Binder& b) const;
};

// Pools all the spatial axes down to size 1.
struct GlobalPool {
  Pooling pooling;
  Layout layout = Layout::kChannelsFirst;

  std::string_view name() const { return "GlobalPool"; }
  void Rules(Solver& s) const;
  EdgesOr Lower(Builder& b) const;
};

}  // namespace frieze

#endif  // FRIEZE_OPS_POOL_H_

#ifndef FRIEZE_OPS_PAD_H_
#define FRIEZE_OPS_PAD_H_

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "core/op.h"
#include "kernels/pad_mode.h"

namespace frieze {

struct Node;

// Adds margins to input 0. Input 1 lists their widths: first those before each axis, and then those
// after. Input 2 is the constant, or else it is zero. Input 3 lists the axes, or else they are all.
//
// A negative width crops, and the margins are made from what is left.
struct Pad {
  PadMode mode = PadMode::kConstant;
  // As in TensorFlow: input 1 has a row of [before, after] for each axis, and none is negative.
  bool in_pairs = false;

  std::string_view name() const { return "Pad"; }
  void Rules(Solver& s) const;
  KernelOr Bind(Binder& b) const;
  Reading Reads(const Builder& b, int input, int axis) const;
  void Gradient(Backward& g) const;
  std::optional<Edges> Reorder(Builder& b, Ints order) const;
};

struct Margins {
  int64_t before = 0;
  int64_t after = 0;
};

// The margins on every axis, if `node` is a Pad that is known to add zeros and to crop nothing. A
// window op can take such margins over. `b` may be the builder of any node in the same graph.
std::optional<std::vector<Margins>> ZeroMargins(const Node& node, const Builder& b);

// Crops input 0, or pads it with zeros, to the sizes in input 1, keeping it centred. Of an odd
// difference the greater half is at the end. Input 2 lists the axes, or else they are all.
struct CenterCropPad {
  std::string_view name() const { return "CenterCropPad"; }
  void Rules(Solver& s) const;
  KernelOr Bind(Binder& b) const;
  void Gradient(Backward& g) const;
};

// Moves the elements of input 0 toward the end, and those that pass it round to the start. Input 1
// lists how far, and input 2 on which axes; both may be scalars. Shifts on one axis add up.
struct Roll {
  std::string_view name() const { return "Roll"; }
  void Rules(Solver& s) const;
  KernelOr Bind(Binder& b) const;
  void Gradient(Backward& g) const;
};

}  // namespace frieze

#endif  // FRIEZE_OPS_PAD_H_

// Ops that move blocks of a picture to and from its channels, or its batch.

#ifndef FRIEZE_OPS_BLOCKS_H_
#define FRIEZE_OPS_BLOCKS_H_

#include <cstdint>
#include <optional>
#include <string_view>

#include "core/op.h"
#include "ops/window.h"

namespace frieze {

// How a square block of pixels lies in the channels of one pixel, in a tensor of rank 4.
struct DepthBlocks {
  int64_t size = 2;
  Layout layout = Layout::kChannelsLast;
  // The deep channels count [channel, row, column], which ONNX calls CRD and PyTorch a pixel
  // shuffle; or else [row, column, channel].
  bool channel_major = false;
};

struct DepthToSpace {
  DepthBlocks blocks = {};

  std::string_view name() const { return "DepthToSpace"; }
  void Rules(Solver& s) const;
  KernelOr Bind(Binder& b) const;
  Reading Reads(const Builder& /*b*/, int /*input*/, int axis) const { return ApartIf(axis == 0); }
  void Gradient(Backward& g) const;
  std::optional<Edges> Reorder(Builder& b, Ints order) const;
};

// The inverse of DepthToSpace.
struct SpaceToDepth {
  DepthBlocks blocks = {};

  std::string_view name() const { return "SpaceToDepth"; }
  void Rules(Solver& s) const;
  KernelOr Bind(Binder& b) const;
  Reading Reads(const Builder& /*b*/, int /*input*/, int axis) const { return ApartIf(axis == 0); }
  void Gradient(Backward& g) const;
  std::optional<Edges> Reorder(Builder& b, Ints order) const;
};

// Input 1 lists the sizes of a block on the M axes after the batch, and input 2, [M, 2], the zeros
// to put before and after each. Each place in a block then becomes a batch of its own, and these
// are joined in row-major order.
struct SpaceToBatch {
  std::string_view name() const { return "SpaceToBatch"; }
  void Rules(Solver& s) const;
  KernelOr Bind(Binder& b) const;
  void Gradient(Backward& g) const;
};

// The inverse of SpaceToBatch: input 2 says how much to crop.
struct BatchToSpace {
  std::string_view name() const { return "BatchToSpace"; }
  void Rules(Solver& s) const;
  KernelOr Bind(Binder& b) const;
  void Gradient(Backward& g) const;
};

}  // namespace frieze

#endif  // FRIEZE_OPS_BLOCKS_H_

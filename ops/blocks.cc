#include "ops/blocks.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "inference/binder.h"
#include "inference/builder.h"
#include "inference/solver.h"
#include "ops/backward.h"
#include "ops/copying.h"
#include "ops/transpose.h"

namespace frieze {
namespace {

using kernels::StridedCopy;
using kernels::View;

// ---- Depth.

struct PictureAxes {
  int channels, rows, columns;
};

PictureAxes AxesOf(const DepthBlocks& blocks) {
  const int rows = FirstSpatialAxis(blocks.layout);
  return {ChannelAxis(blocks.layout, 4), rows, rows + 1};
}

// What both directions have in common. Returns the input's shape, if the rules may go on.
std::optional<Dims> StartDepthRules(Solver& s, const DepthBlocks& blocks) {
  const Fact x = s.input(0), y = s.output(0);
  s.Equal(y.dtype(), x.dtype());
  s.Require(blocks.size >= 1, "needs a block size above 0, but gets ", blocks.size);
  if (!s.Equal(x.rank(), 4)) return std::nullopt;
  return Dims{x.dim(0), x.dim(1), x.dim(2), x.dim(3)};
}

// Both tensors seen as [batch, row, row in block, column, column in block, channel].
struct DepthViews {
  Shape shape;
  View deep, wide;
};

DepthViews ViewsOf(const DepthBlocks& blocks, const Shape& deep, const Shape& wide) {
  const auto [c, h, w] = AxesOf(blocks);
  const int64_t size = blocks.size;
  const std::vector<int64_t> d = Strides(deep), s = Strides(wide);
  const int64_t next_column = blocks.channel_major ? d[c] : wide[c] * d[c];
  const int64_t next_channel = blocks.channel_major ? size * size * d[c] : d[c];
  return {.shape = {deep[0], deep[h], size, deep[w], size, wide[c]},
          .deep = {{d[0], d[h], size * next_column, d[w], next_column, next_channel}},
          .wide = {{s[0], size * s[h], s[h], size * s[w], s[w], s[c]}}};
}

template <class DepthOp>
std::optional<Edges> InOtherLayout(DepthOp op, Builder& b, Ints order) {
  const bool is_last = op.blocks.layout == Layout::kChannelsLast;
  const Shape wanted = is_last ? Shape{0, 3, 1, 2} : ChannelsLastOrder(4);
  if (!std::equal(order.begin(), order.end(), wanted.begin(), wanted.end())) return std::nullopt;
  op.blocks.layout = is_last ? Layout::kChannelsFirst : Layout::kChannelsLast;
  return Edges{Untransposed(b, b.Add(op, {Transposed(b, b.input(0), order)}), order)};
}

// ---- Batch.

// One blocked axis. Its margins are padded on, or cropped off.
struct Blocked {
  Dim block, before, after;
};

// What both directions have in common. `finish` gets the input's shape and its blocked axes.
void BatchRules(Solver& s, absl::FunctionRef<void(Dims&, const std::vector<Blocked>&)> finish) {
  const Fact x = s.input(0), block = s.input(1), margins = s.input(2), y = s.output(0);
  s.Equal(y.dtype(), x.dtype());
  s.Equal(y.rank(), x.rank());
  s.Require(block.dtype(), IsInteger, "integer block sizes");
  s.Require(margins.dtype(), IsInteger, "integer margins");
  s.Equal(block.rank(), 1);
  s.Equal(margins.shape(), {block.dim(0), 2});

  s.Given(x.shape(), block.elements(), margins.elements(),
          [&](Dims shape, const Dims& sizes, const Dims& pairs) {
            if (!s.Require(sizes.size() < shape.size(), "needs a batch axis and ", sizes.size(),
                           " more, but gets shape ", shape)) {
              return;
            }
            std::vector<Blocked> axes;
            for (size_t i = 0; i < sizes.size(); ++i) {
              axes.push_back({sizes[i], pairs[2 * i], pairs[2 * i + 1]});
              s.Require(sizes[i] >= 1, "needs block sizes above 0, but gets ", sizes);
              s.Require(axes[i].before >= 0, "needs margins of 0 or more, but gets ", pairs);
              s.Require(axes[i].after >= 0, "needs margins of 0 or more, but gets ", pairs);
            }
            finish(shape, axes);
            s.Equal(y.shape(), shape);
          });
}

// A stretch of a blocked axis that is the same places in each of some consecutive blocks.
struct Stretch {
  int64_t first_block, blocks, first_place, places;
};

// Covers [begin, end) with the end of one block, whole blocks, and the start of another.
std::vector<Stretch> Stretches(int64_t begin, int64_t end, int64_t block) {
  std::vector<Stretch> stretches;
  while (begin < end) {
    const int64_t place = begin % block;
    const int64_t places = std::min(block - place, end - begin);
    const int64_t blocks = places == block ? (end - begin) / block : 1;
    stretches.push_back({begin / block, blocks, place, places});
    begin += blocks * places;
  }
  return stretches;
}

// Part of the batched tensor, and where it lies in the spatial one, which for a margin is nowhere.
struct Box {
  Shape shape;
  View batched, spatial;
  bool in_margin = false;
};

// Cuts the batched tensor into a few boxes, each of which is one strided copy.
absl::StatusOr<std::vector<Box>> Boxes(Setup& setup, const Shape& batched, const Shape& spatial) {
  constexpr size_t kMostBoxes = 1 << 14;
  const std::vector<int64_t> block = setup.ReadInts(1), margins = setup.ReadInts(2);
  const std::vector<int64_t> b = Strides(batched), s = Strides(spatial);
  const std::vector<int64_t> place_strides = Strides(block);

  std::vector<Box> boxes = {{{spatial[0], b[block.size()]}, {{b[0], 1}}, {{s[0], 1}}}};
  for (size_t i = 0; i < block.size(); ++i) {
    const size_t axis = i + 1;
    const int64_t next_place = place_strides[i] * spatial[0] * b[0];
    const int64_t before = margins[2 * i], padded = batched[axis] * block[i];
    std::vector<Box> finer;
    const auto add = [&](const Box& outer, int64_t begin, int64_t end, bool in_margin) {
      for (const Stretch& stretch : Stretches(begin, end, block[i])) {
        Box& box = finer.emplace_back(outer);
        box.in_margin = in_margin;
        box.shape.insert(box.shape.end(), {stretch.blocks, stretch.places});
        box.batched.strides.insert(box.batched.strides.end(), {b[axis], next_place});
        box.batched.offset += stretch.first_block * b[axis] + stretch.first_place * next_place;
        box.spatial.strides.insert(box.spatial.strides.end(), {block[i] * s[axis], s[axis]});
        box.spatial.offset +=
            (stretch.first_block * block[i] + stretch.first_place - before) * s[axis];
      }
    };
    for (const Box& box : boxes) {
      if (box.in_margin) {
        add(box, 0, padded, true);
      } else {
        add(box, 0, before, true);
        add(box, before, before + spatial[axis], false);
        add(box, before + spatial[axis], padded, true);
      }
    }
    if (finer.size() > kMostBoxes) return NotSupported("has blocks on too many axes: ", block);
    boxes = std::move(finer);
  }
  return boxes;
}

}  // namespace

void DepthToSpace::Rules(Solver& s) const {
  s.Given(StartDepthRules(s, blocks), [&](Dims shape) {
    const PictureAxes axes = AxesOf(blocks);
    const Dim area = Dim(blocks.size) * blocks.size;
    s.Require(shape[axes.channels] % area == 0, "needs a multiple of ", area,
              " channels, but gets ", shape[axes.channels]);
    shape[axes.channels] = shape[axes.channels] / area;
    shape[axes.rows] *= blocks.size;
    shape[axes.columns] *= blocks.size;
    s.Equal(s.output(0).shape(), shape);
  });
}

KernelOr DepthToSpace::Bind(Binder& b) const {
  return CopyingKernel([blocks = blocks, dtype = b.input_dtype(0)](Setup& setup) {
    const DepthViews views = ViewsOf(blocks, setup.input_shape(0), setup.output_shape(0));
    return StridedCopy(dtype, views.shape, views.deep, views.wide);
  });
}

std::optional<Edges> DepthToSpace::Reorder(Builder& b, Ints order) const {
  return InOtherLayout(*this, b, order);
}

void SpaceToDepth::Rules(Solver& s) const {
  s.Given(StartDepthRules(s, blocks), [&](Dims shape) {
    const PictureAxes axes = AxesOf(blocks);
    for (const int axis : {axes.rows, axes.columns}) {
      s.Require(shape[axis] % blocks.size == 0, "needs a multiple of ", blocks.size, " on axis ",
                axis, ", but gets ", shape[axis]);
      shape[axis] = shape[axis] / blocks.size;
      shape[axes.channels] *= blocks.size;
    }
    s.Equal(s.output(0).shape(), shape);
  });
}

KernelOr SpaceToDepth::Bind(Binder& b) const {
  return CopyingKernel([blocks = blocks, dtype = b.input_dtype(0)](Setup& setup) {
    const DepthViews views = ViewsOf(blocks, setup.output_shape(0), setup.input_shape(0));
    return StridedCopy(dtype, views.shape, views.wide, views.deep);
  });
}

std::optional<Edges> SpaceToDepth::Reorder(Builder& b, Ints order) const {
  return InOtherLayout(*this, b, order);
}

void SpaceToBatch::Rules(Solver& s) const {
  BatchRules(s, [&](Dims& shape, const std::vector<Blocked>& axes) {
    for (size_t i = 0; i < axes.size(); ++i) {
      const Dim padded = axes[i].before + shape[i + 1] + axes[i].after;
      s.Require(padded % axes[i].block == 0, "needs a multiple of ", axes[i].block, " on axis ",
                i + 1, " after padding, but gets ", padded);
      shape[i + 1] = padded / axes[i].block;
      shape[0] *= axes[i].block;
    }
  });
}

KernelOr SpaceToBatch::Bind(Binder& b) const {
  return Kernel{.prepare = [zero = Tensor(b.input_dtype(0), {})](Setup& setup) -> RunnerOr {
    FRIEZE_ASSIGN(const std::vector<Box> boxes,
                  Boxes(setup, setup.output_shape(0), setup.input_shape(0)));
    std::vector<StridedCopy> copies, fills;
    for (const Box& box : boxes) {
      if (box.in_margin) {
        fills.emplace_back(zero.dtype(), box.shape, View{Shape(box.shape.size())}, box.batched);
      } else {
        copies.emplace_back(zero.dtype(), box.shape, box.spatial, box.batched);
      }
    }
    return [zero, copies, fills](const Call& call) {
      void* y = call.out<void>(0);
      for (const StridedCopy& copy : copies) copy.Run(call.in<void>(0), y, call.workers());
      for (const StridedCopy& fill : fills) fill.Run(zero.data(), y, call.workers());
      return absl::OkStatus();
    };
  }};
}

void BatchToSpace::Rules(Solver& s) const {
  BatchRules(s, [&](Dims& shape, const std::vector<Blocked>& axes) {
    Dim places = 1;
    for (size_t i = 0; i < axes.size(); ++i) {
      const Dim whole = shape[i + 1] * axes[i].block;
      shape[i + 1] = whole - axes[i].before - axes[i].after;
      s.Require(shape[i + 1] >= 0, "cannot crop ", axes[i].before, " and ", axes[i].after,
                " from a size of ", whole, " on axis ", i + 1);
      places *= axes[i].block;
    }
    s.Require(shape[0] % places == 0, "needs a batch that is a multiple of ", places, ", but gets ",
              shape[0]);
    shape[0] = shape[0] / places;
  });
}

KernelOr BatchToSpace::Bind(Binder& b) const {
  return Kernel{.prepare = [dtype = b.input_dtype(0)](Setup& setup) -> RunnerOr {
    FRIEZE_ASSIGN(const std::vector<Box> boxes,
                  Boxes(setup, setup.input_shape(0), setup.output_shape(0)));
    std::vector<StridedCopy> copies;
    for (const Box& box : boxes) {
      if (!box.in_margin) copies.emplace_back(dtype, box.shape, box.batched, box.spatial);
    }
    return [copies](const Call& call) {
      for (const StridedCopy& copy : copies) {
        copy.Run(call.in<void>(0), call.out<void>(0), call.workers());
      }
      return absl::OkStatus();
    };
  }};
}

void DepthToSpace::Gradient(Backward& g) const { g.Give(0, g.Add(SpaceToDepth{blocks}, {g.dy()})); }

void SpaceToDepth::Gradient(Backward& g) const { g.Give(0, g.Add(DepthToSpace{blocks}, {g.dy()})); }

void SpaceToBatch::Gradient(Backward& g) const {
  g.Give(0, g.Add(BatchToSpace(), {g.dy(), g.x(1), g.x(2)}));
}

void BatchToSpace::Gradient(Backward& g) const {
  g.Give(0, g.Add(SpaceToBatch(), {g.dy(), g.x(1), g.x(2)}));
}

}  // namespace frieze

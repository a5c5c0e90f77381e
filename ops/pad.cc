#include "ops/pad.h"

#include <algorithm>

#include "inference/binder.h"
#include "inference/builder.h"
#include "kernels/pad.h"
#include "ops/backward.h"
#include "ops/indexing.h"

namespace frieze {
namespace {

using kernels::PadAxis;

// The widths before and after the axis that is listed i-th.
template <class T>
std::pair<T, T> Widths(const Pad& op, const std::vector<T>& widths, size_t i) {
  if (op.in_pairs) return {widths[2 * i], widths[2 * i + 1]};
  return {widths[i], widths[widths.size() / 2 + i]};
}

int ListedAxis(Ints axes, size_t i, size_t rank) {
  return axes.empty() ? static_cast<int>(i) : WrapAxis(axes[i], rank);
}

std::vector<Margins> MarginsByAxis(const Pad& op, const std::vector<int64_t>& widths, Ints axes,
                                   size_t rank) {
  std::vector<Margins> margins(rank);
  for (size_t i = 0; i < widths.size() / 2; ++i) {
    Margins& own = margins[ListedAxis(axes, i, rank)];
    std::tie(own.before, own.after) = Widths(op, widths, i);
  }
  return margins;
}

// What cropping leaves of an axis. It is negative if the crops overlap.
Dim Kept(const Dim& size, const Dim& before, const Dim& after) {
  return size + Min(before, 0) + Min(after, 0);
}

Dim PaddedSize(Solver& s, const Pad& op, int axis, const Dim& size, const Dim& before,
               const Dim& after) {
  Dim padded = size + before + after;
  s.Require(op.in_pairs ? before >= 0 && after >= 0 : padded >= 0, "cannot pad axis ", axis,
            ", of size ", size, ", by ", before, " and ", after);
  if (op.mode != PadMode::kConstant) {
    const Dim width = Max(before, after);
    const Dim sources = op.mode == PadMode::kReflect     ? width + 1
                        : op.mode == PadMode::kSymmetric ? width
                                                         : 1;
    const Dim kept = Kept(size, before, after);
    s.Require(width <= 0 || kept >= sources, "needs a size of at least ", sources, " on axis ",
              axis, " to make a margin of ", width, ", but gets ", kept);
  }
  return padded;
}

// `place` changes the axes of input 0, which start out whole. The constant is input 2.
Kernel PadKernel(DType dtype, PadMode mode, bool has_constant,
                 std::function<void(Setup&, std::span<PadAxis>)> place) {
  return {.prepare = [=, place = std::move(place)](Setup& setup) -> RunnerOr {
    std::vector<PadAxis> axes;
    for (const int64_t size : setup.input_shape(0)) axes.push_back(PadAxis::Whole(size));
    place(setup, axes);
    return [has_constant, padder = kernels::Padder(dtype, mode, axes)](const Call& call) {
      padder.Run(call.in<void>(0), has_constant ? call.in<void>(2) : nullptr, call.out<void>(0),
                 call.workers());
      return absl::OkStatus();
    };
  }};
}

PadAxis WithMargins(int64_t size, Margins margins, int64_t output_size) {
  const int64_t first = -std::clamp<int64_t>(margins.before, -size, 0);
  const int64_t kept = *Max(Kept(size, -first, margins.after), 0).constant();
  return {size, first, kept, std::max<int64_t>(margins.before, 0), output_size};
}

bool IsZero(const Tensor& tensor) {
  const auto* bytes = Data<char>(tensor);
  return tensor.dtype() != DType::kString &&
         std::all_of(bytes, bytes + tensor.byte_size(), [](char byte) { return byte == 0; });
}

}  // namespace

void Pad::Rules(Solver& s) const {
  const Fact x = s.input(0), widths = s.input(1), y = s.output(0);
  const Fact constant = s.optional_input(2), axes = s.optional_input(3);
  s.Equal(y.dtype(), x.dtype());
  s.Equal(constant.dtype(), x.dtype());
  if (constant.present()) s.Equal(constant.size(), 1, "one value to pad with");
  s.Equal(y.rank(), x.rank());
  s.Require(widths.dtype(), IsInteger, "integer widths");
  if (!axes.present()) s.Given(widths.size(), [&](int64_t n) { s.Equal(x.rank(), n / 2); });

  s.Given(x.shape(), axes.ints(), [&](Dims dims, Ints listed) {
    const size_t count = axes.present() ? listed.size() : dims.size();
    s.Equal(widths.shape(), in_pairs ? Dims{count, 2} : Dims{2 * count});
    const auto padded = DistinctAxes(s, listed, count, std::ssize(dims));
    s.Given(widths.elements(), [&](const Dims& all) {
      for (size_t i = 0; i < count; ++i) {
        const int axis = (*padded)[i];
        const auto [before, after] = Widths(*this, all, i);
        dims[axis] = PaddedSize(s, *this, axis, dims[axis], before, after);
      }
      s.Equal(y.shape(), dims);
    });
  });
  s.Moves({0, 2});
}

KernelOr Pad::Bind(Binder& b) const {
  const auto place = [*this](Setup& setup, std::span<PadAxis> axes) {
    const std::vector<Margins> margins =
        MarginsByAxis(*this, setup.ReadInts(1), setup.ReadInts(3), axes.size());
    for (size_t i = 0; i < axes.size(); ++i) {
      axes[i] = WithMargins(axes[i].input_size, margins[i], setup.output_shape(0)[i]);
    }
  };
  return PadKernel(b.input_dtype(0), mode, b.has_input(2), place);
}

std::optional<Edges> Pad::Reorder(Builder& b, Ints order) const {
  return ReorderListedAxes(b, order, order.size());
}

std::optional<std::vector<Margins>> ZeroMargins(const Node& node, const Builder& b) {
  const Pad* pad = node.op.As<Pad>();
  if (pad == nullptr || pad->mode != PadMode::kConstant) return std::nullopt;
  Edges inputs = node.inputs;
  inputs.resize(4, Edge::kNone);
  if (inputs[2] != Edge::kNone) {
    const std::optional<Tensor> constant = b.tensor(inputs[2]);
    if (!constant || !IsZero(*constant)) return std::nullopt;
  }
  const std::optional<int> rank = b.rank(inputs[0]);
  const std::optional<Shape> widths = b.ints(inputs[1]);
  const std::optional<Shape> axes = inputs[3] == Edge::kNone ? Shape() : b.ints(inputs[3]);
  if (!rank || !widths || !axes ||
      std::any_of(widths->begin(), widths->end(), [](int64_t width) { return width < 0; })) {
    return std::nullopt;
  }
  return MarginsByAxis(*pad, *widths, *axes, *rank);
}

void CenterCropPad::Rules(Solver& s) const {
  const Fact x = s.input(0), sizes = s.input(1), axes = s.optional_input(2), y = s.output(0);
  s.Equal(y.dtype(), x.dtype());
  s.Equal(y.rank(), x.rank());
  s.Given(x.shape(), axes.ints(), [&](Dims dims, Ints listed) {
    const size_t count = axes.present() ? listed.size() : dims.size();
    RequireVector(s, sizes, count);
    s.Given(sizes.elements(), DistinctAxes(s, listed, count, std::ssize(dims)),
            [&](const Dims& wanted, const std::vector<int>& changed) {
              for (size_t i = 0; i < count; ++i) dims[changed[i]] = wanted[i];
              s.Equal(y.shape(), dims);
            });
  });
  s.Moves({0});
}

KernelOr CenterCropPad::Bind(Binder& b) const {
  const auto place = [](Setup& setup, std::span<PadAxis> axes) {
    for (size_t i = 0; i < axes.size(); ++i) {
      const int64_t size = setup.output_shape(0)[i];
      const int64_t growth = size - axes[i].input_size;
      axes[i] = WithMargins(axes[i].input_size, {growth / 2, growth - growth / 2}, size);
    }
  };
  return PadKernel(b.input_dtype(0), PadMode::kConstant, false, place);
}

void Roll::Rules(Solver& s) const {
  const Fact x = s.input(0), shifts = s.input(1), axes = s.input(2);
  KeepsType(s, x, s.output(0));
  s.Require(shifts.dtype(), IsInteger, "integer shifts");
  s.Equal(shifts.shape(), axes.shape());
  s.Given(x.rank(), axes.ints(), [&](int rank, Ints listed) {
    for (const int64_t axis : listed) s.Axis(axis, rank);
  });
  s.Moves({0});
}

// A roll is a wrapped margin before the elements, which pushes as many off the end.
KernelOr Roll::Bind(Binder& b) const {
  const auto place = [](Setup& setup, std::span<PadAxis> axes) {
    const std::vector<int64_t> shifts = setup.ReadInts(1);
    const std::vector<int64_t> listed = setup.ReadInts(2);
    for (size_t i = 0; i < listed.size(); ++i) {
      PadAxis& axis = axes[WrapAxis(listed[i], axes.size())];
      axis.before = (axis.before + shifts[i] % axis.kept + axis.kept) % axis.kept;
    }
  };
  return PadKernel(b.input_dtype(0), PadMode::kWrap, false, place);
}

void Pad::Gradient(Backward& g) const {
  Edges inputs = g.inputs();
  if (g.input(2) != Edge::kNone) inputs[2] = Edge::kNone;
  g.GiveMoved(inputs);
  if (!g.wants(2)) return;
  inputs[0] = g.Zeros(g.x()) + 1;
  const Wire margins = Where(Equal(g.Make(*this, inputs), 0), g.dy(), 0);
  g.Give(2, g.Sum(margins, g.AxesFrom(0, g.y())));
}

void CenterCropPad::Gradient(Backward& g) const { g.GiveMoved(); }

void Roll::Gradient(Backward& g) const { g.GiveMoved(); }

Reading Pad::Reads(const Builder& b, int input, int /*axis*/) const {
  const std::optional<std::vector<int64_t>> widths = b.ints(b.input(1));
  const auto crops = [](int64_t width) { return width < 0; };
  return ApartIf(input == 0 && widths && std::none_of(widths->begin(), widths->end(), crops));
}

}  // namespace frieze

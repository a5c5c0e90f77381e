#include "ops/reverse.h"

#include <algorithm>

#include "inference/binder.h"
#include "kernels/gather.h"
#include "ops/backward.h"
#include "ops/copying.h"
#include "ops/indexing.h"

namespace frieze {

void Reverse::Rules(Solver& s) const {
  const Fact x = s.input(0), axes = s.input(1);
  KeepsType(s, x, s.output(0));
  s.Equal(axes.rank(), 1);
  if (by_mask) {
    s.Equal(axes.dtype(), DType::kBool);
    s.Equal(x.rank(), axes.dim(0));
  } else {
    s.Given(x.rank(), axes.ints(),
            [&](int rank, Ints listed) { DistinctAxes(s, listed, listed.size(), rank); });
  }
  s.Moves({0});
}

KernelOr Reverse::Bind(Binder& b) const {
  return CopyingKernel([*this, dtype = b.input_dtype(0)](Setup& setup) {
    const Shape& shape = setup.input_shape(0);
    const std::vector<int64_t> axes = setup.ReadInts(1);
    kernels::View view = {Strides(shape)};
    for (int i = 0; i < std::ssize(axes); ++i) {
      if (by_mask && axes[i] == 0) continue;
      const int axis = by_mask ? i : WrapAxis(axes[i], shape.size());
      view.offset += (shape[axis] - 1) * view.strides[axis];
      view.strides[axis] *= -1;
    }
    return kernels::StridedCopy(dtype, shape, view);
  });
}

void ReverseSequence::Rules(Solver& s) const {
  const Fact x = s.input(0), lengths = s.input(1);
  KeepsType(s, x, s.output(0));
  s.Given(x.rank(), [&](int rank) {
    if (DistinctAxes(s, Shape{batch_axis, time_axis}, 2, rank)) {
      RequireVector(s, lengths, x.dim(batch_axis));
    }
  });
  s.Moves({0});
}

KernelOr ReverseSequence::Bind(Binder& b) const {
  return Kernel{.prepare = [*this, dtype = b.input_dtype(0)](Setup& setup) -> RunnerOr {
    const Ints shape = setup.input_shape(0);
    const int batch = WrapAxis(batch_axis, shape.size());
    const int time = WrapAxis(time_axis, shape.size());
    const std::vector<int64_t> lengths = setup.ReadInts(1);
    for (const int64_t length : lengths) {
      if (length < 0 || length > shape[time]) {
        return InvalidInput("needs lengths from 0 to ", shape[time], ", but gets ", length);
      }
    }

    // A row spans the axes that come after both.
    const Ints table = shape.first(std::max(batch, time) + 1);
    const std::vector<int64_t> strides = Strides(table);
    const int64_t count = Product(table);
    const kernels::GatherSizes sizes = {
        .rows = count, .picks = count, .width = Product(shape.subspan(table.size()))};
    setup.NeedScratch(count * sizeof(int64_t));
    return [=, steps = shape[time]](const Call& call) {
      auto* rows = call.scratch<int64_t>();
      for (int64_t row = 0; row < count; ++row) {
        const int64_t length = lengths[row / strides[batch] % lengths.size()];
        const int64_t step = row / strides[time] % steps;
        rows[row] = step < length ? row + (length - 1 - 2 * step) * strides[time] : row;
      }
      kernels::GatherRows(dtype, sizes, call.in<void>(0), rows, call.out<void>(0), call.workers());
      return absl::OkStatus();
    };
  }};
}

void Reverse::Gradient(Backward& g) const { g.Give(0, g.Add(*this, {g.dy(), g.x(1)})); }

void ReverseSequence::Gradient(Backward& g) const { g.Give(0, g.Add(*this, {g.dy(), g.x(1)})); }

Reading Reverse::Reads(const Builder& b, int input, int axis) const {
  return ApartIf(input == 0 && !by_mask && !b.MayList(b.input(1), axis));
}

}  // namespace frieze

#include "ops/segment.h"

#include <algorithm>
#include <limits>

#include "inference/binder.h"
#include "inference/solver.h"
#include "kernels/plain_loop.h"
#include "kernels/scatter.h"
#include "ops/backward.h"
#include "ops/gather.h"
#include "ops/pad.h"

namespace frieze {
namespace {

// The one integer in `count`, as far as it is known.
Dim BinCount(Solver& s, Fact count) {
  Dim bins = Dim::Unknown();
  s.Equal(count.size(), 1, "one number of bins");
  s.Given(count.elements(), [&](const Dims& elements) { bins = elements[0]; });
  s.Require(bins >= 0, "needs 0 bins or more, but gets ", bins);
  return bins;
}

// Gives every row the value of an empty segment.
using Clear = void (*)(const Segment& op, Tensor& y);

absl::StatusOr<Clear> FindClear(const Segment& op, DType dtype) {
  if (op.combine == Combine::kReplace || op.combine == Combine::kAdd) {
    return DispatchByWidth(dtype, []<class T>() -> Clear {
      return [](const Segment&, Tensor& y) { std::fill_n(MutableData<T>(y), y.size(), T()); };
    });
  }
  return Dispatch(kNumbers, dtype, []<class T>() -> absl::StatusOr<Clear> {
    return +[](const Segment& segment, Tensor& y) {
      const T empty = segment.combine == Combine::kMul       ? T{1}
                      : segment.ids == Segment::Ids::kSorted ? T{0}
                      : segment.combine == Combine::kMin     ? std::numeric_limits<T>::max()
                                                             : std::numeric_limits<T>::lowest();
      std::fill_n(MutableData<T>(y), y.size(), empty);
    };
  });
}

}  // namespace

void Segment::Rules(Solver& s) const {
  const Fact x = s.input(0), id = s.input(1), y = s.output(0);
  s.Equal(y.dtype(), x.dtype());
  s.Equal(id.dtype(), DType::kInt64);
  if (ids == Ids::kSorted) s.Equal(id.rank(), 1);
  const Dim count = BinCount(s, s.input(2));
  s.Given(x.shape(), id.rank(), [&](const Dims& dims, int rank) {
    if (!s.Require(rank <= std::ssize(dims), "gets ids of rank ", rank, " for data of ", dims)) {
      return;
    }
    s.Equal(id.shape(), Dims(dims.begin(), dims.begin() + rank));
    Dims shape(dims.begin() + rank, dims.end());
    shape.insert(shape.begin(), count);
    s.Equal(y.shape(), shape);
  });
}

KernelOr Segment::Bind(Binder& b) const {
  const DType dtype = b.input_dtype(0);
  FRIEZE_ASSIGN(const kernels::ScatterLoop join, kernels::FindScatterLoop(combine, dtype));
  FRIEZE_ASSIGN(const kernels::ScatterLoop start,
                kernels::FindScatterLoop(Combine::kReplace, dtype));
  FRIEZE_ASSIGN(const Clear clear, FindClear(*this, dtype));
  return Kernel::Running([=, *this](const Call& call) -> absl::Status {
    Tensor& y = call.output(0);
    const int64_t count = y.shape()[0], width = y.size() / count;
    const auto* id = call.in<int64_t>(1);
    clear(*this, y);
    for (int64_t i = 0; i < call.input(1).size(); ++i) {
      if (id[i] < 0 && ids == Ids::kNegativeDropped) continue;
      if (id[i] < 0 || id[i] >= count) {
        return InvalidInput("gets id ", id[i], ", but has ", Count(count, "segment"));
      }
      if (ids == Ids::kSorted && i > 0 && id[i] < id[i - 1]) {
        return InvalidInput("needs sorted ids, but gets ", id[i], " after ", id[i - 1]);
      }
      const bool is_first = ids == Ids::kSorted && (i == 0 || id[i] != id[i - 1]);
      const std::byte* slice = call.in<std::byte>(0) + i * width * ElementBytes(dtype);
      (is_first ? start : join)({slice, id + i, 1, width, MutableData(y), nullptr});
    }
    return absl::OkStatus();
  });
}

void Bincount::Rules(Solver& s) const {
  const Fact x = s.input(0), weights = s.input(2), y = s.output(0);
  s.Equal(x.dtype(), DType::kInt64);
  s.Equal(y.dtype(), weights.dtype());
  s.Require(weights.size() == 0 || weights.size() == x.size(), "gets ", weights.size(),
            " weights for ", x.size(), " values");
  const Dim bins = BinCount(s, s.input(1));
  if (!by_row) {
    s.Equal(y.shape(), Dims{bins});
    return;
  }
  s.Given(x.rank(), [&](int rank) {
    s.Require(rank <= 2, "needs a vector or a matrix, but gets rank ", rank);
    s.Equal(y.shape(), rank == 2 ? Dims{x.dim(0), bins} : Dims{bins});
  });
}

KernelOr Bincount::Bind(Binder& b) const {
  return Dispatch(
      kFloats + Types<int32_t, int64_t>(), b.input_dtype(2), [&]<class T>() -> KernelOr {
        return Kernel::Running([*this](const Call& call) -> absl::Status {
          const int64_t size = call.input(0).size(), bins = call.output_shape(0).back();
          const int64_t row_size = call.output(0).rank() == 2 ? call.input_shape(0)[1] : size;
          const bool weighted = call.input(2).size() > 0;
          T* y = call.out<T>(0);
          std::fill_n(y, call.output(0).size(), T{0});
          for (int64_t i = 0; i < size; ++i) {
            const int64_t value = call.in<int64_t>(0)[i];
            if (value < 0) return InvalidInput("has no bin for the negative value ", value);
            if (value >= bins) continue;
            T& bin = y[i / row_size * bins + value];
            const T weight = weighted ? call.in<T>(2)[i] : T{1};
            bin =
                binary ? T{1} : static_cast<T>(kernels::Wrapping(bin) + kernels::Wrapping(weight));
          }
          return absl::OkStatus();
        });
      });
}

void Segment::Gradient(Backward& g) const {
  const auto of_own_segment = [&](Edge each) {
    // A row of zeros goes first, for the slices that were dropped.
    const Edge rows = g.Add(Pad(), {each, g.AddInts({1, 0}), Edge::kNone, g.AddInts({0})});
    return g.Make(Gather(), {rows, Max(g.x(1), -1) + 1});
  };
  if (combine == Combine::kAdd) g.Give(0, of_own_segment(g.dy()));
  if (combine != Combine::kMax && combine != Combine::kMin) return;
  const Wire is_extreme = Equal(g.x(), of_own_segment(g.y()));
  const Wire ties =
      g.Make(Segment{.ids = ids}, {Where(is_extreme, Like(g.x(), 1), 0), g.x(1), g.x(2)});
  g.Give(0, Where(is_extreme, of_own_segment(g.dy() / Max(ties, 1)), 0));
}

}  // namespace frieze

#include "ops/slice.h"

#include <algorithm>
#include <bit>

#include "inference/binder.h"
#include "inference/builder.h"
#include "ops/backward.h"
#include "ops/copying.h"
#include "ops/indexing.h"

namespace frieze {
namespace {

// Beyond any size, and yet small enough that a few add up without overflow.
constexpr int64_t kFar = int64_t{1} << 60;

// A position counted from 0, which may lie outside the axis.
Dim Position(const Dim& index, const Dim& size) {
  const Dim near = index.constant() ? Clamp(index, -kFar, kFar) : index;
  return near + IfElse(near < 0, size, 0);
}

// How many elements lie from one Position up to another, on an axis of this size.
//
// Going forwards the distance is min(end, size) - max(start, 0). Written as the least of four
// differences, it loses those that cannot decide it: x[-3:] has min(size, 3) elements.
Dim Length(const Dim& start, const Dim& end, int64_t step, const Dim& size) {
  if (step < 0) return Length(size - 1 - start, size - 1 - end, -std::max(step, -kFar), size);
  const Dim distance = Min(Min(end - start, end), Min(size - start, size));
  return Max(CeilDiv(distance, std::min(step, kFar)), 0);
}

// The Position of a start or an end, on the trust that spares its expression a case: a computed
// index keeps to one sign, and INT32_MAX, which exporters write for "to the end", is past it.
Dim TrustedPosition(Solver& s, const Dim& index, const Dim& size) {
  if (const std::optional<int64_t> value = index.constant()) {
    const bool is_sentinel = *value == INT32_MAX || (*value >= INT32_MIN && *value <= -INT32_MAX);
    if (is_sentinel) s.Assume(size < INT32_MAX);
  } else if (index.is_known()) {
    s.Assume(s.Knows(index <= 0) ? index < 0 : index >= 0);
  }
  return Position(index, size);
}

// The size of an axis after slicing, or Unknown while the step is.
Dim SlicedSize(Solver& s, const Dim& start, const Dim& end, const Dim& step, const Dim& size) {
  Dim length = Dim::Unknown();
  s.Given(step, [&](int64_t by) {
    if (s.Require(by != 0, "gets a step of 0")) length = Length(start, end, by, size);
  });
  return length;
}

Dim SizeWithin(Solver& s, const Dim& start, const Dim& wanted, const Dim& size, int axis) {
  if (wanted.is_known() && !wanted.constant()) s.Assume(wanted >= 0);
  Dim length = IfElse(wanted == -1, size - start, wanted);
  s.Require(start >= 0 && length >= 0 && length <= size - start, "takes ", wanted,
            " elements from index ", start, " on axis ", axis, ", whose size is ", size);
  return length;
}

// Builds the copy for a slice that is not empty, an axis at a time.
class Cutter {
 public:
  explicit Cutter(const Shape& shape) : input_(shape), output_(shape), view_{Strides(shape)} {}

  void Cut(int axis, int64_t start, int64_t step, int64_t length) {
    const int64_t first = *Clamp(Position(start, input_[axis]), 0, input_[axis] - 1).constant();
    view_.offset += first * view_.strides[axis];
    if (length > 1) view_.strides[axis] *= step;
    output_[axis] = length;
  }

  kernels::StridedCopy Finish(DType dtype) const { return {dtype, output_, view_}; }

 private:
  Shape input_, output_;
  kernels::View view_;
};

// An entry of a StridedSlice, once its ellipsis is spelled out.
struct Entry {
  enum Kind : uint8_t { kWhole, kRange, kIndex, kNewAxis };

  Kind kind;
  int number;  // In the op's inputs and masks.
};

bool Bit(uint32_t mask, int64_t number) { return number < 32 && (mask >> number & 1) != 0; }

// Unless the op has too many entries for the rank, those that are not new axes number `rank`.
std::vector<Entry> SpellOut(const StridedSlice& op, int count, int rank) {
  std::vector<Entry> entries;
  std::optional<size_t> ellipsis;
  int unmentioned = rank;
  for (int i = 0; i < count; ++i) {
    if (Bit(op.ellipsis_mask, i)) {
      ellipsis = entries.size();
    } else if (Bit(op.new_axis_mask, i)) {
      entries.push_back({Entry::kNewAxis, i});
    } else {
      entries.push_back({Bit(op.shrink_axis_mask, i) ? Entry::kIndex : Entry::kRange, i});
      --unmentioned;
    }
  }
  entries.insert(entries.begin() + ellipsis.value_or(entries.size()), std::max(unmentioned, 0),
                 {Entry::kWhole, 0});
  return entries;
}

// What stands for a start that is left out. Its negation stands for an end.
Dim OpenStart(const Dim& step) { return IfElse(step < 0, kFar, -kFar); }

// Exporters keep positions in a constant 0, 1, 2, ..., and slice off as many as there are tokens.
void FollowCounting(Solver& s, const Dim& start, const Dim& length, const Dim& size) {
  const Fact x = s.input(0);
  if (s.concrete() || !size.constant() || !s.Knows(x.size() == size && start >= 0)) return;
  s.Given(x.dtype(), [&](DType dtype) {
    const std::optional<Shape> values = IsSigned(dtype) ? x.ints() : std::nullopt;
    const auto skips = [](int64_t a, int64_t b) { return a == INT64_MAX || a + 1 != b; };
    if (!values || values->empty() ||
        std::adjacent_find(values->begin(), values->end(), skips) != values->end())
      return;
    s.SetExtremes(s.output(0),
                  Extremes{start + values->front(), start + values->front() + length - 1});
  });
}

// A slice that goes forwards and keeps an axis's size takes all of it, in order.
bool AreForwards(const std::optional<std::vector<int64_t>>& steps) {
  return steps && std::all_of(steps->begin(), steps->end(), [](int64_t step) { return step > 0; });
}

}  // namespace

void Slice::Rules(Solver& s) const {
  const Fact x = s.input(0), starts = s.input(1), ends = s.input(2), y = s.output(0);
  const Fact axes = s.optional_input(3), steps = s.optional_input(4);
  s.Equal(y.dtype(), x.dtype());
  s.Equal(y.rank(), x.rank());
  for (const Fact& list : {starts, ends, axes, steps}) RequireVector(s, list, starts.dim(0));
  if (by_size) s.Equal(x.rank(), starts.dim(0));

  const auto cut = [&](Dims dims, const Dims& from, const Dims& to, Ints listed, const Dims& by) {
    const auto cut_axes = DistinctAxes(s, listed, from.size(), std::ssize(dims));
    for (size_t i = 0; cut_axes && i < from.size(); ++i) {
      Dim& size = dims[(*cut_axes)[i]];
      if (by_size) {
        size = SizeWithin(s, from[i], to[i], size, (*cut_axes)[i]);
        continue;
      }
      const Dim step = steps.present() ? by[i] : 1;
      const Dim start = TrustedPosition(s, from[i], size);
      const Dim whole = size;
      size = SlicedSize(s, IfElse(step < 0, Max(start, 0), start), TrustedPosition(s, to[i], size),
                        step, size);
      if (from.size() == 1 && step.constant() == 1) FollowCounting(s, start, size, whole);
    }
    s.Equal(y.shape(), dims);
  };
  s.Given(x.shape(), starts.elements(), ends.elements(), axes.ints(), steps.elements(), cut);
  s.Moves({0});
}

KernelOr Slice::Bind(Binder& b) const {
  return CopyingKernel([dtype = b.input_dtype(0)](Setup& setup) {
    const std::vector<int64_t> starts = setup.ReadInts(1);
    const std::vector<int64_t> axes = setup.ReadInts(3);
    const std::vector<int64_t> steps = setup.ReadInts(4);
    const Shape& shape = setup.output_shape(0);
    Cutter cutter(setup.input_shape(0));
    for (int i = 0; i < std::ssize(starts); ++i) {
      const int axis = axes.empty() ? i : WrapAxis(axes[i], shape.size());
      cutter.Cut(axis, starts[i], steps.empty() ? 1 : steps[i], shape[axis]);
    }
    return cutter.Finish(dtype);
  });
}

std::optional<Edges> Slice::Reorder(Builder& b, Ints order) const {
  const std::optional<Dims> starts = b.shape(b.input(1));
  return ReorderListedAxes(b, order, starts ? starts->front().constant() : std::nullopt);
}

void StridedSlice::Rules(Solver& s) const {
  const Fact x = s.input(0), starts = s.input(1), ends = s.input(2), steps = s.input(3);
  const Fact y = s.output(0);
  s.Equal(y.dtype(), x.dtype());
  s.Require(std::popcount(ellipsis_mask) <= 1, "has more than one ellipsis");
  for (const Fact& list : {starts, ends, steps}) RequireVector(s, list, starts.dim(0));

  const auto cut = [&](int rank, const Dims& from, const Dims& to, const Dims& by) {
    Dims dims;
    int axis = 0;
    for (const Entry& entry : SpellOut(*this, static_cast<int>(from.size()), rank)) {
      if (entry.kind == Entry::kNewAxis) {
        dims.emplace_back(1);
        continue;
      }
      if (!s.Require(axis < rank, "has too many indices for a tensor of rank ", rank)) return;
      const Dim size = x.dim(axis++);
      const int i = entry.number;
      if (entry.kind == Entry::kWhole) {
        dims.push_back(size);
      } else if (entry.kind == Entry::kIndex) {
        s.Require(by[i] > 0, "needs a step above 0 for a single index, but gets ", by[i]);
        RequireIndexInRange(s, from[i], size, /*negative_indices=*/true);
      } else {
        const Dim start = Bit(begin_mask, i) ? OpenStart(by[i]) : TrustedPosition(s, from[i], size);
        const Dim end = Bit(end_mask, i) ? -OpenStart(by[i]) : TrustedPosition(s, to[i], size);
        dims.push_back(SlicedSize(s, start, end, by[i], size));
      }
    }
    s.Equal(y.shape(), dims);
  };
  s.Given(x.rank(), starts.elements(), ends.elements(), steps.elements(), cut);
  s.Moves({0});
}

KernelOr StridedSlice::Bind(Binder& b) const {
  return CopyingKernel([*this, dtype = b.input_dtype(0)](Setup& setup) {
    const std::vector<int64_t> starts = setup.ReadInts(1);
    const std::vector<int64_t> steps = setup.ReadInts(3);
    const Shape& shape = setup.input_shape(0);
    Cutter cutter(shape);
    int axis = 0;
    auto length = setup.output_shape(0).begin();
    for (const Entry& entry : SpellOut(*this, std::ssize(starts), std::ssize(shape))) {
      const int i = entry.number;
      if (entry.kind == Entry::kIndex) cutter.Cut(axis, starts[i], 1, 1);
      if (entry.kind == Entry::kRange) {
        const int64_t start = Bit(begin_mask, i) ? *OpenStart(steps[i]).constant() : starts[i];
        cutter.Cut(axis, start, steps[i], *length);
      }
      if (entry.kind != Entry::kNewAxis) ++axis;
      if (entry.kind != Entry::kIndex) ++length;
    }
    return cutter.Finish(dtype);
  });
}

void Slice::Gradient(Backward& g) const { g.GiveMoved(); }

void StridedSlice::Gradient(Backward& g) const { g.GiveMoved(); }

Reading Slice::Reads(const Builder& b, int input, int axis) const {
  if (input != 0) return Reading::kTogether;
  if (b.input(4) == Edge::kNone) return Reading::kApart;
  const bool is_sliced = b.input(3) == Edge::kNone || b.MayList(b.input(3), axis);
  return ApartIf(!is_sliced || AreForwards(b.ints(b.input(4))));
}

Reading StridedSlice::Reads(const Builder& b, int input, int axis) const {
  std::optional<std::vector<int64_t>> steps = b.ints(b.input(3));
  if (steps && axis == 0 && new_axis_mask == 0 && std::ssize(*steps) <= b.rank(b.input(0))) {
    steps->resize(1, 1);  // Only the first entry can be about the first axis.
  }
  return ApartIf(input == 0 && AreForwards(steps));
}

}  // namespace frieze

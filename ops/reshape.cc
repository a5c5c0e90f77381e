#include "ops/reshape.h"

#include <algorithm>
#include <vector>

#include "core/dtypes.h"
#include "inference/binder.h"
#include "inference/solver.h"
#include "ops/backward.h"

namespace frieze {
namespace {

// Removes the sizes that two shapes have in common, and returns them.
Dims Cancel(Dims& a, Dims& b) {
  Dims common;
  std::erase_if(a, [&](const Dim& size) {
    const auto twin = std::find_if(b.begin(), b.end(), [&](const Dim& d) { return Same(size, d); });
    if (twin == b.end()) return false;
    b.erase(twin);
    common.push_back(size);
    return true;
  });
  return common;
}

// The size that one entry of a target stands for, if that entry is not the constant -1.
Dim EntrySize(Solver& s, const Dim& entry, int axis, bool zero_copies) {
  const Fact x = s.input(0);
  if (entry.constant()) return zero_copies && entry.constant() == 0 ? x.dim(axis) : entry;
  if (!s.Assume(entry >= 0)) return Dim::Unknown();
  if (!zero_copies) return entry;

  Dim copied = Dim::Unknown();
  s.Given(x.rank(), [&](int rank) {
    if (axis < rank) {
      copied = x.dim(axis);
    } else {
      s.Require(entry >= 1, "cannot copy the size of axis ", axis, " from rank ", rank);
      copied = entry;
    }
  });
  return Same(entry, copied) || s.Assume(entry >= 1) ? entry : IfElse(entry == 0, copied, entry);
}

// What -1 stands for, beside the `others`.
Dim RemainingSize(Solver& s, Dims from, const Dims& others) {
  Dims divisors = others;
  Cancel(from, divisors);
  Dim divisor = 1;
  for (const Dim& size : divisors) divisor *= s.Assume(size >= 1) ? size : Max(size, 1);

  const auto is_positive = [&](const Dim& size) { return s.Knows(size >= 1); };
  if (std::all_of(from.begin(), from.end(), is_positive)) return Product(from) / divisor;
  Condition has_zero = false;
  for (const Dim& size : others) {
    if (!s.Assume(size >= 1)) has_zero = has_zero || size == 0;
  }
  Dim without_zeros = 1;
  for (const Dim& size : from) without_zeros *= Max(size, 1);
  return IfElse(has_zero, without_zeros, Product(from)) / divisor;
}

// Whether two shapes have equally many elements, with as few factors as will say so.
Condition SameCount(Dims a, Dims b) {
  const Dims common = Cancel(a, b);
  Condition same = Product(a) == Product(b);
  for (const Dim& size : common) same = same || size == 0;
  return same;
}

// For each axis, whether it is listed.
std::vector<bool> Listed(Solver& s, Ints axes, int rank) {
  std::vector<bool> listed(rank);
  for (const int64_t axis : axes) {
    if (const std::optional<int> wrapped = s.Axis(axis, rank)) listed[*wrapped] = true;
  }
  return listed;
}

}  // namespace

void Identity::Rules(Solver& s) const {
  // With no dtype declared, it waits to be told the kind: a guess of "tensor" would be final.
  const Summary value = s.Summarize(0);
  if (s.has_input(0) && value.kind != ValueKind::kTensor && (value.kind || !dtype)) {
    s.Assign(0, value);
    if (value.kind || !s.gives_tensor(0)) return;
  }
  const Fact x = s.input(0), y = s.output(0);
  s.Equal(x.dtype(), dtype);
  s.Equal(y.dtype(), x.dtype());
  s.Equal(y.shape(), x.shape());
  s.Assign(0, {.kind = ValueKind::kTensor, .weight = value.weight});
  if (!value.weight) s.Moves();
  s.KeepsValues();
}

KernelOr Identity::Bind(Binder& b) const {
  if (b.input_kind(0) == ValueKind::kTensor) return Kernel::View();
  return Kernel::Making([value = Value()](const Call& call) mutable {
    call.Take(0, value);
    call.Swap(0, value);
    return absl::OkStatus();
  });
}

void Reshape::Rules(Solver& s) const {
  const Fact x = s.input(0), target = s.input(1), y = s.output(0);
  s.Equal(y.dtype(), x.dtype());
  s.Require(target.dtype(), IsInteger, "integer sizes");
  s.Given(target.shape(), [&](const Dims& shape) {
    s.Require(shape.size() <= 1, "needs a vector of sizes, but gets shape ", shape);
    s.Equal(y.rank(), Product(shape));
  });

  s.Given(target.elements(), [&](const Dims& entries) {
    Dims sizes;
    std::optional<int> open;
    for (int axis = 0; axis < std::ssize(entries); ++axis) {
      const std::optional<int64_t> constant = entries[axis].constant();
      if (constant.value_or(0) >= 0) {
        sizes.push_back(EntrySize(s, entries[axis], axis, zero_copies));
      } else if (s.Require(constant == -1 && !open, "needs sizes of 0 or more and at most one -1",
                           ", but gets ", entries)) {
        open = axis;
      }
    }
    const bool has_input_shape = s.Given(x.shape(), [&](const Dims& from) {
      const Dim listed = Product(sizes);
      if (open) sizes.insert(sizes.begin() + *open, RemainingSize(s, from, sizes));
      s.Require(SameCount(from, sizes), "cannot reshape ", from, " (", Product(from),
                " elements) to ", entries, open ? " (a multiple of " : " (", listed, " elements)");
    });
    if (open && !has_input_shape) sizes.insert(sizes.begin() + *open, Dim::Unknown());
    s.Equal(y.shape(), sizes);
  });
  s.Moves({0});
  s.KeepsValues();
}

void Flatten::Rules(Solver& s) const {
  const Fact x = s.input(0), y = s.output(0);
  s.Equal(y.dtype(), x.dtype());
  s.Equal(y.rank(), 2);
  s.Given(x.shape(), [&](std::span<const Dim> shape) {
    const int rank = static_cast<int>(shape.size());
    if (const std::optional<int> cut = axis == rank ? rank : s.Axis(axis, rank)) {
      s.Equal(y.shape(), {Product(shape.first(*cut)), Product(shape.subspan(*cut))});
    }
  });
  s.Moves();
  s.KeepsValues();
}

void Squeeze::Rules(Solver& s) const {
  const Fact x = s.input(0), axes = s.optional_input(1), y = s.output(0);
  s.Equal(y.dtype(), x.dtype());
  s.Require(axes.dtype(), IsInteger, "integer axes");
  // Of several axes, two may be the same one.
  if (axes.present() && s.Knows(axes.size() <= 1)) s.Equal(x.rank(), y.rank() + axes.size());

  s.Given(x.shape(), axes.ints(), [&](const Dims& shape, Ints dropped) {
    const std::vector<bool> listed = Listed(s, dropped, static_cast<int>(shape.size()));
    Dims kept;
    for (size_t axis = 0; axis < shape.size(); ++axis) {
      const Dim& size = shape[axis];
      if (listed[axis]) {
        s.Require(size == 1, "cannot drop axis ", axis, " of ", shape, ", whose size is not 1");
      } else if (axes.present() || s.Knows(size != 1)) {
        kept.push_back(size);
      } else if (!s.Knows(size == 1)) {
        return;  // The rank depends on this size.
      }
    }
    s.Equal(y.shape(), kept);
  });
  s.Moves({0});
  s.KeepsValues();
}

void Unsqueeze::Rules(Solver& s) const {
  const Fact x = s.input(0), axes = s.input(1), y = s.output(0);
  s.Equal(y.dtype(), x.dtype());
  s.Require(axes.dtype(), IsInteger, "integer axes");
  s.Equal(y.rank(), x.rank() + axes.size());

  s.Given(x.shape(), y.rank(), axes.ints(), [&](const Dims& shape, int rank, Ints added) {
    const std::vector<bool> listed = Listed(s, added, rank);
    if (!s.Require(std::count(listed.begin(), listed.end(), false) == std::ssize(shape),
                   "needs distinct axes, but gets ", added)) {
      return;
    }
    Dims sizes;
    auto next = shape.begin();
    for (const bool is_new : listed) sizes.push_back(is_new ? Dim(1) : *next++);
    s.Equal(y.shape(), sizes);
  });
  s.Moves({0});
  s.KeepsValues();
}

void Identity::Gradient(Backward& g) const {
  if (on_gradient != kRefuse) g.Give(0, on_gradient == kPass ? g.dy().edge : Edge::kNone);
}

void Reshape::Gradient(Backward& g) const { g.Give(0, g.dy()); }

void Flatten::Gradient(Backward& g) const { g.Give(0, g.dy()); }

void Squeeze::Gradient(Backward& g) const { g.Give(0, g.dy()); }

void Unsqueeze::Gradient(Backward& g) const { g.Give(0, g.dy()); }

}  // namespace frieze

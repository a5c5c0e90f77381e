#include "kernels/reduce.h"

#include <algorithm>
#include <cstring>
#include <numeric>

#include "core/dtypes.h"
#include "core/memory.h"
#include "kernels/buffers.h"
#include "kernels/vector_copy.h"

namespace frieze::kernels {
namespace {

// The elements that are worth handing to a thread.
constexpr int64_t kGrain = 16384;
// The lanes of the widest vector, and the elements of a cache line.
constexpr int64_t kLineElements = 16;
// Fewer columns than half of this are widened to about this.
constexpr int64_t kWideColumns = 128;
// The blocks of a fold, along rows and down columns. Either way a lane takes a few hundred steps.
constexpr int64_t kRowBlock = 4096;
constexpr int64_t kColumnBlock = 256;
// NumPy and ONNX Runtime add a column from the top down. Where its elements are alike, as padding
// makes them, the roundings pile up, and a model that subtracts one sum from another shows it. So
// Frieze keeps to their order unless the column is so long that it would be inaccurate, or the
// tensor so large that it would be slow: within the cache, the order costs nothing.
constexpr int64_t kLongestInOrder = 1024;
constexpr int64_t kLargestInOrder = 1 << 19;
// The room for small matrices that are copied side by side.
constexpr int64_t kAbreastBytes = 16 << 10;

int64_t GroupFor(int64_t size, int64_t inner) {
  if (inner == 1 || inner >= kWideColumns / 2) return 1;
  const int64_t group =
      RoundUp(DivideUp(kWideColumns, inner), kLineElements / std::gcd(kLineElements, inner));
  return size >= 8 * group ? group : 1;
}

void SweepRows(const Sweep& s, const LineLoops& loops, const void* x, void* y,
               const Workers& workers) {
  const int64_t blocks = s.blocks();
  const int64_t length = std::min(s.size, s.block);
  // The blocks that follow one another at one length: all of them, unless each row ends in a stub.
  const int64_t run = s.size % length == 0 ? s.outer * blocks : blocks;
  const int64_t grain = RoundUp(DivideUp(kGrain, length), length < kGrain ? 4 : 1);
  workers.ForRanges(s.outer * blocks, grain, [&](int64_t begin, int64_t end) {
    for (int64_t i = begin, count = 0; i < end; i += count) {
      const int64_t start = i % blocks * length;
      const int64_t here = std::min(length, s.size - start);
      const int64_t alike = run - i % run - (s.size % length != 0);
      count = std::clamp<int64_t>(alike, 1, end - i);
      loops.rows(At(x, i / blocks * s.size + start, loops.element_bytes), count, here,
                 At(y, i, loops.result_bytes));
    }
  });
}

void SweepColumns(const Sweep& s, const LineLoops& loops, const void* x, void* y,
                  const Workers& workers) {
  const int64_t width = s.group * s.inner;
  const int64_t groups = s.groups();
  const int64_t blocks = s.blocks();
  const int64_t results = s.parts() * s.inner;
  const int64_t left_over = s.size % s.group * s.inner;
  // Strips of columns are as wide as may be, unless a thread would go without. None is cut below a
  // vector, for which the loops would add in another order.
  const int64_t strips =
      std::max(DivideUp(width, kMostColumns),
               std::min(DivideUp(workers.count(), s.outer * blocks), width / kWideColumns));
  const auto strip_start = [&](int64_t strip) {
    return std::min(width, DivideUp(width, kLineElements) * strip / strips * kLineElements);
  };
  const int64_t grain = DivideUp(kGrain * strips, width * std::min(groups, s.block));
  workers.ForRanges(s.outer * blocks * strips, grain, [&](int64_t begin, int64_t end) {
    for (int64_t task = begin; task < end; ++task) {
      const int64_t strip = task % strips;
      const int64_t block = task / strips % blocks;
      const int64_t outer = task / strips / blocks;
      const auto sweep = [&](int64_t from, int64_t count, int64_t length, int64_t to) {
        loops.columns(At(x, outer * s.size * s.inner + from, loops.element_bytes), count, length,
                      width, At(y, outer * results + to, loops.result_bytes));
      };
      const int64_t column = strip_start(strip);
      sweep(block * s.block * width + column, strip_start(strip + 1) - column,
            std::min(s.block, groups - block * s.block), block * width + column);
      if (left_over > 0 && block == 0 && strip == 0) {
        sweep(groups * width, left_over, 1, blocks * width);
      }
    }
  });
}

// How many matrices go side by side to make a wide one; 0 if that is no gain.
int64_t Abreast(const Sweep& s, const LineLoops& loops) {
  if (s.inner >= kLineElements || s.outer < kLineElements || s.parts() > 1) return 0;
  const int64_t columns = std::min(kAbreastBytes / (s.size * loops.element_bytes), kMostColumns);
  return columns < kLineElements ? 0 : columns / s.inner;
}

// For many small matrices, whose few columns would leave the lanes idle.
void SweepAbreast(const Sweep& s, const LineLoops& loops, const void* x, void* y,
                  const Workers& workers) {
  const int64_t most = Abreast(s, loops), row_bytes = s.inner * loops.element_bytes;
  const int64_t grain = DivideUp(kGrain, most * s.size * s.inner);
  workers.ForRanges(DivideUp(s.outer, most), grain, [&](int64_t begin, int64_t end) {
    alignas(kAlignment) uint8_t wide[kAbreastBytes];
    for (int64_t first = begin * most; first < std::min(end * most, s.outer); first += most) {
      const int64_t count = std::min(most, s.outer - first);
      for (int64_t j = 0; j < s.size; ++j) {
        VectorCopyRows(static_cast<const uint8_t*>(x) + (first * s.size + j) * row_bytes,
                       s.size * row_bytes, count, row_bytes, wide + j * count * row_bytes,
                       row_bytes);
      }
      loops.columns(wide, count * s.inner, s.size, count * s.inner,
                    At(y, first * s.inner, loops.result_bytes));
    }
  });
}

// The sweeps that fold a tensor, which is not empty.
std::vector<Sweep> PlanSweeps(Ints shape, const std::vector<bool>& folded) {
  // Neighbours of one kind merge, which leaves kept extents at even places and folded ones at odd.
  Shape extents = {1};
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    if (shape[axis] == 1) continue;
    if (folded[axis] != (extents.size() % 2 == 0)) extents.push_back(1);
    extents.back() *= shape[axis];
  }
  std::vector<Sweep> sweeps;
  while (extents.size() > 1) {
    // The longest goes first, since that leaves the least to read again.
    int axis = 1;
    for (int other = 3; other < extents.size(); other += 2) {
      if (extents[other] >= extents[axis]) axis = other;
    }
    if (extents[axis] == 1) break;
    const AroundAxis around(extents, axis);
    extents[axis] =
        sweeps.emplace_back(around, around.inner == 1 ? kRowBlock : kColumnBlock).parts();
  }
  return sweeps;
}

size_t TotalsBytes(const Sweep& sweep, const FoldLoops& loops) {
  return RoundUp(sweep.result_count() * loops.totals.result_bytes, kAlignment);
}

// A winner is the same however its line is cut, so columns are cut only to give threads a share.
Sweep PlanArgSweep(AroundAxis shape, const Workers& workers) {
  if (shape.inner == 1) return {shape, kRowBlock};
  constexpr int64_t kLongestBlock = int64_t{1} << 30;  // Positions are counted in 32-bit lanes.
  Sweep sweep(shape, kLongestBlock);
  const int64_t strips = shape.outer * DivideUp(shape.inner, kMostColumns);
  const int64_t blocks = DivideUp(workers.count(), strips);
  sweep.block = std::clamp(DivideUp(sweep.groups(), blocks), kColumnBlock, kLongestBlock);
  return sweep;
}

}  // namespace

Sweep::Sweep(AroundAxis shape, int64_t block)
    : outer(shape.outer),
      size(shape.size),
      inner(shape.inner),
      group(GroupFor(size, inner)),
      block(block) {}

void Sweep::Run(const LineLoops& loops, const void* x, void* y, const Workers& workers) const {
  if (inner == 1) return SweepRows(*this, loops, x, y, workers);
  (Abreast(*this, loops) > 0 ? SweepAbreast : SweepColumns)(*this, loops, x, y, workers);
}

Reduction::Reduction(const FoldLoops& loops, Ints shape, const std::vector<bool>& folded)
    : loops_(loops) {
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    (folded[axis] ? length_ : count_) *= shape[axis];
  }
  if (count_ * length_ == 0) return;
  sweeps_ = PlanSweeps(shape, folded);
  if (loops.elements.columns_in_order != nullptr && loops.divide == nullptr && !sweeps_.empty() &&
      sweeps_[0].size == length_ && sweeps_[0].group == 1 && length_ <= kLongestInOrder &&
      count_ * length_ <= kLargestInOrder) {
    loops_.elements.columns = loops.elements.columns_in_order;
    sweeps_[0].block = length_;
    sweeps_.erase(sweeps_.begin() + 1, sweeps_.end());
  }
  for (const Sweep& sweep : sweeps_) {
    const bool writes_output = &sweep == &sweeps_.back() && loops.divide == nullptr;
    if (!writes_output) scratch_bytes_ += TotalsBytes(sweep, loops);
  }
}

void Reduction::Run(const void* x, void* y, void* scratch, const Workers& workers) const {
  if (count_ == 0) return;
  if (length_ == 0) return loops_.fill(count_, y);
  const int element_bytes = loops_.elements.element_bytes;
  if (length_ == 1) {
    std::memcpy(y, x, count_ * element_bytes);
    return;
  }
  const void* source = x;
  auto* unused = static_cast<std::byte*>(scratch);
  for (const Sweep& sweep : sweeps_) {
    const bool writes_output = &sweep == &sweeps_.back() && loops_.divide == nullptr;
    sweep.Run(source == x ? loops_.elements : loops_.totals, source, writes_output ? y : unused,
              workers);
    if (writes_output) return;
    source = unused;
    unused += TotalsBytes(sweep, loops_);
  }
  workers.ForRanges(count_, kGrain, [&](int64_t begin, int64_t end) {
    loops_.divide(At(source, begin, loops_.totals.result_bytes), end - begin, length_,
                  At(y, begin, element_bytes));
  });
}

ArgReduction::ArgReduction(const ArgLoops& loops, AroundAxis shape, DType index_dtype,
                           const Workers& workers)
    : loops_(loops), sweep_(PlanArgSweep(shape, workers)), index_dtype_(index_dtype) {}

// The scratch holds the winners, if they are wider than the output's, and then those of the parts.
size_t ArgReduction::scratch_bytes() const {
  const int64_t winners = BitWidth(index_dtype_) < 64 ? sweep_.outer * sweep_.inner : 0;
  return (winners + (sweep_.parts() > 1 ? sweep_.result_count() : 0)) * sizeof(int64_t);
}

void ArgReduction::Run(const void* x, void* y, void* scratch, const Workers& workers) const {
  const int64_t count = sweep_.outer * sweep_.inner;
  const bool narrow = BitWidth(index_dtype_) < 64;
  auto* winners = static_cast<int64_t*>(narrow ? scratch : y);
  if (sweep_.parts() == 1) {
    sweep_.Run(loops_.lines, x, winners, workers);
  } else {
    int64_t* parts = static_cast<int64_t*>(scratch) + (narrow ? count : 0);
    sweep_.Run(loops_.lines, x, parts, workers);
    PickAmongParts(x, parts, winners, workers);
  }
  if (!narrow) return;
  workers.ForRanges(count, kGrain, [&](int64_t begin, int64_t end) {
    const auto copy = [&](auto* to) { std::copy(winners + begin, winners + end, to + begin); };
    switch (BitWidth(index_dtype_)) {
      case 32:
        return copy(static_cast<uint32_t*>(y));
      case 16:
        return copy(static_cast<uint16_t*>(y));
      default:
        return copy(static_cast<uint8_t*>(y));
    }
  });
}

void ArgReduction::PickAmongParts(const void* x, int64_t* parts, int64_t* y,
                                  const Workers& workers) const {
  const Sweep& s = sweep_;
  const int64_t part_count = s.parts();
  const int64_t blocks = s.blocks();
  // Each candidate is fetched from far away, so a few are already worth a thread.
  const int64_t grain = DivideUp(kGrain / 16, part_count);
  workers.ForRanges(s.outer * s.inner, grain, [&](int64_t begin, int64_t end) {
    for (int64_t i = begin, count = 0; i < end; i += count) {
      const int64_t outer = i / s.inner;
      const int64_t column = i % s.inner;
      count = std::min(end - i, s.inner - column);
      int64_t* candidates = parts + outer * part_count * s.inner + column;
      // A part counts groups from the start of its block. Make that a position on the whole axis.
      for (int64_t part = 0; part < part_count; ++part) {
        const int64_t block = part / s.group;
        const int64_t first = block < blocks ? block * s.block : s.groups();
        const int64_t group = s.group;
        const int64_t offset = first * group + part % group;
        int64_t* row = candidates + part * s.inner;
        for (int64_t k = 0; k < count; ++k) row[k] = row[k] * group + offset;
      }
      loops_.pick(At(x, outer * s.size * s.inner + column, loops_.lines.element_bytes), candidates,
                  count, part_count, s.inner, y + i);
    }
  });
}

}  // namespace frieze::kernels

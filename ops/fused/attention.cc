#include "ops/fused/attention.h"

#include <algorithm>
#include <utility>

#include "inference/binder.h"
#include "inference/solver.h"
#include "kernels/attention.h"
#include "ops/axis_order.h"

namespace frieze {
namespace {

using enum FusedAttention::Mask;

constexpr int kFirstMask = 3;
static_assert(FusedAttention::kMostMasks == kernels::kMostMasks);

Dims HeadsOf(const Dims& shape) { return {shape.begin(), shape.end() - 2}; }

// With 0 along each axis that may be broadcast, and in front up to `rank` axes.
std::vector<int64_t> BroadcastStrides(Ints shape, size_t rank) {
  std::vector<int64_t> strides = Strides(shape);
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    if (shape[axis] == 1) strides[axis] = 0;
  }
  strides.insert(strides.begin(), rank - shape.size(), 0);
  return strides;
}

// Cuts the last axis of heads in two: the groups, and the heads within one.
void SplitGroups(int64_t group, kernels::AttentionLayout& layout) {
  const auto split = [](std::vector<int64_t>& sizes, int64_t outer, int64_t inner) {
    sizes.end()[-3] = outer;
    sizes.insert(sizes.end() - 2, inner);
  };
  const auto split_strides = [&](std::vector<int64_t>& strides) {
    split(strides, strides.end()[-3] * group, strides.end()[-3]);
  };
  split(layout.shape, layout.shape.end()[-3] / group, group);
  split(layout.k, layout.k.end()[-3], 0);
  split(layout.v, layout.v.end()[-3], 0);
  split_strides(layout.q);
  split_strides(layout.y);
  for (kernels::AttentionLayout::Mask& mask : layout.masks) split_strides(mask.strides);
}

kernels::AttentionLayout LayoutOf(const FusedAttention& op, const Setup& setup) {
  const size_t rank = op.output_order.size();
  const auto operand = [&](int i) {
    const Shape& shape = setup.input_shape(i);
    return Permuted(BroadcastStrides(shape, shape.size()), Ints(op.orders[i]).first(rank));
  };
  const std::vector<int64_t> back = InverseOrder(op.output_order);
  kernels::AttentionLayout layout = {.shape = Permuted(setup.output_shape(0), back),
                                     .keys = setup.input_shape(2)[op.orders[2][rank - 2]],
                                     .depth = setup.input_shape(0)[op.orders[0][rank - 1]],
                                     .q = operand(0),
                                     .k = operand(1),
                                     .v = operand(2),
                                     .y = Permuted(Strides(setup.output_shape(0)), back)};
  for (int i = 0; i < std::ssize(op.masks); ++i) {
    std::vector<int64_t> strides = BroadcastStrides(setup.input_shape(kFirstMask + i), rank);
    if (op.masks[i] == kDiagonals) strides[rank - 2] = -1;
    layout.masks.push_back({std::move(strides), op.masks[i] != kAdded});
  }
  if (op.group > 1) SplitGroups(op.group, layout);
  return layout;
}

}  // namespace

void FusedAttention::Rules(Solver& s) const {
  const Fact y = s.output(0);
  const int rank = static_cast<int>(output_order.size());
  s.Equal(y.dtype(), DType::kFloat32);
  s.Equal(y.rank(), rank);
  std::vector<Dims> shapes;
  for (int i = 0; i < s.input_count(); ++i) {
    if (!s.Given(s.input(i).shape(), [&](const Dims& shape) { shapes.push_back(shape); })) return;
  }
  const auto operand = [&](int i) { return Permuted(shapes[i], Ints(orders[i]).first(rank)); };
  Dims q = operand(0), k = operand(1), v = operand(2);
  k[rank - 3] *= group;
  v[rank - 3] *= group;
  s.Equal(q.back(), k.back(), "queries and keys of one depth");
  Dims scores = s.Broadcast(HeadsOf(q), HeadsOf(k));
  scores.insert(scores.end(), {q[rank - 2], k[rank - 2]});
  for (size_t i = 0; i < masks.size(); ++i) {
    Dims& mask = shapes[kFirstMask + i];
    if (masks[i] == kDiagonals) {
      s.Equal(mask.back(), scores[rank - 2] + scores.back(), "a mask for each diagonal");
      mask.back() = 1;
    }
    scores = s.Broadcast(scores, mask);
  }
  s.Equal(scores.back(), v[rank - 2], "as many values as keys");
  Dims result = s.Broadcast(HeadsOf(scores), HeadsOf(v));
  result.insert(result.end(), {scores[rank - 2], v.back()});
  s.Equal(y.shape(), Permuted(result, output_order));
}

KernelOr FusedAttention::Bind(Binder& /*b*/) const {
  return Kernel{.prepare = [op = *this](Setup& setup) -> RunnerOr {
    kernels::AttentionPlan plan(LayoutOf(op, setup), op.scale, op.zeroed, setup.workers());
    setup.NeedScratch(plan.scratch_bytes());
    std::array<int64_t, kFirstMask + kMostMasks> starts = {};
    for (int i = 0; i < 3; ++i) {
      const Shape& shape = setup.input_shape(i);
      starts[i] = Product(shape) == 0 ? 0 : op.indices[i] * Strides(shape)[op.orders[i].back()];
    }
    for (size_t i = 0; i < op.masks.size(); ++i) {
      const int64_t queries = setup.input_shape(0)[op.orders[0][op.output_order.size() - 2]];
      if (op.masks[i] == kDiagonals) starts[kFirstMask + i] = queries;
    }
    return [starts, plan = std::move(plan)](const Call& call) mutable {
      kernels::AttentionBuffers buffers = {.q = call.in<float>(0) + starts[0],
                                           .k = call.in<float>(1) + starts[1],
                                           .v = call.in<float>(2) + starts[2],
                                           .y = call.out<float>(0)};
      for (int i = 0; i < kMostMasks; ++i) {
        buffers.masks[i] = call.in<float>(kFirstMask + i) + starts[kFirstMask + i];
      }
      plan.Run(buffers, call.scratch<float>());
      return absl::OkStatus();
    };
  }};
}

void Rotary::Rules(Solver& s) const {
  const Fact y = s.output(0);
  s.Equal(y.dtype(), DType::kFloat32);
  s.Given(s.input(0).shape(), s.input(1).shape(), s.input(2).shape(),
          [&](const Dims& x, const Dims& cos, const Dims& sin) {
            s.Equal(y.shape(), s.Broadcast(s.Broadcast(Permuted(x, order), cos), sin));
          });
}

KernelOr Rotary::Bind(Binder& /*b*/) const {
  return Kernel{.prepare = [order = order](Setup& setup) -> RunnerOr {
    const Ints rows = Ints(setup.output_shape(0)).first(order.size() - 1);
    const int64_t length = setup.output_shape(0).back();
    const auto strides = [&](int i) {
      return BroadcastStrides(setup.input_shape(i), order.size());
    };
    return [length, x = kernels::Offsets(rows, Permuted(strides(0), order)),
            cos = kernels::Offsets(rows, strides(1)),
            sin = kernels::Offsets(rows, strides(2))](const Call& call) {
      constexpr int64_t kGrain = 8192;
      const auto rotate = [&](int64_t begin, int64_t end) {
        for (int64_t i = begin; i < end; ++i) {
          kernels::RotateHalves(call.in<float>(0) + x[i], call.in<float>(1) + cos[i],
                                call.in<float>(2) + sin[i], length / 2,
                                call.out<float>(0) + i * length);
        }
      };
      call.workers().ForRanges(std::ssize(x), DivideUp(kGrain, length), rotate);
      return absl::OkStatus();
    };
  }};
}

}  // namespace frieze

#include "ops/linear_attention.h"

#include <algorithm>
#include <cmath>

#include "inference/binder.h"
#include "inference/builder.h"
#include "kernels/unpacked.h"
#include "ops/attention.h"
#include "ops/concat.h"
#include "ops/conv.h"
#include "ops/indexing.h"
#include "ops/pad.h"
#include "ops/slice.h"

namespace frieze {
namespace {

using enum LinearAttention::Input;

// Takes one value head of one sequence through all its tokens. `update` has room for a value.
void Recur(const LinearAttention& op, const Call& call, int64_t sequence, int64_t head,
           float* update) {
  const int64_t length = call.input_shape(kQueries)[1], heads = op.value_heads;
  const int64_t depth = call.output_shape(1)[2], width = call.output_shape(1)[3];
  const int64_t size = depth * width, readers = std::max<int64_t>(op.query_heads / heads, 1);
  const float scale = op.scale.value_or(1 / std::sqrt(static_cast<float>(depth)));
  const int64_t start = (sequence * heads + head) * size;
  float* const state = call.out<float>(1) + start;
  call.has_input(kState) ? std::copy_n(call.in<float>(kState) + start, size, state)
                         : std::fill_n(state, size, 0.0f);

  const kernels::WeightLayout matrix = kernels::WeightLayout::Matrices(1, depth, width, false);
  const auto read = [&](const float* x, float* y) {
    kernels::UnpackedGemm(x, 1, state, matrix, {.y = y, .y_stride = width}, Workers());
  };
  for (int64_t token = sequence * length; token < (sequence + 1) * length; ++token) {
    // This head's part of an input that has `count` heads.
    const auto part = [&](int input, int64_t count) {
      const int64_t whole = call.input_shape(input)[2];
      return call.in<float>(input) + token * whole + head * count / heads * (whole / count);
    };
    if (call.has_input(kDecay)) {
      const float* const decay = part(kDecay, heads);
      const int64_t span = call.input_shape(kDecay)[2] == heads ? size : width;
      for (int64_t first = 0; first < size; first += span) {
        const float factor = std::exp(decay[first / span]);
        for (int64_t i = first; i < first + span; ++i) state[i] *= factor;
      }
    }
    const float* const k = part(kKeys, op.key_heads);
    const float* written = part(kValues, heads);
    if (call.has_input(kRate)) {
      const float rate = *part(kRate, call.input_shape(kRate)[2]);
      read(k, update);
      for (int64_t j = 0; j < width; ++j) update[j] = rate * (written[j] - update[j]);
      written = update;
    }
    for (int64_t i = 0; i < depth; ++i) {
      const float key = k[i];
      for (int64_t j = 0; j < width; ++j) state[i * width + j] += key * written[j];
    }
    const int64_t place = token * heads + head;
    if (call.output_count() > 2) std::copy_n(state, size, call.out<float>(2) + place * size);
    for (int64_t i = 0; i < readers; ++i) {
      float* const y = call.out<float>(0) + (place * readers + i) * width;
      read(part(kQueries, op.query_heads) + i * depth, y);
      for (int64_t j = 0; j < width; ++j) y[j] *= scale;
    }
  }
}

}  // namespace

void LinearAttention::Rules(Solver& s) const {
  const Fact q = s.input(kQueries), k = s.input(kKeys), v = s.input(kValues);
  const Fact state = s.optional_input(kState), decay = s.optional_input(kDecay);
  const Fact rate = s.optional_input(kRate), y = s.output(0);
  const int64_t most = std::max(query_heads, value_heads);
  if (!s.Require(std::min({query_heads, key_heads, value_heads}) >= 1 && most <= INT32_MAX &&
                     most % query_heads == 0 && most % value_heads == 0 &&
                     value_heads % key_heads == 0,
                 "cannot match ", query_heads, " query heads, ", key_heads, " key heads and ",
                 value_heads, " value heads")) {
    return;
  }
  s.Require(q.dtype(), IsFloat, "floats");
  s.Require(state.dtype(), IsFloat, "a state of floats");
  for (const Fact each : {q, k, v, decay, rate}) {
    if (!each.present()) continue;
    s.Equal(each.dtype(), q.dtype());
    s.Equal(each.rank(), 3);
    for (const int i : {0, 1}) s.Equal(each.dim(i), q.dim(i), "equal sizes on axis ", i);
  }
  const auto each_head = [&](const Fact& x, int64_t heads) {
    s.Require(x.dim(2) >= heads && x.dim(2) % heads == 0, "cannot cut ", x.dim(2), " into ", heads,
              " heads");
    return x.dim(2) / heads;
  };
  const Dim depth = each_head(q, query_heads), width = each_head(v, value_heads);
  s.Equal(k.dim(2), depth * key_heads, "queries and keys of one depth");
  if (decay.present()) {
    s.Require(decay.dim(2) == value_heads || decay.dim(2) == depth * value_heads, "needs ",
              value_heads, " or ", depth * value_heads, " decays, but gets ", decay.dim(2));
  }
  if (rate.present()) {
    s.Require(rate.dim(2) == value_heads || rate.dim(2) == 1, "needs 1 or ", value_heads,
              " rates, but gets ", rate.dim(2));
  }
  s.Equal(y.dtype(), q.dtype());
  s.Equal(y.shape(), {q.dim(0), q.dim(1), width * most});
  for (const int i : {1, 2}) s.Equal(s.output(i).dtype(), (state.present() ? state : q).dtype());
  for (const Fact each : {state, s.output(1)}) {
    s.Equal(each.shape(), {q.dim(0), value_heads, depth, width});
  }
  s.Equal(s.output(2).shape(), {q.dim(0), q.dim(1), value_heads, depth, width});
}

KernelOr LinearAttention::Bind(Binder& b) const {
  for (const DType dtype : {b.output_dtype(0), b.output_dtype(1)}) {
    if (dtype != DType::kFloat32) return UnsupportedDType(dtype);
  }
  return Kernel{.prepare = [op = *this](Setup& setup) -> RunnerOr {
    const int64_t width = setup.output_shape(1)[3];
    setup.NeedScratch(setup.workers().count() * width * sizeof(float));
    return [op, width](const Call& call) {
      call.workers().For(call.output_shape(1)[0] * op.value_heads, [&](int64_t task, int worker) {
        Recur(op, call, task / op.value_heads, task % op.value_heads,
              call.scratch<float>() + worker * width);
      });
      return absl::OkStatus();
    };
  }};
}

void CausalConv::Rules(Solver& s) const {
  const Fact x = s.input(0), filter = s.input(1), bias = s.optional_input(2);
  const Fact past = s.optional_input(3), present = s.output(1);
  s.Require(dilation >= 1 && dilation <= INT32_MAX, "cannot have a dilation of ", dilation);
  s.Require(x.dtype(), IsFloat, "floats");
  s.Equal(x.rank(), 3);
  s.Equal(filter.rank(), 3);
  KeepsType(s, x, s.output(0));
  for (const Fact each : {filter, bias, past, present}) s.Equal(each.dtype(), x.dtype());
  s.Equal(filter.dim(0), x.dim(1), "a filter for each channel");
  s.Equal(filter.dim(1), 1, "filters of one channel each");
  s.Require(filter.dim(2) >= 1, "needs a filter with at least one tap");
  s.Equal(bias.shape(), Dims{x.dim(1)});
  for (const Fact each : {past, present}) {
    s.Equal(each.shape(), {x.dim(0), x.dim(1), (filter.dim(2) - 1) * dilation});
  }
}

EdgesOr CausalConv::Lower(Builder& b) const {
  const Wire x = {&b, b.input(0)}, filter = {&b, b.input(1)};
  const Edge axis = b.AddInts({2}), zero = b.AddInts({0}), length = AxisSize(x, 2);
  const Edge widths = b.Add(Concat{0}, {(AxisSize(filter, 2) - 1) * dilation, zero});
  const Edge all = b.input(3) == Edge::kNone ? b.Add(Pad(), {x, widths, Edge::kNone, axis})
                                             : b.Add(Concat{2}, {b.input(3), x});
  // One position too many lets the window fit even if the length is 0.
  const Conv conv = {.window = {.dilations = {dilation}, .pads_after = {1}},
                     .filter = {.groups = b.shape(filter)->front().constant()}};
  const Wire y = {&b, b.Add(conv, {all, filter, b.input(2)})};
  return Edges{b.Add(Slice(), {silu ? Apply(UnaryFn::kSilu, y) : y, zero, length, axis}),
               b.Add(Slice(), {all, length, b.AddInts({INT64_MAX}), axis})};
}

}  // namespace frieze

// The scores are held transposed, with a row for each key and a lane for each query. So neither
// keys nor values need packing, and a softmax needs no sum across lanes. The keys are taken a
// stretch at a time, and what has been summed is scaled down whenever a higher score turns up.

#include "kernels/attention_loops.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numbers>

#include "core/shapes.h"
#include "kernels/unpacked.h"
#include "kernels/vector_copy.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/attention_loops.cc"
#include <hwy/foreach_target.h>  // Must come before highway.h.
#include <hwy/highway.h>

#include "kernels/math-inl.h"
#include "kernels/tiles-inl.h"

HWY_BEFORE_NAMESPACE();
namespace frieze::kernels::HWY_NAMESPACE {
namespace {

// The keys whose scores fit in the first cache.
constexpr int64_t kStretch = 132;

// Writes elements [first, first + count) of each row to that row's lane. `to` has `lanes` lanes,
// and those past the rows get nothing but what is harmless.
void Turn(const ListedRows& from, int64_t rows, int64_t first, int64_t count, int64_t lanes,
          float* to) {
  const float* const data = from.data + first * from.step;
  if (std::count(from.rows, from.rows + rows, from.rows[0]) == rows) {
    for (int64_t j = 0; j < count; ++j) {
      const Vector same = hn::Set(kTag, data[from.rows[0] + j * from.step]);
      for (int64_t i = 0; i < lanes; i += kLanes) hn::Store(same, kTag, to + j * lanes + i);
    }
    return;
  }
  for (int64_t j = 0; j < count && rows < lanes; ++j) {
    hn::Store(hn::Zero(kTag), kTag, to + (j + 1) * lanes - kLanes);
  }
  for (int64_t begin = 0, end = 1; begin < rows; begin = end++) {
    const int64_t stride = end < rows ? from.rows[end] - from.rows[begin] : 0;
    while (end < rows && from.rows[end] - from.rows[end - 1] == stride) ++end;
    if (from.step == 1 &&
        VectorTranspose(reinterpret_cast<const uint32_t*>(data + from.rows[begin]), stride,
                        end - begin, count, reinterpret_cast<uint32_t*>(to + begin), lanes)) {
      continue;
    }
    for (int64_t i = begin; i < end; ++i) {
      for (int64_t j = 0; j < count; ++j) to[j * lanes + i] = data[from.rows[i] + j * from.step];
    }
  }
}

// The softmax so far, of each query.
struct Running {
  // The highest score. It starts finite, so that a score of -inf has a weight of 0 and not NaN.
  alignas(64) float peak[kBlockQueries];
  alignas(64) float sum[kBlockQueries];    // Of the weights, each exp(score - peak).
  alignas(64) float carry[kBlockQueries];  // What the last stretch scaled earlier weights by.
};

// Replaces kCount vectors of scores by exp(score - peak), and returns their sum. The steps of one
// exponential wait on each other, so those of several are interleaved.
template <int kCount>
HWY_INLINE Vector Exponentiate(float* scores, int64_t stride, Vector peak) {
  const Vector log2e = hn::Set(kTag, std::numbers::log2e_v<float>);
  const Vector rounder = hn::Set(kTag, math::kRounder);
  const Vector least = hn::Set(kTag, -88.0f);  // Its power of two is -127, which comes out as 0.
  Vector x[kCount], rounded[kCount], y[kCount];
  FRIEZE_UNROLL for (int i = 0; i < kCount; ++i) {
    x[i] = AtLeast(hn::Sub(hn::Load(kTag, scores + i * stride), peak), least);
    rounded[i] = hn::MulAdd(x[i], log2e, rounder);
  }
  FRIEZE_UNROLL for (int i = 0; i < kCount; ++i) {
    x[i] = hn::MulSub(x[i], log2e, hn::Sub(rounded[i], rounder));
    y[i] = hn::Set(kTag, math::kExp2[0]);
  }
  constexpr int kTerms = std::size(math::kExp2);
  FRIEZE_UNROLL for (int term = 1; term < kTerms; ++term) {
    const Vector coefficient = hn::Set(kTag, math::kExp2[term]);
    FRIEZE_UNROLL for (int i = 0; i < kCount; ++i) y[i] = hn::MulAdd(y[i], x[i], coefficient);
  }
  FRIEZE_UNROLL for (int i = 0; i < kCount; ++i) {
    y[i] = hn::Mul(y[i], math::PowerOfTwo(kTag, rounded[i]));
    hn::Store(y[i], kTag, scores + i * stride);
    if (i > 0) y[i] = hn::Add(y[i], y[i - 1]);
  }
  return y[kCount - 1];
}

// Turns a stretch of scores into weights. A peak may miss a NaN, which will still spoil the sum.
void Weigh(float* scores, int64_t keys, int64_t lanes, Running& running) {
  for (int64_t i = 0; i < lanes; i += kLanes) {
    float* const column = scores + i;
    const Vector before = hn::Load(kTag, running.peak + i);
    Vector even = before, odd = hn::Load(kTag, column + (keys - 1) * lanes);
    for (int64_t j = 0; j + 1 < keys; j += 2) {
      even = hn::Max(even, hn::Load(kTag, column + j * lanes));
      odd = hn::Max(odd, hn::Load(kTag, column + (j + 1) * lanes));
    }
    const Vector peak = hn::Max(even, odd);
    Vector sum = hn::Zero(kTag);
    int64_t j = 0;
    for (; j + 4 <= keys; j += 4)
      sum = hn::Add(sum, Exponentiate<4>(column + j * lanes, lanes, peak));
    for (; j < keys; ++j) sum = hn::Add(sum, Exponentiate<1>(column + j * lanes, lanes, peak));
    const Vector carry = ExpNonPositive(kTag, hn::Sub(before, peak));
    hn::Store(peak, kTag, running.peak + i);
    hn::Store(carry, kTag, running.carry + i);
    hn::Store(hn::MulAdd(hn::Load(kTag, running.sum + i), carry, sum), kTag, running.sum + i);
  }
}

// NaN is within no bounds.
HWY_INLINE bool AreWithin(const float* values, int64_t count, float low, float high) {
  const Vector least = hn::Set(kTag, low), most = hn::Set(kTag, high);
  const auto fit = [&](Vector x) HWY_ATTR { return hn::And(hn::Ge(x, least), hn::Le(x, most)); };
  auto all = fit(LoadPartialOr(most, kTag, values, count % kLanes));
  for (int64_t j = count % kLanes; j < count; j += kLanes) {
    all = hn::And(all, fit(hn::LoadU(kTag, values + j)));
  }
  return hn::AllTrue(kTag, all);
}

// The same of elements [first, first + count) of each row.
bool AreWithin(const ListedRows& mask, int64_t rows, int64_t first, int64_t count, float low,
               float high) {
  if (mask.step != 1) return false;
  for (int64_t i = rows - 1; i >= 0; --i) {
    if (i > 0 && mask.rows[i] == mask.rows[i - 1]) continue;
    if (!AreWithin(mask.data + mask.rows[i] + first, count, low, high)) return false;
  }
  return true;
}

// Whether a stretch of keys is sure to add nothing, as in the future of a causal mask or in
// padding. The last mask must make its weights all 0, and no product may overflow or meet a NaN.
bool IsHidden(const AttentionBlock& block, int64_t first, int64_t keys, const Running& running) {
  constexpr float kHiding = -1e38f, kModest = 1e9f;
  constexpr float kInfinity = std::numeric_limits<float>::infinity();
  if (block.masks.empty() || block.q.step != 1 || !(std::abs(block.scale) <= kModest) ||
      !AreWithin(running.peak, block.queries, -kModest, kModest) ||
      !AreWithin(block.masks.back().values, block.queries, first, keys, -kInfinity, kHiding)) {
    return false;
  }
  for (const BlockMask& mask : block.masks.first(block.masks.size() - 1)) {
    if (!AreWithin(mask.values, block.queries, first, keys, -kInfinity, kModest)) return false;
  }
  for (int64_t j = first; j < first + keys; ++j) {
    if (!AreWithin(block.k + j * block.k_stride, block.depth, -kModest, kModest) ||
        !AreWithin(block.v + j * block.v_stride, block.width, -kModest, kModest)) {
      return false;
    }
  }
  return AreWithin(block.q, block.queries, 0, block.depth, -kModest, kModest);
}

void ApplyMask(const float* mask, bool replaces, int64_t count, float* scores) {
  const auto add = [](Vector score, Vector m) HWY_ATTR { return hn::Add(score, m); };
  const auto replace = [](Vector score, Vector m)
                           HWY_ATTR { return hn::IfThenElse(hn::Eq(m, hn::Zero(kTag)), score, m); };
  if (replaces) return MapVectors(kTag, count, scores, replace, scores, mask);
  MapVectors(kTag, count, scores, add, scores, mask);
}

HWY_INLINE void Scale(const float* from, int64_t count, float factor, float* to) {
  const auto times = [&](Vector x) HWY_ATTR { return hn::Mul(x, hn::Set(kTag, factor)); };
  MapVectors(kTag, count, to, times, from);
}

// The result of weights that are all 0, which is NaN where a value is not finite.
void WeighByNothing(const AttentionBlock& block, float* y) {
  const auto add = [](Vector sum, Vector v) HWY_ATTR { return hn::MulAdd(hn::Zero(kTag), v, sum); };
  std::fill_n(y, block.width, 0.0f);
  for (int64_t j = 0; j < block.keys; ++j) {
    MapVectors(kTag, block.width, y, add, y, block.v + j * block.v_stride);
  }
}

void Attend(const AttentionBlock& block, float* scratch) {
  const int64_t lanes = Padded(block.queries), width = Padded(block.width);
  float* const scores = scratch;
  float* const mask = scores + kStretch * kBlockQueries;
  float* const q = mask + kStretch * kBlockQueries;
  float* const mixed = q + block.depth * kBlockQueries;

  // So few queries would leave most lanes idle.
  const bool by_dots = block.queries <= kFewRows && block.q.step == 1;
  if (!by_dots) {
    Turn(block.q, block.queries, 0, block.depth, lanes, q);
    Scale(q, block.depth * lanes, block.scale, q);
  }
  Running running;
  std::fill_n(running.peak, kBlockQueries, std::numeric_limits<float>::lowest());
  std::fill_n(running.sum, kBlockQueries, 0.0f);

  const int64_t stretch = DivideUp(block.keys, DivideUp(block.keys, kStretch));
  for (int64_t first = 0; first < block.keys; first += stretch) {
    const int64_t keys = std::min(stretch, block.keys - first);
    if (IsHidden(block, first, keys, running)) continue;
    const float* const k = block.k + first * block.k_stride;
    if (by_dots) {
      std::fill_n(scores, keys * lanes, 0.0f);
      for (int64_t i = 0; i < block.queries; ++i) {
        kernels::DotRows(block.q.data + block.q.rows[i], k, block.k_stride, keys, block.depth,
                         block.scale, scores + i, lanes);
      }
    } else {
      const UpcomingRows cold[] = {
          {k, 2 * kTileRows * block.k_stride, block.k_stride, keys, block.depth},
          {block.v, first * block.v_stride, block.v_stride, keys, block.width}};
      kernels::MultiplyStrided({.a = k,
                                .a_stride = block.k_stride,
                                .b = q,
                                .b_stride = lanes,
                                .c = scores,
                                .c_stride = lanes,
                                .rows = keys,
                                .depth = block.depth,
                                .columns = lanes,
                                .upcoming = std::span(cold).first(block.is_cold ? 2 : 0)});
    }
    for (const BlockMask& each : block.masks) {
      if (AreWithin(each.values, block.queries, first, keys, 0, 0)) continue;
      Turn(each.values, block.queries, first, keys, lanes, mask);
      ApplyMask(mask, each.replaces, keys * lanes, scores);
    }
    Weigh(scores, keys, lanes, running);
    // The next block's queries most likely follow these, and the rows of y are evenly spaced.
    const auto apart = [&](const int64_t* rows) { return rows[block.queries > 1] - rows[0]; };
    const int64_t q_stride = apart(block.q.rows);
    const UpcomingRows next[] = {
        {block.q.data, block.q.rows[0] + block.queries * q_stride, q_stride, block.queries,
         block.depth},
        {block.y, block.y_rows[0], apart(block.y_rows), block.queries, block.width}};
    const bool is_last = first + keys == block.keys;
    kernels::MultiplyStrided({.a = scores,
                              .a_stride = 1,
                              .a_step = lanes,
                              .b = block.v + first * block.v_stride,
                              .b_stride = block.v_stride,
                              .c = mixed,
                              .c_stride = width,
                              .rows = block.queries,
                              .depth = keys,
                              .columns = width,
                              .carry = first == 0 ? nullptr : running.carry,
                              .upcoming = std::span(next).first(is_last ? 2 : 0)});
  }

  for (int64_t i = 0; i < block.queries; ++i) {
    float* const y = block.y + block.y_rows[i];
    const float sum = running.sum[i];
    if (block.zeroed == ZeroedRows::kNan ? !(sum > 0)
                                         : block.zeroed == ZeroedRows::kHidden && sum == 0) {
      WeighByNothing(block, y);
    } else {
      Scale(mixed + i * width, block.width, 1 / sum, y);
    }
  }
}

int64_t AttentionScratchFloats(int64_t depth, int64_t width) {
  return (2 * kStretch + depth + Padded(width)) * kBlockQueries;
}

void RotateHalves(const float* x, const float* cos, const float* sin, int64_t half, float* y) {
  const auto minus = [](Vector own, Vector c, Vector other, Vector s)
                         HWY_ATTR { return hn::NegMulAdd(other, s, hn::Mul(own, c)); };
  const auto plus = [](Vector own, Vector c, Vector other, Vector s)
                        HWY_ATTR { return hn::MulAdd(other, s, hn::Mul(own, c)); };
  MapVectors(kTag, half, y, minus, x, cos, x + half, sin);
  MapVectors(kTag, half, y + half, plus, x + half, cos + half, x, sin + half);
}

}  // namespace
}  // namespace frieze::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace frieze::kernels {

HWY_EXPORT(Attend);
HWY_EXPORT(AttentionScratchFloats);
HWY_EXPORT(RotateHalves);

int64_t AttentionScratchFloats(int64_t depth, int64_t width) {
  return HWY_DYNAMIC_DISPATCH(AttentionScratchFloats)(depth, width);
}

void Attend(const AttentionBlock& block, float* scratch) {
  HWY_DYNAMIC_DISPATCH(Attend)(block, scratch);
}

void RotateHalves(const float* x, const float* cos, const float* sin, int64_t half, float* y) {
  HWY_DYNAMIC_DISPATCH(RotateHalves)(x, cos, sin, half, y);
}

}  // namespace frieze::kernels
#endif  // HWY_ONCE

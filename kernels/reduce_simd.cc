// A reduction does so little with each element that memory sets its pace. So every loop here reads
// four streams at once, which the memory serves faster than one, and keeps all lanes busy:
//
//   long rows    A vector runs along each of four rows, and its lanes are folded at the end.
//   short rows   The rows are de-interleaved, so that each lane has a row to itself.
//   columns      Four rows at a time are folded into a row of running results.

#include "kernels/reduce_simd.h"

#include <algorithm>
#include <bit>
#include <cstdint>
#include <limits>

#include "kernels/reduce_plain.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/reduce_simd.cc"
#include <hwy/foreach_target.h>

#include "kernels/vector-inl.h"

HWY_BEFORE_NAMESPACE();
namespace frieze::kernels::HWY_NAMESPACE {
namespace {

constexpr hn::ScalableTag<float> kF32;
constexpr hn::ScalableTag<int32_t> kI32;
using Floats = hn::Vec<hn::ScalableTag<float>>;
using Positions = hn::Vec<hn::ScalableTag<int32_t>>;
using Mask = hn::Mask<hn::ScalableTag<float>>;

constexpr int64_t kLanes = hn::MaxLanes(kF32);
constexpr int kStreams = 4;

HWY_INLINE Floats Load(const float* x) { return hn::LoadU(kF32, x); }

// All ones, which is a NaN, where `v` is NaN. To OR this in is quicker than a blend.
HWY_INLINE Floats NaNs(Floats v) { return hn::VecFromMask(kF32, hn::IsNaN(v)); }

// A row is searched this many elements at a time, so that few branches depend on the data.
constexpr int64_t kSpan = 32;

HWY_INLINE bool SpanHolds(const float* x, float sought) {
  Mask any = hn::Eq(Load(x), hn::Set(kF32, sought));
  for (int64_t i = kLanes; i < kSpan; i += kLanes) {
    any = hn::Or(any, hn::Eq(Load(x + i), hn::Set(kF32, sought)));
  }
  return !hn::AllFalse(kF32, any);
}

// Sets bit i if x[i] is `sought`, for up to kSpan elements.
HWY_INLINE uint32_t Matches(const float* x, int64_t count, float sought) {
  const auto bits = [&](Floats v) HWY_ATTR {
    uint8_t bytes[8] = {};
    hn::StoreMaskBits(kF32, hn::Eq(v, hn::Set(kF32, sought)), bytes);
    return bytes[0] | uint32_t{bytes[1]} << 8;
  };
  if (count < kLanes) return bits(LoadPartial(kF32, x, count)) & ((1U << count) - 1);
  uint32_t found = bits(Load(x + count - kLanes)) << (count - kLanes);
  for (int64_t i = 0; i < count - kLanes; i += kLanes) found |= bits(Load(x + i)) << i;
  return found;
}

// The loops are written against a state, which holds one running result in each lane:
//
//   Start(v), Take(v, j)   see the elements at position 0, and at j, which grows if kNeedsOrder;
//   Store(y)               writes the result of each lane.
//
// Where the lanes share a row, they keep only a `Fold`, and OfRow makes the result of its total.

template <Reducer kReducer>
struct Total {
  using Result = float;
  using Plain = PlainFold<kReducer, float>;
  using Fold = Total;
  static constexpr bool kNeedsOrder = false;
  static constexpr bool kCompares = kReducer == Reducer::kMax || kReducer == Reducer::kMin;

  static HWY_INLINE Total Start(Floats v) { return {v}; }

  HWY_INLINE void Take(Floats v, int64_t /*j*/ = 0) {
    if constexpr (kReducer == Reducer::kMax) total = hn::Or(AtLeast(total, v), NaNs(v));
    if constexpr (kReducer == Reducer::kMin) total = hn::Or(AtMost(total, v), NaNs(v));
    if constexpr (kReducer == Reducer::kSum) total = hn::Add(total, v);
    if constexpr (kReducer == Reducer::kProd) total = hn::Mul(total, v);
  }

  // Makes the lanes of `v` that repeat an element harmless to take.
  static HWY_INLINE Floats Unseen(Floats v, Mask seen) {
    if constexpr (kCompares) return v;
    return hn::IfThenElse(seen, hn::Set(kF32, kReducer == Reducer::kSum ? -0.0f : 1.0f), v);
  }

  HWY_INLINE void Store(float* y) const { hn::StoreU(total, kF32, y); }

  static float OfRow(const float* /*row*/, int64_t /*length*/, float total) { return total; }

  HWY_INLINE float AcrossLanes() const {
    if constexpr (kReducer == Reducer::kSum) {
      return hn::GetLane(hn::SumOfLanes(kF32, total));
    } else if constexpr (kCompares) {
      if (!hn::AllFalse(kF32, hn::IsNaN(total))) return std::numeric_limits<float>::quiet_NaN();
      if constexpr (HWY_TARGET == HWY_EMU128) {
        // Highway 1.0's emulation starts from the extreme finite number, and so loses an infinity.
        const float first = hn::GetLane(total);
        if (hn::AllTrue(kF32, hn::Eq(total, hn::Set(kF32, first)))) return first;
      }
      return hn::GetLane(kReducer == Reducer::kMax ? hn::MaxOfLanes(kF32, total)
                                                   : hn::MinOfLanes(kF32, total));
    } else {
      float lanes[kLanes];
      Store(lanes);
      return Plain::Row(lanes, kLanes);
    }
  }

  Floats total;
};

template <Extreme kExtreme, Tie kTie>
struct Winner {
  using Result = int64_t;
  using Plain = PlainArg<kExtreme, kTie, float>;
  using Fold = Total<kExtreme == Extreme::kLargest ? Reducer::kMax : Reducer::kMin>;
  static constexpr bool kNeedsOrder = true;

  static HWY_INLINE Winner Start(Floats v) { return {{hn::Or(v, NaNs(v))}, hn::Zero(kI32)}; }

  // The best keeps its bits unless it is beaten, and every NaN leaves it the same bits. So the
  // first winner is the last element that changed them. Positions only grow, which lets a maximum
  // stand in for a blend.
  HWY_INLINE void Take(Floats v, int64_t j) {
    const Positions before = hn::BitCast(kI32, best.total);
    best.Take(v);
    const Positions here = hn::Set(kI32, static_cast<int32_t>(j));
    if constexpr (kTie == Tie::kFirst) {
      const auto stands = hn::Eq(hn::BitCast(kI32, best.total), before);
      position = hn::Max(position, hn::IfThenZeroElse(stands, here));
    } else {
      const Mask matches = hn::Or(hn::Eq(v, best.total), hn::IsNaN(v));
      position = hn::Max(position, hn::IfThenElseZero(hn::RebindMask(kI32, matches), here));
    }
  }

  HWY_INLINE void Store(int64_t* y) const {
    constexpr hn::ScalableTag<int64_t> kI64;
    constexpr hn::Rebind<int32_t, hn::ScalableTag<int64_t>> kNarrow;
    int32_t lanes[kLanes];
    hn::StoreU(position, kI32, lanes);
    for (size_t k = 0; k < kLanes; k += hn::MaxLanes(kI64)) {
      hn::StoreU(hn::PromoteTo(kI64, hn::LoadU(kNarrow, lanes + k)), kI64, y + k);
    }
  }

  // To look for the best in a row that is now in the cache costs less than to track its position.
  static HWY_INLINE int64_t OfRow(const float* row, int64_t length, float best) {
    constexpr bool kFirst = kTie == Tie::kFirst;
    if (IsNotANumber(best)) return Plain::Row(row, length);
    int64_t begin = 0;
    int64_t end = length;
    while (end - begin > kSpan && !SpanHolds(row + (kFirst ? begin : end - kSpan), best)) {
      kFirst ? begin += kSpan : end -= kSpan;
    }
    const int64_t count = std::min(kSpan, end - begin);
    const uint32_t found = Matches(row + (kFirst ? begin : end - count), count, best);
    // The bounds matter only if the processor flushes subnormals, and so finds no match.
    return kFirst ? begin + std::min<int64_t>(std::countr_zero(found), count - 1)
                  : end - count + 31 - std::countl_zero(found | 1);
  }

  Fold best;
  Positions position;
};

// Row `stream` of the four that are read together in step `i`. They lie a quarter of all the rows
// apart, so that each stream runs on from row to row. Past the end the last row is repeated.
HWY_INLINE int64_t StreamRow(int64_t i, int stream, int64_t count) {
  return std::min(i + stream * ((count + kStreams - 1) / kStreams), count - 1);
}

// Reduces kLanes rows.
template <int kLength, class State>
HWY_INLINE void Deinterleave(const float* x, typename State::Result* y) {
  Floats c[4];
  if constexpr (kLength == 2) hn::LoadInterleaved2(kF32, x, c[0], c[1]);
  if constexpr (kLength == 3) hn::LoadInterleaved3(kF32, x, c[0], c[1], c[2]);
  if constexpr (kLength == 4) hn::LoadInterleaved4(kF32, x, c[0], c[1], c[2], c[3]);
  State state = State::Start(c[0]);
  for (int j = 1; j < kLength; ++j) state.Take(c[j], j);
  state.Store(y);
}

// The plain loop too folds so short a row from left to right, and so gives the same bits.
template <int kLength, class State>
void ShortRows(const float* x, int64_t count, typename State::Result* y) {
  const int64_t quarter = count / (kStreams * kLanes) * kLanes;
  for (int64_t i = 0; i < quarter; i += kLanes) {
#pragma GCC unroll 1
    for (int64_t row = i; row < kStreams * quarter; row += quarter) {
      Deinterleave<kLength, State>(x + row * kLength, y + row);
    }
  }
  const int64_t done = kStreams * quarter;
  State::Plain::Rows(x + done * kLength, count - done, kLength, y + done);
}

// For rows that do not fill one vector. The lanes to spare repeat the first element.
template <class State>
void PartialRows(const float* x, int64_t count, int64_t length, typename State::Result* y) {
  using Fold = typename State::Fold;
  const Mask spare = hn::Not(hn::FirstN(kF32, length));
  for (int64_t i = 0; i < count; ++i, x += length) {
    const Floats row = LoadPartialOr(hn::Set(kF32, x[0]), kF32, x, length);
    y[i] = State::OfRow(x, length, Fold::Start(Fold::Unseen(row, spare)).AcrossLanes());
  }
}

template <class State>
void LongRows(const float* x, int64_t count, int64_t length, typename State::Result* y) {
  using Fold = typename State::Fold;
  // The last vector of a row ends where the row does, and so may overlap the one before.
  const int64_t whole = length - length % kLanes;
  const Mask seen = hn::FirstN(kF32, kLanes - length % kLanes);
  for (int64_t i = 0; i * kStreams < count; ++i) {
    const float* rows[kStreams];
    Fold folds[kStreams];
#pragma GCC unroll 4
    for (int s = 0; s < kStreams; ++s) {
      rows[s] = x + StreamRow(i, s, count) * length;
      folds[s] = Fold::Start(Load(rows[s]));
    }
    for (int64_t j = kLanes; j < whole; j += kLanes) {
#pragma GCC unroll 4
      for (int s = 0; s < kStreams; ++s) folds[s].Take(Load(rows[s] + j));
    }
#pragma GCC unroll 4
    for (int s = 0; s < kStreams; ++s) {
      if (whole < length) folds[s].Take(Fold::Unseen(Load(rows[s] + length - kLanes), seen));
      y[StreamRow(i, s, count)] = State::OfRow(rows[s], length, folds[s].AcrossLanes());
    }
  }
}

template <class State>
void Rows(const void* input, int64_t count, int64_t length, void* output) {
  const auto* x = static_cast<const float*>(input);
  auto* y = static_cast<typename State::Result*>(output);
  if (length == 2) return ShortRows<2, State>(x, count, y);
  if (length == 3) return ShortRows<3, State>(x, count, y);
  if (length == 4) return ShortRows<4, State>(x, count, y);
  if (length < kLanes) return PartialRows<State>(x, count, length, y);
  LongRows<State>(x, count, length, y);
}

// Has the states of `count` columns take kRows rows: j, j + gap and so on.
template <int kRows, class State>
HWY_INLINE void TakeRows(const float* x, int64_t count, int64_t j, int64_t gap, int64_t stride,
                         State* states) {
  const auto take = [&](int64_t column, State& kept) HWY_ATTR {
    State state = kept;
#pragma GCC unroll 4
    for (int r = 0; r < kRows; ++r) {
      const int64_t row = j + r * gap;
      state.Take(Load(x + row * stride + column), row);
    }
    kept = state;
  };
  for (int64_t column = 0; column < count - kLanes; column += kLanes) take(column, *states++);
  take(count - kLanes, *states);
}

template <class State, bool kInOrder = State::kNeedsOrder>
void Columns(const void* input, int64_t count, int64_t length, int64_t stride, void* output) {
  const auto* x = static_cast<const float*>(input);
  auto* y = static_cast<typename State::Result*>(output);
  if (count < kLanes) return State::Plain::Columns(x, count, length, stride, y);

  // The last vector ends where the columns do. Those that it shares are worked out twice.
  State states[kMostColumns / kLanes];
  for (int64_t i = 0; i < count; i += kLanes) {
    states[i / kLanes] = State::Start(Load(x + std::min(i, count - kLanes)));
  }
  // Rows a quarter apart make four unbroken streams, which are read a third faster than neighbours.
  const int64_t quarter = (length - 1) / kStreams;
  for (int64_t i = 0; i < quarter; ++i) {
    if constexpr (kInOrder) {
      TakeRows<kStreams>(x, count, 1 + i * kStreams, 1, stride, states);
    } else {
      TakeRows<kStreams>(x, count, 1 + i, quarter, stride, states);
    }
  }
  for (int64_t j = 1 + kStreams * quarter; j < length; ++j)
    TakeRows<1>(x, count, j, 1, stride, states);
  for (int64_t i = 0; i < count; i += kLanes) {
    states[i / kLanes].Store(y + std::min(i, count - kLanes));
  }
}

template <class State>
constexpr LineLoops kLines = {Rows<State>, Columns<State>, sizeof(float),
                              sizeof(typename State::Result)};

template <Extreme kExtreme, Tie kTie>
constexpr ArgLoops kSeeking = {kLines<Winner<kExtreme, kTie>>,
                               PlainArg<kExtreme, kTie, float>::Pick};

}  // namespace

void ChooseFoldLoops(Reducer reducer, LineLoops* loops) {
  *loops = reducer == Reducer::kMax   ? kLines<Total<Reducer::kMax>>
           : reducer == Reducer::kMin ? kLines<Total<Reducer::kMin>>
           : reducer == Reducer::kSum ? kLines<Total<Reducer::kSum>>
                                      : kLines<Total<Reducer::kProd>>;
  if (reducer == Reducer::kSum) loops->columns_in_order = Columns<Total<Reducer::kSum>, true>;
}

void ChooseArgLoops(Extreme extreme, Tie tie, ArgLoops* loops) {
  if (extreme == Extreme::kLargest) {
    *loops = tie == Tie::kFirst ? kSeeking<Extreme::kLargest, Tie::kFirst>
                                : kSeeking<Extreme::kLargest, Tie::kLast>;
  } else {
    *loops = tie == Tie::kFirst ? kSeeking<Extreme::kSmallest, Tie::kFirst>
                                : kSeeking<Extreme::kSmallest, Tie::kLast>;
  }
}

}  // namespace frieze::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace frieze::kernels {

HWY_EXPORT(ChooseFoldLoops);
HWY_EXPORT(ChooseArgLoops);

LineLoops SimdFoldLoops(Reducer reducer) {
  LineLoops loops;
  HWY_DYNAMIC_DISPATCH(ChooseFoldLoops)(reducer, &loops);
  return loops;
}

ArgLoops SimdArgLoops(Extreme extreme, Tie tie) {
  ArgLoops loops;
  HWY_DYNAMIC_DISPATCH(ChooseArgLoops)(extreme, tie, &loops);
  return loops;
}

}  // namespace frieze::kernels
#endif  // HWY_ONCE

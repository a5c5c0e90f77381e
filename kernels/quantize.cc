#include "kernels/quantize.h"

#include <algorithm>
#include <cstdint>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/quantize.cc"
#include <hwy/foreach_target.h>  // Must come before highway.h.
#include <hwy/highway.h>

#include "kernels/tiles-inl.h"

HWY_BEFORE_NAMESPACE();
namespace frieze::kernels::HWY_NAMESPACE {
namespace {

constexpr hn::Rebind<int32_t, Tag> kInts;
constexpr hn::Rebind<uint32_t, Tag> kWords;
constexpr hn::Rebind<uint8_t, Tag> kBytes;

// A float of this size has a unit in its last place, so adding it rounds to an integer, and leaves
// that in the low bits.
constexpr float kRounder = 3 << 22;

// Between bytes and *levels*, which are floats that count steps from the zero point.
class Levels {
 public:
  HWY_INLINE explicit Levels(const Quantization& q)
      : low_(hn::Set(kTag, q.low - q.zero)),
        high_(hn::Set(kTag, q.high - q.zero)),
        zero_(hn::Set(kInts, q.zero)),
        flip_(hn::Set(kInts, q.is_signed ? 0x80 : 0)) {}

  HWY_INLINE Vector Load(const uint8_t* from, int64_t count) const {
    const auto bytes = count >= kLanes ? hn::LoadU(kBytes, from) : LoadPartial(kBytes, from, count);
    const auto raised = hn::Xor(hn::PromoteTo(kInts, bytes), flip_);
    return hn::ConvertTo(kTag, hn::Sub(raised, hn::Add(zero_, flip_)));
  }

  // The nearest level that a byte can stand for.
  HWY_INLINE Vector Nearest(Vector x) const { return hn::Sub(Rounded(x), hn::Set(kTag, kRounder)); }

  HWY_INLINE void Store(Vector x, uint8_t* to, int64_t count) const {
    const auto words = hn::BitCast(kWords, hn::Add(hn::BitCast(kInts, Rounded(x)), zero_));
    const auto bytes = hn::TruncateTo(kBytes, words);
    count >= kLanes ? hn::StoreU(bytes, kBytes, to) : StorePartial(bytes, kBytes, to, count);
  }

 private:
  HWY_INLINE Vector Rounded(Vector x) const {
    return hn::Add(AtMost(AtLeast(low_, x), high_), hn::Set(kTag, kRounder));
  }

  Vector low_, high_;
  hn::Vec<decltype(kInts)> zero_, flip_;
};

// Calls `f(i, lanes)` for each vector of `count` elements. Only the last has fewer than kLanes.
template <class F>
HWY_INLINE void ForVectors(int64_t count, const F& f) {
  int64_t i = 0;
  for (; i + kLanes <= count; i += kLanes) f(i, kLanes);
  if (i < count) f(i, (count - i) % kLanes);
}

HWY_FLATTEN void Quantize(const float* x, int64_t count, const Quantization& q, uint8_t* y) {
  const Levels levels(q);
  const Vector scale = hn::Set(kTag, q.scale);
  ForVectors(count, [&](int64_t i, int64_t lanes) HWY_ATTR {
    levels.Store(hn::Div(LoadUpTo(x + i, lanes), scale), y + i, lanes);
  });
}

HWY_FLATTEN void Dequantize(const uint8_t* x, int64_t count, const Quantization& q, float* y) {
  const Levels levels(q);
  const Vector scale = hn::Set(kTag, q.scale);
  ForVectors(count, [&](int64_t i, int64_t lanes) HWY_ATTR {
    StoreUpTo(hn::Mul(levels.Load(x + i, lanes), scale), y + i, lanes);
  });
}

HWY_FLATTEN Span SpanOf(const float* x, int64_t count) {
  Vector low = hn::Zero(kTag), high = low, faults = low;
  ForVectors(count, [&](int64_t i, int64_t lanes) HWY_ATTR {
    const Vector v = LoadUpTo(x + i, lanes);
    low = hn::Min(low, v);
    high = hn::Max(high, v);
    faults = hn::Or(faults, hn::Sub(v, v));
  });
  const float fault = hn::GetLane(hn::SumOfLanes(kTag, faults));
  return {hn::GetLane(hn::MinOfLanes(kTag, low)) + fault,
          hn::GetLane(hn::MaxOfLanes(kTag, high)) + fault};
}

HWY_INLINE Vector SumsAt(const SumBlock& block, int64_t row, int64_t column) {
  return hn::ConvertTo(kTag, hn::Load(kInts, &block.sums[row][column]));
}

HWY_FLATTEN void FinishFloats(const SumBlock& block, float factor, const Epilogue& whole) {
  const Epilogue e = whole.From(block.first_row, block.first_column);
  for (int64_t first = 0; first < block.rows; first += kTileRows) {
    const int64_t height = std::min<int64_t>(kTileRows, block.rows - first);
    ForVectors(block.columns, [&](int64_t n, int64_t lanes) HWY_ATTR {
      Vector sums[kTileRows][1];
      FRIEZE_UNROLL for (int r = 0; r < kTileRows; ++r) {
        sums[r][0] = hn::Mul(SumsAt(block, first + (r < height ? r : 0), n), hn::Set(kTag, factor));
      }
      Finish(
          sums, e, n, lanes, [&](int r) { return r < height; }, [&](int r) { return first + r; });
    });
  }
  if (e.IsLeftToActivate()) Activate(e.activation, e.y, block.rows, block.columns, e.y_stride);
}

template <bool kHasResidual>
HWY_INLINE void Requantize(const SumBlock& block, const Requantizer& r) {
  const Levels product(r.product), addend(r.addend), total(r.total);
  const Vector product_ratio = hn::Set(kTag, r.product.scale / r.total.scale);
  const Vector addend_ratio = hn::Set(kTag, r.addend.scale / r.total.scale);
  const Vector step = hn::Set(kTag, r.product.scale);
  const int64_t rows = block.rows, stride = r.stride;
  const int64_t corner = block.first_row * stride + block.first_column;
  const auto* const residual = static_cast<const uint8_t*>(r.residual);
  auto* const y = static_cast<uint8_t*>(r.y);

  ForVectors(block.columns, [&](int64_t n, int64_t lanes) HWY_ATTR {
    const int64_t column = block.first_column + n;
    const Vector scale =
        hn::Div(hn::Mul(LoadUpTo(r.scale + column, lanes), hn::Set(kTag, r.factor)), step);
    const Vector bias = r.bias ? hn::Div(LoadUpTo(r.bias + column, lanes), step) : hn::Zero(kTag);
    for (int64_t row = 0, at = corner + n; row < rows; ++row, at += stride) {
      const Vector level = hn::MulAdd(SumsAt(block, row, n), scale, bias);
      if constexpr (kHasResidual) {
        const Vector other = hn::Mul(addend.Load(residual + at, lanes), addend_ratio);
        total.Store(hn::MulAdd(product.Nearest(level), product_ratio, other), y + at, lanes);
      } else {
        product.Store(level, y + at, lanes);
      }
    }
  });
}

HWY_FLATTEN void FinishBytes(const SumBlock& block, const Requantizer& r) {
  r.residual ? Requantize<true>(block, r) : Requantize<false>(block, r);
}

}  // namespace
}  // namespace frieze::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace frieze::kernels {

HWY_EXPORT(Dequantize);
HWY_EXPORT(FinishBytes);
HWY_EXPORT(FinishFloats);
HWY_EXPORT(Quantize);
HWY_EXPORT(SpanOf);

void Quantize(const float* x, int64_t count, const Quantization& q, void* y) {
  HWY_DYNAMIC_DISPATCH(Quantize)(x, count, q, static_cast<uint8_t*>(y));
}

static Quantization ParametersOf(DType dtype, const Stretch& s) {
  return Quantization::Of(dtype == DType::kInt8, *static_cast<const float*>(s.in[1]), s.in[2]);
}

Loop QuantizeLoop(DType dtype) {
  return [dtype](const Stretch& s) {
    Quantize(static_cast<const float*>(s.in[0]), s.count, ParametersOf(dtype, s), s.out);
  };
}

Loop DequantizeLoop(DType dtype) {
  return [dtype](const Stretch& s) {
    const auto* x = static_cast<const uint8_t*>(s.in[0]);
    auto* y = static_cast<float*>(s.out);
    HWY_DYNAMIC_DISPATCH(Dequantize)(x, s.count, ParametersOf(dtype, s), y);
  };
}

Span SpanOf(const float* x, int64_t count) { return HWY_DYNAMIC_DISPATCH(SpanOf)(x, count); }

void FinishFloats(const SumBlock& block, float factor, const Epilogue& epilogue) {
  HWY_DYNAMIC_DISPATCH(FinishFloats)(block, factor, epilogue);
}

void FinishBytes(const SumBlock& block, const Requantizer& r) {
  HWY_DYNAMIC_DISPATCH(FinishBytes)(block, r);
}

}  // namespace frieze::kernels
#endif  // HWY_ONCE

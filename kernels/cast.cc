#include <algorithm>
#include <cmath>
#include <complex>
#include <cstddef>
#include <limits>

#include "core/dtypes.h"
#include "core/narrow.h"
#include "kernels/float16.h"
#include "kernels/narrow.h"
#include "kernels/plain_loop.h"
#include "kernels/pointwise.h"

namespace frieze::kernels {
namespace {

template <class T>
constexpr bool kIsComplex = IsComplex(DTypeOf<T>());

template <class Int, class Float>
Int Saturate(Float x) {
  using Limits = std::numeric_limits<Int>;
  // As a Float the greatest Int may round up, but only to the first number that is out of range.
  if (x >= static_cast<Float>(Limits::max())) return Limits::max();
  if (x <= static_cast<Float>(Limits::min())) return Limits::min();
  return std::isnan(x) ? 0 : static_cast<Int>(x);
}

template <class To, class From>
To Convert(From x) {
  if constexpr (kIsComplex<From> && !kIsComplex<To>) {
    return Convert<To>(x.real());
  } else if constexpr (std::is_same_v<To, bool>) {
    return x != From(0);
  } else if constexpr (std::floating_point<From> && std::integral<To>) {
    if (std::is_same_v<To, uint64_t> && x > 0) return Saturate<uint64_t>(x);
    constexpr bool kFitsInt32 = std::in_range<int32_t>(std::numeric_limits<To>::max());
    return Saturate<std::conditional_t<kFitsInt32, int32_t, int64_t>>(x);
  } else {
    return static_cast<To>(x);
  }
}

template <class From, class To>
Loop ConvertLoop() {
  if constexpr (std::integral<From> && IsSigned(DTypeOf<To>())) {
    return ConvertLoop<From, std::make_unsigned_t<To>>();  // The bits are the same.
  } else {
    return PlainLoop<From>([](From x) { return Convert<To>(x); });
  }
}

Loop WidenLoop(DType half) {
  return [half](const Stretch& s) {
    WidenHalvesFast(half, s.in[0], s.count, static_cast<float*>(s.out));
  };
}

Loop NarrowLoop(DType half) {
  return [half](const Stretch& s) {
    NarrowToHalvesFast(half, static_cast<const float*>(s.in[0]), s.count, s.out);
  };
}

// Casts from `from` to `via`, and applies `finish` to that, which gives elements of `to`.
LoopOr Through(DType from, DType via, const LoopOr& finish, DType to) {
  if (from == via || !finish.ok()) return finish;
  FRIEZE_ASSIGN(const Loop start, CastLoop(from, via));
  return [start, finish = *finish, in_width = ElementBytes(from),
          out_width = ElementBytes(to)](const Stretch& s) {
    constexpr int64_t kBlock = 512;
    alignas(double) std::byte between[kBlock * sizeof(double)];
    for (int64_t i = 0; i < s.count; i += kBlock) {
      const int64_t count = std::min(kBlock, s.count - i);
      start({{static_cast<const std::byte*>(s.in[0]) + i * in_width}, {1}, between, count});
      finish({{between}, {1}, static_cast<std::byte*>(s.out) + i * out_width, count});
    }
  };
}

LoopOr WrapLoop(DType from, DType to) {
  const int mask = (1 << CodeBits(to)) - 1;
  return Through(from, DType::kUInt8,
                 PlainLoop<uint8_t>([mask](uint8_t x) -> uint8_t { return x & mask; }), to);
}

}  // namespace

LoopOr CastLoop(DType from, DType to) { return CastLoop(from, to, {}); }

LoopOr CastLoop(DType from, DType to, Narrowing narrowing) {
  if (from == DType::kString || to == DType::kString) {
    return NotSupported("does not support casting ", from, " to ", to);
  }
  if (IsNarrowInteger(to) && (IsInteger(from) || IsNarrowInteger(from))) return WrapLoop(from, to);
  if (IsNarrow(from)) {
    FRIEZE_ASSIGN(const Loop of_doubles, CastLoop(DType::kFloat64, to, narrowing));
    return TableLoop(from, of_doubles, to);
  }
  if (IsNarrow(to)) return Through(from, DType::kFloat64, EncodeLoop(to, narrowing), to);
  if (IsHalf(from) && to == DType::kFloat32) return WidenLoop(from);
  if (from == DType::kFloat32 && IsHalf(to)) return NarrowLoop(to);
  if (IsHalf(from) || IsHalf(to)) {
    return Through(from, DType::kFloat32, CastLoop(DType::kFloat32, to), to);
  }
  if (from == DType::kBool) from = DType::kUInt8;
  return Dispatch(kNumbers + kComplexes, from, [&]<class From>() {
    return Dispatch(kNumbers + kComplexes + Types<bool>(), to,
                    []<class To>() -> LoopOr { return ConvertLoop<From, To>(); });
  });
}

}  // namespace frieze::kernels

// What the kernels that end in an Epilogue share. Include it after <hwy/foreach_target.h>.

#if defined(FRIEZE_KERNELS_TILES_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef FRIEZE_KERNELS_TILES_INL_H_
#undef FRIEZE_KERNELS_TILES_INL_H_
#else
#define FRIEZE_KERNELS_TILES_INL_H_
#endif

#include <hwy/highway.h>

#include <bit>
#include <cstdint>
#include <limits>

#include "kernels/tiles.h"
#include "kernels/vector-inl.h"

// An array of vectors stays in registers only if every loop over it is unrolled.
#undef FRIEZE_UNROLL
#define FRIEZE_UNROLL _Pragma("GCC unroll 36")

HWY_BEFORE_NAMESPACE();
namespace frieze::kernels::HWY_NAMESPACE {

using Tag = hn::ScalableTag<float>;
using Vector = hn::Vec<Tag>;
constexpr Tag kTag;
constexpr int kLanes = hn::MaxLanes(kTag);

// Six rows of two vectors make twelve sums, which with two vectors of weights and one broadcast
// input fill AVX2's sixteen registers without a spill. AVX-512 and NEON have thirty-two.
constexpr int kPanelVectors = (kLanes == 16 || HWY_TARGET == HWY_NEON) ? 4 : 2;
constexpr int kPanelWidth = kPanelVectors * kLanes;

constexpr int64_t Padded(int64_t columns) { return (columns + kLanes - 1) / kLanes * kLanes; }

// These touch only the first `count` floats, or a whole vector if there are that many.
HWY_INLINE Vector LoadUpTo(const float* from, int64_t count) {
  return count >= kLanes ? hn::LoadU(kTag, from) : LoadPartial(kTag, from, count);
}
HWY_INLINE void StoreUpTo(Vector v, float* to, int64_t count) {
  count >= kLanes ? hn::StoreU(v, kTag, to) : StorePartial(v, kTag, to, count);
}

// sum += x * w. Left to itself, g++ reorders the products of an unrolled loop, picks forms of
// the instruction that move the sums from register to register, and loads an operand once for each
// product that it is in.
HWY_INLINE void Accumulate(Vector& sum, Vector x, Vector w) {
#if HWY_COMPILER_GCC_ACTUAL && HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX2
  auto raw = sum.raw;  // As an operand, an element of an array would keep the array in memory.
  asm volatile("vfmadd231ps %2, %1, %0" : "+v"(raw) : "v"(x.raw), "v"(w.raw));
  sum = Vector{raw};
#else
  sum = hn::MulAdd(x, w, sum);
#endif
}

// Hides where a pointer or an index came from. Or else g++ keeps a variable for each of the many
// addresses that a loop derives from it, and spills them.
template <class T>
HWY_INLINE T Opaque(T value) {
  asm("" : "+r"(value));
  return value;
}

// Applies the epilogue, short of what is left to activate, to kRows by kVectors sums, and stores
// them. Their first column is `column`, and the last vector of each row has `last` columns.
// `place(r)` is the epilogue's row for row r, if `wanted(r)`.
template <int kRows, int kVectors, class Wanted, class Place>
HWY_INLINE void Finish(Vector (&sums)[kRows][kVectors], const Epilogue& e, int64_t column,
                       int64_t last, const Wanted& wanted, const Place& place) {
  // Compared as bits, or the constant would hold a vector register through the loops.
  constexpr auto kInfinityBits = std::bit_cast<uint32_t>(std::numeric_limits<float>::infinity());
  const auto count = [&](int v) { return v + 1 < kVectors ? kLanes : last; };
  const auto load = [&](const float* row, int v)
                        HWY_ATTR { return LoadUpTo(row + column + int64_t{v} * kLanes, count(v)); };
  const auto each = [&](int v, const auto& f) HWY_ATTR {
    FRIEZE_UNROLL for (int r = 0; r < kRows; ++r) sums[r][v] = f(sums[r][v]);
  };

  if (e.scale != nullptr) {
    FRIEZE_UNROLL for (int v = 0; v < kVectors; ++v) {
      const Vector scale = load(e.scale, v);
      if (e.bias == nullptr) {
        each(v, [&](Vector y) HWY_ATTR { return hn::Mul(y, scale); });
        continue;
      }
      const Vector bias = load(e.bias, v);
      each(v, [&](Vector y) HWY_ATTR { return hn::MulAdd(y, scale, bias); });
    }
  } else if (e.bias != nullptr) {
    FRIEZE_UNROLL for (int v = 0; v < kVectors; ++v) {
      const Vector bias = load(e.bias, v);
      each(v, [&](Vector y) HWY_ATTR { return hn::Add(y, bias); });
    }
  }
  if (e.residual != nullptr) {
    FRIEZE_UNROLL for (int r = 0; r < kRows; ++r) {
      if (!wanted(r)) continue;
      const float* residual = e.residual + place(r) * e.residual_stride;
      FRIEZE_UNROLL for (int v = 0; v < kVectors; ++v) sums[r][v] =
          hn::Add(sums[r][v], load(residual, v));
    }
  }
  if (e.activation.kind == Activation::kClamp) {
    const Vector low = hn::Set(kTag, e.activation.alpha);
    FRIEZE_UNROLL for (int v = 0; v < kVectors; ++v)
        each(v, [&](Vector y) HWY_ATTR { return AtLeast(y, low); });
    if (std::bit_cast<uint32_t>(e.activation.beta) != kInfinityBits) {
      const Vector high = hn::Set(kTag, e.activation.beta);
      FRIEZE_UNROLL for (int v = 0; v < kVectors; ++v)
          each(v, [&](Vector y) HWY_ATTR { return AtMost(y, high); });
    }
  } else if (e.activation.kind == Activation::kLeakyRelu) {
    FRIEZE_UNROLL for (int v = 0; v < kVectors; ++v) {
      const Vector slope = e.slope ? load(e.slope, v) : hn::Set(kTag, e.activation.alpha);
      each(v, [&](Vector y) HWY_ATTR {
        return hn::IfThenElse(hn::Lt(y, hn::Zero(kTag)), hn::Mul(y, slope), y);
      });
    }
  }
  float* const first = e.y + column;
  const int64_t stride = e.y_stride;
  FRIEZE_UNROLL for (int r = 0; r < kRows; ++r) {
    if (!wanted(r)) continue;
    float* y = first + place(r) * stride;
    FRIEZE_UNROLL for (int v = 0; v < kVectors; ++v)
        StoreUpTo(sums[r][v], y + int64_t{v} * kLanes, count(v));
  }
}

}  // namespace frieze::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif  // FRIEZE_KERNELS_TILES_INL_H_

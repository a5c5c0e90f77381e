// Activations as functions of a float32 vector.

#if defined(FRIEZE_KERNELS_ACTIVATION_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef FRIEZE_KERNELS_ACTIVATION_INL_H_
#undef FRIEZE_KERNELS_ACTIVATION_INL_H_
#else
#define FRIEZE_KERNELS_ACTIVATION_INL_H_
#endif

#include <hwy/highway.h>

#include "kernels/activation.h"
#include "kernels/math-inl.h"
#include "kernels/vector-inl.h"

HWY_BEFORE_NAMESPACE();
namespace frieze::kernels::HWY_NAMESPACE {

// Calls `loop(f)` once, where `f` applies `activation` to a vector. So the loop is compiled for
// each kind, with no choice left inside it.
template <class D, class Loop>
HWY_INLINE void WithActivation(D d, const Activation& activation, const Loop& loop) {
  using V = hn::Vec<D>;
  const V alpha = hn::Set(d, activation.alpha);
  const V beta = hn::Set(d, activation.beta);
  const auto hard_sigmoid = [&](V x) HWY_ATTR {
    return Clamped(hn::MulAdd(alpha, x, beta), hn::Zero(d), hn::Set(d, 1.0f));
  };
  switch (activation.kind) {
    case Activation::kNone:
      return loop([](V x) HWY_ATTR { return x; });
    case Activation::kClamp:
      return loop([&](V x) HWY_ATTR { return Clamped(x, alpha, beta); });
    case Activation::kLeakyRelu:
      return loop([&](V x) HWY_ATTR {
        return hn::IfThenElse(hn::Lt(x, hn::Zero(d)), hn::Mul(alpha, x), x);
      });
    case Activation::kSigmoid:
      return loop([&](V x) HWY_ATTR { return Sigmoid(d, x); });
    case Activation::kTanh:
      return loop([&](V x) HWY_ATTR { return Tanh(d, x); });
    case Activation::kSilu:
      return loop([&](V x) HWY_ATTR { return TimesSigmoid(d, x, x); });
    case Activation::kHardSigmoid:
      return loop(hard_sigmoid);
    case Activation::kHardSwish:
      return loop([&](V x) HWY_ATTR { return hn::Mul(x, hard_sigmoid(x)); });
    case Activation::kGelu:
      return loop([&](V x) HWY_ATTR { return Gelu(d, x); });
    case Activation::kGeluTanh:
      return loop([&](V x) HWY_ATTR { return GeluTanh(d, x); });
  }
}

}  // namespace frieze::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif  // FRIEZE_KERNELS_ACTIVATION_INL_H_

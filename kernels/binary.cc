#include <cmath>
#include <string>

#include "core/dtypes.h"
#include "kernels/float_loops.h"
#include "kernels/integer_loops.h"
#include "kernels/plain_loop.h"
#include "kernels/pointwise.h"

namespace frieze::kernels {
namespace {

using enum BinaryFn;

// The processor traps on a divisor of 0, and on the least integer over -1.
template <class T>
T Quotient(T a, T b) {
  if (b == 0) return 0;
  return std::is_signed_v<T> && b == T(-1) ? T(-Wrapping(a)) : T(a / b);
}
template <class T>
T Remainder(T a, T b) {
  return b == 0 || (std::is_signed_v<T> && b == T(-1)) ? T(0) : T(a % b);
}

// Whether a quotient that was rounded toward zero is one above the floor.
template <class T>
bool RoundedUp(T remainder, T divisor) {
  return remainder != 0 && (remainder < T(0)) != (divisor < T(0));
}

template <class T>
T IntegerFloorMod(T a, T b) {
  const T remainder = Remainder(a, b);
  return RoundedUp(remainder, b) ? remainder + b : remainder;
}

template <class T>
T RealFloorMod(T a, T b) {
  const T remainder = std::fmod(a, b);
  return RoundedUp(remainder, b) ? remainder + b : std::copysign(remainder, b);
}

template <class T>
T IntegerPower(T base, T exponent) {
  if (exponent < T(0) && base != 1 && base != T(-1)) return 0;
  auto power = Wrapping(T(1));
  auto square = Wrapping(base);
  for (auto bits = Wrapping(exponent); bits != 0; bits /= 2, square *= square) {
    if (bits % 2 != 0) power *= square;
  }
  return power;
}

template <class T>
bool ShiftsAllOut(T count) {
  return Wrapping(count) >= 8 * sizeof(T);
}

// The functions that treat signed and unsigned integers alike, and so are compiled for one.
template <class T>
Loop SignlessLoop(BinaryFn fn) {
  switch (fn) {
    case kAdd:
      return PlainLoop<T, T>([](T a, T b) -> T { return a + b; });
    case kSub:
      return PlainLoop<T, T>([](T a, T b) -> T { return a - b; });
    case kMul:
      return PlainLoop<T, T>([](T a, T b) -> T { return Wrapping(a) * Wrapping(b); });
    case kSquaredDifference:
      return PlainLoop<T, T>([](T a, T b) -> T { return Wrapping(a - b) * Wrapping(a - b); });
    case kEqual:
      return PlainLoop<T, T>([](T a, T b) { return a == b; });
    case kNotEqual:
      return PlainLoop<T, T>([](T a, T b) { return a != b; });
    default:
      return nullptr;
  }
}

template <class T>
Loop BitwiseLoop(BinaryFn fn) {
  switch (fn) {
    case kAnd:
      return PlainLoop<T, T>([](T a, T b) -> T { return a & b; });
    case kOr:
      return PlainLoop<T, T>([](T a, T b) -> T { return a | b; });
    case kXor:
      return PlainLoop<T, T>([](T a, T b) -> T { return a ^ b; });
    case kShiftLeft:
      return PlainLoop<T, T>([](T a, T b) -> T { return ShiftsAllOut(b) ? 0 : Wrapping(a) << b; });
    default:
      return SignlessLoop<T>(fn);
  }
}

// The functions that rest on the order of numbers.
template <class T>
Loop OrderLoop(BinaryFn fn) {
  switch (fn) {
    case kMax:
      return PlainLoop<T, T>([](T a, T b) { return Larger(a, b); });
    case kMin:
      return PlainLoop<T, T>([](T a, T b) { return Smaller(a, b); });
    case kPRelu:
      return PlainLoop<T, T>([](T a, T b) { return a < T(0) ? T(Wrapping(a) * Wrapping(b)) : a; });
    case kLess:
      return PlainLoop<T, T>([](T a, T b) { return a < b; });
    case kLessEqual:
      return PlainLoop<T, T>([](T a, T b) { return a <= b; });
    case kGreater:
      return PlainLoop<T, T>([](T a, T b) { return a > b; });
    case kGreaterEqual:
      return PlainLoop<T, T>([](T a, T b) { return a >= b; });
    default:
      return nullptr;
  }
}

template <class T>
Loop IntegerLoop(BinaryFn fn) {
  switch (fn) {
    case kDiv:
    case kTruncateDiv:
      return PlainLoop<T, T>([](T a, T b) { return Quotient(a, b); });
    case kFloorDiv:
      return PlainLoop<T, T>(
          [](T a, T b) -> T { return Quotient(a, b) - RoundedUp(Remainder(a, b), b); });
    case kFloorMod:
      return PlainLoop<T, T>([](T a, T b) { return IntegerFloorMod(a, b); });
    case kTruncateMod:
      return PlainLoop<T, T>([](T a, T b) { return Remainder(a, b); });
    case kPow:
      return PlainLoop<T, T>([](T a, T b) { return IntegerPower(a, b); });
    case kShiftRight:
      return PlainLoop<T, T>(
          [](T a, T b) { return ShiftsAllOut(b) ? T(a < T(0) ? -1 : 0) : T(a >> b); });
    default:
      const Loop ordered = OrderLoop<T>(fn);
      return ordered ? ordered : BitwiseLoop<std::make_unsigned_t<T>>(fn);
  }
}

// The functions of floats that have no vectorised loop.
template <class T>
Loop RealLoop(BinaryFn fn) {
  switch (fn) {
    case kFloorDiv:
      return PlainLoop<T, T>([](T a, T b) { return std::floor(a / b); });
    case kTruncateDiv:
      return PlainLoop<T, T>([](T a, T b) { return std::trunc(a / b); });
    case kFloorMod:
      return PlainLoop<T, T>([](T a, T b) { return RealFloorMod(a, b); });
    case kTruncateMod:
      return PlainLoop<T, T>([](T a, T b) { return std::fmod(a, b); });
    case kAtan2:
      return PlainLoop<T, T>([](T a, T b) { return std::atan2(a, b); });
    case kNextAfter:
      return PlainLoop<T, T>([](T a, T b) { return std::nextafter(a, b); });
    default:
      return nullptr;
  }
}

Loop FloatLoop(BinaryFn fn) {
  const Loop vectorised = FloatBinaryLoop(fn);
  return vectorised ? vectorised : RealLoop<float>(fn);
}

Loop DoubleLoop(BinaryFn fn) {
  using T = double;
  if (fn == kDiv) return PlainLoop<T, T>([](T a, T b) { return a / b; });
  if (fn == kPow) return PlainLoop<T, T>([](T a, T b) { return std::pow(a, b); });
  if (Loop loop = SignlessLoop<T>(fn)) return loop;
  if (Loop loop = OrderLoop<T>(fn)) return loop;
  return RealLoop<T>(fn);
}

template <class T>
Loop ComplexLoop(BinaryFn fn) {
  switch (fn) {
    case kDiv:
      return PlainLoop<T, T>([](T a, T b) { return a / b; });
    case kPow:
      return PlainLoop<T, T>([](T a, T b) { return b == T(0) ? T(1) : std::pow(a, b); });
    case kSquaredDifference:  // TensorFlow multiplies the difference by its conjugate.
      return PlainLoop<T, T>([](T a, T b) { return T(std::norm(a - b)); });
    default:
      return SignlessLoop<T>(fn);
  }
}

// Bools are the bytes 0 and 1, and these are the functions that keep them so.
Loop BoolLoop(BinaryFn fn) {
  const bool closed =
      fn == kAnd || fn == kOr || fn == kXor || fn == kMax || fn == kMin || GivesBool(fn);
  return closed ? IntegerLoop<uint8_t>(fn) : nullptr;
}

Loop StringLoop(BinaryFn fn) {
  using T = std::string;
  if (fn == kAdd) return PlainLoop<T, T>([](const T& a, const T& b) { return a + b; });
  if (fn == kEqual) return PlainLoop<T, T>([](const T& a, const T& b) { return a == b; });
  if (fn == kNotEqual) return PlainLoop<T, T>([](const T& a, const T& b) { return a != b; });
  return nullptr;
}

}  // namespace

LoopOr BinaryLoop(BinaryFn fn, DType dtype) {
  Loop loop;
  if (dtype == DType::kFloat32) {
    loop = FloatLoop(fn);
  } else if (dtype == DType::kFloat64) {
    loop = DoubleLoop(fn);
  } else if (dtype == DType::kComplex64) {
    loop = ComplexLoop<std::complex<float>>(fn);
  } else if (dtype == DType::kComplex128) {
    loop = ComplexLoop<std::complex<double>>(fn);
  } else if (dtype == DType::kBool) {
    loop = BoolLoop(fn);
  } else if (dtype == DType::kString) {
    loop = StringLoop(fn);
  } else if (loop = IntegerBinaryLoop(fn, dtype); !loop) {
    FRIEZE_ASSIGN(
        loop, Dispatch(kIntegers, dtype, [&]<class T>() -> LoopOr { return IntegerLoop<T>(fn); }));
  }
  if (!loop) return UnsupportedDType(dtype);
  return loop;
}

Loop SelectLoop(DType dtype) {
  if (dtype == DType::kFloat32) return FloatSelectLoop();
  return DispatchByWidth(dtype, []<class T>() {
    return PlainLoop<uint8_t, T, T>(
        [](uint8_t which, const T& a, const T& b) { return which != 0 ? a : b; });
  });
}

LoopOr ClipLoop(DType dtype) {
  if (dtype == DType::kFloat32) return FloatClipLoop();
  return Dispatch(kIntegers + Types<double>(), dtype, []<class T>() -> LoopOr {
    return PlainLoop<T, T, T>([](T x, T low, T high) { return Smaller(Larger(x, low), high); });
  });
}

}  // namespace frieze::kernels

#include "ops/generate.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <type_traits>

#include "core/half.h"
#include "inference/binder.h"
#include "inference/facts.h"
#include "inference/solver.h"
#include "kernels/strided_copy.h"
#include "ops/backward.h"

namespace frieze {
namespace {

using kernels::StridedCopy;
using kernels::View;

bool IsReal(DType dtype) { return IsInteger(dtype) || IsFloat(dtype); }

absl::StatusOr<Tensor> One(DType dtype) {
  if (IsHalf(dtype)) {
    const float wide = 1;
    Tensor one(dtype, {});
    NarrowToHalves(dtype, &wide, 1, MutableData(one));
    return one;
  }
  return Dispatch(kNumbers + kComplexes + Types<bool>(), dtype,
                  []<class T>() -> absl::StatusOr<Tensor> { return ScalarTensor(T(1)); });
}

// Copies a scalar to each of `count` places.
StridedCopy Repeating(DType dtype, int64_t count, const View& places = {{1}}) {
  return {dtype, Shape{count}, {{0}}, places};
}

void RulesOfLike(Solver& s, std::optional<DType> dtype) {
  const Fact x = s.input(0), y = s.output(0);
  if (dtype) {
    s.Equal(y.dtype(), dtype);
  } else {
    s.Equal(y.dtype(), x.dtype());
  }
  s.Equal(y.shape(), x.shape());
}

// Element i of a small output is start + i * step.
void SetProgression(Solver& s, const Dim& start, const Dim& step) {
  if (s.concrete()) return;
  s.Given(s.output(0).size(), [&](int64_t count) {
    if (count > Facts::kSmall) return;
    Dims elements;
    for (int64_t i = 0; i < count; ++i) elements.push_back(start + step * i);
    s.SetElements(s.output(0), elements);
  });
}

void RequireScalars(Solver& s) {
  for (int i = 0; i < 3; ++i) {
    s.Given(s.input(i).shape(), [&](const Dims& shape) {
      s.Require(Product(shape) == 1, "needs a scalar as input ", i, ", but gets shape ", shape);
    });
  }
}

// The element of an integer scalar, or Unknown.
Dim ElementOf(const Fact& scalar) {
  const std::optional<Dims> elements = scalar.elements();
  return elements && elements->size() == 1 ? elements->front() : Dim::Unknown();
}

void RulesOfIntegerRange(Solver& s, bool must_approach) {
  const Dim start = ElementOf(s.input(0)), limit = ElementOf(s.input(1));
  const Dim step = ElementOf(s.input(2));
  if (!s.Require(step != 0, "needs a step that is not 0")) return;
  const Dim count = CeilDiv(limit - start, step);
  if (must_approach) {
    s.Require((step > 0 && start <= limit) || (step < 0 && start >= limit), "cannot get from ",
              start, " to ", limit, " in steps of ", step);
  }
  s.Equal(s.output(0).shape(), Dims{must_approach ? count : Max(count, 0)});
  SetProgression(s, start, step);
  if (const Dim last = start + (count - 1) * step; s.Knows(step > 0)) {
    s.SetExtremes(s.output(0), Extremes{start, last});
  } else if (s.Knows(step < 0)) {
    s.SetExtremes(s.output(0), Extremes{last, start});
  }
}

// The count is found in the elements' own precision, in which 0.3f / 0.1f is 3 and not just above.
template <class T>
void RulesOfFloatRange(Solver& s, bool must_approach) {
  const auto number = [](const Tensor& scalar) { return static_cast<T>(ToDoubles(scalar)->at(0)); };
  s.Given(s.input(0).tensor(), s.input(1).tensor(), s.input(2).tensor(),
          [&](const Tensor& first, const Tensor& second, const Tensor& third) {
            const T start = number(first), limit = number(second), step = number(third);
            const T steps = (limit - start) / step;
            if (s.Require(step != 0 && steps < 0x1p62 && (steps >= 0 || !must_approach),
                          "cannot get from ", start, " to ", limit, " in steps of ", step)) {
              const T count = std::ceil(std::max(steps, T{0}));
              s.Equal(s.output(0).shape(), Dims{Dim(static_cast<int64_t>(count))});
            }
          });
}

template <class T>
absl::Status RunRange(const Call& call) {
  // Integers wrap on the way, and end up in range.
  using Wide = std::conditional_t<std::is_integral_v<T>, uint64_t, T>;
  const auto start = static_cast<Wide>(*call.in<T>(0)), step = static_cast<Wide>(*call.in<T>(2));
  const std::span<T> y(call.out<T>(0), call.output(0).size());
  for (size_t i = 0; i < y.size(); ++i) y[i] = static_cast<T>(start + static_cast<Wide>(i) * step);
  return absl::OkStatus();
}

template <class T>
absl::Status RunLinSpace(const Call& call) {
  const T start = *call.in<T>(0), stop = *call.in<T>(1);
  const std::span<T> y(call.out<T>(0), call.output(0).size());
  y.back() = stop;
  y.front() = start;
  for (size_t i = 1; i + 1 < y.size(); ++i) {
    y[i] = start + (stop - start) / static_cast<T>(y.size() - 1) * static_cast<T>(i);
  }
  return absl::OkStatus();
}

template <class T>
absl::Status RunInvertPermutation(const Call& call) {
  const T* x = call.in<T>(0);
  const std::span<T> y(call.out<T>(0), call.output(0).size());
  std::fill(y.begin(), y.end(), -1);
  for (int64_t i = 0; i < std::ssize(y); ++i) {
    if (x[i] < 0 || x[i] >= std::ssize(y)) {
      return InvalidInput("needs numbers from 0 to ", y.size() - 1, ", but gets ", x[i]);
    }
    if (y[x[i]] >= 0) return InvalidInput("needs each number once, but gets ", x[i], " twice");
    y[x[i]] = static_cast<T>(i);
  }
  return absl::OkStatus();
}

}  // namespace

void FillLike::Rules(Solver& s) const {
  RulesOfLike(s, dtype);
  SetProgression(s, ones, 0);
}

KernelOr FillLike::Bind(Binder& b) const {
  FRIEZE_ASSIGN(const Tensor value, ones ? One(b.output_dtype(0)) : Tensor(b.output_dtype(0), {}));
  const auto prepare = [value](Setup& setup) -> RunnerOr {
    return
        [value, fill = Repeating(value.dtype(), Product(setup.output_shape(0)))](const Call& call) {
          fill.Run(value.data(), call.out<void>(0), call.workers());
          return absl::OkStatus();
        };
  };
  return Kernel{.prepare = prepare, .reads_only_shapes = true};
}

void EyeLike::Rules(Solver& s) const {
  s.Equal(s.input(0).rank(), 2);
  RulesOfLike(s, dtype);
}

KernelOr EyeLike::Bind(Binder& b) const {
  FRIEZE_ASSIGN(const Tensor one, One(b.output_dtype(0)));
  const auto prepare = [one, diagonal = diagonal](Setup& setup) -> RunnerOr {
    const int64_t rows = setup.output_shape(0)[0], columns = setup.output_shape(0)[1];
    const int64_t row = -std::clamp<int64_t>(diagonal, -rows, 0);
    const int64_t column = std::clamp<int64_t>(diagonal, 0, columns);
    const StridedCopy fill = Repeating(one.dtype(), std::min(rows - row, columns - column),
                                       {{columns + 1}, row * columns + column});
    return [one, fill](const Call& call) {
      std::memset(call.out<void>(0), 0, call.output(0).byte_size());
      fill.Run(one.data(), call.out<void>(0), call.workers());
      return absl::OkStatus();
    };
  };
  return Kernel{.prepare = prepare, .reads_only_shapes = true};
}

void Range::Rules(Solver& s) const {
  const Fact y = s.output(0);
  for (int i = 0; i < 3; ++i) s.Equal(s.input(i).dtype(), y.dtype());
  s.Require(y.dtype(), IsReal, "real numbers");
  s.Equal(y.rank(), 1);
  RequireScalars(s);
  s.Given(y.dtype(), [&](DType dtype) {
    if (IsInteger(dtype)) {
      RulesOfIntegerRange(s, must_approach);
    } else if (dtype == DType::kFloat64) {
      RulesOfFloatRange<double>(s, must_approach);
    } else {
      RulesOfFloatRange<float>(s, must_approach);
    }
  });
}

KernelOr Range::Bind(Binder& b) const {
  return Dispatch(kNumbers, b.output_dtype(0),
                  []<class T>() -> KernelOr { return Kernel::Running(RunRange<T>); });
}

void LinSpace::Rules(Solver& s) const {
  const Fact y = s.output(0);
  for (int i = 0; i < 2; ++i) s.Equal(s.input(i).dtype(), y.dtype());
  s.Require(y.dtype(), IsFloat, "floats");
  RequireScalars(s);
  const Dim count = ElementOf(s.input(2));
  s.Require(count >= 1, "needs a count above 0, but gets ", count);
  s.Equal(y.shape(), Dims{count});
}

KernelOr LinSpace::Bind(Binder& b) const {
  return Dispatch(kFloats, b.output_dtype(0),
                  []<class T>() -> KernelOr { return Kernel::Running(RunLinSpace<T>); });
}

void InvertPermutation::Rules(Solver& s) const {
  s.Require(s.input(0).dtype(), IsInteger, "integers");
  s.Equal(s.input(0).rank(), 1);
  RulesOfLike(s, std::nullopt);
}

KernelOr InvertPermutation::Bind(Binder& b) const {
  return Dispatch(Types<int32_t, int64_t>(), b.input_dtype(0),
                  []<class T>() -> KernelOr { return Kernel::Running(RunInvertPermutation<T>); });
}

void FillLike::Gradient(Backward& g) const { g.Stop(0); }

void EyeLike::Gradient(Backward& g) const { g.Stop(0); }

}  // namespace frieze

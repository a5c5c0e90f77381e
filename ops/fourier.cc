#include "ops/fourier.h"

#include <algorithm>
#include <complex>

#include "core/memory.h"
#include "inference/binder.h"
#include "inference/solver.h"
#include "kernels/fft.h"
#include "ops/complex.h"

namespace frieze {
namespace {

using kernels::Fft;

// Lines of about this many elements in all are worth handing to a thread.
constexpr int64_t kElementsPerTask = 2048;

// The transform along one axis.
struct Pass {
  Fourier op;
  AroundAxis from;
  int64_t length = 0;
  int64_t size = 0;         // Of the axis afterwards.
  bool from_reals = false;  // They stand for complex numbers with no imaginary part.
  std::vector<Fft> ffts = {};
};

template <class T>
void TransformLine(const Pass& pass, Fft& fft, const void* from, void* to, int64_t line) {
  using Complex = std::complex<T>;
  const int64_t n = pass.length, stride = pass.from.inner;
  const int64_t source = line / stride * pass.from.size * stride + line % stride;
  const int64_t target = line / stride * pass.size * stride + line % stride;
  const bool real = pass.op.real, inverse = pass.op.inverse;
  const int64_t given = std::min(pass.from.size, real && inverse ? n / 2 + 1 : n);

  std::span<const Fft::Complex> y;
  if (real && !inverse) {
    const std::span<double> x = fft.real_input();
    for (int64_t j = 0; j < given; ++j) x[j] = static_cast<const T*>(from)[source + j * stride];
    std::fill(x.begin() + given, x.end(), 0);
    y = fft.TransformReal();
  } else {
    const std::span<Fft::Complex> x = fft.input();
    for (int64_t j = 0; j < given; ++j) {
      x[j] = pass.from_reals ? Complex(static_cast<const T*>(from)[source + j * stride])
                             : static_cast<const Complex*>(from)[source + j * stride];
    }
    std::fill(x.begin() + given, x.end(), 0);
    for (int64_t j = n / 2 + 1; real && j < n; ++j) x[j] = std::conj(x[n - j]);
    y = fft.Transform();
  }

  // The inverse is the forward transform, read backwards.
  for (int64_t k = 0; k < pass.size; ++k) {
    const Complex value(inverse ? y[k == 0 ? 0 : n - k] / static_cast<double>(n) : y[k]);
    if (real && inverse) {
      static_cast<T*>(to)[target + k * stride] = value.real();
    } else {
      static_cast<Complex*>(to)[target + k * stride] = value;
    }
  }
}

using LineFunction = void (*)(const Pass&, Fft&, const void*, void*, int64_t);

void RunPass(Pass& pass, LineFunction transform, const void* from, void* to,
             const Workers& workers) {
  const int64_t lines = pass.from.outer * pass.from.inner;
  const int64_t each = DivideUp(kElementsPerTask, pass.length);
  workers.For(DivideUp(lines, each), [&](int64_t task, int worker) {
    for (int64_t line = task * each; line < std::min(lines, (task + 1) * each); ++line) {
      transform(pass, pass.ffts[worker], from, to, line);
    }
  });
}

RunnerOr Prepare(const Fourier& op, DType part, Setup& setup) {
  const std::vector<int64_t> lengths = setup.ReadInts(1), axes = setup.ReadInts(2);
  const int64_t count = std::ssize(axes);
  Shape shape = setup.input_shape(0);
  std::vector<Pass> passes;
  size_t bytes = 0;  // Of the largest tensor between two passes.
  for (int64_t step = 0; step < count; ++step) {
    const int64_t i = op.inverse ? step : count - 1 - step;
    const int axis = WrapAxis(axes[i], shape.size());
    Pass pass = {.op = {op.inverse, op.real && i == count - 1},
                 .from = AroundAxis(shape, axis),
                 .length = lengths.empty() ? shape[axis] : lengths[i],
                 .size = setup.output_shape(0)[axis]};
    FRIEZE_ASSIGN(pass.ffts, Fft::ForWorkers(pass.length, setup.workers().count()));
    shape[axis] = pass.size;
    passes.push_back(std::move(pass));
    FRIEZE_ASSIGN(const int64_t size, CheckedSize(shape));
    FRIEZE_TRY(CheckFitsInMemory(size));
    if (step + 1 < count) bytes = std::max(bytes, size * ElementBytes(ComplexOf(part)));
  }
  setup.NeedScratch(std::min<int64_t>(count - 1, 2) * bytes);

  const LineFunction transform =
      part == DType::kFloat32 ? TransformLine<float> : TransformLine<double>;
  return [passes = std::move(passes), bytes, transform](const Call& call) mutable {
    const void* from = call.in<void>(0);
    for (size_t i = 0; i < passes.size(); ++i) {
      void* to = i + 1 == passes.size() ? call.out<void>(0) : call.scratch() + i % 2 * bytes;
      RunPass(passes[i], transform, from, to, call.workers());
      from = to;
    }
    return absl::OkStatus();
  };
}

// The length of a signal that is not told it, from the size of the input's axis.
Dim DefaultLength(const Dft& op, const Dim& size) {
  return op.inverse && op.one_sided ? 2 * (size - 1) : size;
}

template <class T>
RunnerOr PrepareDft(const Dft& op, Setup& setup) {
  const Ints shape = setup.input_shape(0);
  const int axis = WrapAxis(setup.ReadInts(2)[0], shape.size());
  const bool from_reals = shape.back() == 1;
  Pass pass = {
      .op = {op.inverse, op.one_sided && (op.inverse || from_reals)},
      .from = AroundAxis(shape.first(shape.size() - 1), axis),
      .length = setup.has_input(1) ? setup.ReadInts(1)[0] : DefaultLength(op, shape[axis]).offset(),
      .size = setup.output_shape(0)[axis],
      .from_reals = from_reals};
  FRIEZE_ASSIGN(pass.ffts, Fft::ForWorkers(pass.length, setup.workers().count()));
  return [pass = std::move(pass)](const Call& call) mutable {
    RunPass(pass, TransformLine<T>, call.in<void>(0), call.out<void>(0), call.workers());
    return absl::OkStatus();
  };
}

}  // namespace

void Fourier::Rules(Solver& s) const {
  const Fact x = s.input(0), axes = s.input(2), y = s.output(0);
  const Fact lengths = real ? s.input(1) : s.optional_input(1);
  if (!real) {
    s.Require(x.dtype(), IsComplex, "complex numbers");
    s.Equal(y.dtype(), x.dtype());
  } else {
    PartRules(s, inverse ? x : y, inverse ? y : x);
  }
  s.Equal(y.rank(), x.rank());
  s.Equal(axes.rank(), 1);
  s.Equal(lengths.rank(), 1);
  if (lengths.present()) s.Equal(lengths.dim(0), axes.dim(0), "a length for each axis");

  s.Given(x.shape(), axes.ints(), [&](Dims shape, const std::vector<int64_t>& listed) {
    if (!s.Require(!listed.empty(), "needs an axis to transform")) return;
    Dims sizes(listed.size(), Dim::Unknown());
    s.Given(lengths.elements(), [&](const Dims& given) {
      if (given.size() == sizes.size()) sizes = given;
    });
    std::vector<bool> seen(shape.size());
    for (size_t i = 0; i < listed.size(); ++i) {
      const std::optional<int> axis = s.Axis(listed[i], static_cast<int>(shape.size()));
      if (!axis || !s.Require(!seen[*axis], "lists axis ", *axis, " twice")) return;
      seen[*axis] = true;
      if (!lengths.present()) continue;
      const Dim& n = sizes[i];
      s.Require(n >= 0, "needs lengths of 0 or more, but gets ", n);
      shape[*axis] = real && !inverse && i + 1 == listed.size() ? Min(n, n / 2 + 1) : n;
    }
    s.Equal(y.shape(), shape);
  });
}

KernelOr Fourier::Bind(Binder& b) const {
  const DType part = real && !inverse ? b.input_dtype(0) : PartOf(b.input_dtype(0));
  return Kernel{.prepare = [op = *this, part](Setup& setup) { return Prepare(op, part, setup); }};
}

void Dft::Rules(Solver& s) const {
  const Fact x = s.input(0), axis = s.input(2), y = s.output(0);
  s.Require(x.dtype(), IsFloat, "floats");
  s.Equal(y.dtype(), x.dtype());
  s.Equal(y.rank(), x.rank());
  s.Require(x.dim(-1) == 1 || x.dim(-1) == 2, "needs a last axis of 1 or 2, but gets ", x.dim(-1));
  s.Equal(y.dim(-1), inverse && one_sided ? 1 : 2, "the parts of a number on its last axis");
  s.Equal(axis.size(), 1, "one axis");
  s.Given(x.shape(), axis.ints(), [&](Dims shape, Ints listed) {
    const int rank = static_cast<int>(shape.size());
    const std::optional<int> along = s.Axis(listed[0], rank);
    if (!along || !s.Require(*along != rank - 1, "cannot transform along the last axis")) return;
    const Dim length =
        s.has_input(1) ? CountOn(s, 1, "length", 1) : DefaultLength(*this, shape[*along]);
    if (!s.has_input(1)) s.Require(length >= 1, "cannot transform a signal of length ", length);
    shape[*along] = one_sided && !inverse ? length / 2 + 1 : length;
    shape.back() = y.dim(-1);
    s.Equal(y.shape(), shape);
  });
}

KernelOr Dft::Bind(Binder& b) const {
  return Dispatch(kFloats, b.input_dtype(0), [&]<class T>() -> KernelOr {
    return Kernel{.prepare = std::bind_front(PrepareDft<T>, *this)};
  });
}

Dim CountOn(Solver& s, int input, std::string_view what, int64_t least) {
  const Fact scalar = s.input(input);
  s.Require(scalar.dtype(), IsInteger, "integers");
  s.Equal(scalar.size(), 1, "one number as its ", what);
  Dim count = Dim::Unknown();
  s.Given(scalar.elements(), [&](const Dims& elements) { count = elements[0]; });
  s.Require(count >= least, "needs a ", what, " of ", least, " or more, but gets ", count);
  return count;
}

}  // namespace frieze

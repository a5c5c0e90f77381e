#include "ops/random.h"

#include <algorithm>
#include <atomic>
#include <cmath>
#include <limits>
#include <memory>
#include <numeric>
#include <random>
#include <type_traits>

#include "core/half.h"
#include "core/run_context.h"
#include "inference/binder.h"
#include "inference/solver.h"
#include "kernels/philox.h"
#include "ops/indexing.h"

namespace frieze {
namespace {

using kernels::Philox;

constexpr int32_t kAnyGeneratorCode = 3;
constexpr int64_t kGroupsPerTask = 512;

void GivesStream(Solver& s) {
  for (int i = 0; i < 2; ++i) {
    s.Equal(s.output(i).dtype(), DType::kUInt64);
    s.Equal(s.output(i).shape(), Dims{i + 1});
  }
}

absl::Status GiveStream(const Call& call, uint64_t key, uint64_t low, uint64_t high) {
  call.out<uint64_t>(0)[0] = key;
  call.out<uint64_t>(1)[0] = low;
  call.out<uint64_t>(1)[1] = high;
  return absl::OkStatus();
}

void TakesStream(Solver& s) {
  const Fact key = s.input(1), counter = s.input(2), generator = s.optional_input(3);
  s.Equal(key.dtype(), DType::kUInt64);
  s.Equal(key.shape(), Dims{1});
  s.Equal(counter.dtype(), DType::kUInt64);
  s.Equal(counter.rank(), 1);
  s.Require(counter.dim(0) >= 2, "needs a counter of 2 words, but gets ", counter.dim(0));
  s.Equal(generator.dtype(), DType::kInt32);
  s.Equal(generator.rank(), 0);
}

absl::StatusOr<Philox> StreamOf(const Call& call) {
  const int32_t code = call.has_input(3) ? *call.in<int32_t>(3) : kPhiloxCode;
  if (code != kPhiloxCode && code != kAnyGeneratorCode) {
    return NotSupported("asks for random generator ", code, ", but Frieze has only Philox (1)");
  }
  return Philox(*call.in<uint64_t>(1), call.in<uint64_t>(2)[0], call.in<uint64_t>(2)[1]);
}

// What one block of the stream makes: four narrow numbers, or two wide ones.
template <class T>
using Group = std::array<T, 16 / sizeof(T)>;

// Fills output 0 with groups from `draw`, each of which starts `blocks` further along the stream.
// An output of 16-bit floats is drawn as float.
template <class T, class Draw>
absl::Status Fill(const Call& call, uint64_t blocks, const Draw& draw) {
  FRIEZE_ASSIGN(const Philox start, StreamOf(call));
  const Tensor& y = call.output(0);
  constexpr int64_t kWidth = std::tuple_size_v<Group<T>>;
  const auto fill = [&](int64_t begin, int64_t end) {
    for (int64_t i = begin; i < end; ++i) {
      Philox stream = start.Ahead(i * blocks);
      const Group<T> group = draw(stream);
      const int64_t count = std::min(kWidth, y.size() - i * kWidth);
      if constexpr (std::is_same_v<T, float>) {
        if (IsHalf(y.dtype())) {
          NarrowToHalves(y.dtype(), group.data(), count, call.out<uint16_t>(0) + i * kWidth);
          continue;
        }
      }
      std::copy_n(group.begin(), count, call.out<T>(0) + i * kWidth);
    }
  };
  call.workers().ForRanges(DivideUp(y.size(), kWidth), kGroupsPerTask, fill);
  return absl::OkStatus();
}

template <class T>
absl::Status FillUniform(const Call& call) {
  const DType dtype = call.output(0).dtype();
  return Fill<T>(call, 1, [dtype](Philox& stream) {
    Group<T> group;
    for (T& x : group) {
      x = IsHalf(dtype) ? stream.Fraction(dtype == DType::kFloat16 ? 10 : 7) : stream.Uniform<T>();
    }
    return group;
  });
}

template <class T>
absl::Status FillNormal(const Call& call, bool truncated) {
  // A truncated sample may take many tries, and has 256 words set aside for them.
  const uint64_t blocks = truncated ? 64 * std::tuple_size_v<Group<T>> : 1;
  return Fill<T>(call, blocks, [truncated](Philox& stream) {
    Group<T> group;
    for (size_t count = 0; count < group.size();) {
      for (const T x : stream.NormalPair<T>()) {
        if (count < group.size() && (!truncated || std::abs(x) < 2)) group[count++] = x;
      }
    }
    return group;
  });
}

template <class T>
absl::Status FillIntegers(const Call& call) {
  using Bits = std::make_unsigned_t<T>;
  Bits low = 0, range = 0;
  if (call.has_input(5)) {
    const T from = *call.in<T>(4), to = *call.in<T>(5);
    if (from >= to) return InvalidInput("needs minval < maxval, but gets ", from, " and ", to);
    low = from;
    range = static_cast<Bits>(to) - low;
  }
  return Fill<Bits>(call, 1, [=](Philox& stream) {
    Group<Bits> group;
    for (Bits& x : group) {
      x = static_cast<Bits>(sizeof(T) == 4 ? stream.Next32() : stream.Next64());
      if (range != 0) x = low + x % range;
    }
    return group;
  });
}

// The running sums of the classes' weights.
template <class T>
void Accumulate(const T* logits, int64_t classes, double* sums) {
  double largest = std::numeric_limits<double>::lowest(), total = 0;
  for (int64_t i = 0; i < classes; ++i) {
    if (std::isfinite(logits[i])) largest = std::max<double>(largest, logits[i]);
  }
  for (int64_t i = 0; i < classes; ++i) {
    if (std::isfinite(logits[i])) total += std::exp(logits[i] - largest);
    sums[i] = total;
  }
}

template <class T>
absl::Status DrawClasses(const Call& call) {
  FRIEZE_ASSIGN(Philox stream, StreamOf(call));
  const int64_t rows = call.input_shape(0)[0], classes = call.input_shape(0)[1];
  auto* sums = call.scratch<double>();
  auto* y = call.out<int64_t>(0);
  for (int64_t row = 0; row < rows; ++row) {
    Accumulate(call.in<T>(0) + row * classes, classes, sums);
    for (int64_t i = 0; i < call.output_shape(0)[1]; ++i) {
      const double target = stream.Uniform<double>() * sums[classes - 1];
      *y++ = std::upper_bound(sums, sums + classes, target) - sums;
    }
  }
  return absl::OkStatus();
}

int64_t RowCount(const Shape& shape) { return shape.empty() ? 1 : shape[0]; }

absl::Status ShuffleRows(const Call& call) {
  FRIEZE_ASSIGN(Philox stream, StreamOf(call));
  const Tensor& x = call.input(0);
  const int64_t rows = RowCount(x.shape()), width = x.size() / rows;
  const size_t bytes = width * ElementBytes(x.dtype());
  auto* order = call.scratch<int64_t>();
  std::iota(order, order + rows, int64_t{0});
  for (int64_t i = 0; i < rows; ++i) {
    std::swap(order[i], order[i + stream.Next32() % (rows - i)]);
    CopyElements(x.dtype(), call.in<std::byte>(0) + order[i] * bytes, width,
                 call.out<std::byte>(0) + i * bytes);
  }
  return absl::OkStatus();
}

}  // namespace

void NextStream::Rules(Solver& s) const {
  for (int i = 0; i < s.input_count(); ++i) s.Equal(s.input(i).dtype(), DType::kInt64);
  GivesStream(s);
}

KernelOr NextStream::Bind(Binder& /*b*/) const {
  uint64_t key = seed, high = seed2;
  if (key == 0 && high == 0) {
    std::random_device entropy;
    std::uniform_int_distribution<uint64_t> any;
    key = any(entropy);
    high = any(entropy);
  }
  const auto used = std::make_shared<std::atomic<uint64_t>>(0);
  return Kernel::Running([key, high, used, unit = blocks](const Call& call) {
    if (RunContext* const run = RunContext::Current(); run && run->seed) {
      return GiveStream(call, run->seed->key, 0, run->seed->next_stream++);
    }
    uint64_t length = unit;
    for (int i = 0; i < call.input_count(); ++i) {
      for (const int64_t factor : call.input(i).values<int64_t>()) length *= factor;
    }
    return GiveStream(call, key, used->fetch_add(length), high);
  });
}

void StreamOfSeed::Rules(Solver& s) const {
  RequireVector(s, s.input(0), 2);
  GivesStream(s);
}

KernelOr StreamOfSeed::Bind(Binder& b) const {
  return Dispatch(Types<int32_t, int64_t>(), b.input_dtype(0), []<class T>() -> KernelOr {
    return Kernel::Running([](const Call& call) {
      // One block under a fixed key spreads seeds that are close together.
      Philox mixer(0x02461E293EC8F720, call.in<T>(0)[0], call.in<T>(0)[1]);
      const uint64_t key = mixer.Next64();
      return GiveStream(call, key, 0, mixer.Next64());
    });
  });
}

void Random::Rules(Solver& s) const {
  const Fact sizes = s.input(0), y = s.output(0);
  TakesStream(s);
  s.Equal(y.dtype(), dtype);
  if (!dtype) s.Equal(y.dtype(), s.input(4).dtype());
  if (distribution == Distribution::kIntegers) {
    s.Require(y.dtype(), IsInteger, "an integer dtype");
    for (const Fact& bound : {s.optional_input(4), s.optional_input(5)}) {
      s.Equal(bound.dtype(), y.dtype());
      s.Equal(bound.rank(), 0);
    }
  } else {
    s.Require(y.dtype(), IsFloat, "a float dtype");
  }
  s.Require(sizes.dtype(), IsInteger, "integer sizes");
  s.Equal(sizes.rank(), 1);
  s.Given(sizes.elements(), [&](const Dims& dims) {
    for (const Dim& size : dims) s.Require(size >= 0, "needs sizes from 0 up, but gets ", dims);
    s.Equal(y.shape(), dims);
  });
}

KernelOr Random::Bind(Binder& b) const {
  const DType type = b.output_dtype(0);
  if (distribution == Distribution::kIntegers) {
    return Dispatch(Types<int32_t, int64_t, uint32_t, uint64_t>(), type,
                    []<class T>() -> KernelOr { return Kernel::Running(FillIntegers<T>); });
  }
  return Dispatch(kFloats, IsHalf(type) ? DType::kFloat32 : type, [&]<class T>() -> KernelOr {
    if (distribution == Distribution::kUniform) return Kernel::Running(FillUniform<T>);
    const bool truncated = distribution == Distribution::kTruncatedNormal;
    return Kernel::Running([=](const Call& call) { return FillNormal<T>(call, truncated); });
  });
}

void Multinomial::Rules(Solver& s) const {
  const Fact logits = s.input(0), count = s.input(4), y = s.output(0);
  TakesStream(s);
  s.Require(logits.dtype(), IsFloat, "float logits");
  s.Equal(y.dtype(), DType::kInt64);
  if (!s.Equal(logits.rank(), 2) || !s.Equal(count.rank(), 0)) return;
  s.Require(logits.dim(1) > 0, "needs at least one class");
  s.Given(count.elements(), [&](const Dims& counts) {
    s.Require(counts[0] >= 0, "needs a count of samples from 0 up, but gets ", counts[0]);
    s.Equal(y.shape(), Dims{logits.dim(0), counts[0]});
  });
}

KernelOr Multinomial::Bind(Binder& b) const {
  return Dispatch(kFloats, b.input_dtype(0), []<class T>() -> KernelOr {
    return Kernel{.prepare = [](Setup& setup) -> RunnerOr {
      setup.NeedScratch(setup.input_shape(0)[1] * sizeof(double));
      return Runner(DrawClasses<T>);
    }};
  });
}

void RandomShuffle::Rules(Solver& s) const {
  TakesStream(s);
  KeepsType(s, s.input(0), s.output(0));
}

KernelOr RandomShuffle::Bind(Binder& /*b*/) const {
  return Kernel{.prepare = [](Setup& setup) -> RunnerOr {
    setup.NeedScratch(RowCount(setup.input_shape(0)) * sizeof(int64_t));
    return Runner(ShuffleRows);
  }};
}

}  // namespace frieze

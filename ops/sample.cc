#include "ops/sample.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "inference/binder.h"
#include "inference/solver.h"

namespace frieze {
namespace {

template <class T>
struct Tap {
  int64_t pixel;
  T weight;
};

template <class T>
T Reflected(T at, T low, T high) {
  const T span = high - low;
  if (span == 0) return low;
  const T along = std::fmod(std::abs(at - low), 2 * span);
  return low + (along <= span ? along : 2 * span - along);
}

// Keys's cubic convolution, for the four pixels around a point that is `t` past the second.
template <class T>
std::array<T, 4> CubicWeights(T t) {
  constexpr T kA = -0.75;
  const auto near = [](T x) { return ((kA + 2) * x - (kA + 3)) * x * x + 1; };
  const auto far = [](T x) { return ((kA * x - 5 * kA) * x + 8 * kA) * x - 4 * kA; };
  return {far(t + 1), near(t), near(1 - t), far(2 - t)};
}

// Writes the distinct pixels that make up the point `at` on an axis of `size`, and counts them.
template <class T>
int TapsAround(const GridSample& how, T at, int64_t size, Tap<T>* taps) {
  const T edge = how.align_corners ? 0 : 0.5, last = static_cast<T>(size - 1);
  if (how.mode == GridSample::kNearest) at = std::nearbyint(at);
  if (!(at >= -edge && at <= last + edge)) {
    // As in PyTorch and ONNX Runtime, a cubic goes on changing for a pixel past the border.
    const T reach = how.mode == GridSample::kCubic ? 1 : 0;
    if (how.outside == GridSample::kBorder) at = std::clamp(at, -reach, last + reach);
    if (how.outside == GridSample::kReflection) at = Reflected(at, -edge, last + edge);
    taps[0] = {0, at};
    if (std::isnan(at)) return 1;
    if (at < -2 || at > last + 2) return 0;
  }
  auto first = static_cast<int64_t>(at);
  first -= at < static_cast<T>(first);
  const T t = at - static_cast<T>(first);
  std::array<T, 4> weights = {1 - t, t};
  if (how.mode == GridSample::kCubic) {
    weights = CubicWeights(t);
    --first;
  }

  int count = 0;
  for (int k = 0; k < how.mode; ++k) {
    int64_t pixel = first + k;
    if (pixel < 0 || pixel >= size) {
      if (how.outside == GridSample::kZeros) continue;
      if (how.outside == GridSample::kReflection) {
        pixel = static_cast<int64_t>(Reflected(static_cast<T>(pixel), -edge, last + edge));
      }
      pixel = std::clamp<int64_t>(pixel, 0, size - 1);
    }
    int same = 0;
    while (same < count && taps[same].pixel != pixel) ++same;
    if (same == count) taps[count++] = {pixel, 0};
    taps[same].weight += weights[k];
  }
  return count;
}

// Finds the pixels and weights for a block of points once, and then applies them to each channel.
template <class T>
class Sampler {
 public:
  Sampler(const GridSample& how, Setup& setup)
      : how_(how), sizes_(setup.input_shape(0).begin() + 2, setup.input_shape(0).end()) {
    int64_t each = 1;
    for (const int64_t size : sizes_) each *= std::min<int64_t>(how.mode, size);
    block_ = std::clamp<int64_t>(kTapsInCache / each, 1, kMostPoints);
    room_ = block_ * each;
    setup.NeedScratch(setup.workers().count() * room_ * sizeof(Tap<T>));
  }

  int64_t block() const { return block_; }
  const Shape& sizes() const { return sizes_; }

  // The channels of a picture, and where each one's samples go.
  struct Planes {
    const T* x;
    T* y;
    int64_t count;
    int64_t y_stride;
  };

  // For up to block() points. `locate(point, axis)` is in pixels, and `gains` may be null.
  template <class Locate>
  void Run(const Call& call, int worker, int64_t points, const Locate& locate, const T* gains,
           Planes planes) const {
    Tap<T>* const taps = call.scratch<Tap<T>>() + worker * room_;
    std::array<Tap<T>*, kMostPoints> ends;
    Tap<T>* next = taps;
    for (int64_t point = 0; point < points; ++point) {
      next[0] = {0, gains ? gains[point] : T{1}};
      int64_t count = 1;
      for (size_t axis = 0; axis < sizes_.size(); ++axis) {
        Tap<T> along[GridSample::kCubic];
        const int width = TapsAround(how_, locate(point, axis), sizes_[axis], along);
        for (int64_t i = count - 1; i >= 0; --i) {
          const int64_t line = next[i].pixel * sizes_[axis];
          const T weight = next[i].weight;
          for (int k = 0; k < width; ++k) {
            next[i * width + k] = {line + along[k].pixel, weight * along[k].weight};
          }
        }
        count *= width;
      }
      ends[point] = next += count;
    }
    const std::span<Tap<T>* const> used(ends.data(), points);
    while (planes.count >= 4) Blend<4>(taps, used, planes);
    if (planes.count == 3) Blend<3>(taps, used, planes);
    while (planes.count > 0) Blend<1>(taps, used, planes);
  }

 private:
  static constexpr int64_t kMostPoints = 256;
  static constexpr int64_t kTapsInCache = 1024;

  // Takes the first kChannels off `planes`.
  template <int kChannels>
  void Blend(const Tap<T>* tap, std::span<Tap<T>* const> ends, Planes& planes) const {
    const int64_t plane = Product(sizes_), stride = planes.y_stride;
    const T* x = planes.x;
    T* y = planes.y;
    planes = {x + kChannels * plane, y + kChannels * stride, planes.count - kChannels, stride};
    for (const Tap<T>* end : ends) {
      T sums[kChannels] = {};
      for (; tap != end; ++tap) {
#pragma GCC unroll 4
        for (int c = 0; c < kChannels; ++c) sums[c] += tap->weight * x[c * plane + tap->pixel];
      }
#pragma GCC unroll 4
      for (int c = 0; c < kChannels; ++c) y[c * stride] = sums[c];
      ++y;
    }
  }

  GridSample how_;
  Shape sizes_;
  int64_t block_;
  int64_t room_;  // Taps of scratch for each worker.
};

template <class T>
RunnerOr PrepareGridSample(const GridSample& op, Setup& setup) {
  return [op, sampler = Sampler<T>(op, setup)](const Call& call) {
    const Shape& sizes = sampler.sizes();
    const int64_t axes = std::ssize(sizes), channels = call.input_shape(0)[1];
    const int64_t points = Product(Ints(call.output_shape(0)).subspan(2));
    const int64_t blocks = DivideUp(points, sampler.block());
    call.workers().For(call.input_shape(0)[0] * blocks, [&](int64_t task, int worker) {
      const int64_t picture = task / blocks, first = task % blocks * sampler.block();
      const T* grid = call.in<T>(1) + (picture * points + first) * axes;
      const auto locate = [&](int64_t point, int64_t axis) {
        const T from_start = grid[(point + 1) * axes - 1 - axis] + 1;
        const auto size = static_cast<T>(sizes[axis]);
        return op.align_corners ? from_start / 2 * (size - 1) : (from_start * size - 1) / 2;
      };
      sampler.Run(call, worker, std::min(sampler.block(), points - first), locate, nullptr,
                  {call.in<T>(0) + picture * channels * Product(sizes),
                   call.out<T>(0) + picture * channels * points + first, channels, points});
    });
    return absl::OkStatus();
  };
}

template <class T>
RunnerOr PrepareDeformedPatches(const DeformedPatches& op, Setup& setup) {
  return [op, sampler = Sampler<T>(GridSample(), setup)](const Call& call) {
    const Ints window = Ints(call.input_shape(1)).subspan(2);
    const Ints out = Ints(call.input_shape(2)).subspan(2);
    const int64_t axes = std::ssize(window), taps = Product(window), points = Product(out);
    const int64_t channels = call.input_shape(0)[1] / op.offset_groups;
    const int64_t groups = call.input_shape(0)[0] * op.offset_groups;
    const int64_t blocks = DivideUp(points, sampler.block());
    const auto index = [](int64_t flat, Ints sizes, int axis) {
      return flat / Product(sizes.subspan(axis + 1)) % sizes[axis];
    };
    call.workers().For(groups * blocks * taps, [&](int64_t task, int worker) {
      const int64_t tap = task % taps, group = task / taps / blocks;
      const int64_t first = task / taps % blocks * sampler.block();
      const T* offsets = call.in<T>(2) + (group * taps + tap) * axes * points + first;
      const auto locate = [&](int64_t point, int axis) {
        const int64_t unmoved = index(first + point, out, axis) * op.window.stride(axis) +
                                index(tap, window, axis) * op.window.dilation(axis) -
                                op.window.pad_before(axis);
        return static_cast<T>(unmoved) + offsets[axis * points + point];
      };
      const T* gains =
          call.has_input(3) ? call.in<T>(3) + (group * taps + tap) * points + first : nullptr;
      sampler.Run(call, worker, std::min(sampler.block(), points - first), locate, gains,
                  {call.in<T>(0) + group * channels * Product(sampler.sizes()),
                   call.out<T>(0) + (group * channels * taps + tap) * points + first, channels,
                   taps * points});
    });
    return absl::OkStatus();
  };
}

template <class T>
absl::Status RunAffineGrid(const AffineGrid& op, const Call& call) {
  const Shape& shape = call.output_shape(0);
  const int64_t axes = shape.back(), width = shape[axes];
  const auto centre = [&](int64_t i, int64_t size) {
    const int64_t span = op.align_corners ? std::max<int64_t>(size - 1, 1) : size;
    return static_cast<double>(2 * i + 1 - size) / static_cast<double>(span);
  };
  T* y = call.out<T>(0);
  for (int64_t row = 0; row < Product(Ints(shape).first(axes)); ++row) {
    std::array<double, 4> point = {1, 1, 1, 1};
    int64_t picture = row;
    for (int64_t k = 1; k < axes; picture /= shape[axes - k], ++k) {
      point[k] = centre(picture % shape[axes - k], shape[axes - k]);
    }
    const T* matrix = call.in<T>(0) + picture * axes * (axes + 1);
    for (int64_t column = 0; column < width; ++column) {
      point[0] = centre(column, width);
      for (int64_t i = 0; i < axes; ++i) {
        double sum = 0;
        for (int64_t k = 0; k <= axes; ++k) sum += matrix[i * (axes + 1) + k] * point[k];
        *y++ = static_cast<T>(sum);
      }
    }
  }
  return absl::OkStatus();
}

// The shape is that of pictures with pixels in them.
bool RequirePictures(Solver& s, const Dims& shape) {
  if (!s.Require(shape.size() >= 3, "needs rank 3 or more, but gets ", shape)) return false;
  for (size_t i = 2; i < shape.size(); ++i) {
    s.Require(shape[i] >= 1, "cannot sample pictures of shape ", shape);
  }
  return !s.failed();
}

}  // namespace

void GridSample::Rules(Solver& s) const {
  const Fact x = s.input(0), grid = s.input(1), y = s.output(0);
  s.Equal(grid.dtype(), x.dtype());
  s.Equal(y.dtype(), x.dtype());
  s.Equal(grid.rank(), x.rank());
  s.Equal(y.rank(), x.rank());
  s.Given(x.shape(), [&](Dims shape) {
    if (!RequirePictures(s, shape)) return;
    s.Equal(grid.dim(0), x.dim(0), "equal batch sizes");
    s.Equal(grid.dim(-1), shape.size() - 2, "a coordinate for each spatial axis");
    for (int i = 2; i < std::ssize(shape); ++i) shape[i] = grid.dim(i - 1);
    s.Equal(y.shape(), shape);
  });
}

KernelOr GridSample::Bind(Binder& b) const {
  return Dispatch(kFloats, b.input_dtype(0), [&]<class T>() -> KernelOr {
    return Kernel{.prepare = std::bind_front(PrepareGridSample<T>, *this)};
  });
}

void AffineGrid::Rules(Solver& s) const {
  const Fact matrices = s.input(0), size = s.input(1), y = s.output(0);
  s.Require(matrices.dtype(), IsFloat, "floats");
  s.Equal(y.dtype(), matrices.dtype());
  s.Require(size.dtype(), IsInteger, "an integer size");
  s.Equal(matrices.rank(), 3);
  s.Equal(size.rank(), 1);
  const Dim axes = matrices.dim(1);
  s.Equal(size.dim(0), axes + 2, "a size for each axis");
  s.Require(axes == 2 || axes == 3, "needs 2 or 3 spatial axes, but gets ", axes);
  s.Equal(matrices.dim(2), axes + 1, "one more column than rows");
  s.Equal(y.rank(), axes + 2);
  s.Given(size.elements(), [&](const Dims& sizes) {
    if (!s.Require(sizes.size() >= 4, "needs 4 or 5 sizes, but gets ", sizes)) return;
    s.Equal(matrices.dim(0), sizes[0], "a matrix for each picture");
    Dims shape = {matrices.dim(0)};
    for (size_t i = 2; i < sizes.size(); ++i) {
      s.Require(sizes[i] >= 0, "cannot make a grid of size ", sizes);
      shape.push_back(sizes[i]);
    }
    shape.push_back(axes);
    s.Equal(y.shape(), shape);
  });
}

KernelOr AffineGrid::Bind(Binder& b) const {
  return Dispatch(kFloats, b.input_dtype(0), [&]<class T>() -> KernelOr {
    return Kernel::Running(std::bind_front(RunAffineGrid<T>, *this));
  });
}

void DeformedPatches::Rules(Solver& s) const {
  const Fact x = s.input(0), filter = s.input(1), offsets = s.input(2), y = s.output(0);
  const Fact mask = s.optional_input(3);
  s.Equal(y.dtype(), x.dtype());
  s.Equal(y.rank(), 4);
  for (const Fact other : {filter, offsets, mask}) {
    s.Equal(other.dtype(), x.dtype());
    s.Equal(other.rank(), x.rank());
  }
  if (!s.Require(groups >= 1 && offset_groups >= 1, "needs at least one group, but has ", groups,
                 " and ", offset_groups, " of offsets")) {
    return;
  }
  s.Given(x.shape(), filter.shape(), [&](const Dims& in, const Dims& weights) {
    const int axes = static_cast<int>(in.size()) - 2;
    if (!RequirePictures(s, in) || !window.Check(s, axes)) return;
    s.Equal(in[1], weights[1] * groups, "as many channels as its filter takes");
    s.Require(weights[0] % groups == 0, "cannot part ", weights[0], " outputs into ", groups,
              " groups");
    s.Require(in[1] % offset_groups == 0, "cannot part ", in[1], " channels into ", offset_groups,
              " groups of offsets");
    const Dims sizes(weights.begin() + 2, weights.end());
    if (!taps.empty() &&
        !s.Require(taps.size() == axes, "needs a size for each axis, but has ", taps)) {
      return;
    }
    Dims shape = {in[0], offset_groups * Product(sizes)};
    for (int i = 0; i < axes; ++i) {
      if (!taps.empty()) s.Equal(sizes[i], taps[i], "a filter of the size that it states");
      shape.push_back(window.Positions(s, i, in[i + 2], sizes[i]));
    }
    s.Equal(mask.shape(), shape);
    shape[1] *= axes;
    s.Equal(offsets.shape(), shape);
    s.Equal(y.shape(), Dims{in[0], groups, weights[1] * Product(sizes),
                            Product(std::span<const Dim>(shape).subspan(2))});
  });
}

KernelOr DeformedPatches::Bind(Binder& b) const {
  return Dispatch(kFloats, b.input_dtype(0), [&]<class T>() -> KernelOr {
    return Kernel{.prepare = std::bind_front(PrepareDeformedPatches<T>, *this)};
  });
}

}  // namespace frieze

#include "ops/patches.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <limits>

#include "inference/binder.h"
#include "inference/solver.h"
#include "kernels/plain_loop.h"
#include "ops/backward.h"

namespace frieze {
namespace {

// Output 0 has `channels` at each position of a window of `taps` on input 0.
void RequireSlid(Solver& s, const Window& window, const Dims& taps, const Dim& channels) {
  const Fact x = s.input(0), y = s.output(0);
  const int axes = static_cast<int>(taps.size());
  s.Equal(y.dtype(), x.dtype());
  if (!window.Check(s, axes)) return;
  Dims dims = {x.dim(0)};
  for (int i = 0; i < axes; ++i) dims.push_back(window.Positions(s, i, x.dim(i + 1), taps[i]));
  dims.push_back(channels);
  s.Equal(y.shape(), dims);
}

// Takes `(position, tap, pixel)`. The pixel is an index into input 0, or is -1 in the padding.
using TapVisitor = absl::FunctionRef<void(int64_t, int64_t, int64_t)>;

void ForEachTap(const Call& call, const Window& window, Ints taps, TapVisitor visit) {
  constexpr int64_t kGrain = 64;
  struct Axis {
    int64_t size = 1, positions = 1, taps = 1, stride = 1, dilation = 1, pad = 0;
  };
  const Shape &in = call.input_shape(0), &out = call.output_shape(0);
  std::array<Axis, 3> axes;
  for (int i = 0; i < std::ssize(taps); ++i) {
    axes[3 - taps.size() + i] = {
        in[i + 1],        out[i + 1],         taps[i],
        window.stride(i), window.dilation(i), window.PadsFor(i, in[i + 1], taps[i]).before};
  }
  // The pixel, counted over this axis and those before it, that a tap meets.
  const auto step = [&](int i, int64_t outer, int64_t position, int64_t tap) -> int64_t {
    const int64_t at = position * axes[i].stride + tap * axes[i].dilation - axes[i].pad;
    return outer < 0 || at < 0 || at >= axes[i].size ? -1 : outer * axes[i].size + at;
  };
  call.workers().ForRanges(call.output(0).size() / out.back(), kGrain, [&](int64_t p, int64_t end) {
    for (; p < end; ++p) {
      const int64_t line = p / axes[2].positions, plane = line / axes[1].positions;
      int64_t tap = 0;
      for (int64_t i = 0; i < axes[0].taps; ++i) {
        const int64_t z = step(0, plane / axes[0].positions, plane % axes[0].positions, i);
        for (int64_t j = 0; j < axes[1].taps; ++j) {
          const int64_t y = step(1, z, line % axes[1].positions, j);
          for (int64_t k = 0; k < axes[2].taps; ++k) {
            visit(p, tap++, step(2, y, p % axes[2].positions, k));
          }
        }
      }
    }
  });
}

template <class T>
T WrappingSum(T a, T b) {
  return static_cast<T>(kernels::Wrapping(a) + kernels::Wrapping(b));
}

// The pixel that each tap meets at each position, or -1 in the padding.
std::vector<int64_t> PixelsUnder(const Window& window, Ints sizes, Ints taps) {
  std::vector<int64_t> pixels = {0};
  int64_t positions = 1;
  for (int axis = 0; axis < std::ssize(sizes); ++axis) {
    const int64_t size = sizes[axis], count = window.Count(axis, size, taps[axis]);
    const int64_t pad = window.PadsFor(axis, size, taps[axis]).before;
    std::vector<int64_t> next;
    for (size_t first = 0; first < pixels.size(); first += positions) {
      for (int64_t tap = 0; tap < taps[axis]; ++tap) {
        for (const int64_t outer : Ints(pixels).subspan(first, positions)) {
          for (int64_t i = 0; i < count; ++i) {
            const int64_t at = i * window.stride(axis) + tap * window.dilation(axis) - pad;
            next.push_back(outer < 0 || at < 0 || at >= size ? -1 : outer * size + at);
          }
        }
      }
    }
    pixels = std::move(next);
    positions *= count;
  }
  return pixels;
}

template <class T>
absl::Status AddPatches(const std::vector<int64_t>& pixels, const Call& call) {
  const Shape& shape = call.output_shape(0);
  const int64_t plane = Product(Ints(shape).subspan(2));
  call.workers().For(shape[0] * shape[1], [&](int64_t channel, int /*worker*/) {
    const T* x = call.in<T>(0) + channel * std::ssize(pixels);
    T* y = call.out<T>(0) + channel * plane;
    std::fill_n(y, plane, T());
    for (size_t i = 0; i < pixels.size(); ++i) {
      if (pixels[i] >= 0) y[pixels[i]] = WrappingSum(y[pixels[i]], x[i]);
    }
  });
  return absl::OkStatus();
}

}  // namespace

void ExtractPatches::Rules(Solver& s) const {
  const Fact x = s.input(0);
  if (!s.Require(sizes.size() <= 3, "cannot slide a window of ", sizes)) return;
  s.Equal(x.rank(), sizes.size() + 2);
  const Dims taps = ToDims(sizes);
  RequireSlid(s, window, taps, Product(taps) * x.dim(-1));
}

KernelOr ExtractPatches::Bind(Binder& b) const {
  if (b.input_dtype(0) == DType::kString) return UnsupportedDType(DType::kString);
  return Kernel::Running([op = *this](const Call& call) {
    const int64_t bytes = call.input_shape(0).back() * ElementBytes(call.input(0).dtype());
    const int64_t taps = Product(op.sizes);
    ForEachTap(call, op.window, op.sizes, [&](int64_t position, int64_t tap, int64_t pixel) {
      char* out = call.out<char>(0) + (position * taps + tap) * bytes;
      if (pixel < 0) {
        std::memset(out, 0, bytes);
      } else {
        std::memcpy(out, call.in<char>(0) + pixel * bytes, bytes);
      }
    });
    return absl::OkStatus();
  });
}

void SumPatches::Rules(Solver& s) const {
  const Fact x = s.input(0), picture = s.input(1), block = s.input(2), y = s.output(0);
  s.Equal(y.dtype(), x.dtype());
  s.Equal(x.rank(), 3);
  s.Equal(picture.rank(), 1);
  s.Equal(block.shape(), picture.shape());
  s.Equal(y.rank(), picture.size() + 2);
  s.Given(picture.elements(), block.elements(), [&](const Dims& sizes, const Dims& taps) {
    const int axes = static_cast<int>(sizes.size());
    if (!window.Check(s, axes)) return;
    Dim positions = 1;
    for (int i = 0; i < axes; ++i) {
      s.Require(sizes[i] >= 0, "cannot make pictures of size ", sizes);
      positions *= window.Positions(s, i, sizes[i], taps[i]);
    }
    if (!s.Equal(x.dim(2), positions, "a patch for each position of its window")) return;
    s.Require(x.dim(1) % Product(taps) == 0, "needs a multiple of ", Product(taps),
              " elements in a patch, but gets ", x.dim(1));
    Dims shape = {x.dim(0), x.dim(1) / Product(taps)};
    shape.insert(shape.end(), sizes.begin(), sizes.end());
    s.Equal(y.shape(), shape);
  });
}

KernelOr SumPatches::Bind(Binder& b) const {
  return Dispatch(kNumbers + kComplexes, b.input_dtype(0), [&]<class T>() -> KernelOr {
    return Kernel{.prepare = [window = window](Setup& setup) -> RunnerOr {
      return std::bind_front(AddPatches<T>,
                             PixelsUnder(window, setup.ReadInts(1), setup.ReadInts(2)));
    }};
  });
}

void Dilation::Rules(Solver& s) const {
  const Fact x = s.input(0), filter = s.input(1);
  s.Equal(filter.dtype(), x.dtype());
  s.Equal(x.rank(), 4);
  s.Equal(filter.rank(), 3);
  s.Equal(filter.dim(2), x.dim(3), "a filter for each channel");
  RequireSlid(s, window, {filter.dim(0), filter.dim(1)}, x.dim(3));
}

KernelOr Dilation::Bind(Binder& b) const {
  return Dispatch(kNumbers, b.input_dtype(0), [&]<class T>() -> KernelOr {
    return Kernel::Running([op = *this](const Call& call) {
      const Ints filter_shape = call.input_shape(1);
      const int64_t channels = filter_shape[2];
      const T *x = call.in<T>(0), *filter = call.in<T>(1);
      T* y = call.out<T>(0);
      std::fill_n(y, call.output(0).size(), std::numeric_limits<T>::lowest());
      ForEachTap(
          call, op.window, filter_shape.first(2), [&](int64_t p, int64_t tap, int64_t pixel) {
            if (pixel < 0) return;
            for (int64_t c = 0; c < channels; ++c) {
              T& best = y[p * channels + c];
              best =
                  std::max(best, WrappingSum(x[pixel * channels + c], filter[tap * channels + c]));
            }
          });
      return absl::OkStatus();
    });
  });
}

void ExtractPatches::Gradient(Backward& g) const { g.GiveMoved(); }

}  // namespace frieze

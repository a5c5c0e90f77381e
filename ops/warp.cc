#include "ops/warp.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "inference/binder.h"
#include "inference/solver.h"

namespace frieze {
namespace {

// Output 0 is `count` pictures like those of input 0, of the height and width in `size`.
void RequireResampled(Solver& s, const Dim& count, Fact size) {
  const Fact x = s.input(0), y = s.output(0);
  s.Equal(y.dtype(), x.dtype());
  s.Equal(y.rank(), 4);
  s.Equal(y.dim(0), count, "equal batch sizes");
  s.Equal(y.dim(3), x.dim(3), "equal numbers of channels");
  s.Require(size.dtype(), IsInteger, "an integer size");
  s.Equal(size.shape(), Dims{2});
  s.Given(size.elements(), [&](const Dims& sizes) {
    s.Require(sizes[0] >= 1 && sizes[1] >= 1, "needs a size above 0, but gets ", sizes);
    s.Equal(y.shape(), Dims{count, sizes[0], sizes[1], x.dim(3)});
  });
}

// Calls `row(picture, y, out)` for each row of output 0.
template <class T, class F>
void ForRows(const Call& call, const F& row) {
  constexpr int64_t kGrain = 2048;
  const Shape& shape = call.output_shape(0);
  const int64_t length = shape[2] * shape[3];
  call.workers().ForRanges(shape[0] * shape[1], DivideUp(kGrain, length),
                           [&](int64_t i, int64_t end) {
                             for (; i < end; ++i)
                               row(i / shape[1], i % shape[1], call.out<T>(0) + i * length);
                           });
}

// The two pixels on one axis that a sample of a crop lies between.
struct Neighbours {
  int64_t low, high;
  float fraction;
};

// Sample `i` of `count`, from `from` to `to`; or nothing, if it is outside.
std::optional<Neighbours> Locate(float from, float to, int64_t i, int64_t count, int64_t size,
                                 bool nearest) {
  const auto last = static_cast<float>(size - 1);
  const float at = count > 1 ? from * last + static_cast<float>(i) * ((to - from) * last /
                                                                      static_cast<float>(count - 1))
                             : 0.5F * (from + to) * last;
  if (!(at >= 0 && at <= last)) return std::nullopt;
  const int64_t low = std::min(static_cast<int64_t>(nearest ? std::round(at) : at), size - 1);
  const float fraction = at - static_cast<float>(low);
  return Neighbours{low, std::min(low + (fraction > 0), size - 1), fraction};
}

void CropRow(const CropAndResize& op, const Call& call, int64_t crop, int64_t y, float* out) {
  const Shape &in = call.input_shape(0), &shape = call.output_shape(0);
  const int64_t channels = in[3];
  const float* box = call.in<float>(1) + 4 * crop;
  const float* picture = call.in<float>(0) + call.in<int32_t>(2)[crop] * in[1] * in[2] * channels;
  const auto pixel = [&](int64_t i, int64_t j) { return picture + (i * in[2] + j) * channels; };
  const std::optional<Neighbours> row = Locate(box[0], box[2], y, shape[1], in[1], op.nearest);
  for (int64_t x = 0; x < shape[2]; ++x, out += channels) {
    const std::optional<Neighbours> column = Locate(box[1], box[3], x, shape[2], in[2], op.nearest);
    if (!row || !column) {
      std::fill_n(out, channels, op.outside);
    } else if (op.nearest) {
      std::copy_n(pixel(row->low, column->low), channels, out);
    } else {
      const float *a = pixel(row->low, column->low), *b = pixel(row->low, column->high);
      const float *c = pixel(row->high, column->low), *d = pixel(row->high, column->high);
      for (int64_t k = 0; k < channels; ++k) {
        const float top = a[k] + (b[k] - a[k]) * column->fraction;
        const float bottom = c[k] + (d[k] - c[k]) * column->fraction;
        out[k] = top + (bottom - top) * row->fraction;
      }
    }
  }
}

// Brings a point onto an axis of `count` pixels, unless a constant lies beyond it.
float Folded(float at, int64_t count, Beyond beyond) {
  const auto size = static_cast<float>(count);
  if (beyond == Beyond::kConstant || (at >= 0 && at <= size - 1)) return at;
  if (count <= 1) return 0;
  if (beyond == Beyond::kReflect) {
    at = std::fmod(at, 2 * size);
    if (at < 0) {
      at = at < -size ? at + 2 * size : -at - 1;
    } else if (at >= size) {
      at = 2 * size - at - 1;
    }
  } else if (beyond == Beyond::kWrap) {
    // TensorFlow counts the turns in spans of size - 1.
    at += size * ((at < 0 ? 1.0F : 0.0F) - std::trunc(at / (size - 1)));
  }
  return std::clamp(at, 0.0F, size - 1);
}

// An integer is rounded toward zero, and saturates.
template <class T>
T FromFloat(float x) {
  if constexpr (std::is_integral_v<T>) {
    using Range = std::numeric_limits<T>;
    if (!(x > static_cast<float>(Range::min()))) return Range::min();
    if (x >= static_cast<float>(Range::max())) return Range::max();
  }
  return static_cast<T>(x);
}

template <class T>
void ProjectRow(const ProjectiveTransform& op, const Call& call, int64_t picture, int64_t row,
                T* out) {
  const Shape& in = call.input_shape(0);
  const int64_t channels = in[3];
  const float* t = call.in<float>(1) + 8 * (picture % call.input_shape(1)[0]);
  const T fill = FromFloat<T>(call.has_input(3) ? *call.in<float>(3) : 0);
  const auto read = [&](double y, double x, int64_t k) {
    if (!(y >= 0 && y < static_cast<double>(in[1]) && x >= 0 && x < static_cast<double>(in[2]))) {
      return fill;
    }
    const int64_t line = picture * in[1] + static_cast<int64_t>(y);
    return call.in<T>(0)[(line * in[2] + static_cast<int64_t>(x)) * channels + k];
  };
  for (int64_t column = 0; column < call.output_shape(0)[2]; ++column, out += channels) {
    const auto u = static_cast<float>(column), v = static_cast<float>(row);
    const float depth = t[6] * u + t[7] * v + 1;
    if (depth == 0) {
      std::fill_n(out, channels, fill);
      continue;
    }
    const float x = Folded((t[0] * u + t[1] * v + t[2]) / depth, in[2], op.beyond);
    const float y = Folded((t[3] * u + t[4] * v + t[5]) / depth, in[1], op.beyond);
    const float left = std::floor(x), top = std::floor(y);
    for (int64_t k = 0; k < channels; ++k) {
      const auto across = [&](float line) {
        return (left + 1 - x) * static_cast<float>(read(line, left, k)) +
               (x - left) * static_cast<float>(read(line, left + 1, k));
      };
      out[k] = op.nearest ? read(std::round(y), std::round(x), k)
                          : FromFloat<T>((top + 1 - y) * across(top) + (y - top) * across(top + 1));
    }
  }
}

}  // namespace

void CropAndResize::Rules(Solver& s) const {
  const Fact x = s.input(0), boxes = s.input(1), pictures = s.input(2);
  s.Equal(x.dtype(), DType::kFloat32);
  s.Equal(x.rank(), 4);
  s.Require(x.dim(1) >= 1 && x.dim(2) >= 1, "cannot crop a picture with no pixels");
  s.Equal(boxes.dtype(), DType::kFloat32);
  s.Equal(boxes.rank(), 2);
  s.Equal(boxes.dim(1), 4, "4 numbers for a box");
  s.Equal(pictures.dtype(), DType::kInt32);
  s.Equal(pictures.rank(), 1);
  s.Equal(pictures.dim(0), boxes.dim(0), "an index for each box");
  RequireResampled(s, boxes.dim(0), s.input(3));
}

KernelOr CropAndResize::Bind(Binder& /*b*/) const {
  return Kernel::Running([op = *this](const Call& call) {
    const int64_t batch = call.input_shape(0)[0];
    for (const int32_t picture : call.input(2).values<int32_t>()) {
      if (picture < 0 || picture >= batch) {
        return InvalidInput("gets a box in picture ", picture, " of a batch of ", batch);
      }
    }
    for (const float edge : call.input(1).values<float>()) {
      if (!std::isfinite(edge)) return InvalidInput("gets a box with an edge at ", edge);
    }
    ForRows<float>(call,
                   [&](int64_t crop, int64_t y, float* out) { CropRow(op, call, crop, y, out); });
    return absl::OkStatus();
  });
}

void ProjectiveTransform::Rules(Solver& s) const {
  const Fact x = s.input(0), transforms = s.input(1);
  s.Equal(x.rank(), 4);
  s.Equal(transforms.dtype(), DType::kFloat32);
  s.Equal(transforms.rank(), 2);
  s.Equal(transforms.dim(1), 8, "8 numbers for a transform");
  s.Require(transforms.dim(0) == 1 || transforms.dim(0) == x.dim(0), "needs 1 transform or ",
            x.dim(0), ", but gets ", transforms.dim(0));
  if (s.has_input(3)) {
    s.Equal(s.input(3).dtype(), DType::kFloat32);
    s.Equal(s.input(3).rank(), 0);
  }
  RequireResampled(s, x.dim(0), s.input(2));
}

KernelOr ProjectiveTransform::Bind(Binder& b) const {
  constexpr auto kTypes = kFloats + Types<uint8_t, int32_t, int64_t>();
  return Dispatch(kTypes, b.input_dtype(0), [&]<class T>() -> KernelOr {
    return Kernel::Running([op = *this](const Call& call) {
      ForRows<T>(
          call, [&](int64_t picture, int64_t y, T* out) { ProjectRow(op, call, picture, y, out); });
      return absl::OkStatus();
    });
  });
}

}  // namespace frieze

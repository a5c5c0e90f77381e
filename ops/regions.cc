#include "ops/regions.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "inference/binder.h"
#include "inference/solver.h"
#include "ops/work_tables.h"

namespace frieze {
namespace {

// These bound the samples that a few numbers can ask for. The first is in pixels.
constexpr double kFarthestEdge = 1 << 24;
constexpr int64_t kMostSamples = 1024;

template <class T>
struct BinTap {
  int64_t pixel;
  T weight;
};

// The pixels that each bin reads along one axis. A bin's pixels are all the pairs of those.
template <class T>
using Bins = std::vector<std::vector<BinTap<T>>>;

template <class T>
void FindBins(const RoiAlign& op, T from, T to, int64_t size, Bins<T>& bins) {
  const T shift = op.half_pixel ? 0.5 : 0, start = from * op.scale - shift;
  T length = to * op.scale - shift - start;
  if (!op.half_pixel) length = std::max<T>(length, 1);
  const T width = length / static_cast<T>(bins.size());
  const T count = op.samples > 0 ? static_cast<T>(op.samples) : std::ceil(width);
  for (size_t bin = 0; bin < bins.size(); ++bin) {
    std::vector<BinTap<T>>& taps = bins[bin];
    const auto add = [&](int64_t pixel, T weight) {
      if (op.max) return taps.push_back({pixel, weight});
      // Samples come in order, so a pixel that is met again is one of the last two.
      for (size_t back = 1; back <= std::min<size_t>(2, taps.size()); ++back) {
        if (BinTap<T>& tap = taps[taps.size() - back]; tap.pixel == pixel) {
          tap.weight += weight / count;
          return;
        }
      }
      taps.push_back({pixel, weight / count});
    };
    bool strays = false;
    for (int64_t i = 0; static_cast<T>(i) < count; ++i) {
      T at = start + static_cast<T>(bin) * width + (static_cast<T>(i) + T{0.5}) * width / count;
      if (at < -1 || at > static_cast<T>(size)) {
        strays = true;
        continue;
      }
      at = std::clamp<T>(at, 0, static_cast<T>(size - 1));
      const int64_t low = std::min(static_cast<int64_t>(at), size - 1);
      add(low, 1 - (at - static_cast<T>(low)));
      add(std::min(low + 1, size - 1), at - static_cast<T>(low));
    }
    if (strays && op.max) add(0, 0);  // A sample outside the picture is 0.
  }
}

template <class T>
void FindBins(const MaxRoiPool& op, T from, T to, int64_t size, Bins<T>& bins) {
  const T start = std::round(from * op.scale);
  const T length = std::max<T>(std::round(to * op.scale) - start + 1, 1);
  const T width = length / static_cast<T>(bins.size());
  const auto pixel = [&](T at) {
    return std::clamp<int64_t>(static_cast<int64_t>(start + at), 0, size);
  };
  for (size_t bin = 0; bin < bins.size(); ++bin) {
    const int64_t end = pixel(std::ceil(static_cast<T>(bin + 1) * width));
    for (int64_t i = pixel(std::floor(static_cast<T>(bin) * width)); i < end; ++i) {
      bins[bin].push_back({i, 1});
    }
  }
}

// The taps that a bin may have however few pixels it spans. Only a maximum keeps each sample's.
int64_t SpareTaps(const RoiAlign& op) { return op.max && op.samples > 0 ? 2 * op.samples : 2; }
int64_t SpareTaps(const MaxRoiPool& /*op*/) { return 2; }

// Pools one channel, and returns the end of what it wrote.
template <bool kMax, class T>
T* PoolBins(const T* x, int64_t width, const Bins<T>& rows, const Bins<T>& columns, T* y) {
  for (const std::vector<BinTap<T>>& down : rows) {
    for (const std::vector<BinTap<T>>& across : columns) {
      T total = kMax && !down.empty() && !across.empty() ? -std::numeric_limits<T>::infinity() : 0;
      for (const BinTap<T>& row : down) {
        const T* line = x + row.pixel * width;
        T sum = 0;
        for (const BinTap<T>& column : across) {
          if constexpr (kMax) {
            const T term = row.weight * column.weight * line[column.pixel];
            if (term > total || std::isnan(term)) total = term;
          } else {
            sum += column.weight * line[column.pixel];
          }
        }
        if constexpr (!kMax) total += row.weight * sum;
      }
      *y++ = total;
    }
  }
  return y;
}

template <class T, class RoiOp>
absl::Status PoolBoxes(const RoiOp& op, bool max, const Call& call) {
  const Shape& in = call.input_shape(0);
  const int64_t boxes = call.input_shape(1)[0], length = call.input_shape(1)[1];
  const auto edges_of = [&](int64_t box) { return call.in<T>(1) + (box + 1) * length - 4; };
  const auto picture_of = [&](int64_t box) {
    return call.has_input(2) ? static_cast<double>(call.in<int64_t>(2)[box]) : edges_of(box)[-1];
  };
  for (int64_t box = 0; box < boxes; ++box) {
    if (const double picture = picture_of(box);
        !(picture >= 0 && picture < static_cast<double>(in[0]))) {
      return InvalidInput("gets a box in picture ", picture, " of a batch of ", in[0]);
    }
    for (const T edge : std::span(edges_of(box), 4)) {
      if (!(std::abs(edge * op.scale) <= kFarthestEdge)) {
        return InvalidInput("gets a box with an edge at ", edge);
      }
    }
  }
  const size_t bin_bytes = sizeof(std::vector<BinTap<T>>) + SpareTaps(op) * sizeof(BinTap<T>);
  const int64_t workers = std::min<int64_t>(boxes, call.workers().count());
  Charge charge;
  FRIEZE_TRY(ChargeForTable(op.rows + op.columns, workers * bin_bytes, charge));
  call.workers().ForRanges(boxes, 1, [&](int64_t box, int64_t end) {
    Bins<T> rows(op.rows), columns(op.columns);
    for (; box < end; ++box) {
      for (Bins<T>* bins : {&rows, &columns}) {
        for (std::vector<BinTap<T>>& taps : *bins) taps.clear();
      }
      const T* edges = edges_of(box);
      FindBins(op, edges[0], edges[2], in[3], columns);
      FindBins(op, edges[1], edges[3], in[2], rows);
      const T* x = call.in<T>(0) + static_cast<int64_t>(picture_of(box)) * in[1] * in[2] * in[3];
      T* y = call.out<T>(0) + box * in[1] * op.rows * op.columns;
      for (int64_t channel = 0; channel < in[1]; ++channel, x += in[2] * in[3]) {
        y = (max ? PoolBins<true, T> : PoolBins<false, T>)(x, in[3], rows, columns, y);
      }
    }
  });
  return absl::OkStatus();
}

template <class RoiOp>
KernelOr BindPooling(const RoiOp& op, bool max, Binder& b) {
  return Dispatch(kFloats, b.input_dtype(0), [&]<class T>() -> KernelOr {
    return Kernel::Running(std::bind_front(PoolBoxes<T, RoiOp>, op, max));
  });
}

void RequirePooled(Solver& s, int numbers, int64_t rows, int64_t columns) {
  const Fact x = s.input(0), boxes = s.input(1), y = s.output(0);
  s.Require(x.dtype(), IsFloat, "floats");
  s.Equal(boxes.dtype(), x.dtype());
  s.Equal(y.dtype(), x.dtype());
  s.Equal(x.rank(), 4);
  s.Require(x.dim(2) >= 1 && x.dim(3) >= 1, "cannot pool a picture with no pixels");
  s.Equal(boxes.rank(), 2);
  s.Equal(boxes.dim(1), numbers, numbers, " numbers for a box");
  s.Require(rows >= 1 && columns >= 1, "needs at least one bin, but has ", rows, "x", columns);
  s.Equal(y.shape(), Dims{boxes.dim(0), x.dim(1), rows, columns});
}

}  // namespace

void RoiAlign::Rules(Solver& s) const {
  const Fact pictures = s.input(2);
  RequirePooled(s, 4, rows, columns);
  s.Require(samples >= 0 && samples <= kMostSamples, "needs a sampling ratio from 0 to ",
            kMostSamples, ", but has ", samples);
  s.Equal(pictures.dtype(), DType::kInt64);
  s.Equal(pictures.rank(), 1);
  s.Equal(pictures.dim(0), s.input(1).dim(0), "an index for each box");
}

KernelOr RoiAlign::Bind(Binder& b) const { return BindPooling(*this, max, b); }

void MaxRoiPool::Rules(Solver& s) const { RequirePooled(s, 5, rows, columns); }

KernelOr MaxRoiPool::Bind(Binder& b) const { return BindPooling(*this, true, b); }

}  // namespace frieze

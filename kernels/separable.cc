#include "kernels/separable.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "core/memory.h"
#include "core/shapes.h"
#include "kernels/vector_copy.h"

namespace frieze::kernels {
namespace {

// The elements in a piece of a row. Its partial results should stay in the first-level cache.
constexpr int64_t kPieceSize = 2048;
// The elements read and written by the least task that is worth a thread.
constexpr int64_t kTaskSize = 32768;
// Gathering costs by the element, and pays up to these.
constexpr int64_t kMostGatheredChannels = 3;
constexpr int64_t kMostGatheredTaps = 16;

int64_t MostTaps(const AxisTaps& axis) {
  int64_t most = 1;
  for (const Taps& taps : axis.outputs) most = std::max(most, taps.count);
  return most;
}

}  // namespace

SeparablePlan::SeparablePlan(std::vector<AxisTaps> axes, const SeparableLoops& loops, double fill,
                             const Workers& workers)
    : loops_(loops),
      fill_(fill),
      workers_(workers),
      line_(axes.empty() ? 1 : axes.back().out_size()) {
  for (; !axes.empty() && axes.back().is_kept(); axes.pop_back()) channels_ *= axes.back().in_size;
  if (axes.empty()) axes.push_back({.outputs = {{.count = 1}}, .weights = {1}});
  along_ = std::move(axes.back());
  axes.pop_back();

  int64_t most_rows = 1;
  for (; !axes.empty(); axes.pop_back()) {
    AxisTaps& axis = axes.back();
    out_rows_ *= axis.out_size();
    most_rows *= MostTaps(axis);
    if (axis.is_kept() && !outer_.empty() && outer_.back().is_kept()) {
      outer_.back().in_size *= axis.in_size;
    } else {
      outer_.push_back(std::move(axis));
    }
  }

  CutRow();
  int64_t widest = 0;
  for (const Piece& piece : pieces_) widest = std::max(widest, piece.in_end - piece.in_begin);
  const int64_t work = (widest * most_rows + pieces_[0].out_end) * channels_;
  pieces_per_task_ = DivideUp(kTaskSize, work);
  list_bytes_ = RoundUp(most_rows * sizeof(WeightedRow), kAlignment);
  partials_bytes_ = RoundUp(widest * channels_ * loops_.partial_bytes, kAlignment);
  worker_bytes_ = list_bytes_ + partials_bytes_ +
                  RoundUp(pieces_[0].out_end * channels_ * loops_.element_bytes, kAlignment);
}

void SeparablePlan::CutRow() {
  // Where pieces overlap both do the work, so each is several windows long.
  const int64_t size = along_.out_size();
  const int64_t least = std::max(kPieceSize / channels_, 4 * MostTaps(along_));
  const int64_t length = DivideUp(size, std::max<int64_t>(size / least, 1));
  for (int64_t begin = 0; begin < size; begin += length) {
    Piece piece = {begin, std::min(begin + length, size), along_.in_size, 0};
    for (int64_t i = piece.out_begin; i < piece.out_end; ++i) {
      const Taps& taps = along_.outputs[i];
      if (taps.count == 0) continue;
      piece.in_begin = std::min(piece.in_begin, taps.first);
      piece.in_end = std::max(piece.in_end, along_.position(taps, taps.count - 1) + 1);
    }
    piece.in_begin = std::min(piece.in_begin, piece.in_end);
    if (loops_.gather && channels_ <= kMostGatheredChannels) piece.elements = SpellOut(piece);
    pieces_.push_back(std::move(piece));
  }
}

ElementTaps SeparablePlan::SpellOut(const Piece& piece) const {
  const auto outputs =
      std::span(along_.outputs).subspan(piece.out_begin, piece.out_end - piece.out_begin);
  const auto [fewest, most] =
      std::minmax_element(outputs.begin(), outputs.end(),
                          [](const Taps& a, const Taps& b) { return a.count < b.count; });
  if (fewest->count == 0 || most->count > kMostGatheredTaps ||
      (piece.in_end - piece.in_begin) * channels_ > INT32_MAX) {
    return {};
  }
  ElementTaps elements = {.size = std::ssize(outputs) * channels_};
  for (int64_t k = 0; k < most->count; ++k) {
    for (const Taps& taps : outputs) {
      const int64_t pixel = along_.position(taps, std::min(k, taps.count - 1)) - piece.in_begin;
      for (int64_t c = 0; c < channels_; ++c) {
        elements.offsets.push_back(static_cast<int32_t>(pixel * channels_ + c));
        elements.weights.push_back(k < taps.count ? static_cast<float>(along_.weight(taps, k))
                                                  : NAN);
      }
    }
  }
  return elements;
}

// Lists the input rows under an output row, one for each choice of a tap on every outer axis.
int64_t SeparablePlan::ListRows(int64_t out_row, const std::byte* x, WeightedRow* rows) const {
  int64_t count = 1;
  rows[0] = {x, 1};
  int64_t stride = along_.in_size * channels_ * loops_.element_bytes;
  for (const AxisTaps& axis : outer_) {
    const int64_t i = out_row % axis.out_size();
    out_row /= axis.out_size();
    if (axis.is_kept()) {
      for (int64_t j = 0; j < count; ++j) rows[j].data += i * stride;
    } else {
      const Taps& taps = axis.outputs[i];
      for (int64_t k = taps.count - 1; k >= 0; --k) {
        for (int64_t j = 0; j < count; ++j) {
          rows[k * count + j] = {rows[j].data + axis.position(taps, k) * stride,
                                 rows[j].weight * axis.weight(taps, k)};
        }
      }
      count *= taps.count;
    }
    stride *= axis.in_size;
  }
  return count;
}

void SeparablePlan::RunPiece(int64_t out_row, const Piece& piece, const std::byte* x,
                             std::byte* out, std::byte* scratch) const {
  const int64_t pixel_bytes = channels_ * loops_.element_bytes;
  auto* const rows = reinterpret_cast<WeightedRow*>(scratch);
  std::byte* const partials = scratch + list_bytes_;
  const int64_t pixels = piece.out_end - piece.out_begin;
  Strip strip = {.axis = &along_,
                 .outputs = std::span(along_.outputs).subspan(piece.out_begin, pixels),
                 .in = partials,
                 .in_begin = piece.in_begin,
                 .in_end = piece.in_end,
                 .channels = channels_,
                 .fill = fill_,
                 .out = out};

  const size_t count = ListRows(out_row, x + piece.in_begin * pixel_bytes, rows);
  const Taps none;
  if (count == 0) {
    // The whole strip is one wide pixel with no taps.
    strip.outputs = {&none, 1};
    strip.channels *= pixels;
    strip.in_end = strip.in_begin;
  } else if (count == 1 && rows[0].weight == 1 && loops_.partials_are_elements) {
    strip.in = rows[0].data;
  } else {
    loops_.down({rows, count}, (piece.in_end - piece.in_begin) * channels_, partials);
  }
  if (count > 0 && piece.elements.size > 0) {
    loops_.gather(piece.elements, strip.in, strip.out);
  } else {
    loops_.along(strip);
  }
}

void SeparablePlan::Run(const void* x, void* y, std::byte* scratch, int64_t y_stride) const {
  const auto per_row = static_cast<int64_t>(pieces_.size());
  const auto width = static_cast<int64_t>(loops_.element_bytes);
  const int64_t total = out_rows_ * per_row;
  const int64_t gap = y_stride == 0 ? 0 : y_stride - line_;
  workers_.For(DivideUp(total, pieces_per_task_), [&](int64_t task, int worker) {
    std::byte* const own = scratch + worker * worker_bytes_;
    const int64_t end = std::min(total, (task + 1) * pieces_per_task_);
    for (int64_t i = task * pieces_per_task_; i < end; ++i) {
      const int64_t out_row = i / per_row;
      const Piece& piece = pieces_[i % per_row];
      const int64_t first = (out_row * along_.out_size() + piece.out_begin) * channels_;
      const int64_t size = (piece.out_end - piece.out_begin) * channels_;
      std::byte* const place = static_cast<std::byte*>(y) + (first + first / line_ * gap) * width;
      // A piece is a part of one line, or else whole lines, which are spread once they are made.
      const bool spreads = gap != 0 && size > line_;
      std::byte* const out = spreads ? own + list_bytes_ + partials_bytes_ : place;
      RunPiece(out_row, piece, static_cast<const std::byte*>(x), out, own);
      if (!spreads) continue;
      VectorCopyRows(reinterpret_cast<const uint8_t*>(out), line_ * width, size / line_,
                     line_ * width, reinterpret_cast<uint8_t*>(place), y_stride * width);
    }
  });
}

}  // namespace frieze::kernels

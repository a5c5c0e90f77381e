#include "ops/window.h"

#include <algorithm>
#include <numeric>

#include "inference/solver.h"

namespace frieze {
namespace {

// From the first tap to the last.
Dim Span(const Dim& taps, int64_t dilation) { return (taps - 1) * dilation + 1; }

// The places where a window of `span` can start.
Dim Starts(const Window& window, int axis, const Dim& size, const Dim& span) {
  const int64_t stride = window.stride(axis);
  if (window.padding != Padding::kExplicit) return CeilDiv(size, stride);
  const Dim slack = size + window.pad_before(axis) + window.pad_after(axis) - span;
  return (window.ceil_mode ? CeilDiv(slack, stride) : slack / stride) + 1;
}

// Those less the last, if rounding up has put it past the input.
Dim Within(const Window& window, int axis, const Dim& size, const Dim& starts) {
  if (window.padding != Padding::kExplicit || !window.ceil_mode) return starts;
  return starts - ((starts - 1) * window.stride(axis) >= size + window.pad_before(axis)).truth();
}

}  // namespace

std::vector<int64_t> ChannelsLastOrder(int rank) {
  std::vector<int64_t> order(rank);
  std::iota(order.begin(), order.end(), 0);
  if (rank > 2) std::rotate(order.begin() + 1, order.begin() + 2, order.end());
  return order;
}

bool Window::Check(Solver& s, int axes) const {
  // Keeps every product that a kernel forms of them and a size far from overflow.
  constexpr int64_t kMost = INT32_MAX;
  const auto check = [&](const std::vector<int64_t>& list, const char* name, int64_t least) {
    const auto in_range = [&](int64_t x) { return x >= least && x <= kMost; };
    return s.Require(list.empty() || list.size() == axes, "needs ", name, " for ", axes,
                     " spatial axes, but gets ", list) &&
           s.Require(std::all_of(list.begin(), list.end(), in_range), "needs ", name, " from ",
                     least, " to ", kMost, ", but gets ", list);
  };
  return check(strides, "strides", 1) && check(dilations, "dilations", 1) &&
         check(pads_before, "pads", 0) && check(pads_after, "pads", 0);
}

Dim Window::Positions(Solver& s, int axis, const Dim& size, const Dim& taps) const {
  const Dim span = Span(taps, dilation(axis));
  s.Require(taps >= 1 && span <= INT32_MAX, "cannot slide a window of size ", taps);
  const Dim positions = Starts(*this, axis, size, span);
  if (padding == Padding::kExplicit) {
    s.Require(positions >= 1, "needs its window of ", span, " to fit on spatial axis ", axis,
              ", whose size is ", size, " with ", pad_before(axis) + pad_after(axis),
              " of padding");
  }
  return Within(*this, axis, size, positions);
}

int64_t Window::Count(int axis, int64_t size, int64_t taps) const {
  return Within(*this, axis, size, Starts(*this, axis, size, Span(taps, dilation(axis)))).offset();
}

Window::Pads Window::PadsFor(int axis, int64_t size, int64_t taps) const {
  if (padding == Padding::kExplicit) return {pad_before(axis), pad_after(axis)};
  const int64_t covered =
      (DivideUp(size, stride(axis)) - 1) * stride(axis) + Span(taps, dilation(axis)).offset();
  const int64_t total = std::max<int64_t>(covered - size, 0);
  const int64_t before = padding == Padding::kSameUpper ? total / 2 : total - total / 2;
  return {before, total - before};
}

}  // namespace frieze

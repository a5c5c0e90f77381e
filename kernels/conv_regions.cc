#include "kernels/conv_regions.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include "core/shapes.h"

namespace frieze::kernels {
namespace {

// Evenly spaced outputs along one axis, and the evenly spaced taps that all of them take.
struct Run {
  int64_t input = 0;  // What the first tap of the first output reads.
  int64_t output = 0;
  int64_t tap = 0;
  PairGrid::Axis outputs = {};
  PairGrid::Axis taps = {};
};

// Cuts `whole`, some of whose reads fall outside [0, size), into runs that leave those out.
void AppendClipped(const Run& whole, int64_t size, std::vector<Run>& runs) {
  const int64_t spacing = whole.taps.input_step;
  for (int64_t i = 0; i < whole.outputs.count; ++i) {
    const int64_t start = whole.input + i * whole.outputs.input_step;
    const int64_t first = start < 0 ? DivideUp(-start, spacing) : 0;
    const int64_t end = start < size ? DivideUp(size - start, spacing) : 0;
    const int64_t count = std::max<int64_t>(std::min(end, whole.taps.count) - first, 0);
    const int64_t tap = count == 0 ? 0 : whole.tap + first * whole.taps.partner_step;
    if (i > 0 && runs.back().taps.count == count && runs.back().tap == tap) {
      ++runs.back().outputs.count;
      continue;
    }
    Run& run = runs.emplace_back(whole);
    run.input = count == 0 ? 0 : start + first * spacing;
    run.output += i * whole.outputs.partner_step;
    run.tap = tap;
    run.outputs.count = 1;
    run.taps.count = count;
    if (count == 0) run.outputs.input_step = 0;
  }
}

std::vector<Run> ForwardRuns(const ConvAxis& axis) {
  std::vector<Run> runs;
  AppendClipped({.input = -axis.pad,
                 .outputs = {axis.output, axis.stride, 1},
                 .taps = {axis.taps, axis.dilation, 1}},
                axis.input, runs);
  return runs;
}

// The outputs that are equal modulo the stride take the same taps. Read from the last of those to
// the first, they are a forward convolution of stride one.
std::vector<Run> TransposedRuns(const ConvAxis& axis) {
  const int64_t common = std::gcd(axis.stride, axis.dilation);
  const int64_t tap_step = axis.stride / common;
  // Of each phase, or -1 if it has none. No two of any `tap_step` taps in a row share a phase.
  std::vector<int64_t> last_taps(std::min(axis.stride, axis.output), -1);
  for (int64_t tap = std::max<int64_t>(axis.taps - tap_step, 0); tap < axis.taps; ++tap) {
    const int64_t rest = (tap * axis.dilation - axis.pad) % axis.stride;
    const int64_t phase = rest < 0 ? rest + axis.stride : rest;
    if (phase < std::ssize(last_taps)) last_taps[phase] = tap;
  }
  std::vector<Run> runs;
  for (int64_t phase = 0; phase < std::ssize(last_taps); ++phase) {
    Run whole = {.output = phase,
                 .outputs = {DivideUp(axis.output - phase, axis.stride), 1, axis.stride},
                 .taps = {0, axis.dilation / common, -tap_step}};
    if (const int64_t tap = last_taps[phase]; tap >= 0) {
      whole.input = (phase + axis.pad - tap * axis.dilation) / axis.stride;
      whole.tap = tap;
      whole.taps.count = tap / tap_step + 1;
    }
    AppendClipped(whole, axis.input, runs);
  }
  return runs;
}

// Gives `grid`, which spans the outer axes, one more of `input_size` by `partner_size`.
void AppendAxis(PairGrid& grid, int64_t input_size, int64_t partner_size, int64_t input,
                int64_t partner, const PairGrid::Axis& axis) {
  grid.input = grid.input * input_size + input;
  grid.partner = grid.partner * partner_size + partner;
  for (PairGrid::Axis& outer : grid.axes) {
    outer.input_step *= input_size;
    outer.partner_step *= partner_size;
  }
  if (axis.count == 1) return;  // Its steps are never taken, and may be too large to scale.
  std::rotate(grid.axes.begin(), grid.axes.begin() + 1, grid.axes.end());
  grid.axes.back() = axis.count == 0 ? PairGrid::Axis{.count = 0} : axis;
}

}  // namespace

int64_t ConvGeometry::InputPixels() const {
  int64_t pixels = batch;
  for (const ConvAxis& axis : axes) pixels *= axis.input;
  return pixels;
}

int64_t ConvGeometry::OutputPixels() const {
  int64_t pixels = batch;
  for (const ConvAxis& axis : axes) pixels *= axis.output;
  return pixels;
}

std::vector<ConvRegion> ConvRegions(const ConvGeometry& geometry) {
  if (geometry.OutputPixels() == 0) return {};
  std::vector<ConvRegion> regions(1);
  AppendAxis(regions[0].pixels, 1, 1, 0, 0, {geometry.batch, 1, 1});
  for (const ConvAxis& axis : geometry.axes) {
    const std::vector<Run> runs = geometry.transposed ? TransposedRuns(axis) : ForwardRuns(axis);
    std::vector<ConvRegion> finer;
    finer.reserve(regions.size() * runs.size());
    for (const ConvRegion& outer : regions) {
      for (const Run& run : runs) {
        ConvRegion& region = finer.emplace_back(outer);
        AppendAxis(region.pixels, axis.input, axis.output, run.input, run.output, run.outputs);
        AppendAxis(region.taps, axis.input, axis.taps, 0, run.tap, run.taps);
      }
    }
    regions = std::move(finer);
  }
  return regions;
}

}  // namespace frieze::kernels

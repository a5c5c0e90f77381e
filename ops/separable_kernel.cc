#include "ops/separable_kernel.h"

#include <algorithm>
#include <memory>
#include <optional>
#include <utility>

#include "core/memory.h"
#include "ops/work_tables.h"

namespace frieze {
namespace {

using kernels::AxisTaps;
using kernels::SeparablePlan;

// Filtering along a row costs by the pixel, and so is slow if pixels are narrow. Where the rows
// will also become more, it is better done first, on the few. Returns that filter, and leaves the
// rest.
std::optional<std::vector<AxisTaps>> TakeAlongRows(std::vector<AxisTaps>& axes) {
  constexpr int64_t kWidePixel = 32;
  int64_t channels = 1;
  auto along = axes.rbegin();
  for (; along != axes.rend() && along->is_kept(); ++along) channels *= along->in_size;
  if (along == axes.rend() || channels >= kWidePixel) return std::nullopt;
  int64_t in_rows = 1, out_rows = 1;
  for (auto axis = along; axis != axes.rend(); ++axis) {
    const auto is_filled = [](const kernels::Taps& taps) { return taps.count == 0; };
    if (std::any_of(axis->outputs.begin(), axis->outputs.end(), is_filled)) return std::nullopt;
    if (axis == along) continue;
    in_rows *= axis->in_size;
    out_rows *= axis->out_size();
  }
  if (out_rows / 2 < in_rows) return std::nullopt;

  std::vector<AxisTaps> first;
  first.reserve(axes.size());
  for (const AxisTaps& axis : axes) first.push_back({.in_size = axis.in_size});
  first[axes.rend() - along - 1] = std::exchange(*along, {.in_size = along->out_size()});
  return first;
}

// The table of an axis that does not grow is in proportion to the input, which is already held.
absl::Status ChargeForTaps(const Setup& setup, Charge& charge) {
  constexpr size_t kBytesPerOutput = sizeof(kernels::Taps) + 4 * sizeof(double);  // A cubic's.
  const Shape &in = setup.input_shape(0), &out = setup.output_shape(0);
  int64_t outputs = 0;
  for (size_t axis = 0; axis < in.size(); ++axis) {
    if (out[axis] > in[axis]) outputs += out[axis];
  }
  return ChargeForTable(outputs, kBytesPerOutput, charge);
}

}  // namespace

KernelOr SeparableKernel(kernels::Blend blend, DType dtype, double fill,
                         std::function<std::vector<AxisTaps>(Setup&)> tabulate) {
  FRIEZE_ASSIGN(const kernels::SeparableLoops loops, kernels::SeparableLoopsFor(blend, dtype));
  const bool is_float = dtype == DType::kFloat32;
  const auto prepare = [=, tabulate = std::move(tabulate)](Setup& setup) -> RunnerOr {
    const auto charge = std::make_shared<Charge>();  // It lasts as long as the runner.
    FRIEZE_TRY(ChargeForTaps(setup, *charge));
    std::vector<AxisTaps> axes = tabulate(setup);
    std::optional<SeparablePlan> first;
    int64_t between = 0;  // In bytes.
    if (auto along_rows = is_float ? TakeAlongRows(axes) : std::nullopt) {
      first.emplace(*std::move(along_rows), loops, fill, setup.workers());
      between = sizeof(float);
      for (const AxisTaps& axis : axes) between *= axis.in_size;
      between = RoundUp(between, kAlignment);
    }
    SeparablePlan plan(std::move(axes), loops, fill, setup.workers());
    setup.NeedScratch(between + std::max(plan.scratch_bytes(), first ? first->scratch_bytes() : 0));
    return [charge, between, first = std::move(first), plan = std::move(plan)](const Call& call) {
      std::byte* const scratch = call.scratch() + between;
      if (first) first->Run(call.in<void>(0), call.scratch(), scratch);
      plan.Run(first ? call.scratch() : call.in<void>(0), call.out<void>(0), scratch,
               call.output(0).rank() > 0 ? call.output_stride() : 0);
      return absl::OkStatus();
    };
  };
  return Kernel{.prepare = prepare, .writes_strided = is_float};
}

}  // namespace frieze

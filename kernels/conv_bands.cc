#include "kernels/conv_bands.h"

#include <algorithm>
#include <cstring>
#include <utility>

#include "core/memory.h"
#include "core/shapes.h"

namespace frieze::kernels {
namespace {

// The buffers leave room in the second-level cache for the filters, the input and the output.
constexpr int64_t kBufferFloats = int64_t{56} * 1024;
// Fewer pixels in a band would not pay for its calls and its edges.
constexpr int64_t kLeastBandPixels = 96;
// Past this share of extra work where parts meet, the workers had better share each stage.
constexpr double kMostOverlap = 1.1;

size_t Bytes(int64_t floats) {
  return RoundUp(floats * static_cast<int64_t>(sizeof(float)), kAlignment);
}

}  // namespace

ConvBands::ConvBands(std::vector<Stage> stages, const Workers& workers)
    : stages_(std::move(stages)), workers_(workers), buffer_floats_(stages_.size()) {
  const ConvGeometry& last = stages_.back().geometry;
  const int64_t height = last.axes[0].output, rows = last.batch * height;
  const int64_t parts = std::min<int64_t>(workers.count(), rows);
  if (last.OutputPixels() == 0) return;
  if (Products(std::min(DivideUp(rows, parts), height)) * static_cast<double>(workers.count()) >
      kMostOverlap * Products(height) * static_cast<double>(last.batch)) {
    ScheduleWhole(workers);
  } else {
    int64_t band = std::min(DivideUp(kLeastBandPixels, last.axes[1].output), height);
    while (band < height && BufferFloats(band + 1) <= kBufferFloats) ++band;
    for (int64_t part = 0; part < parts; ++part) {
      std::vector<Step>& steps = parts_.emplace_back();
      for (int64_t row = rows * part / parts, end = rows * (part + 1) / parts; row < end;) {
        const int64_t first = row % height, count = std::min(height - first, end - row);
        Schedule(row / height, {first, first + count}, band, steps);
        row += count;
      }
    }
    for (const int64_t floats : buffer_floats_) {
      buffer_starts_.push_back(plan_start_);
      plan_start_ += Bytes(floats);
    }
  }
  for (const auto& [key, plan] : plans_) {
    bytes_each_ = std::max(
        bytes_each_, plan_start_ + RoundUp(static_cast<int64_t>(plan.scratch_bytes()), kAlignment));
  }
}

int64_t ConvBands::RowFloats(size_t stage) const {
  const Stage& s = stages_[stage];
  return s.geometry.axes[1].output * s.filter.groups * s.filter.columns;
}

// Those that are not padding.
ConvBands::Rows ConvBands::InputRows(size_t stage, Rows output) const {
  const ConvAxis& down = stages_[stage].geometry.axes[0];
  const auto clipped = [&](int64_t row) {
    return std::clamp<int64_t>(row - down.pad, 0, down.input);
  };
  return {clipped(output.begin * down.stride),
          clipped((output.end - 1) * down.stride + (down.taps - 1) * down.dilation + 1)};
}

// For a band of the output that is this high, and far from any edge.
int64_t ConvBands::BufferFloats(int64_t band) const {
  int64_t floats = 0;
  for (size_t stage = stages_.size() - 1; stage > 0; --stage) {
    const ConvAxis& down = stages_[stage].geometry.axes[0];
    floats += std::min((band - 1) * down.stride + (down.taps - 1) * down.dilation + 1, down.input) *
              RowFloats(stage - 1);
    band = std::min(band * down.stride, down.input);
  }
  return floats;
}

// All that goes into this many rows in the middle of the output.
double ConvBands::Products(int64_t rows) const {
  const int64_t first = (stages_.back().geometry.axes[0].output - rows) / 2;
  Rows needed = {first, first + rows};
  double products = 0;
  for (size_t stage = stages_.size(); stage-- > 0 && needed.size() > 0;
       needed = InputRows(stage, needed)) {
    products += static_cast<double>(needed.size() * RowFloats(stage)) *
                static_cast<double>(stages_[stage].filter.rows());
  }
  return products;
}

// One stage after another, each shared by all the workers, between two buffers.
void ConvBands::ScheduleWhole(const Workers& workers) {
  workers_ = Workers();
  std::vector<Step>& steps = parts_.emplace_back();
  size_t bytes[2] = {};
  for (size_t i = 0; i < stages_.size(); ++i) {
    const Stage& stage = stages_[i];
    const auto placed =
        plans_.try_emplace({static_cast<int64_t>(i)}, stage.geometry, stage.filter, workers);
    steps.push_back({i, &placed.first->second, 0, 0, 0, 0});
    if (i + 1 == stages_.size()) break;
    bytes[i % 2] = std::max(
        bytes[i % 2], Bytes(stage.geometry.batch * stage.geometry.axes[0].output * RowFloats(i)));
  }
  for (size_t i = 0; i < stages_.size(); ++i) buffer_starts_.push_back(i % 2 * bytes[0]);
  plan_start_ = bytes[0] + bytes[1];
}

void ConvBands::Schedule(int64_t image, Rows rows, int64_t band, std::vector<Step>& steps) {
  const size_t last = stages_.size() - 1;
  const int64_t bands = DivideUp(rows.size(), band);
  std::vector<Rows> held(stages_.size());  // What each stage's buffer has.
  for (int64_t i = 0; i < bands; ++i) {
    // Backwards, until a stage finds that it has all that the next one needs.
    const size_t first_step = steps.size();
    Rows needed = {rows.begin + rows.size() * i / bands,
                   rows.begin + rows.size() * (i + 1) / bands};
    for (size_t stage = last + 1; stage-- > 0;) {
      const Rows had = held[stage];
      const Rows fresh = {std::max(needed.begin, had.end), needed.end};
      if (stage < last && needed.size() > 0) {
        // The step after reads from the first needed row, which moves up only if new ones come.
        if (fresh.size() <= 0)
          steps.back().x_offset = (needed.begin - had.begin) * RowFloats(stage);
        buffer_floats_[stage] = std::max(buffer_floats_[stage], needed.size() * RowFloats(stage));
      }
      if (fresh.size() <= 0) break;
      held[stage] = needed;
      const Stage& s = stages_[stage];
      const ConvAxis &down = s.geometry.axes[0], &across = s.geometry.axes[1];
      const Rows input = InputRows(stage, fresh);
      const int64_t input_pixel =
          stage == 0 ? (image * down.input + input.begin) * across.input : 0;
      steps.push_back({.stage = stage,
                       .plan = &PlanFor(stage, input, fresh),
                       .x_offset = input_pixel * s.filter.groups * s.filter.depth,
                       .first_pixel = (image * down.output + fresh.begin) * across.output,
                       .dropped = (needed.begin - had.begin) * RowFloats(stage),
                       .kept = (fresh.begin - needed.begin) * RowFloats(stage)});
      needed = input;
    }
    std::reverse(steps.begin() + static_cast<ptrdiff_t>(first_step), steps.end());
  }
}

const ConvPlan& ConvBands::PlanFor(size_t stage, Rows input, Rows output) {
  ConvGeometry geometry = stages_[stage].geometry;
  ConvAxis& down = geometry.axes[0];
  geometry.batch = 1;
  down.input = input.size();
  down.output = output.size();
  down.pad += input.begin - output.begin * down.stride;
  const std::array key = {static_cast<int64_t>(stage), down.input, down.output, down.pad};
  return plans_.try_emplace(key, geometry, stages_[stage].filter, Workers()).first->second;
}

void ConvBands::Run(const float* x, std::span<const Operands> operands, std::byte* scratch) const {
  workers_.For(std::ssize(parts_), [&](int64_t part, int worker) {
    std::byte* const own = scratch + worker * bytes_each_;
    const auto buffer = [&](size_t stage) {
      return reinterpret_cast<float*>(own + buffer_starts_[stage]);
    };
    for (const Step& step : parts_[part]) {
      Epilogue epilogue = operands[step.stage].epilogue;
      if (step.stage + 1 == stages_.size()) {
        epilogue = epilogue.From(step.first_pixel, 0);
      } else {
        float* const rows = buffer(step.stage);
        if (step.kept > 0) std::memmove(rows, rows + step.dropped, step.kept * sizeof(float));
        epilogue.y = rows + step.kept;
        if (epilogue.residual) epilogue.residual += step.first_pixel * epilogue.residual_stride;
      }
      step.plan->Run((step.stage == 0 ? x : buffer(step.stage - 1)) + step.x_offset,
                     operands[step.stage].packed, epilogue, own + plan_start_);
    }
  });
}

}  // namespace frieze::kernels

#include "kernels/conv_bands.h"

#include <algorithm>
#include <cstring>
#include <utility>

#include "core/memory.h"
#include "core/shapes.h"
#include "kernels/max_patches.h"

namespace frieze::kernels {
namespace {

// The buffers leave room in the second-level cache for the filters, the input and the output.
constexpr int64_t kBufferFloats = int64_t{40} * 1024;
// Fewer pixels in a band would not pay for its calls and its edges.
constexpr int64_t kLeastBandPixels = 96;
// Past this share of extra work where parts meet, the workers had better share each stage.
constexpr double kMostOverlap = 1.1;

size_t Bytes(int64_t floats) {
  return RoundUp(floats * static_cast<int64_t>(sizeof(float)), kAlignment);
}

}  // namespace

ConvBands::ConvBands(std::vector<Stage> stages, const Workers& workers)
    : stages_(std::move(stages)), workers_(workers), buffer_rows_(stages_.size()) {
  const ConvGeometry& last = stages_.back().geometry;
  const int64_t height = last.axes[0].output, rows = last.batch * height;
  const int64_t parts = std::min<int64_t>(workers.count(), rows);
  if (last.OutputPixels() == 0) return;
  if (Products(std::min(DivideUp(rows, parts), height)) * static_cast<double>(workers.count()) >
      kMostOverlap * Products(height) * static_cast<double>(last.batch)) {
    ScheduleWhole();
  } else {
    int64_t band = std::min(DivideUp(kLeastBandPixels, last.axes[1].output), height);
    while (band < height && BufferFloats(band + 1) <= kBufferFloats) ++band;
    std::vector<std::vector<Need>> needs(parts);
    for (int64_t part = 0; part < parts; ++part) {
      for (int64_t row = rows * part / parts, end = rows * (part + 1) / parts; row < end;) {
        const int64_t first = row % height, count = std::min(height - first, end - row);
        ListNeeds(row / height, {first, first + count}, band, needs[part]);
        row += count;
      }
    }
    for (const std::vector<Need>& part : needs) parts_.push_back(Schedule(part));
    for (size_t stage = 0; stage + 1 < stages_.size(); ++stage) {
      buffer_starts_.push_back(plan_start_);
      plan_start_ += Bytes(buffer_rows_[stage] * RowFloats(stage));
    }
  }
  bytes_each_ = plan_start_;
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
void ConvBands::ScheduleWhole() {
  std::swap(workers_, inner_);
  std::vector<Step>& steps = parts_.emplace_back();
  size_t bytes[2] = {};
  for (size_t i = 0; i < stages_.size(); ++i) {
    const Stage& stage = stages_[i];
    if (stage.is_pool) {
      const ConvAxis &down = stage.geometry.axes[0], &across = stage.geometry.axes[1];
      for (int64_t image = 0; image < stage.geometry.batch; ++image) {
        steps.push_back({.stage = i,
                         .rows = down.output,
                         .x_offset = image * down.input * RowFloats(i - 1),
                         .first_pixel = image * down.output * across.output});
      }
      break;
    }
    const auto placed =
        plans_.try_emplace({static_cast<int64_t>(i)}, stage.geometry, stage.filter, inner_);
    steps.push_back({.stage = i, .plan = &placed.first->second});
    if (i + 1 == stages_.size()) break;
    bytes[i % 2] = std::max(
        bytes[i % 2], Bytes(stage.geometry.batch * stage.geometry.axes[0].output * RowFloats(i)));
  }
  for (size_t i = 0; i < stages_.size(); ++i) buffer_starts_.push_back(i % 2 * bytes[0]);
  plan_start_ = bytes[0] + bytes[1];
}

void ConvBands::ListNeeds(int64_t image, Rows rows, int64_t band, std::vector<Need>& needs) {
  const int64_t bands = DivideUp(rows.size(), band);
  std::vector<Rows> held(stages_.size());
  for (int64_t i = 0; i < bands; ++i) {
    // Backwards, until a stage finds that it has all that the next one needs.
    const ptrdiff_t first = std::ssize(needs);
    Rows needed = {rows.begin + rows.size() * i / bands,
                   rows.begin + rows.size() * (i + 1) / bands};
    for (size_t stage = stages_.size(); stage-- > 0;) {
      const Rows fresh = {std::max(needed.begin, held[stage].end), needed.end};
      if (fresh.size() <= 0) break;
      needs.push_back({stage, image, std::exchange(held[stage], needed), needed});
      buffer_rows_[stage] = std::max(buffer_rows_[stage], needed.size());
      needed = InputRows(stage, fresh);
    }
    std::reverse(needs.begin() + first, needs.end());
  }
}

std::vector<ConvBands::Step> ConvBands::Schedule(std::span<const Need> needs) {
  const auto ring_rows = [&](size_t stage) {
    const bool is_ring =
        stage + 1 < stages_.size() && !stages_[stage + 1].is_pool &&
        ConvPlan::TakesRing(stages_[stage + 1].geometry, stages_[stage + 1].filter);
    return is_ring ? buffer_rows_[stage] : 0;
  };
  std::vector<int64_t> tops(stages_.size());  // The first row in each buffer that is not a ring.
  std::vector<Step> steps;
  for (const auto& [stage, image, held, needed] : needs) {
    const ConvGeometry& geometry = stages_[stage].geometry;
    const WeightLayout& filter = stages_[stage].filter;
    const ConvAxis &down = geometry.axes[0], &across = geometry.axes[1];
    const int64_t ring = ring_rows(stage), input_ring = stage == 0 ? 0 : ring_rows(stage - 1);
    const int64_t input_floats = across.input * filter.groups * filter.depth;
    tops[stage] = needed.begin;
    // In two steps, if the new rows run over the end of a ring.
    for (int64_t row = std::max(needed.begin, held.end); row < needed.end;) {
      const Rows output = {row,
                           ring == 0 ? needed.end : std::min(needed.end, RoundUp(row + 1, ring))};
      const Rows input = InputRows(stage, output);
      Step step = {.stage = stage,
                   .plan = PlanFor(stage, input, output),
                   .rows = output.size(),
                   .y_offset = (ring == 0 ? row - needed.begin : row % ring) * RowFloats(stage),
                   .first_pixel = (image * down.output + row) * across.output,
                   .dropped = ring == 0 ? (needed.begin - held.begin) * RowFloats(stage) : 0};
      if (input_ring > 0) {
        step.ring = {input_ring, input.begin};
      } else if (input.size() > 0) {
        step.x_offset =
            (input.begin + (stage == 0 ? image * down.input : -tops[stage - 1])) * input_floats;
      }
      steps.push_back(step);
      row = output.end;
    }
  }
  return steps;
}

const ConvPlan* ConvBands::PlanFor(size_t stage, Rows input, Rows output) {
  if (stages_[stage].is_pool) return nullptr;
  ConvGeometry geometry = stages_[stage].geometry;
  ConvAxis& down = geometry.axes[0];
  geometry.batch = 1;
  down.input = input.size();
  down.output = output.size();
  down.pad += input.begin - output.begin * down.stride;
  const std::array key = {static_cast<int64_t>(stage), down.input, down.output, down.pad};
  return &plans_.try_emplace(key, geometry, stages_[stage].filter, Workers()).first->second;
}

void ConvBands::RunPool(const Step& step, const float* x, const Epilogue& epilogue) const {
  const Stage& stage = stages_[step.stage];
  const ConvAxis &down = stage.geometry.axes[0], &across = stage.geometry.axes[1];
  inner_.For(step.rows, [&](int64_t row, int /*worker*/) {
    MaxPatches(x + row * down.taps * RowFloats(step.stage - 1), down.taps, across,
               stage.filter.groups, epilogue.From(row * across.output, 0).y, epilogue.y_stride);
  });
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
        if (step.dropped > 0 && step.y_offset > 0) {
          std::memmove(rows, rows + step.dropped, step.y_offset * sizeof(float));
        }
        epilogue.y = rows + step.y_offset;
        if (epilogue.residual) epilogue.residual += step.first_pixel * epilogue.residual_stride;
      }
      const float* input = (step.stage == 0 ? x : buffer(step.stage - 1)) + step.x_offset;
      if (step.plan == nullptr) {
        RunPool(step, input, epilogue);
      } else {
        step.plan->Run(input, operands[step.stage].packed, epilogue, own + plan_start_, step.ring);
      }
    }
  });
}

}  // namespace frieze::kernels

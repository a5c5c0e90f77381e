// A chain of two-dimensional convolutions, run a band of rows at a time, so that the images between
// them never leave the second-level cache. This is what makes the expand, depthwise and project of
// a mobile network cost no more than their arithmetic.
//
// Each worker takes a part of the output's rows, and keeps for each stage but the last a buffer of
// the rows that the next stage still needs. That is a ring if the next stage can read one. Rows
// where two parts meet are computed by both. Every result is what ConvPlan gives on the whole
// image.

#ifndef FRIEZE_KERNELS_CONV_BANDS_H_
#define FRIEZE_KERNELS_CONV_BANDS_H_

#include <array>
#include <cstddef>
#include <cstdint>
#include <map>
#include <span>
#include <vector>

#include "core/workers.h"
#include "kernels/conv.h"

namespace frieze::kernels {

// A chain at one size of input. Immutable.
class ConvBands {
 public:
  struct Stage {
    ConvGeometry geometry;
    WeightLayout filter;
    // Only the last stage may be a pool, as in kernels/max_patches.h. Its filter gives only its
    // channels.
    bool is_pool = false;
  };
  // What ConvPlan::Run takes. Only the last stage's epilogue says where its output goes.
  struct Operands {
    const float* packed = nullptr;
    Epilogue epilogue = {};
  };

  ConvBands(std::vector<Stage> stages, const Workers& workers);
  ConvBands(const ConvBands&) = delete;
  ConvBands& operator=(const ConvBands&) = delete;

  size_t scratch_bytes() const { return bytes_each_ * workers_.count(); }

  void Run(const float* x, std::span<const Operands> operands, std::byte* scratch) const;

 private:
  struct Rows {
    int64_t begin = 0;
    int64_t end = 0;
    int64_t size() const { return end - begin; }
  };

  // What one stage does for one band: its buffer is to have the `needed` rows, and has `held`.
  struct Need {
    size_t stage;
    int64_t image;
    Rows held;
    Rows needed;
  };

  // One stage on some rows. Offsets are in floats, into the chain's input or else a buffer.
  struct Step {
    size_t stage = 0;
    const ConvPlan* plan = nullptr;  // Null for a pool,
    int64_t rows = 0;                // which makes this many rows.
    int64_t x_offset = 0;
    RowRing ring = {};
    int64_t y_offset = 0;
    int64_t first_pixel = 0;  // Of the stage's whole output.
    int64_t dropped = 0;      // If not 0, the rows before y_offset first move up by this much.
  };

  int64_t RowFloats(size_t stage) const;
  Rows InputRows(size_t stage, Rows output) const;
  int64_t BufferFloats(int64_t band) const;
  double Products(int64_t rows) const;
  void ScheduleWhole();
  void ListNeeds(int64_t image, Rows rows, int64_t band, std::vector<Need>& needs);
  std::vector<Step> Schedule(std::span<const Need> needs);
  const ConvPlan* PlanFor(size_t stage, Rows input, Rows output);
  void RunPool(const Step& step, const float* x, const Epilogue& epilogue) const;

  std::vector<Stage> stages_;
  Workers workers_;  // These share the parts,
  Workers inner_;    // or else these share each step.
  std::map<std::array<int64_t, 4>, ConvPlan> plans_;
  std::vector<std::vector<Step>> parts_;
  // A worker's scratch has the buffers, and then what the plans need.
  std::vector<int64_t> buffer_rows_;
  std::vector<size_t> buffer_starts_;
  size_t plan_start_ = 0;
  size_t bytes_each_ = 0;
};

}  // namespace frieze::kernels

#endif  // FRIEZE_KERNELS_CONV_BANDS_H_

#include "kernels/byte_weights.h"

#include <algorithm>
#include <cstring>

namespace frieze::kernels {
namespace {

// Inputs reach 255, so a 16-bit sum holds weights of one sign that add up to this.
constexpr int16_t kMostInRun = 128;

// Reads one column.
struct Column {
  Column() = default;
  Column(const ByteMatrix& m, int64_t group, int64_t column)
      : bytes(static_cast<const uint8_t*>(m.bytes) + group * m.layout.group_stride +
              column * m.layout.column_stride),
        flip(m.is_signed ? 0x80 : 0),
        zero(flip) {
    if (!m.zeros.empty())
      zero += m.zeros[m.zeros.size() > 1 ? group * m.layout.columns + column : 0];
  }

  int16_t operator[](int64_t offset) const { return (bytes[offset] ^ flip) - zero; }

  const uint8_t* bytes = nullptr;
  int flip = 0;  // Moves signed bytes up by 128, and their zero with them.
  int zero = 0;
};

}  // namespace

// Its loops run along the pairs of one step, in arrays that the compiler makes vectors of.
class BytePacker {
 public:
  BytePacker(const ByteMatrix& matrix, ByteWeights& packed)
      : matrix_(matrix),
        packed_(packed),
        pairs_(2 * packed.width_),
        is_limited_(packed.method_.short_pairs && !packed.method_.has_dot) {
    const WeightLayout& w = matrix.layout;
    steps_.reserve(w.groups * w.taps * RoundUp(w.depth, kQuad) * RoundUp(w.columns, packed.width_));
  }

  void AddPanel(int64_t group, int64_t first) {
    const WeightLayout& w = matrix_.layout;
    const int64_t width = std::min(packed_.width_, w.columns - first);
    Column columns[SumBlock::kMostColumns];
    for (int64_t n = 0; n < width; ++n) columns[n] = Column(matrix_, group, first + n);
    uint32_t* const sums = &packed_.column_sums_[group * w.columns + first];

    in_run_ = false;
    for (int32_t tap = 0, quad = 0; tap < w.taps; ++tap) {
      for (int64_t k = 0; k < w.depth; k += kQuad, ++quad) {
        for (int64_t i = 0; i < std::min<int64_t>(kQuad, w.depth - k); ++i) {
          const int64_t offset = tap * w.tap_stride + (k + i) * w.depth_stride;
          int16_t* const to = rest_[i % 2] + i / 2;
          for (int64_t n = 0; n < width; ++n) sums[n] += to[2 * n] = columns[n][offset];
        }
        while (HasRest()) AddStep(quad);
      }
    }
    packed_.panels_.push_back({std::ssize(packed_.quads_), std::ssize(packed_.runs_)});
  }

  const std::vector<int8_t>& steps() const { return steps_; }

 private:
  using Lanes = int16_t[2 * SumBlock::kMostColumns];

  bool HasRest() const {
    int16_t any = 0;
    for (int64_t i = 0; i < pairs_; ++i) any |= rest_[0][i] | rest_[1][i];
    return any != 0;
  }

  // Takes as much of the rest as one step can hold.
  void AddStep(int32_t quad) {
    const auto above = [](int16_t a) -> int16_t { return a > 0 ? a : 0; };
    const auto below = [](int16_t a) -> int16_t { return a < 0 ? -a : 0; };
    const int16_t most = is_limited_ ? kMostInRun : 2 * kMostInRun;
    int8_t step[kQuad * SumBlock::kMostColumns];
    Lanes gains, losses;
    int16_t reach = 0;
    for (int64_t i = 0; i < pairs_; ++i) {
      const int16_t a = std::clamp<int16_t>(rest_[0][i], INT8_MIN, INT8_MAX);
      const int16_t fitting = std::clamp<int16_t>(rest_[1][i], below(a) - most, most - above(a));
      const int16_t b = std::clamp<int16_t>(fitting, INT8_MIN, INT8_MAX);
      rest_[0][i] -= step[2 * i] = a;
      rest_[1][i] -= step[2 * i + 1] = b;
      gains_[i] += gains[i] = above(a) + above(b);
      losses_[i] += losses[i] = below(a) + below(b);
      reach = std::max(reach, std::max(gains_[i], losses_[i]));
    }
    if (!in_run_ || (is_limited_ && reach > kMostInRun)) {
      std::copy_n(gains, pairs_, gains_);
      std::copy_n(losses, pairs_, losses_);
      packed_.runs_.push_back(0);
      in_run_ = true;
    }
    ++packed_.runs_.back();
    packed_.quads_.push_back(quad);
    steps_.insert(steps_.end(), step, step + 2 * pairs_);
  }

  const ByteMatrix& matrix_;
  ByteWeights& packed_;
  int64_t pairs_;
  bool is_limited_;
  std::vector<int8_t> steps_;

  Lanes rest_[2] = {};  // What no step has taken yet, of the first and second of each pair.
  bool in_run_ = false;
  Lanes gains_ = {};  // The run's weights of each sign, added up.
  Lanes losses_ = {};
};

bool IsOneToOne(const WeightLayout& layout) {
  return layout.groups > 1 && layout.depth == 1 && layout.columns == 1;
}

absl::StatusOr<ByteWeights> ByteWeights::Pack(const ByteMatrix& matrix, ByteMethod method,
                                              Allocator allocate) {
  const WeightLayout& w = matrix.layout;
  if (w.rows() > INT32_MAX) return NotSupported("sums more than ", INT32_MAX, " products");
  ByteWeights packed;
  packed.layout_ = w;
  packed.method_ = method;
  packed.width_ = PanelWidth();
  packed.column_sums_.resize(w.groups * w.columns + SumBlock::kMostColumns);
  if (IsOneToOne(w)) {
    packed.one_to_one_.resize(w.taps * w.groups + SumBlock::kMostColumns);
    for (int64_t group = 0; group < w.groups; ++group) {
      const Column column(matrix, group, 0);
      for (int64_t tap = 0; tap < w.taps; ++tap) {
        packed.column_sums_[group] += packed.one_to_one_[tap * w.groups + group] =
            column[tap * w.tap_stride];
      }
    }
    return packed;
  }

  packed.panels_.emplace_back();
  BytePacker packer(matrix, packed);
  for (int64_t group = 0; group < w.groups; ++group) {
    for (int64_t n = 0; n < w.columns; n += packed.width_) packer.AddPanel(group, n);
  }
  FRIEZE_ASSIGN(packed.steps_, allocate(packer.steps().size()));
  std::copy(packer.steps().begin(), packer.steps().end(),
            static_cast<int8_t*>(packed.steps_.get()));
  packed.quads_.shrink_to_fit();
  packed.runs_.shrink_to_fit();
  return packed;
}

void ByteWeights::Multiply(const ByteRows& rows, int32_t zero, SumBlock& block) const {
  // Σ (x - zero) w  =  Σ x w  -  zero Σ w.
  int32_t start[SumBlock::kMostColumns];
  for (int64_t n = 0; n < SumBlock::kMostColumns; ++n) {
    start[n] = -zero * column_sums_[block.first_column + n];
  }
  if (IsOneToOne(layout_)) {
    return MultiplyBytesDepthwise(
        {rows.x + block.first_column, rows.row_offsets, rows.quad_offsets},
        &one_to_one_[block.first_column], layout_.taps, layout_.groups, start, block);
  }
  const int64_t group = block.first_column / layout_.columns;
  const ByteRows own = {rows.x + group * layout_.depth, rows.row_offsets, rows.quad_offsets};
  const PanelStart* panel = &panels_[group * DivideUp(layout_.columns, width_) +
                                     block.first_column % layout_.columns / width_];
  for (int64_t n = 0; n < block.columns; n += width_, ++panel) {
    MultiplyBytes(own,
                  {static_cast<const int8_t*>(steps_.get()) + panel->step * width_ * kQuad,
                   {quads_.data() + panel[0].step, quads_.data() + panel[1].step},
                   {runs_.data() + panel[0].run, runs_.data() + panel[1].run}},
                  method_.has_dot, start, n, block);
  }
}

}  // namespace frieze::kernels

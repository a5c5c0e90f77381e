#include "kernels/recurrent.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "core/shapes.h"
#include "kernels/buffers.h"
#include "kernels/gemm.h"
#include "kernels/plain_loop.h"
#include "kernels/pointwise.h"

namespace frieze::kernels {
namespace {

template <class T>
Loop LoopOf(const GateFunction& f) {
  const T alpha = f.alpha, beta = f.beta;
  const auto unary = [&](UnaryFn fn, double second = 0) {
    return *UnaryLoop(fn, DTypeOf<T>(), alpha, second);
  };
  switch (f.kind) {
    // clang-format off
    case GateFunction::kRelu: return unary(UnaryFn::kRelu);
    case GateFunction::kTanh: return unary(UnaryFn::kTanh);
    case GateFunction::kSigmoid: return unary(UnaryFn::kSigmoid);
    case GateFunction::kLeakyRelu: return unary(UnaryFn::kLeakyRelu);
    case GateFunction::kHardSigmoid: return unary(UnaryFn::kHardSigmoid, beta);
    case GateFunction::kElu: return unary(UnaryFn::kElu, 1);
    case GateFunction::kSoftsign: return unary(UnaryFn::kSoftsign);
    case GateFunction::kSoftplus: return unary(UnaryFn::kSoftplus);
    case GateFunction::kAffine: return PlainLoop<T>([=](T x) { return alpha * x + beta; });
    case GateFunction::kThresholdedRelu: return PlainLoop<T>([=](T x) { return x > alpha ? x : 0; });
    case GateFunction::kScaledTanh: break;
      // clang-format on
  }
  return PlainLoop<T>([=](T x) { return alpha * std::tanh(beta * x); });
}

// Some columns of one direction's weights, and their bias, which may be null.
template <class T>
struct Matrix {
  const T* weights = nullptr;
  const T* bias = nullptr;
  int64_t depth = 0;
  int64_t columns = 0;
};

// The columns from `first`, which is 0 or the split, to the split or the end.
template <class T>
Matrix<T> PartOf(const GateWeights& layout, const T* weights, const T* bias, int direction,
                 int64_t first) {
  const auto size = [&](int64_t columns) {
    return layout.depth * (std::is_same_v<T, float> ? PaddedColumns(columns) : columns);
  };
  const int64_t rest = layout.columns - layout.split;
  return {.weights = weights + direction * (size(layout.split) + size(rest)) + size(first),
          .bias = bias == nullptr ? nullptr : bias + first,
          .depth = layout.depth,
          .columns = first == 0 ? layout.split : rest};
}

void Multiply(const float* x, int64_t rows, const Matrix<float>& m, float* y, int64_t y_stride,
              const Workers& workers) {
  const Epilogue epilogue = {.y = y, .y_stride = y_stride, .bias = m.bias};
  if (rows != 1 || m.depth * m.columns >= kLeastProductsToShare) {
    Gemm(x, rows, m.depth, m.weights, m.depth, m.columns, epilogue, workers);
    return;
  }
  // Cutting so little into tasks would take longer than the arithmetic.
  const int64_t zero = 0;
  const Segment whole_row = {.length = m.depth};
  MultiplyTiles({.x = x,
                 .x_offsets = &zero,
                 .y_rows = &zero,
                 .rows = 1,
                 .segments = {&whole_row, 1},
                 .panels = m.weights,
                 .depth = m.depth,
                 .columns = m.columns,
                 .epilogue = epilogue});
}

void Multiply(const double* x, int64_t rows, const Matrix<double>& m, double* y, int64_t y_stride,
              const Workers& /*workers*/) {
  for (int64_t row = 0; row < rows; ++row, x += m.depth, y += y_stride) {
    for (int64_t n = 0; n < m.columns; ++n) {
      y[n] = std::transform_reduce(x, x + m.depth, m.weights + n * m.depth,
                                   m.bias == nullptr ? 0.0 : m.bias[n]);
    }
  }
}

// One direction's scratch: the input's products for every step, the state's for one, the gates, h
// and c. Two threads share no cache line.
int64_t SweepSize(const RecurrentCell& cell, const RecurrentSizes& sizes) {
  return AlignedFloats(((sizes.steps + 2) * cell.gates() + 2) * sizes.batch * sizes.hidden);
}

}  // namespace

GateWeights GateWeights::OfInput(const RecurrentCell& cell, int64_t hidden, int64_t depth) {
  return {cell.directions(), cell.gates() * hidden, depth, cell.gates() * hidden};
}

GateWeights GateWeights::OfState(const RecurrentCell& cell, int64_t hidden) {
  GateWeights layout = OfInput(cell, hidden, hidden);
  if (cell.kind == RecurrentCell::kGru && !cell.linear_before_reset) layout.split = 2 * hidden;
  return layout;
}

int64_t GateWeights::packed_size() const {
  return directions * depth * (PaddedColumns(split) + PaddedColumns(columns - split));
}

void GateWeights::Pack(const float* weights, float* packed) const {
  for (int64_t direction = 0; direction < directions; ++direction) {
    for (const int64_t count : {split, columns - split}) {
      const WeightLayout part = WeightLayout::Matrices(1, depth, count, /*transposed=*/true);
      PackWeights(part, weights, packed, Workers());
      weights += depth * count;
      packed += PackedSize(part);
    }
  }
}

// One direction of one run. Products come out as [batch, gate, hidden], and their sums are laid
// out as [gate, batch, hidden], so that a function is one call however small the rows are.
template <class T>
class RecurrentPlan<T>::Sweep {
 public:
  Sweep(const RecurrentPlan& plan, const RecurrentBuffers<T>& buffers, int direction, T* scratch,
        const Workers& workers)
      : cell_(plan.cell_),
        buffers_(buffers),
        functions_(&plan.functions_[direction * cell_.functions_per_direction()]),
        workers_(workers),
        direction_(direction),
        steps_(plan.sizes_.steps),
        batch_(plan.sizes_.batch),
        hidden_(plan.sizes_.hidden),
        width_(cell_.gates() * hidden_),
        area_(batch_ * hidden_),
        from_input_(scratch),
        from_state_(from_input_ + steps_ * batch_ * width_),
        gates_(from_state_ + batch_ * width_),
        h_(gates_ + batch_ * width_),
        c_(h_ + area_) {
    const auto bias = [&](int half) {
      return buffers.bias == nullptr ? nullptr : buffers.bias + (2 * direction + half) * width_;
    };
    const GateWeights state = GateWeights::OfState(cell_, hidden_);
    w_ = PartOf(GateWeights::OfInput(cell_, hidden_, plan.sizes_.inputs), buffers.w, bias(0),
                direction, 0);
    r_ = PartOf(state, buffers.r, bias(1), direction, 0);
    r_after_reset_ = PartOf(state, buffers.r, bias(1), direction, state.split);
  }

  void Run() {
    Multiply(buffers_.x, steps_ * batch_, w_, from_input_, width_, workers_);
    LoadState(buffers_.first_h, h_);
    if (cell_.kind == RecurrentCell::kLstm) LoadState(buffers_.first_c, c_);
    const bool backwards = direction_ == 1 || cell_.direction == RecurrentCell::kReverse;
    for (int64_t i = 0; i < steps_; ++i) {
      step_ = backwards ? steps_ - 1 - i : i;
      Multiply(h_, batch_, r_, from_state_, width_, workers_);
      switch (cell_.kind) {
        // clang-format off
        case RecurrentCell::kRnn: StepRnn(); break;
        case RecurrentCell::kGru: StepGru(); break;
        case RecurrentCell::kLstm: StepLstm(); break;
          // clang-format on
      }
    }
    StoreState(h_, buffers_.last_h);
    if (cell_.kind == RecurrentCell::kLstm) StoreState(c_, buffers_.last_c);
  }

 private:
  void StepRnn() {
    Sum(0, 1);
    Apply(0, gates_, 1);
    Advance([&](int64_t k) { return gates_[k]; });
  }

  void StepGru() {
    T* const z = gates_;
    T* const r = z + area_;
    T* const n = r + area_;
    Sum(0, 2);
    Apply(0, z, 2);
    if (cell_.linear_before_reset) {
      for (int64_t row = 0; row < batch_; ++row) {
        T* const product = from_state_ + row * width_ + 2 * hidden_;
        for (int64_t j = 0; j < hidden_; ++j) product[j] *= r[row * hidden_ + j];
      }
    } else {
      for (int64_t k = 0; k < area_; ++k) r[k] *= h_[k];
      Multiply(r, batch_, r_after_reset_, from_state_ + 2 * hidden_, width_, workers_);
    }
    Sum(2, 3);
    Apply(1, n, 1);
    Advance([&](int64_t k) { return (1 - z[k]) * n[k] + z[k] * h_[k]; });
  }

  void StepLstm() {
    T* const i = gates_;
    T* const o = i + area_;
    T* const f = o + area_;
    T* const n = f + area_;
    const bool peeps = buffers_.peepholes != nullptr;
    Sum(0, 4);
    if (peeps) {
      Peep(0);
      Peep(2);
    } else {
      Apply(0, i, 3);
    }
    Apply(1, n, 1);
    if (cell_.input_forget) {
      for (int64_t k = 0; k < area_; ++k) f[k] = 1 - i[k];
    }
    for (int64_t row = 0; row < batch_; ++row) {
      if (step_ >= Length(row)) continue;
      const int64_t end = (row + 1) * hidden_;
      for (int64_t k = row * hidden_; k < end; ++k) c_[k] = f[k] * c_[k] + i[k] * n[k];
    }
    if (peeps) Peep(1);
    functions_[2]({.in = {c_}, .step = {1}, .out = n, .count = area_});
    Advance([&](int64_t k) { return o[k] * n[k]; });
  }

  void Sum(int first_gate, int end_gate) {
    for (int64_t row = 0; row < batch_; ++row) {
      const T* a = from_input_ + Position(row) * width_;
      const T* b = from_state_ + row * width_;
      for (int gate = first_gate; gate < end_gate; ++gate) {
        T* __restrict sum = gates_ + gate * area_ + row * hidden_;
        const int64_t first = gate * hidden_;
        for (int64_t j = 0; j < hidden_; ++j) sum[j] = a[first + j] + b[first + j];
      }
    }
  }

  // Adds a gate's peephole to its sum, and applies its function.
  void Peep(int gate) {
    const T* weights = buffers_.peepholes + (3 * direction_ + gate) * hidden_;
    T* const sums = gates_ + gate * area_;
    for (int64_t k = 0; k < area_; k += hidden_) {
      for (int64_t j = 0; j < hidden_; ++j) sums[k + j] += weights[j] * c_[k + j];
    }
    Apply(0, sums, 1);
  }

  void Apply(int function, T* sums, int gates) {
    const int64_t count = gates * area_;
    if (cell_.clip) {
      const T bound = *cell_.clip;
      for (int64_t k = 0; k < count; ++k) sums[k] = Smaller(Larger(sums[k], -bound), bound);
    }
    functions_[function]({.in = {sums}, .step = {1}, .out = sums, .count = count});
  }

  // Sets h and this step's output to `next`. Past its length, a row keeps its h and gives zeros.
  template <class F>
  void Advance(const F& next) {
    const int directions = cell_.directions();
    for (int64_t row = 0; row < batch_; ++row) {
      const int64_t place = cell_.batch_first ? Position(row) * directions + direction_
                                              : (step_ * directions + direction_) * batch_ + row;
      T* __restrict y = buffers_.y + place * hidden_;
      if (step_ < Length(row)) {
        const int64_t first = row * hidden_;
        for (int64_t j = 0; j < hidden_; ++j) y[j] = h_[first + j] = next(first + j);
      } else {
        std::fill_n(y, hidden_, 0);
      }
    }
  }

  void LoadState(const T* given, T* state) const {
    for (int64_t row = 0; row < batch_; ++row, state += hidden_) {
      if (given == nullptr || Length(row) == 0) {
        std::fill_n(state, hidden_, 0);
      } else {
        std::copy_n(given + StateOffset(row), hidden_, state);
      }
    }
  }

  void StoreState(const T* state, T* output) const {
    for (int64_t row = 0; row < batch_; ++row) {
      std::copy_n(state + row * hidden_, hidden_, output + StateOffset(row));
    }
  }

  int64_t Length(int64_t row) const {
    return buffers_.lengths == nullptr ? steps_ : buffers_.lengths[row];
  }
  // Which of the input's rows this step reads.
  int64_t Position(int64_t row) const {
    return cell_.batch_first ? row * steps_ + step_ : step_ * batch_ + row;
  }
  int64_t StateOffset(int64_t row) const {
    return hidden_ *
           (cell_.batch_first ? row * cell_.directions() + direction_ : direction_ * batch_ + row);
  }

  const RecurrentCell& cell_;
  const RecurrentBuffers<T>& buffers_;
  const Loop* functions_;
  Workers workers_;
  int direction_;
  int64_t steps_, batch_, hidden_;
  int64_t width_;  // Of all the gates of one row.
  int64_t area_;   // Of one gate of all the rows.
  T *from_input_, *from_state_, *gates_, *h_, *c_;
  Matrix<T> w_, r_, r_after_reset_;
  int64_t step_ = 0;
};

template <class T>
RecurrentPlan<T>::RecurrentPlan(RecurrentCell cell, const RecurrentSizes& sizes)
    : cell_(std::move(cell)), sizes_(sizes) {
  for (const GateFunction& f : cell_.functions) functions_.push_back(LoopOf<T>(f));
}

template <class T>
int64_t RecurrentPlan<T>::scratch_size() const {
  return cell_.directions() * SweepSize(cell_, sizes_);
}

template <class T>
void RecurrentPlan<T>::Run(const RecurrentBuffers<T>& buffers, T* scratch,
                           const Workers& workers) const {
  // A thread for each direction meets the other once, where shared products meet at every step.
  const int64_t size = SweepSize(cell_, sizes_);
  const bool apart =
      cell_.directions() == 2 && size > kLeastProductsToShare / (sizes_.inputs + sizes_.hidden);
  (apart ? workers : Workers()).For(cell_.directions(), [&](int64_t direction, int /*worker*/) {
    Sweep(*this, buffers, static_cast<int>(direction), scratch + direction * size,
          apart ? Workers() : workers)
        .Run();
  });
}

template class RecurrentPlan<float>;
template class RecurrentPlan<double>;

}  // namespace frieze::kernels

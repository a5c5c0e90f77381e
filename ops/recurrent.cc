#include "ops/recurrent.h"

#include <array>

#include "core/memory.h"
#include "inference/binder.h"
#include "inference/solver.h"
#include "kernels/recurrent.h"

namespace frieze {
namespace {

using kernels::GateWeights;

enum Input : uint8_t { kX, kW, kR, kB, kLengths, kFirstH, kFirstC, kPeepholes };

// W and R, packed. One that is not a float32 constant is null.
using PackedGates = std::array<std::shared_ptr<const float>, 2>;

GateWeights LayoutOf(const RecurrentCell& cell, int input, const Shape& shape) {
  const int64_t hidden = shape[1] / cell.gates();
  return input == kW ? GateWeights::OfInput(cell, hidden, shape[2])
                     : GateWeights::OfState(cell, hidden);
}

absl::StatusOr<std::shared_ptr<const float>> PackIfConstant(const RecurrentCell& cell, int input,
                                                            Binder& b) {
  const Weight* weight = b.constant(input);
  if (weight == nullptr || b.input_dtype(input) != DType::kFloat32) {
    return std::shared_ptr<const float>();
  }
  const GateWeights layout = LayoutOf(cell, input, weight->shape());
  using Memory = std::shared_ptr<void>;
  const auto pack = [&](const Tensor& weights) -> absl::StatusOr<Memory> {
    FRIEZE_ASSIGN(Memory memory, AllocateBytes(layout.packed_size() * sizeof(float)));
    layout.Pack(Data<float>(weights), static_cast<float*>(memory.get()));
    return memory;
  };
  FRIEZE_ASSIGN(const auto held, b.Pack<Memory>(input, Cat("gates split at ", layout.split), pack));
  return std::shared_ptr<const float>(held, static_cast<const float*>(held->get()));
}

absl::Status CheckLengths(const int32_t* lengths, const kernels::RecurrentSizes& sizes) {
  for (int64_t row = 0; lengths != nullptr && row < sizes.batch; ++row) {
    if (lengths[row] < 0 || lengths[row] > sizes.steps) {
      return InvalidInput("needs sequence lengths from 0 to ", sizes.steps, ", but gets ",
                          lengths[row]);
    }
  }
  return absl::OkStatus();
}

template <class T>
RunnerOr Prepare(const RecurrentCell& cell, const PackedGates& packed, Setup& setup) {
  constexpr bool kPacks = std::is_same_v<T, float>;
  const Shape& x = setup.input_shape(kX);
  const kernels::RecurrentSizes sizes = {.steps = x[cell.batch_first ? 1 : 0],
                                         .batch = x[cell.batch_first ? 0 : 1],
                                         .inputs = x[2],
                                         .hidden = setup.input_shape(kR)[2]};
  const kernels::RecurrentPlan<T> plan(cell, sizes);

  // Weights that are fed are packed on each run, into scratch after the plan's own.
  int64_t size = plan.scratch_size();
  std::array<GateWeights, 2> layouts;
  std::array<int64_t, 2> offsets = {};
  for (const int i : {0, 1}) {
    layouts[i] = LayoutOf(cell, kW + i, setup.input_shape(kW + i));
    offsets[i] = size;
    if (kPacks && !packed[i]) size += layouts[i].packed_size();
  }
  setup.NeedScratch(size * sizeof(T));

  return [=](const Call& call) -> absl::Status {
    FRIEZE_TRY(CheckLengths(call.in<int32_t>(kLengths), sizes));
    const auto weights = [&](int i) -> const T* {
      if constexpr (kPacks) {
        if (packed[i]) return packed[i].get();
        layouts[i].Pack(call.in<T>(kW + i), call.scratch<T>() + offsets[i]);
        return call.scratch<T>() + offsets[i];
      } else {
        return call.in<T>(kW + i);
      }
    };
    plan.Run({.x = call.in<T>(kX),
              .w = weights(0),
              .r = weights(1),
              .bias = call.in<T>(kB),
              .lengths = call.in<int32_t>(kLengths),
              .first_h = call.in<T>(kFirstH),
              .first_c = call.in<T>(kFirstC),
              .peepholes = call.in<T>(kPeepholes),
              .y = call.out<T>(0),
              .last_h = call.out<T>(1),
              .last_c = call.output_count() > 2 ? call.out<T>(2) : nullptr},
             call.scratch<T>(), call.workers());
    return absl::OkStatus();
  };
}

}  // namespace

std::string_view Recurrent::name() const {
  constexpr std::string_view kNames[] = {"RNN", "GRU", "LSTM"};
  return kNames[cell.kind];
}

void Recurrent::Rules(Solver& s) const {
  const Fact x = s.input(kX), w = s.input(kW), r = s.input(kR);
  s.Require(x.dtype(), IsFloat, "floats");
  for (const int i : {kW, kR, kB, kFirstH, kFirstC, kPeepholes}) {
    s.Equal(x.dtype(), s.optional_input(i).dtype());
  }
  s.Equal(s.optional_input(kLengths).dtype(), DType::kInt32);
  for (const Fact& operand : {x, w, r}) s.Equal(operand.rank(), 3);
  if (hidden) s.Equal(r.dim(2), *hidden, "recurrent weights as deep as its hidden size");

  const Dim steps = x.dim(cell.batch_first ? 1 : 0), batch = x.dim(cell.batch_first ? 0 : 1);
  const Dim directions = cell.directions(), size = r.dim(2), width = size * cell.gates();
  const Dims state =
      cell.batch_first ? Dims{batch, directions, size} : Dims{directions, batch, size};
  s.Equal(w.dim(2), x.dim(2), "input weights as deep as its input");
  s.Equal(w.shape(), Dims{directions, width, x.dim(2)});
  s.Equal(r.shape(), Dims{directions, width, size});
  s.Equal(s.optional_input(kB).shape(), Dims{directions, width * 2});
  s.Equal(s.optional_input(kLengths).shape(), Dims{batch});
  s.Equal(s.optional_input(kFirstH).shape(), state);
  s.Equal(s.optional_input(kFirstC).shape(), state);
  s.Equal(s.optional_input(kPeepholes).shape(), Dims{directions, size * 3});

  s.Equal(s.output(0).shape(), cell.batch_first ? Dims{batch, steps, directions, size}
                                                : Dims{steps, directions, batch, size});
  for (int i = 0; i < output_count(); ++i) {
    s.Equal(s.output(i).dtype(), x.dtype());
    if (i > 0) s.Equal(s.output(i).shape(), state);
  }
}

KernelOr Recurrent::Bind(Binder& b) const {
  PackedGates packed;
  for (const int i : {0, 1}) {
    FRIEZE_ASSIGN(packed[i], PackIfConstant(cell, kW + i, b));
  }
  return Dispatch(kFloats, b.input_dtype(kX), [&]<class T>() -> KernelOr {
    return Kernel{.prepare = [op = *this, packed](Setup& setup) {
      return Prepare<T>(op.cell, packed, setup);
    }};
  });
}

Reading Recurrent::Reads(const Builder& /*b*/, int input, int axis) const {
  if (input == kLengths) return Reading::kApart;
  const bool has_batch = input == 0 || input == kFirstH || input == kFirstC;
  return ApartIf(has_batch && axis == (cell.batch_first ? 0 : 1));
}

}  // namespace frieze

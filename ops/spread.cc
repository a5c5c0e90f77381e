#include "ops/spread.h"

#include <algorithm>

#include "inference/binder.h"
#include "inference/solver.h"
#include "ops/backward.h"

namespace frieze {
namespace {

using kernels::AxisTaps;

template <class T>
void SpreadAlong(const AxisTaps& table, const AroundAxis& around, const T* from, T* to) {
  for (int64_t outer = 0; outer < around.outer; ++outer, to += table.in_size * around.inner) {
    for (const kernels::Taps& taps : table.outputs) {
      for (int64_t k = 0; k < taps.count; ++k) {
        const T weight = table.weights.empty() ? 1 : table.weight(taps, k);
        T* const line = to + table.position(taps, k) * around.inner;
        for (int64_t i = 0; i < around.inner; ++i) line[i] += weight * from[i];
      }
      from += around.inner;
    }
  }
}

template <class T>
absl::Status SpreadAll(const std::vector<AxisTaps>& tables, Tensor values, Tensor& result) {
  for (int axis = 0; axis < std::ssize(tables); ++axis) {
    if (tables[axis].is_kept()) continue;
    Shape shape = values.shape();
    shape[axis] = tables[axis].in_size;
    FRIEZE_ASSIGN(Tensor next, AllocateTensor(values.dtype(), shape));
    std::fill_n(MutableData<T>(next), next.size(), 0);
    SpreadAlong(tables[axis], {values.shape(), axis}, Data<T>(values), MutableData<T>(next));
    values = std::move(next);
  }
  std::fill_n(MutableData<T>(result), result.size(), 0);
  std::copy_n(Data<T>(values), values.size(), MutableData<T>(result));
  return absl::OkStatus();
}

}  // namespace

void Spread::GiveAsGradient(Backward& g) const {
  Edges inputs = g.inputs();
  inputs.push_back(g.dy());
  g.Give(0, g.Add(*this, inputs));
}

void Spread::Rules(Solver& s) const {
  const Fact x = s.input(0), dy = s.input(s.input_count() - 1), dx = s.output(0);
  s.Equal(dx.dtype(), dy.dtype());
  s.Equal(dx.shape(), x.shape());
  s.Equal(dy.rank(), x.rank());
}

KernelOr Spread::Bind(Binder& b) const {
  return Dispatch(kFloats, b.output_dtype(0), [&]<class T>() -> KernelOr {
    return Kernel{.prepare = [tabulate = tabulate](Setup& setup) -> RunnerOr {
      const int last = setup.input_count() - 1;
      const Shape& shape = setup.input_shape(last);
      std::vector<AxisTaps> tables;
      if (Product(shape) > 0) {
        Setup forward({setup.inputs().first(last), setup.inputs().last(1)}, setup.workers());
        tables = tabulate(forward);
        for (const int i : forward.inputs_read()) setup.Read(i);
      }
      for (size_t axis = 0; axis < tables.size(); ++axis) {
        if (tables[axis].out_size() != shape[axis]) return Internal("has a gradient of ", shape);
      }
      return [last, tables = std::move(tables)](const Call& call) {
        return SpreadAll<T>(tables, call.input(last), call.output(0));
      };
    }};
  });
}

void Spread::Gradient(Backward& g) const {
  Edges inputs(g.inputs().begin(), g.inputs().end() - 1);
  inputs[0] = g.dy();
  g.Stop(0);
  g.Give(std::ssize(inputs), g.Add(filter, inputs));
}

}  // namespace frieze

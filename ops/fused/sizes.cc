#include "ops/fused/sizes.h"

#include "inference/size_formula.h"
#include "inference/solver.h"
#include "ops/copying.h"

namespace frieze {

void Sizes::Rules(Solver& s) const {
  const Fact y = s.output(0);
  s.Equal(y.dtype(), dtype);
  s.Equal(y.shape(), ToDims(shape));
  s.SetElements(y, formula->elements());
}

KernelOr Sizes::Bind(Binder& /*b*/) const {
  const auto prepare = [*this](Setup& setup) -> RunnerOr {
    const std::optional<std::vector<int64_t>> values = formula->Evaluate(setup);
    if (!values) return InvalidInput("overflows or divides by zero in ", formula->elements());
    return Giving(IntegerTensor(dtype, *values, shape));
  };
  return Kernel{.prepare = prepare, .reads_only_shapes = true};
}

}  // namespace frieze

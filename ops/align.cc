#include "ops/align.h"

#include <optional>

#include "inference/builder.h"
#include "inference/solver.h"
#include "ops/backward.h"

namespace frieze {
namespace {

// AlignAt as it runs. Where the other tensor's rank is known it is not an input, so that a constant
// that is aligned is still a constant.
struct AlignedView {
  int64_t axis;
  std::optional<int> other_rank = {};

  std::string_view name() const { return "AlignAt"; }
  KernelOr Bind(Binder& /*b*/) const { return Kernel::View(); }

  void Gradient(Backward& g) const {
    g.Give(0, g.dy());
    g.Stop(1);
  }

  void Rules(Solver& s) const {
    const Fact x = s.input(0), y = s.output(0);
    s.Equal(y.dtype(), x.dtype());
    const auto align = [&](Dims dims, int rank) {
      if (!dims.empty() && dims.size() < rank) {
        const std::optional<int> first = s.Axis(axis, rank);
        if (!first || !s.Require(*first + dims.size() <= rank, "cannot fit ", dims,
                                 " into a tensor of rank ", rank, " from axis ", axis)) {
          return;
        }
        dims.resize(rank - *first, 1);
      }
      s.Equal(y.shape(), dims);
    };
    other_rank ? s.Given(x.shape(), other_rank, align)
               : s.Given(x.shape(), s.input(1).rank(), align);
  }
};

}  // namespace

void AlignAt::Rules(Solver& s) const { AlignedView{axis}.Rules(s); }

EdgesOr AlignAt::Lower(Builder& b) const {
  const Edge x = b.input(0);
  if (b.rank(x) && b.rank(x) == b.rank(b.output(0))) return Edges{x};
  const std::optional<int> rank = b.rank(b.input(1));
  return Edges{b.Add(AlignedView{axis, rank}, rank ? Edges{x} : b.inputs())};
}

}  // namespace frieze

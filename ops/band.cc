#include "ops/band.h"

#include <algorithm>

#include "inference/binder.h"
#include "kernels/pad.h"
#include "ops/backward.h"
#include "ops/indexing.h"

namespace frieze {
namespace {

struct KeptDiagonals {
  int64_t lowest = INT64_MIN;
  int64_t highest = INT64_MAX;
};

void BandRules(Solver& s, std::initializer_list<Fact> limits) {
  const Fact x = s.input(0);
  KeepsType(s, x, s.output(0));
  s.Given(x.rank(),
          [&](int rank) { s.Require(rank >= 2, "needs matrices, but gets rank ", rank); });
  for (const Fact& limit : limits) {
    s.Require(limit.dtype(), IsInteger, "an integer to count diagonals");
    if (limit.present()) s.Equal(limit.size(), 1, "one number to count diagonals");
  }
  s.Moves({0});
}

Kernel BandKernel(DType dtype, std::function<KeptDiagonals(Setup&)> read) {
  const auto prepare = [dtype, read = std::move(read)](Setup& setup) -> RunnerOr {
    const Shape& shape = setup.input_shape(0);
    const AroundAxis matrices(shape, WrapAxis(-2, shape.size()));
    const int64_t far = matrices.size + matrices.inner;
    const KeptDiagonals kept = read(setup);
    const kernels::Band band = {matrices.outer, matrices.size, matrices.inner,
                                std::clamp(kept.lowest, -far, far),
                                std::clamp(kept.highest, -far, far)};
    return [=](const Call& call) {
      kernels::KeepBand(dtype, band, call.in<void>(0), call.out<void>(0), call.workers());
      return absl::OkStatus();
    };
  };
  return {.prepare = prepare, .in_place = {0}};
}

}  // namespace

void Triangle::Rules(Solver& s) const { BandRules(s, {s.optional_input(1)}); }

KernelOr Triangle::Bind(Binder& b) const {
  return BandKernel(b.input_dtype(0), [*this](Setup& setup) {
    const int64_t diagonal = setup.has_input(1) ? setup.ReadInts(1)[0] : 0;
    return upper ? KeptDiagonals{.lowest = diagonal} : KeptDiagonals{.highest = diagonal};
  });
}

void Band::Rules(Solver& s) const { BandRules(s, {s.input(1), s.input(2)}); }

KernelOr Band::Bind(Binder& b) const {
  return BandKernel(b.input_dtype(0), [](Setup& setup) {
    KeptDiagonals kept;
    if (const int64_t below = setup.ReadInts(1)[0]; below >= 0) kept.lowest = -below;
    if (const int64_t above = setup.ReadInts(2)[0]; above >= 0) kept.highest = above;
    return kept;
  });
}

void Triangle::Gradient(Backward& g) const { g.Give(0, g.Add(*this, {g.dy(), g.input(1)})); }

void Band::Gradient(Backward& g) const { g.Give(0, g.Add(*this, {g.dy(), g.x(1), g.x(2)})); }

Reading Triangle::Reads(const Builder& b, int input, int axis) const {
  return ApartIf(input == 0 && axis + 2 < b.rank(b.input(0)));
}

Reading Band::Reads(const Builder& b, int input, int axis) const {
  return ApartIf(input == 0 && axis + 2 < b.rank(b.input(0)));
}

}  // namespace frieze

#include "ops/diagonals.h"

#include <algorithm>

#include "inference/binder.h"
#include "inference/solver.h"
#include "ops/backward.h"
#include "ops/indexing.h"

namespace frieze {
namespace {

bool RequireBand(Solver& s, Ints k) {
  return s.Require((k.size() == 1 || k.size() == 2) && k.front() <= k.back(),
                   "needs one diagonal, or a lower and a higher one, but gets ", k);
}

// The rule that `packed` has the shape of band `k` of `matrices`.
void RequirePacked(Solver& s, Fact matrices, Fact k, Fact packed) {
  s.Equal(packed.dtype(), matrices.dtype());
  s.Given(matrices.shape(), k.ints(), [&](Dims dims, Ints band) {
    if (!s.Require(dims.size() >= 2, "needs matrices, but gets ", dims)) return;
    if (!RequireBand(s, band)) return;
    const Dim rows = matrices.dim(-2), columns = matrices.dim(-1);
    const Dim low = band.front(), high = band.back();
    s.Require((low == 0 || low > -rows) && (high == 0 || high < columns), "finds no diagonals ",
              band, " in matrices of ", Dims{rows, columns});
    dims.resize(dims.size() - 2);
    if (band.front() != band.back()) dims.push_back(high - low + 1);
    dims.push_back(Min(rows + Min(high, 0), columns - Max(low, 0)));
    s.Equal(packed.shape(), dims);
  });
}

// Calls `visit` with each element's offset among the matrices, and its offset in the packed band.
template <class F>
void VisitBand(Ints shape, Ints k, int64_t length, DiagonalAlignment alignment, const F& visit) {
  const int64_t rows = shape[shape.size() - 2], columns = shape.back();
  const int64_t count = Product(shape.first(shape.size() - 2));
  int64_t packed_row = 0;
  for (int64_t matrix = 0; matrix < count; ++matrix) {
    for (int64_t d = k.back(); d >= k.front(); --d, packed_row += length) {
      const int64_t row = std::max<int64_t>(-d, 0), column = std::max<int64_t>(d, 0);
      const int64_t size = std::min(rows - row, columns - column);
      const bool at_end = d >= 0 ? alignment.upper_at_end : alignment.lower_at_end;
      for (int64_t i = 0; i < size; ++i) {
        visit((matrix * rows + row + i) * columns + column + i,
              packed_row + (at_end ? length - size : 0) + i);
      }
    }
  }
}

// Starts from input `ground`, a scalar or a tensor like the output, and copies the band over it
// from input `source`.
KernelOr BandKernel(DType dtype, DiagonalAlignment alignment, int ground, int source, bool packs) {
  return DispatchByWidth(dtype, [&]<class T>() -> KernelOr {
    return Kernel{.prepare = [=](Setup& setup) -> RunnerOr {
      return [=, k = setup.ReadInts(1)](const Call& call) {
        const T* x = call.in<T>(source);
        T* y = call.out<T>(0);
        if (call.input(ground).rank() == 0) {
          std::fill_n(y, call.output(0).size(), *call.in<T>(ground));
        } else {
          std::copy_n(call.in<T>(ground), call.output(0).size(), y);
        }
        const Shape& from = call.input_shape(source);
        const Shape& to = call.output_shape(0);
        VisitBand(packs ? from : to, k, (packs ? to : from).back(), alignment,
                  [&](int64_t spread, int64_t packed) {
                    y[packs ? packed : spread] = x[packs ? spread : packed];
                  });
        return absl::OkStatus();
      };
    }};
  });
}

void RequireScalarLike(Solver& s, Fact scalar, Fact x) {
  s.Equal(scalar.rank(), 0);
  s.Equal(scalar.dtype(), x.dtype());
}

}  // namespace

void GetDiagonals::Rules(Solver& s) const {
  RequireScalarLike(s, s.input(2), s.input(0));
  RequirePacked(s, s.input(0), s.input(1), s.output(0));
}

KernelOr GetDiagonals::Bind(Binder& b) const {
  return BandKernel(b.input_dtype(0), alignment, /*ground=*/2, /*source=*/0, /*packs=*/true);
}

void SetDiagonals::Rules(Solver& s) const {
  KeepsType(s, s.input(0), s.output(0));
  RequirePacked(s, s.input(0), s.input(1), s.input(2));
}

KernelOr SetDiagonals::Bind(Binder& b) const {
  return BandKernel(b.input_dtype(0), alignment, /*ground=*/0, /*source=*/2, /*packs=*/false);
}

void FromDiagonals::Rules(Solver& s) const {
  const Fact packed = s.input(0), k = s.input(1), y = s.output(0);
  RequireScalarLike(s, s.input(4), packed);
  if (!s.Equal(s.input(2).rank(), 0) || !s.Equal(s.input(3).rank(), 0)) return;
  s.Given(packed.shape(), k.ints(), s.input(2).ints(), s.input(3).ints(),
          [&](Dims dims, Ints band, Ints rows, Ints columns) {
            if (!RequireBand(s, band)) return;
            const size_t own_rank = band.front() == band.back() ? 1 : 2;
            if (!s.Require(dims.size() >= own_rank, "finds no diagonals ", band, " in ", dims)) {
              return;
            }
            Dim least_rows = dims.back() - Min(band.back(), 0);
            Dim least_columns = dims.back() + Max(band.front(), 0);
            if (rows[0] == -1 && columns[0] == -1) {
              least_rows = least_columns = Max(least_rows, least_columns);
            }
            dims.resize(dims.size() - own_rank);
            dims.push_back(rows[0] == -1 ? least_rows : Dim(rows[0]));
            dims.push_back(columns[0] == -1 ? least_columns : Dim(columns[0]));
            s.Equal(y.shape(), dims);
          });
  RequirePacked(s, y, k, packed);
}

KernelOr FromDiagonals::Bind(Binder& b) const {
  return BandKernel(b.input_dtype(0), alignment, /*ground=*/4, /*source=*/0, /*packs=*/false);
}

void GetDiagonals::Gradient(Backward& g) const { g.GiveMoved({g.x(), g.x(1), g.AddInt(0)}); }

void SetDiagonals::Gradient(Backward& g) const {
  g.Give(0, g.Add(*this, {g.dy(), g.x(1), g.Zeros(g.x(2))}));
  g.Give(2, g.Add(GetDiagonals{alignment}, {g.dy(), g.x(1), Like(g.x(), 0)}));
}

void FromDiagonals::Gradient(Backward& g) const {
  g.Give(0, g.Add(GetDiagonals{alignment}, {g.dy(), g.x(1), Like(g.x(), 0)}));
}

}  // namespace frieze

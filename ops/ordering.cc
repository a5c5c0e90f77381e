#include "ops/ordering.h"

#include <algorithm>
#include <compare>
#include <numeric>

#include "inference/binder.h"
#include "inference/solver.h"
#include "kernels/nan.h"

namespace frieze {
namespace {

// Compares a[i] with b[j]. A NaN is above any number, and two of them are unordered.
using Comparer = std::partial_ordering (*)(const void* a, int64_t i, const void* b, int64_t j);

absl::StatusOr<Comparer> FindComparer(DType dtype) {
  return Dispatch(
      kNumbers + Types<bool, std::string>(), dtype, []<class T>() -> absl::StatusOr<Comparer> {
        return +[](const void* a, int64_t i, const void* b, int64_t j) -> std::partial_ordering {
          const T& x = static_cast<const T*>(a)[i];
          const T& y = static_cast<const T*>(b)[j];
          if constexpr (std::is_floating_point_v<T>) {
            const bool x_is_nan = kernels::IsNotANumber(x), y_is_nan = kernels::IsNotANumber(y);
            if (x_is_nan != y_is_nan) return x_is_nan <=> y_is_nan;
          }
          return x <=> y;
        };
      });
}

// Compares slices in row-major order. Those that differ only in holding NaNs are unordered.
std::partial_ordering CompareSlices(Comparer compare, const void* x, const AroundAxis& around,
                                    int64_t a, int64_t b) {
  std::partial_ordering tie = std::partial_ordering::equivalent;
  for (int64_t outer = 0; outer < around.outer && around.inner > 0; ++outer) {
    for (int64_t inner = 0; inner < around.inner; ++inner) {
      const int64_t base = outer * around.size * around.inner + inner;
      const auto order = compare(x, base + a * around.inner, x, base + b * around.inner);
      if (std::is_lt(order) || std::is_gt(order)) return order;
      if (!std::is_eq(order)) tie = order;
    }
  }
  return tie;
}

absl::Status FindDistinct(const Call& call, Comparer compare, const AroundAxis& around,
                          bool sorted) {
  const auto compare_slices = [&](int64_t a, int64_t b) {
    return CompareSlices(compare, call.in<void>(0), around, a, b);
  };
  const int64_t size = around.size;
  auto* order = call.scratch<int64_t>();
  std::iota(order, order + size, 0);
  std::sort(order, order + size, [&](int64_t a, int64_t b) {
    const std::partial_ordering result = compare_slices(a, b);
    return std::is_lt(result) || (!std::is_gt(result) && a < b);
  });
  int64_t* first_equal = order + size;
  int64_t count = 0;
  for (int64_t i = 0; i < size; ++i) {
    const bool repeats = i > 0 && std::is_eq(compare_slices(order[i - 1], order[i]));
    first_equal[order[i]] = repeats ? first_equal[order[i - 1]] : order[i];
    count += !repeats;
  }

  FRIEZE_ASSIGN(Tensor firsts, AllocateTensor(DType::kInt64, Ints(&count, 1)));
  FRIEZE_ASSIGN(Tensor labels, AllocateTensor(DType::kInt64, Ints(&size, 1)));
  FRIEZE_ASSIGN(Tensor counts, AllocateTensor(DType::kInt64, Ints(&count, 1)));
  auto* label = MutableData<int64_t>(labels);
  std::fill_n(MutableData<int64_t>(counts), count, 0);
  for (int64_t i = 0, next = 0; i < size; ++i) {
    const int64_t slice = sorted ? order[i] : i;
    label[slice] = first_equal[slice] == slice ? next++ : label[first_equal[slice]];
    MutableData<int64_t>(firsts)[label[slice]] = first_equal[slice];
    ++MutableData<int64_t>(counts)[label[slice]];
  }
  call.Give(0, std::move(firsts));
  call.Give(1, std::move(labels));
  call.Give(2, std::move(counts));
  return absl::OkStatus();
}

}  // namespace

void Distinct::Rules(Solver& s) const {
  const Fact x = s.input(0);
  for (int i = 0; i < 3; ++i) {
    s.Equal(s.output(i).dtype(), DType::kInt64);
    s.Equal(s.output(i).rank(), 1);
  }
  s.Given(x.rank(), s.optional_input(1).ints(), [&](int rank, Ints axes) {
    s.Require(axes.size() == 1 || (axes.empty() && rank == 1),
              "needs a vector or one axis, but gets rank ", rank, " and axes ", axes);
    const std::optional<int> axis = s.Axis(axes.empty() ? 0 : axes[0], rank);
    if (!axis) return;
    const Dim count = s.DataDependent(x.dim(*axis));
    s.Equal(s.output(0).shape(), Dims{count});
    s.Equal(s.output(1).shape(), Dims{x.dim(*axis)});
    s.Equal(s.output(2).shape(), Dims{count});
  });
}

KernelOr Distinct::Bind(Binder& b) const {
  FRIEZE_ASSIGN(const Comparer compare, FindComparer(b.input_dtype(0)));
  const auto prepare = [compare, *this](Setup& setup) -> RunnerOr {
    const Shape& shape = setup.input_shape(0);
    const std::vector<int64_t> axes = setup.ReadInts(1);
    const AroundAxis around(shape, WrapAxis(axes.empty() ? 0 : axes[0], shape.size()));
    setup.NeedScratch(2 * around.size * sizeof(int64_t));
    return [=, *this](const Call& call) { return FindDistinct(call, compare, around, sorted); };
  };
  return Kernel{.prepare = prepare, .makes_outputs = true};
}

void SearchSorted::Rules(Solver& s) const {
  const Fact sorted = s.input(0), values = s.input(1), y = s.output(0);
  s.Equal(values.dtype(), sorted.dtype());
  s.Equal(sorted.rank(), 2);
  s.Equal(values.rank(), 2);
  s.Equal(values.dim(0), sorted.dim(0), "as many rows of values as sorted rows");
  s.Equal(y.dtype(), DType::kInt64);
  s.Equal(y.shape(), values.shape());
}

KernelOr SearchSorted::Bind(Binder& b) const {
  FRIEZE_ASSIGN(const Comparer compare, FindComparer(b.input_dtype(0)));
  return Kernel::Running([compare, *this](const Call& call) {
    const int64_t length = call.input_shape(0)[1], columns = call.input_shape(1)[1];
    const void* values = call.in<void>(1);
    for (int64_t i = 0; i < call.input(1).size(); ++i) {
      // As with `<`, a NaN is neither below nor above anything.
      const bool is_nan = !std::is_eq(compare(values, i, values, i));
      int64_t low = is_nan && after_equals ? length : 0, high = is_nan ? low : length;
      while (low < high) {
        const int64_t middle = low + (high - low) / 2;
        const auto order = compare(call.in<void>(0), i / columns * length + middle, values, i);
        if (after_equals ? std::is_lteq(order) : std::is_lt(order)) {
          low = middle + 1;
        } else {
          high = middle;
        }
      }
      call.out<int64_t>(0)[i] = low;
    }
    return absl::OkStatus();
  });
}

}  // namespace frieze

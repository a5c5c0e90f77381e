#include "ops/scatter.h"

#include "inference/binder.h"
#include "kernels/gather.h"
#include "kernels/scatter.h"
#include "ops/backward.h"
#include "ops/gather.h"
#include "ops/indexing.h"

namespace frieze {
namespace {

// Where the updates go: `count` rows of `width` elements, whose numbers `find` gives on each run.
struct Targets {
  int64_t count;
  int64_t width;
  std::function<absl::Status(const Call&, int64_t* rows)> find;
};

// Updates whose rows follow one another.
struct Run {
  int64_t first_update, first_row, count;
};

std::vector<Run> FindRuns(Ints rows) {
  std::vector<Run> runs;
  for (int64_t i = 0; i < std::ssize(rows); ++i) {
    if (i == 0 || rows[i] != rows[i - 1] + 1) runs.push_back({i, rows[i], 0});
    ++runs.back().count;
  }
  return runs;
}

// With `fixed_rows`, they depend only on sizes.
KernelOr ScatterKernel(Combine combine, DType dtype, int updates_input, bool fixed_rows,
                       std::function<Targets(const Setup&)> plan) {
  FRIEZE_ASSIGN(const kernels::ScatterLoop loop, kernels::FindScatterLoop(combine, dtype));
  const auto prepare = [=, plan = std::move(plan)](Setup& setup) -> RunnerOr {
    const Targets targets = plan(setup);
    setup.NeedScratch(targets.count * sizeof(int64_t) * (combine == Combine::kMean ? 2 : 1));
    return [=, runs = std::vector<Run>()](const Call& call) mutable -> absl::Status {
      auto* rows = call.scratch<int64_t>();
      if (runs.empty()) {
        FRIEZE_TRY(targets.find(call, rows));
        if (fixed_rows && combine == Combine::kReplace) runs = FindRuns(Ints(rows, targets.count));
      }
      const Tensor& x = call.input(0);
      const auto* updates = call.in<std::byte>(updates_input);
      auto* y = call.out<std::byte>(0);
      if (y != x.data()) CopyElements(dtype, x.data(), x.size(), y);
      if (runs.empty())
        loop({updates, rows, targets.count, targets.width, y, rows + targets.count});
      const size_t row_bytes = targets.width * ElementBytes(dtype);
      for (const Run& run : runs) {
        CopyElements(dtype, updates + run.first_update * row_bytes, run.count * targets.width,
                     y + run.first_row * row_bytes);
      }
      return absl::OkStatus();
    };
  };
  return Kernel{.prepare = prepare, .in_place = {0}};
}

}  // namespace

void ScatterNd::Rules(Solver& s) const {
  const Fact x = s.input(0), updates = s.input(2);
  KeepsType(s, x, s.output(0));
  s.Equal(updates.dtype(), x.dtype());
  s.Given(PickedByTuples(s, x, s.input(1), 0),
          [&](const Dims& picked) { s.Equal(updates.shape(), picked); });
  if (combine == Combine::kReplace) s.Moves({0, 2});
}

KernelOr ScatterNd::Bind(Binder& b) const {
  return ScatterKernel(combine, b.input_dtype(0), 2, b.constant(1) != nullptr,
                       [*this](const Setup& setup) -> Targets {
                         const Ints tuples = setup.input_shape(1);
                         const int64_t length = tuples.back();
                         const int64_t count = Product(tuples.first(tuples.size() - 1));
                         return {count, Product(Ints(setup.input_shape(0)).subspan(length)),
                                 [=, *this](const Call& call, int64_t* rows) {
                                   return kernels::FindRows(call.input(1), count,
                                                            Ints(call.input_shape(0)).first(length),
                                                            negative_indices, rows, call.workers());
                                 }};
                       });
}

void ScatterElements::Rules(Solver& s) const {
  const Fact x = s.input(0), indices = s.input(1), updates = s.input(2);
  KeepsType(s, x, s.output(0));
  s.Equal(updates.dtype(), x.dtype());
  RequireIndicesFit(s, x, indices, axis);
  s.Equal(updates.shape(), indices.shape());
  if (combine == Combine::kReplace) s.Moves({0, 2});
}

KernelOr ScatterElements::Bind(Binder& b) const {
  return ScatterKernel(combine, b.input_dtype(0), 2, b.constant(1) != nullptr,
                       [*this](const Setup& setup) -> Targets {
                         const Shape& shape = setup.input_shape(0);
                         const int along = WrapAxis(axis, shape.size());
                         return {
                             Product(setup.input_shape(1)), 1,
                             [along, strides = Strides(shape)](const Call& call, int64_t* rows) {
                               return kernels::FindElements(call.input(1), call.input_shape(0),
                                                            strides, along, rows, call.workers());
                             }};
                       });
}

void WriteCache::Rules(Solver& s) const {
  const Fact cache = s.input(0), update = s.input(1), starts = s.optional_input(2);
  KeepsType(s, cache, s.output(0));
  s.Equal(update.dtype(), cache.dtype());
  s.Equal(update.rank(), cache.rank());
  s.Equal(starts.dtype(), DType::kInt64);
  s.Given(cache.shape(), [&](Dims dims) {
    const std::optional<int> along = s.Axis(axis, std::ssize(dims));
    if (!along || !s.Require(*along != 0, "cannot write along axis 0, which is the batch")) return;
    s.Equal(starts.shape(), {dims[0]});
    s.Require(update.dim(*along) <= dims[*along], "writes ", update.dim(*along),
              " positions to a cache of ", dims[*along]);
    dims[*along] = update.dim(*along);
    s.Equal(update.shape(), dims);
  });
}

KernelOr WriteCache::Bind(Binder& b) const {
  return ScatterKernel(Combine::kReplace, b.input_dtype(0), 1, false, [*this](const Setup& setup) {
    const Shape& shape = setup.input_shape(0);
    const int along = WrapAxis(axis, shape.size());
    const AroundAxis cache(shape, along);
    const int64_t length = setup.input_shape(1)[along];
    const int64_t lines_per_batch = cache.outer / shape[0];
    const auto find = [=, *this](const Call& call, int64_t* rows) -> absl::Status {
      for (int64_t line = 0; line < cache.outer; ++line) {
        const int64_t start = call.has_input(2) ? call.in<int64_t>(2)[line / lines_per_batch] : 0;
        if (!circular && (start < 0 || start > cache.size - length)) {
          return InvalidInput("writes ", Count(length, "position"), " from index ", start,
                              " to a cache of ", cache.size);
        }
        const int64_t first = start % cache.size + cache.size;
        for (int64_t i = 0; i < length; ++i) *rows++ = line * cache.size + (first + i) % cache.size;
      }
      return absl::OkStatus();
    };
    return Targets{cache.outer * length, cache.inner, find};
  });
}

// Each of several updates that replace one element gets its gradient, as in TensorFlow.
static void GiveScattered(Backward& g, Combine combine, const Op& gather) {
  if (combine > Combine::kSub) return;
  const bool replaces = combine == Combine::kReplace;
  g.Give(0, replaces ? g.Make(g.node().op, {g.dy(), g.x(1), g.Zeros(g.x(2))}) : g.dy());
  const Wire taken = g.Make(gather, {g.dy(), g.x(1)});
  g.Give(2, combine == Combine::kSub ? -taken : taken);
}

void ScatterNd::Gradient(Backward& g) const {
  GiveScattered(g, combine, GatherNd{.negative_indices = negative_indices});
}

void ScatterElements::Gradient(Backward& g) const {
  GiveScattered(g, combine, GatherElements{axis});
}

}  // namespace frieze

#include "ops/checks.h"

#include <algorithm>
#include <cmath>
#include <vector>

#include "inference/binder.h"
#include "inference/solver.h"
#include "ops/backward.h"

namespace frieze {
namespace {

template <class T>
std::string Listing(const T& elements, bool is_scalar, int64_t most_shown) {
  const int64_t count = std::ssize(elements);
  const int64_t shown = is_scalar || most_shown < 0 ? count : std::min(count, most_shown);
  std::string text;
  for (int64_t i = 0; i < shown; ++i) text += Cat(i > 0 ? ", " : "", elements[i]);
  return is_scalar ? text : Cat("[", text, shown < count ? ", ..." : "", "]");
}

std::string Shown(const Tensor& tensor, int64_t most_shown) {
  const bool is_scalar = tensor.rank() == 0;
  if (tensor.dtype() == DType::kString) {
    std::vector<Quoted> texts;
    for (const std::string& text : tensor.values<std::string>()) texts.push_back({text});
    return Listing(texts, is_scalar, most_shown);
  }
  if (const auto ints = ToInts(tensor); ints.ok()) return Listing(*ints, is_scalar, most_shown);
  if (const auto reals = ToDoubles(tensor); reals.ok()) {
    return Listing(*reals, is_scalar, most_shown);
  }
  return Cat(tensor.dtype(), tensor.shape());
}

template <class T>
absl::Status RequireFinite(std::span<const T> values, const std::string& message) {
  const auto bad =
      std::find_if(values.begin(), values.end(), [](T x) { return !std::isfinite(x); });
  if (bad == values.end()) return absl::OkStatus();
  return InvalidInput("finds ", std::isnan(*bad) ? "NaN" : "an infinity", " at element ",
                      bad - values.begin(), ": ", Quoted{message});
}

}  // namespace

void EnsureShape::Rules(Solver& s) const {
  const Fact x = s.input(0), y = s.output(0);
  s.Equal(y.dtype(), x.dtype());
  Dims sizes;
  for (const int64_t size : shape) sizes.push_back(size < 0 ? Dim::Unknown() : size);
  s.Equal(x.rank(), sizes.size());
  for (int axis = 0; axis < std::ssize(sizes); ++axis) {
    if (!sizes[axis].is_known()) continue;
    s.Equal(x.dim(axis), sizes[axis], "the shape ", sizes, ", with equal sizes on axis ", axis);
  }
  s.Equal(y.shape(), x.shape());
  s.Moves();
}

void Assert::Rules(Solver& s) const {
  const Fact condition = s.input(0);
  s.Equal(condition.dtype(), DType::kBool);
  s.Require(condition.size() == 1, "needs one condition, but gets ", condition.size());
  if (s.concrete()) return;  // The kernel sees all the data, and so has the better message.
  s.Given(condition.elements(), [&](const Dims& truth) {
    if (truth.size() != 1 || !truth[0].is_known()) return;
    std::string data;
    for (int i = 1; i < s.input_count(); ++i) {
      const std::optional<Tensor> tensor = s.input(i).tensor();
      data += Cat(" ", tensor ? Shown(*tensor, most_shown) : "?");
    }
    s.Require(truth[0] != 0, "fails its assertion:", data);
  });
}

KernelOr Assert::Bind(Binder& /*b*/) const {
  return Kernel::Running([most_shown = most_shown](const Call& call) {
    if (*call.in<bool>(0)) return absl::OkStatus();
    std::string data;
    for (int i = 1; i < call.input_count(); ++i) {
      if (call.has_input(i)) data += Cat(" ", Shown(call.input(i), most_shown));
    }
    return InvalidInput("fails its assertion:", data);
  });
}

void CheckFinite::Rules(Solver& s) const { s.Require(s.input(0).dtype(), IsFloat, "floats"); }

KernelOr CheckFinite::Bind(Binder& b) const {
  return Dispatch(kFloats, b.input_dtype(0), [&]<class T>() -> KernelOr {
    return Kernel::Running([message = message](const Call& call) {
      return RequireFinite(call.input(0).values<T>(), message);
    });
  });
}

void CheckNoDropout::Rules(Solver& s) const {
  const Fact training = s.input(0), ratio = s.optional_input(1);
  s.Equal(training.dtype(), DType::kBool);
  s.Equal(training.size(), 1, "a single training flag");
  if (!ratio.present()) return;
  s.Require(ratio.dtype(), IsFloat, "a float ratio");
  s.Equal(ratio.size(), 1, "a single ratio");
}

KernelOr CheckNoDropout::Bind(Binder& /*b*/) const {
  return Kernel::Running([](const Call& call) {
    if (!*call.in<bool>(0)) return absl::OkStatus();
    const double ratio = call.has_input(1) ? ToDoubles(call.input(1))->front() : 0.5;
    if (ratio == 0) return absl::OkStatus();
    return NotSupported("is in training mode with a ratio of ", ratio, ", which is unsupported");
  });
}

void EnsureShape::Gradient(Backward& g) const { g.Give(0, g.dy()); }

}  // namespace frieze

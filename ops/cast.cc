#include "ops/cast.h"

#include <cmath>
#include <cstring>

#include "absl/strings/numbers.h"
#include "absl/strings/str_format.h"
#include "core/narrow.h"
#include "inference/builder.h"
#include "inference/solver.h"
#include "kernels/narrow.h"
#include "ops/backward.h"
#include "ops/pointwise_kernel.h"

namespace frieze {
namespace {

// More elements than this are data, not sizes.
constexpr int64_t kMostFollowed = 2 * kMaxRank;

bool FitsDim(DType dtype) {
  return dtype == DType::kBool || (IsInteger(dtype) && dtype != DType::kUInt64);
}

void FollowFromFloat(Solver& s, const std::vector<Real>& reals, const Fact& y, DType to) {
  if (to == DType::kFloat32) return s.SetReals(y, reals);
  if (!IsInteger(to)) return;
  Dims elements;
  for (const Real& real : reals)
    elements.push_back(s.Assume(real.floor >= 0) ? real.floor : real.Truncated());
  s.SetElements(y, elements);
}

void FollowCast(Solver& s, const Fact& x, const Fact& y) {
  if (s.concrete()) return;
  s.Given(x.dtype(), y.dtype(), x.size(), [&](DType from, DType to, int64_t size) {
    if (size > kMostFollowed) return;
    if (s.has_reals() && from == DType::kFloat32) FollowFromFloat(s, *x.reals(), y, to);
    if (!FitsDim(from) || !(FitsDim(to) || to == DType::kFloat32)) return;
    s.Given(x.elements(), [&](Dims elements) {
      if (to == DType::kFloat32) {
        std::vector<Real> reals;
        for (const Dim& element : elements) {
          reals.push_back(element.constant() ? Real::Of(static_cast<float>(*element.constant()))
                                             : Real::Whole(element));
        }
        return s.SetReals(y, reals);
      }
      if (to == DType::kBool) {
        for (Dim& element : elements) element = (element != 0).truth();
      }
      s.SetElements(y, elements);
    });
  });
  s.KeepsValues();
}

// As ONNX Runtime writes it.
std::string Spell(double number) {
  if (std::isnan(number)) return "NaN";
  if (std::isinf(number)) return number < 0 ? "-INF" : "INF";
  return absl::StrFormat("%.8g", number);
}
std::string Spell(std::integral auto number) { return std::to_string(number); }

template <class Wide>
KernelOr SpellKernel(const Binder& b) {
  FRIEZE_ASSIGN(const kernels::Loop widen, kernels::CastLoop(b.input_dtype(0), DTypeOf<Wide>()));
  return Kernel::Running([widen](const Call& call) {
    const Tensor& x = call.input(0);
    for (int64_t i = 0; i < x.size(); ++i) {
      Wide number = 0;
      widen({{Data<std::byte>(x) + i * ElementBytes(x.dtype())}, {1}, &number, 1});
      call.out<std::string>(0)[i] = Spell(number);
    }
    return absl::OkStatus();
  });
}

// An integer is read as one, so that it keeps all its 64 bits.
KernelOr ParseKernel(const Cast& op) {
  FRIEZE_ASSIGN(const kernels::Loop of_real,
                kernels::CastLoop(DType::kFloat64, op.to, op.narrowing));
  FRIEZE_ASSIGN(const kernels::Loop of_whole, kernels::CastLoop(DType::kInt64, op.to));
  return Kernel::Running([of_real, of_whole, to = op.to](const Call& call) {
    for (int64_t i = 0; i < call.input(0).size(); ++i) {
      const std::string& text = call.in<std::string>(0)[i];
      void* out = call.out<std::byte>(0) + i * ElementBytes(to);
      int64_t whole = 0;
      double real = 0;
      if (to == DType::kUInt64 && absl::SimpleAtoi(text, static_cast<uint64_t*>(out))) continue;
      if (IsInteger(to) && absl::SimpleAtoi(text, &whole)) {
        of_whole({{&whole}, {1}, out, 1});
      } else if (absl::SimpleAtod(text, &real)) {
        of_real({{&real}, {1}, out, 1});
      } else {
        return InvalidInput("cannot read ", Quoted{text.substr(0, 60)}, " as ", to);
      }
    }
    return absl::OkStatus();
  });
}

}  // namespace

void Cast::Rules(Solver& s) const {
  RequireAtMostInputs(s, 1);
  const Fact x = s.input(0), y = s.output(0);
  s.Equal(y.dtype(), to);
  s.Equal(y.shape(), x.shape());
  FollowCast(s, x, y);
}

KernelOr Cast::Bind(Binder& b) const {
  const DType from = b.input_dtype(0);
  if (from == to) return Kernel::View();
  if (from == DType::kString) return ParseKernel(*this);
  if (to == DType::kString && !IsComplex(from)) {
    if (IsSigned(from)) return SpellKernel<int64_t>(b);
    return IsUnsigned(from) ? SpellKernel<uint64_t>(b) : SpellKernel<double>(b);
  }
  return PointwiseKernel(b, kernels::CastLoop(from, to, narrowing));
}

void CastLike::Rules(Solver& s) const {
  const Fact x = s.input(0), y = s.output(0);
  s.Equal(y.dtype(), s.input(1).dtype());
  s.Equal(y.shape(), x.shape());
  FollowCast(s, x, y);
}

EdgesOr CastLike::Lower(Builder& b) const {
  const std::optional<DType> to = b.dtype(b.input(1));
  if (!to) return NotSupported("needs to know the dtype to cast to");
  return Edges{b.dtype(b.input(0)) == to ? b.input(0) : b.Add(Cast{*to, narrowing}, {b.input(0)})};
}

void BitCast::Rules(Solver& s) const {
  const Fact x = s.input(0), y = s.output(0);
  s.Equal(y.dtype(), to);
  s.Given(x.dtype(), [&](DType from) {
    const bool has_bits = from != DType::kString && to != DType::kString;
    const bool fits = CodeBits(from) == CodeBits(to) || (CodeBits(from) >= 8 && CodeBits(to) >= 8);
    if (!s.Require(has_bits && fits, "cannot read the bits of ", from, " as ", to)) return;
    if (BitWidth(from) == BitWidth(to)) {
      s.Equal(y.shape(), x.shape());
      return;
    }
    const bool splits = BitWidth(from) > BitWidth(to);
    const Fact wide = splits ? x : y, narrow = splits ? y : x;
    const int parts = splits ? BitWidth(from) / BitWidth(to) : BitWidth(to) / BitWidth(from);
    s.Equal(narrow.rank(), wide.rank() + 1);
    s.Equal(narrow.dim(-1), parts, "a last axis that holds one ", splits ? from : to);
    s.Given(wide.rank(), [&](int rank) {
      for (int i = 0; i < rank; ++i) s.Equal(y.dim(i), x.dim(i), "equal sizes on axis ", i);
    });
  });
}

KernelOr BitCast::Bind(Binder& /*b*/) const {
  return Kernel::Running([to = to](const Call& call) {
    const size_t size = call.input(0).byte_size();
    uint8_t* bytes = call.out<uint8_t>(0);
    std::memcpy(bytes, call.input(0).data(), size);
    // Every other kernel takes a bool to be 0 or 1.
    for (size_t i = 0; to == DType::kBool && i < size; ++i) bytes[i] = bytes[i] != 0;
    return absl::OkStatus();
  });
}

void Cast::Gradient(Backward& g) const {
  if (IsFloat(to) && IsFloat(*g.dtype(g.x()))) g.Give(0, CastTo(*g.dtype(g.x()), g.dy()));
}

}  // namespace frieze

#include "loaders/onnx/ml.h"

#include <cmath>

#include "core/tensors.h"
#include "ops/softmax.h"

namespace frieze::onnx {
namespace {

// The normal quantile, by Winitzki's formula for the inverse of erf. It is off by up to 0.2%, but
// it is what both ONNX's reference and ONNX Runtime compute.
Wire Probit(Wire p) {
  constexpr double kA = 0.147;
  const Wire x = p * 2 - 1;
  const Wire log = Log((1 - x) * (1 + x));
  const Wire v = log * 0.5 + 2 / (M_PI * kA);
  const Wire size = Sqrt((Sqrt(v * v - log / kA) - v) * 2);
  return Where(x < 0, -size, size);
}

}  // namespace

Transform TransformOf(NodeReader& node) {
  return node.Choice<Transform>("post_transform",
                                {{"NONE", Transform::kNone},
                                 {"SOFTMAX", Transform::kSoftmax},
                                 {"LOGISTIC", Transform::kLogistic},
                                 {"SOFTMAX_ZERO", Transform::kSoftmaxZero},
                                 {"PROBIT", Transform::kProbit}},
                                "NONE");
}

Wire Transformed(Wire x, Transform transform) {
  const auto softmax = [](Wire y) { return Wire{y.emitter, y.emitter->Add(Softmax{}, {y})}; };
  switch (transform) {
    case Transform::kSoftmax:
      return softmax(x);
    case Transform::kLogistic:
      return Sigmoid(x);
    case Transform::kSoftmaxZero: {
      const Wire is_zero = Abs(x) <= 1e-7;
      return Where(is_zero, 0, softmax(Where(is_zero, -HUGE_VAL, x)));
    }
    case Transform::kProbit:
      return Probit(x);
    case Transform::kNone:
      break;
  }
  return x;
}

Tensor IntsOrStrings(NodeReader& node, std::string_view ints, std::string_view strings) {
  const std::vector<int64_t> numbers = node.Ints(ints, {});
  if (numbers.empty() && (node.Has(strings) || !node.Has(ints))) {
    return VectorTensor(node.Strings(strings));
  }
  return VectorTensor(numbers);
}

}  // namespace frieze::onnx

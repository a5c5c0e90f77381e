#include "passes/likely_shape.h"

#include <algorithm>

#include "inference/polynomial.h"

namespace frieze {

std::optional<Shape> LikelyImage(const Builder& b, Edge edge) {
  constexpr int64_t kUsualSide = 256;
  constexpr int64_t kUnknownSize = 32;
  constexpr int64_t kLeastSize = 7;
  const std::optional<Dims> dims = b.shape(edge);
  if (!dims) return std::nullopt;
  // A signal, which has only one axis, is taken to have as many positions as a picture.
  const int64_t unknown = dims->size() == 3 ? kUnknownSize * kUnknownSize : kUnknownSize;
  const auto guess = [&](const Atom& symbol) {
    return Dim(symbol.mentions == kInputSize ? kUsualSide : unknown);
  };
  Shape shape;
  for (const Dim& dim : *dims) {
    if (dim.constant() || shape.empty()) {
      shape.push_back(dim.constant().value_or(1));
    } else {
      shape.push_back(std::max(Substitute(dim, guess).constant().value_or(unknown), kLeastSize));
    }
  }
  return CheckedSize(shape).ok() ? std::optional(shape) : std::nullopt;
}

}  // namespace frieze

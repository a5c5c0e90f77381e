#ifndef FRIEZE_PASSES_LIKELY_SHAPE_H_
#define FRIEZE_PASSES_LIKELY_SHAPE_H_

#include <optional>

#include "inference/builder.h"

namespace frieze {

// The shape of a batch of images, with a guess for each size that is open. It is for choices that
// change only the speed. Nothing if the rank is unknown, or no tensor could be so large.
std::optional<Shape> LikelyImage(const Builder& b, Edge edge);

}  // namespace frieze

#endif  // FRIEZE_PASSES_LIKELY_SHAPE_H_

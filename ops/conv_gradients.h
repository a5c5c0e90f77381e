// A convolution is linear in its input and in its filter, so these two and the Conv itself are all
// that its gradients of any order are made of.

#ifndef FRIEZE_OPS_CONV_GRADIENTS_H_
#define FRIEZE_OPS_CONV_GRADIENTS_H_

#include "ops/backward.h"
#include "ops/conv.h"

namespace frieze {

// The gradient of `conv` of `x` and `w` with respect to `x`, which it reads only the shape of.
Wire InputGradient(Backward& g, const Conv& conv, Edge x, Edge w, Edge dy);
// The same for `w`.
Wire FilterGradient(Backward& g, const Conv& conv, Edge x, Edge w, Edge dy);

// Gives the gradient of the bias of a Conv or a ConvTranspose.
void GiveBiasGradient(Backward& g, Layout layout);

}  // namespace frieze

#endif  // FRIEZE_OPS_CONV_GRADIENTS_H_

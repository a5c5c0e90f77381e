#ifndef FRIEZE_KERNELS_FILTER_GRADIENT_H_
#define FRIEZE_KERNELS_FILTER_GRADIENT_H_

#include <span>

#include "core/workers.h"
#include "kernels/conv_regions.h"
#include "kernels/gemm.h"

namespace frieze::kernels {

// For each weight of a convolution, the sum of the products of the inputs that it meets and the
// gradients of the outputs that those go to. Both are channels-last. T is float or double.
template <class T>
void FilterGradient(std::span<const ConvRegion> regions, const WeightLayout& filter, const T* x,
                    const T* dy, T* dw, const Workers& workers);

}  // namespace frieze::kernels

#endif  // FRIEZE_KERNELS_FILTER_GRADIENT_H_

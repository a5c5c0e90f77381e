#ifndef FRIEZE_OPS_SEPARABLE_KERNEL_H_
#define FRIEZE_OPS_SEPARABLE_KERNEL_H_

#include <functional>
#include <vector>

#include "core/kernel.h"
#include "kernels/separable.h"

namespace frieze {

// Filters input 0 into output 0, by the table for each axis that `tabulate` gives.
KernelOr SeparableKernel(kernels::Blend blend, DType dtype, double fill,
                         std::function<std::vector<kernels::AxisTaps>(Setup&)> tabulate);

}  // namespace frieze

#endif  // FRIEZE_OPS_SEPARABLE_KERNEL_H_

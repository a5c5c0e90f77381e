// The conversions of core/half.h, in vectors where the processor has them for float16.

#ifndef FRIEZE_KERNELS_FLOAT16_H_
#define FRIEZE_KERNELS_FLOAT16_H_

#include <cstdint>

#include "frieze/dtype.h"

namespace frieze::kernels {

void WidenHalvesFast(DType dtype, const void* halves, int64_t count, float* out);
void NarrowToHalvesFast(DType dtype, const float* floats, int64_t count, void* out);

}  // namespace frieze::kernels

#endif  // FRIEZE_KERNELS_FLOAT16_H_

// Loops over the narrow dtypes.

#ifndef FRIEZE_KERNELS_NARROW_H_
#define FRIEZE_KERNELS_NARROW_H_

#include "kernels/narrowing.h"
#include "kernels/pointwise.h"

namespace frieze::kernels {

// As the CastLoop of two arguments, which narrows in the default way. A narrow float is rounded to
// nearest, ties to even. One that has no NaN always saturates, and NaN becomes its largest number.
// float8_e8m0 drops the sign. A float that a narrow integer cannot hold, which ONNX leaves
// undefined, becomes 0 as in ml_dtypes.
LoopOr CastLoop(DType from, DType to, Narrowing narrowing);

// Applies `of_doubles`, which gives elements of `to`, to the narrow dtype `from`. It is run once,
// on every number that `from` has, and the loop looks its results up.
Loop TableLoop(DType from, const Loop& of_doubles, DType to);

// From float64 to a narrow dtype.
Loop EncodeLoop(DType to, Narrowing narrowing);

}  // namespace frieze::kernels

#endif  // FRIEZE_KERNELS_NARROW_H_

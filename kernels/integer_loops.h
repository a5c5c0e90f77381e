// The vectorised loops behind pointwise.h for the integers that ids, indices and masks come in.

#ifndef FRIEZE_KERNELS_INTEGER_LOOPS_H_
#define FRIEZE_KERNELS_INTEGER_LOOPS_H_

#include "kernels/broadcast.h"
#include "kernels/functions.h"

namespace frieze::kernels {

// Empty for a function or a dtype that is left to a plain loop.
Loop IntegerBinaryLoop(BinaryFn fn, DType dtype);

}  // namespace frieze::kernels

#endif  // FRIEZE_KERNELS_INTEGER_LOOPS_H_

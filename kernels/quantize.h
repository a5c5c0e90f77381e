// From float32 to bytes and back, and from an integer product's sums to either.

#ifndef FRIEZE_KERNELS_QUANTIZE_H_
#define FRIEZE_KERNELS_QUANTIZE_H_

#include <cstdint>

#include "kernels/broadcast.h"
#include "kernels/byte_tiles.h"
#include "kernels/quantization.h"
#include "kernels/tiles.h"

namespace frieze::kernels {

// Ties go to even, and NaN to the lowest byte.
void Quantize(const float* x, int64_t count, const Quantization& q, void* y);

// Their operands are the tensor, one scale, and one zero point, which is of `dtype`.
Loop QuantizeLoop(DType dtype);
Loop DequantizeLoop(DType dtype);

// The least interval that holds 0 and every element. Both ends are NaN if one is not finite.
struct Span {
  float low = 0;
  float high = 0;
};
Span SpanOf(const float* x, int64_t count);

// Passes `factor` times each sum through an epilogue, which is that of the whole product.
void FinishFloats(const SumBlock& block, float factor, const Epilogue& epilogue);

// y = quantize(sum * factor * scale[n] + bias[n]). With a residual, that is dequantised, added to
// it, and quantised again as `total`. The residual may be `y` itself.
struct Requantizer {
  void* y = nullptr;
  int64_t stride = 0;
  float factor = 1;
  const float* scale = nullptr;
  const float* bias = nullptr;  // May be null.
  Quantization product = {};

  const void* residual = nullptr;
  Quantization addend = {};
  Quantization total = {};
};
void FinishBytes(const SumBlock& block, const Requantizer& r);

}  // namespace frieze::kernels

#endif  // FRIEZE_KERNELS_QUANTIZE_H_

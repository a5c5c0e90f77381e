// What MatMul, Conv and ConvTranspose share. Each sums products of its input 0 and the weights on
// its input 1, and then takes these optional inputs and its attribute `activation`:
//
//   y = activation(sum * scale + bias + residual)
//
// Only the bias works in every dtype. The rest need float32, or a 16-bit float.

#ifndef FRIEZE_OPS_EPILOGUE_H_
#define FRIEZE_OPS_EPILOGUE_H_

namespace frieze {

inline constexpr int kWeightsInput = 1;
inline constexpr int kBiasInput = 2;      // [channels]
inline constexpr int kScaleInput = 3;     // [channels]
inline constexpr int kResidualInput = 4;  // Of exactly the output's shape.
inline constexpr int kSlopeInput = 5;     // [channels], in place of a LeakyRelu's one slope.
inline constexpr int kProductInputs = 6;

}  // namespace frieze

#endif  // FRIEZE_OPS_EPILOGUE_H_

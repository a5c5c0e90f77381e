// Picture files that hold their pixels uncompressed. Each function gives uint8 [height, width, 3],
// as red, green and blue; and its errors are worded as those of kernels/codecs.h are.

#ifndef FRIEZE_KERNELS_RASTERS_H_
#define FRIEZE_KERNELS_RASTERS_H_

#include <string_view>

#include "core/status.h"
#include "frieze/tensor.h"

namespace frieze::kernels {

absl::StatusOr<Tensor> DecodeBmp(std::string_view bytes);

// PBM, PGM and PPM, which start with P1 to P6.
bool IsPnm(std::string_view bytes);
absl::StatusOr<Tensor> DecodePnm(std::string_view bytes);

}  // namespace frieze::kernels

#endif  // FRIEZE_KERNELS_RASTERS_H_

#ifndef FRIEZE_KERNELS_FINGERPRINT_H_
#define FRIEZE_KERNELS_FINGERPRINT_H_

#include <cstdint>
#include <string_view>

namespace frieze::kernels {

// FarmHash's Fingerprint64, by which TensorFlow sorts strings into buckets.
uint64_t Fingerprint(std::string_view bytes);

// MurmurHash3_x86_32, by which scikit-learn does.
uint32_t Murmur3(std::string_view bytes, uint32_t seed);

}  // namespace frieze::kernels

#endif  // FRIEZE_KERNELS_FINGERPRINT_H_

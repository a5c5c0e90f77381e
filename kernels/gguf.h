// The blocks in which GGUF files hold quantised weights.

#ifndef FRIEZE_KERNELS_GGUF_H_
#define FRIEZE_KERNELS_GGUF_H_

#include <cstdint>
#include <string_view>

namespace frieze::kernels {

struct GgufFormat {
  std::string_view name;  // Such as "q4_0".
  int elements;           // Of one block,
  int bytes;              // and its size.
  void (*decode)(const uint8_t* block, int elements, float* out);
};

// Null for a name that we lack, such as those of the formats that index a lattice's codebook.
const GgufFormat* FindGgufFormat(std::string_view name);

}  // namespace frieze::kernels

#endif  // FRIEZE_KERNELS_GGUF_H_

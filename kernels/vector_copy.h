// Vector loops that copy or transpose a tile.

#ifndef FRIEZE_KERNELS_VECTOR_COPY_H_
#define FRIEZE_KERNELS_VECTOR_COPY_H_

#include <cstdint>

namespace frieze::kernels {

// Copies `rows` runs of `bytes` bytes, which is above 0. At the sizes of a tile, memcpy turns to
// the processor's string instruction, which is many times slower than vectors at some distances
// between the two buffers.
void VectorCopyRows(const uint8_t* from, int64_t from_stride, int64_t rows, int64_t bytes,
                    uint8_t* to, int64_t to_stride);

// Matrices, and the elements from one to the next.
struct Planes {
  int64_t count = 1, from_stride = 0, to_stride = 0;
};

// Sets to[j * to_stride + i] = from[i * from_stride + j] for each i < rows and j < columns, in each
// plane; or, if vectors are no help at these sizes, does nothing and returns false.
bool VectorTranspose(const uint32_t* from, int64_t from_stride, int64_t rows, int64_t columns,
                     uint32_t* to, int64_t to_stride, Planes planes = {});

}  // namespace frieze::kernels

#endif  // FRIEZE_KERNELS_VECTOR_COPY_H_

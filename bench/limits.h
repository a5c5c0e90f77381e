// Loops that show the most that the machine can do, in the instruction set that the kernels use.

#ifndef FRIEZE_BENCH_LIMITS_H_
#define FRIEZE_BENCH_LIMITS_H_

#include <cstdint>
#include <span>

namespace frieze::bench {

// Multiplies and adds in registers for about a millisecond. Returns the FLOPs done.
int64_t MultiplyAddInRegisters();

// Reads all of `values`, whose size is a multiple of 1,024.
void ReadThrough(std::span<const float> values);

}  // namespace frieze::bench

#endif  // FRIEZE_BENCH_LIMITS_H_

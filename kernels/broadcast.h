// Drives an elementwise loop over tensors that broadcast as in NumPy. It knows only the widths of
// their elements, so one copy serves every function and dtype.

#ifndef FRIEZE_KERNELS_BROADCAST_H_
#define FRIEZE_KERNELS_BROADCAST_H_

#include <array>
#include <cstdint>
#include <functional>
#include <span>
#include <vector>

#include "core/shapes.h"
#include "core/workers.h"
#include "frieze/dtype.h"

namespace frieze::kernels {

inline constexpr int kMaxOperands = 8;
template <class T>
using PerOperand = std::array<T, kMaxOperands>;

// Consecutive elements of an output, and those of the inputs that they are made from.
struct Stretch {
  PerOperand<const void*> in = {};
  // 1, or 0 for an input whose one element serves throughout. All are 0 only if `count` is 1.
  PerOperand<int> step = {};
  void* out = nullptr;  // May be an input whose step is 1.
  int64_t count = 0;
};

using Loop = std::function<void(const Stretch&)>;

class Broadcast {
 public:
  struct Operand {
    DType dtype;
    Ints shape;
  };

  // The inputs' shapes broadcast to the output's.
  Broadcast(std::span<const Operand> inputs, Operand output);

  void Run(const Loop& loop, const PerOperand<const void*>& in, void* out,
           const Workers& workers) const;

 private:
  struct Axis {
    int64_t size = 1;
    PerOperand<int64_t> stride = {};  // In elements.
  };
  class Cursor;

  void RunRows(const Loop& loop, const PerOperand<const void*>& in, void* out, int64_t begin,
               int64_t end) const;
  void RunTiles(const Loop& loop, const PerOperand<const void*>& in, void* out, int64_t begin,
                int64_t end) const;

  int input_count_;
  PerOperand<int> width_ = {};  // In bytes.
  int out_width_;
  int64_t size_;
  // Innermost first, and at least two. Neighbours that every input walks as one are merged.
  std::vector<Axis> axes_;
  // Whether rows are too short for a call each, and so go to the loop many at a time.
  bool tiled_ = false;
};

}  // namespace frieze::kernels

#endif  // FRIEZE_KERNELS_BROADCAST_H_

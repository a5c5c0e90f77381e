#ifndef FRIEZE_OPS_FUSED_EMBEDDING_H_
#define FRIEZE_OPS_FUSED_EMBEDDING_H_

#include <string_view>

#include "core/op.h"
#include "ops/gather.h"

namespace frieze {

// A Gather of rows from a constant float32 table. Input 2 is a constant that a MatMul has as its
// right operand, with a column for each row of the table. If those prove to be the same numbers, as
// where a language model ties its output to its embedding, the rows are read from that MatMul's
// packing and the table takes no memory.
struct Embedding {
  Gather gather;
  bool transposed = false;  // The MatMul's `transpose_b`.

  std::string_view name() const { return "Embedding"; }
  void Rules(Solver& s) const;
  KernelOr Bind(Binder& b) const;
};

}  // namespace frieze

#endif  // FRIEZE_OPS_FUSED_EMBEDDING_H_

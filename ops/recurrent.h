#ifndef FRIEZE_OPS_RECURRENT_H_
#define FRIEZE_OPS_RECURRENT_H_

#include <cstdint>
#include <optional>
#include <string_view>

#include "core/op.h"
#include "kernels/recurrent_cell.h"

namespace frieze {

using kernels::GateFunction;
using kernels::RecurrentCell;

// An RNN, GRU or LSTM layer over T steps of a batch of N, in D directions, with G gates of size H.
//
//   inputs   x [T, N, I], W [D, G * H, I], R [D, G * H, H], and optionally biases [D, 2 * G * H],
//            lengths [N], first h [D, N, H], first c [D, N, H], peepholes [D, 3 * H]
//   outputs  every h [T, D, N, H], last h [D, N, H], last c [D, N, H]
//
// Only an LSTM has c and peepholes. With `batch_first`, N is the first axis wherever it appears.
// Past a sequence's length its h is given as zeros, and so are the last states of an empty one.
struct Recurrent {
  RecurrentCell cell;
  std::optional<int64_t> hidden = {};

  int output_count() const { return cell.kind == RecurrentCell::kLstm ? 3 : 2; }

  std::string_view name() const;
  void Rules(Solver& s) const;
  KernelOr Bind(Binder& b) const;
  Reading Reads(const Builder& b, int input, int axis) const;
};

}  // namespace frieze

#endif  // FRIEZE_OPS_RECURRENT_H_

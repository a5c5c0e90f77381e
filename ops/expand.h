// Ops that repeat a tensor's elements.

#ifndef FRIEZE_OPS_EXPAND_H_
#define FRIEZE_OPS_EXPAND_H_

#include <string_view>

#include "core/op.h"

namespace frieze {

// Broadcasts input 0 to the shape that input 1 lists. Of a scalar, this fills a tensor.
struct Expand {
  bool two_way = false;  // The listed shape broadcasts too, as in ONNX: a 1 keeps the input's size.

  std::string_view name() const { return "Expand"; }
  void Rules(Solver& s) const;
  KernelOr Bind(Binder& b) const;
  Reading Reads(const Builder& /*b*/, int input, int /*axis*/) const {
    return input == 0 ? Reading::kApart : Reading::kRepeats;
  }
  void Gradient(Backward& g) const;
};

// Lays copies of input 0 side by side. Input 1 says how many along each axis.
struct Tile {
  std::string_view name() const { return "Tile"; }
  void Rules(Solver& s) const;
  KernelOr Bind(Binder& b) const;
  Reading Reads(const Builder& /*b*/, int input, int /*axis*/) const {
    return input == 0 ? Reading::kApart : Reading::kRepeats;
  }
  void Gradient(Backward& g) const;
};

// The shape that two listed shapes broadcast to.
struct BroadcastShapes {
  std::string_view name() const { return "BroadcastShapes"; }
  void Rules(Solver& s) const;
  KernelOr Bind(Binder& b) const;
};

}  // namespace frieze

#endif  // FRIEZE_OPS_EXPAND_H_

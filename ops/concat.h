// Joining tensors along an axis, and cutting one apart.

#ifndef FRIEZE_OPS_CONCAT_H_
#define FRIEZE_OPS_CONCAT_H_

#include <cstdint>
#include <optional>
#include <string_view>

#include "core/op.h"

namespace frieze {

struct Concat {
  std::optional<int64_t> axis = {};  // If it is empty, the last input is the axis.

  std::string_view name() const { return "Concat"; }
  void Rules(Solver& s) const;
  KernelOr Bind(Binder& b) const;
  Reading Reads(const Builder& /*b*/, int /*input*/, int /*axis*/) const { return Reading::kApart; }
  void Gradient(Backward& g) const;
  std::optional<Edges> Reorder(Builder& b, Ints order) const;
};

// Cuts input 0 into a piece for each output. Input 1 lists their sizes, of which one may be -1 for
// whatever is left; if it is absent, they are equal.
struct Split {
  std::optional<int64_t> axis = {};  // If it is empty, input 2 is the axis.
  bool uneven = false;               // Equal pieces round up, and the last is what is left.

  std::string_view name() const { return "Split"; }
  void Rules(Solver& s) const;
  KernelOr Bind(Binder& b) const;
  Reading Reads(const Builder& /*b*/, int input, int /*axis*/) const { return ApartIf(input == 0); }
  void Gradient(Backward& g) const;
  std::optional<Edges> Reorder(Builder& b, Ints order) const;
};

}  // namespace frieze

#endif  // FRIEZE_OPS_CONCAT_H_

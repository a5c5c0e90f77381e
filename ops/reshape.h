// Ops that give the same elements another shape, and so cost nothing to run.

#ifndef FRIEZE_OPS_RESHAPE_H_
#define FRIEZE_OPS_RESHAPE_H_

#include <cstdint>
#include <optional>
#include <string_view>

#include "core/op.h"

namespace frieze {

// Passes on a value of any kind.
struct Identity {
  enum OnGradient : uint8_t { kPass, kStop, kRefuse };

  std::optional<DType> dtype = {};
  OnGradient on_gradient = kPass;

  static constexpr Traits kTraits = {.pointwise = true};
  std::string_view name() const { return "Identity"; }
  void Rules(Solver& s) const;
  KernelOr Bind(Binder& b) const;
  void Gradient(Backward& g) const;
};

// Input 1 lists the new sizes, of which one may be -1 for whatever is left. If another is 0, the -1
// is found from the sizes that are not: [0, 6] to [0, -1, 2] gives [0, 3, 2].
struct Reshape {
  bool zero_copies = false;  // A 0 stands for the input's size on that axis, as in ONNX.

  std::string_view name() const { return "Reshape"; }
  void Rules(Solver& s) const;
  KernelOr Bind(Binder& /*b*/) const { return Kernel::View(); }
  Reading Reads(const Builder& /*b*/, int input, int /*axis*/) const {
    return input == 0 ? Reading::kReshaped : Reading::kSizes;
  }
  void Gradient(Backward& g) const;
};

// A matrix whose rows count the axes before `axis`, and whose columns count the rest.
struct Flatten {
  int64_t axis = 1;

  std::string_view name() const { return "Flatten"; }
  void Rules(Solver& s) const;
  KernelOr Bind(Binder& /*b*/) const { return Kernel::View(); }
  Reading Reads(const Builder& /*b*/, int input, int /*axis*/) const {
    return input == 0 ? Reading::kReshaped : Reading::kTogether;
  }
  void Gradient(Backward& g) const;
};

// Drops the axes listed in input 1, each of size 1; or, if it is absent, all those of size 1.
struct Squeeze {
  std::string_view name() const { return "Squeeze"; }
  void Rules(Solver& s) const;
  KernelOr Bind(Binder& /*b*/) const { return Kernel::View(); }
  Reading Reads(const Builder& /*b*/, int input, int /*axis*/) const {
    return input == 0 ? Reading::kReshaped : Reading::kTogether;
  }
  void Gradient(Backward& g) const;
};

// Adds axes of size 1. Input 1, which may be a scalar, lists their places in the output.
struct Unsqueeze {
  std::string_view name() const { return "Unsqueeze"; }
  void Rules(Solver& s) const;
  KernelOr Bind(Binder& /*b*/) const { return Kernel::View(); }
  Reading Reads(const Builder& /*b*/, int input, int /*axis*/) const {
    return input == 0 ? Reading::kReshaped : Reading::kTogether;
  }
  void Gradient(Backward& g) const;
};

}  // namespace frieze

#endif  // FRIEZE_OPS_RESHAPE_H_

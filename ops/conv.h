#ifndef FRIEZE_OPS_CONV_H_
#define FRIEZE_OPS_CONV_H_

#include <optional>
#include <string_view>

#include "core/op.h"
#include "kernels/activation.h"
#include "kernels/winograd_form.h"
#include "ops/conv_filter.h"
#include "ops/epilogue.h"
#include "ops/window.h"

namespace frieze {

class Dim;
struct Convolution;

// Slides the filter on input 1, unflipped, over the one to three spatial axes of input 0.
// ops/epilogue.h has the other inputs.
struct Conv {
  static constexpr Traits kTraits = {.spatial = true};

  Window window = {};
  Layout layout = Layout::kChannelsFirst;
  ConvFilter filter = {};
  kernels::Activation activation = {};
  // If set, it runs by kernels/winograd.h, which is faster and rounds differently.
  std::optional<kernels::WinogradForm> winograd = {};

  // For a constant float32 filter, and the likely shapes of the input, the filter and the output.
  std::optional<kernels::WinogradForm> BestWinograd(Ints x, Ints w, Ints y) const;

  // For a channels-last input and a filter that the rules have accepted.
  Shape OutputShape(Ints x, Ints w) const;

  Convolution AsConvolution() const;

  // The rules for the shapes of inputs 0 and 1 and the output. Returns the number of channels.
  Dim ShapeRules(Solver& s) const;

  std::string_view name() const { return "Conv"; }
  void Rules(Solver& s) const;
  KernelOr Bind(Binder& b) const;
  Reading Reads(const Builder& /*b*/, int input, int axis) const {
    return ApartIf(input == 0 && axis == 0);
  }
  void Gradient(Backward& g) const;
  std::optional<Edges> Reorder(Builder& b, Ints order) const;
};

}  // namespace frieze

#endif  // FRIEZE_OPS_CONV_H_

#ifndef FRIEZE_INFERENCE_SIZE_FORMULA_H_
#define FRIEZE_INFERENCE_SIZE_FORMULA_H_

#include <cstdint>
#include <optional>
#include <vector>

#include "core/edge.h"
#include "core/kernel.h"
#include "inference/dim.h"

namespace frieze {

class Facts;

// The elements of a small tensor, as a function of the shapes of a graph's inputs. It holds for the
// runs that the analysis's Guard lets through.
class SizeFormula {
 public:
  // Nothing, unless the solver has followed each element of `edge` back to those shapes.
  static std::optional<SizeFormula> Of(const Graph& graph, const Facts& facts, Edge edge);

  const Dims& elements() const { return elements_; }
  const Edges& inputs() const { return inputs_; }  // Those that it mentions.

  // `operands` has the values of inputs(). There is no result if an element overflows.
  std::optional<std::vector<int64_t>> Evaluate(const Operands& operands) const;

 private:
  struct Source {
    int symbol;
    int input;
    int axis;
  };

  const Source* Find(int symbol) const;

  Dims elements_;
  Edges inputs_;
  std::vector<Source> sources_;
};

}  // namespace frieze

#endif  // FRIEZE_INFERENCE_SIZE_FORMULA_H_

#ifndef FRIEZE_PASSES_SIMPLIFY_H_
#define FRIEZE_PASSES_SIMPLIFY_H_

#include <map>
#include <optional>
#include <utility>
#include <vector>

#include "inference/analysis.h"
#include "inference/builder.h"

namespace frieze {

// The rewrites that are always a gain: folding constants, dropping nodes that do nothing, and
// merging Transposes. Other passes apply it too, so that what they add is tidied as they go.
class Simplifier {
 public:
  explicit Simplifier(const Analysis& analysis) : analysis_(analysis) {}

  std::optional<Edges> operator()(Builder& b);

 private:
  std::optional<Edges> FoldKnownValues(Builder& b) const;
  bool DoesNothing(const Builder& b) const;
  std::optional<Edges> MergeTransposes(Builder& b);

  const Analysis& analysis_;
  std::map<std::pair<Edge, std::vector<int64_t>>, Edge> transposes_;
};

// The side that an If takes, if the solver knows which.
std::optional<Edges> InlineKnownBranch(Builder& b);

// The order of a Transpose of known rank that has it as an attribute, as all that can do once they
// are simplified. Empty for any other node, or none.
std::optional<std::vector<int64_t>> TransposeOrder(const Builder& b, const Node* node);

}  // namespace frieze

#endif  // FRIEZE_PASSES_SIMPLIFY_H_

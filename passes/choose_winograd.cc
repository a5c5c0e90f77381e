#include "passes/choose_winograd.h"

#include "ops/conv.h"
#include "passes/likely_shape.h"
#include "passes/rewrite.h"

namespace frieze {

absl::Status ChooseWinograd(Graph& graph, Analysis& analysis) {
  Rewrite(graph, analysis, [](Builder& b) -> std::optional<Edges> {
    const Conv* conv = b.node().op.As<Conv>();
    if (conv == nullptr || conv->winograd) return std::nullopt;
    const Weight* weights = b.graph().weight(b.input(kWeightsInput));
    if (weights == nullptr || weights->dtype() != DType::kFloat32) return std::nullopt;
    const std::optional<Shape> x = LikelyImage(b, b.input(0)), y = LikelyImage(b, b.output(0));
    if (!x || !y) return std::nullopt;
    Conv chosen = *conv;
    chosen.winograd = conv->BestWinograd(*x, weights->shape(), *y);
    if (!chosen.winograd) return std::nullopt;
    return Edges{b.Add(chosen, b.inputs())};
  });
  return RewriteBodies(graph, analysis, ChooseWinograd);
}

}  // namespace frieze

#include "passes/share.h"

#include <string>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "inference/size_formula.h"
#include "ops/cast.h"
#include "ops/expand.h"
#include "ops/fused/sizes.h"
#include "ops/reshape.h"
#include "ops/select.h"
#include "ops/slice.h"
#include "passes/rewrite.h"

namespace frieze {
namespace {

// Equal for ops that do the same, and empty for those that are not worth merging.
std::string Spelling(const Op& op) {
  if (const auto* cast = op.As<Cast>()) {
    return Cat(op.name(), cast->to, int{cast->narrowing.saturate}, int{cast->narrowing.to_power});
  }
  if (const auto* expand = op.As<Expand>()) return Cat(op.name(), int{expand->two_way});
  if (const auto* reshape = op.As<Reshape>()) return Cat(op.name(), int{reshape->zero_copies});
  if (const auto* slice = op.As<Slice>()) return Cat(op.name(), int{slice->by_size});
  return op.As<Select>() || op.As<Unsqueeze>() ? std::string(op.name()) : "";
}

// A small constant is told by its value, and anything else by its edge.
std::string Spelling(const Builder& b, Edge edge) {
  const Weight* weight = edge == Edge::kNone ? nullptr : b.graph().weight(edge);
  const std::optional<Tensor> value = weight ? b.tensor(edge) : std::nullopt;
  if (!value || value->size() == 0 || value->size() > Facts::kSmall ||
      value->dtype() == DType::kString) {
    return Cat(" #", Index(edge));
  }
  return Cat(" ", value->dtype(), value->shape()) +
         std::string(Data<char>(*value), value->byte_size());
}

}  // namespace

void ShareSizes(Graph& graph, Analysis& analysis) {
  // A size that was inferred backwards may owe its value to the very nodes that would go.
  if (analysis.facts().inferred_backwards) return;
  absl::flat_hash_map<std::string, std::pair<Sizes, Edge>> made;  // By their text.
  Rewrite(graph, analysis, [&](Builder& b) -> std::optional<Edges> {
    if (b.output_count() != 1 || b.node().traits.root || b.node().op.As<Sizes>()) {
      return std::nullopt;
    }
    const std::optional<SizeFormula> formula =
        SizeFormula::Of(graph, analysis.facts(), b.output(0));
    if (!formula || formula->inputs().empty()) return std::nullopt;
    const Sizes op = {std::make_shared<SizeFormula>(*formula), *b.dtype(b.output(0)),
                      *Constants(*b.shape(b.output(0)))};
    auto& [earlier, edge] = made[Cat(op.dtype, op.shape, formula->elements())];
    if (!earlier.formula || !Same(earlier.formula->elements(), formula->elements())) {
      earlier = op;
      edge = b.Add(op, formula->inputs());
    }
    return Edges{edge};
  });
}

void ShareDuplicates(Graph& graph, Analysis& analysis) {
  absl::flat_hash_map<std::string, Edge> made;
  Rewrite(graph, analysis, [&](Builder& b) -> std::optional<Edges> {
    std::string key = Spelling(b.node().op);
    if (key.empty() || b.output_count() != 1) return std::nullopt;
    for (const Edge input : b.inputs()) key += Spelling(b, input);
    const auto [earlier, is_first] = made.try_emplace(key, b.output(0));
    return is_first ? std::nullopt : std::optional(Edges{earlier->second});
  });
}

}  // namespace frieze

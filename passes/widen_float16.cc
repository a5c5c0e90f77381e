#include "passes/widen_float16.h"

#include <algorithm>
#include <mutex>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "inference/evaluate.h"
#include "ops/cast.h"
#include "ops/concat.h"
#include "ops/gather.h"
#include "ops/quantize.h"
#include "ops/unary.h"
#include "passes/rewrite.h"

namespace frieze {
namespace {

constexpr DType kHalf = DType::kFloat16, kWide = DType::kFloat32;

std::optional<DType> Widened(std::optional<DType> dtype) { return dtype == kHalf ? kWide : dtype; }

// A float16 weight as float32. It is in memory only from the reading of a first range to that of
// the last, and never whole as floats unless it is asked for so.
class WideReader {
 public:
  explicit WideReader(Weight weight) : weight_(std::move(weight)) {}

  absl::Status Read(int64_t first, int64_t count, void* out) {
    const std::lock_guard lock(mutex_);
    FRIEZE_ASSIGN(const Tensor halves, halves_ ? absl::StatusOr<Tensor>(*halves_) : weight_.Load());
    halves_ = first + count < halves.size() ? std::optional(halves) : std::nullopt;
    const auto view = [&](DType dtype, const void* elements) {
      Tensor tensor;
      TensorAccess::Describe(tensor, dtype, Shape{count});
      TensorAccess::Point(tensor, elements);
      return Value(tensor);
    };
    const std::optional<Value> inputs[] = {view(kHalf, Data<uint16_t>(halves) + first)};
    Value outputs[] = {view(kWide, out)};
    return RunKernel(Cast{kWide}, inputs, outputs);
  }

  absl::StatusOr<Tensor> Load() {
    FRIEZE_ASSIGN(Tensor wide, AllocateTensor(kWide, weight_.shape()));
    FRIEZE_TRY(Read(0, wide.size(), MutableData(wide)));
    return wide;
  }

 private:
  Weight weight_;
  std::mutex mutex_;
  std::optional<Tensor> halves_;
};

Weight Widened(const Weight& weight) {
  const auto reader = std::make_shared<WideReader>(weight);
  if (weight.size() <= Facts::kSmall) {
    if (absl::StatusOr<Tensor> wide = reader->Load(); wide.ok()) return Weight(*std::move(wide));
  }
  constexpr int64_t kBytes = sizeof(float);
  return {kWide, weight.shape(), [reader] { return reader->Load(); },
          [reader](int64_t offset, int64_t size, void* out) {
            return reader->Read(offset / kBytes, size / kBytes, out);
          }};
}

bool HasHalf(const Builder& b, const Edges& edges) {
  return std::any_of(edges.begin(), edges.end(), [&](Edge e) { return b.dtype(e) == kHalf; });
}

// Whether the node's rules take float32 for float16, and give it too. They do not if an attribute
// names the dtype.
bool FollowsItsInputs(const Builder& b) {
  Graph trial;
  Edges inputs;
  for (const Edge edge : b.inputs()) {
    Declared type = {.dtype = Widened(b.dtype(edge))};
    if (const std::optional<int> rank = b.rank(edge)) type.shape.emplace(*rank);
    inputs.push_back(edge == Edge::kNone ? edge : trial.AddInput(Cat("x", inputs.size()), type));
  }
  const Edges outputs =
      trial.AddNode(b.node().op, inputs, b.output_count(), b.node().origin).outputs;
  const Analysis analysis(trial, Stance::kStrict);
  return analysis.conflicts().empty() && std::none_of(outputs.begin(), outputs.end(), [&](Edge e) {
           return analysis.facts()[e].dtype == kHalf;
         });
}

// Each node is added again between Casts, and its readers then look past the second of them.
class Widening {
 public:
  explicit Widening(const Analysis& analysis) : facts_(analysis.facts()) {}

  std::optional<Edges> operator()(Builder& b) {
    const auto is_from_half = [&](Edge e) { return b.dtype(e) == kHalf || from_half_.contains(e); };
    if (std::any_of(b.inputs().begin(), b.inputs().end(), is_from_half)) {
      from_half_.insert(b.node().outputs.begin(), b.node().outputs.end());
    }
    if (!HasHalf(b, b.inputs()) && !HasHalf(b, b.node().outputs)) return std::nullopt;
    const Op& op = b.node().op;
    if (op.As<Cast>()) return AtCast(b);
    if (op.As<CastLike>() && !b.graph().weight(b.input(0))) {
      const EdgesOr cast = op.Lower(b);
      return cast.ok() ? std::optional(*cast) : std::nullopt;
    }
    if (!IsWorthWidening(b) || !FollowsItsInputs(b)) return std::nullopt;
    Edges inputs = b.inputs();
    for (Edge& input : inputs) input = Wide(b, input);
    Edges outputs = b.Add(op, inputs, b.output_count());
    for (int i = 0; i < b.output_count(); ++i) {
      const Edge old = b.output(i), wide = outputs[i];
      if (b.dtype(wide) != Widened(b.dtype(old)) || b.rank(wide) != b.rank(old))
        return std::nullopt;
      if (b.dtype(old) != kHalf) continue;
      outputs[i] = b.Add(Cast{kHalf}, {wide});
      wide_[outputs[i]] = wide;
    }
    return outputs;
  }

 private:
  bool IsWorthWidening(const Builder& b) const {
    const Node& node = b.node();
    const auto is_tensor = [&](Edge e) {
      return e == Edge::kNone ||
             (facts_[e].dtype && facts_[e].kind.value_or(ValueKind::kTensor) == ValueKind::kTensor);
    };
    if (node.traits.random || node.traits.root || !node.bodies.empty() || node.outputs.empty() ||
        node.op.As<BitCast>() || node.op.As<Quantize>() || !HasHalf(b, node.inputs) ||
        !std::all_of(node.inputs.begin(), node.inputs.end(), is_tensor) ||
        !std::all_of(node.outputs.begin(), node.outputs.end(), is_tensor)) {
      return false;
    }
    if (node.traits.pointwise && !HasHalf(b, node.outputs)) {
      return node.op.As<Unary>() && node.op.As<Unary>()->fn == UnaryFn::kIsNan;
    }
    // A table of embeddings, and a cache that grows from run to run, are better copied small.
    if (node.op.As<Gather>()) return !b.graph().weight(b.input(0));
    const auto is_own = [&](const Port& port) { return port.edge == b.output(0); };
    const std::vector<Port>& outputs = b.graph().outputs();
    return !node.op.As<Concat>() || std::none_of(outputs.begin(), outputs.end(), is_own);
  }

  std::optional<Edges> AtCast(Builder& b) {
    const Edge x = b.input(0), y = b.output(0);
    if (b.dtype(x) == b.dtype(y)) return Edges{x};
    if (b.dtype(x) == kWide && from_half_.contains(x) && wide_.try_emplace(y, x).second) {
      returns_.insert(y);
    }
    // Two Casts in a row can only be meant to round.
    if (b.dtype(y) != kWide || returns_.contains(x)) return std::nullopt;
    const Edge wide = wide_.try_emplace(x, y).first->second;
    return wide == y ? std::nullopt : std::optional(Edges{wide});
  }

  Edge Wide(Builder& b, Edge edge) {
    if (b.dtype(edge) != kHalf) return edge;
    const Weight* weight = b.graph().weight(edge);
    if (weight) edge = first_copy_.try_emplace(weight->identity(), edge).first->second;
    if (const auto found = wide_.find(edge); found != wide_.end()) return found->second;
    return wide_[edge] = weight ? b.AddConstant(Widened(*weight)) : b.Add(Cast{kWide}, {edge});
  }

  const Facts& facts_;
  absl::flat_hash_map<Edge, Edge> wide_;  // What stands for each float16 edge.
  absl::flat_hash_set<Edge> from_half_;   // Those that depend on one.
  absl::flat_hash_set<Edge> returns_;     // The file's own Casts of such an edge back to float16.
  absl::flat_hash_map<const void*, Edge> first_copy_;  // Of each weight.
};

}  // namespace

absl::Status WidenFloat16(Graph& graph, Analysis& analysis) {
  const auto reads_half = [&](const Node& node) {
    return std::any_of(node.inputs.begin(), node.inputs.end(), [&](Edge e) {
      return e != Edge::kNone && analysis.facts()[e].dtype == kHalf;
    });
  };
  if (std::any_of(graph.nodes().begin(), graph.nodes().end(), reads_half)) {
    Widening rule(analysis);
    Rewrite(graph, analysis, [&](Builder& b) { return rule(b); });
  }
  return RewriteBodies(graph, analysis, WidenFloat16);
}

}  // namespace frieze
